//! The common operations on integers of the sizes that cryptography uses, with their limbs on the native stack.

use ferrite_js_vm::operators::Operator;
use ferrite_js_vm::{BigInt, Result, Scope};

use super::limbs::{self, Limb};

/// The most limbs in an operand: the product of two 512-bit numbers.
const MOST_LIMBS: usize = 16;

/// The result, unless the operator or the operands need scratch memory.
#[inline(never)]
pub fn operate<'s>(
    cx: &mut Scope<'s>,
    operator: Operator,
    left: BigInt<'_>,
    right: BigInt<'_>,
) -> Option<Result<BigInt<'s>>> {
    let [left_len, right_len] = [left, right].map(|operand| operand.digits(cx).len().div_ceil(2));
    if left_len.max(right_len) > MOST_LIMBS {
        return None;
    }
    let [mut first, mut second]: [[Limb; MOST_LIMBS + 1]; 2] = [[0; MOST_LIMBS + 1]; 2];
    limbs::from_digits(&mut first, left.digits(cx));
    limbs::from_digits(&mut second, right.digits(cx));
    let is_negative = left.is_negative(cx);
    let signs_differ = is_negative != right.is_negative(cx);
    let is_natural = !is_negative && !signs_differ;
    cx.spend_later(4 + (left_len + right_len) as u32 / 2);
    Some(match operator {
        Operator::Add | Operator::Sub => {
            let (result, operand) = (&mut first[..=left_len.max(right_len)], &second[..right_len]);
            let has_changed_sign = if signs_differ == (operator == Operator::Sub) {
                limbs::add(result, operand)
            } else {
                limbs::subtract(result, operand)
            };
            if has_changed_sign {
                limbs::negate(result);
            }
            BigInt::from_limbs(cx, is_negative != has_changed_sign, result)
        }
        Operator::Mul => {
            let product = &mut [0; 2 * MOST_LIMBS][..left_len + right_len];
            limbs::multiply(product, &first[..left_len], &second[..right_len], &mut []);
            BigInt::from_limbs(cx, signs_differ, product)
        }
        Operator::Rem if left_len < right_len => Ok(cx.root(left)),
        Operator::Div if left_len < right_len => BigInt::from_limbs(cx, false, &[]),
        Operator::Div | Operator::Rem if right_len == 1 => {
            let remainder = limbs::divide_by_limb(&mut first[..left_len], second[0]);
            match operator {
                Operator::Div => BigInt::from_limbs(cx, signs_differ, &first[..left_len]),
                _ => BigInt::from_limbs(cx, is_negative, &[remainder]),
            }
        }
        Operator::Shr if is_natural && right_len <= 1 => {
            let kept =
                &mut first[(second[0] / u64::from(Limb::BITS)).min(left_len as u64) as usize..left_len];
            limbs::shift_right(kept, (second[0] % u64::from(Limb::BITS)) as u32);
            BigInt::from_limbs(cx, false, kept)
        }
        Operator::BitAnd if is_natural => {
            first.iter_mut().zip(&second[..right_len]).for_each(|(limb, other)| *limb &= other);
            BigInt::from_limbs(cx, false, &first[..right_len])
        }
        Operator::Div | Operator::Rem if (2..=left_len).contains(&right_len) => {
            let (dividend, divisor) = (&mut first[..=left_len], &mut second[..right_len]);
            let quotient = &mut [0; MOST_LIMBS][..=left_len - right_len];
            let shift = divisor[right_len - 1].leading_zeros();
            limbs::shift_left(divisor, shift);
            limbs::shift_left(dividend, shift);
            limbs::divide(quotient, dividend, divisor, &mut []);
            if operator == Operator::Div {
                return Some(BigInt::from_limbs(cx, signs_differ, quotient));
            }
            limbs::shift_right(&mut dividend[..right_len], shift);
            BigInt::from_limbs(cx, is_negative, &dividend[..right_len])
        }
        _ => return None,
    })
}
