//! The socket: the HTTP by which clients find the engine, and then the WebSocket.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use ferrite_js_core::debug::DebugHandle;
use serde_json::{Value as Json, json};
use tungstenite::handshake::derive_accept_key;
use tungstenite::protocol::Role;
use tungstenite::{Message, WebSocket};

const MAX_REQUEST_LEN: usize = 16 << 10;
/// How long a peer may take to send its request, or to read what it is sent.
const PATIENCE: Duration = Duration::from_secs(10);
/// The debuggers that are themselves pages. No web site has such an origin.
const TRUSTED_ORIGINS: [&str; 3] = ["devtools://", "chrome-devtools://", "vscode-file://"];

pub(super) enum Event {
    Connected(Box<WebSocket<Stream>>),
    Message(String),
    Disconnected,
}

/// The way to the session.
pub(super) struct Inbox {
    pub events: SyncSender<Event>,
    pub ringer: SyncSender<()>,
    pub engine: DebugHandle,
}

impl Inbox {
    /// Says whether the engine is still there.
    fn post(&self, event: Event) -> bool {
        let is_sent = self.events.send(event).is_ok();
        self.engine.request_attention();
        // If it is full, it has been rung already.
        self.ringer.try_send(()).ok();
        is_sent
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A connection that one thread reads while two write to it. Each write is whole, so frames do not mix.
#[derive(Clone)]
pub(super) struct Stream(Arc<(TcpStream, Mutex<()>)>);

impl Stream {
    pub fn close(&self) {
        self.0.0.shutdown(Shutdown::Both).ok();
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&self.0.0).read(buffer)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let _turn = lock(&self.0.1);
        (&self.0.0).write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Shared {
    address: SocketAddr,
    /// The part of the WebSocket's address that cannot be guessed.
    id: String,
    inbox: Inbox,
    client: Mutex<Option<Stream>>,
    is_closed: AtomicBool,
}

pub(super) struct Server(Arc<Shared>);

impl Server {
    pub fn start(port: u16, inbox: Inbox) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let shared = Arc::new(Shared {
            address: listener.local_addr()?,
            id: uuid::Uuid::new_v4().to_string(),
            inbox,
            client: Mutex::default(),
            is_closed: AtomicBool::new(false),
        });
        let server = Self(Arc::clone(&shared));
        thread::Builder::new().name("inspector".into()).spawn(move || {
            for socket in listener.incoming().take_while(|_| !shared.is_closed.load(Ordering::Acquire)) {
                let shared = Arc::clone(&shared);
                if socket
                    .and_then(|socket| thread::Builder::new().spawn(move || shared.serve(socket)))
                    .is_err()
                {
                    // The process may be out of files or threads.
                    thread::sleep(Duration::from_millis(100));
                }
            }
        })?;
        Ok(server)
    }

    pub fn address(&self) -> SocketAddr {
        self.0.address
    }

    pub fn url(&self) -> String {
        format!("ws://{}/{}", self.0.address, self.0.id)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.is_closed.store(true, Ordering::Release);
        lock(&self.0.client).iter().for_each(Stream::close);
        // This wakes the listening thread.
        TcpStream::connect_timeout(&self.0.address, PATIENCE).ok();
    }
}

struct Request {
    path: String,
    host: Option<String>,
    origin: Option<String>,
    websocket_key: Option<String>,
}

impl Request {
    fn read(mut socket: &TcpStream) -> io::Result<Self> {
        let (mut buffer, mut len) = (vec![0; MAX_REQUEST_LEN], 0);
        loop {
            match socket.read(&mut buffer[len..])? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                count => len += count,
            }
            let mut headers = [httparse::EMPTY_HEADER; 64];
            let mut request = httparse::Request::new(&mut headers);
            if request.parse(&buffer[..len]).map_err(io::Error::other)?.is_complete() {
                let header = |name: &str| {
                    let found = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
                    found.map(|header| String::from_utf8_lossy(header.value).into_owned())
                };
                return Ok(Self {
                    path: request.path.and_then(|path| path.split('?').next()).unwrap_or_default().into(),
                    host: header("Host"),
                    origin: header("Origin"),
                    websocket_key: header("Sec-WebSocket-Key"),
                });
            }
        }
    }

    /// A page can reach this port under its own site's name, by DNS rebinding; or under any name, with its `Origin`.
    fn trusted_host(&self) -> Option<&str> {
        let is_trusted = |origin: &str| TRUSTED_ORIGINS.iter().any(|scheme| origin.starts_with(scheme));
        let host = self.host.as_deref().filter(|_| self.origin.as_deref().is_none_or(is_trusted))?;
        let name = host
            .rsplit_once(':')
            .filter(|(_, port)| port.parse::<u16>().is_ok())
            .map_or(host, |(name, _)| name);
        ["127.0.0.1", "localhost", "[::1]"]
            .iter()
            .any(|local| name.eq_ignore_ascii_case(local))
            .then_some(host)
    }
}

fn respond(mut socket: &TcpStream, status: &str, body: &Json) -> io::Result<()> {
    let body = body.to_string();
    let headers = format!("Content-Type: application/json; charset=UTF-8\r\nContent-Length: {}", body.len());
    socket.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\nConnection: close\r\n\r\n{body}").as_bytes())
}

impl Shared {
    fn serve(&self, socket: TcpStream) -> io::Result<()> {
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.set_write_timeout(Some(PATIENCE))?;
        let request = Request::read(&socket)?;
        let Some(host) = request.trusted_host() else {
            return respond(
                &socket,
                "403 Forbidden",
                &json!("the Host or the Origin is not a local debugger's"),
            );
        };
        match (request.path.trim_matches('/'), &request.websocket_key) {
            (id, Some(key)) if id == self.id => self.serve_client(socket, key),
            ("json" | "json/list", None) => respond(&socket, "200 OK", &json!([self.target(host)])),
            ("json/version", None) => {
                let browser = concat!("Ferrite/", env!("CARGO_PKG_VERSION"));
                respond(&socket, "200 OK", &json!({ "Browser": browser, "Protocol-Version": "1.3" }))
            }
            _ => respond(&socket, "404 Not Found", &json!("there is no such path")),
        }
    }

