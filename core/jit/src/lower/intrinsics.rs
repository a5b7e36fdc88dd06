//! Inline code for the common cases of a few built-in functions. The callee has been guarded.

use ferrite_js_bytecode::Window;
use ferrite_js_mir::{Access, BinaryOp, Comparison, Scale, UnaryOp};
use ferrite_js_vm::library::Known;
use ferrite_js_vm::{Class, JsString, List, Root, Tag, Value, Vm};

use super::{Lowering, Operand, Unlowered};
use crate::context::ValueType;
use crate::ir::{Node, Op, Place, Test};
use crate::runtime::Pure;

type Inlined = Result<Operand, Unlowered>;

impl Lowering<'_, '_> {
    pub(super) fn intrinsic(&mut self, known: Known, this: Operand, window: Window) -> Inlined {
        let arguments: heapless::Vec<Operand, 3> =
            (0..window.argument_count.min(3)).map(|index| self.read(window.argument(index))).collect();
        match (known, &arguments[..]) {
            (Known::ArrayPush, &[value]) => self.array_push(this, value),
            (Known::ArrayPop, []) => self.array_pop(this),
            (Known::CharCodeAt, &[index]) => {
                let (unit, sample) = self.code_unit_at(this, index)?;
                Ok(self.of_payload(Tag::Int, unit, Some(i32::from(sample).into())))
            }
            (Known::CharAt, &[index]) => self.character_at(this, index),
            (Known::FromCharCode, &[unit]) => {
                let sample = self
                    .sample(unit)?
                    .as_int()
                    .and_then(|unit| u16::try_from(unit).ok())
                    .ok_or(Unlowered::Generic)?;
                let unit = self.expect(unit, ValueType::INT)?;
                self.unit_string(unit, sample)
            }
            (Known::MathImul, &[left, right]) => {
                let (left, right) = (self.int32(left)?, self.int32(right)?);
                let product = self.push(Op::Binary(BinaryOp::Mul, left, right));
                Ok(self.of_payload(Tag::Int, product, None))
            }
            (Known::MathMin | Known::MathMax, &[left, right]) => {
                self.min_max(left, right, known == Known::MathMin)
            }
            (Known::MathSqrt, &[value]) => self.float_function(value, UnaryOp::FloatSqrt, libm::sqrt),
            (Known::MathAbs, &[value]) if self.are_ints(value, value)? && self.attempt == 0 => {
                let int = self.expect(value, ValueType::INT)?;
                self.require(int, Comparison::NotEqual, i32::MIN as u32);
                let (negated, is_negative) =
                    (self.push(Op::Unary(UnaryOp::Neg, int)), self.test(Comparison::Less, int, 0));
                let (magnitude, sample) = (
                    self.push(Op::Select(is_negative, negated, int)),
                    self.facts(value).sample.and_then(Value::as_int),
                );
                Ok(self.of_payload(Tag::Int, magnitude, sample.map(|int| int.wrapping_abs().into())))
            }
            (Known::MathAbs, &[value]) => self.float_function(value, UnaryOp::FloatAbs, f64::abs),
            (Known::MathFloor, &[value]) => self.round(value, Pure::Floor),
            (Known::MathCeil, &[value]) => self.round(value, Pure::Ceil),
            _ => Err(Unlowered::Generic),
        }
    }

    fn array_push(&mut self, this: Operand, value: Operand) -> Inlined {
        let sample = self.sample(this)?.as_instance(self.cx, Class::Array).ok_or(Unlowered::Generic)?;
        let (array, sample_len) = (self.expect(this, ValueType::OBJECT)?, sample.dense_len(self.cx));
        let value = self.admit(array, sample, value, sample_len < sample.dense_capacity(self.cx))?;
        let (elements, len) = self.dense_elements(array);
        let longer = self.extend(elements, len);
        self.store_in_heap(Some(array), Place::Indexed(elements, len, Scale::Eight), value);
        Ok(self.of_payload(Tag::Int, longer, Some((sample_len + 1).into())))
    }

    fn array_pop(&mut self, this: Operand) -> Inlined {
        let sample = self.sample(this)?.as_instance(self.cx, Class::Array).ok_or(Unlowered::Generic)?;
        let last = sample.dense_element(self.cx, sample.dense_len(self.cx).wrapping_sub(1));
        let last = self.cx.root(last).ok_or(Unlowered::Generic)?;
        let array = self.expect(this, ValueType::OBJECT)?;
        self.require_dense(array, Class::Array);
        let (elements, len) = self.dense_elements(array);
        self.require(len, Comparison::NotEqual, 0);
        let shorter = self.binary(BinaryOp::Sub, len, 1);
        let place = Place::Indexed(elements, shorter, Scale::Eight);
        let (element, hole) = (self.load_element(place, Some(last))?, self.constant(Value::EMPTY));
        self.store(place, hole);
        self.set_dense_len(elements, shorter);
        Ok(element)
    }

