//! `for-of`, spread and destructuring over arrays, and what the built-in iterators share.

use alloc::vec::Vec;

use ferrite_js_bytecode::{Instruction, Reg, opcodes};
use ferrite_js_mir::{BinaryOp, Comparison};
use ferrite_js_vm::library::Conduct;
use ferrite_js_vm::{
    Access, Capacity, Class, ElementsKind, Intrinsic, IterationKind, IteratorRecord, NativeFunction, Object,
    PropertyKey, RealmShape, Shape, SlotLocation, WellKnown, names,
};

use super::properties::Found;
use crate::feedback::{self, IndexStep, Iterable, Property, Receiver};
use crate::ir::Test;
use crate::leaves::Leaf;
use crate::lower::guards::Outcome;
use crate::lower::objects::MAX_FIELDS;
use crate::lower::{Lowered, Lowering, Next, Operand, Unlowered};
use crate::regions::Region;
use crate::types::Types;

/// The type of the index that stands in for an array iterator's `next`.
const POSITION: Types = Types::of_tag(IteratorRecord::INDEX_TAG);

impl<'s> Lowering<'_, 's> {
    pub(super) fn iteration(&mut self, instruction: Instruction) -> Option<Lowered<'s>> {
        use Instruction::*;
        Some(match instruction {
            TryArrayIterator(op) => self.try_array_iterator(op),
            ArrayIteratorNext(op) => self.next_by_index(op),
            GetAsyncIterator(op) => self.own_async_iterator(op),
            IteratorClose(op) => self.iterator_close(op.iterator),
            ArraySpread(op) => self.spread(op.array, op.src),
            ForInPrepare(op) => self.for_in_prepare(op),
            ForInNext(op) => self.for_in_next(op),
            _ => return None,
        })
    }

    /// How an intrinsic's property is found, for as long as this code lives.
    fn watched_access(&mut self, owner: Intrinsic, key: PropertyKey<'_>) -> Result<Access<'s>, Unlowered> {
        let owner = self.cx.root(self.frame.code.realm(self.cx)).intrinsic(self.cx, owner)?;
        let access = owner.load_access(self.cx, key)?.ok_or(Unlowered::Generic)?;
        let (Access::Constant { watchpoint, .. }
        | Access::Accessor { watchpoint, .. }
        | Access::Missing { watchpoint }) = access
        else {
            return Err(Unlowered::Generic);
        };
        self.rely_on(watchpoint);
        Ok(access)
    }

    /// Makes the code rely on a built-in object's property being as the library made it.
    pub(in crate::lower) fn assume_original(
        &mut self,
        owner: Intrinsic,
        key: PropertyKey<'_>,
    ) -> Result<(), Unlowered> {
        self.watched_access(owner, key)?;
        let is_original = self.frame.code.realm(self.cx).has_original(self.cx, owner, key);
        if is_original { Ok(()) } else { Err(Unlowered::Generic) }
    }

    /// Makes the code rely on arrays being iterated as the library made them to be, and gives their shape.
    fn assume_original_iteration(&mut self) -> Result<Shape<'s>, Unlowered> {
        self.assume_original(Intrinsic::ArrayPrototype, WellKnown::Iterator.key())?;
        self.assume_original(Intrinsic::ArrayIteratorPrototype, names::NEXT)?;
        self.realm_shape(RealmShape::Array)
    }

    fn position(&mut self, index: u32) -> Operand {
        let index = self.word(index);
        self.of_payload(IteratorRecord::INDEX_TAG, index)
    }

    fn try_array_iterator(&mut self, op: opcodes::TryArrayIterator) -> Lowered<'s> {
        let source = self.read(op.src);
        let seen: Iterable = self.seen();
        if self.specialize_types(source, seen.types)? != Types::OBJECT {
            return self.fall_through();
        }
        let shape = self.assume_original_iteration()?;
        let is_array = match self.has_shape(source, shape)? {
            Outcome::Known(is_array) => is_array,
            Outcome::Tested(test) => {
                self.guard(test.holds_if(!seen.needs_protocol));
                !seen.needs_protocol
            }
        };
        if !is_array {
            return self.fall_through();
        }
        self.state[source].shape = Some(shape);
        let start = self.position(0);
        self.write(op.dst, source);
        self.write(op.dst.plus(1), start);
        Ok(Next::To(op.target.from(self.current.pc)))
    }

    fn next_by_index(&mut self, op: opcodes::ArrayIteratorNext) -> Lowered<'s> {
        let (array, position) = (self.read(op.iterator), self.read(op.iterator.plus(1)));
        let is_by_index = self.has_types(position, POSITION);
        let seen: IndexStep = self.seen();
        if matches!(
            (is_by_index, seen),
            (Outcome::Known(false), _) | (Outcome::Tested(_), IndexStep::ByProtocol)
        ) {
            return self.require_outcome(is_by_index.holds_if(false)).and(self.fall_through());
        }
        let (index, done) = (self.expect(position, POSITION)?, op.done.from(self.current.pc));
        let (element, next) = if let Some((index, elements)) =
            self.graph.bits(index).zip(self.virtual_elements(array))
        {
            let Some(&element) = elements.get(index as usize) else { return Ok(Next::To(done)) };
            (element, self.position(index as u32 + 1))
        } else if let IndexStep::ByIndex { kind, result } = seen {
            self.refine(array, Types::OBJECT);
            let object = self.payload(array);
            let packed = self.guard_packed(object, kind);
            if packed.is_none() {
                self.require_dense(array, Class::Array)?;
            }
            let (elements, len) = self.dense_elements(object);
            self.leave_unless(Test(Comparison::Below, index, len), done);
            let (element, next) =
                (self.load_element(elements, index, packed, result)?, self.binary(BinaryOp::Add, index, 1));
            (element, self.of_payload(IteratorRecord::INDEX_TAG, next))
        } else {
            return Err(Unlowered::Impossible);
        };
        self.write(op.iterator.plus(1), next);
        self.write(op.dst, element);
        Ok(Next::To(op.found.from(self.current.pc)))
    }

    /// An async generator, like most async iterators, is its own iterator.
    fn own_async_iterator(&mut self, op: opcodes::GetAsyncIterator) -> Lowered<'s> {
        let (source, seen) = (self.read(op.src), self.case::<Property>().ok_or(Unlowered::Generic)?);
        let Found::Value(method) = self.load_property(source, WellKnown::AsyncIterator.key(), seen)? else {
            return Err(Unlowered::Generic);
        };
        let method = self.state[method].constant.and_then(|it| NativeFunction::of(self.cx, it.as_object()?));
        if method.is_none_or(|method| method.conduct(self.cx) != Conduct::Identity) {
            return Err(Unlowered::Generic);
        }
        let Found::Value(next) = self.load_property(source, names::NEXT, seen)? else {
            return Err(Unlowered::Generic);
        };
        self.write(op.dst.plus(1), next);
        self.result(op.dst, source)
    }

    /// An iterator with no `return` method needs no closing.
    fn iterator_close(&mut self, pair: Reg) -> Lowered<'s> {
        let (iterator, next) = (self.read(pair), self.read(pair.plus(1)));
        let seen: feedback::IteratorClose = self.seen();
        let has_no_method = if self.specialize_types(next, seen.next)? == POSITION {
            matches!(
                self.watched_access(Intrinsic::ArrayIteratorPrototype, names::RETURN)?,
                Access::Missing { .. }
            )
        } else if self.known_shape(iterator).is_some() || matches!(seen.iterator, Receiver::Shape(_)) {
            matches!(self.load_property(iterator, names::RETURN, seen.iterator.into())?, Found::Missing)
        } else {
            false
        };
        if has_no_method { self.fall_through() } else { Err(Unlowered::Generic) }
    }

    fn spread(&mut self, array: Reg, src: Reg) -> Lowered<'s> {
        let (array, source, seen) = (self.read(array), self.read(src), self.case::<feedback::Spread>());
        let room = self.virtual_elements(array).map_or(0, |elements| MAX_FIELDS - elements.len());
        let shape = self.assume_original_iteration()?;
        let values = match self.virtual_elements(source).filter(|values| values.len() < room) {
            Some(values) => values.to_vec(),
            None => {
                let feedback::Spread(len) = seen.ok_or(Unlowered::Generic)?;
                let object = self.expect(source, Types::OBJECT)?;
                let is_array = self.has_shape(source, shape)?;
                self.require_outcome(is_array)?;
                let Some(len) = len.filter(|&len| usize::from(len) < room) else {
                    let array = self.payload(array);
                    self.leaf(Leaf::AppendPacked, &[array, object], Types::ANY);
                    return self.fall_through();
                };
                self.all_elements(source, len.into())?
            }
        };
        // The result is nearly always a list of arguments, whose kind does not matter.
        if let Some(crate::ir::Layout::Array { kind, .. }) =
            self.state.object_mut(array).map(|array| &mut array.layout)
        {
            *kind = ElementsKind::ANY;
        }
        if self.append_virtual(array, &values)? { self.fall_through() } else { Err(Unlowered::Generic) }
    }

    /// The elements of an array that is guarded to have `len` of them, and no hole.
    fn all_elements(&mut self, array: Operand, len: u32) -> Result<Vec<Operand>, Unlowered> {
        let object = self.require_dense(array, Class::Array)?;
        let (elements, actual) = self.dense_elements(object);
        self.require(actual, Comparison::Equal, len);
        let mut element = |index| {
            let index = self.word(index);
            self.load_element(elements, index, None, Types::ANY)
        };
        (0..len).map(&mut element).collect()
    }

    pub(in crate::lower) fn new_iterator(
        &mut self,
        class: Class,
        prototype: Intrinsic,
        slots: Vec<Operand>,
    ) -> Result<Operand, Unlowered> {
        let prototype = self.cx.root(self.frame.code.realm(self.cx)).intrinsic(self.cx, prototype)?;
        let shape = Shape::initial(self.cx, class, Some(prototype), slots.len() as u8, Capacity::Fixed(0))?;
        self.new_object(shape, slots)
    }

    /// Some internal slots of an object that is guarded to be of `class`.
    pub(in crate::lower) fn internal_slots<const COUNT: usize>(
        &mut self,
        object: Operand,
        class: Class,
        slots: [u8; COUNT],
    ) -> Result<[Operand; COUNT], Unlowered> {
        self.guard_types(object, Types::OBJECT)?;
        let has_class = self.class_test(object, Comparison::Equal, class);
        self.require_outcome(has_class)?;
        Ok(slots.map(|slot| self.internal_slot(object, slot)))
    }

    pub(in crate::lower) fn internal_slot(&mut self, object: Operand, index: u8) -> Operand {
        let (location, region) = Self::internal(index);
        self.load_slot(object, location, region)
    }

    pub(in crate::lower) fn set_internal(&mut self, object: Operand, index: u8, value: Operand) {
        let (location, region) = Self::internal(index);
        self.store_slot(object, location, region, value);
    }

    pub(in crate::lower) fn require_kind(
        &mut self,
        kind: Operand,
        expected: IterationKind,
    ) -> Result<(), Unlowered> {
        let kind = self.payload(kind);
        self.require_known(kind, Comparison::Equal, expected as u32)
    }

    fn internal(index: u8) -> (SlotLocation, Region) {
        (SlotLocation::Inline(Object::SLOTS + 8 * u32::from(index)), Region::Property(index))
    }

    pub(in crate::lower) fn iterator_result(
        &mut self,
        value: Operand,
        is_done: bool,
    ) -> Result<Operand, Unlowered> {
        let (shape, is_done) = (self.realm_shape(RealmShape::IteratorResult)?, self.constant(is_done.into()));
        self.new_object(shape, Vec::from([value, is_done]))
    }
}
