//! Conversions between Rust's types and the language's. They never coerce: a string is not a number.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use ferrite_js_vm::{self as vm, JsString, Object, Scope, Vm, global_heap};

use crate::failure::{Fallible, explain};
use crate::state::State;
use crate::{Context, Declarations, Error, Function, Result, Type, Value};

const FUNCTION_TYPE: &str = "((...args: any[]) => any)";

/// The greatest whole number that no other rounds to.
pub(crate) const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// A Rust type that a JavaScript value can become.
///
/// | Rust | Takes |
/// |---|---|
/// | `()` | anything |
/// | `bool`, `f32`, `f64`, `String` | that type only |
/// | integers | a whole number or a BigInt that is in range |
/// | `Option<T>` | `null` and `undefined` as `None` |
/// | `Vec<T>` | an array or a typed array |
/// | `Serde<T>` | whatever serde can read |
/// | `Bytes` | a copy of a buffer or a view |
/// | [`Shared<T>`](crate::Shared) | an instance of a host class |
/// | [`Value`], [`Function`] | a handle |
/// | [`Output`](crate::Output) | a copy of any primitive |
///
/// One call copies at most twice the engine's memory limit; past that, it gives a `RangeError`.
pub trait FromJs: Sized {
    /// Converts `value`, or gives [`Error::Conversion`].
    fn from_js(value: Value, cx: &mut Context) -> Result<Self>;

    /// The type of what it takes, for [`Declarations`].
    fn typescript_type(declarations: &mut Declarations) -> String {
        let _ = declarations;
        "any".into()
    }

    #[doc(hidden)]
    #[inline]
    fn from_unkept(value: Unkept<'_, '_>) -> Result<Self> {
        value.convert()
    }
}

/// A value that has no handle yet, since making one takes two atomic operations. Users cannot name this.
pub struct Unkept<'c, 's> {
    pub(crate) cx: &'c mut Scope<'s>,
    pub(crate) value: vm::Value<'s>,
}

impl Unkept<'_, '_> {
    #[inline]
    fn convert<T: FromJs>(self) -> Result<T> {
        let value = Value::keep(self.cx, self.value)?;
        Context::within(self.cx, |cx| T::from_js(value, cx))
    }
}

/// A Rust type that can become a JavaScript value.
///
/// | Rust | Becomes |
/// |---|---|
/// | `()` | `undefined` |
/// | `bool`, `f32`, `f64`, `&str`, `String` | that type |
/// | integers | a number, or a BigInt past 2^53 − 1 |
/// | `Option<T>` | `null` for `None` |
/// | `Vec<T>`, `[T; N]` | an array |
/// | `Serde<T>` | whatever serde writes |
/// | [`Instance<T>`](crate::Instance) | an instance of a host class |
/// | `Bytes<B>`, `HostBuffer<B>` | a `Uint8Array` |
/// | [`Iter<I>`](crate::Iter) | an iterator |
/// | `Async<F>` | a promise |
/// | `Result<T, E>` | a throw for `Err`: an [`Error`] as itself, any other with its message |
pub trait IntoJs {
    /// Makes the value.
    fn into_js(self, cx: &mut Context) -> Result<Value>;

    /// The type of what it makes, for [`Declarations`].
    fn typescript_type(declarations: &mut Declarations) -> String {
        let _ = declarations;
        "any".into()
    }
}

/// A `typescript_type` that gives some text, which can be made of other types.
macro_rules! typescript_type {
    (|$declarations:pat_param| $text:expr) => {
        fn typescript_type($declarations: &mut Declarations) -> String {
            $text.into()
        }
    };
}

/// The arguments of a call: a tuple of up to eight [`IntoJs`], or [`Rest`].
pub trait IntoArgs {
    #[doc(hidden)]
    fn with_values<T>(
        self,
        cx: &mut Context,
        call: impl FnOnce(&mut Context, &[Value]) -> Result<T>,
    ) -> Result<T>;
}

/// Any number of arguments: all those of a call, or those that remain for a host function's last parameter.
#[derive(Clone, Debug)]
pub struct Rest<T>(pub Vec<T>);

