//! Building a function. Nothing is checked here: that is the verifier's job.

use crate::function::{BlockData, Node};
use crate::operand::Span;
use crate::{
    Access, Address, BinaryOp, Block, BlockList, CheckedOp, Condition, Constant, Function, Helper,
    Instruction, Terminator, Type, UnaryOp, Value, ValueList,
};

/// Blocks.
impl Function {
    /// A new, empty block.
    pub fn block(&mut self) -> Block {
        self.blocks.push(BlockData::default());
        Block(self.blocks.len() as u32 - 1)
    }

    /// A new block that seldom runs. It is placed out of line, and costs the other blocks nothing.
    pub fn cold_block(&mut self) -> Block {
        let block = self.block();
        self.mark_cold(block);
        block
    }

    /// A finished block that does nothing but [exit](Terminator::Exit) with `token`.
    pub fn exit_block(&mut self, token: u32) -> Block {
        let block = self.cold_block();
        self.blocks[block.index()].terminator = Some(Terminator::Exit(token));
        block
    }

    /// Notes that a block seldom runs.
    pub fn mark_cold(&mut self, block: Block) {
        self.blocks[block.index()].cold = true;
    }

    /// Adds a parameter to a block.
    pub fn parameter(&mut self, block: Block, ty: Type) -> Value {
        let value = self.node(Instruction::Parameter(block), Some(ty));
        let parameters = &mut self.blocks[block.index()].parameters;
        let end = self.value_lists.len();
        if parameters.range().end != end {
            self.value_lists.extend_from_within(parameters.range());
            *parameters = Span::new(end, self.value_lists.len());
        }
        self.value_lists.push(value);
        parameters.end += 1;
        value
    }

    /// Makes `block` the current block; one that was left unfinished can be taken up again.
    ///
    /// Blocks are laid out in the order in which they first become current, so start a loop's
    /// blocks one after another, and a join after the blocks that lead to it.
    pub fn switch_to(&mut self, block: Block) {
        self.current = block;
        let rank = &mut self.blocks[block.index()].rank;
        if rank.is_none() {
            *rank = Some(self.started_blocks);
            self.started_blocks += 1;
        }
    }

    /// The block that instructions are appended to.
    pub fn current_block(&self) -> Block {
        self.current
    }

    /// Whether the current block has its terminator.
    pub fn is_terminated(&self) -> bool {
        self.terminator(self.current).is_some()
    }
}

/// Constants.
impl Function {
    /// A constant of any type, from its bits. `untrusted` says that a script chose it.
    pub fn constant(&mut self, ty: Type, bits: u64, untrusted: bool) -> Value {
        let bits = if ty == Type::I32 { u64::from(bits as u32) } else { bits };
        self.node(Instruction::Constant(Constant { bits, untrusted }), Some(ty))
    }

    /// An I32 constant.
    pub fn i32(&mut self, value: i32) -> Value {
        self.u32(value as u32)
    }

    /// An I32 constant, from its bits.
    pub fn u32(&mut self, value: u32) -> Value {
        self.constant(Type::I32, value.into(), false)
    }

    /// An I64 constant.
    pub fn i64(&mut self, value: i64) -> Value {
        self.u64(value as u64)
    }

    /// An I64 constant, from its bits.
    pub fn u64(&mut self, value: u64) -> Value {
        self.constant(Type::I64, value, false)
    }

    /// An F64 constant.
    pub fn f64(&mut self, value: f64) -> Value {
        self.constant(Type::F64, value.to_bits(), false)
    }

    /// An I32 constant that a script chose.
    pub fn untrusted_i32(&mut self, value: i32) -> Value {
        self.constant(Type::I32, value as u64, true)
    }

    /// An F64 constant that a script chose.
    pub fn untrusted_f64(&mut self, value: f64) -> Value {
        self.constant(Type::F64, value.to_bits(), true)
    }
}

/// Instructions.
impl Function {
    /// Appends an [`Instruction::Unary`]. A bit cast of a constant gives a constant.
    pub fn unary(&mut self, op: UnaryOp, operand: Value) -> Value {
        let ty = op.result_type(self.type_of(operand));
        if let (UnaryOp::FloatToBits | UnaryOp::BitsToFloat, Some(constant)) = (op, self.as_constant(operand))
        {
            return self.constant(ty, constant.bits, constant.untrusted);
        }
        self.append(Instruction::Unary { op, operand }, Some(ty))
    }

    /// Appends an [`Instruction::Binary`].
    pub fn binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Value {
        self.append(Instruction::Binary { op, lhs, rhs }, self.result_type(lhs))
    }

    /// Appends an [`Instruction::Checked`].
    pub fn checked(&mut self, op: CheckedOp, lhs: Value, rhs: Value, overflow: Block) -> Value {
        self.append(Instruction::Checked { op, lhs, rhs, overflow }, Some(Type::I32))
    }

