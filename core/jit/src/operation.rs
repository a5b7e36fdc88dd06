//! The arithmetic instructions, as what each does to numbers.

use ferrite_js_bytecode::{Instruction, Reg};
use ferrite_js_vm::operators::Operator;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rhs {
    Register(Reg),
    Int(i32),
}

/// An arithmetic instruction, as what it does to numbers.
pub struct Operation {
    pub operator: Operator,
    pub lhs: Reg,
    pub rhs: Rhs,
    /// It is a unary operator, which never joins strings.
    pub is_numeric: bool,
    pub dst: Reg,
}

pub fn operation(instruction: Instruction) -> Option<Operation> {
    macro_rules! operators {
        ($($operator:ident $($with_int:ident)?),*; $($unary:ident = $as_operator:ident $constant:literal),*) => {
            match instruction {
                $(
                    Instruction::$operator(op) => (Operator::$operator, op.lhs, Rhs::Register(op.rhs), false, op.dst),
                    $(Instruction::$with_int(op) => (Operator::$operator, op.lhs, Rhs::Int(op.rhs), false, op.dst),)?
                )*
                $(Instruction::$unary(op) => (Operator::$as_operator, op.src, Rhs::Int($constant), true, op.dst),)*
                _ => return None,
            }
        };
    }
    let (operator, lhs, rhs, is_numeric, dst) = operators!(
        Add AddInt, Sub SubInt, Mul MulInt, Div DivInt, Rem RemInt, Pow, BitAnd BitAndInt, BitOr BitOrInt,
        BitXor BitXorInt, Shl ShlInt, Shr ShrInt, UShr UShrInt;
        Negate = Mul -1, BitNot = BitXor -1, Increment = Add 1, Decrement = Sub 1
    );
    Some(Operation { operator, lhs, rhs, is_numeric, dst })
}