#[cold]
pub(crate) fn mismatch(vm: &Vm, expected: &str, found: &Value) -> Error {
    match found.peek(vm) {
        Ok(found) => Error::conversion(format_args!("expected {expected}, found {}", found.show(vm))),
        Err(foreign) => foreign,
    }
}

pub(crate) fn copy_string(cx: &mut Scope<'_>, string: JsString<'_>) -> Fallible<String> {
    cx.charge_bulk(string.len(cx) as usize)?;
    let chars = string.flatten(cx)?.chars(cx);
    State::spend_on_copy(cx, chars.len())?;
    Ok(chars.to_utf8()?)
}

/// A value of any of Rust's integer types. Zero is not negative.
#[derive(Clone, Copy)]
pub(crate) struct Integer {
    pub is_negative: bool,
    pub magnitude: u128,
}

impl From<i128> for Integer {
    #[inline]
    fn from(number: i128) -> Self {
        Self { is_negative: number < 0, magnitude: number.unsigned_abs() }
    }
}

impl Integer {
    /// A whole number or a BigInt, if its magnitude has at most 128 bits.
    #[inline]
    pub fn of(vm: &Vm, value: vm::Value<'_>) -> Option<Self> {
        value.as_int().map(|small| i128::from(small).into()).or_else(|| Self::of_large(vm, value))
    }

    fn of_large(vm: &Vm, value: vm::Value<'_>) -> Option<Self> {
        if let Some(number) = value.as_number() {
            // The cast saturates, and no double is the greatest `u128`.
            let magnitude = number.abs() as u128;
            let is_whole = magnitude != u128::MAX && magnitude as f64 == number.abs();
            return is_whole.then_some(Self { is_negative: number < 0.0, magnitude });
        }
        let bigint = value.as_bigint().filter(|bigint| bigint.digits(vm).len() <= 4)?;
        let magnitude = bigint.digits(vm).iter().rev().fold(0, |high, &digit| high << 32 | u128::from(digit));
        Some(Self { is_negative: bigint.is_negative(vm), magnitude })
    }

    #[inline]
    pub fn to<T: TryFrom<i128> + TryFrom<u128>>(self) -> Option<T> {
        match self.is_negative {
            true => T::try_from(0i128.checked_sub_unsigned(self.magnitude)?).ok(),
            false => T::try_from(self.magnitude).ok(),
        }
    }

    /// A number, or a BigInt if no number is exact.
    pub fn to_value<'s>(self, cx: &mut Scope<'s>) -> vm::Result<vm::Value<'s>> {
        match self.to::<i64>().filter(|number| number.unsigned_abs() <= MAX_SAFE_INTEGER) {
            Some(number) => Ok(number.into()),
            None => vm::BigInt::from_magnitude(cx, self.is_negative, self.magnitude).map(Into::into),
        }
    }
}

