//! The operators on BigInts, and wrapping to a number of bits.

use ferrite_js_vm::operators::Operator;
use ferrite_js_vm::{BigInt, Result, Scope, Vm, range_error, type_error};

use super::cost::Cost;
use super::large::{Large, Worked};
use super::{MAX_BITS, bit_length, check_size, medium, to_i128, to_i128_wrapping};

pub fn operate<'s>(
    cx: &mut Scope<'s>,
    operator: Operator,
    left: BigInt<'_>,
    right: BigInt<'_>,
) -> Result<BigInt<'s>> {
    let small = to_i128(cx, left).zip(to_i128(cx, right));
    match small.and_then(|(left, right)| operate_small(operator, left, right)) {
        Some(result) => BigInt::from_i128(cx, result),
        None if is_free(cx, operator, left, right) => {
            cx.without_fuel(|cx| operate_long(cx, operator, left, right))
        }
        None => operate_long(cx, operator, left, right),
    }
}

/// See [`BigInt::FREE_BITS`].
fn is_free(vm: &Vm, operator: Operator, left: BigInt<'_>, right: BigInt<'_>) -> bool {
    let is_short = |bigint: BigInt<'_>| bigint.len(vm) <= BigInt::FREE_BITS / u32::BITS;
    match operator {
        Operator::Div | Operator::Rem | Operator::Pow => false,
        Operator::Shl | Operator::Shr => is_short(left) && to_count(vm, right) <= u64::BITS.into(),
        _ => is_short(left) && is_short(right),
    }
}

fn operate_long<'s>(
    cx: &mut Scope<'s>,
    operator: Operator,
    left: BigInt<'_>,
    right: BigInt<'_>,
) -> Result<BigInt<'s>> {
    medium::operate(cx, operator, left, right).unwrap_or_else(|| operate_large(cx, operator, left, right))
}

/// The result, if there is one and it fits.
#[inline]
fn operate_small(operator: Operator, left: i128, right: i128) -> Option<i128> {
    // The general product and quotient of 128 bits are calls.
    let words = u64::try_from(left).ok().zip(u64::try_from(right).ok());
    match (operator, words) {
        (Operator::Mul, Some((left, right))) => {
            return (u128::from(left) * u128::from(right)).try_into().ok();
        }
        (Operator::Div, Some((left, right))) => return left.checked_div(right).map(i128::from),
        (Operator::Rem, Some((left, right))) => return left.checked_rem(right).map(i128::from),
        _ => {}
    }
    match operator {
        Operator::Add => left.checked_add(right),
        Operator::Sub => left.checked_sub(right),
        Operator::Mul => left.checked_mul(right),
        Operator::Div => left.checked_div(right),
        Operator::Rem => left.checked_rem(right),
        Operator::Pow => left.checked_pow(right.try_into().ok()?),
        Operator::BitAnd => Some(left & right),
        Operator::BitOr => Some(left | right),
        Operator::BitXor => Some(left ^ right),
        Operator::Shl => left.checked_shl(right.try_into().ok()?).filter(|shifted| shifted >> right == left),
        Operator::Shr => left.checked_shr(right.try_into().ok()?),
        Operator::UShr => None,
    }
}

