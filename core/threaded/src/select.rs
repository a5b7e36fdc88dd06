//! Chooses an operation for each instruction, and describes it to the register allocator.
//!
//! A register is only a slot here, so the allocator's work is to reuse slots, to give a loop's
//! parameter the slot of its argument, and to load constants before loops. Some instructions take no
//! operation of their own: a half or a bit cast is a view of its operand's slot, and a pack or a load
//! can become part of its user.

use alloc::vec::Vec;
use core::ops::Range;

use ferrite_js_mir::regalloc::{Need, Output, Program, Reuse, Step};
use ferrite_js_mir::{
    Access, Address, Block, Condition, Function, Helper, Instruction, Schedule, Space, Terminator, Type,
    UnaryOp, Value,
};

use crate::machine::{HIGH_HALF, LOW_HALF, ZERO_SLOT};
use crate::opcodes::{self, Form, Opcode, PlaceForm, opcode};
use crate::operands::{FrameOffset, StackPointer};
use crate::operations::{
    Argument, Assign, CallCode, CallHelper, CountDown, Exit, InvalidationPoint, MoveFrame, Switch,
};

/// An operand whose bits may not be known until registers are allocated.
#[derive(Clone, Copy)]
pub enum Operand {
    Bits(u32),
    WideBits(u64),
    Helper(Helper),
    /// This many bytes into a value's slot.
    Slot(Value, u32),
    Result,
    /// The target of the step's edge with this number.
    Edge(usize),
    /// The same, but unset until the code is invalidated.
    InvalidationEdge,
}

pub enum Action {
    Run(Opcode),
    /// The step's only edge.
    Jump,
    /// The operations that jump if a condition holds and if it does not. Their operands lack the target.
    Branch {
        if_true: Opcode,
        if_false: Opcode,
    },
}

pub struct Selected {
    pub step: Step,
    pub action: Action,
    pub operands: Range<usize>,
}

#[derive(Default)]
pub struct Selection {
    /// The part of `steps` for each block of the schedule.
    pub blocks: Vec<Range<usize>>,
    pub steps: Vec<Selected>,
    pub operands: Vec<Operand>,
}

/// How an instruction's result is made.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Making {
    /// By an operation of its own.
    Alone,
    /// By each of its users.
    Inside,
}

struct Selector<'a> {
    function: &'a Function,
    program: &'a mut Program,
    selection: Selection,
    making: Vec<Making>,
}

/// Gives `None` for an instruction that this crate does not know.
pub fn select(function: &Function, schedule: &Schedule, program: &mut Program) -> Option<Selection> {
    program.clear(function);
    let making = decide_making(function, schedule);
    let mut selector = Selector { function, program, selection: Selection::default(), making };
    for &block in schedule.blocks() {
        selector.program.start_block(block, schedule.is_cold(block));
        let start = selector.selection.steps.len();
        for value in function.instructions(block) {
            if schedule.is_needed(function, value) && selector.making[value.index()] == Making::Alone {
                selector.instruction(value)?;
            }
        }
        selector.terminator(function.terminator(block)?)?;
        selector.selection.blocks.push(start..selector.selection.steps.len());
    }
    Some(selector.selection)
}

/// The operand that an instruction only looks at differently, and how far into its slot.
fn view(instruction: &Instruction) -> Option<(Value, u32)> {
    match *instruction {
        Instruction::Unary { op: UnaryOp::Low, operand } => Some((operand, LOW_HALF)),
        Instruction::Unary { op: UnaryOp::High, operand } => Some((operand, HIGH_HALF)),
        Instruction::Unary { op: UnaryOp::FloatToBits | UnaryOp::BitsToFloat, operand } => Some((operand, 0)),
        _ => None,
    }
}

