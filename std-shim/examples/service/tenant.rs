//! What a tenant's script can use, and the engine that runs it.

use std::sync::Mutex;
use std::time::Duration;

use ferrite_js::{Builder, Context, EngineHandle, Error, Function, Result, Source, Trace, Value};

/// Calls its listeners, which may use it in turn.
#[derive(Default, Trace)]
pub struct Emitter {
    listeners: Mutex<Vec<(String, Function)>>,
}

#[ferrite_js::class]
impl Emitter {
    fn new() -> Self {
        Self::default()
    }

    fn on(&self, event: String, listener: Function) {
        self.listeners.lock().unwrap().push((event, listener));
    }

    fn emit(&self, cx: &mut Context, event: &str, detail: Value) -> Result<()> {
        // The lock is let go before any script runs.
        let listeners = self.listeners.lock().unwrap().clone();
        let mut wanted = listeners.iter().filter(|(name, _)| name == event);
        wanted.try_for_each(|(_, listener)| listener.call(cx, (&detail,)))
    }
}

#[ferrite_js::module]
mod database {
    use super::*;

    /// How many of `item` there are.
    pub async fn stock(item: String) -> Result<u32> {
        tokio::time::sleep(Duration::from_millis(1)).await;
        match &*item {
            "anvil" => Ok(1),
            "rope" => Ok(12),
            _ => Err(Error::named("RangeError", format!("we sell no {item}"))),
        }
    }
}

pub fn builder() -> Builder {
    ferrite_js::builder()
        .memory_limit(16 << 20)
        .code_from_strings(false)
        .export::<Emitter>()
        .module(database::module())
}

/// One engine, which takes any number of requests at once.
#[derive(Clone)]
pub struct Tenant {
    engine: EngineHandle,
    handler: Function,
}

impl Tenant {
    /// Also gives the future that runs the engine, for the caller to spawn.
    pub async fn start(name: &str, script: &str) -> Result<(Self, impl Future<Output: Send> + Send + use<>)> {
        let mut engine = builder().build()?;
        engine.set_timeout(Some(Duration::from_secs(30)));
        engine.set_running_limit(Some(Duration::from_secs(1)));
        // A real service would log these. They fail no request.
        engine.on_unhandled_rejection(drop);
        let exports: Value = engine.eval_async(Source::module(name, script)).await?;
        let handler = exports.get(&mut engine, "default")?;
        let (engine, serving) = engine.serve();
        Ok((Self { engine, handler }, serving))
    }

    /// Gives the status and the body.
    pub async fn answer(&self, path: String) -> (u16, String) {
        match self.engine.call(&self.handler, (path,)).await {
            Ok(body) => (200, body),
            Err(failed) => match failed.stop.as_ref().and_then(|stop| stop.frames.first()) {
                Some(frame) => (503, format!("{failed}, in {frame}")),
                None => (500, failed.to_string()),
            },
        }
    }
}
