//! What the macros define, and the helpers that their expansions call.

use alloc::boxed::Box;
use alloc::string::String;

use ferrite_js_vm::PropertyKey;

use crate::bindings::{Bindings, Holder};
use crate::convert::mismatch;
use crate::{Class, Context, Error, FromJs, IntoFunction, IntoJs, Result, Type, Value};

/// A type with a `#[class]` block, or a `#[function]`. Give it to [`Builder::export`](crate::Builder::export) or
/// [`NativeModule::export`](crate::NativeModule::export).
pub trait Export {
    #[doc(hidden)]
    fn definition() -> Definition;
}

type Bind = dyn FnOnce(&mut Bindings, Holder) + Send;

/// Something to define, globally or in a module.
pub struct Definition(pub(crate) Box<Bind>);

impl Definition {
    /// A function.
    pub fn function<Marker>(name: &str, function: impl IntoFunction<Marker>) -> Self {
        let (name, function) = (String::from(name), function.erase());
        Self(Box::new(move |bindings, holder| bindings.add_function(holder, &name, function)))
    }

    /// A class.
    pub fn class<T: Send + 'static>(class: Class<T>) -> Self {
        let class = class.erase();
        Self(Box::new(move |bindings, holder| bindings.add_class(holder, class)))
    }
}

/// Reads a property of what has to be an object.
pub fn field<T: FromJs>(cx: &mut Context, object: &Value, name: &str) -> Result<T> {
    if object.type_of() != Type::Object {
        return Err(mismatch(cx.vm(), "an object", object));
    }
    object.get(cx, name).map_err(|error| match error {
        Error::Conversion(message) => Error::conversion(format_args!("{name}: {message}")),
        other => other,
    })
}

/// Adds a property to a new object, whatever setters its prototype has.
pub fn define_field(cx: &mut Context, object: &Value, name: &str, value: impl IntoJs) -> Result<()> {
    let value = value.into_js(cx)?;
    cx.enter(|cx| {
        let (key, value) = (PropertyKey::from_text(cx, name.as_bytes())?, value.open(cx)?);
        Ok(object.open_object(cx)?.create(cx, key, value)?)
    })
}

/// Which of `names` a string is. `expected` lists them for the error.
pub fn variant_of(cx: &mut Context, value: &Value, names: &[&str], expected: &str) -> Result<usize> {
    let text = (value.type_of() == Type::String).then(|| value.to_text(cx)).transpose()?;
    let index = names.iter().position(|&name| Some(name) == text.as_deref());
    index.ok_or_else(|| mismatch(cx.vm(), expected, value))
}
