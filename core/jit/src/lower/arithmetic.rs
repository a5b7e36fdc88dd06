//! Arithmetic. Int32s stay int32s behind overflow checks; a failed check leads to a version in doubles.

use ferrite_js_bytecode::{Instruction, Reg};
use ferrite_js_mir::{BinaryOp, CheckedOp, Comparison};
use ferrite_js_vm::operators::Operator;
use ferrite_js_vm::{Tag, Value};

use super::{Lowered, Lowering, Operand, Unlowered};
use crate::context::ValueType;
use crate::ir::{Node, Op};
use crate::runtime::Pure;

impl Lowering<'_, '_> {
    pub(super) fn arithmetic(&mut self, instruction: Instruction) -> Option<Lowered> {
        macro_rules! operators {
            ($($operator:ident $($with_int:ident)?),*; $($unary:ident = $as_operator:ident $constant:literal),*) => {
                match instruction {
                    $(
                        Instruction::$operator(op) => (Operator::$operator, op.lhs, self.read(op.rhs), op.dst),
                        $(Instruction::$with_int(op) => (Operator::$operator, op.lhs, self.constant(op.rhs.into()), op.dst),)?
                    )*
                    $(Instruction::$unary(op) => (Operator::$as_operator, op.src, self.constant(Value::int($constant)), op.dst),)*
                    Instruction::ToNumber(op) => return Some(self.convert(op.src, op.dst, ValueType::is_number)),
                    Instruction::ToNumeric(op) => return Some(self.convert(op.src, op.dst, ValueType::is_number)),
                    Instruction::ToString(op) => return Some(self.convert(op.src, op.dst, |ty| ty == ValueType::STRING)),
                    Instruction::ToObject(op) => return Some(self.convert(op.src, op.dst, |ty| ty == ValueType::OBJECT)),
                    _ => return None,
                }
            };
        }
        let (operator, lhs, right, dst) = operators!(
            Add AddInt, Sub SubInt, Mul MulInt, Div DivInt, Rem RemInt, Pow, BitAnd BitAndInt, BitOr BitOrInt,
            BitXor BitXorInt, Shl ShlInt, Shr ShrInt, UShr UShrInt;
            Negate = Mul -1, BitNot = BitXor -1, Increment = Add 1, Decrement = Sub 1
        );
        let left = self.read(lhs);
        Some(self.operate(operator, left, right).and_then(|result| self.result(dst, result)))
    }

    /// A conversion, where the value needs none.
    pub(super) fn convert(&mut self, src: Reg, dst: Reg, is_converted: fn(ValueType) -> bool) -> Lowered {
        let value = self.read(src);
        if is_converted(self.specialize(value)?) { self.result(dst, value) } else { Err(Unlowered::Generic) }
    }

    pub(super) fn number_samples(&mut self, left: Operand, right: Operand) -> Option<(f64, f64)> {
        self.facts(left).sample?.as_number().zip(self.facts(right).sample?.as_number())
    }

    /// Whether to treat both as int32s. A site that keeps changing its mind gets doubles.
    pub(super) fn are_ints(&mut self, left: Operand, right: Operand) -> Result<bool, Unlowered> {
        Ok(self.likely_type(left)? == ValueType::INT
            && self.likely_type(right)? == ValueType::INT
            && self.attempt < 3)
    }

    /// The value of an operand that is likely to be a number.
    pub(super) fn number(&mut self, operand: Operand) -> Result<Node, Unlowered> {
        if !self.likely_type(operand)?.is_number() {
            return Err(Unlowered::Generic);
        } else if self.attempt == 0 {
            self.specialize(operand)?;
        }
        Ok(self.double(operand))
    }

    /// ToInt32 of an operand that is likely to be a number, or a primitive whose low half is its value.
    pub(super) fn int32(&mut self, operand: Operand) -> Result<Node, Unlowered> {
        match self.specialize(operand)? {
            ValueType::Tagged(Tag::Int | Tag::Bool | Tag::Undefined | Tag::Null) => Ok(self.payload(operand)),
            ValueType::Double
                if self.attempt == 0
                    || self.sample(operand)?.as_double().is_some_and(|number| number.abs() < 9e18) =>
            {
                let (number, exit) = (self.double(operand), self.retry());
                Ok(self.push(Op::Truncate(number, exit)))
            }
            _ => Err(Unlowered::Generic),
        }
    }

