//! Integers of any size, in a job's scratch memory. So their working space counts against the memory
//! limit, and running out of it is an error.

use ferrite_js_arena::{JobAllocator, JobVec, Stop};
use ferrite_js_vm::{BigInt, Scope, Vm};

use super::limbs::{self, Limb};

pub type Worked<T> = Result<T, Stop>;

const LIMB_BITS: u64 = Limb::BITS as u64;

/// A sign and a magnitude. The magnitude may have leading zeros, and zero may have either sign.
pub struct Large<'j> {
    pub is_negative: bool,
    pub limbs: JobVec<'j, Limb>,
}

pub fn zeros(allocator: JobAllocator<'_>, len: usize) -> Worked<JobVec<'_, Limb>> {
    let mut limbs = JobVec::new(allocator);
    limbs.resize(len, 0).map(|()| limbs)
}

impl<'j> Large<'j> {
    pub fn natural(allocator: JobAllocator<'j>, magnitude: &[Limb]) -> Worked<Self> {
        // A carry often needs one more.
        let mut limbs = zeros(allocator, magnitude.len() + 1)?;
        limbs[..magnitude.len()].copy_from_slice(magnitude);
        Ok(Self { is_negative: false, limbs })
    }

    pub fn load(vm: &Vm, allocator: JobAllocator<'j>, bigint: BigInt<'_>) -> Worked<Self> {
        let mut limbs = zeros(allocator, bigint.digits(vm).len() / 2 + 2)?;
        limbs::from_digits(&mut limbs, bigint.digits(vm));
        Ok(Self { is_negative: bigint.is_negative(vm), limbs })
    }

    pub fn store<'s>(&self, cx: &mut Scope<'s>) -> ferrite_js_vm::Result<BigInt<'s>> {
        super::check_size(cx, self.bit_length())?;
        BigInt::from_limbs(cx, self.is_negative, &self.limbs)
    }

    pub fn magnitude(&self) -> &[Limb] {
        limbs::trimmed(&self.limbs)
    }

    pub fn bit_length(&self) -> u64 {
        let limbs = self.magnitude();
        limbs.last().map_or(0, |top| LIMB_BITS * limbs.len() as u64 - u64::from(top.leading_zeros()))
    }

    pub fn negated(self) -> Self {
        Self { is_negative: !self.is_negative, ..self }
    }

    pub fn plus(self, other: Self) -> Worked<Self> {
        let is_smaller = limbs::compare(&self.limbs, &other.limbs).is_lt();
        let (mut larger, smaller) = if is_smaller { (other, self) } else { (self, other) };
        if larger.is_negative != smaller.is_negative {
            limbs::subtract(&mut larger.limbs, smaller.magnitude());
        } else if limbs::add(&mut larger.limbs, smaller.magnitude()) {
            larger.limbs.push(1)?;
        }
        Ok(larger)
    }

    pub fn times(&self, other: &Self) -> Worked<Self> {
        let (left, right, allocator) = (self.magnitude(), other.magnitude(), self.limbs.allocator());
        let mut product = zeros(allocator, left.len() + right.len())?;
        let mut workspace = zeros(allocator, limbs::product_workspace(left.len().min(right.len())))?;
        limbs::multiply(&mut product, left, right, &mut workspace);
        Ok(Self { is_negative: self.is_negative != other.is_negative, limbs: product })
    }

    /// The quotient, rounded towards zero, and the remainder. The divisor is not zero.
    pub fn divided_by(mut self, divisor: &Self) -> Worked<(Self, Self)> {
        let (allocator, is_negative) = (self.limbs.allocator(), self.is_negative != divisor.is_negative);
        let (len, divisor) = (self.magnitude().len(), divisor.magnitude());
        if let &[limb] = divisor {
            let remainder = Self::natural(allocator, &[limbs::divide_by_limb(&mut self.limbs, limb)])?;
            return Ok((Self { is_negative, ..self }, Self { is_negative: self.is_negative, ..remainder }));
        }
        let mut quotient = zeros(allocator, (len + 1).saturating_sub(divisor.len()))?;
        if !quotient.is_empty() {
            let shift = divisor[divisor.len() - 1].leading_zeros();
            self.limbs.resize(len + 1, 0)?;
            let mut normalized = Self::natural(allocator, divisor)?;
            limbs::shift_left(&mut normalized.limbs, shift);
            limbs::shift_left(&mut self.limbs, shift);
            let mut workspace = zeros(allocator, limbs::division_workspace(divisor.len(), quotient.len()))?;
            limbs::divide(&mut quotient, &mut self.limbs, normalized.magnitude(), &mut workspace);
            self.limbs.truncate(divisor.len());
            limbs::shift_right(&mut self.limbs, shift);
        }
        Ok((Self { is_negative, limbs: quotient }, self))
    }

    /// For a positive `exponent` and a base that is not zero.
    pub fn power(self, exponent: u64) -> Worked<Self> {
        // Factors of two cost only a shift.
        let zero_limbs = self.limbs.iter().take_while(|&&limb| limb == 0).count();
        let twos = LIMB_BITS * zero_limbs as u64 + u64::from(self.limbs[zero_limbs].trailing_zeros());
        let odd = self.shifted_right(twos);
        let mut result =
            Self { is_negative: odd.is_negative, ..Self::natural(odd.limbs.allocator(), &odd.limbs)? };
        for bit in (0..exponent.ilog2()).rev() {
            result = result.times(&result)?;
            if exponent >> bit & 1 != 0 {
                result = result.times(&odd)?;
            }
        }
        result.shifted_left(twos * exponent)
    }

    pub fn shifted_left(self, count: u64) -> Worked<Self> {
        let (whole, magnitude) = ((count / LIMB_BITS) as usize, self.magnitude());
        let mut limbs = zeros(self.limbs.allocator(), whole + magnitude.len() + 1)?;
        limbs[whole..whole + magnitude.len()].copy_from_slice(magnitude);
        limbs::shift_left(&mut limbs[whole..], (count % LIMB_BITS) as u32);
        Ok(Self { is_negative: self.is_negative, limbs })
    }

    /// Rounds towards minus infinity.
    pub fn shifted_right(mut self, count: u64) -> Self {
        let (len, bits) = (self.limbs.len(), (count % LIMB_BITS) as u32);
        let whole = len.min((count / LIMB_BITS) as usize);
        let is_inexact = self.limbs[..whole].iter().any(|&limb| limb != 0)
            || self.limbs.get(whole).is_some_and(|limb| limb.trailing_zeros() < bits);
        self.limbs.copy_within(whole.., 0);
        self.limbs[len - whole..].fill(0);
        limbs::shift_right(&mut self.limbs, bits);
        if self.is_negative && is_inexact {
            limbs::add(&mut self.limbs, &[1]);
        }
        self
    }

    /// The low `len` limbs of its two's complement.
    fn into_twos_complement(mut self, len: usize) -> Worked<JobVec<'j, Limb>> {
        self.limbs.resize(len, 0)?;
        if self.is_negative {
            limbs::negate(&mut self.limbs);
        }
        Ok(self.limbs)
    }

    fn from_twos_complement(mut limbs: JobVec<'j, Limb>) -> Self {
        let is_negative = limbs.last().is_some_and(|top| top.cast_signed() < 0);
        if is_negative {
            limbs::negate(&mut limbs);
        }
        Self { is_negative, limbs }
    }

    pub fn bitwise(self, other: Self, combine: impl Fn(Limb, Limb) -> Limb) -> Worked<Self> {
        let len = self.magnitude().len().max(other.magnitude().len()) + 1;
        let (mut left, right) = (self.into_twos_complement(len)?, other.into_twos_complement(len)?);
        left.iter_mut().zip(right.iter()).for_each(|(left, &right)| *left = combine(*left, right));
        Ok(Self::from_twos_complement(left))
    }

    /// Its low `bits` bits, of which there is at least one, as a signed or an unsigned number.
    pub fn wrapped(self, bits: u64, is_signed: bool) -> Worked<Self> {
        let mut limbs = self.into_twos_complement(bits.div_ceil(LIMB_BITS) as usize)?;
        let (spare, last) = (bits.wrapping_neg() % LIMB_BITS, limbs.len() - 1);
        let raised = limbs[last] << spare;
        limbs[last] =
            if is_signed { (raised.cast_signed() >> spare).cast_unsigned() } else { raised >> spare };
        Ok(if is_signed { Self::from_twos_complement(limbs) } else { Self { is_negative: false, limbs } })
    }
}
