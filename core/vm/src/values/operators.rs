//! The operators, for every type of operand. This is the one slow path that all tiers share.

use core::cmp::Ordering;

use crate::convert::to_int32;
pub use crate::values::power::{exp, power};
use crate::{
    BigInt, BoundFunction, Class, Hint, Object, Result, Scope, Unpacked, Value, Vm, WellKnown, names,
    type_error,
};

/// The binary operators on numbers and BigInts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Pow,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    UShr,
}

impl Operator {
    /// In the order of their numbers.
    pub const ALL: [Self; 12] = {
        use Operator::*;
        [Add, Sub, Mul, Div, Rem, Pow, BitAnd, BitOr, BitXor, Shl, Shr, UShr]
    };
}

/// The relational operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

impl Relation {
    #[inline(always)]
    pub fn holds<T: PartialOrd>(self, left: T, right: T) -> bool {
        match self {
            Self::Less => left < right,
            Self::LessEqual => left <= right,
            Self::Greater => left > right,
            Self::GreaterEqual => left >= right,
        }
    }
}

/// `Math.round`: halves round up. `floor(x + 0.5)` would be wrong wherever the addition itself rounds.
pub fn round(x: f64) -> f64 {
    let ceiling = libm::ceil(x);
    if ceiling - 0.5 > x { ceiling - 1.0 } else { ceiling }
}

/// Number::remainder. Whole numbers are common, and far quicker to divide as integers.
pub fn remainder(dividend: f64, divisor: f64) -> f64 {
    let (magnitude, unit) = (dividend.abs(), divisor.abs());
    let (left, right) = (magnitude as i64, unit as i64);
    if magnitude < unit {
        dividend
    } else if left < i64::MAX && right > 0 && left as f64 == magnitude && right as f64 == unit {
        ((left % right) as f64).copysign(dividend)
    } else if crate::IS_COMPACT {
        remainder_by_subtraction(dividend, divisor)
    } else {
        libm::fmod(dividend, divisor)
    }
}

/// Long division in binary, whose every step is exact. It is a tenth of the size of libm's `fmod`.
fn remainder_by_subtraction(dividend: f64, divisor: f64) -> f64 {
    let (mut rest, unit) = (dividend.abs(), divisor.abs());
    if !(rest.is_finite() && unit > 0.0) {
        return f64::NAN;
    }
    let mut multiple = unit;
    while multiple + multiple <= rest {
        multiple += multiple;
    }
    while rest >= unit {
        if rest >= multiple {
            rest -= multiple;
        }
        multiple *= 0.5;
    }
    rest.copysign(dividend)
}

#[test]
fn subtraction_agrees_with_fmod() {
    let magnitudes =
        [0.0, 5e-324, 1.5e-323, 3e-308, 0.1, 1.0, 3.0, 7.5, 1e15, 1e300, f64::MAX, f64::INFINITY, f64::NAN];
    let numbers = || magnitudes.into_iter().flat_map(|magnitude| [magnitude, -magnitude]);
    for (left, right) in numbers().flat_map(|left| numbers().map(move |right| (left, right))) {
        let (found, expected) = (remainder_by_subtraction(left, right), libm::fmod(left, right));
        assert_eq!(Value::double(found), Value::double(expected), "{left} % {right}");
    }
}

