//! The inspector's server, over loopback. `tests/inspector` has a whole session with a real client.

#![cfg(feature = "inspector")]

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;

use ferrite_js::{Engine, Inspector};
use serde_json::{Value, json};
use tungstenite::WebSocket;

const UPGRADE: &str = "Upgrade: websocket\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n";

fn listening() -> (Engine, Inspector) {
    let mut engine = ferrite_js::builder().build().unwrap();
    let inspector = Inspector::listen(&mut engine, 0).unwrap();
    (engine, inspector)
}

fn get(inspector: &Inspector, path: &str, headers: &str) -> String {
    let (mut socket, mut response) = (TcpStream::connect(inspector.address()).unwrap(), String::new());
    socket.write_all(format!("GET {path} HTTP/1.1\r\n{headers}\r\n").as_bytes()).unwrap();
    socket.read_to_string(&mut response).unwrap();
    response
}

fn path_of(inspector: &Inspector) -> String {
    format!("/{}", inspector.url().rsplit('/').next().unwrap())
}

struct Client(WebSocket<TcpStream>);

impl Client {
    fn connect(inspector: &Inspector) -> Self {
        Self(
            tungstenite::client(inspector.url(), TcpStream::connect(inspector.address()).unwrap()).unwrap().0,
        )
    }

    fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let mut messages = std::iter::repeat_with(|| {
            serde_json::from_str(self.0.read().unwrap().to_text().unwrap()).unwrap()
        });
        messages.find(is_wanted).unwrap()
    }

    fn send(&mut self, text: String) -> Value {
        self.0.send(text.into()).unwrap();
        self.wait_for(|message| message.get("id").is_some())
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "id": 1, "method": method, "params": params }).to_string())
    }
}

#[test]
fn it_answers_only_local_debuggers() {
    let (_engine, inspector) = listening();
    assert!(inspector.address().ip().is_loopback());
    assert_ne!(path_of(&inspector), path_of(&listening().1));
    let local = format!("Host: {}\r\n", inspector.address());
    assert!(get(&inspector, "/json/list", &local).contains(&inspector.url()));
    assert!(
        get(&inspector, "/json/version", "host: localhost\r\nOrigin: devtools://devtools\r\n")
            .contains(" 200 ")
    );
    let foreign = [
        String::new(),
        "Host: rebound.example\r\n".into(),
        "Host: localhost.example:9229\r\n".into(),
        format!("{local}Origin: https://site.example\r\n"),
        format!("{local}Origin: null\r\n"),
    ];
    for headers in foreign {
        assert!(get(&inspector, "/json", &headers).contains(" 403 "), "{headers}");
        assert!(
            get(&inspector, &path_of(&inspector), &format!("{headers}{UPGRADE}")).contains(" 403 "),
            "{headers}"
        );
    }
    assert!(get(&inspector, "/wrong", &format!("{local}{UPGRADE}")).contains(" 404 "));
    let _first = Client::connect(&inspector);
    assert!(get(&inspector, &path_of(&inspector), &format!("{local}{UPGRADE}")).contains(" 409 "));
}

#[test]
fn bad_requests_get_errors_and_a_client_that_leaves_frees_the_script() {
    let (mut engine, inspector) = listening();
    let mut client = Client::connect(&inspector);
    let session = thread::spawn(move || {
        assert_eq!(client.send("{".into())["error"]["code"], -32601);
        assert_eq!(client.call("Debugger.resume", json!({}))["error"]["message"], "the script is not paused");
        client.call("Debugger.enable", json!({}));
        assert!(client.call("Debugger.getScriptSource", json!({ "scriptId": "7" }))["error"].is_object());
        assert!(client.call("Runtime.getProperties", json!({ "objectId": "7" }))["error"].is_object());
        client.call("Debugger.setPauseOnExceptions", json!({ "state": "all" }));
        client.call("Runtime.runIfWaitingForDebugger", json!({}));
        let pause = client.wait_for(|message| message["method"] == "Debugger.paused");
        assert_eq!(pause["params"]["data"]["className"], "Failure");
        let properties = client.call("Runtime.getProperties", pause["params"]["data"].clone());
        assert_eq!(properties["result"]["privateProperties"][0]["value"]["value"], "\u{FFFD}");
        let typed = json!({ "callFrameId": "0", "expression": "result = 1", "throwOnSideEffect": true });
        assert!(client.call("Debugger.evaluateOnCallFrame", typed)["result"]["exceptionDetails"].is_object());
    });
    inspector.wait_for_client(&mut engine).unwrap();
    let source = r"let result = 5; class Failure { #why = '\ud800' } try { throw new Failure } catch {} debugger; result";
    assert_eq!(engine.eval::<u32>(source), Ok(5));
    session.join().unwrap();
    assert!(!inspector.has_client());
}