    fn operate(&mut self, operator: Operator, left: Operand, right: Operand) -> Result<Operand, Unlowered> {
        let numbers = self.number_samples(left, right);
        let sample = numbers.map(|(left, right)| operator.on_numbers(left, right));
        let float_op = match operator {
            Operator::Add => Ok(BinaryOp::FloatAdd),
            Operator::Sub => Ok(BinaryOp::FloatSub),
            Operator::Mul => Ok(BinaryOp::FloatMul),
            Operator::Div => Ok(BinaryOp::FloatDiv),
            Operator::Rem => Err(Pure::Remainder),
            Operator::Pow => Err(Pure::Power),
            _ => return self.bitwise(operator, left, right, sample),
        };
        if self.are_ints(left, right)? && operator != Operator::Pow {
            let int_sample = numbers.map(|(left, right)| operator.on_ints(left as i32, right as i32));
            if operator == Operator::Div && int_sample.is_none() {
                return Err(Unlowered::NeedsSample);
            } else if int_sample != Some(None) {
                let (left, right) = (self.expect(left, ValueType::INT)?, self.expect(right, ValueType::INT)?);
                let node = self.int_arithmetic(operator, left, right);
                return Ok(self.of_payload(Tag::Int, node, int_sample.flatten().map(Value::int)));
            }
        }
        let (left, right) = (self.number(left)?, self.number(right)?);
        Ok(match float_op {
            Ok(op) => {
                let node = self.push(Op::Binary(op, left, right));
                self.of_double(node, sample.and_then(Value::as_number))
            }
            Err(function) => {
                let node = self.push(Op::CallPure(function, left, right));
                self.of_tagged(node, sample)
            }
        })
    }

    /// Leaves in exactly the cases where `Operator::on_ints` has no result.
    fn int_arithmetic(&mut self, operator: Operator, left: Node, right: Node) -> Node {
        let exit = self.retry();
        let constant =
            |this: &Self, node| this.fragment.constant(node).map(|bits| bits as i32).filter(|&int| int > 0);
        let positive = constant(self, right);
        match operator {
            Operator::Add => self.push(Op::Checked(CheckedOp::Add, left, right, exit)),
            Operator::Sub => self.push(Op::Checked(CheckedOp::Sub, left, right, exit)),
            Operator::Mul => {
                let product = self.push(Op::Checked(CheckedOp::Mul, left, right, exit));
                if positive.or(constant(self, left)).is_none() {
                    // A zero product is -0 if either factor is negative.
                    let (signs, is_zero) = (
                        self.push(Op::Binary(BinaryOp::Or, left, right)),
                        self.test(Comparison::Equal, product, 0),
                    );
                    let zero = self.word(0);
                    let sign = self.push(Op::Select(is_zero, signs, zero));
                    self.require(sign, Comparison::GreaterOrEqual, 0);
                }
                product
            }
            _ => {
                if positive.is_none() {
                    self.require(right, Comparison::Greater, 0);
                }
                if operator == Operator::Rem {
                    self.require(left, Comparison::GreaterOrEqual, 0);
                }
                let power_of_two = positive.map(|int| int as u32).filter(|int| int.is_power_of_two());
                let remainder = match power_of_two {
                    Some(divisor) => self.binary(BinaryOp::And, left, divisor - 1),
                    None => self.push(Op::Binary(BinaryOp::Rem, left, right)),
                };
                if operator == Operator::Rem {
                    return remainder;
                }
                self.require(remainder, Comparison::Equal, 0);
                match power_of_two {
                    Some(divisor) => self.binary(BinaryOp::Sar, left, divisor.ilog2()),
                    None => self.push(Op::Binary(BinaryOp::Div, left, right)),
                }
            }
        }
    }

    fn bitwise(
        &mut self,
        operator: Operator,
        left: Operand,
        right: Operand,
        sample: Option<Value<'static>>,
    ) -> Result<Operand, Unlowered> {
        let op = match operator {
            Operator::BitAnd => BinaryOp::And,
            Operator::BitOr => BinaryOp::Or,
            Operator::BitXor => BinaryOp::Xor,
            Operator::Shl => BinaryOp::Shl,
            Operator::Shr => BinaryOp::Sar,
            _ => BinaryOp::Shr,
        };
        let (left, right) = (self.int32(left)?, self.int32(right)?);
        let constant = self.fragment.constant(right);
        let node = if constant == Some(0) && op != BinaryOp::And {
            left
        } else {
            self.push(Op::Binary(op, left, right))
        };
        if operator == Operator::UShr && constant.is_none_or(|count| count % 32 == 0) {
            return Ok(self.of_unsigned(node, sample));
        }
        Ok(self.of_payload(Tag::Int, node, sample))
    }

    /// A uint32: an int32 if the sample suggests that it fits, and otherwise a double.
    pub(super) fn of_unsigned(&mut self, node: Node, sample: Option<Value<'static>>) -> Operand {
        if self.attempt > 1 || sample.map_or(self.attempt > 0, |sample| sample.as_int().is_none()) {
            let node = self.push(Op::UintToDouble(node));
            return self.of_double(node, sample.and_then(Value::as_number));
        }
        self.require(node, Comparison::GreaterOrEqual, 0);
        self.of_payload(Tag::Int, node, sample)
    }
}
