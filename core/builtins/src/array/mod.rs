//! `Array`. Methods that call back are JavaScript, so that the JIT can inline them and a run can pause
//! inside them. The rest are native, work on any object, and take short cuts on plain arrays.

mod changing;
pub mod constructor;
mod copying;
pub mod elements;
pub mod iterator;
mod joining;
mod searching;
pub mod sort;

use ferrite_js_vm::library::{
    NativeSpec, ObjectKind, ObjectSpec, StaticProperty, StaticValue, intrinsic, method, property, prototype,
    species,
};
use ferrite_js_vm::{Intrinsic, WellKnown};

use self::iterator::Kind;
use crate::library_scope::library_unit;

const CALLBACKS: StaticValue = library_unit!("array/callbacks.js");
pub const FROM: StaticValue = library_unit!("array/from.js");
#[cfg(feature = "extras")]
pub const FROM_ASYNC: StaticValue = library_unit!("array/from_async.js");

pub static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    NativeSpec::constructor("Array", 1, constructor::array).pure(),
    &[
        prototype(Intrinsic::ArrayPrototype),
        method("isArray", 1, constructor::is_array).pure(),
        property("from", FROM),
        #[cfg(feature = "extras")]
        property("fromAsync", FROM_ASYNC),
        method("of", 0, constructor::of),
        species(),
    ],
);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::Array),
    method("at", 1, searching::at).pure(),
    method("concat", 1, copying::concat).pure(),
    method("copyWithin", 2, changing::copy_within),
    method("entries", 0, |cx, call| iterator::over_this(cx, call, Kind::Entries)),
    property("every", CALLBACKS),
    method("fill", 1, changing::fill),
    property("filter", CALLBACKS),
    property("find", CALLBACKS),
    property("findIndex", CALLBACKS),
    property("findLast", CALLBACKS),
    property("findLastIndex", CALLBACKS),
    method("flat", 0, copying::flat),
    property("flatMap", CALLBACKS),
    property("forEach", CALLBACKS),
    method("includes", 1, searching::includes).pure(),
    method("indexOf", 1, searching::index_of).pure(),
    method("join", 1, joining::join),
    method("keys", 0, |cx, call| iterator::over_this(cx, call, Kind::Keys)),
    method("lastIndexOf", 1, searching::last_index_of).pure(),
    property("map", CALLBACKS),
    method("pop", 0, changing::pop),
    method("push", 1, changing::push),
    property("reduce", CALLBACKS),
    property("reduceRight", CALLBACKS),
    method("reverse", 0, changing::reverse),
    method("shift", 0, changing::shift),
    method("slice", 2, copying::slice).pure(),
    property("some", CALLBACKS),
    property("sort", sort::SORT),
    method("splice", 2, changing::splice),
    method("toLocaleString", 0, joining::to_locale_string),
    method("toReversed", 0, copying::to_reversed).pure(),
    property("toSorted", sort::SORT),
    method("toSpliced", 2, copying::to_spliced).pure(),
    intrinsic("toString", Intrinsic::ArrayToString),
    method("unshift", 1, changing::unshift),
    intrinsic("values", Intrinsic::ArrayValues),
    method("with", 2, copying::with).pure(),
    intrinsic("", Intrinsic::ArrayValues).keyed(WellKnown::Iterator),
    intrinsic("", Intrinsic::ArrayUnscopables).keyed(WellKnown::Unscopables).read_only(),
])
.kind(ObjectKind::Array);

pub static VALUES: ObjectSpec = ObjectSpec::function(
    NativeSpec::new("values", 0, |cx, call| iterator::over_this(cx, call, Kind::Values)),
    &[],
);

pub static TO_STRING: ObjectSpec =
    ObjectSpec::function(NativeSpec::new("toString", 0, joining::to_string), &[]);

const fn unscopable(name: &'static str) -> StaticProperty {
    property(name, StaticValue::Bool(true)).enumerable()
}

pub static UNSCOPABLES: ObjectSpec = ObjectSpec::plain(&[
    unscopable("at"),
    unscopable("copyWithin"),
    unscopable("entries"),
    unscopable("fill"),
    unscopable("find"),
    unscopable("findIndex"),
    unscopable("findLast"),
    unscopable("findLastIndex"),
    unscopable("flat"),
    unscopable("flatMap"),
    unscopable("includes"),
    unscopable("keys"),
    unscopable("toReversed"),
    unscopable("toSorted"),
    unscopable("toSpliced"),
    unscopable("values"),
])
.inherits(None);
