//! Records of plain operands.

use ferrite_js_vm::operators::Operator;
use ferrite_js_vm::{StringFlags, Value, Vm};

use super::Record;
use crate::types::Types;
use crate::wire::wire;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Operands {
    pub left: Types,
    pub right: Types,
}

impl Operands {
    pub fn of(left: Value<'_>, right: Value<'_>) -> Self {
        Self { left: Types::of(left), right: Types::of(right) }
    }
}

impl Record<'_> for Operands {
    fn merge(self, vm: &Vm, other: Self) -> Option<Self> {
        Some(Self { left: self.left.merge(vm, other.left)?, right: self.right.merge(vm, other.right)? })
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Arithmetic {
    pub operands: Operands,
    /// The result was no int32, though int32 arithmetic would have been used.
    pub leaves_int32: bool,
    /// An operand was a double with a fraction, or was not finite.
    pub has_fraction: bool,
    /// Whether each was a BigInt of at most 64 bits.
    pub left_is_word: bool,
    pub right_is_word: bool,
}

impl Arithmetic {
    pub fn of(vm: &Vm, operator: Operator, left: Value<'_>, right: Value<'_>) -> Self {
        let [first, second] = [left, right].map(|value| match value.as_bool() {
            Some(truth) => Value::int(truth.into()),
            None if value.is_null() => Value::int(0),
            None => value,
        });
        let ints = first.as_int().zip(second.as_int());
        let leaves_int32 = match (operator, first.as_number().zip(second.as_number())) {
            (Operator::UShr, Some((left, right))) => operator.on_numbers(left, right).as_int().is_none(),
            _ => ints.is_some_and(|(left, right)| operator.on_ints(left, right).is_none()),
        };
        let [left_is_word, right_is_word] =
            [left, right].map(|value| value.as_bigint().is_some_and(|it| it.len(vm) <= 2));
        let has_fraction =
            [left, right].iter().filter_map(|value| value.as_double()).any(|it| it as i64 as f64 != it);
        Self { operands: Operands::of(left, right), leaves_int32, has_fraction, left_is_word, right_is_word }
    }
}

impl Record<'_> for Arithmetic {
    fn merge(self, vm: &Vm, other: Self) -> Option<Self> {
        let operands = self.operands.merge(vm, other.operands)?;
        Some(Self {
            operands,
            leaves_int32: self.leaves_int32 | other.leaves_int32,
            has_fraction: self.has_fraction | other.has_fraction,
            left_is_word: self.left_is_word & other.left_is_word,
            right_is_word: self.right_is_word & other.right_is_word,
        })
    }
}

/// A function of one number whose result is nearly always an int32.
#[derive(Clone, Copy, PartialEq)]
pub struct Rounding {
    pub operand: Types,
    pub result: Types,
}

impl Rounding {
    pub fn of(operand: Value<'_>, function: fn(f64) -> f64) -> Option<Self> {
        let result = Value::number(function(operand.as_number()?));
        Some(Self { operand: Types::of(operand), result: Types::of(result) })
    }
}

impl Record<'_> for Rounding {
    fn merge(self, _: &Vm, other: Self) -> Option<Self> {
        Some(Self { operand: self.operand | other.operand, result: self.result | other.result })
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Equality {
    pub operands: Operands,
    /// They were strings, and not both atoms.
    pub compares_text: bool,
    /// One was a string of two bytes a unit.
    pub has_wide_text: bool,
}

impl Equality {
    pub fn of(vm: &Vm, left: Value<'_>, right: Value<'_>, is_strict: bool) -> Self {
        let mut operands = Operands::of(left, right);
        // Against a value that equals only its own bits, the other's type does not matter.
        if is_strict && operands.right.is_within(Types::UNIQUE) {
            operands.left = Types::ANY;
        } else if is_strict && operands.left.is_within(Types::UNIQUE) {
            operands.right = Types::ANY;
        }
        let strings = left.as_string().zip(right.as_string());
        let shared_flags = strings.map(|(left, right)| left.flags(vm) & right.flags(vm));
        let compares_text = shared_flags.is_some_and(|flags| !flags.contains(StringFlags::ATOM));
        let has_wide_text = strings.is_some_and(|(left, right)| left.is_wide(vm) || right.is_wide(vm));
        Self { operands, compares_text, has_wide_text }
    }
}

impl Record<'_> for Equality {
    fn merge(self, vm: &Vm, other: Self) -> Option<Self> {
        let operands = self.operands.merge(vm, other.operands)?;
        let compares_text = self.compares_text | other.compares_text;
        Some(Self { operands, compares_text, has_wide_text: self.has_wide_text | other.has_wide_text })
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct RenewEnv {
    pub size: u16,
    pub is_captured: bool,
}

impl Record<'_> for RenewEnv {
    fn merge(self, _: &Vm, other: Self) -> Option<Self> {
        Some(Self { size: self.size, is_captured: self.is_captured | other.is_captured })
    }
}

wire! { struct Operands { left, right } }
wire! { struct Arithmetic { operands, leaves_int32, has_fraction, left_is_word, right_is_word } }
wire! { struct Rounding { operand, result } }
wire! { struct Equality { operands, compares_text, has_wide_text } }
wire! { struct RenewEnv { size, is_captured } }
