//! Chooses each instruction's operands and address.
//!
//! No instruction adds Heap, a cell's offset and a field's. So the sum of the first two becomes a value of its own, a
//! *pointer*, which later accesses share. The optimiser peels a loop's first turn, so that also takes it out of loops.
//! Likewise, equal constants become one value, since many take several instructions to make.

use alloc::collections::BTreeMap;

use ferrite_js_emit_native::selection::{SelectedBlock, simplify};
use ferrite_js_mir::regalloc::Step;
use ferrite_js_mir::{
    Access, Address, Block, Condition, Declined, Function, Instruction, Schedule, Space, Terminator, Type,
    Value,
};

use super::dominators::Point;
use super::{Operation, Place, Selected, Selection, format_of};

/// What one addition can add to a pointer, beside the offset of an access.
const PAGE_MASK: i32 = !0xFFF;

/// The base, the index with its scale, and the offset of an address in the heap.
type PointerKey = (Option<Value>, Option<(Value, u8)>, i32);

struct Rewriter<'a> {
    function: &'a mut Function,
    selection: &'a mut Selection,
    /// Nothing leads to it. Its parameters are the names of the pointers.
    unreachable: Block,
    /// The latest pointer for each address, and where it is made.
    pointers: BTreeMap<PointerKey, (Value, Point)>,
    /// By type, bits and the need for blinding.
    constants: BTreeMap<(u8, u64, bool), Value>,
    here: Point,
    is_cold: bool,
}

pub fn rewrite(
    selection: &mut Selection,
    function: &mut Function,
    schedule: &Schedule,
) -> Result<(), Declined> {
    selection.blocks.clear();
    selection.instructions.clear();
    selection.dominators.compute(function, schedule);
    let mut rewriter = Rewriter {
        unreachable: function.block(),
        function,
        selection,
        pointers: BTreeMap::new(),
        constants: BTreeMap::new(),
        here: Point { block: 0, instruction: 0 },
        is_cold: false,
    };
    let mut values = alloc::vec::Vec::new();
    for (position, &block) in (0..).zip(schedule.blocks()) {
        let start = rewriter.selection.instructions.len();
        rewriter.is_cold = schedule.is_cold(block);
        values.clear();
        values.extend(rewriter.function.instructions(block));
        for (instruction, &value) in (0..).zip(&values) {
            if schedule.is_needed(rewriter.function, value) {
                rewriter.here = Point { block: position, instruction };
                let operation = rewriter.instruction(value)?;
                rewriter.push(operation, value);
            }
        }
        let mut terminator = *rewriter.function.terminator(block).ok_or(Declined::Unsupported)?;
        if let Terminator::Branch { condition, .. } = &mut terminator {
            rewriter.condition(condition);
        }
        let instructions = start..rewriter.selection.instructions.len();
        rewriter.selection.blocks.push(SelectedBlock {
            block,
            instructions,
            terminator,
            terminator_step: Step::default(),
        });
    }
    Ok(())
}

impl Rewriter<'_> {
    fn push(&mut self, operation: Operation, value: Value) {
        self.selection.instructions.push(Selected { operation, value, step: Step::default() });
    }

    fn instruction(&mut self, value: Value) -> Result<Operation, Declined> {
        let mut instruction = *self.function.instruction(value);
        match &mut instruction {
            &mut Instruction::Load { access, address } => {
                return Ok(Operation::Load(access, self.place(access, address)?));
            }
            &mut Instruction::Store { mut access, address, mut value } => {
                if let (Access::F64, Some(constant)) = (access, self.function.as_constant(value)) {
                    access = Access::I64;
                    value = self.function.constant(Type::I64, constant.bits, constant.untrusted);
                }
                self.share(&mut value);
                return Ok(Operation::Store(access, self.place(access, address)?, value));
            }
            Instruction::Binary { op, lhs, rhs } => self.operands(op.is_commutative(), lhs, rhs),
            Instruction::Checked { op, lhs, rhs, .. } => {
                self.operands(op.wrapping().is_commutative(), lhs, rhs)
            }
            Instruction::SetIf(condition) | Instruction::Guard { condition, .. } => self.condition(condition),
            Instruction::Select { condition, if_true, if_false } => {
                self.condition(condition);
                self.operands(false, if_true, if_false);
            }
            // Making a pointer again is cheaper than spilling it.
            Instruction::CallHelper { .. } | Instruction::CallCode { .. } => self.pointers.clear(),
            _ => {}
        }
        Ok(Operation::Plain(instruction))
    }

    /// Only the right operand can be an immediate.
    fn operands(&mut self, can_swap: bool, lhs: &mut Value, rhs: &mut Value) {
        if can_swap && self.function.as_constant(*lhs).is_some() {
            core::mem::swap(lhs, rhs);
        }
        self.share(lhs);
        self.share(rhs);
    }

    fn condition(&mut self, condition: &mut Condition) {
        if self.function.as_constant(condition.lhs).is_some() {
            *condition = condition.swapped();
        }
        self.operands(false, &mut condition.lhs, &mut condition.rhs);
    }

    fn share(&mut self, value: &mut Value) {
        if let Some(constant) = self.function.as_constant(*value) {
            let key = (self.function.type_of(*value) as u8, constant.bits, constant.needs_blinding());
            *value = *self.constants.entry(key).or_insert(*value);
        }
    }

    /// Cold code has no pointers, so that it keeps none alive in hot code.
    fn place(&mut self, access: Access, address: Address) -> Result<Place, Declined> {
        let address = simplify(self.function, address);
        let is_fixed = address.operands().next().is_none();
        if self.is_cold
            || address.space != Space::Heap
            || (is_fixed && format_of(access)?.reaches(address.offset))
        {
            return Ok(Place::Address(address));
        }
        let start = Address { offset: if is_fixed { address.offset & PAGE_MASK } else { 0 }, ..address };
        let offset = address.offset - start.offset;
        let key = (start.base, start.index.map(|(index, scale)| (index, scale as u8)), start.offset);
        match self.pointers.get(&key) {
            Some(&(pointer, made)) if self.selection.dominators.dominates(made, self.here) => {
                Ok(Place::Pointer(pointer, offset))
            }
            // With no offset, the access can add Heap by itself.
            _ if address.offset == 0 => Ok(Place::Address(address)),
            _ => {
                let pointer = self.function.parameter(self.unreachable, Type::I64);
                self.push(Operation::Pointer(start), pointer);
                self.pointers.insert(key, (pointer, self.here));
                Ok(Place::Pointer(pointer, offset))
            }
        }
    }
}
