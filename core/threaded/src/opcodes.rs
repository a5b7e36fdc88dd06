//! Finds the operation, which is a type, for forms that are known only at run time.
//!
//! Every combination that is listed here becomes a handler, so each list is as short as speed allows.

use core::any::TypeId;

use ferrite_js_mir::{Access, BinaryOp, CheckedOp, Comparison, Type, UnaryOp};

use crate::arithmetic::*;
use crate::machine::{Handler, Operation, handler};
use crate::operands::*;
use crate::operations::*;

/// An operation, as a value.
pub struct Descriptor {
    pub handler: Handler,
    /// Unlike a function's address, this tells operations apart for certain.
    pub identity: TypeId,
    #[cfg(feature = "disassemble")]
    pub name: fn() -> &'static str,
}

pub type Opcode = &'static Descriptor;

pub const fn opcode<O: Operation>() -> Opcode {
    const {
        &Descriptor {
            handler: handler::<O>,
            identity: TypeId::of::<O>(),
            #[cfg(feature = "disassemble")]
            name: core::any::type_name::<O>,
        }
    }
}

/// Which [`Place`] an address is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PlaceForm {
    InHeap,
    InFrame,
    InContext,
    Field,
    Element,
    Elsewhere,
}

/// Which [`Input`] a value is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Word,
    Whole,
    Imm,
    WideImm,
    Packed,
    Load(Access, PlaceForm),
}

/// Matches a value, and evaluates the body with the name standing for that arm's type. It is `None`
/// if no arm matches.
macro_rules! choose {
    ($name:ident = $value:expr => { $($pattern:pat => $type:ty),* $(,)? } in $body:expr) => {
        match Some($value) {
            $(Some($pattern) => {
                type $name = $type;
                $body
            })*
            _ => None,
        }
    };
}

macro_rules! choose_place {
    ($name:ident = $form:ident in $body:expr) => {
        choose!($name = $form => {
            PlaceForm::InHeap => InHeap,
            PlaceForm::InFrame => InFrame,
            PlaceForm::InContext => InContext,
            PlaceForm::Field => Field,
            PlaceForm::Element => Element,
            PlaceForm::Elsewhere => Elsewhere,
        } in $body)
    };
}

macro_rules! choose_word {
    ($name:ident = $form:ident in $body:expr) => {
        choose!($name = $form => { Form::Word => Word, Form::Imm => Imm } in $body)
    };
}

macro_rules! choose_integer_test {
    ($name:ident = $kind:ident, $less:ty, $greater:ty, in $body:expr) => {
        choose!($name = $kind => {
            Comparison::Equal => Same,
            Comparison::NotEqual => Not<Same>,
            Comparison::Less => $less,
            Comparison::GreaterOrEqual => Not<$less>,
            Comparison::Greater => $greater,
            Comparison::LessOrEqual => Not<$greater>,
            Comparison::Below => Below,
            Comparison::AboveOrEqual => Not<Below>,
            Comparison::Above => Above,
            Comparison::BelowOrEqual => Not<Above>,
            Comparison::NoBits => NoBits,
            Comparison::AnyBits => Not<NoBits>,
        } in $body)
    };
}

/// The operation `$user<C>`, for a condition `C` on values in slots or on an I32 constant.
macro_rules! with_condition {
    ($user:ident, $kind:ident, $lhs:ident, $rhs:ident) => {
        match $lhs {
            Form::Word => choose_integer_test!(T = $kind, Less32, Greater32, in
                choose_word!(R = $rhs in Some(opcode::<$user<Binary<T, Word, R>>>()))),
            _ if !$kind.is_float() => choose_integer_test!(T = $kind, Less64, Greater64, in
                Some(opcode::<$user<Binary<T, Whole, Whole>>>())),
            _ => choose!(T = $kind => {
                Comparison::FloatEqual => FloatEqual,
                Comparison::FloatNotEqual => Not<FloatEqual>,
                Comparison::FloatLess => FloatLess,
                Comparison::FloatNotLess => Not<FloatLess>,
                Comparison::FloatLessOrEqual => FloatLessOrEqual,
                Comparison::FloatNotLessOrEqual => Not<FloatLessOrEqual>,
                Comparison::FloatGreater => FloatGreater,
                Comparison::FloatNotGreater => Not<FloatGreater>,
                Comparison::FloatGreaterOrEqual => FloatGreaterOrEqual,
                Comparison::FloatNotGreaterOrEqual => Not<FloatGreaterOrEqual>,
                Comparison::FloatLessOrGreater => FloatLessOrGreater,
                Comparison::FloatEqualOrUnordered => Not<FloatLessOrGreater>,
                Comparison::FloatOrdered => FloatOrdered,
                Comparison::FloatUnordered => Not<FloatOrdered>,
            } in Some(opcode::<$user<Binary<T, Whole, Whole>>>())),
        }
    };
}