fn decide_making(function: &Function, schedule: &Schedule) -> Vec<Making> {
    let mut making = alloc::vec![Making::Alone; function.value_count()];
    // How many uses of each value could take it in packed form, and whether it is copied as a whole slot.
    let mut uses = alloc::vec![(0, false); function.value_count()];
    let mut foldable_loads = Vec::new();
    for &block in schedule.blocks() {
        foldable_loads.clear();
        let mut fold = |condition: Condition, foldable_loads: &[Value]| {
            let foldable = [condition, condition.swapped()].into_iter().find(|condition| {
                let is_byte = matches!(
                    function.instruction(condition.lhs),
                    Instruction::Load { access: Access::U8, .. }
                );
                foldable_loads.contains(&condition.lhs)
                    && (!is_byte || function.as_constant(condition.rhs).is_some())
            });
            foldable.into_iter().for_each(|condition| making[condition.lhs.index()] = Making::Inside);
        };
        for value in function.instructions(block) {
            let instruction = function.instruction(value);
            match *instruction {
                Instruction::Load { access: Access::I32 | Access::U8, address }
                    if schedule.use_count(value) == 1
                        && place_form(function, address).0 == PlaceForm::Field =>
                {
                    foldable_loads.push(value);
                }
                Instruction::Guard { condition, .. } => fold(condition, &foldable_loads),
                Instruction::Store { value, .. } => uses[value.index()].0 += 1,
                Instruction::Select { if_true, if_false, .. } if function.type_of(value) == Type::I32 => {
                    [if_true, if_false].into_iter().for_each(|arm| uses[arm.index()].1 = true);
                }
                _ => {}
            }
            if instruction.changes_state() {
                foldable_loads.clear();
            }
        }
        match function.terminator(block) {
            Some(&Terminator::Branch { condition, .. }) => fold(condition, &foldable_loads),
            Some(&Terminator::Return(value)) => uses[value.index()].0 += 1,
            Some(&Terminator::Jump { arguments, .. }) => {
                function.values(arguments).iter().for_each(|value| uses[value.index()].1 = true);
            }
            _ => {}
        }
    }
    for value in schedule.blocks().iter().flat_map(|&block| function.instructions(block)) {
        let (instruction, (packed_uses, is_copied)) = (function.instruction(value), uses[value.index()]);
        let is_inside = match instruction {
            Instruction::Pack { .. } => packed_uses == schedule.use_count(value),
            _ => view(instruction).is_some() && !is_copied,
        };
        if is_inside {
            making[value.index()] = Making::Inside;
        }
    }
    making
}

/// An address's form, and the address with its constants moved into its offset.
fn place_form(function: &Function, mut address: Address) -> (PlaceForm, Address) {
    let moved = |offset: i32, value, scale: i32| {
        offset.checked_add(i32::try_from(function.as_constant(value)?.bits).ok()?.checked_mul(scale)?)
    };
    if let Some(offset) = address.base.and_then(|base| moved(address.offset, base, 1)) {
        address = Address { base: None, offset, ..address };
    }
    if let Some(offset) = address.index.and_then(|(index, scale)| moved(address.offset, index, scale as i32))
    {
        address = Address { index: None, offset, ..address };
    }
    let form = match (address.space, address.base, address.index) {
        (Space::Heap, None, None) => PlaceForm::InHeap,
        (Space::Frame, None, None) => PlaceForm::InFrame,
        (Space::Context, None, None) => PlaceForm::InContext,
        (Space::Heap, Some(_), None) => PlaceForm::Field,
        (Space::Heap, ..) => PlaceForm::Element,
        _ => PlaceForm::Elsewhere,
    };
    (form, address)
}

