//! Inline code for maps, sets and their iterators, and for a string's iterator.

use ferrite_js_mir::{Access, BinaryOp, Comparison};
use ferrite_js_vm::library::Known;
use ferrite_js_vm::{Class, Intrinsic, JsString, OrderedMap, Tag, Value};

use super::{Lowering, Operand, Unlowered};
use crate::ir::{Place, Region, Test};
use crate::profile::{Detail, Way};
use crate::runtime::Leaf;
use crate::types::Types;

/// The internal slots of a map's or a set's iterator, and its kinds.
const TABLE: u8 = 0;
const STORAGE: u8 = 1;
const ENTRY: u8 = 2;
const KEYS: u16 = 0;
const VALUES: u16 = 2;
const ENTRIES: u16 = 4;
/// The slot of a string iterator's next index.
const POSITION: u8 = 1;

type Inlined = Result<Operand, Unlowered>;

impl Lowering<'_, '_> {
    pub(super) fn collection_intrinsic(
        &mut self,
        known: Known,
        this: Operand,
        arguments: &[Operand],
    ) -> Inlined {
        use Known::*;
        match (known, arguments) {
            (MapGet, &[key]) => self.on_table(this, Class::Map, Leaf::MapGet, [key; 2], Types::ANY),
            (MapHas, &[key]) => self.on_table(this, Class::Map, Leaf::MapHas, [key; 2], Types::BOOL),
            (SetHas, &[key]) => self.on_table(this, Class::Set, Leaf::MapHas, [key; 2], Types::BOOL),
            (MapSet, &[key, value]) => {
                self.on_table(this, Class::Map, Leaf::MapSet, [key, value], Types::ANY).and(Ok(this))
            }
            (SetAdd, &[key]) => {
                let value = self.constant(Value::UNDEFINED);
                self.on_table(this, Class::Set, Leaf::MapSet, [key, value], Types::ANY).and(Ok(this))
            }
            (MapKeys, _) => self.new_table_iterator(this, Class::Map, KEYS),
            (MapValues, _) => self.new_table_iterator(this, Class::Map, VALUES),
            (MapEntries, _) => self.new_table_iterator(this, Class::Map, ENTRIES),
            (SetValues, _) => self.new_table_iterator(this, Class::Set, KEYS),
            (MapIteratorNext, _) => self.next_entry(this, Class::MapIterator),
            (SetIteratorNext, _) => self.next_entry(this, Class::SetIterator),
            (StringIterator, _) => {
                self.guard_types(this, Types::STRING)?;
                let slots = alloc::vec![this, self.constant(Value::int(0))];
                self.new_iterator(Class::StringIterator, Intrinsic::StringIteratorPrototype, slots)
            }
            (StringIteratorNext, _) => self.next_character(this),
            _ => Err(Unlowered::Generic),
        }
    }

    fn on_table(
        &mut self,
        collection: Operand,
        class: Class,
        leaf: Leaf,
        [key, value]: [Operand; 2],
        types: Types,
    ) -> Inlined {
        let [table] = self.internal_slots(collection, class)?;
        let arguments = [self.payload(table), self.tagged(key), self.tagged(value)];
        Ok(self.leaf(leaf, &arguments, types))
    }

    fn new_table_iterator(&mut self, collection: Operand, class: Class, kind: u16) -> Inlined {
        let [table] = self.internal_slots(collection, class)?;
        self.refine(table, Types::CELL);
        let cell = self.payload(table);
        let [storage, first] = [OrderedMap::STORAGE, OrderedMap::FIRST]
            .map(|field| self.field(Access::I32, cell, field, Region::Volatile));
        let (storage, first) = (self.of_payload(Tag::Cell, storage), self.of_payload(Tag::Int, first));
        let slots = alloc::vec![table, storage, first, self.constant(Value::int(kind.into()))];
        match class {
            Class::Map => self.new_iterator(Class::MapIterator, Intrinsic::MapIteratorPrototype, slots),
            _ => self.new_iterator(Class::SetIterator, Intrinsic::SetIteratorPrototype, slots),
        }
    }

    fn next_entry(&mut self, iterator: Operand, class: Class) -> Inlined {
        let [table, storage, index, kind] = self.internal_slots(iterator, class)?;
        self.require_kind(kind)?;
        let arguments = [self.expect(table, Types::CELL)?, self.payload(storage), self.payload(index)];
        let step = self.leaf(Leaf::MapNext, &arguments, Types::ANY);
        let (next, entry, is_done) = (self.tag(step), self.payload(step), self.case.way == Way::Done);
        self.require(entry, if is_done { Comparison::Equal } else { Comparison::NotEqual }, 0);
        if is_done {
            let undefined = self.constant(Value::UNDEFINED);
            let result = self.iterator_result(undefined, true)?;
            [TABLE, STORAGE].into_iter().for_each(|slot| self.set_internal(iterator, slot, undefined));
            return Ok(result);
        }
        let [key, value] = [0, 8].map(|offset| self.load(Place::field(entry, offset), Region::Volatile));
        let pair = [key, if class == Class::SetIterator { key } else { value }];
        let item = match self.case.variant {
            KEYS => key,
            VALUES => value,
            _ => self.new_array(self.kind_for(&pair), &pair)?,
        };
        let (result, next) = (self.iterator_result(item, false)?, self.of_payload(Tag::Int, next));
        self.set_internal(iterator, ENTRY, next);
        Ok(result)
    }

    fn next_character(&mut self, iterator: Operand) -> Inlined {
        let [string, index] = self.internal_slots(iterator, Class::StringIterator)?;
        let (cell, index) = (self.expect(string, Types::STRING)?, self.int(index)?);
        if self.case.way == Way::Done {
            let len = self.field(Access::I32, cell, JsString::LEN, Region::TextLength);
            self.guard(Test(Comparison::AboveOrEqual, index, len));
            let undefined = self.constant(Value::UNDEFINED);
            return self.iterator_result(undefined, true);
        }
        let (unit, is_wide) = (
            self.code_unit_at(string, self.hint(1), index)?,
            self.hint(1).detail == Detail::Text { is_wide: true },
        );
        if is_wide {
            let high_bits = self.binary(BinaryOp::And, unit, 0xF800);
            self.require(high_bits, Comparison::NotEqual, 0xD800);
        }
        let (character, next) = (self.unit_string(unit, is_wide), self.binary(BinaryOp::Add, index, 1));
        let (result, next) = (self.iterator_result(character, false)?, self.of_payload(Tag::Int, next));
        self.set_internal(iterator, POSITION, next);
        Ok(result)
    }
}