#[inline(never)]
fn operate_large<'s>(
    cx: &mut Scope<'s>,
    operator: Operator,
    left: BigInt<'_>,
    right: BigInt<'_>,
) -> Result<BigInt<'s>> {
    let (left_bits, right_bits) = (bit_length(left.digits(cx)), bit_length(right.digits(cx)));
    let (long, short) = (left_bits.max(right_bits), left_bits.min(right_bits));
    type Apply = for<'j> fn(Large<'j>, Large<'j>) -> Worked<Large<'j>>;
    let (cost, apply): (Cost, Apply) = match operator {
        Operator::Add => (Cost::linear(long), |left, right| left.plus(right)),
        Operator::Sub => (Cost::linear(long), |left, right| left.plus(right.negated())),
        Operator::BitAnd => {
            (Cost::linear(long), |left, right| left.bitwise(right, |left, right| left & right))
        }
        Operator::BitOr => {
            (Cost::linear(long), |left, right| left.bitwise(right, |left, right| left | right))
        }
        Operator::BitXor => {
            (Cost::linear(long), |left, right| left.bitwise(right, |left, right| left ^ right))
        }
        Operator::Mul => {
            check_size(cx, (long + short).saturating_sub(1))?;
            if !ferrite_js_vm::IS_COMPACT && (1..=64).contains(&short) && long + short <= MAX_BITS {
                Cost::product(long, short).pay(cx)?;
                let (longer, word) = if left_bits > right_bits { (left, right) } else { (right, left) };
                let factor = to_i128_wrapping(cx, word).unsigned_abs() as u64;
                return longer.times_limb(cx, left.is_negative(cx) != right.is_negative(cx), factor);
            }
            (Cost::product(long, short), |left, right| left.times(&right))
        }
        Operator::Div | Operator::Rem if right_bits == 0 => return Err(range_error!(cx, "division by zero")),
        Operator::Div => (Cost::product(long, short), |left, right| Ok(left.divided_by(&right)?.0)),
        Operator::Rem => (Cost::product(long, short), |left, right| Ok(left.divided_by(&right)?.1)),
        Operator::Pow => return power(cx, left, right),
        Operator::Shl | Operator::Shr => {
            let (is_left, count) =
                ((operator == Operator::Shl) != right.is_negative(cx), to_count(cx, right));
            return shift(cx, left, is_left, count);
        }
        Operator::UShr => return Err(type_error!(cx, "a BigInt has no unsigned shift; use '>>'")),
    };
    cost.compute(cx, |vm, scratch| apply(Large::load(vm, scratch, left)?, Large::load(vm, scratch, right)?))
}

/// The magnitude of an exponent or of a shift. All those past the size limit have the same effect.
fn to_count(vm: &Vm, bigint: BigInt<'_>) -> u64 {
    match *bigint.digits(vm) {
        [] => 0,
        [count] => u64::from(count).min(MAX_BITS + 1),
        _ => MAX_BITS + 1,
    }
}

fn shift<'s>(cx: &mut Scope<'s>, bigint: BigInt<'_>, is_left: bool, count: u64) -> Result<BigInt<'s>> {
    if bigint.is_zero(cx) {
        return Ok(cx.root(bigint));
    }
    let bits = bit_length(bigint.digits(cx)) + if is_left { count } else { 0 };
    check_size(cx, bits)?;
    Cost::linear(bits).compute(cx, |vm, scratch| {
        let large = Large::load(vm, scratch, bigint)?;
        if is_left { large.shifted_left(count) } else { Ok(large.shifted_right(count)) }
    })
}

fn power<'s>(cx: &mut Scope<'s>, base: BigInt<'_>, exponent: BigInt<'_>) -> Result<BigInt<'s>> {
    if exponent.is_negative(cx) {
        return Err(range_error!(cx, "a BigInt's exponent cannot be negative"));
    }
    let count = to_count(cx, exponent);
    let unit = to_i128(cx, base).filter(|base| base.abs() <= 1);
    if count == 0 || (unit == Some(-1) && exponent.digits(cx)[0].is_multiple_of(2)) {
        return BigInt::from_i128(cx, 1);
    } else if unit.is_some() {
        return Ok(cx.root(base));
    }
    // The result has at least this many bits, and less than twice as many.
    let least_bits = (bit_length(base.digits(cx)) - 1) * count + 1;
    check_size(cx, least_bits)?;
    Cost::product(least_bits, least_bits)
        .compute(cx, |vm, scratch| Large::load(vm, scratch, base)?.power(count))
}

/// `BigInt.asIntN` or `BigInt.asUintN`.
pub fn wrap<'s>(cx: &mut Scope<'s>, bigint: BigInt<'_>, bits: u64, is_signed: bool) -> Result<BigInt<'s>> {
    let own_bits = bit_length(bigint.digits(cx));
    let fits = if is_signed { own_bits < bits } else { own_bits <= bits && !bigint.is_negative(cx) };
    if fits {
        return Ok(cx.root(bigint));
    } else if bits < 128 {
        let spare = 128 - bits as u32;
        let raised = to_i128_wrapping(cx, bigint).unbounded_shl(spare);
        let wrapped = if is_signed {
            raised.unbounded_shr(spare)
        } else {
            raised.cast_unsigned().unbounded_shr(spare).cast_signed()
        };
        return BigInt::from_i128(cx, wrapped);
    }
    check_size(cx, bits)?;
    Cost::linear(2 * bits)
        .compute(cx, |vm, scratch| Large::load(vm, scratch, bigint)?.wrapped(bits, is_signed))
}