/// Operands. Each method adds the words of one part of an operation.
impl Selector<'_> {
    fn push(&mut self, operand: Operand) {
        self.selection.operands.push(operand);
    }

    fn bits(&mut self, bits: u32) {
        self.push(Operand::Bits(bits));
    }

    fn is_inside(&self, value: Value) -> bool {
        self.making[value.index()] == Making::Inside
    }

    fn is_constant(&self, value: Value) -> bool {
        self.function.as_constant(value).is_some()
    }

    /// A value in a slot.
    fn slot(&mut self, value: Value) -> Form {
        match view(self.function.instruction(value)).filter(|_| self.is_inside(value)) {
            Some((operand, offset)) => self.part_of_slot(operand, offset),
            None if self.function.type_of(value) == Type::I32 => self.part_of_slot(value, LOW_HALF),
            None => self.part_of_slot(value, 0),
        }
        if self.function.type_of(value) == Type::I32 { Form::Word } else { Form::Whole }
    }

    fn part_of_slot(&mut self, mut value: Value, offset: u32) {
        while let Some((operand, _)) =
            view(self.function.instruction(value)).filter(|_| self.is_inside(value))
        {
            value = operand;
        }
        let need = if self.is_constant(value) { Need::Register } else { Need::Anywhere };
        self.program.operand(value, need, Reuse::IfRestored);
        self.push(Operand::Slot(value, offset));
    }

    /// An I32 constant, or a value in a slot.
    fn slot_or_word(&mut self, value: Value) -> Form {
        match self.function.as_constant(value) {
            Some(constant) if self.function.type_of(value) == Type::I32 => {
                self.bits(constant.bits as u32);
                Form::Imm
            }
            _ => self.slot(value),
        }
    }

    /// Any constant, a pack, or a value in a slot.
    fn input(&mut self, value: Value) -> Form {
        match *self.function.instruction(value) {
            Instruction::Constant(constant) if self.function.type_of(value) != Type::I32 => {
                self.push(Operand::WideBits(constant.bits));
                Form::WideImm
            }
            Instruction::Pack { high, low } if self.is_inside(value) => self.packed(high, low),
            _ => self.slot_or_word(value),
        }
    }

    fn packed(&mut self, high: u32, low: Value) -> Form {
        self.bits(high);
        self.slot(low);
        Form::Packed
    }

    fn place(&mut self, address: Address) -> PlaceForm {
        let (form, Address { space, base, index, offset }) = place_form(self.function, address);
        let slot_or_zero = |this: &mut Self, value: Option<Value>| match value {
            Some(value) => _ = this.slot(value),
            None => this.bits(ZERO_SLOT),
        };
        if form == PlaceForm::Elsewhere {
            self.bits((space == Space::Frame).into());
        }
        if base.is_some() || index.is_some() {
            slot_or_zero(self, base);
        }
        self.bits(offset as u32);
        if matches!(form, PlaceForm::Element | PlaceForm::Elsewhere) {
            slot_or_zero(self, index.map(|(index, _)| index));
            self.bits(index.map_or(0, |(_, scale)| scale as u32));
        }
        form
    }

    /// Both sides of a condition, which may be turned round.
    fn condition(&mut self, mut condition: Condition) -> (Condition, Form, Form) {
        let folded_load = |value| match *self.function.instruction(value) {
            Instruction::Load { access, address } if self.is_inside(value) => Some((access, address)),
            _ => None,
        };
        if self.is_constant(condition.lhs) || folded_load(condition.rhs).is_some() {
            condition = condition.swapped();
        }
        let lhs = match folded_load(condition.lhs) {
            Some((access, address)) => Form::Load(access, self.place(address)),
            None => self.slot(condition.lhs),
        };
        (condition, lhs, self.slot_or_word(condition.rhs))
    }

    fn side_edge(&mut self, target: Block) {
        self.program.edge(target);
        self.push(Operand::Edge(0));
    }

    fn argument(&mut self, value: Option<Value>) {
        let small = value.map_or(Some(0), |value| u32::try_from(self.function.as_constant(value)?.bits).ok());
        match (small, value) {
            (None, Some(value)) => {
                let is_word = self.function.type_of(value) == Type::I32;
                self.bits(if is_word { Argument::Word } else { Argument::Whole } as u32);
                self.slot(value);
            }
            _ => [Argument::Imm as u32, small.unwrap_or(0)].into_iter().for_each(|bits| self.bits(bits)),
        }
    }
}