    /// Appends an [`Instruction::Pack`]. Packing a constant gives a constant.
    pub fn pack(&mut self, high: u32, low: Value) -> Value {
        match self.as_constant(low) {
            Some(low) => self.constant(Type::I64, u64::from(high) << 32 | low.bits, low.needs_blinding()),
            None => self.append(Instruction::Pack { high, low }, Some(Type::I64)),
        }
    }

    /// Appends an [`Instruction::Load`].
    pub fn load(&mut self, access: Access, address: Address) -> Value {
        self.append(Instruction::Load { access, address }, Some(access.value_type()))
    }

    /// Appends an [`Instruction::Store`].
    pub fn store(&mut self, access: Access, address: Address, value: Value) {
        self.append(Instruction::Store { access, address, value }, None);
    }

    /// Appends an [`Instruction::SetIf`].
    pub fn set_if(&mut self, condition: Condition) -> Value {
        self.append(Instruction::SetIf(condition), Some(Type::I32))
    }

    /// Appends an [`Instruction::Select`].
    pub fn select(&mut self, condition: Condition, if_true: Value, if_false: Value) -> Value {
        self.append(Instruction::Select { condition, if_true, if_false }, self.result_type(if_true))
    }

    /// Appends an [`Instruction::Guard`].
    pub fn guard(&mut self, condition: Condition, otherwise: Block) {
        self.append(Instruction::Guard { condition, otherwise }, None);
    }

    /// Appends an [`Instruction::CountDown`].
    pub fn count_down(&mut self, offset: i32, amount: i32, otherwise: Block) {
        self.append(Instruction::CountDown { offset, amount, otherwise }, None);
    }

    /// Appends an [`Instruction::InvalidationPoint`].
    pub fn invalidation_point(&mut self, otherwise: Block) {
        self.append(Instruction::InvalidationPoint { otherwise }, None);
    }

    /// Appends an [`Instruction::FrameOffset`].
    pub fn frame_offset(&mut self) -> Value {
        self.append(Instruction::FrameOffset, Some(Type::I32))
    }

    /// Appends an [`Instruction::MoveFrame`].
    pub fn move_frame(&mut self, bytes: Value) {
        self.append(Instruction::MoveFrame(bytes), None);
    }

    /// Appends an [`Instruction::StackPointer`].
    pub fn stack_pointer(&mut self) -> Value {
        self.append(Instruction::StackPointer, Some(Type::I64))
    }

    /// Appends an [`Instruction::CallHelper`].
    pub fn call_helper(&mut self, helper: Helper, arguments: &[Value]) -> Value {
        let arguments = self.value_list(arguments);
        self.append(Instruction::CallHelper { helper, arguments }, Some(Type::I64))
    }

    /// Appends an [`Instruction::CallCode`].
    pub fn call_code(&mut self, target: Value, frame_delta: i32) -> Value {
        self.append(Instruction::CallCode { target, frame_delta }, Some(Type::I64))
    }
}

/// Terminators.
impl Function {
    /// Ends the current block with a [`Terminator::Jump`].
    pub fn jump(&mut self, target: Block, arguments: &[Value]) {
        let arguments = self.value_list(arguments);
        self.terminate(Terminator::Jump { target, arguments });
    }

    /// Ends the current block with a [`Terminator::Branch`].
    pub fn branch(&mut self, condition: Condition, if_true: Block, if_false: Block) {
        self.terminate(Terminator::Branch { condition, if_true, if_false });
    }

    /// Ends the current block with a [`Terminator::Switch`].
    pub fn switch(&mut self, index: Value, table: &[Block], default: Block) {
        let start = self.block_lists.len();
        self.block_lists.extend_from_slice(table);
        let table = BlockList(Span::new(start, self.block_lists.len()));
        self.terminate(Terminator::Switch { index, table, default });
    }

    /// Ends the current block with a [`Terminator::Return`].
    pub fn ret(&mut self, value: Value) {
        self.terminate(Terminator::Return(value));
    }

    /// Ends the current block with a [`Terminator::Exit`].
    pub fn exit(&mut self, token: u32) {
        self.terminate(Terminator::Exit(token));
    }
}

impl Function {
    fn node(&mut self, instruction: Instruction, result: Option<Type>) -> Value {
        self.nodes.push(Node { instruction, result, next: None });
        Value(self.nodes.len() as u32 - 1)
    }

    fn append(&mut self, instruction: Instruction, result: Option<Type>) -> Value {
        debug_assert!(!self.is_terminated(), "{} is already terminated", self.current);
        let value = self.node(instruction, result);
        let block = &mut self.blocks[self.current.index()];
        match block.last.replace(value) {
            Some(previous) => self.nodes[previous.index()].next = Some(value),
            None => block.first = Some(value),
        }
        value
    }

    fn terminate(&mut self, terminator: Terminator) {
        debug_assert!(!self.is_terminated(), "{} is already terminated", self.current);
        self.blocks[self.current.index()].terminator = Some(terminator);
    }

    fn value_list(&mut self, values: &[Value]) -> ValueList {
        let start = self.value_lists.len();
        self.value_lists.extend_from_slice(values);
        ValueList(Span::new(start, self.value_lists.len()))
    }
}