    /// A code unit of a flat string, and its sample.
    fn code_unit_at(&mut self, string: Operand, index: Operand) -> Result<(Node, u16), Unlowered> {
        let sample = self.sample(string)?.as_string().ok_or(Unlowered::Generic)?;
        let (index, position) = self.index(index)?;
        let unit = sample.try_chars(self.cx).and_then(|chars| chars.get(position as usize));
        let (unit, is_wide) =
            (unit.or((self.attempt == 0).then_some(0)).ok_or(Unlowered::Generic)?, sample.is_wide(self.cx));
        let string = self.expect(string, ValueType::STRING)?;
        let len = self.field(Access::I32, string, JsString::LEN);
        self.guard(Test(Comparison::Below, index, len));
        let width = self.field(Access::U8, string, JsString::IS_WIDE);
        self.require(width, Comparison::Equal, is_wide.into());
        let data = self.field(Access::I32, string, JsString::DATA);
        self.require(data, Comparison::NotEqual, 0);
        let (access, scale) = if is_wide { (Access::U16, Scale::Two) } else { (Access::U8, Scale::One) };
        Ok((self.push(Op::Load(access, Place::Indexed(data, index, scale))), unit))
    }

    pub(super) fn character_at(&mut self, string: Operand, index: Operand) -> Inlined {
        let (unit, sample) = self.code_unit_at(string, index)?;
        self.unit_string(unit, sample)
    }

    /// The cached string of one Latin-1 unit.
    fn unit_string(&mut self, unit: Node, sample: u16) -> Inlined {
        let is_cached = JsString::cached_unit(self.cx, sample).is_some();
        if sample > 0xFF || (self.attempt > 0 && !is_cached) {
            return Err(Unlowered::Generic);
        }
        let sample = JsString::from_unit(self.cx, sample)?;
        self.cx.root_value(Root::UnitStrings).as_cell::<List>(self.cx).ok_or(Unlowered::Generic)?;
        self.require(unit, Comparison::BelowOrEqual, 0xFF);
        let cache = self.push(Op::Load(Access::I32, Place::Engine(Vm::root_offset(Root::UnitStrings))));
        let place = Place::Indexed(self.binary(BinaryOp::Add, cache, List::ITEMS), unit, Scale::Eight);
        // A string that has not been made yet is undefined, whose low half is zero.
        let string = self.push(Op::Load(Access::I32, place));
        self.require(string, Comparison::NotEqual, 0);
        Ok(self.of_payload(Tag::String, string, Some(sample.into())))
    }

    fn float_function(&mut self, value: Operand, op: UnaryOp, evaluate: fn(f64) -> f64) -> Inlined {
        let (number, sample) = (self.number(value)?, self.facts(value).sample.and_then(Value::as_number));
        let result = self.push(Op::Unary(op, number));
        Ok(self.of_double(result, sample.map(evaluate)))
    }

    fn round(&mut self, value: Operand, function: Pure) -> Inlined {
        if self.are_ints(value, value)? {
            return self.specialize(value).map(|_| value);
        }
        let (number, sample) = (self.number(value)?, self.sample(value)?.as_number());
        let small = sample.filter(|sample| matches!(function, Pure::Floor) && *sample > 0.0 && *sample < 2e9);
        let Some(sample) = small else {
            let rounded = self.push(Op::CallPure(function, number, number));
            return Ok(self.of_tagged(rounded, None));
        };
        // For these, rounding down is truncation.
        let (zero, limit) = (self.float(0.0), self.float(2e9));
        self.guard(Test(Comparison::FloatGreater, number, zero));
        self.guard(Test(Comparison::FloatLess, number, limit));
        let exit = self.retry();
        let int = self.push(Op::Truncate(number, exit));
        Ok(self.of_payload(Tag::Int, int, Some(Value::int(sample as i32))))
    }

    fn min_max(&mut self, left: Operand, right: Operand, is_min: bool) -> Inlined {
        let samples = self.number_samples(left, right);
        let sample = samples.map(|(left, right)| if (left < right) == is_min { left } else { right });
        if self.are_ints(left, right)? {
            let (left, right) = (self.expect(left, ValueType::INT)?, self.expect(right, ValueType::INT)?);
            let chosen =
                self.push(Op::Select(Test(Comparison::Less, left, right).holds_if(is_min), left, right));
            return Ok(self.of_payload(Tag::Int, chosen, sample.map(Value::number)));
        } else if self.attempt > 0 && !samples.is_some_and(|(left, right)| (left - right).abs() > 0.0) {
            return Err(Unlowered::Generic);
        }
        // NaNs and equal operands, among which are zeros of either sign, are left to the function.
        let (left, right) = (self.number(left)?, self.number(right)?);
        let difference = self.push(Op::Binary(BinaryOp::FloatSub, left, right));
        let (distance, zero) = (self.push(Op::Unary(UnaryOp::FloatAbs, difference)), self.float(0.0));
        self.guard(Test(Comparison::FloatGreater, distance, zero));
        let chosen =
            self.push(Op::Select(Test(Comparison::FloatLess, left, right).holds_if(is_min), left, right));
        Ok(self.of_double(chosen, sample))
    }
}