/// Steps.
impl Selector<'_> {
    fn record(&mut self, step: Step, action: Action) {
        let start = self.selection.steps.last().map_or(0, |previous| previous.operands.end);
        self.selection.steps.push(Selected { step, action, operands: start..self.selection.operands.len() });
    }

    fn instruction(&mut self, value: Value) -> Option<()> {
        let opcode = self.operation(self.function.instruction(value))?;
        let result = self.function.result_type(value).map(|_| value);
        if result.is_some() {
            self.push(Operand::Result);
        }
        let step = self.program.finish_step(Output { result, ..Output::default() });
        self.record(step, Action::Run(opcode));
        Some(())
    }

    fn operation(&mut self, instruction: &Instruction) -> Option<Opcode> {
        if let Some((operand, offset)) = view(instruction) {
            let is_half = matches!(instruction, Instruction::Unary { op: UnaryOp::Low | UnaryOp::High, .. });
            self.part_of_slot(operand, offset);
            return opcodes::copy(if is_half { Form::Word } else { Form::Whole });
        }
        match *instruction {
            Instruction::Unary { op, operand } => {
                self.slot(operand);
                opcodes::unary(op, self.function.type_of(operand))
            }
            Instruction::Binary { op, lhs, rhs } => {
                let (lhs, rhs) = self.constant_last(op.is_commutative(), lhs, rhs);
                let lhs = self.slot(lhs);
                opcodes::binary(op, lhs, if op.is_float() { self.input(rhs) } else { self.slot_or_word(rhs) })
            }
            Instruction::Checked { op, lhs, rhs, overflow } => {
                let (lhs, rhs) = self.constant_last(op.wrapping().is_commutative(), lhs, rhs);
                self.slot(lhs);
                let rhs = self.slot_or_word(rhs);
                self.side_edge(overflow);
                opcodes::checked(op, rhs)
            }
            Instruction::Pack { high, low } => opcodes::copy(self.packed(high, low)),
            Instruction::Load { access, address } => opcodes::copy(Form::Load(access, self.place(address))),
            Instruction::Store { access, address, value } => {
                let place = self.place(address);
                let value = if access == Access::F32 { self.slot(value) } else { self.input(value) };
                opcodes::store(access, place, value)
            }
            Instruction::SetIf(condition) => {
                let (condition, lhs, rhs) = self.condition(condition);
                opcodes::set_if(condition.kind, lhs, rhs)
            }
            Instruction::Select { condition, if_true, if_false } => {
                let (condition, lhs, rhs) = self.condition(condition);
                [if_true, if_false].into_iter().for_each(|value| self.part_of_slot(value, 0));
                opcodes::select(condition.kind, lhs, rhs)
            }
            Instruction::Guard { condition, otherwise } => {
                let (condition, lhs, rhs) = self.condition(condition);
                self.side_edge(otherwise);
                opcodes::jump_if(condition.kind.negated(), lhs, rhs)
            }
            Instruction::CountDown { offset, amount, otherwise } => {
                [offset, amount].into_iter().for_each(|bits| self.bits(bits as u32));
                self.side_edge(otherwise);
                Some(opcode::<CountDown>())
            }
            Instruction::InvalidationPoint { otherwise } => {
                self.program.edge(otherwise);
                self.push(Operand::InvalidationEdge);
                Some(opcode::<InvalidationPoint>())
            }
            Instruction::FrameOffset => Some(opcode::<Assign<FrameOffset>>()),
            Instruction::StackPointer => Some(opcode::<Assign<StackPointer>>()),
            Instruction::MoveFrame(bytes) => {
                self.slot(bytes);
                Some(opcode::<MoveFrame>())
            }
            Instruction::CallHelper { helper, arguments } => {
                self.push(Operand::Helper(helper));
                (0..4).for_each(|index| self.argument(self.function.values(arguments).get(index).copied()));
                Some(opcode::<CallHelper>())
            }
            Instruction::CallCode { target, frame_delta } => {
                self.slot(target);
                self.bits(frame_delta as u32);
                Some(opcode::<CallCode>())
            }
            _ => None,
        }
    }

    fn constant_last(&self, can_swap: bool, lhs: Value, rhs: Value) -> (Value, Value) {
        if can_swap && self.is_constant(lhs) { (rhs, lhs) } else { (lhs, rhs) }
    }

    fn terminator(&mut self, terminator: &Terminator) -> Option<()> {
        let action = match *terminator {
            Terminator::Jump { target, arguments } => {
                let step = self.program.jump(self.function, target, self.function.values(arguments));
                self.record(step, Action::Jump);
                return Some(());
            }
            Terminator::Branch { condition, .. } => {
                let (Condition { kind, .. }, lhs, rhs) = self.condition(condition);
                Action::Branch {
                    if_true: opcodes::jump_if(kind, lhs, rhs)?,
                    if_false: opcodes::jump_if(kind.negated(), lhs, rhs)?,
                }
            }
            Terminator::Switch { index, table, .. } => {
                let count = self.function.table(table).len();
                self.slot(index);
                self.bits(count as u32);
                (0..=count).for_each(|edge| self.push(Operand::Edge(edge)));
                Action::Run(opcode::<Switch>())
            }
            Terminator::Return(value) => Action::Run(opcodes::ret(self.input(value))?),
            Terminator::Exit(token) => {
                self.bits(token);
                Action::Run(opcode::<Exit>())
            }
            _ => return None,
        };
        terminator.for_each_successor(self.function, |successor| self.program.edge(successor));
        let step = self.program.finish_step(Output::default());
        self.record(step, action);
        Some(())
    }
}
