//! What the free names of the library's JavaScript mean. No script can reach this object, so that
//! code is blind to patched globals. The build script lists and compiles the sources.

use ferrite_js_vm::library::{ObjectSpec, StaticValue, intrinsic, method, property};
use ferrite_js_vm::{Call, Class, Intrinsic, Result, Scope, Value, WellKnown, type_error};

use crate::array::{constructor, elements, sort};
use crate::collection;
#[cfg(feature = "extras")]
use crate::disposal;
#[cfg(feature = "typed-arrays")]
use crate::typed_array::callbacks as typed;

/// The functions of a JavaScript file, given its path from `src`. A property picks one by its name.
macro_rules! library_unit {
    ($path:literal) => {
        ferrite_js_vm::library::StaticValue::Script({
            static UNIT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/", $path, ".bytecode"));
            // SAFETY: the build script compiled it.
            #[allow(unsafe_code)]
            unsafe {
                ferrite_js_vm::library::LibraryUnit::new(UNIT)
            }
        })
    };
}
pub(crate) use library_unit;

const HELPERS: StaticValue = library_unit!("library_scope.js");

pub static LIBRARY_SCOPE: ObjectSpec = ObjectSpec::plain(&[
    property("undefined", StaticValue::Undefined).frozen(),
    property("iteratorSymbol", StaticValue::Symbol(WellKnown::Iterator)).frozen(),
    property("asObject", HELPERS),
    property("lengthOf", HELPERS),
    method("toObject", 1, |cx, call| call.arg(0).to_object(cx).map(Value::from)).pure(),
    method("toLength", 1, |cx, call| call.arg(0).to_length(cx).map(Value::from)).pure(),
    method("isArray", 1, constructor::is_array).pure(),
    method("requireCallable", 1, |cx, call| call.arg(0).require_callable(cx).map(Value::from)).pure(),
    method("throwTypeError", 1, |cx, call| Err(type_error!(cx, "{}", call.arg(0).show_bare(cx)))),
    method("define", 3, define),
    method("arraySpeciesCreate", 2, array_species_create).pure(),
    method("constructArray", 2, constructor::construct_for_from),
    method("copyOfPlainArray", 2, constructor::copy_of_plain_array),
    method("listOfCollection", 3, constructor::list_of_collection),
    intrinsic("arrayValues", Intrinsic::ArrayValues),
    method("iteratesByIndex", 1, |cx, call| Ok(cx.current_realm().iterates_by_index(cx, call.arg(0)).into()))
        .pure(),
    property("iterableOf", crate::array::FROM),
    intrinsic("mapEntries", Intrinsic::MapEntries),
    intrinsic("setValues", Intrinsic::SetValues),
    method("nextInMap", 0, |cx, call| collection::iterator::next(cx, call, Class::MapIterator)),
    method("nextInSet", 0, |cx, call| collection::iterator::next(cx, call, Class::SetIterator)),
    method("newList", 1, sort::new_list),
    method("listToSort", 3, sort::list_to_sort),
    method("storeSorted", 3, sort::store_sorted),
    method("compareAsStrings", 2, sort::compare_as_strings),
    property("sortList", sort::SORT),
    property("orderRun", sort::SORT),
    property("mergeRuns", sort::SORT),
    #[cfg(feature = "typed-arrays")]
    method("typedLength", 1, typed::length),
    #[cfg(feature = "typed-arrays")]
    method("typedSpeciesCreate", 2, typed::species_create),
    #[cfg(feature = "typed-arrays")]
    method("typedCopy", 1, typed::copy),
    #[cfg(feature = "typed-arrays")]
    method("typedSortNumerically", 1, typed::sort_numerically),
    #[cfg(feature = "typed-arrays")]
    property("typedSort", typed::SCRIPT),
    #[cfg(feature = "extras")]
    property("asyncIteratorSymbol", StaticValue::Symbol(WellKnown::AsyncIterator)).frozen(),
    #[cfg(feature = "extras")]
    property("collectAsync", crate::array::FROM_ASYNC),
    #[cfg(feature = "extras")]
    intrinsic("SuppressedError", Intrinsic::SuppressedError),
    #[cfg(feature = "extras")]
    method("takeResources", 2, disposal::stack::take_resources),
    #[cfg(feature = "extras")]
    property("disposeResource", disposal::stack::DISPOSE),
    #[cfg(feature = "extras")]
    property("disposeStack", disposal::stack::DISPOSE),
    #[cfg(feature = "extras")]
    property("disposeAsyncStack", disposal::stack::DISPOSE),
    property("callIgnoringResult", HELPERS),
])
.inherits(None);

/// Calls one of these functions from native code.
pub(crate) fn call_library<'s>(cx: &mut Scope<'s>, name: &str, args: &[Value<'_>]) -> Result<Value<'s>> {
    cx.intrinsic(Intrinsic::LibraryScope)?.get(cx, name)?.call(cx, Value::UNDEFINED, args)
}

/// `define(object, key, value)` is CreateDataPropertyOrThrow.
fn define<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, value) = (call.arg(0).to_object(cx)?, call.arg(2));
    if !call.arg(1).as_int().is_some_and(|index| object.try_set_dense(cx, index as u32, value)) {
        let key = call.arg(1).to_property_key(cx)?;
        object.create(cx, key, value)?;
    }
    Ok(Value::UNDEFINED)
}

/// `arraySpeciesCreate(original, length)`.
fn array_species_create<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (original, len) = (call.arg(0).to_object(cx)?, call.arg(1).to_length(cx)?);
    elements::species_create(cx, original, len).map(Value::from)
}
