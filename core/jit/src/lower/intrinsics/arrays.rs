//! Arrays, typed arrays and their iterator.

use ferrite_js_mir::{Access, BinaryOp, Comparison, Scale};
use ferrite_js_vm::IterationKind::{self, Entries, Keys, Values};
use ferrite_js_vm::internal_slots::array_iterator::{self, ITERATED, KIND, NEXT_INDEX};
use ferrite_js_vm::{Class, ElementsKind, Intrinsic, RealmShape, Tag, TypedArray, Value, WellKnown, names};

use super::{Arguments, Inlined, IntrinsicFunction, SeenCall, anything, intrinsic, one_operand};
use crate::feedback::{Destination, IteratorStep, Load, Source, Store};
use crate::ir::{Node, Op, Origin, Place, Test, Type};
use crate::leaves::Leaf;
use crate::lower::{Lowering, Operand, Outcome, Unlowered};
use crate::regions::Region;
use crate::types::Types;

#[rustfmt::skip]
pub static ALL: &[IntrinsicFunction] = &[
    intrinsic!(Array as New, "new Array()", anything, new_array),
    intrinsic!(Array."isArray", "Array.isArray(array)", no_proxy, is_array),
    intrinsic!(LibraryScope."isArray", "array.flatMap(item => item)", no_proxy, is_array),
    intrinsic!(LibraryScope."arraySpeciesCreate", "array.filter(item => item > x)", short_bare_array, species_create),
    intrinsic!(LibraryScope."define", "array.map(item => item)", definition, define),
    intrinsic!(ArrayPrototype."push", "array.push(i)", appending, push),
    intrinsic!(ArrayPrototype."pop", "[x, i].pop()", last_element, pop),
    intrinsic!(ArrayPrototype."at", "array.at(-1)", |call| call.relative_load(call.this_of(Class::Array)?.dense_len(call.vm)), at),
    intrinsic!(ArrayValues as Call, "first(array.values())", on_object, |lower, call, ()| new_iterator(lower, call.this, Values)),
    intrinsic!(ArrayPrototype."keys", "first(array.keys())", on_object, |lower, call, ()| new_iterator(lower, call.this, Keys)),
    intrinsic!(ArrayPrototype."entries", "first(array.entries())", on_object, |lower, call, ()| new_iterator(lower, call.this, Entries)),
    intrinsic!(TypedArrayValues as Call, "first(typed)", first_typed, |lower, call, seen| new_typed_iterator(lower, call.this, seen, Values)),
    intrinsic!(TypedArrayPrototype."keys", "first(typed.keys())", first_typed, |lower, call, seen| new_typed_iterator(lower, call.this, seen, Keys)),
    intrinsic!(TypedArrayPrototype."entries", "first(typed.entries())", first_typed, |lower, call, seen| new_typed_iterator(lower, call.this, seen, Entries)),
    intrinsic!(TypedArrayPrototype."at", "typed.at(-1)", |call| call.relative_load(TypedArray::of(call.vm, call.this.as_object()?)?.len(call.vm)?), typed_at),
    intrinsic!(TypedArrayPrototype."length", "typed.length", anything, typed_length),
    intrinsic!(TypedArrayPrototype."byteLength", "typed.byteLength", anything, byte_length),
    intrinsic!(TypedArrayPrototype."byteOffset", "typed.byteOffset", anything, byte_offset),
    intrinsic!(TypedArrayPrototype."buffer", "typed.buffer", anything, buffer),
    intrinsic!(ArrayIteratorNext as Call, "first(array.entries())", step, next),
];

/// A longer array may be sparse.
const MOST_HOLES: u32 = 256;

fn new_array(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, (): ()) -> Inlined {
    match *call.list {
        [] => lower.new_array(ElementsKind::INT32, &[]),
        [len] if lower.state[len].types.contains(Types::INT) && lower.is_in_first_realm() => {
            let len = lower.int(len)?;
            lower.require_known(len, Comparison::BelowOrEqual, MOST_HOLES).map_err(|_| Unlowered::Generic)?;
            Ok(lower.leaf(Leaf::NewHoles, &[len], Types::OBJECT))
        }
        _ => Err(Unlowered::Generic),
    }
}

fn short_bare_array(call: &SeenCall<'_>) -> Option<()> {
    let [original, len] = call.arguments()?;
    let is_bare = call.vm.current_realm().existing_shape(call.vm, RealmShape::Array)
        == Some(original.as_object()?.shape(call.vm));
    (is_bare && len.as_int()? as u32 <= MOST_HOLES).then_some(())
}

