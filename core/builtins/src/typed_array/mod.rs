//! Typed arrays: `%TypedArray%` and its prototype, which has the methods of all twelve kinds.
//!
//! No method is compiled once for each kind. They all work on an element's bits and its size.

#[cfg(feature = "extras")]
mod base64;
pub mod callbacks;
#[cfg(feature = "extras")]
mod codec;
mod construct;
mod copy;
#[cfg(feature = "extras")]
mod hex;
pub mod kinds;
mod search;
mod sort;
mod view;

use ferrite_js_vm::library::{
    NativeSpec, ObjectSpec, getter, intrinsic, method, property, prototype, species,
};
use ferrite_js_vm::{
    Call, Intrinsic, JsString, Result, Scope, StringBuilder, TypedArray, Value, WellKnown, type_error,
};

pub use view::View;

use crate::array::iterator::{self, Kind};
use callbacks::SCRIPT;

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("TypedArray", 0, |cx, _| Err(type_error!(cx, "TypedArray is abstract"))),
    &[
        prototype(Intrinsic::TypedArrayPrototype),
        method("from", 1, construct::from),
        method("of", 0, construct::of),
        species(),
    ],
);

pub static VALUES: ObjectSpec =
    ObjectSpec::function(NativeSpec::new("values", 0, |cx, call| iterate(cx, call, Kind::Values)), &[]);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::TypedArray),
    getter("buffer", |cx, call| Ok(view::require(cx, call.this())?.buffer(cx).object().into())).pure(),
    getter("byteLength", byte_length).pure(),
    getter("byteOffset", byte_offset).pure(),
    getter("length", |cx, call| Ok(view::require(cx, call.this())?.len(cx).unwrap_or(0).into())).pure(),
    method("at", 1, at).pure(),
    method("copyWithin", 2, copy::copy_within),
    method("entries", 0, |cx, call| iterate(cx, call, Kind::Entries)),
    property("every", SCRIPT),
    method("fill", 1, copy::fill),
    property("filter", SCRIPT),
    property("find", SCRIPT),
    property("findIndex", SCRIPT),
    property("findLast", SCRIPT),
    property("findLastIndex", SCRIPT),
    property("forEach", SCRIPT),
    method("includes", 1, search::includes).pure(),
    method("indexOf", 1, search::index_of).pure(),
    method("join", 1, join),
    method("keys", 0, |cx, call| iterate(cx, call, Kind::Keys)),
    method("lastIndexOf", 1, search::last_index_of).pure(),
    property("map", SCRIPT),
    property("reduce", SCRIPT),
    property("reduceRight", SCRIPT),
    method("reverse", 0, copy::reverse),
    method("set", 1, copy::set),
    method("slice", 2, copy::slice).pure(),
    property("some", SCRIPT),
    property("sort", SCRIPT),
    method("subarray", 2, copy::subarray).pure(),
    method("toLocaleString", 0, join).variant(LOCALIZED),
    method("toReversed", 0, copy::to_reversed),
    property("toSorted", SCRIPT),
    intrinsic("toString", Intrinsic::ArrayToString),
    intrinsic("values", Intrinsic::TypedArrayValues),
    method("with", 2, copy::with),
    intrinsic("", Intrinsic::TypedArrayValues).keyed(WellKnown::Iterator),
    getter("", type_name).keyed(WellKnown::ToStringTag),
]);

const LOCALIZED: u8 = 1;

fn byte_length<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let array = view::require(cx, call.this())?;
    Ok((array.len(cx).unwrap_or(0) * array.element_type(cx).size()).into())
}

fn byte_offset<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let array = view::require(cx, call.this())?;
    Ok(array.len(cx).map_or(0, |_| array.byte_offset(cx)).into())
}

fn type_name<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let array = call.this().as_object().and_then(|object| TypedArray::of(cx, object));
    let name = array.map(|array| kinds::name_of(array.element_type(cx)));
    name.map_or(Ok(Value::UNDEFINED), |name| cx.string(name))
}

fn at<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (view, index) = (View::of_this(cx, call)?, call.arg(0).to_integer(cx)?);
    let index = if index < 0.0 { f64::from(view.len) + index } else { index };
    if (0.0..view.len.into()).contains(&index) { view.get(cx, index as u32) } else { Ok(Value::UNDEFINED) }
}

fn iterate<'s>(cx: &mut Scope<'s>, call: Call<'s>, kind: Kind) -> Result<Value<'s>> {
    let view = View::of_this(cx, call)?;
    iterator::create(cx, view.array.object(), kind).map(Value::from)
}

/// `join` and `toLocaleString`.
fn join<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (view, is_localized) = (View::of_this(cx, call)?, call.variant(cx) == LOCALIZED);
    let has_separator = !is_localized && !call.arg(0).is_undefined();
    let separator =
        if has_separator { call.arg(0).to_string(cx) } else { JsString::new(cx, ",") }?.flatten(cx)?;
    JsString::check_len(cx, u64::from(view.len.saturating_sub(1)) * u64::from(separator.len(cx)))?;
    let mut text = StringBuilder::new(cx)?;
    for index in 0..view.len {
        let cx = &mut cx.turn()?;
        if index > 0 {
            text.push_string(cx, separator.string())?;
        }
        let Some(element) = view.array.get(cx, index)? else { continue };
        let element = if is_localized {
            element.invoke(cx, "toLocaleString", &[call.arg(0), call.arg(1)])?
        } else {
            element
        };
        let part = element.to_string(cx)?;
        text.push_string(cx, part)?;
    }
    text.finish(cx).map(Value::from)
}
