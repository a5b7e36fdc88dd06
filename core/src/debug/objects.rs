//! What a debugger can see of an object that a script cannot.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use ferrite_js_builtins::Promise;

use super::Debugging;
use super::session::keep;
use crate::{Result, Value};

/// What an object has besides its properties.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Internals {
    /// The engine's name for its sort, such as `Ordinary`, `Array`, `Error`, `Map`, `Promise` or `Proxy`.
    pub class: String,
    /// Its private fields, such as `#count`, and some internal slots, such as `[[PromiseState]]`.
    pub slots: Vec<(String, Value)>,
}

impl Debugging<'_> {
    /// Looks inside an object, and runs no script. The debugger need not be attached.
    pub fn internals(&mut self, object: &Value) -> Result<Internals> {
        self.0.enter(|cx| {
            let (object, mut slots) = (object.open_object(cx)?, Vec::new());
            if let Some(promise) = Promise::of(cx, object.into()) {
                let settlement = promise.settlement(cx);
                let state =
                    cx.string(settlement.map_or("pending", |it| it.map_or("rejected", |_| "fulfilled")))?;
                slots.push(("[[PromiseState]]".into(), keep(cx, state)?));
                if let Some(Ok(result) | Err(result)) = settlement {
                    slots.push(("[[PromiseResult]]".into(), keep(cx, result)?));
                }
            } else if object.is_proxy(cx) {
                match cx.library.proxy_target(cx, object) {
                    Ok(target) => slots.push(("[[Target]]".into(), keep(cx, target)?)),
                    Err(revoked) => cx.catch(revoked).map(drop)?,
                }
            }
            for slot in 0..object.shape(cx).len(cx) {
                let private = object.shape(cx).keyed_entry(cx, slot).filter(|(key, _)| key.is_private(cx));
                let name = private.map(|(key, _)| format!("{}", key.show(cx)));
                if let Some(name) = name.filter(|name| name.starts_with('#')) {
                    slots.push((name, keep(cx, object.slot(cx, slot))?));
                }
            }
            Ok(Internals { class: format!("{:?}", object.class(cx)), slots })
        })
    }
}
