//! Registers, and the forms that an operand can take.

use ferrite_js_bytecode::Reg;
use ferrite_js_mir::{Access, BinaryOp, Comparison};
use ferrite_js_vm::{Rootable, Tag, Value};

use super::state::Slot;
use super::{Facts, Lowering, Operand};
use crate::analysis::Live;
use crate::ir::{Node, Op, Origin, Pending, Place, Test, Type};
use crate::regions::Region;
use crate::types::Types;

impl<'s> Lowering<'_, 's> {
    pub fn push(&mut self, op: Op) -> Node {
        self.graph.push(self.block, op)
    }

    pub fn word(&mut self, word: u32) -> Node {
        self.graph.word(word)
    }

    pub fn float(&mut self, number: f64) -> Node {
        self.graph.constant(Type::Double, number.to_bits(), Origin::Script)
    }

    pub fn field(&mut self, access: Access, cell: Node, offset: u32, region: Region) -> Node {
        self.push(Op::Load(access, Place::field(cell, offset), region))
    }

    pub fn binary(&mut self, op: BinaryOp, word: Node, constant: u32) -> Node {
        let constant = self.word(constant);
        self.push(Op::Binary(op, word, constant))
    }

    pub fn test(&mut self, comparison: Comparison, word: Node, constant: u32) -> Test {
        Test(comparison, word, self.word(constant))
    }

    /// The offset of a cell, which the code then keeps alive.
    pub fn keep<T: Rootable>(&mut self, cell: T) -> u32 {
        let value = self.cx.root(cell.as_root());
        self.dependencies.cells.push(value);
        value.payload()
    }

    pub fn embed<T: Rootable>(&mut self, cell: T) -> Node {
        let offset = self.keep(cell);
        self.graph.constant(Type::Word, offset.into(), Origin::Heap)
    }

    /// The facts of a value that is like no other.
    pub fn new_facts(&mut self, types: Types) -> Facts<'s> {
        self.next_id += 1;
        Facts::new(self.next_id, types)
    }

    pub fn constant(&mut self, value: Value<'s>) -> Operand {
        if value.is_reference() {
            self.dependencies.cells.push(value);
        }
        let facts = self.new_facts(Types::of(value));
        self.state.add(Facts { constant: Some(value), ..facts })
    }

    pub fn of_tagged(&mut self, node: Node, types: Types) -> Operand {
        let facts = self.new_facts(Types::ANY);
        let operand = self.state.add(Facts { tagged: Some(node), ..facts });
        self.refine(operand, types);
        operand
    }

    pub fn of_payload(&mut self, tag: Tag, node: Node) -> Operand {
        let facts = self.new_facts(Types::of_tag(tag));
        self.state.add(Facts { payload: Some(node), ..facts })
    }

    /// A number that is held as a double, or with `Types::NUMBER` as an int32 whenever it is one.
    pub fn of_double(&mut self, node: Node, types: Types) -> Operand {
        let facts = self.new_facts(types);
        self.state.add(Facts { double: Some(node), ..facts })
    }

    pub fn load(&mut self, place: Place, region: Region) -> Operand {
        let node = self.push(Op::Load(Access::I64, place, region));
        self.of_tagged(node, Types::ANY)
    }

    /// Notes that it has one of `types`. It is taken apart at once, while that can be done from memory.
    pub fn refine(&mut self, operand: Operand, types: Types) {
        self.state[operand].types &= types;
        match self.state[operand].types {
            Types::UNDEFINED => self.state[operand].constant = Some(Value::UNDEFINED),
            Types::NULL => self.state[operand].constant = Some(Value::NULL),
            Types::DOUBLE => _ = self.double(operand),
            types if types.tag().is_some() => _ = self.payload(operand),
            _ => {}
        }
    }

    pub fn slot_of(&self, reg: Reg) -> u32 {
        self.frame.base + u32::from(reg.0)
    }

    /// The slot after the current frame.
    pub fn frame_end(&self) -> u32 {
        self.frame.base + self.frame.code.frame_size(self.cx) / 8
    }

    /// Notes that the stack holds a value of these types in `reg`.
    pub fn assume(&mut self, reg: Reg, types: Types) {
        let facts = self.new_facts(types);
        let operand = self.state.add(facts);
        self.state.set_slot(self.slot_of(reg), operand, true);
    }

    pub fn read(&mut self, reg: Reg) -> Operand {
        self.read_slot(self.slot_of(reg))
    }

    pub fn read_slot(&mut self, slot: u32) -> Operand {
        let operand = self.state.slot(slot).map(|known| known.operand).unwrap_or_else(|| {
            let facts = self.new_facts(Types::ANY);
            let operand = self.state.add(facts);
            self.state.set_slot(slot, operand, true);
            operand
        });
        if !self.state[operand].has_form() {
            self.state[operand].tagged =
                Some(self.push(Op::Load(Access::I64, Place::slot(slot), Region::frame(slot))));
            self.refine(operand, Types::ANY);
        }
        operand
    }

    pub fn write(&mut self, reg: Reg, operand: Operand) {
        self.write_slot(self.slot_of(reg), operand);
    }

    pub fn write_slot(&mut self, slot: u32, operand: Operand) {
        debug_assert!(self.state[operand].has_form());
        if self.state.slot(slot).is_none_or(|known| known.operand != operand) {
            self.state.set_slot(slot, operand, false);
        }
    }

    /// Whether a register of the current frame is needed, given the ones that its own code reads.
    pub fn is_needed(&self, reg: u32, live: Live) -> bool {
        // The caller of a constructor reads its `this` afterwards.
        let is_construction = self.frame.inlined.is_some_and(|call| call.new_target.is_some());
        reg < u32::from(Reg::THIS.0) + u32::from(is_construction) || live.contains(Reg(reg as u16))
    }

    pub fn forget_dead(&mut self, live: Live) {
        for slot in self.frame.base..self.state.slots.len() as u32 {
            if self.state.slots[slot as usize].is_some() && !self.is_needed(slot - self.frame.base, live) {
                self.state.slots[slot as usize] = None;
            }
        }
        self.state.tidy();
    }

    /// Puts the slots that `is_wanted` picks on the stack.
    pub fn store_where(&mut self, is_wanted: impl Fn(u32) -> bool) {
        let unstored =
            |this: &Self, slot| this.state.slot(slot).filter(|known| !known.is_stored && is_wanted(slot));
        let slots = 0..self.state.slots.len() as u32;
        // Allocating may leave, and the exit trusts the slots that were stored. Boxing a number may make
        // another slot that holds it unstored.
        for slot in slots.clone() {
            let Some(Slot { operand, .. }) = unstored(self, slot) else { continue };
            self.materialize(operand);
            if self.state[operand].types == Types::NUMBER {
                self.tagged(operand);
            }
        }
        for slot in slots {
            if let Some(known) = unstored(self, slot) {
                let value = self.tagged(known.operand);
                self.push(Op::Store(Access::I64, Place::slot(slot), Region::frame(slot), value));
                self.state.set_slot(slot, known.operand, true);
            }
        }
    }

    /// Makes every frame whole and the engine's fuel exact, as the interpreter would have them.
    pub fn prepare_unknown_code(&mut self) {
        self.store_where(|_| true);
        self.settle_fuel();
    }

    /// The form of an operand that exists which keeps the fewest registers busy.
    pub fn pending(&mut self, operand: Operand) -> Pending {
        let facts = self.state[operand];
        match (facts.constant, facts.types.tag().zip(facts.payload), facts.double) {
            (None, Some((tag, payload)), _) => Pending::Payload(tag, payload),
            (None, _, Some(double)) if facts.types == Types::DOUBLE => Pending::Double(double),
            (None, _, Some(double)) if facts.tagged.is_none() => Pending::Number(double),
            _ => Pending::Tagged(self.tagged(operand)),
        }
    }

    fn constant_node(&mut self, ty: Type, bits: u64, value: Value<'_>) -> Node {
        let origin = match value {
            _ if value.is_reference() => Origin::Heap,
            _ if value.is_number() => Origin::Script,
            _ => Origin::Engine,
        };
        self.graph.constant(ty, bits, origin)
    }

    pub fn tagged(&mut self, operand: Operand) -> Node {
        self.materialize(operand);
        let facts = self.state[operand];
        match (facts.constant, facts.tagged, facts.types.tag().zip(facts.payload), facts.double) {
            (Some(header), ..) if facts.types.is_empty() => {
                self.graph.constant(Type::Tagged, header.bits(), Origin::Heap)
            }
            (Some(value), ..) => self.constant_node(Type::Tagged, value.bits(), value),
            (_, Some(tagged), ..) => tagged,
            (_, _, Some((tag, payload)), _) => self.push(Op::Box(tag, payload)),
            (.., Some(double)) if facts.types == Types::DOUBLE => self.push(Op::BoxDouble(double)),
            (.., Some(double)) => {
                // The stack may hold the same number in its other form, and a test of this one must tell of both.
                self.state
                    .slots
                    .iter_mut()
                    .flatten()
                    .for_each(|slot| slot.is_stored &= slot.operand != operand);
                let node = self.push(Op::BoxNumber(double));
                *self.state[operand].tagged.insert(node)
            }
            _ => unreachable!("an operand that has been read has a form"),
        }
    }

    /// The low half.
    pub fn payload(&mut self, operand: Operand) -> Node {
        self.materialize(operand);
        match self.state[operand] {
            Facts { constant: Some(value), .. } => {
                self.constant_node(Type::Word, value.payload().into(), value)
            }
            Facts { payload: Some(node), .. } => node,
            _ => {
                let tagged = self.tagged(operand);
                let node = self.push(Op::Payload(tagged));
                *self.state[operand].payload.insert(node)
            }
        }
    }

    /// The high half.
    pub fn tag(&mut self, operand: Operand) -> Node {
        let tagged = self.tagged(operand);
        self.push(Op::TagOf(tagged))
    }

    /// The value of an operand that is known to be a number.
    pub fn double(&mut self, operand: Operand) -> Node {
        let op = match self.state[operand] {
            Facts { constant: Some(value), .. } => return self.float(value.as_number().unwrap_or(0.0)),
            Facts { double: Some(node), .. } => return node,
            Facts { types: Types::INT, .. } => {
                let int = self.payload(operand);
                return self.push(Op::IntToDouble(int));
            }
            Facts { types: Types::DOUBLE, .. } => Op::UnboxDouble(self.tagged(operand)),
            _ => Op::NumberToDouble(self.tagged(operand)),
        };
        let node = self.push(op);
        *self.state[operand].double.insert(node)
    }

    /// Stores a value in a cell, with the write barrier if that may be needed.
    pub fn store_in_heap(&mut self, owner: Operand, slot: Place, region: Region, value: Operand) {
        let tagged = self.tagged(value);
        self.push(Op::Store(Access::I64, slot, region, tagged));
        let types = self.state[value].types;
        if types.intersects(Types::REFERENCE) && !self.state[owner].is_young {
            let (owner, tag) =
                (self.payload(owner), (!types.is_within(Types::REFERENCE)).then(|| self.tag(value)));
            self.push(Op::Barrier { owner, slot, tag });
        }
    }
}
