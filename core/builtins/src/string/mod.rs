//! `String`: its tables, its constructor, and what its methods share.

mod access;
mod case;
mod case_map;
mod collation;
mod compose;
#[cfg(feature = "extras")]
mod html;
pub(crate) mod iterator;
mod normalize;
pub mod patterns;
pub mod search;
pub mod substitution;
pub mod units;

use ferrite_js_vm::library::{NativeSpec, ObjectKind, ObjectSpec, intrinsic, method, prototype};
use ferrite_js_vm::{
    Call, Class, FlatString, Intrinsic, JsString, NativeFunction, Object, Result, Scope, StringBuilder,
    Throw, Value, WellKnown, range_error, type_error,
};

use access::{TRIM_END, TRIM_START};

pub use iterator::ITERATOR_PROTOTYPE;

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("String", 1, construct).pure(),
    &[
        prototype(Intrinsic::StringPrototype),
        method("fromCharCode", 1, from_char_code).pure(),
        method("fromCodePoint", 1, from_code_point).pure(),
        method("raw", 1, raw),
    ],
);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::String),
    method("at", 1, access::at).pure(),
    method("charAt", 1, access::char_at).pure(),
    method("charCodeAt", 1, access::char_code_at).pure(),
    method("codePointAt", 1, access::code_point_at).pure(),
    method("concat", 1, compose::concat).pure(),
    method("endsWith", 1, search::ends_with).pure(),
    method("includes", 1, search::includes).pure(),
    method("indexOf", 1, search::index_of).pure(),
    method("isWellFormed", 0, compose::is_well_formed).pure(),
    method("lastIndexOf", 1, search::last_index_of).pure(),
    method("localeCompare", 1, collation::locale_compare).pure(),
    method("match", 1, |cx, call| patterns::match_or_search(cx, call, WellKnown::Match)),
    method("matchAll", 1, |cx, call| patterns::match_or_search(cx, call, WellKnown::MatchAll)),
    method("normalize", 0, normalize::normalize).pure(),
    method("padEnd", 1, |cx, call| compose::pad(cx, call, compose::Side::End)).pure(),
    method("padStart", 1, |cx, call| compose::pad(cx, call, compose::Side::Start)).pure(),
    method("repeat", 1, compose::repeat).pure(),
    method("replace", 2, |cx, call| patterns::replace(cx, call, patterns::Occurrences::First)),
    method("replaceAll", 2, |cx, call| patterns::replace(cx, call, patterns::Occurrences::All)),
    method("search", 1, |cx, call| patterns::match_or_search(cx, call, WellKnown::Search)),
    method("slice", 2, access::slice).pure(),
    method("split", 2, patterns::split),
    method("startsWith", 1, search::starts_with).pure(),
    method("substr", 2, access::substr).pure(),
    method("substring", 2, access::substring).pure(),
    method("toLocaleLowerCase", 0, case::to_locale_lower_case),
    method("toLocaleUpperCase", 0, case::to_locale_upper_case),
    method("toLowerCase", 0, case::to_lower_case).pure(),
    method("toString", 0, value_of).pure(),
    method("toUpperCase", 0, case::to_upper_case).pure(),
    method("toWellFormed", 0, compose::to_well_formed).pure(),
    method("trim", 0, access::trim).pure().variant(TRIM_START | TRIM_END),
    intrinsic("trimEnd", Intrinsic::StringTrimEnd),
    intrinsic("trimLeft", Intrinsic::StringTrimStart),
    intrinsic("trimRight", Intrinsic::StringTrimEnd),
    intrinsic("trimStart", Intrinsic::StringTrimStart),
    method("valueOf", 0, value_of).pure(),
    #[cfg(feature = "extras")]
    html::entry(0),
    #[cfg(feature = "extras")]
    html::entry(1),
    #[cfg(feature = "extras")]
    html::entry(2),
    #[cfg(feature = "extras")]
    html::entry(3),
    #[cfg(feature = "extras")]
    html::entry(4),
    #[cfg(feature = "extras")]
    html::entry(5),
    #[cfg(feature = "extras")]
    html::entry(6),
    #[cfg(feature = "extras")]
    html::entry(7),
    #[cfg(feature = "extras")]
    html::entry(8),
    #[cfg(feature = "extras")]
    html::entry(9),
    #[cfg(feature = "extras")]
    html::entry(10),
    #[cfg(feature = "extras")]
    html::entry(11),
    #[cfg(feature = "extras")]
    html::entry(12),
    method("", 0, iterator::new).keyed(WellKnown::Iterator),
])
.kind(ObjectKind::String);

