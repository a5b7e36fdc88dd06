//! Arithmetic on natural numbers that are slices of 64-bit limbs, least significant first. Nothing here
//! allocates: an operation that needs room is handed a workspace.

use core::cmp::Ordering;

pub type Limb = u64;
type DoubleLimb = u128;

/// With fewer limbs than these, the schoolbook methods are quicker.
const KARATSUBA_LEN: usize = 32;
const RECURSIVE_DIVISION_LEN: usize = 48;

/// Without its leading zeros.
pub fn trimmed(limbs: &[Limb]) -> &[Limb] {
    &limbs[..limbs.iter().rposition(|&limb| limb != 0).map_or(0, |last| last + 1)]
}

/// Fills the start of `target` from a BigInt's digits.
#[inline]
pub fn from_digits(target: &mut [Limb], digits: &[u32]) {
    let (pairs, odd) = digits.as_chunks();
    for (limb, &[low, high]) in target.iter_mut().zip(pairs) {
        *limb = Limb::from(high) << 32 | Limb::from(low);
    }
    if let &[top] = odd {
        target[pairs.len()] = top.into();
    }
}

pub fn compare(left: &[Limb], right: &[Limb]) -> Ordering {
    let (left, right) = (trimmed(left), trimmed(right));
    left.len().cmp(&right.len()).then_with(|| left.iter().rev().cmp(right.iter().rev()))
}

/// Applies `step` along `target` and the no longer `operand`, and gives the carry out of `target`.
#[inline(always)]
fn carry_through(
    target: &mut [Limb],
    operand: &[Limb],
    step: impl Fn(Limb, Limb, bool) -> (Limb, bool),
) -> bool {
    let (low, high) = target.split_at_mut(operand.len());
    let mut carry = false;
    for (limb, &other) in low.iter_mut().zip(operand) {
        (*limb, carry) = step(*limb, other, carry);
    }
    for limb in high {
        if !carry {
            break;
        }
        (*limb, carry) = step(*limb, 0, true);
    }
    carry
}

/// Returns the carry.
pub fn add(target: &mut [Limb], addend: &[Limb]) -> bool {
    carry_through(target, addend, Limb::carrying_add)
}

/// Returns the borrow.
pub fn subtract(target: &mut [Limb], subtrahend: &[Limb]) -> bool {
    carry_through(target, subtrahend, Limb::borrowing_sub)
}

/// Two's complement.
pub fn negate(target: &mut [Limb]) {
    let mut borrow = false;
    for limb in target {
        (*limb, borrow) = Limb::borrowing_sub(0, *limb, borrow);
    }
}

/// Shifts by less than a limb. The bits that leave are lost.
pub fn shift_left(target: &mut [Limb], count: u32) {
    let mut carried = 0;
    for limb in target {
        (*limb, carried) = (*limb << count | carried, limb.unbounded_shr(Limb::BITS - count));
    }
}

/// As `shift_left`.
pub fn shift_right(target: &mut [Limb], count: u32) {
    let mut carried = 0;
    for limb in target.iter_mut().rev() {
        (*limb, carried) = (*limb >> count | carried, limb.unbounded_shl(Limb::BITS - count));
    }
}

/// `target = target * factor + carry`. Returns the limb that overflows.
pub fn multiply_by_limb(target: &mut [Limb], factor: Limb, mut carry: Limb) -> Limb {
    for limb in target {
        (*limb, carry) = limb.carrying_mul(factor, carry);
    }
    carry
}

/// Returns the remainder.
pub fn divide_by_limb(target: &mut [Limb], divisor: Limb) -> Limb {
    let mut remainder = 0;
    for limb in target.iter_mut().rev() {
        let quotient = (join(remainder, *limb) / DoubleLimb::from(divisor)) as Limb;
        (*limb, remainder) = (quotient, limb.wrapping_sub(quotient.wrapping_mul(divisor)));
    }
    remainder
}

fn join(high: Limb, low: Limb) -> DoubleLimb {
    DoubleLimb::from(high) << Limb::BITS | DoubleLimb::from(low)
}

/// The workspace for a product whose shorter factor has `len` limbs.
pub fn product_workspace(len: usize) -> usize {
    if len < KARATSUBA_LEN { 0 } else { 8 * len + 128 }
}

/// Fills `product`, which is as long as both factors together.
pub fn multiply(product: &mut [Limb], left: &[Limb], right: &[Limb], workspace: &mut [Limb]) {
    let (long, short) = if left.len() >= right.len() { (left, right) } else { (right, left) };
    if short.len() < KARATSUBA_LEN {
        multiply_by_rows(product, long, short);
    } else if short.len() > long.len().div_ceil(2) {
        multiply_by_halves(product, long, short, workspace);
    } else {
        product.fill(0);
        for (index, piece) in long.chunks(short.len()).enumerate() {
            let (partial, workspace) = workspace.split_at_mut(piece.len() + short.len());
            multiply(partial, piece, short, workspace);
            add(&mut product[index * short.len()..], partial);
        }
    }
}

fn multiply_by_rows(product: &mut [Limb], long: &[Limb], short: &[Limb]) {
    product[..long.len()].fill(0);
    for (index, &factor) in short.iter().enumerate() {
        let mut carry = 0;
        for (limb, &other) in product[index..].iter_mut().zip(long) {
            (*limb, carry) = other.carrying_mul_add(factor, *limb, carry);
        }
        product[index + long.len()] = carry;
    }
}

