//! Conversions through serde, straight to and from the heap.

mod budget;
mod de;
mod keys;
mod ser;

use alloc::boxed::Box;
use alloc::string::String;
use core::fmt;

use ::serde::Serialize;
use ::serde::de::DeserializeOwned;
use ferrite_js_vm::Throw;
use ferrite_js_vm::global_heap::{self, Exhausted};

use crate::failure::Failure;
use crate::{Context, Error, FromJs, IntoJs, Result, Value};

/// Converts any type that implements serde's traits, in the shapes that `serde_json` would give it.
///
/// It differs from JSON in that an integer past 2^53 − 1 is a BigInt, bytes are a `Uint8Array`, NaN and
/// the infinities are kept, and a map is a `Map` if one of its keys is `None` or has parts.
///
/// A `Map`, a `Set`, a typed array and an object with `toJSON` can be read. So can the getters of a class, and
/// an error's `name` and `message`. A property that is `undefined` counts as absent. An object whose contents
/// are not in properties, such as a promise, is refused. An error names the path to its place.
///
/// Reading gives a `RangeError` if the standard collections could take more than four times the engine's
/// memory limit for the result, or if an untagged or internally tagged enum is more than 128 levels deep.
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
        cx.enter(|cx| Ok(self.0.serialize(ser::Serializer(cx)).map(|value| Value::keep(cx, value))??))
    }
}

impl<T: DeserializeOwned> FromJs for Serde<T> {
    fn from_js(value: Value, cx: &mut Context) -> Result<Self> {
        cx.enter(|cx| {
            let value = value.open(cx)?;
            Ok(Self(T::deserialize(de::Deserializer::new(cx, &budget::Budget::default(), value))?))
        })
    }
}

/// A failure, and the way to its place from the outermost value so far. It is boxed to keep results small,
/// and is `None` if the global heap is exhausted.
struct Fault(Option<Box<(Failure, String)>>);

/// The most of a path that is kept, from its inner end.
const MAX_PATH_LEN: usize = 200;

impl Fault {
    #[cold]
    fn inside(mut self, step: fmt::Arguments<'_>) -> Self {
        if let Some((_, path)) = self.0.as_deref_mut().filter(|(_, path)| path.len() < MAX_PATH_LEN) {
            match global_heap::format(format_args!("{step}{path}"), usize::MAX) {
                Ok(longer) => *path = longer,
                Err(exhausted) => return exhausted.into(),
            }
        }
        self
    }
}

impl From<Failure> for Fault {
    #[cold]
    fn from(failure: Failure) -> Self {
        Self(global_heap::boxed((failure, String::new())).ok())
    }
}

impl From<Throw> for Fault {
    fn from(throw: Throw) -> Self {
        Failure::from(throw).into()
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Failure::from(error).into()
    }
}

impl From<Exhausted> for Fault {
    fn from(_: Exhausted) -> Self {
        Self(None)
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        match fault.0.map(|boxed| *boxed) {
            Some((Self::Described(Error::Conversion(message)), path)) if !path.is_empty() => {
                global_heap::concat(&[&message, " at ", &path])
                    .map_or(Error::OutOfMemory, Error::Conversion)
                    .into()
            }
            Some((failure, _)) => failure,
            None => Exhausted.into(),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_deref() {
            Some((Failure::Described(error), _)) => error.fmt(f),
            Some((Failure::Pending(_), _)) => f.write_str("an exception was thrown"),
            None => Error::OutOfMemory.fmt(f),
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
        Error::conversion(format_args!("{message}")).into()
    }
}

impl ::serde::de::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Error::conversion(format_args!("{message}")).into()
    }
}
