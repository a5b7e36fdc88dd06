//! Inline code for the common cases of some built-in functions. The callee has been guarded, and the
//! second and third hints are about its operands.

use ferrite_js_mir::{Access, BinaryOp, CheckedOp, Comparison, Scale, UnaryOp};
use ferrite_js_vm::library::Known;
use ferrite_js_vm::{Class, Tag, Value};

use super::guards::Outcome;
use super::{Lowering, Operand, Unlowered};
use crate::ir::{Node, Op, Origin, Place, Region, Test, Type};
use crate::profile::Detail;
use crate::runtime::{Leaf, Pure};
use crate::types::Types;

type Inlined = Result<Operand, Unlowered>;

impl Lowering<'_, '_> {
    pub(super) fn intrinsic(&mut self, known: Known, this: Operand, arguments: &[Operand]) -> Inlined {
        use Known::*;
        self.failure.needs_object = false;
        match (known, arguments) {
            (ArrayPush, &[value]) => self.append(this, self.hint(1), value),
            (ArrayPop, []) => self.array_pop(this),
            (Define, &[object, key, value]) => {
                let index = self.int(key)?;
                self.store_plain(object, self.hint(1), Some(index), value)?;
                Ok(self.constant(Value::UNDEFINED))
            }
            (IsArray, &[value]) => self.is_array(value),
            (ArrayValues | ArrayKeys | ArrayEntries, _) => {
                self.new_array_iterator(this, known as u8 - ArrayValues as u8)
            }
            (TypedArrayValues | TypedArrayKeys | TypedArrayEntries, _) => {
                self.new_typed_array_iterator(this, known as u8 - TypedArrayValues as u8)
            }
            (ArrayIteratorNext, _) => self.array_iterator_next(this),
            (IteratorSelf, _) => Ok(this),
            (CharCodeAt | CharAt, &[index]) => {
                let index = self.index(index, self.hint(2))?;
                let unit = self.code_unit_at(this, self.hint(1), index)?;
                let is_wide = self.hint(1).detail == Detail::Text { is_wide: true };
                Ok(if known == CharAt {
                    self.unit_string(unit, is_wide)
                } else {
                    self.of_payload(Tag::Int, unit)
                })
            }
            (FromCharCode, &[unit]) => self.int32_argument(unit, 1).map(|unit| self.unit_string(unit, true)),
            (MathImul, &[left, right]) => {
                let (left, right) = (self.int32_argument(left, 1)?, self.int32_argument(right, 2)?);
                Ok(self.of_int(Op::Binary(BinaryOp::Mul, left, right)))
            }
            (MathClz32, &[value]) => self
                .int32_argument(value, 1)
                .map(|int| self.of_int(Op::Unary(UnaryOp::CountLeadingZeros, int))),
            (MathMin | MathMax, &[left, right]) => self.min_max(left, right, known == MathMin),
            (MathAbs, &[value])
                if self.narrow(value, self.hint(1))? == Types::INT && !self.case.is_unusual =>
            {
                let (int, zero) = (self.int(value)?, self.word(0));
                let negated = self.checked(CheckedOp::Sub, zero, int);
                Ok(self.of_int(Op::Select(Test(Comparison::Less, int, zero), negated, int)))
            }
            (MathAbs | MathSqrt, &[value]) => {
                let op = if known == MathAbs { UnaryOp::FloatAbs } else { UnaryOp::FloatSqrt };
                self.number_argument(value, 1).map(|number| self.of_number(Op::Unary(op, number)))
            }
            (MathFloor, &[value]) => self.round(value, Pure::Floor),
            (MathCeil, &[value]) => self.round(value, Pure::Ceil),
            (MathTrunc, &[value]) => self.round(value, Pure::Trunc),
            (MathRound, &[value]) => self.round(value, Pure::Round),
            (MathSin, &[value]) => self.call_pure(Pure::Sin, value),
            (MathCos, &[value]) => self.call_pure(Pure::Cos, value),
            (MathExp, &[value]) => self.call_pure(Pure::Exp, value),
            (MathLog, &[value]) => self.call_pure(Pure::Log, value),
            (MathPow, &[base, exponent]) => {
                let (base, exponent) = (self.number_argument(base, 1)?, self.number_argument(exponent, 2)?);
                Ok(self.of_number(Op::CallPure(Pure::Power, base, exponent)))
            }
            (MathRandom, _) => Ok(self.leaf(Leaf::Random, &[], Types::DOUBLE)),
            _ => self.collection_intrinsic(known, this, arguments),
        }
    }

