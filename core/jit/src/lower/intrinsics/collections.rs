//! Maps, sets and their iterators.

use ferrite_js_mir::{Access, BinaryOp, Comparison, UnaryOp};
use ferrite_js_vm::IterationKind::{self, Entries, Keys, Values};
use ferrite_js_vm::internal_slots::collection;
use ferrite_js_vm::internal_slots::table_iterator::{self, ENTRY, KIND, STORAGE, TABLE};
use ferrite_js_vm::{
    Class, Intrinsic, JsString, MapCursor, OrderedMap, StringFlags, Tag, Value, Vm, probing,
};

use super::{Arguments, Inlined, IntrinsicFunction, SeenCall, anything, intrinsic, one_operand};
use crate::feedback::IteratorStep;
use crate::ir::{Node, Op, Origin, Place, Test, Type};
use crate::leaves::Leaf;
use crate::lower::{Lowering, Operand, Outcome, Unlowered};
use crate::regions::Region;
use crate::types::Types;

#[rustfmt::skip]
pub static ALL: &[IntrinsicFunction] = &[
    intrinsic!(MapPrototype."get", "map.get(i & 3)", |call| key_in(call, Class::Map), |lower, call, seen| probe(lower, call, Class::Map, Leaf::MapGet, seen)),
    intrinsic!(MapPrototype."has", "map.has(i)", |call| key_in(call, Class::Map), |lower, call, seen| probe(lower, call, Class::Map, Leaf::MapHas, seen)),
    intrinsic!(SetPrototype."has", "set.has(i)", |call| key_in(call, Class::Set), |lower, call, seen| probe(lower, call, Class::Set, Leaf::MapHas, seen)),
    intrinsic!(MapPrototype."set", "map.set(i, x).get(i)", on_map, map_set),
    intrinsic!(SetPrototype."add", "set.add(i).has(i)", on_set, set_add),
    intrinsic!(MapPrototype."size", "map.size", anything, |lower, call, ()| size(lower, call, Class::Map)),
    intrinsic!(SetPrototype."size", "set.size", anything, |lower, call, ()| size(lower, call, Class::Set)),
    intrinsic!(WeakMapPrototype."get", "weakMap.get(point)", |call| on(call, Class::WeakMap), |lower, call, ()| find(lower, call, Class::WeakMap, Leaf::WeakGet, Types::ANY)),
    intrinsic!(WeakMapPrototype."has", "weakMap.has(array)", |call| on(call, Class::WeakMap), |lower, call, ()| find(lower, call, Class::WeakMap, Leaf::WeakHas, Types::BOOL)),
    intrinsic!(WeakSetPrototype."has", "weakSet.has(point)", |call| on(call, Class::WeakSet), |lower, call, ()| find(lower, call, Class::WeakSet, Leaf::WeakHas, Types::BOOL)),
    intrinsic!(MapPrototype."keys", "first(map.keys())", on_map, |lower, call, ()| new_iterator(lower, call, Class::Map, Keys)),
    intrinsic!(MapPrototype."values", "first(map.values())", on_map, |lower, call, ()| new_iterator(lower, call, Class::Map, Values)),
    intrinsic!(MapEntries as Call, "first(map)", on_map, |lower, call, ()| new_iterator(lower, call, Class::Map, Entries)),
    intrinsic!(SetValues as Call, "first(set)", on_set, |lower, call, ()| new_iterator(lower, call, Class::Set, Keys)),
    intrinsic!(MapIteratorPrototype."next", "first(map)", |call| step(call, Class::MapIterator), |lower, call, seen| next(lower, call.this, Class::MapIterator, seen)),
    intrinsic!(SetIteratorPrototype."next", "first(set)", |call| step(call, Class::SetIterator), |lower, call, seen| next(lower, call.this, Class::SetIterator, seen)),
    intrinsic!(LibraryScope."nextInMap", "(map.forEach((value, key) => { x += value * key; }), x)", |call| step(call, Class::MapIterator), |lower, call, seen| next(lower, call.this, Class::MapIterator, seen)),
    intrinsic!(LibraryScope."nextInSet", "(set.forEach(value => { x += value; }), x)", |call| step(call, Class::SetIterator), |lower, call, seen| next(lower, call.this, Class::SetIterator, seen)),
    intrinsic!(IteratorPrototype[Iterator], "first(map.keys())", anything, |_, call, ()| Ok(call.this)),
];

fn on(call: &SeenCall<'_>, class: Class) -> Option<()> {
    call.this_of(class).map(drop)
}

fn on_map(call: &SeenCall<'_>) -> Option<()> {
    on(call, Class::Map)
}

fn on_set(call: &SeenCall<'_>) -> Option<()> {
    on(call, Class::Set)
}