pub fn set_if(kind: Comparison, lhs: Form, rhs: Form) -> Option<Opcode> {
    with_condition!(Assign, kind, lhs, rhs)
}

pub fn select(kind: Comparison, lhs: Form, rhs: Form) -> Option<Opcode> {
    with_condition!(Select, kind, lhs, rhs)
}

/// A jump can also test a field, without a slot in between.
pub fn jump_if(kind: Comparison, lhs: Form, rhs: Form) -> Option<Opcode> {
    let Form::Load(access, place) = lhs else { return with_condition!(JumpIf, kind, lhs, rhs) };
    choose_integer_test!(T = kind, Less32, Greater32, in choose!(C = (access, place, rhs) => {
        (Access::I32, PlaceForm::Field, Form::Imm) => Binary<T, Load<U32, Field>, Imm>,
        (Access::I32, PlaceForm::Field, Form::Word) => Binary<T, Load<U32, Field>, Word>,
        (Access::U8, PlaceForm::Field, Form::Imm) => Binary<T, Load<U8, Field>, Imm>,
    } in Some(opcode::<JumpIf<C>>())))
}

pub fn copy(from: Form) -> Option<Opcode> {
    if let Form::Load(access, place) = from {
        return choose_place!(P = place in choose!(F = access => {
            Access::U8 => U8,
            Access::I8 => I8,
            Access::U16 => U16,
            Access::I16 => I16,
            Access::I32 => U32,
            Access::I64 | Access::F64 => U64,
            Access::F32 => F32,
        } in Some(opcode::<Assign<Load<F, P>>>())));
    }
    choose!(V = from => {
        Form::Word => Word,
        Form::Whole => Whole,
        Form::Imm => Imm,
        Form::WideImm => WideImm,
        Form::Packed => Packed,
    } in Some(opcode::<Assign<V>>()))
}

pub fn store(access: Access, place: PlaceForm, value: Form) -> Option<Opcode> {
    choose_place!(P = place in choose!(O = (access, value) => {
        (Access::U8 | Access::I8, Form::Word) => Store<U8, P, Word>,
        (Access::U8 | Access::I8, Form::Imm) => Store<U8, P, Imm>,
        (Access::U16 | Access::I16, Form::Word) => Store<U16, P, Word>,
        (Access::U16 | Access::I16, Form::Imm) => Store<U16, P, Imm>,
        (Access::I32, Form::Word) => Store<U32, P, Word>,
        (Access::I32, Form::Imm) => Store<U32, P, Imm>,
        (Access::I64 | Access::F64, Form::Whole) => Store<U64, P, Whole>,
        (Access::I64 | Access::F64, Form::WideImm) => Store<U64, P, WideImm>,
        (Access::I64 | Access::F64, Form::Packed) => Store<U64, P, Packed>,
        (Access::F32, Form::Whole) => Store<F32, P, Whole>,
    } in Some(opcode::<O>())))
}

pub fn ret(value: Form) -> Option<Opcode> {
    choose!(V = value => { Form::Whole => Whole, Form::WideImm => WideImm, Form::Packed => Packed }
        in Some(opcode::<Return<V>>()))
}