macro_rules! integers {
    ($($type:ident)*) => {$(
        impl FromJs for $type {
            typescript_type!(|_| if size_of::<Self>() > 4 { "number | bigint" } else { "number" });

            #[inline]
            fn from_js(value: Value, cx: &mut Context) -> Result<Self> {
                let integer = Integer::of(cx.vm(), value.peek(cx.vm())?);
                let expected = concat!("an integer that fits ", stringify!($type));
                integer.and_then(Integer::to).ok_or_else(|| mismatch(cx.vm(), expected, &value))
            }
        }

        impl IntoJs for $type {
            typescript_type!(|_| "number");

            #[inline]
            fn into_js(self, cx: &mut Context) -> Result<Value> {
                let number = self as i128;
                match i32::try_from(number) {
                    Ok(small) => Ok(Value::immediate(small.into())),
                    Err(_) => cx.large_integer(number),
                }
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

impl Context {
    fn large_integer(&mut self, number: i128) -> Result<Value> {
        self.make(|cx| Integer::from(number).to_value(cx))
    }
}

macro_rules! immediates {
    ($($type:ty: $name:literal, $read:ident, $wide:ty;)*) => {$(
        impl FromJs for $type {
            typescript_type!(|_| $name);

            #[inline]
            fn from_js(value: Value, cx: &mut Context) -> Result<Self> {
                let read = value.as_immediate().and_then(vm::Value::$read);
                read.map(|read| read as $type).ok_or_else(|| mismatch(cx.vm(), concat!("a ", $name), &value))
            }
        }

        impl IntoJs for $type {
            typescript_type!(|_| $name);

            #[inline]
            fn into_js(self, _: &mut Context) -> Result<Value> {
                Ok(Value::immediate(<$wide>::from(self).into()))
            }
        }
    )*};
}

immediates! {
    bool: "boolean", as_bool, bool;
    f32: "number", as_number, f64;
    f64: "number", as_number, f64;
}

impl FromJs for () {
    #[inline]
    fn from_js(_: Value, _: &mut Context) -> Result<Self> {
        Ok(())
    }
}

impl IntoJs for () {
    typescript_type!(|_| "void");

    #[inline]
    fn into_js(self, _: &mut Context) -> Result<Value> {
        Ok(Value::UNDEFINED)
    }
}

impl FromJs for Value {
    #[inline]
    fn from_js(value: Value, _: &mut Context) -> Result<Self> {
        Ok(value)
    }
}

impl IntoJs for Value {
    #[inline]
    fn into_js(self, _: &mut Context) -> Result<Value> {
        Ok(self)
    }
}

impl IntoJs for &Value {
    #[inline]
    fn into_js(self, _: &mut Context) -> Result<Value> {
        Ok(self.clone())
    }
}

impl FromJs for Function {
    typescript_type!(|_| FUNCTION_TYPE);

    fn from_js(value: Value, cx: &mut Context) -> Result<Self> {
        let vm = cx.vm();
        if value.peek(vm)?.is_callable(vm) {
            Ok(Self(value))
        } else {
            Err(mismatch(vm, "a function", &value))
        }
    }
}

impl IntoJs for Function {
    typescript_type!(|_| FUNCTION_TYPE);

    fn into_js(self, _: &mut Context) -> Result<Value> {
        Ok(self.0)
    }
}

impl IntoJs for &Function {
    typescript_type!(|_| FUNCTION_TYPE);

    fn into_js(self, _: &mut Context) -> Result<Value> {
        Ok(self.0.clone())
    }
}

/// Each lone surrogate becomes U+FFFD.
impl FromJs for String {
    typescript_type!(|_| "string");

    fn from_js(value: Value, cx: &mut Context) -> Result<Self> {
        if value.type_of() == Type::String {
            value.to_text(cx)
        } else {
            Err(mismatch(cx.vm(), "a string", &value))
        }
    }

    #[inline]
    fn from_unkept(unkept: Unkept<'_, '_>) -> Result<Self> {
        let Some(string) = unkept.value.as_string() else { return unkept.convert() };
        copy_string(unkept.cx, string).map_err(|failure| explain(unkept.cx, failure))
    }
}

impl IntoJs for &str {
    typescript_type!(|_| "string");

    fn into_js(self, cx: &mut Context) -> Result<Value> {
        cx.make(|cx| cx.string(self))
    }
}

impl IntoJs for &String {
    typescript_type!(|_| "string");

    fn into_js(self, cx: &mut Context) -> Result<Value> {
        self.as_str().into_js(cx)
    }
}

impl IntoJs for String {
    typescript_type!(|_| "string");

    fn into_js(self, cx: &mut Context) -> Result<Value> {
        self.as_str().into_js(cx)
    }
}

impl<T: FromJs> FromJs for Option<T> {
    typescript_type!(|types| format!("{} | null | undefined", T::typescript_type(types)));

    fn from_js(value: Value, cx: &mut Context) -> Result<Self> {
        match value.type_of() {
            Type::Undefined | Type::Null => Ok(None),
            _ => T::from_js(value, cx).map(Some),
        }
    }
}

impl<T: IntoJs> IntoJs for Option<T> {
    typescript_type!(|types| format!("{} | null", T::typescript_type(types)));

    fn into_js(self, cx: &mut Context) -> Result<Value> {
        self.map_or(Ok(Value::NULL), |value| value.into_js(cx))
    }
}

impl<T: IntoJs, E: Into<Box<dyn core::error::Error + Send + Sync>>> IntoJs for core::result::Result<T, E> {
    typescript_type!(|types| T::typescript_type(types));

    #[inline]
    fn into_js(self, cx: &mut Context) -> Result<Value> {
        self.map_err(adopt)?.into_js(cx)
    }
}

#[cold]
fn adopt(error: impl Into<Box<dyn core::error::Error + Send + Sync>>) -> Error {
    // One of ours needs no box, for which there may be no memory.
    castaway::cast!(error, Error).unwrap_or_else(|error| match error.into().downcast::<Error>() {
        Ok(ours) => *ours,
        Err(other) => Error::try_named("Error", global_heap::format(format_args!("{other}"), usize::MAX)),
    })
}

/// The length of an array or a typed array.
pub(crate) fn sequence_len(cx: &mut Scope<'_>, value: vm::Value<'_>) -> vm::Result<Option<u64>> {
    match value.as_object() {
        Some(object) if object.is(cx, vm::Class::TypedArray) || value.is_array(cx)? => {
            object.length_of_array_like(cx).map(Some)
        }
        _ => Ok(None),
    }
}

impl<T: FromJs> FromJs for Vec<T> {
    typescript_type!(|types| format!("Array<{}>", T::typescript_type(types)));

    fn from_js(value: Value, cx: &mut Context) -> Result<Self> {
        cx.enter(|cx| {
            cx.check_depth()?;
            let array = value.open(cx)?;
            let len = sequence_len(cx, array)?.ok_or_else(|| mismatch(cx, "an array", &value))?;
            let size =
                usize::try_from(len).map_or(usize::MAX, |len| len.saturating_mul(size_of::<T>().max(1)));
            State::spend_on_copy(cx, size)?;
            let mut items = Self::new();
            items.try_reserve_exact(len as usize).map_err(|_| Error::OutOfMemory)?;
            for index in 0..len {
                let cx = &mut cx.turn()?;
                let item = array.get(cx, index).map(|item| Value::keep(cx, item))??;
                items.push(Context::within(cx, |cx| T::from_js(item, cx))?);
            }
            Ok(items)
        })
    }
}

fn array_of<T: IntoJs>(cx: &mut Context, items: impl ExactSizeIterator<Item = T>) -> Result<Value> {
    cx.enter(|cx| {
        cx.check_depth()?;
        let array = Object::new_array(cx, u32::try_from(items.len()).unwrap_or(u32::MAX))?;
        for item in items {
            let cx = &mut cx.turn()?;
            let item = Context::within(cx, |cx| item.into_js(cx))?.open(cx)?;
            array.push_dense(cx, item)?;
        }
        Ok(Value::keep(cx, array.into())?)
    })
}

impl<T: IntoJs> IntoJs for Vec<T> {
    typescript_type!(|types| format!("Array<{}>", T::typescript_type(types)));

    fn into_js(self, cx: &mut Context) -> Result<Value> {
        array_of(cx, self.into_iter())
    }
}

impl<T: IntoJs, const N: usize> IntoJs for [T; N] {
    typescript_type!(|types| format!("Array<{}>", T::typescript_type(types)));

    fn into_js(self, cx: &mut Context) -> Result<Value> {
        array_of(cx, self.into_iter())
    }
}

impl<A: IntoJs> IntoArgs for Rest<A> {
    fn with_values<T>(
        self,
        cx: &mut Context,
        call: impl FnOnce(&mut Context, &[Value]) -> Result<T>,
    ) -> Result<T> {
        let values = global_heap::collect(self.0.into_iter().map(|arg| arg.into_js(cx)))?;
        call(cx, &values)
    }
}

macro_rules! tuples {
    ($(($($type:ident $index:tt),*))*) => {$(
        impl<$($type: IntoJs),*> IntoArgs for ($($type,)*) {
            #[inline]
            fn with_values<T>(
                self,
                cx: &mut Context,
                call: impl FnOnce(&mut Context, &[Value]) -> Result<T>,
            ) -> Result<T> {
                let values = [$(self.$index.into_js(cx)?),*];
                call(cx, &values)
            }
        }
    )*};
}

tuples! {
    ()
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}
