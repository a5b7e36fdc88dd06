//! `for-in`, and what its body asks about the key. While an object has the shape that the keys were listed from,
//! the key's place in that list says where its value is.

use ferrite_js_bytecode::{Reg, opcodes};
use ferrite_js_mir::{Access, BinaryOp, Comparison, Scale};
use ferrite_js_vm::internal_slots::for_in::{DIRECT_SHAPE, FIRST_KEY, FIRST_OVERFLOWING, SHAPE};
use ferrite_js_vm::{List, Object, Tag, Value};

use crate::ir::{Node, Op, Place, Test};
use crate::leaves::Leaf;
use crate::lower::{Lowered, Lowering, Operand, Unlowered};
use crate::regions::Region;
use crate::types::Types;

impl<'s> Lowering<'_, 's> {
    pub(super) fn for_in_prepare(&mut self, op: opcodes::ForInPrepare) -> Lowered<'s> {
        let source = self.read(op.src);
        self.require_fallback()?;
        let object = self.expect(source, Types::OBJECT)?;
        let (keys, first) =
            (self.leaf(Leaf::ForInKeys, &[object], Types::CELL), self.constant(FIRST_KEY.into()));
        self.write(op.dst, source);
        self.write(op.dst.plus(1), keys);
        self.result(op.dst.plus(2), first)
    }

    pub(super) fn for_in_next(&mut self, op: opcodes::ForInNext) -> Lowered<'s> {
        let [object, keys, position] = [0, 1, 2].map(|offset| self.read(op.state.plus(offset)));
        self.refine(position, Types::INT);
        let [object, keys, index] = [object, keys, position].map(|operand| self.payload(operand));
        let len = self.field(Access::I32, keys, List::LEN, Region::Immutable);
        self.leave_unless(Test(Comparison::Below, index, len), op.done.from(self.current.pc));
        let has_all_keys = self.has_shape_in(object, keys, SHAPE);
        self.guard(has_all_keys);
        let items = self.binary(BinaryOp::Add, keys, List::ITEMS);
        let key =
            self.push(Op::Load(Access::I32, Place::Indexed(items, index, Scale::Eight), Region::Settled));
        self.listed_keys.insert(key, (keys, index));
        let next = self.binary(BinaryOp::Add, index, 1);
        let (key, next) = (self.of_payload(Tag::String, key), self.of_payload(Tag::Int, next));
        self.write(op.state.plus(2), next);
        self.result(op.dst, key)
    }

    fn list_item(&mut self, keys: Node, item: u32) -> Node {
        self.field(Access::I32, keys, List::ITEMS + 8 * item, Region::Settled)
    }

    fn has_shape_in(&mut self, object: Node, keys: Node, item: u32) -> Test {
        let expected = self.list_item(keys, item);
        Test(Comparison::Equal, self.field(Access::I32, object, Object::SHAPE, Region::Shape), expected)
    }

    /// The list and the index that a `for-in` took this key from, if that loop is still running.
    fn listing_of(&mut self, key: Operand) -> Option<(Node, Node)> {
        let node = (self.state[key].types == Types::STRING).then(|| self.payload(key))?;
        let &(keys, index) = self.listed_keys.get(&node)?;
        // A key can outlive its loop, and then nothing keeps the list.
        let live = self.frame.analysis.live_at(self.current.pc);
        let is_live =
            |slot: u32| slot.checked_sub(self.frame.base).is_none_or(|reg| live.contains(Reg(reg as u16)));
        let mut slots = self.state.live_slots().filter(|&(slot, _)| is_live(slot));
        slots.any(|(_, known)| self.state[known.operand].payload == Some(keys)).then_some((keys, index))
    }

    /// `object[key]`, where the key is a name that the site has no case for.
    pub(super) fn load_by_name(&mut self, object: Operand, key: Operand) -> Result<Operand, Unlowered> {
        let Some((keys, index)) = self.listing_of(key) else {
            return self.load_cached(Leaf::LoadKeyed, object, key);
        };
        self.require_fallback()?;
        let (object, key) = (self.expect(object, Types::OBJECT)?, self.tagged(key));
        let (is_direct, first_overflowing) =
            (self.has_shape_in(object, keys, DIRECT_SHAPE), self.list_item(keys, FIRST_OVERFLOWING));
        let (is_inside, first_key) =
            (Test(Comparison::Below, index, first_overflowing), self.word(FIRST_KEY));
        let overflow = self.field(Access::I32, object, Object::OVERFLOW, Region::Overflow);
        let (inside, outside) = (
            self.binary(BinaryOp::Add, object, Object::SLOTS),
            self.binary(BinaryOp::Add, overflow, List::ITEMS),
        );
        let slots = self.push(Op::Select(is_inside, inside, outside));
        let first = self.push(Op::Select(is_inside, first_key, first_overflowing));
        let slot = self.push(Op::Binary(BinaryOp::Sub, index, first));
        let offset = self.binary(BinaryOp::Shl, slot, 3);
        let (place, arena_start) = (self.push(Op::Binary(BinaryOp::Add, slots, offset)), self.word(0));
        // For another shape the load is of no use, but must not stray.
        let place = self.push(Op::Select(is_direct, place, arena_start));
        let value = self.push(Op::Load(Access::I64, Place::field(place, 0), Region::Volatile));
        Ok(self.finish_leaf(Op::LeafUnless(is_direct, value, Leaf::LoadKeyed, [object, key]), Types::ANY))
    }

    pub(in crate::lower) fn has_own(&mut self, object: Operand, key: Operand) -> Result<Operand, Unlowered> {
        let arguments = [self.expect(object, Types::OBJECT)?, self.tagged(key)];
        let Some((keys, _)) = self.listing_of(key) else {
            return Ok(self.leaf(Leaf::HasOwn, &arguments, Types::BOOL));
        };
        let (has_all_keys, yes) = (self.has_shape_in(arguments[0], keys, SHAPE), self.constant(Value::TRUE));
        let yes = self.tagged(yes);
        Ok(self.finish_leaf(Op::LeafUnless(has_all_keys, yes, Leaf::HasOwn, arguments), Types::BOOL))
    }
}
