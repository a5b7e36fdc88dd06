//! What a tenant's script can use, and the engine that runs it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use ferrite_js::{
    Builder, Context, Engine, EngineHandle, Error, Function, Image, Result, Source, Trace, Value,
};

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

fn with_limits(mut engine: Engine) -> Engine {
    engine.set_timeout(Some(Duration::from_secs(30)));
    engine.set_running_limit(Some(Duration::from_secs(1)));
    // A real service would log these. They fail no request.
    engine.on_unhandled_rejection(drop);
    engine
}

async fn load(name: &str, script: &str) -> Result<(Engine, Function)> {
    let mut engine = with_limits(builder().build()?);
    let exports: Value = engine.eval_async(Source::module(name, script)).await?;
    let handler = exports.get(&mut engine, "default")?;
    Ok((engine, handler))
}

#[derive(Clone)]
pub enum Tenant {
    /// One engine takes any number of requests at once.
    Lasting(EngineHandle, Function),
    /// Each request has a fresh engine. Those that have been used wait here to be reset.
    Fresh(Image, Arc<Mutex<Vec<Engine>>>),
}

impl Tenant {
    /// Also gives the future that runs the engine, for the caller to spawn.
    pub async fn lasting(
        name: &str,
        script: &str,
    ) -> Result<(Self, impl Future<Output: Send> + Send + use<>)> {
        let (engine, handler) = load(name, script).await?;
        let (engine, serving) = engine.serve();
        Ok((Self::Lasting(engine, handler), serving))
    }

    /// The snapshot has compiled code for whatever the `typical` request has made warm.
    pub async fn fresh(name: &str, script: &str, typical: &str) -> Result<Self> {
        let (mut engine, handler) = load(name, script).await?;
        engine.set_global("handle", &handler)?;
        for _ in 0..100 {
            engine.call_async::<()>(&handler, (typical,)).await?;
        }
        // No future may be waiting.
        engine.run_async("").await?;
        Ok(Self::Fresh(engine.snapshot()?, Arc::default()))
    }

    /// Gives the status and the body.
    pub async fn answer(&self, path: String) -> (u16, String) {
        let outcome = match self {
            Self::Lasting(engine, handler) => engine.call(handler, (path,)).await,
            Self::Fresh(image, spares) => answer_afresh(image, spares, path).await.map_err(Into::into),
        };
        match outcome {
            Ok(body) => (200, body),
            Err(failed) => match failed.stop.as_ref().and_then(|stop| stop.frames.first()) {
                Some(frame) => (503, format!("{failed}, in {frame}")),
                None => (500, failed.to_string()),
            },
        }
    }
}

async fn answer_afresh(image: &Image, spares: &Mutex<Vec<Engine>>, path: String) -> Result<String> {
    let spare = spares.lock().unwrap().pop();
    let mut engine = match spare {
        Some(engine) => engine.reset(image)?,
        None => with_limits(builder().build_from(image)?),
    };
    let handler = engine.global("handle")?;
    let body = engine.call_async(&handler, (path,)).await;
    spares.lock().unwrap().push(engine);
    body
}
