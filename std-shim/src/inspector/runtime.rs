//! The `Runtime` domain: values and the console. `mirror.js` describes values, and keeps those that the client names.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use ferrite_js_core::{Context, Error, FromJs, Function, IntoArgs, Result, Source, Value};
use serde_json::{Value as Json, json};

use super::session::{Answer, Client, parse, text};

/// An engine has one execution context.
pub(super) const CONTEXT: u32 = 1;
/// The group of the objects that last until the script goes on.
pub(super) const FRAMES: &str = "backtrace";

pub(super) struct Runtime {
    client: Arc<Client>,
    /// It is made when it is first needed.
    mirror: Option<Value>,
}

/// A client asks for no side effects when it evaluates what the user is still typing. Only names and their properties
/// are evaluated then.
fn is_path(source: &str) -> bool {
    source.trim().chars().all(|character| character.is_alphanumeric() || "_$.".contains(character))
}

/// Gives an object's class, and then the name and the value of each of its hidden slots.
fn internals(cx: &mut Context, object: Value) -> Result<Vec<Value>> {
    let internals = cx.debugging().internals(&object)?;
    let mut values = vec![cx.value(internals.class)?];
    for (name, value) in internals.slots {
        values.extend([cx.value(name)?, value]);
    }
    Ok(values)
}

impl Runtime {
    pub fn new(client: Arc<Client>) -> Self {
        Self { client, mirror: None }
    }

    fn call<T: FromJs>(&mut self, cx: &mut Context, method: &str, args: impl IntoArgs) -> Result<T> {
        let mirror = match &self.mirror {
            Some(mirror) => mirror,
            None => {
                let client = Arc::clone(&self.client);
                let notify =
                    move |method: String, params: String| parse(&params).map(|it| client.notify(&method, it));
                let natives = (cx.function("internals", internals)?, cx.function("notify", notify)?);
                let make: Function =
                    cx.eval(Source::script("ferrite:inspector", include_str!("mirror.js")))?;
                self.mirror.insert(make.call(cx, natives)?)
            }
        };
        mirror.call_method(cx, method, args)
    }

    fn call_for_json(&mut self, cx: &mut Context, method: &str, args: impl IntoArgs) -> Result<Json> {
        parse(&self.call::<String>(cx, method, args)?)
    }

    /// Lets go of all values, and gives the console back.
    pub fn close(&mut self, cx: &mut Context) {
        if let Some(mirror) = self.mirror.take() {
            mirror.call_method::<()>(cx, "releaseConsole", ()).ok();
        }
    }

    pub fn release_frames(&mut self, cx: &mut Context) {
        self.call::<()>(cx, "releaseObjectGroup", (FRAMES,)).ok();
    }

    /// A `RemoteObject`.
    pub fn describe(&mut self, cx: &mut Context, value: &Value, options: &Json) -> Result<Json> {
        self.call_for_json(cx, "describe", (value, options.to_string()))
    }

    /// What a `CallArgument` stands for.
    pub fn value_of(&mut self, cx: &mut Context, argument: &Json) -> Result<Value> {
        self.call(cx, "valueOf", (argument.to_string(),))
    }

    pub fn object_of(&mut self, cx: &mut Context, variables: &[(String, Value)]) -> Result<Value> {
        let (names, values): (Vec<_>, Vec<_>) = variables.iter().map(|(name, value)| (name, value)).unzip();
        self.call(cx, "objectOf", (names, values))
    }

    pub fn matches(&mut self, cx: &mut Context, pattern: &str, url: &str) -> Result<bool> {
        self.call(cx, "matches", (pattern, url))
    }

    /// Has `run` evaluate a request's `expression`, and describes the outcome.
    pub fn evaluate(
        &mut self,
        cx: &mut Context,
        params: &Json,
        run: impl FnOnce(&mut Context, &str) -> Result<Value>,
    ) -> Result<Json> {
        let source = text(params, "expression")?;
        let outcome = match params["throwOnSideEffect"] == true && !is_path(source) {
            // Clients know this message.
            true => run(cx, "throw new EvalError('Possible side-effect in debug-evaluate')"),
            false => run(cx, source),
        };
        self.report(cx, outcome, params)
    }

    fn report(&mut self, cx: &mut Context, outcome: Result<Value>, params: &Json) -> Result<Json> {
        let error = match outcome {
            Ok(value) => return Ok(json!({ "result": self.describe(cx, &value, params)? })),
            Err(error) => error,
        };
        let Some(thrown) = error.exception().and_then(|exception| exception.value.clone()) else {
            return Err(error);
        };
        let thrown = self.describe(cx, &thrown, &json!({ "objectGroup": params["objectGroup"] }))?;
        let details = json!({ "exceptionId": 1, "text": "Uncaught", "lineNumber": 0, "columnNumber": 0, "exception": thrown });
        Ok(json!({ "result": thrown, "exceptionDetails": details }))
    }

    pub fn answer(&mut self, cx: &mut Context, method: &str, params: &Json) -> Answer {
        let run =
            |cx: &mut Context, source: &str| cx.eval::<Value>(Source::script("ferrite:evaluate", source));
        match method {
            "enable" => {
                let context = json!({
                    "id": CONTEXT, "origin": "", "name": "Ferrite", "uniqueId": "ferrite", "auxData": { "isDefault": true },
                });
                self.client.notify("Runtime.executionContextCreated", json!({ "context": context }));
                self.call::<()>(cx, "captureConsole", (CONTEXT,))?;
            }
            "disable" => self.call(cx, "releaseConsole", ())?,
            "runIfWaitingForDebugger" => self.client.is_awaited.store(false, Ordering::Relaxed),
            "getIsolateId" => return Ok(Some(json!({ "id": "ferrite" }))),
            "evaluate" => return self.evaluate(cx, params, run).map(Some),
            "callFunctionOn" => {
                let function = run(cx, &format!("({}\n)", text(params, "functionDeclaration")?));
                let outcome = function
                    .and_then(|function| self.call(cx, "callFunctionOn", (function, params.to_string())));
                return self.report(cx, outcome, params).map(Some);
            }
            // A console asks, to know whether its input is complete.
            "compileScript" if params["persistScript"] != true => {
                if let Err(error @ Error::Syntax(_)) = cx.compile(text(params, "expression")?) {
                    return self.report(cx, Err(error), params).map(Some);
                }
            }
            "getProperties" => {
                return self.call_for_json(cx, "getProperties", (params.to_string(),)).map(Some);
            }
            "releaseObject" => self.call(cx, "releaseObject", (text(params, "objectId")?,))?,
            "releaseObjectGroup" => self.call(cx, "releaseObjectGroup", (text(params, "objectGroup")?,))?,
            _ => return Ok(None),
        }
        Ok(Some(json!({})))
    }
}