fn species_create(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, (): ()) -> Inlined {
    let [original, len] = call.exactly()?;
    lower.assume_original(Intrinsic::ArrayPrototype, names::CONSTRUCTOR)?;
    lower.assume_original(Intrinsic::Array, WellKnown::Species.key())?;
    let shape = lower.realm_shape(RealmShape::Array)?;
    lower.require_shape(original, shape)?;
    let list: &[Operand] = if lower.state[len].constant == Some(Value::int(0)) { &[] } else { &[len] };
    new_array(lower, &Arguments { list, ..*call }, ())
}

fn no_proxy(call: &SeenCall<'_>) -> Option<Types> {
    let [value] = call.arguments()?;
    one_operand(call).filter(|_| value.as_object().is_none_or(|object| !object.is_proxy(call.vm)))
}

fn is_array(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Types) -> Inlined {
    let [value] = call.exactly()?;
    let mut outcome = Outcome::Known(false);
    if lower.specialize_types(value, seen)? == Types::OBJECT {
        for proxy in [Class::Proxy, Class::CallableProxy] {
            let is_no_proxy = lower.class_test(value, Comparison::NotEqual, proxy);
            lower.require_outcome(is_no_proxy)?;
        }
        outcome = lower.class_test(value, Comparison::Equal, Class::Array);
    }
    Ok(lower.of_outcome(outcome))
}

fn definition(call: &SeenCall<'_>) -> Option<Store> {
    let [object, key, value] = call.arguments()?;
    let store = Store::of(call.vm, object, key, value).filter(|store| store.key == Types::INT);
    store.filter(|store| !matches!(store.destination, Destination::Typed { .. }))
}

fn define(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Store) -> Inlined {
    let [object, key, value] = call.exactly()?;
    let index = lower.int(key)?;
    lower.store_plain(object, seen.destination, Some(index), value)?;
    Ok(lower.constant(Value::UNDEFINED))
}

fn appending(call: &SeenCall<'_>) -> Option<Store> {
    let [value] = call.arguments()?;
    Store::appending(call.vm, call.this, value)
}

fn push(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Store) -> Inlined {
    let [value] = call.exactly()?;
    lower.append(call.this, Some(seen.destination), value)
}

fn last_element(call: &SeenCall<'_>) -> Option<Load> {
    let last = call.this_of(Class::Array)?.dense_len(call.vm).checked_sub(1)?;
    Load::of(call.vm, call.this, last.into()).filter(|load| load.source.is_present())
}

fn pop(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Load) -> Inlined {
    let Source::Dense { result, .. } = seen.source else { return Err(Unlowered::Generic) };
    let array = lower.require_dense(call.this, Class::Array)?;
    let (elements, len) = lower.dense_elements(array);
    lower.require(len, Comparison::NotEqual, 0);
    let shorter = lower.binary(BinaryOp::Sub, len, 1);
    let element = lower.load_element(elements, shorter, None, result)?;
    let hole = lower.graph.constant(Type::Tagged, Value::EMPTY.bits(), Origin::Engine);
    lower.push(Op::Store(
        Access::I64,
        Place::Indexed(elements, shorter, Scale::Eight),
        Region::Element,
        hole,
    ));
    lower.set_dense_len(elements, shorter);
    Ok(element)
}

fn on_object(call: &SeenCall<'_>) -> Option<()> {
    call.this.as_object().map(drop)
}

/// CreateArrayIterator.
fn new_iterator(lower: &mut Lowering<'_, '_>, iterated: Operand, kind: IterationKind) -> Inlined {
    lower.guard_types(iterated, Types::OBJECT)?;
    let slots = array_iterator::slots(iterated, lower.constant(Value::int(0)), lower.constant(kind.into()));
    lower.new_iterator(Class::ArrayIterator, Intrinsic::ArrayIteratorPrototype, slots.into())
}

fn first_typed(call: &SeenCall<'_>) -> Option<Load> {
    call.this_of(Class::TypedArray)?;
    Load::of(call.vm, call.this, Value::int(0))
}

fn new_typed_iterator(
    lower: &mut Lowering<'_, '_>,
    iterated: Operand,
    seen: Load,
    kind: IterationKind,
) -> Inlined {
    let Source::Typed { element_type, .. } = seen.source else { return Err(Unlowered::Generic) };
    let array = lower.require_typed(iterated, element_type)?;
    // One that is detached or out of bounds has no length here, and must throw.
    let len = lower.typed_len(array);
    lower.require(len, Comparison::NotEqual, 0);
    new_iterator(lower, iterated, kind)
}

fn at(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Load) -> Inlined {
    let array = lower.require_dense_layout(call.this)?;
    let len = lower.dense_elements(array).1;
    let index = lower.relative_index(call, len)?;
    lower.present_element(call.this, seen.source, index)
}

