//! Arithmetic. Int32s stay int32s behind overflow checks, until the profile has seen one fail.

use ferrite_js_bytecode::{Instruction, Reg};
use ferrite_js_mir::{BinaryOp, CheckedOp, Comparison};
use ferrite_js_vm::operators::Operator;
use ferrite_js_vm::{BigInt, Tag, Value};

use crate::analysis::decode;
use crate::feedback::Arithmetic;
use crate::ir::{Node, Op, Origin, Test, Type};
use crate::leaves::{Leaf, Pure};
use crate::lower::{Lowered, Lowering, Operand, Unlowered};
use crate::operation::{Operation, Rhs, operation};
use crate::types::Types;

/// The types whose conversion to a string runs no script, cannot throw and is quick.
const PRINTABLE: Types = Types::NUMBER.union(Types::NULLISH).union(Types::BOOL).union(Types::STRING);

impl<'s> Lowering<'_, 's> {
    pub(super) fn arithmetic(&mut self, instruction: Instruction) -> Option<Lowered<'s>> {
        use Instruction::*;
        Some(match instruction {
            ToNumber(op) => self.convert_to_number(op.src, op.dst, Types::NUMBER),
            ToNumeric(op) => self.convert_to_number(op.src, op.dst, Types::NUMBER | Types::BIGINT),
            ToObject(op) => self.convert(op.src, self.seen(), op.dst, Types::OBJECT),
            ToPropertyKey(op) => {
                let key = self.read(op.src);
                self.require_key(key, self.seen()).and_then(|()| self.result(op.dst, key))
            }
            ToString(op) => {
                let value = self.read(op.src);
                self.stringify(value, self.seen()).and_then(|string| self.result(op.dst, string))
            }
            _ => {
                let operation = operation(instruction)?;
                self.operate(&operation).and_then(|result| self.result(operation.dst, result))
            }
        })
    }

    /// A conversion, where the value needs none.
    pub(in crate::lower) fn convert(
        &mut self,
        src: Reg,
        seen: Types,
        dst: Reg,
        converted: Types,
    ) -> Lowered<'s> {
        let value = self.read(src);
        if !self.state[value].types.is_within(converted)
            && !self.specialize_types(value, seen)?.is_within(converted)
        {
            return Err(Unlowered::Generic);
        }
        self.result(dst, value)
    }

    fn convert_to_number(&mut self, src: Reg, dst: Reg, converted: Types) -> Lowered<'s> {
        let value = self.read(src);
        let types = self.narrow(value, self.seen())?;
        if types.is_within(converted) {
            return self.convert(src, self.seen(), dst, converted);
        }
        let [(number, _)] = self.convert_to_numbers([value], [types])?;
        self.result(dst, number)
    }

    /// ToNumber of primitives, each with the types that it then has. Converting a string costs fuel, so there may be only
    /// one, and the caller must guard nothing more.
    pub(in crate::lower) fn convert_to_numbers<const COUNT: usize>(
        &mut self,
        operands: [Operand; COUNT],
        types: [Types; COUNT],
    ) -> Result<[(Operand, Types); COUNT], Unlowered> {
        if types.iter().all(|types| types.is_within(Types::NUMBER)) {
            return Ok(core::array::from_fn(|index| (operands[index], types[index])));
        }
        let is_known = |types: &Types| {
            types.is_within(Types::NUMBER) || (types.is_within(PRINTABLE) && types.tag().is_some())
        };
        if !types.iter().all(is_known) || types.iter().filter(|&&types| types == Types::STRING).count() > 1 {
            return Err(Unlowered::Generic);
        }
        operands.into_iter().zip(types).try_for_each(|(operand, types)| self.guard_types(operand, types))?;
        Ok(core::array::from_fn(|index| match (operands[index], types[index]) {
            (_, Types::UNDEFINED) => (self.constant(Value::NAN), Types::DOUBLE),
            (_, Types::NULL) => (self.constant(Value::int(0)), Types::INT),
            (truth, Types::BOOL) => {
                let int = self.payload(truth);
                (self.of_payload(Tag::Int, int), Types::INT)
            }
            (text, Types::STRING) => {
                let text = self.payload(text);
                (self.leaf(Leaf::ParseNumber, &[text], Types::NUMBER), Types::NUMBER)
            }
            number => number,
        }))
    }

    pub(in crate::lower) fn stringify(&mut self, value: Operand, seen: Types) -> Result<Operand, Unlowered> {
        match self.specialize_types(value, seen)? {
            Types::STRING => Ok(value),
            types if types.is_within(PRINTABLE) => {
                let value = self.tagged(value);
                Ok(self.leaf(Leaf::Stringify, &[value], Types::STRING))
            }
            _ => Err(Unlowered::Generic),
        }
    }

    pub(in crate::lower) fn call_pure(&mut self, function: Pure, left: Node, right: Node) -> Node {
        let is_square = function == Pure::Power && self.graph.bits(right) == Some(2f64.to_bits());
        self.push(if is_square {
            Op::Binary(BinaryOp::FloatMul, left, left)
        } else {
            Op::CallPure(function, left, right)
        })
    }

    fn concat(&mut self, left: Operand, right: Operand) -> Operand {
        if [left, right].iter().all(|&operand| self.state[operand].types == Types::STRING) {
            let strings = [left, right].map(|string| self.payload(string));
            return self.leaf(Leaf::ConcatStrings, &strings, Types::STRING);
        }
        let arguments = [left, right].map(|operand| self.tagged(operand));
        self.leaf(Leaf::Concat, &arguments, Types::STRING)
    }

    pub(in crate::lower) fn constant_numbers(&self, left: Operand, right: Operand) -> Option<(f64, f64)> {
        self.state[left].constant?.as_number().zip(self.state[right].constant?.as_number())
    }

    fn operate(&mut self, operation: &Operation) -> Result<Operand, Unlowered> {
        let (operator, left) = (operation.operator, self.read(operation.lhs));
        let right = match operation.rhs {
            Rhs::Register(reg) => self.read(reg),
            Rhs::Int(int) => self.constant(int.into()),
        };
        if let Some((left, right)) = self.constant_numbers(left, right) {
            let result = operator.on_numbers(left, right).as_number().map_or(Value::NAN, Value::number);
            return Ok(self.constant(result));
        }
        let Arithmetic { operands, leaves_int32, has_fraction, left_is_word, right_is_word } = self.seen();
        let types = self.narrow_both([left, right], operands)?;
        if types == [Types::BIGINT; 2] {
            return self.bigint_operate(operator, [left, right], [left_is_word, right_is_word]);
        }
        if let (Types::BIGINT, Rhs::Int(int), true) = (types[0], operation.rhs, operation.is_numeric) {
            let right = BigInt::from_i128(self.cx, int.into())?;
            let right = self.constant(right.into());
            return self.bigint_operate(operator, [left, right], [left_is_word, true]);
        }
        let has_text = types.contains(&Types::STRING);
        if has_text && operator == Operator::Add && !operation.is_numeric {
            if !(types[0] | types[1]).is_within(PRINTABLE) {
                return Err(Unlowered::Generic);
            }
            self.guard_types(left, types[0])?;
            self.guard_types(right, types[1])?;
            return Ok(self.concat(left, right));
        }
        let (leaves_int32, has_fraction) = (leaves_int32 || has_text, has_fraction || has_text);
        let [(left, left_types), (right, right_types)] = self.convert_to_numbers([left, right], types)?;
        let types = [left_types, right_types];
        let are_ints = types == [Types::INT; 2];
        let float_op = match operator {
            Operator::Add => Ok(BinaryOp::FloatAdd),
            Operator::Sub => Ok(BinaryOp::FloatSub),
            Operator::Mul => Ok(BinaryOp::FloatMul),
            Operator::Div => Ok(BinaryOp::FloatDiv),
            Operator::Rem => Err(Pure::Remainder),
            Operator::Pow => Err(Pure::Power),
            _ => {
                let mut int32 = |operand, types| match self.wrap_sum(operand, has_fraction) {
                    Some(word) => Ok(word),
                    None => self.int32(operand, types),
                };
                let (left, right) = (int32(left, types[0])?, int32(right, types[1])?);
                return Ok(self.bitwise(operator, left, right, leaves_int32));
            }
        };
        if are_ints && !leaves_int32 && operator != Operator::Pow {
            let (left, right) = (self.int(left)?, self.int(right)?);
            let node = self.int_arithmetic(operator, left, right);
            return Ok(self.of_payload(Tag::Int, node));
        }
        if are_ints && operator == Operator::Rem {
            let (left, right) = (self.int(left)?, self.int(right)?);
            return Ok(self.any_int_remainder(left, right));
        }
        let (left, right) = (self.number(left, types[0])?, self.number(right, types[1])?);
        let node = match float_op {
            Ok(op) => self.push(Op::Binary(op, left, right)),
            Err(function) => self.call_pure(function, left, right),
        };
        // As in the interpreter, a whole result of int32s or of a helper is an int32.
        Ok(self.of_double(
            node,
            if are_ints || has_text || float_op.is_err() { Types::NUMBER } else { Types::DOUBLE },
        ))
    }

    /// Whether it could matter that the current instruction gives 0 in place of -0. It cannot if the next is the only
    /// one to use the result, and adds it to an int32 or takes its bits.
    pub(in crate::lower) fn may_show_sign_of_zero(&self) -> bool {
        let (unit, next_pc) = (self.frame.code.unit(self.cx), self.current.next_pc);
        let next = decode(unit, next_pc);
        let Some((own, user)) = operation(decode(unit, self.current.pc)).zip(operation(next)) else {
            return true;
        };
        let is_result = |operand| operand == Rhs::Register(own.dst);
        let is_int = |operand| match operand {
            Rhs::Register(reg) => reg != own.dst && self.known_types(reg) == Types::INT,
            Rhs::Int(_) => true,
        };
        let (left, right) = (Rhs::Register(user.lhs), user.rhs);
        let hides_sign = match user.operator {
            Operator::Add => (is_result(left) && is_int(right)) || (is_int(left) && is_result(right)),
            Operator::Sub => is_int(left) && is_result(right),
            Operator::Mul | Operator::Div | Operator::Rem | Operator::Pow => false,
            _ => is_result(left) && is_int(right),
        };
        let live = self.frame.analysis.live_at(next_pc + next.opcode().size() as u32);
        !hides_sign || (user.dst != own.dst && live.contains(own.dst))
    }

    fn known_types(&self, reg: Reg) -> Types {
        self.state.slot(self.slot_of(reg)).map_or(Types::ANY, |known| self.state[known.operand].types)
    }

    /// Fails in exactly the cases where `Operator::on_ints` has no result.
    fn int_arithmetic(&mut self, operator: Operator, left: Node, right: Node) -> Node {
        match operator {
            Operator::Add => return self.checked(CheckedOp::Add, left, right),
            Operator::Sub => return self.checked(CheckedOp::Sub, left, right),
            Operator::Mul => return self.checked(CheckedOp::Mul, left, right),
            _ => {}
        }
        let positive = self.graph.bits(right).map(|bits| bits as u32).filter(|&int| int as i32 > 0);
        if positive.is_none() {
            self.require(right, Comparison::Greater, 0);
        }
        if operator == Operator::Rem {
            self.require(left, Comparison::GreaterOrEqual, 0);
        }
        let power_of_two = positive.filter(|int| int.is_power_of_two());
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

    /// The remainder of any two int32s. It is an int32, or else -0 or NaN.
    fn any_int_remainder(&mut self, left: Node, right: Node) -> Operand {
        let (zero, one) = (self.word(0), self.word(1));
        let (is_negative, is_zero) =
            (Test(Comparison::Less, right, zero), Test(Comparison::Equal, right, zero));
        let negated = self.push(Op::Binary(BinaryOp::Sub, zero, right));
        let magnitude = self.push(Op::Select(is_negative, negated, right));
        let divisor = self.push(Op::Select(is_zero, one, magnitude));
        let remainder = self.push(Op::Binary(BinaryOp::Rem, left, divisor));
        let sign_of_zero = self.push(Op::Select(Test(Comparison::Equal, remainder, zero), left, zero));
        let [negative_zero, nan] = [-0.0, f64::NAN]
            .map(|it| self.graph.constant(Type::Tagged, Value::double(it).bits(), Origin::Engine));
        let int = self.push(Op::Box(Tag::Int, remainder));
        let signed = self.push(Op::Select(Test(Comparison::Less, sign_of_zero, zero), negative_zero, int));
        let result = self.push(Op::Select(is_zero, nan, signed));
        self.of_tagged(result, Types::NUMBER)
    }

    fn bitwise(&mut self, operator: Operator, left: Node, right: Node, leaves_int32: bool) -> Operand {
        let op = match operator {
            Operator::BitAnd => BinaryOp::And,
            Operator::BitOr => BinaryOp::Or,
            Operator::BitXor => BinaryOp::Xor,
            Operator::Shl => BinaryOp::Shl,
            Operator::Shr => BinaryOp::Sar,
            _ => BinaryOp::Shr,
        };
        let [left, right] = [left, right].map(|word| match self.graph[word] {
            // This tells the optimiser that the check is not needed here.
            Op::Checked(..) if self.is_optimizing() => {
                let number = self.push(Op::IntToDouble(word));
                self.push(Op::Truncate(number))
            }
            _ => word,
        });
        let constant = self.graph.bits(right);
        let node = if constant == Some(0) && op != BinaryOp::And {
            left
        } else {
            self.push(Op::Binary(op, left, right))
        };
        if operator == Operator::UShr && constant.is_none_or(|count| count % 32 == 0) {
            return self.of_unsigned(node, leaves_int32);
        }
        self.of_payload(Tag::Int, node)
    }

    /// A uint32, which is guarded to be an int32 unless the profile has seen one that is not.
    pub(in crate::lower) fn of_unsigned(&mut self, node: Node, leaves_int32: bool) -> Operand {
        if leaves_int32 {
            let node = self.push(Op::UintToDouble(node));
            return self.of_double(node, Types::NUMBER);
        }
        self.require(node, Comparison::GreaterOrEqual, 0);
        self.of_payload(Tag::Int, node)
    }
}
