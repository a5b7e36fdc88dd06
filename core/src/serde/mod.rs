//! Conversions through serde, straight to and from the heap.

mod de;
mod ser;

use alloc::format;
use alloc::string::{String, ToString};
use core::fmt;

use ::serde::Serialize;
use ::serde::de::DeserializeOwned;
use ferrite_js_vm::Throw;

use crate::failure::Failure;
use crate::{Context, Error, FromJs, IntoJs, Result, Value};

/// Converts any type that implements serde's traits, in the shapes that `serde_json` would give it.
///
/// It differs from JSON in that an integer past 2^53 − 1 is a BigInt, bytes are a `Uint8Array`, and
/// NaN and the infinities are kept. A `Map`, a `Set`, a typed array and an object with `toJSON` can be
/// read, and a property that is `undefined` counts as absent. An error names the path to its place.
///
/// ```
/// use std::collections::BTreeMap;
///
/// use ferrite_js_core::{Engine, Serde};
///
/// let mut engine = Engine::builder().build()?;
/// let Serde(sizes): Serde<BTreeMap<String, (u32, u32)>> = engine.eval("({ icon: [16, 16] })")?;
/// assert_eq!(sizes["icon"], (16, 16));
/// # Ok::<(), ferrite_js_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Serde<T>(pub T);

impl<T: Serialize> IntoJs for Serde<T> {
    fn into_js(self, cx: &mut Context) -> Result<Value> {
        cx.enter(|cx| Ok(self.0.serialize(ser::Serializer(cx)).map(|value| Value::keep(cx, value))?))
    }
}

impl<T: DeserializeOwned> FromJs for Serde<T> {
    fn from_js(value: Value, cx: &mut Context) -> Result<Self> {
        cx.enter(|cx| {
            let value = value.open(cx)?;
            Ok(Self(T::deserialize(de::Deserializer { cx, value })?))
        })
    }
}

/// A failure, and the way to its place from the outermost value so far. It is boxed to keep results small.
struct Fault(alloc::boxed::Box<(Failure, String)>);

/// The most of a path that is kept, from its inner end.
const MAX_PATH_LEN: usize = 200;

impl Fault {
    #[cold]
    fn inside(mut self, step: fmt::Arguments<'_>) -> Self {
        if self.0.1.len() < MAX_PATH_LEN {
            self.0.1.insert_str(0, &step.to_string());
        }
        self
    }
}

impl From<Throw> for Fault {
    #[cold]
    fn from(throw: Throw) -> Self {
        Self((throw.into(), String::new()).into())
    }
}

impl From<Error> for Fault {
    #[cold]
    fn from(error: Error) -> Self {
        Self((error.into(), String::new()).into())
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        match *fault.0 {
            (Self::Described(Error::Conversion(message)), path) if !path.is_empty() => {
                Error::Conversion(format!("{message} at {path}")).into()
            }
            (failure, _) => failure,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.0 {
            Failure::Described(error) => error.fmt(f),
            Failure::Pending(_) => f.write_str("an exception was thrown"),
        }
    }
}

impl fmt::Debug for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for Fault {}

impl ::serde::ser::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Error::Conversion(message.to_string()).into()
    }
}

impl ::serde::de::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Error::Conversion(message.to_string()).into()
    }
}
