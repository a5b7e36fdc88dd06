//! A server of the Chrome DevTools Protocol.
//!
//! Its threads only move messages. Each is acted on by the [`Session`], on the engine's thread.

mod breakpoints;
mod debugger;
mod runtime;
mod server;
mod session;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver};

use ferrite_js_core::{Engine, Result};
use serde_json::json;

use server::{Inbox, Server};
use session::{Client, Session};

/// Lets Chrome's DevTools, VS Code and the like debug and profile an engine, one client at a time.
///
/// **A client can run any code in the engine.** So the server listens only on 127.0.0.1, at an address with a random
/// part, and refuses what a web page could send. Other programs on this machine can ask it for that address.
///
/// The engine answers while it runs a script or waits in an asynchronous run. A host that leaves it idle for long
/// calls [`Engine::attend_debugger`] meanwhile. Dropping the inspector closes the port and the connection.
///
/// ```no_run
/// let mut engine = ferrite_js::builder().build()?;
/// let inspector = ferrite_js::Inspector::listen(&mut engine, 9229)?;
/// println!("Debugger listening on {}", inspector.url());
/// inspector.wait_for_client(&mut engine)?;
/// engine.run("debugger")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Inspector {
    server: Server,
    client: Arc<Client>,
    /// Rings when the session has something to read.
    bell: Receiver<()>,
}

impl Inspector {
    /// Becomes the engine's debugger, and listens on `port`; zero asks for any that is free. The engine is as fast as
    /// ever until a client comes.
    pub fn listen(engine: &mut Engine, port: u16) -> io::Result<Self> {
        let ((events, received), (ringer, bell)) = (mpsc::sync_channel(64), mpsc::sync_channel(1));
        let server = Server::start(port, Inbox { events, ringer, engine: engine.debug_handle() })?;
        let client = Arc::new(Client::default());
        engine.set_debugger(Session::new(received, Arc::clone(&client)));
        Ok(Self { server, client, bell })
    }

    /// The address of its WebSocket.
    pub fn url(&self) -> String {
        self.server.url()
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.server.address()
    }

    /// Whether a client is connected, as far as the engine has noticed.
    pub fn has_client(&self) -> bool {
        self.client.is_connected()
    }

    /// Serves until a client has connected, has set its breakpoints, and says to run.
    pub fn wait_for_client(&self, engine: &mut Engine) -> Result<()> {
        self.client.is_awaited.store(true, Ordering::Relaxed);
        self.serve_while(engine, || self.client.is_awaited.load(Ordering::Relaxed))
    }

    /// Tells the client, if there is one, that the program has ended, and serves it until it leaves.
    pub fn wait_for_disconnection(&self, engine: &mut Engine) -> Result<()> {
        self.client
            .notify("Runtime.executionContextDestroyed", json!({ "executionContextId": runtime::CONTEXT }));
        self.serve_while(engine, || self.has_client())
    }

    fn serve_while(&self, engine: &mut Engine, goes_on: impl Fn() -> bool) -> Result<()> {
        engine.attend_debugger()?;
        while goes_on() && self.bell.recv().is_ok() {
            engine.attend_debugger()?;
        }
        Ok(())
    }
}
