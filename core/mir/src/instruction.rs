//! The operations of the machine IR, and what each one means.
//!
//! A float operation whose result is NaN gives the platform's default NaN or one of its operands,
//! made quiet. Which of them is unspecified.

use crate::{
    Access, Address, Block, BlockList, Condition, Constant, Function, Helper, Type, Value, ValueList,
};

/// An operation on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum UnaryOp {
    /// Wrapping integer negation.
    Neg,
    /// Bitwise complement.
    Not,
    /// The number of leading zero bits, in the operand's type; its width for zero.
    CountLeadingZeros,
    /// An unsigned I32 as an I64.
    ZeroExtend,
    /// A signed I32 as an I64.
    SignExtend,
    /// The lower half of an I64, as an I32.
    Low,
    /// The upper half of an I64, as an I32.
    High,
    /// Flips the sign bit of an F64.
    FloatNeg,
    /// Clears the sign bit of an F64.
    FloatAbs,
    /// The square root of an F64.
    FloatSqrt,
    /// A signed I32 or I64 as the nearest F64.
    IntToFloat,
    /// An F64 rounded towards zero, as an I64. For NaN or out of range it is any I64, since processors differ.
    Truncate,
    /// The bits of an F64, as an I64.
    FloatToBits,
    /// The F64 with the bits of an I64.
    BitsToFloat,
    /// An F64 rounded towards zero, modulo 2^32, as an I32; 0 for NaN and the infinities.
    ToInt32,
    /// An F64 rounded down to a whole F64. Like the next two, it keeps the sign, also of a zero result.
    FloatFloor,
    /// An F64 rounded up to a whole F64.
    FloatCeil,
    /// An F64 rounded towards zero to a whole F64.
    FloatTrunc,
}

impl UnaryOp {
    /// Whether it takes an operand of this type.
    pub fn accepts(self, operand: Type) -> bool {
        match self {
            Self::Neg | Self::Not | Self::CountLeadingZeros | Self::IntToFloat => operand != Type::F64,
            Self::ZeroExtend | Self::SignExtend => operand == Type::I32,
            Self::Low | Self::High | Self::BitsToFloat => operand == Type::I64,
            Self::FloatNeg
            | Self::FloatAbs
            | Self::FloatSqrt
            | Self::FloatFloor
            | Self::FloatCeil
            | Self::FloatTrunc
            | Self::Truncate
            | Self::ToInt32
            | Self::FloatToBits => operand == Type::F64,
        }
    }

    /// The type of its result.
    pub fn result_type(self, operand: Type) -> Type {
        match self {
            Self::Low | Self::High | Self::ToInt32 => Type::I32,
            Self::ZeroExtend | Self::SignExtend | Self::Truncate | Self::FloatToBits => Type::I64,
            Self::IntToFloat | Self::BitsToFloat => Type::F64,
            _ => operand,
        }
    }
}

/// An operation on two values. The result has the left one's type; so has the right one, except
/// that a shift's count is always an I32. Integer arithmetic wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BinaryOp {
    /// Integer addition.
    Add,
    /// Integer subtraction.
    Sub,
    /// Integer multiplication.
    Mul,
    /// Signed division, towards zero. The divisor must not be 0, nor -1 with the least dividend.
    Div,
    /// The remainder of [`Div`](Self::Div), with the dividend's sign and the same exclusions.
    Rem,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// Left shift, by the count modulo the width.
    Shl,
    /// Unsigned right shift, by the count modulo the width.
    Shr,
    /// Signed right shift, by the count modulo the width.
    Sar,
    /// F64 addition.
    FloatAdd,
    /// F64 subtraction.
    FloatSub,
    /// F64 multiplication.
    FloatMul,
    /// F64 division.
    FloatDiv,
}

impl BinaryOp {
    /// Whether it works on F64s.
    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::FloatAdd | Self::FloatSub | Self::FloatMul | Self::FloatDiv)
    }

    /// Whether its right operand is a shift count.
    #[inline]
    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr | Self::Sar)
    }

    /// Whether its operands can be exchanged.
    #[inline]
    pub fn is_commutative(self) -> bool {
        matches!(
            self,
            Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor | Self::FloatAdd | Self::FloatMul
        )
    }
}