fn size(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, class: Class) -> Inlined {
    if lower.known_shape(call.this).is_none_or(|shape| shape.class(lower.cx) != class) {
        return Err(Unlowered::Generic);
    }
    let table = lower.internal_slot(call.this, collection::TABLE);
    let table = lower.payload(table);
    let len = lower.field(Access::I32, table, OrderedMap::LEN, Region::Volatile);
    Ok(lower.of_payload(Tag::Int, len))
}

fn on_table(
    lower: &mut Lowering<'_, '_>,
    this: Operand,
    class: Class,
    leaf: Leaf,
    entry: [Operand; 2],
    types: Types,
) -> Inlined {
    let [table] = lower.internal_slots(this, class, [collection::TABLE])?;
    let arguments = [lower.payload(table), lower.tagged(entry[0]), lower.tagged(entry[1])];
    Ok(lower.leaf(leaf, &arguments, types))
}

fn find(
    lower: &mut Lowering<'_, '_>,
    call: &Arguments<'_>,
    class: Class,
    leaf: Leaf,
    types: Types,
) -> Inlined {
    let [key] = call.exactly()?;
    on_table(lower, call.this, class, leaf, [key; 2], types)
}

/// The key's type, if inline code can hash it.
fn key_in(call: &SeenCall<'_>, class: Class) -> Option<Types> {
    on(call, class)?;
    let types = one_operand(call)?;
    let is_hashed_inline = types.is_within(Types::INT | Types::STRING | Types::SYMBOL | Types::OBJECT);
    Some(if is_hashed_inline && probing::BUCKET_SHIFT.is_some() { types } else { Types::ANY })
}

/// Multiplies 64 bits as all hashes do.
fn scramble(lower: &mut Lowering<'_, '_>, bits: Node) -> Node {
    let multiplier = lower.graph.constant(Type::Tagged, probing::MULTIPLIER, Origin::Engine);
    lower.push(Op::Binary(BinaryOp::Mul, bits, multiplier))
}

fn hash_int(lower: &mut Lowering<'_, '_>, int: Node) -> Node {
    let wide = lower.push(Op::Unary(UnaryOp::ZeroExtend, int));
    let seed = lower.push(Op::Load(Access::I64, Place::Engine(Vm::HASH_SEED), Region::Volatile));
    let seeded = lower.push(Op::Binary(BinaryOp::Xor, wide, seed));
    let product = scramble(lower, seeded);
    let high = lower.binary(BinaryOp::Shr, product, 32);
    let folded = lower.push(Op::Binary(BinaryOp::Xor, product, high));
    let product = scramble(lower, folded);
    lower.push(Op::TagOf(product))
}

fn hash_offset(lower: &mut Lowering<'_, '_>, cell: Node) -> Node {
    let wide = lower.push(Op::Unary(UnaryOp::ZeroExtend, cell));
    let product = scramble(lower, wide);
    lower.push(Op::TagOf(product))
}

/// The hash that a string or its atom has kept. It is zero if there is none, or if finding the string costs fuel.
fn kept_hash(lower: &mut Lowering<'_, '_>, string: Node) -> Node {
    let flags = lower.field(Access::U8, string, JsString::FLAGS, Region::Text);
    let own = lower.field(Access::I32, string, JsString::HASH, Region::Text);
    let is_forwarded = lower.test(Comparison::AnyBits, flags, StringFlags::FORWARDED.bits().into());
    let holder = lower.push(Op::Select(is_forwarded, own, string));
    let hash = lower.field(Access::I32, holder, JsString::HASH, Region::Text);
    let len = lower.field(Access::I32, string, JsString::LEN, Region::TextLength);
    let (is_free, none) = (lower.test(Comparison::Below, len, probing::SHORTEST_PAID_STRING), lower.word(0));
    let hash = lower.binary(BinaryOp::And, hash, probing::HASH_MASK);
    lower.push(Op::Select(is_free, hash, none))
}

