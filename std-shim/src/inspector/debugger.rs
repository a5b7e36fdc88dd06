//! The `Debugger` domain: scripts, pauses and steps. The protocol counts lines and columns from zero.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use ferrite_js_core::debug::{
    CallFrame, Location, Pause, PauseOnExceptions, Resume, ScopeKind, ScriptId, ScriptInfo,
};
use ferrite_js_core::{Context, Error, Result};
use serde_json::{Value as Json, json};

use super::breakpoints::Breakpoints;
use super::runtime::{CONTEXT, FRAMES, Runtime};
use super::session::{Answer, Client, text};

/// A script, as the client knows it.
pub(super) struct Script {
    pub id: ScriptId,
    pub name: String,
    pub url: String,
    pub hash: String,
    end: Location,
}

pub(super) struct DebuggerDomain {
    client: Arc<Client>,
    scripts: Vec<Script>,
    breakpoints: Breakpoints,
    skips_pauses: bool,
    is_paused: bool,
    resumption: Option<Resume>,
}

/// Clients know a file by its URL.
pub(super) fn url_of(name: &str) -> String {
    let url = dunce::canonicalize(name).ok().and_then(|path| url::Url::from_file_path(path).ok());
    url.map_or_else(|| name.into(), String::from)
}

pub(super) fn location_to_json(location: Location) -> Json {
    let Location { script, line, column } = location;
    json!({ "scriptId": script.0.to_string(), "lineNumber": line - 1, "columnNumber": column - 1 })
}

pub(super) fn location_in(script: ScriptId, place: &Json) -> Location {
    let number =
        |key: &str| place[key].as_u64().unwrap_or(0).saturating_add(1).try_into().unwrap_or(u32::MAX);
    Location { script, line: number("lineNumber"), column: number("columnNumber") }
}

fn number<T: std::str::FromStr>(params: &Json, key: &str) -> Result<T> {
    text(params, key)?.parse().map_err(|_| Error::new(format!("'{key}' is not valid")))
}

pub(super) fn location_of(place: &Json) -> Result<Location> {
    Ok(location_in(ScriptId(number(place, "scriptId")?), place))
}

impl DebuggerDomain {
    pub fn new(client: Arc<Client>) -> Self {
        let (scripts, breakpoints) = Default::default();
        Self { client, scripts, breakpoints, skips_pauses: false, is_paused: false, resumption: None }
    }

    pub fn disable(&mut self, cx: &mut Context) {
        cx.debugging().detach();
        let resumption = self.is_paused.then_some(Resume::Continue);
        *self = Self { resumption, ..Self::new(Arc::clone(&self.client)) };
    }

    pub fn take_resumption(&mut self) -> Option<Resume> {
        self.is_paused &= self.resumption.is_none();
        self.resumption.take()
    }

    pub fn answer(&mut self, cx: &mut Context, runtime: &mut Runtime, method: &str, params: &Json) -> Answer {
        match method {
            "enable" => {
                for script in cx.debugging().attach()?.iter().skip(self.scripts.len()) {
                    self.add_script(cx, runtime, script);
                }
                return Ok(Some(json!({ "debuggerId": "ferrite" })));
            }
            "disable" => self.disable(cx),
            "pause" if self.is_paused => {}
            "pause" => cx.debugging().pause()?,
            "resume" => self.resume(Resume::Continue)?,
            "stepInto" => self.resume(Resume::StepInto)?,
            "stepOver" => self.resume(Resume::StepOver)?,
            "stepOut" => self.resume(Resume::StepOut)?,
            "continueToLocation" => {
                self.breakpoints.set_temporary(cx, location_of(&params["location"])?)?;
                self.resume(Resume::Continue)?;
            }
            "setSkipAllPauses" => self.skips_pauses = params["skip"] == true,
            "setPauseOnExceptions" => {
                let state = text(params, "state")?;
                let (caught, uncaught) =
                    (matches!(state, "caught" | "all"), matches!(state, "uncaught" | "all"));
                cx.debugging().pause_on_exceptions(PauseOnExceptions { caught, uncaught })?;
            }
            "getScriptSource" => {
                let source = cx.debugging().source(ScriptId(number(params, "scriptId")?))?;
                return Ok(Some(json!({ "scriptSource": source })));
            }
            "getPossibleBreakpoints" => {
                let start = location_of(&params["start"])?;
                let script_end = self.scripts.get(start.script.0 as usize).map_or(start, |script| script.end);
                let end = params.get("end").map_or(Ok(script_end), location_of)?;
                let locations: Json =
                    cx.debugging().statements(start, end)?.into_iter().map(location_to_json).collect();
                return Ok(Some(json!({ "locations": locations })));
            }
            "evaluateOnCallFrame" => {
                let frame = number(params, "callFrameId")?;
                return runtime
                    .evaluate(cx, params, |cx, source| cx.debugging().evaluate(frame, source))
                    .map(Some);
            }
            "setVariableValue" => {
                let (frame, scope) =
                    (number(params, "callFrameId")?, params["scopeNumber"].as_u64().unwrap_or(0));
                let (name, value) =
                    (text(params, "variableName")?, runtime.value_of(cx, &params["newValue"])?);
                cx.debugging().set_variable(frame, scope as usize, name, &value)?;
            }
            _ => return self.breakpoints.answer(cx, runtime, &self.scripts, method, params),
        }
        Ok(Some(json!({})))
    }