/// Signed I32 arithmetic that detects overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CheckedOp {
    /// Addition.
    Add,
    /// Subtraction.
    Sub,
    /// Multiplication.
    Mul,
}

impl CheckedOp {
    /// The same operation without the check.
    #[inline]
    pub fn wrapping(self) -> BinaryOp {
        match self {
            Self::Add => BinaryOp::Add,
            Self::Sub => BinaryOp::Sub,
            Self::Mul => BinaryOp::Mul,
        }
    }
}

/// What defines a [`Value`].
///
/// Some instructions can leave their block for a *side block*. It has no parameters, can be shared,
/// and can use any value defined before every instruction that leaves for it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Instruction {
    /// A constant. It is in no block's list of instructions.
    Constant(Constant),
    /// A parameter of this block. It is in no block's list of instructions.
    Parameter(Block),
    /// An operation on one value.
    Unary {
        /// The operation.
        op: UnaryOp,
        /// Its operand.
        operand: Value,
    },
    /// An operation on two values.
    Binary {
        /// The operation.
        op: BinaryOp,
        /// The left operand.
        lhs: Value,
        /// The right operand.
        rhs: Value,
    },
    /// I32 arithmetic that leaves on overflow, with its operands intact and no result.
    Checked {
        /// The operation.
        op: CheckedOp,
        /// The left operand.
        lhs: Value,
        /// The right operand.
        rhs: Value,
        /// The side block.
        overflow: Block,
    },
    /// An I64 made of two halves.
    Pack {
        /// The upper half.
        high: u32,
        /// The lower half, an I32.
        low: Value,
    },
    /// Reads memory. It is dropped if its result is unused.
    Load {
        /// The format in memory.
        access: Access,
        /// Where to read.
        address: Address,
    },
    /// Writes memory.
    Store {
        /// The format in memory.
        access: Access,
        /// Where to write.
        address: Address,
        /// What to write.
        value: Value,
    },
    /// The I32 1 if the condition holds, and otherwise 0.
    SetIf(Condition),
    /// One of two values of the same type.
    Select {
        /// What decides.
        condition: Condition,
        /// The result if it holds.
        if_true: Value,
        /// The result if it does not.
        if_false: Value,
    },
    /// Goes on if the condition holds, and otherwise leaves.
    Guard {
        /// What must hold.
        condition: Condition,
        /// The side block.
        otherwise: Block,
    },
    /// Subtracts from an `i32` in the context, wrapping, and leaves if it is then negative.
    CountDown {
        /// The counter's distance from Context.
        offset: i32,
        /// What to subtract.
        amount: i32,
        /// The side block.
        otherwise: Block,
    },
    /// Does nothing until [`Emitter::invalidate`](crate::Emitter::invalidate); after that, leaves.
    InvalidationPoint {
        /// The side block.
        otherwise: Block,
    },
    /// Frame minus Heap, as an I32.
    FrameOffset,
    /// Adds a signed I32 to Frame, for the rest of this native frame.
    MoveFrame(Value),
    /// An address at the top of the native stack, as an I64.
    StackPointer,
    /// Calls a Rust function, and gives its result as an I64.
    CallHelper {
        /// The function. It gets Context and Frame before the arguments.
        helper: Helper,
        /// Up to four integers. The helper must ignore the parameters that are left over.
        arguments: ValueList,
    },
    /// Calls compiled code, and gives what it returns as an I64: [`EXITED`](crate::EXITED) if it
    /// exited. The caller's Frame is unchanged afterwards.
    CallCode {
        /// An I64 from [`Emitter::entry`](crate::Emitter::entry).
        target: Value,
        /// The callee's Frame minus the caller's.
        frame_delta: i32,
    },
}

impl Instruction {
    /// Whether it can be dropped when its result is unused.
    #[inline]
    pub fn is_pure(&self) -> bool {
        !self.changes_state() && self.side_block().is_none()
    }