/// What `leaf`, which is `MapGet` or `MapHas`, would give. It is called only where text has to be read.
fn probe(
    lower: &mut Lowering<'_, '_>,
    call: &Arguments<'_>,
    class: Class,
    leaf: Leaf,
    seen: Types,
) -> Inlined {
    let ([mut key], types) = (call.exactly()?, if leaf == Leaf::MapHas { Types::BOOL } else { Types::ANY });
    if seen == Types::ANY {
        return find(lower, call, class, leaf, types);
    }
    let [table] = lower.internal_slots(call.this, class, [collection::TABLE])?;
    let hash = if seen == Types::INT {
        let int = lower.int(key)?;
        key = lower.of_payload(Tag::Int, int);
        hash_int(lower, int)
    } else {
        let cell = lower.expect(key, seen)?;
        if seen == Types::STRING { kept_hash(lower, cell) } else { hash_offset(lower, cell) }
    };
    let (table, key, none, is_text) =
        (lower.payload(table), lower.tagged(key), lower.word(0), seen == Types::STRING);
    let storage = lower.field(Access::I32, table, OrderedMap::STORAGE, Region::Volatile);
    let entry = lower.push(Op::Probe { storage, key, hash, is_text });
    let is_there = Test(Comparison::NotEqual, entry, none);
    let result = if leaf == Leaf::MapHas {
        lower.of_outcome(Outcome::Tested(is_there))
    } else {
        let (value, undefined) = (
            lower.field(Access::I64, entry, probing::VALUE, Region::Volatile),
            lower.constant(Value::UNDEFINED),
        );
        let undefined = lower.tagged(undefined);
        let value = lower.push(Op::Select(is_there, value, undefined));
        lower.of_tagged(value, Types::ANY)
    };
    if !is_text {
        return Ok(result);
    }
    let undecided = lower.word(Op::UNDECIDED);
    let entry = lower.push(Op::Select(Test(Comparison::Equal, hash, none), undecided, entry));
    let (is_decided, result) = (Test(Comparison::NotEqual, entry, undecided), lower.tagged(result));
    Ok(lower.finish_leaf(Op::LeafUnless(is_decided, result, leaf, [table, key]), types))
}

fn map_set(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, (): ()) -> Inlined {
    on_table(lower, call.this, Class::Map, Leaf::MapSet, call.exactly()?, Types::ANY)?;
    Ok(call.this)
}

fn set_add(lower: &mut Lowering<'_, '_>, call: &Arguments<'_>, (): ()) -> Inlined {
    let [key] = call.exactly()?;
    let value = lower.constant(Value::UNDEFINED);
    on_table(lower, call.this, Class::Set, Leaf::MapSet, [key, value], Types::ANY)?;
    Ok(call.this)
}

fn new_iterator(
    lower: &mut Lowering<'_, '_>,
    call: &Arguments<'_>,
    class: Class,
    kind: IterationKind,
) -> Inlined {
    let [table] = lower.internal_slots(call.this, class, [collection::TABLE])?;
    lower.refine(table, Types::CELL);
    let cell = lower.payload(table);
    let storage = lower.field(Access::I32, cell, OrderedMap::STORAGE, Region::Volatile);
    let first = lower.field(Access::I32, cell, OrderedMap::FIRST, Region::Volatile);
    let storage = lower.of_payload(Tag::Cell, storage);
    let first = lower.of_payload(Tag::Int, first);
    let slots = table_iterator::slots(table, storage, first, lower.constant(kind.into())).into();
    match class {
        Class::Map => lower.new_iterator(Class::MapIterator, Intrinsic::MapIteratorPrototype, slots),
        _ => lower.new_iterator(Class::SetIterator, Intrinsic::SetIteratorPrototype, slots),
    }
}

fn step(call: &SeenCall<'_>, class: Class) -> Option<IteratorStep> {
    let iterator = call.this_of(class)?;
    let slot = |slot| iterator.peek_internal(call.vm, slot);
    let cursor = MapCursor { storage: slot(STORAGE).as_cell(call.vm)?, index: slot(ENTRY).payload() };
    let (_, key) = slot(TABLE).as_cell::<OrderedMap>(call.vm)?.try_next(call.vm, cursor)?;
    Some(IteratorStep { kind: IterationKind::of(slot(KIND).payload()), source: None, is_done: key == 0 })
}

fn next(lower: &mut Lowering<'_, '_>, iterator: Operand, class: Class, seen: IteratorStep) -> Inlined {
    let [table, storage, index, kind] =
        lower.internal_slots(iterator, class, [TABLE, STORAGE, ENTRY, KIND])?;
    lower.require_kind(kind, seen.kind)?;
    let arguments = [lower.expect(table, Types::CELL)?, lower.payload(storage), lower.payload(index)];
    let step = lower.leaf(Leaf::MapNext, &arguments, Types::ANY);
    let next = lower.tag(step);
    let entry = lower.payload(step);
    lower.require(entry, if seen.is_done { Comparison::Equal } else { Comparison::NotEqual }, 0);
    if seen.is_done {
        let undefined = lower.constant(Value::UNDEFINED);
        let result = lower.iterator_result(undefined, true)?;
        lower.set_internal(iterator, TABLE, undefined);
        lower.set_internal(iterator, STORAGE, undefined);
        return Ok(result);
    }
    let [key, value] = [0, 8].map(|offset| lower.load(Place::field(entry, offset), Region::Volatile));
    let pair = [key, if class == Class::SetIterator { key } else { value }];
    let item = match seen.kind {
        Keys => key,
        Values => value,
        Entries => lower.new_array(lower.kind_for(&pair), &pair)?,
    };
    let result = lower.iterator_result(item, false)?;
    let next = lower.of_payload(Tag::Int, next);
    lower.set_internal(iterator, ENTRY, next);
    Ok(result)
}
