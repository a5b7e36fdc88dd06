//! One client's dealings with the engine. Each of the protocol's domains has a module of its own.

use std::sync::atomic::AtomicBool;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ferrite_js_core::debug::{Debugger, Pause, Resume, ScriptInfo};
use ferrite_js_core::{Context, Error, Result};
use serde_json::{Value as Json, json};
use tungstenite::WebSocket;

use super::debugger::{DebuggerDomain, url_of};
use super::runtime::Runtime;
use super::server::{Event, Stream, lock};

const METHOD_NOT_FOUND: i32 = -32601;
const SERVER_ERROR: i32 = -32000;
const DEFAULT_SAMPLING_INTERVAL: Duration = Duration::from_millis(1);
/// Settings that clients send as they connect, and that change nothing here.
const IGNORED_METHODS: [&str; 9] = [
    "Debugger.setAsyncCallStackDepth",
    "Debugger.setBlackboxPatterns",
    "Debugger.setBlackboxedRanges",
    "HeapProfiler.enable",
    "Profiler.enable",
    "Profiler.disable",
    "Runtime.discardConsoleEntries",
    "Runtime.setAsyncCallStackDepth",
    "Runtime.setCustomObjectFormatterEnabled",
];

/// The way to the client, if there is one.
#[derive(Default)]
pub(super) struct Client {
    socket: Mutex<Option<Box<WebSocket<Stream>>>>,
    /// Whether the host is waiting for one to say that the program may run.
    pub is_awaited: AtomicBool,
}

impl Client {
    pub fn is_connected(&self) -> bool {
        lock(&self.socket).is_some()
    }

    fn send(&self, message: &Json) {
        if let Some(socket) = &mut *lock(&self.socket)
            && socket.send(message.to_string().into()).is_err()
        {
            // The thread that reads then reports the disconnection.
            socket.get_ref().close();
        }
    }

    pub fn notify(&self, method: &str, params: Json) {
        self.send(&json!({ "method": method, "params": params }));
    }
}

/// A request's result, or `None` if there is no such method.
pub(super) type Answer = Result<Option<Json>>;

pub(super) fn text<'a>(params: &'a Json, key: &str) -> Result<&'a str> {
    params[key].as_str().ok_or_else(|| Error::new(format!("'{key}' must be a string")))
}

pub(super) fn parse(text: &str) -> Result<Json> {
    serde_json::from_str(text).map_err(|error| Error::new(error.to_string()))
}

pub(super) struct Session {
    events: Receiver<Event>,
    client: Arc<Client>,
    runtime: Runtime,
    debugger: DebuggerDomain,
    sampling_interval: Duration,
    is_profiling: bool,
}

impl Session {
    pub fn new(events: Receiver<Event>, client: Arc<Client>) -> Self {
        let (runtime, debugger) =
            (Runtime::new(Arc::clone(&client)), DebuggerDomain::new(Arc::clone(&client)));
        Self {
            events,
            client,
            runtime,
            debugger,
            sampling_interval: DEFAULT_SAMPLING_INTERVAL,
            is_profiling: false,
        }
    }

    fn handle(&mut self, cx: &mut Context, event: Event) {
        match event {
            Event::Connected(socket) => *lock(&self.client.socket) = Some(socket),
            Event::Message(message) => {
                let response = self.respond(cx, &parse(&message).unwrap_or_default());
                self.client.send(&response);
            }
            Event::Disconnected => {
                lock(&self.client.socket).take();
                self.debugger.disable(cx);
                self.runtime.close(cx);
                if std::mem::take(&mut self.is_profiling) {
                    cx.stop_profiling();
                }
            }
        }
    }

    fn respond(&mut self, cx: &mut Context, request: &Json) -> Json {
        let method = request["method"].as_str().unwrap_or_default();
        let params = &request["params"];
        let answer = match method.split_once('.') {
            _ if IGNORED_METHODS.contains(&method) => Ok(Some(json!({}))),
            Some(("Runtime", name)) => self.runtime.answer(cx, name, params),
            Some(("Debugger", name)) => self.debugger.answer(cx, &mut self.runtime, name, params),
            Some(("Profiler", name)) => self.answer_for_profiler(cx, name, params),
            _ => Ok(None),
        };
        let (code, message) = match answer {
            Ok(Some(result)) => return json!({ "id": request["id"], "result": result }),
            Ok(None) => (METHOD_NOT_FOUND, format!("'{method}' wasn't found")),
            Err(error) => {
                (SERVER_ERROR, error.exception().map_or(error.to_string(), |it| it.message.clone()))
            }
        };
        json!({ "id": request["id"], "error": { "code": code, "message": message } })
    }

    fn answer_for_profiler(&mut self, cx: &mut Context, method: &str, params: &Json) -> Answer {
        match method {
            "setSamplingInterval" => {
                self.sampling_interval =
                    params["interval"].as_u64().map_or(DEFAULT_SAMPLING_INTERVAL, Duration::from_micros);
            }
            "start" => {
                cx.start_profiling(self.sampling_interval)?;
                self.is_profiling = true;
            }
            "stop" => {
                let profile = std::mem::take(&mut self.is_profiling).then(|| cx.stop_profiling()).flatten();
                let mut profile = profile.ok_or_else(|| Error::new("no profile is being recorded"))?;
                profile.nodes.iter_mut().for_each(|node| node.file = url_of(&node.file));
                return Ok(Some(json!({ "profile": parse(&profile.json().to_string())? })));
            }
            _ => return Ok(None),
        }
        Ok(Some(json!({})))
    }
}

impl Debugger for Session {
    fn attend(&mut self, cx: &mut Context) {
        while let Ok(event) = self.events.try_recv() {
            self.handle(cx, event);
        }
    }

    fn script_added(&mut self, cx: &mut Context, script: &ScriptInfo) {
        self.debugger.add_script(cx, &mut self.runtime, script);
    }

    fn paused(&mut self, cx: &mut Context, pause: Pause) -> Resume {
        if !self.debugger.begin_pause(cx, &mut self.runtime, pause).unwrap_or(false) {
            return Resume::Continue;
        }
        let resume = loop {
            self.handle(cx, self.events.recv().unwrap_or(Event::Disconnected));
            if let Some(resume) = self.debugger.take_resumption() {
                break resume;
            }
        };
        self.runtime.release_frames(cx);
        self.client.notify("Debugger.resumed", json!({}));
        resume
    }
}