    fn number_argument(&mut self, value: Operand, hint: usize) -> Result<Node, Unlowered> {
        self.number(value, self.narrow(value, self.hint(hint))?)
    }

    fn int32_argument(&mut self, value: Operand, hint: usize) -> Result<Node, Unlowered> {
        self.int32(value, self.narrow(value, self.hint(hint))?)
    }

    fn of_int(&mut self, op: Op) -> Operand {
        let node = self.push(op);
        self.of_payload(Tag::Int, node)
    }

    fn of_number(&mut self, op: Op) -> Operand {
        let node = self.push(op);
        self.of_double(node, Types::NUMBER)
    }

    fn call_pure(&mut self, function: Pure, value: Operand) -> Inlined {
        self.number_argument(value, 1).map(|number| self.of_number(Op::CallPure(function, number, number)))
    }

    fn is_array(&mut self, value: Operand) -> Inlined {
        let mut outcome = Outcome::Known(false);
        if self.specialize_types(value, 1)? == Types::OBJECT {
            for proxy in [Class::Proxy, Class::CallableProxy] {
                let is_no_proxy = self.class_test(value, Comparison::NotEqual, proxy);
                self.require_outcome(is_no_proxy)?;
            }
            outcome = self.class_test(value, Comparison::Equal, Class::Array);
        }
        Ok(self.of_outcome(outcome))
    }

    fn array_pop(&mut self, this: Operand) -> Inlined {
        let array = self.require_dense(this, Class::Array)?;
        let (elements, len) = self.dense_elements(array);
        self.require(len, Comparison::NotEqual, 0);
        let shorter = self.binary(BinaryOp::Sub, len, 1);
        let element = self.load_element(elements, shorter, None)?;
        let hole = self.graph.constant(Type::Tagged, Value::EMPTY.bits(), Origin::Engine);
        self.push(Op::Store(
            Access::I64,
            Place::Indexed(elements, shorter, Scale::Eight),
            Region::Element,
            hole,
        ));
        self.set_dense_len(elements, shorter);
        Ok(element)
    }

    /// Rounding whose result has always been an int32 is done by correcting a truncation.
    fn round(&mut self, value: Operand, function: Pure) -> Inlined {
        if self.narrow(value, self.hint(1))? == Types::INT {
            return self.int(value).map(|int| self.of_payload(Tag::Int, int));
        } else if self.case.is_unusual {
            return self.call_pure(function, value);
        }
        let number = self.number_argument(value, 1)?;
        let (magnitude, limit) =
            (self.push(Op::Unary(UnaryOp::FloatAbs, number)), self.float(f64::from(i32::MAX)));
        self.guard(Test(Comparison::FloatLess, magnitude, limit));
        let mut int = self.push(Op::Truncate(number));
        let whole = self.push(Op::IntToDouble(int));
        let fraction = self.push(Op::Binary(BinaryOp::FloatSub, number, whole));
        let corrections: &[_] = match function {
            Pure::Floor => &[(Comparison::FloatLess, 0.0, BinaryOp::Sub)],
            Pure::Ceil => &[(Comparison::FloatGreater, 0.0, BinaryOp::Add)],
            Pure::Round => &[
                (Comparison::FloatGreaterOrEqual, 0.5, BinaryOp::Add),
                (Comparison::FloatLess, -0.5, BinaryOp::Sub),
            ],
            _ => &[],
        };
        for &(comparison, bound, op) in corrections {
            let test = Test(comparison, fraction, self.float(bound));
            let step = self.push(Op::SetIf(test));
            int = self.push(Op::Binary(op, int, step));
        }
        // A zero result has the sign of the operand.
        let (bits, zero) = (self.push(Op::BoxDouble(number)), self.word(0));
        let high = self.push(Op::TagOf(bits));
        let sign = self.push(Op::Select(Test(Comparison::Equal, int, zero), high, zero));
        self.require(sign, Comparison::GreaterOrEqual, 0);
        Ok(self.of_payload(Tag::Int, int))
    }

    fn min_max(&mut self, left: Operand, right: Operand, is_min: bool) -> Inlined {
        if [self.narrow(left, self.hint(1))?, self.narrow(right, self.hint(2))?] == [Types::INT; 2] {
            let (left, right) = (self.int(left)?, self.int(right)?);
            return Ok(self.of_int(Op::Select(
                Test(Comparison::Less, left, right).holds_if(is_min),
                left,
                right,
            )));
        }
        let (left, right) = (self.number_argument(left, 1)?, self.number_argument(right, 2)?);
        Ok(self.of_number(Op::CallPure(if is_min { Pure::Min } else { Pure::Max }, left, right)))
    }
}