    fn resume(&mut self, resume: Resume) -> Result<()> {
        if !self.is_paused {
            return Err(Error::new("the script is not paused"));
        }
        self.resumption = Some(resume);
        Ok(())
    }

    pub fn add_script(&mut self, cx: &mut Context, runtime: &mut Runtime, info: &ScriptInfo) {
        let (source, mut hasher) = (cx.debugging().source(info.id).unwrap_or_default(), DefaultHasher::new());
        source.hash(&mut hasher);
        let (name, hash) = (info.name.clone(), format!("{:016x}", hasher.finish()));
        let script = Script { id: info.id, url: url_of(&name), name, hash, end: info.end };
        // The client may have no way to read a map that the loader gives.
        let inline = |map: String| {
            format!("data:application/json;base64,{}", data_encoding::BASE64.encode(map.as_bytes()))
        };
        let is_file = script.url.starts_with("file:");
        let map_url = info.source_map_url.clone().filter(|url| is_file || url.starts_with("data:"));
        let map_url = map_url.or_else(|| cx.debugging().source_map(info.id).ok().flatten().map(inline));
        let params = json!({
            "scriptId": info.id.0.to_string(),
            "url": script.url,
            "startLine": 0,
            "startColumn": 0,
            "endLine": info.end.line - 1,
            "endColumn": info.end.column - 1,
            "executionContextId": CONTEXT,
            "hash": script.hash,
            "isModule": info.is_module,
            "length": source.encode_utf16().count(),
            "sourceMapURL": map_url.unwrap_or_default(),
            "scriptLanguage": "JavaScript",
        });
        self.client.notify("Debugger.scriptParsed", params);
        for resolved in self.breakpoints.resolve_in(cx, runtime, &script) {
            self.client.notify("Debugger.breakpointResolved", resolved);
        }
        self.scripts.push(script);
    }

    /// Tells the client of a pause, and says whether it wants one.
    pub fn begin_pause(&mut self, cx: &mut Context, runtime: &mut Runtime, pause: Pause) -> Result<bool> {
        if self.skips_pauses {
            return Ok(false);
        }
        self.breakpoints.clear_temporary(cx)?;
        let frames = cx.debugging().frames()?;
        let frames =
            frames.iter().enumerate().map(|(index, frame)| self.frame_to_json(cx, runtime, index, frame));
        let mut params = json!({ "callFrames": frames.collect::<Result<Json>>()?, "reason": "other", "hitBreakpoints": [] });
        match pause {
            Pause::Breakpoints(hits) => params["hitBreakpoints"] = self.breakpoints.names_of(&hits),
            Pause::Exception { value, is_caught } => {
                params["reason"] = "exception".into();
                params["data"] = runtime.describe(cx, &value, &json!({ "objectGroup": FRAMES }))?;
                params["data"]["uncaught"] = (!is_caught).into();
            }
            _ => {}
        }
        self.is_paused = true;
        self.client.notify("Debugger.paused", params);
        Ok(true)
    }

    fn frame_to_json(
        &self,
        cx: &mut Context,
        runtime: &mut Runtime,
        index: usize,
        frame: &CallFrame,
    ) -> Result<Json> {
        let (options, mut chain) = (json!({ "objectGroup": FRAMES }), Vec::new());
        for scope in &frame.scopes {
            let kind = match scope.kind {
                ScopeKind::Local => "local",
                ScopeKind::Closure => "closure",
                ScopeKind::Module => "module",
                ScopeKind::Script => "script",
                _ => "block",
            };
            let object = runtime.object_of(cx, &scope.variables)?;
            chain.push(json!({ "type": kind, "object": runtime.describe(cx, &object, &options)? }));
        }
        let global = cx.globals()?;
        chain.push(json!({ "type": "global", "object": runtime.describe(cx, &global, &options)? }));
        Ok(json!({
            "callFrameId": index.to_string(),
            "functionName": frame.function,
            "location": location_to_json(frame.location),
            "url": self.scripts.get(frame.location.script.0 as usize).map_or("", |script| &script.url),
            "scopeChain": chain,
            "this": runtime.describe(cx, &frame.this, &options)?,
            "canBeRestarted": false,
        }))
    }
}