    /// The type `node` makes clients expect a script with no page.
    fn target(&self, host: &str) -> Json {
        let socket = format!("{host}/{}", self.id);
        json!({
            "id": self.id,
            "type": "node",
            "title": format!("Ferrite [{}]", std::process::id()),
            "description": "Ferrite",
            "url": "file://",
            "webSocketDebuggerUrl": format!("ws://{socket}"),
            "devtoolsFrontendUrl": format!("devtools://devtools/bundled/js_app.html?v8only=true&ws={socket}"),
        })
    }

    fn serve_client(&self, socket: TcpStream, key: &str) -> io::Result<()> {
        socket.set_read_timeout(None)?;
        socket.set_nodelay(true)?;
        let mut stream = Stream(Arc::new((socket, Mutex::new(()))));
        match &mut *lock(&self.client) {
            client @ None if !self.is_closed.load(Ordering::Acquire) => *client = Some(stream.clone()),
            _ => return respond(&stream.0.0, "409 Conflict", &json!("another debugger is connected")),
        }
        let headers = "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept";
        let response = format!(
            "HTTP/1.1 101 Switching Protocols\r\n{headers}: {}\r\n\r\n",
            derive_accept_key(key.as_bytes())
        );
        let [mut reader, writer] =
            [(); 2].map(|()| WebSocket::from_raw_socket(stream.clone(), Role::Server, None));
        let mut goes_on =
            stream.write_all(response.as_bytes()).is_ok() && self.inbox.post(Event::Connected(writer.into()));
        while goes_on && let Ok(message) = reader.read() {
            if let Message::Text(text) = message {
                goes_on = self.inbox.post(Event::Message(text.as_str().into()));
            }
        }
        self.inbox.post(Event::Disconnected);
        lock(&self.client).take();
        stream.close();
        Ok(())
    }
}