pub static TRIM_START_FUNCTION: ObjectSpec =
    ObjectSpec::function(NativeSpec::new("trimStart", 0, access::trim).pure().variant(TRIM_START), &[]);
pub static TRIM_END_FUNCTION: ObjectSpec =
    ObjectSpec::function(NativeSpec::new("trimEnd", 0, access::trim).pure().variant(TRIM_END), &[]);

/// The error for a method whose `this` is not `expected`.
#[cold]
pub fn wrong_this(cx: &mut Scope<'_>, call: Call<'_>, expected: &str) -> Throw {
    let native = NativeFunction::of(cx, call.callee());
    match native.map_or(Ok(JsString::empty()), |native| native.initial_name(cx)) {
        Ok(name) => {
            let name = Value::from(name);
            type_error!(cx, "'{}' needs {expected}, not {}", name.show_bare(cx), call.this().show(cx))
        }
        Err(throw) => throw,
    }
}

/// RequireObjectCoercible of `this`.
#[inline]
fn coercible_this<'s>(cx: &mut Scope<'_>, call: Call<'s>) -> Result<Value<'s>> {
    if call.this().is_nullish() { Err(wrong_this(cx, call, "a string")) } else { Ok(call.this()) }
}

/// How most methods begin.
#[inline]
fn this_string<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<FlatString<'s>> {
    match call.this().as_string().and_then(|string| string.as_flat(cx)) {
        Some(string) => Ok(string),
        None => convert_this(cx, call),
    }
}

#[inline(never)]
fn convert_this<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<FlatString<'s>> {
    coercible_this(cx, call)?.to_flat_string(cx)
}

/// ToIntegerOrInfinity, clamped to `0..=len`.
#[inline]
fn clamped_index(cx: &mut Scope<'_>, value: Value<'_>, len: u32, if_undefined: u32) -> Result<u32> {
    if value.is_undefined() { Ok(if_undefined) } else { Ok(len.min(value.to_clamped_int(cx)?.max(0) as u32)) }
}

fn construct<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    if let (Some(symbol), None) = (call.arg(0).as_symbol(), call.new_target()) {
        return crate::symbol::descriptive_string(cx, symbol).map(Value::from);
    }
    let string = call.args().first().map_or(Ok(JsString::empty()), |value| value.to_string(cx))?;
    let Some(new_target) = call.new_target() else { return Ok(string.into()) };
    let slots = [string.flatten(cx)?.into()];
    Object::from_constructor(cx, new_target, Class::StringWrapper, Intrinsic::StringPrototype, &slots)
        .map(Value::from)
}

fn value_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    match call.this().as_instance(cx, Class::StringWrapper) {
        Some(wrapper) => Ok(wrapper.internal(cx, 0)),
        None if call.this().as_string().is_some() => Ok(call.this()),
        None => Err(wrong_this(cx, call, "a string")),
    }
}

fn from_char_code<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    from_arguments(cx, call, |cx, argument| Ok(argument.to_uint32(cx)? & 0xFFFF))
}

fn from_code_point<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    from_arguments(cx, call, |cx, argument| match argument.to_number(cx)? {
        number if f64::from(number as u32) == number && number as u32 <= char::MAX.into() => {
            Ok(number as u32)
        }
        number => Err(range_error!(cx, "{} is not a code point", Value::number(number).show(cx))),
    })
}

fn from_arguments<'s>(
    cx: &mut Scope<'s>,
    call: Call<'s>,
    to_code_point: fn(&mut Scope<'_>, Value<'_>) -> Result<u32>,
) -> Result<Value<'s>> {
    let mut text = StringBuilder::new(cx)?;
    for &argument in call.args() {
        let code_point = to_code_point(cx, argument)?;
        if let (Ok(unit), 1) = (u16::try_from(code_point), call.args().len()) {
            return JsString::from_unit(cx, unit).map(Value::from);
        }
        cx.charge(1)?;
        text.push_code_point(cx, code_point)?;
    }
    text.finish(cx).map(Value::from)
}

fn raw<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let literals = call.arg(0).to_object(cx)?.get(cx, "raw")?.to_object(cx)?;
    let (len, mut text) = (literals.length_of_array_like(cx)?, StringBuilder::new(cx)?);
    let mut substitutions = call.args_from(1).iter();
    for index in 0..len {
        let cx = &mut cx.turn()?;
        let literal = literals.get(cx, index)?.to_string(cx)?;
        text.push_string(cx, literal)?;
        if let Some(substitution) = substitutions.next().filter(|_| index + 1 < len) {
            let substitution = substitution.to_string(cx)?;
            text.push_string(cx, substitution)?;
        }
    }
    text.finish(cx).map(Value::from)
}