impl Operator {
    /// The result for two int32s, if it is an int32.
    #[inline(always)]
    pub fn on_ints(self, left: i32, right: i32) -> Option<i32> {
        match self {
            Self::Add => left.checked_add(right),
            Self::Sub => left.checked_sub(right),
            Self::Mul => left.checked_mul(right).filter(|&product| product != 0 || left | right >= 0),
            Self::Div => (right > 0 && left % right == 0).then(|| left / right),
            Self::Rem => (left >= 0 && right > 0).then(|| left % right),
            Self::Pow => None,
            Self::BitAnd => Some(left & right),
            Self::BitOr => Some(left | right),
            Self::BitXor => Some(left ^ right),
            Self::Shl => Some(left.wrapping_shl(right as u32)),
            Self::Shr => Some(left.wrapping_shr(right as u32)),
            Self::UShr => i32::try_from((left as u32).wrapping_shr(right as u32)).ok(),
        }
    }

    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn on_numbers(self, left: f64, right: f64) -> Value<'static> {
        match self {
            Self::Add => Value::arithmetic(left + right),
            Self::Sub => Value::arithmetic(left - right),
            Self::Mul => Value::arithmetic(left * right),
            Self::Div => Value::arithmetic(left / right),
            Self::Rem => Value::number(remainder(left, right)),
            Self::Pow => Value::number(power(left, right)),
            Self::UShr => Value::from((to_int32(left) as u32).wrapping_shr(to_int32(right) as u32)),
            _ => Value::int(self.on_ints(to_int32(left), to_int32(right)).unwrap_or(0)),
        }
    }

    /// The result, if both operands are numbers.
    #[inline]
    pub(crate) fn try_apply(self, left: Value<'_>, right: Value<'_>) -> Option<Value<'static>> {
        match left.as_int().zip(right.as_int()).and_then(|(left, right)| self.on_ints(left, right)) {
            Some(int) => Some(Value::int(int)),
            None => Some(self.on_numbers(left.as_number()?, right.as_number()?)),
        }
    }

    /// ApplyStringOrNumericBinaryOperator.
    pub fn apply<'s>(self, cx: &mut Scope<'s>, left: Value<'_>, right: Value<'_>) -> Result<Value<'s>> {
        if let (Self::Add, Some(left), Some(right)) = (self, left.as_string(), right.as_string()) {
            return left.concat(cx, right).map(Value::from);
        }
        let (left, right) = if self == Self::Add {
            let (left, right) =
                (left.to_primitive(cx, Hint::Default)?, right.to_primitive(cx, Hint::Default)?);
            if left.as_string().is_some() || right.as_string().is_some() {
                let (left, right) = (left.to_string(cx)?, right.to_string(cx)?);
                return left.concat(cx, right).map(Value::from);
            }
            (left.to_numeric(cx)?, right.to_numeric(cx)?)
        } else {
            (left.to_numeric(cx)?, right.to_numeric(cx)?)
        };
        match (self.try_apply(left, right), left.as_bigint(), right.as_bigint()) {
            (Some(number), ..) => Ok(number),
            (_, Some(left), Some(right)) => self.on_bigints(cx, left, right).map(Value::from),
            _ => Err(type_error!(cx, "cannot mix a BigInt with a number; convert one of them")),
        }
    }

    #[inline]
    pub fn on_bigints<'s>(
        self,
        cx: &mut Scope<'s>,
        left: BigInt<'_>,
        right: BigInt<'_>,
    ) -> Result<BigInt<'s>> {
        cx.library.bigint_operate(cx, self, left, right)
    }

    /// Applies the operator to `value` and a small constant of its own numeric type, which is how
    /// `-`, `~`, `++` and `--` work.
    pub(crate) fn apply_with_constant<'s>(
        self,
        cx: &mut Scope<'s>,
        value: Value<'_>,
        constant: i32,
    ) -> Result<Value<'s>> {
        let numeric = value.to_numeric(cx)?;
        let constant = if numeric.is_number() {
            Value::int(constant)
        } else {
            BigInt::from_i128(cx, constant.into())?.into()
        };
        self.apply(cx, numeric, constant)
    }
}

/// Orders two primitives as IsLessThan does; `None` if they are unordered.
fn order_primitives(cx: &mut Scope<'_>, left: Value<'_>, right: Value<'_>) -> Result<Option<Ordering>> {
    match (left.unpack(), right.unpack()) {
        (Unpacked::String(left), Unpacked::String(right)) => {
            let (left, right) = (left.flatten(cx)?, right.flatten(cx)?);
            cx.charge_bulk(left.len(cx).min(right.len(cx)) as usize)?;
            Ok(Some(left.chars(cx).cmp(&right.chars(cx))))
        }
        (Unpacked::BigInt(left), Unpacked::String(text)) => match cx.library.string_to_bigint(cx, text)? {
            Some(right) => cx.library.bigint_compare(cx, left, right.into()),
            None => Ok(None),
        },
        (Unpacked::BigInt(left), _) => {
            right.to_numeric(cx).and_then(|right| cx.library.bigint_compare(cx, left, right))
        }
        (_, Unpacked::BigInt(_)) => Ok(order_primitives(cx, right, left)?.map(Ordering::reverse)),
        _ => Ok(left.to_number(cx)?.partial_cmp(&right.to_number(cx)?)),
    }
}

