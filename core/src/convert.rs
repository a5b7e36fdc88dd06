//! Conversions between Rust's types and the language's. They never coerce: a string is not a number.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use ferrite_js_vm::{self as vm, JsString, Object, Scope, Vm};

use crate::failure::{Fallible, explain};
use crate::state::State;
use crate::{Context, Error, Function, Result, Type, Value};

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
/// | [`Value`], [`Function`] | a handle |
/// | [`Output`](crate::Output) | a copy of any primitive |
///
/// One call copies at most twice the engine's memory limit; past that, it gives a `RangeError`.
pub trait FromJs: Sized {
    /// Converts `value`, or gives [`Error::Conversion`].
    fn from_js(value: Value, cx: &mut Context) -> Result<Self>;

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
        let value = Value::keep(self.cx, self.value);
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
/// | `Async<F>` | a promise |
/// | `Result<T, E>` | a throw for `Err`: an [`Error`] as itself, any other with its message |
pub trait IntoJs {
    /// Makes the value.
    fn into_js(self, cx: &mut Context) -> Result<Value>;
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
        Ok(found) => Error::Conversion(format!("expected {expected}, found {}", found.show(vm))),
        Err(foreign) => foreign,
    }
}

pub(crate) fn copy_string(cx: &mut Scope<'_>, string: JsString<'_>) -> Fallible<String> {
    let len = string.len(cx) as usize;
    State::spend_on_copy(cx, len)?;
    cx.charge_bulk(len)?;
    Ok(string.flatten(cx)?.chars(cx).to_utf8())
}

/// A whole number, or a BigInt of up to 127 bits.
pub(crate) fn as_integer(vm: &Vm, value: vm::Value<'_>) -> Option<i128> {
    let Some(bigint) = value.as_bigint() else {
        return value
            .as_number()
            .map(|number| number as i128)
            .filter(|&whole| Some(whole as f64) == value.as_number());
    };
    let digits = Some(bigint.digits(vm)).filter(|digits| digits.len() <= 4)?;
    let magnitude = digits.iter().rev().fold(0, |high, &digit| high << 32 | u128::from(digit));
    let magnitude = i128::try_from(magnitude).ok()?;
    Some(if bigint.is_negative(vm) { -magnitude } else { magnitude })
}

pub(crate) fn new_integer<'s>(cx: &mut Scope<'s>, number: i128) -> vm::Result<vm::Value<'s>> {
    if number.unsigned_abs() <= MAX_SAFE_INTEGER.into() {
        return Ok((number as i64).into());
    }
    vm::BigInt::from_i128(cx, number).map(Into::into)
}

macro_rules! integers {
    ($($type:ident)*) => {$(
        impl FromJs for $type {
            #[inline]
            fn from_js(value: Value, cx: &mut Context) -> Result<Self> {
                let integer = match value.as_immediate().and_then(vm::Value::as_int) {
                    Some(small) => Some(small.into()),
                    None => as_integer(cx.vm(), value.peek(cx.vm())?),
                };
                let expected = concat!("an integer that fits ", stringify!($type));
                integer.and_then(|integer| integer.try_into().ok()).ok_or_else(|| mismatch(cx.vm(), expected, &value))
            }
        }

        impl IntoJs for $type {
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
        self.make(|cx| new_integer(cx, number))
    }
}

macro_rules! immediates {
    ($($type:ty: $expected:literal, $read:ident, $wide:ty;)*) => {$(
        impl FromJs for $type {
            #[inline]
            fn from_js(value: Value, cx: &mut Context) -> Result<Self> {
                let read = value.as_immediate().and_then(vm::Value::$read);
                read.map(|read| read as $type).ok_or_else(|| mismatch(cx.vm(), $expected, &value))
            }
        }

        impl IntoJs for $type {
            #[inline]
            fn into_js(self, _: &mut Context) -> Result<Value> {
                Ok(Value::immediate(<$wide>::from(self).into()))
            }
        }
    )*};
}

immediates! {
    bool: "a boolean", as_bool, bool;
    f32: "a number", as_number, f64;
    f64: "a number", as_number, f64;
}

impl FromJs for () {
    #[inline]
    fn from_js(_: Value, _: &mut Context) -> Result<Self> {
        Ok(())
    }
}

impl IntoJs for () {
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
    fn into_js(self, _: &mut Context) -> Result<Value> {
        Ok(self.0)
    }
}

impl IntoJs for &Function {
    fn into_js(self, _: &mut Context) -> Result<Value> {
        Ok(self.0.clone())
    }
}

/// Each lone surrogate becomes U+FFFD.
impl FromJs for String {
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
    fn into_js(self, cx: &mut Context) -> Result<Value> {
        cx.make(|cx| cx.string(self))
    }
}

impl IntoJs for &String {
    fn into_js(self, cx: &mut Context) -> Result<Value> {
        self.as_str().into_js(cx)
    }
}

impl IntoJs for String {
    fn into_js(self, cx: &mut Context) -> Result<Value> {
        self.as_str().into_js(cx)
    }
}

impl<T: FromJs> FromJs for Option<T> {
    fn from_js(value: Value, cx: &mut Context) -> Result<Self> {
        match value.type_of() {
            Type::Undefined | Type::Null => Ok(None),
            _ => T::from_js(value, cx).map(Some),
        }
    }
}

impl<T: IntoJs> IntoJs for Option<T> {
    fn into_js(self, cx: &mut Context) -> Result<Value> {
        self.map_or(Ok(Value::NULL), |value| value.into_js(cx))
    }
}

impl<T: IntoJs, E: Into<Box<dyn core::error::Error + Send + Sync>>> IntoJs for core::result::Result<T, E> {
    #[inline]
    fn into_js(self, cx: &mut Context) -> Result<Value> {
        self.map_err(|error| adopt(error.into()))?.into_js(cx)
    }
}

#[cold]
fn adopt(error: Box<dyn core::error::Error + Send + Sync>) -> Error {
    error.downcast::<Error>().map_or_else(|other| Error::new(other.to_string()), |ours| *ours)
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
                let item = array.get(cx, index).map(|item| Value::keep(cx, item))?;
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
        Ok(Value::keep(cx, array.into()))
    })
}

impl<T: IntoJs> IntoJs for Vec<T> {
    fn into_js(self, cx: &mut Context) -> Result<Value> {
        array_of(cx, self.into_iter())
    }
}

impl<T: IntoJs, const N: usize> IntoJs for [T; N] {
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
        let values = self.0.into_iter().map(|arg| arg.into_js(cx)).collect::<Result<Vec<_>>>()?;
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