/// Karatsuba's method: the middle term is low·low + high·high - (low - high)·(low - high).
fn multiply_by_halves(product: &mut [Limb], long: &[Limb], short: &[Limb], workspace: &mut [Limb]) {
    let half = long.len().div_ceil(2);
    let ((long_low, long_high), (short_low, short_high)) = (long.split_at(half), short.split_at(half));
    let (cross, workspace) = workspace.split_at_mut(2 * half);
    // Until the outer products are made, their place holds the differences.
    let (long_difference, short_difference) = product[..2 * half].split_at_mut(half);
    let is_cross_negative = difference(long_difference, long_low, long_high)
        != difference(short_difference, short_low, short_high);
    multiply(cross, long_difference, short_difference, workspace);

    let (low, high) = product.split_at_mut(2 * half);
    multiply(low, long_low, short_low, workspace);
    multiply(high, long_high, short_high, workspace);
    let middle = &mut workspace[..2 * half + 1];
    middle[..2 * half].copy_from_slice(low);
    middle[2 * half] = 0;
    add(middle, high);
    if is_cross_negative {
        add(middle, cross)
    } else {
        subtract(middle, cross)
    };
    add(&mut product[half..], trimmed(middle));
}

/// Sets `target`, which is as long as `low`, to |low - high|. Returns whether `high` is the greater.
fn difference(target: &mut [Limb], low: &[Limb], high: &[Limb]) -> bool {
    target.copy_from_slice(low);
    let is_negative = subtract(target, high);
    if is_negative {
        negate(target);
    }
    is_negative
}

/// The workspace for a division by `len` limbs.
pub fn division_workspace(len: usize, quotient_len: usize) -> usize {
    if len.min(quotient_len) < RECURSIVE_DIVISION_LEN { 0 } else { len + product_workspace(len / 2 + 1) }
}

/// Divides by a `divisor` of two limbs or more, whose top bit is set. `dividend` is as long as the quotient
/// and the divisor together, and its low limbs become the remainder. Returns the bit above `quotient`.
///
/// It is the recursion of Burnikel and Ziegler.
pub fn divide(
    quotient: &mut [Limb],
    dividend: &mut [Limb],
    divisor: &[Limb],
    workspace: &mut [Limb],
) -> bool {
    let (quotient_len, len) = (quotient.len(), divisor.len());
    if quotient_len.min(len) < RECURSIVE_DIVISION_LEN {
        return divide_by_rows(quotient, dividend, divisor);
    } else if quotient_len >= len {
        let (low, high) = quotient.split_at_mut(quotient_len / 2);
        let top_bit = divide(high, &mut dividend[low.len()..], divisor, workspace);
        divide(low, &mut dividend[..quotient_len / 2 + len], divisor, workspace);
        return top_bit;
    }
    // The top of the divisor gives a quotient that is at most a little too large.
    let (ignored, top) = divisor.split_at(len - quotient_len);
    let mut top_bit = divide(quotient, &mut dividend[ignored.len()..], top, workspace);
    let ((excess, workspace), remainder) = (workspace.split_at_mut(len), &mut dividend[..len]);
    multiply(excess, quotient, ignored, workspace);
    let mut borrows = u8::from(subtract(remainder, excess));
    borrows += u8::from(top_bit && subtract(&mut remainder[quotient_len..], ignored));
    while borrows > 0 {
        top_bit &= !subtract(quotient, &[1]);
        borrows -= u8::from(add(remainder, divisor));
    }
    top_bit
}

/// Knuth's algorithm D.
fn divide_by_rows(quotient: &mut [Limb], dividend: &mut [Limb], divisor: &[Limb]) -> bool {
    let len = divisor.len();
    let top_bit = compare(&dividend[quotient.len()..], divisor).is_ge();
    if top_bit {
        subtract(&mut dividend[quotient.len()..], divisor);
    }
    for (index, digit) in quotient.iter_mut().enumerate().rev() {
        let row = &mut dividend[index..=index + len];
        *digit = estimate_digit([row[len], row[len - 1], row[len - 2]], [divisor[len - 1], divisor[len - 2]]);
        let mut carry = 0;
        for (limb, &other) in row.iter_mut().zip(divisor) {
            let (low, high) = other.carrying_mul(*digit, carry);
            let (rest, borrow) = limb.overflowing_sub(low);
            (*limb, carry) = (rest, high + Limb::from(borrow));
        }
        if subtract(&mut row[len..], &[carry]) {
            *digit -= 1;
            add(row, divisor);
        }
    }
    top_bit
}

/// From the top limbs of each side. It is right, or rarely one too large.
fn estimate_digit([first, second, third]: [Limb; 3], [top, next]: [Limb; 2]) -> Limb {
    let (head, top, next) = (join(first, second), DoubleLimb::from(top), DoubleLimb::from(next));
    let mut digit = (head / top).min(Limb::MAX.into());
    while Limb::try_from(head - digit * top).is_ok_and(|rest| digit * next > join(rest, third)) {
        digit -= 1;
    }
    digit as Limb
}