fn typed_at(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: Load) -> Inlined {
    let Source::Typed { element_type, .. } = seen.source else { return Err(Unlowered::Generic) };
    let array = lower.require_typed(call.this, element_type)?;
    let len = lower.typed_len(array);
    let index = lower.relative_index(call, len)?;
    lower.present_element(call.this, seen.source, index)
}

/// The typed array whose getter is called, if its shape shows that it is one.
fn typed_receiver(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>) -> Result<Node, Unlowered> {
    if lower.known_shape(call.this).is_none_or(|shape| shape.class(lower.cx) != Class::TypedArray) {
        return Err(Unlowered::Generic);
    }
    Ok(lower.payload(call.this))
}

/// The same, and its length, which is guarded not to be zero.
fn filled_receiver(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>) -> Result<(Node, Node), Unlowered> {
    let array = typed_receiver(lower, call)?;
    let len = lower.typed_len(array);
    lower.require(len, Comparison::NotEqual, 0);
    Ok((array, len))
}

fn typed_length(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, (): ()) -> Inlined {
    filled_receiver(lower, call).map(|(_, len)| lower.of_payload(Tag::Int, len))
}

fn byte_length(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, (): ()) -> Inlined {
    let (array, len) = filled_receiver(lower, call)?;
    let shift = lower.element_shift(array);
    Ok(lower.of_int(Op::Binary(BinaryOp::Shl, len, shift)))
}

fn byte_offset(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, (): ()) -> Inlined {
    let (array, _) = filled_receiver(lower, call)?;
    let offset = lower.typed_slot(array, TypedArray::BYTE_OFFSET);
    Ok(lower.of_payload(Tag::Int, offset))
}

fn buffer(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, (): ()) -> Inlined {
    let array = typed_receiver(lower, call)?;
    let buffer = lower.typed_slot(array, TypedArray::BUFFER);
    Ok(lower.of_payload(Tag::Object, buffer))
}

fn step(call: &SeenCall<'_>) -> Option<IteratorStep> {
    let (vm, iterator) = (call.vm, call.this_of(Class::ArrayIterator)?);
    let iterated = iterator.peek_internal(vm, ITERATED);
    let index = iterator.peek_internal(vm, NEXT_INDEX).as_int()? as u32;
    let object = iterated.as_object()?;
    let (len, source_at_end) = match TypedArray::of(vm, object) {
        Some(array) => (array.len(vm)?, Source::of(vm, iterated, 0)?),
        None if object.is(vm, Class::Array) && object.elements_kind(vm).is_laid_out_densely() => {
            (object.dense_len(vm), Source::PastEnd)
        }
        None => return None,
    };
    let is_done = index >= len;
    let source = if is_done {
        source_at_end
    } else {
        Source::of(vm, iterated, index).filter(|source| source.is_present())?
    };
    let kind = IterationKind::of(iterator.peek_internal(vm, KIND).payload());
    Some(IteratorStep { kind, source: Some(source), is_done })
}

fn next(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, seen: IteratorStep) -> Inlined {
    let source = seen.source.ok_or(Unlowered::Generic)?;
    let [iterated, index, kind] =
        lower.internal_slots(call.this, Class::ArrayIterator, [ITERATED, NEXT_INDEX, KIND])?;
    lower.require_kind(kind, seen.kind)?;
    let index = lower.int(index)?;
    let len = if let Source::Typed { element_type, .. } = source {
        let array = lower.require_typed(iterated, element_type)?;
        let len = lower.typed_len(array);
        lower.require(len, Comparison::NotEqual, 0);
        len
    } else {
        let array = lower.require_dense_layout(iterated)?;
        lower.dense_elements(array).1
    };
    lower.guard(Test(Comparison::Below, index, len).holds_if(!seen.is_done));
    if seen.is_done {
        let undefined = lower.constant(Value::UNDEFINED);
        let result = lower.iterator_result(undefined, true)?;
        lower.set_internal(call.this, ITERATED, undefined);
        return Ok(result);
    }
    let pair = [lower.of_payload(Tag::Int, index), lower.present_element(iterated, source, index)?];
    let value = match seen.kind {
        Keys => pair[0],
        Values => pair[1],
        Entries => lower.new_array(lower.kind_for(&pair), &pair)?,
    };
    let result = lower.iterator_result(value, false)?;
    let next = lower.binary(BinaryOp::Add, index, 1);
    let next = lower.of_payload(Tag::Int, next);
    lower.set_internal(call.this, NEXT_INDEX, next);
    Ok(result)
}