impl Value<'_> {
    pub fn relates(self, cx: &mut Scope<'_>, relation: Relation, other: Value<'_>) -> Result<bool> {
        let (left, right) = (self.to_primitive(cx, Hint::Number)?, other.to_primitive(cx, Hint::Number)?);
        Ok(order_primitives(cx, left, right)?.is_some_and(|order| relation.holds(order, Ordering::Equal)))
    }

    /// Whether `self == null`.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn is_loosely_null(self, vm: &crate::Vm) -> bool {
        self.is_nullish() || self.as_instance(vm, Class::HtmlDda).is_some()
    }

    /// IsLooselyEqual.
    pub fn loosely_equals(self, cx: &mut Scope<'_>, other: Value<'_>) -> Result<bool> {
        if self.tag() == other.tag() {
            self.strictly_equals(cx, other)
        } else if self.is_nullish() || other.is_nullish() {
            Ok(self.is_loosely_null(cx) && other.is_loosely_null(cx))
        } else if self.is_object() || other.is_object() {
            let (left, right) =
                (self.to_primitive(cx, Hint::Default)?, other.to_primitive(cx, Hint::Default)?);
            left.loosely_equals(cx, right)
        } else if self.as_symbol().is_some() || other.as_symbol().is_some() {
            Ok(false)
        } else {
            Ok(order_primitives(cx, self, other)? == Some(Ordering::Equal))
        }
    }

    /// InstanceofOperator.
    pub fn is_instance_of(self, cx: &mut Scope<'_>, target: Value<'_>) -> Result<bool> {
        if !target.is_object() {
            return Err(type_error!(
                cx,
                "the right side of 'instanceof' is {}, not an object",
                target.show(cx)
            ));
        }
        match target.get_method(cx, WellKnown::HasInstance)? {
            Some(method) => Ok(method.call(cx, target, &[self])?.to_boolean(cx)),
            None if target.is_callable(cx) => target.ordinary_has_instance(cx, self),
            None => Err(type_error!(cx, "the right side of 'instanceof' is not a function")),
        }
    }

    /// OrdinaryHasInstance.
    pub fn ordinary_has_instance(self, cx: &mut Scope<'_>, value: Value<'_>) -> Result<bool> {
        let Some(function) = self.as_object().filter(|object| object.is_callable(cx)) else {
            return Ok(false);
        };
        if let Some(bound) = BoundFunction::of(cx, function) {
            cx.check_depth()?;
            let target = cx.root(bound.target(cx));
            return value.is_instance_of(cx, target.into());
        }
        let Some(object) = value.as_object() else { return Ok(false) };
        let prototype = function.get(cx, names::PROTOTYPE)?.as_object();
        let prototype =
            prototype.ok_or_else(|| type_error!(cx, "the function's 'prototype' is not an object"))?;
        object.inherits_from(cx, prototype)
    }
}

impl Object<'_> {
    /// As `inherits_from`, for a short chain with no proxy on it. That takes no fuel, cached or not.
    #[inline(always)]
    pub fn try_inherits_from(self, vm: &Vm, prototype: Object<'_>) -> Option<bool> {
        let mut object = self;
        for _ in 0..32 {
            match object.shape(vm).prototype(vm) {
                Some(next) if next == prototype => return Some(true),
                Some(next) => object = next,
                None => return (!object.is_proxy(vm)).then_some(false),
            }
        }
        None
    }

    /// Whether `prototype` is on this object's prototype chain.
    pub fn inherits_from(self, cx: &mut Scope<'_>, prototype: Object<'_>) -> Result<bool> {
        if let Some(inherits) = self.try_inherits_from(cx, prototype) {
            return Ok(inherits);
        }
        let current = cx.local(self)?;
        loop {
            let cx = &mut cx.turn()?;
            match current.get(cx).as_object().map_or(Ok(None), |object| object.get_prototype_of(cx))? {
                Some(next) if next != prototype => current.set(cx, next),
                found => return Ok(found.is_some()),
            }
        }
    }
}