    /// Whether it can change memory or Frame, so that no load may move past it.
    #[inline]
    pub fn changes_state(&self) -> bool {
        matches!(
            self,
            Self::Store { .. }
                | Self::CountDown { .. }
                | Self::MoveFrame(_)
                | Self::CallHelper { .. }
                | Self::CallCode { .. }
        )
    }

    /// The block that it can leave for.
    #[inline]
    pub fn side_block(&self) -> Option<Block> {
        match *self {
            Self::Checked { overflow: block, .. }
            | Self::Guard { otherwise: block, .. }
            | Self::CountDown { otherwise: block, .. }
            | Self::InvalidationPoint { otherwise: block } => Some(block),
            _ => None,
        }
    }

    /// Visits each value that it reads.
    pub fn for_each_operand(&self, function: &Function, mut visit: impl FnMut(Value)) {
        match *self {
            Self::Constant(_)
            | Self::Parameter(_)
            | Self::CountDown { .. }
            | Self::InvalidationPoint { .. }
            | Self::FrameOffset
            | Self::StackPointer => {}
            Self::Unary { operand, .. }
            | Self::Pack { low: operand, .. }
            | Self::MoveFrame(operand)
            | Self::CallCode { target: operand, .. } => visit(operand),
            Self::Binary { lhs, rhs, .. }
            | Self::Checked { lhs, rhs, .. }
            | Self::SetIf(Condition { lhs, rhs, .. })
            | Self::Guard { condition: Condition { lhs, rhs, .. }, .. } => {
                [lhs, rhs].into_iter().for_each(visit)
            }
            Self::Load { address, .. } => address.operands().for_each(visit),
            Self::Store { address, value, .. } => address.operands().chain([value]).for_each(visit),
            Self::Select { condition, if_true, if_false } => {
                [condition.lhs, condition.rhs, if_true, if_false].into_iter().for_each(visit);
            }
            Self::CallHelper { arguments, .. } => function.values(arguments).iter().copied().for_each(visit),
        }
    }
}

/// How a block ends. Only a [`Jump`](Self::Jump) can go to a block that has parameters.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Terminator {
    /// Goes to a block.
    Jump {
        /// The block.
        target: Block,
        /// A value for each of its parameters.
        arguments: ValueList,
    },
    /// Goes to one of two blocks.
    Branch {
        /// What decides.
        condition: Condition,
        /// Where to go if it holds.
        if_true: Block,
        /// Where to go if it does not.
        if_false: Block,
    },
    /// Goes to a block from a table.
    Switch {
        /// An I32, taken as unsigned.
        index: Value,
        /// A block for each index from zero.
        table: BlockList,
        /// Where to go for an index past the table.
        default: Block,
    },
    /// Returns an I64 from the native frame.
    Return(Value),
    /// Stores this token and the frame's offset in the context, and returns
    /// [`EXITED`](crate::EXITED) from the native frame. Once the token is
    /// [linked](crate::Emitter::link), goes on in other code instead.
    Exit(u32),
}

impl Terminator {
    /// Visits each value that it reads.
    pub fn for_each_operand(&self, function: &Function, mut visit: impl FnMut(Value)) {
        match *self {
            Self::Jump { arguments, .. } => function.values(arguments).iter().copied().for_each(visit),
            Self::Branch { condition, .. } => [condition.lhs, condition.rhs].into_iter().for_each(visit),
            Self::Switch { index: operand, .. } | Self::Return(operand) => visit(operand),
            Self::Exit(_) => {}
        }
    }

    /// Visits each block that it can go to, in the order of its fields.
    pub fn for_each_successor(&self, function: &Function, mut visit: impl FnMut(Block)) {
        match *self {
            Self::Jump { target, .. } => visit(target),
            Self::Branch { if_true, if_false, .. } => [if_true, if_false].into_iter().for_each(visit),
            Self::Switch { table, default, .. } => {
                function.table(table).iter().copied().chain([default]).for_each(visit);
            }
            Self::Return(_) | Self::Exit(_) => {}
        }
    }
}