pub fn unary(op: UnaryOp, operand: Type) -> Option<Opcode> {
    choose!(V = (op, operand) => {
        (UnaryOp::Neg, Type::I32) => Unary<Neg32, Word>,
        (UnaryOp::Neg, _) => Unary<Neg64, Whole>,
        (UnaryOp::Not, Type::I32) => Unary<Not32, Word>,
        (UnaryOp::Not, _) => Unary<Not64, Whole>,
        (UnaryOp::CountLeadingZeros, Type::I32) => Unary<LeadingZeros32, Word>,
        (UnaryOp::CountLeadingZeros, _) => Unary<LeadingZeros64, Whole>,
        (UnaryOp::IntToFloat, Type::I32) => Unary<ToFloat32, Word>,
        (UnaryOp::IntToFloat, _) => Unary<ToFloat64, Whole>,
        (UnaryOp::ZeroExtend, _) => Word,
        (UnaryOp::SignExtend, _) => Unary<SignExtend, Word>,
        (UnaryOp::FloatNeg, _) => Unary<FloatNeg, Whole>,
        (UnaryOp::FloatAbs, _) => Unary<FloatAbs, Whole>,
        (UnaryOp::FloatSqrt, _) => Unary<FloatSqrt, Whole>,
        (UnaryOp::Truncate, _) => Unary<Truncate, Whole>,
        (UnaryOp::ToInt32, _) => Unary<ToInt32, Whole>,
        (UnaryOp::FloatFloor, _) => Unary<FloatFloor, Whole>,
        (UnaryOp::FloatCeil, _) => Unary<FloatCeil, Whole>,
        (UnaryOp::FloatTrunc, _) => Unary<FloatTrunc, Whole>,
    } in Some(opcode::<Assign<V>>()))
}

pub fn binary(op: BinaryOp, lhs: Form, rhs: Form) -> Option<Opcode> {
    if lhs == Form::Word {
        return choose_word!(R = rhs in choose!(F = op => {
            BinaryOp::Add => Add32,
            BinaryOp::Sub => Sub32,
            BinaryOp::Mul => Mul32,
            BinaryOp::Div => Div32,
            BinaryOp::Rem => Rem32,
            BinaryOp::And => And,
            BinaryOp::Or => Or,
            BinaryOp::Xor => Xor,
            BinaryOp::Shl => Shl32,
            BinaryOp::Shr => Shr32,
            BinaryOp::Sar => Sar32,
        } in Some(opcode::<Assign<Binary<F, Word, R>>>())));
    }
    if op.is_shift() {
        return choose_word!(R = rhs in choose!(F = op => {
            BinaryOp::Shl => Shl64,
            BinaryOp::Shr => Shr64,
            BinaryOp::Sar => Sar64,
        } in Some(opcode::<Assign<Binary<F, Whole, R>>>())));
    }
    if op.is_float() {
        return choose!(R = rhs => { Form::Whole => Whole, Form::WideImm => WideImm } in choose!(F = op => {
            BinaryOp::FloatAdd => FloatAdd,
            BinaryOp::FloatSub => FloatSub,
            BinaryOp::FloatMul => FloatMul,
            BinaryOp::FloatDiv => FloatDiv,
        } in Some(opcode::<Assign<Binary<F, Whole, R>>>())));
    }
    choose!(F = op => {
        BinaryOp::Add => Add64,
        BinaryOp::Sub => Sub64,
        BinaryOp::Mul => Mul64,
        BinaryOp::Div => Div64,
        BinaryOp::Rem => Rem64,
        BinaryOp::And => And,
        BinaryOp::Or => Or,
        BinaryOp::Xor => Xor,
    } in Some(opcode::<Assign<Binary<F, Whole, Whole>>>()))
}

pub fn checked(op: CheckedOp, rhs: Form) -> Option<Opcode> {
    choose_word!(R = rhs in choose!(F = op => {
        CheckedOp::Add => Add32,
        CheckedOp::Sub => Sub32,
        CheckedOp::Mul => Mul32,
    } in Some(opcode::<Checked<F, R>>())))
}
