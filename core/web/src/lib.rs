//! The web's globals, which a realm has only if the host asks. This crate is internal to Ferrite.
//!
//! They are library JavaScript, in `js`, over the natives here. All their state is in the engine's heap, so limits
//! and images cover it with no further work.
//!
//! A *part* is a function whose name ends in `Part`. It is called once, when it is first needed, and gives an object
//! with its globals and with what other parts need of it.
//!
//! That JavaScript must not depend on anything that a script can patch. Its free names are those of `scope.rs` and
//! the top-level functions of `js`, and never globals. It calls built-in methods as `text.$slice(1)`, which means the
//! free name `$slice`. It goes over its own arrays by `each` or by index, and never spreads or destructures them.

#![no_std]
#![deny(unsafe_code)]

extern crate alloc;

mod bytes;
mod compression;
mod crypto;
mod engine;
mod globals;
mod scope;
mod text;
mod url;

use ferrite_js_vm::library::ObjectSpec;
use ferrite_js_vm::{IntoKey, Intrinsic, Result, Scope, Value};

/// The native module whose exports are `process.env`.
pub const ENVIRONMENT: &str = "ferrite:env";

/// The tables of the intrinsics that this crate owns.
pub fn object(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    match intrinsic {
        Intrinsic::Web => Some(&scope::SCOPE),
        Intrinsic::WebGlobals => Some(&globals::GLOBALS),
        _ => None,
    }
}

/// Defines the web's globals in the current realm.
pub fn install(cx: &mut Scope<'_>) -> Result<()> {
    cx.put_globals(Intrinsic::WebGlobals, &|name| name == "console", true)?;
    cx.extend_global(Intrinsic::WebGlobals)
}

/// Defines only the globals that there were before the common API. The sources of an image from then have to find
/// no others, or they could take other paths. [`Scope::extend_global`] adds the rest afterwards.
pub fn install_for_old_image(cx: &mut Scope<'_>) -> Result<()> {
    const NAMES: &str = "console setTimeout setInterval clearTimeout clearInterval queueMicrotask performance \
        TextEncoder TextDecoder atob btoa URL URLSearchParams structuredClone DOMException";
    cx.put_globals(Intrinsic::WebGlobals, &|name| NAMES.split(' ').any(|old| old == name), true)
}

/// What `console.log` would show for a value inside an array.
pub fn inspect<'s>(cx: &mut Scope<'s>, value: Value<'_>) -> Result<Value<'s>> {
    part(cx, "inspectPart")?.get(cx, "inspect")?.call(cx, Value::UNDEFINED, &[value])
}

/// A part's object, which replaces its function on first use.
fn part<'s>(cx: &mut Scope<'s>, name: impl IntoKey) -> Result<Value<'s>> {
    let scope = cx.intrinsic(Intrinsic::Web)?;
    let part = scope.get(cx, name)?;
    if !part.is_callable(cx) {
        return Ok(part);
    }
    let made = part.call(cx, Value::UNDEFINED, &[])?;
    scope.set(cx, name, made).map(|()| made)
}
