//! Large magnitudes to digits in any radix, and back. Digits are values, most significant first.
//!
//! A *group* is as many digits as one limb can hold. Long runs of groups are split in two at a power of two,
//! so that the work is a few large products or divisions.

use ferrite_js_arena::{JobAllocator, JobVec};

use super::large::{Large, Worked, zeros};
use super::limbs::{self, Limb};

/// Up to this many groups are converted one at a time.
const SHORT_GROUP_COUNT: usize = 32;

pub struct Radix<'j> {
    radix: Limb,
    group_len: usize,
    /// The radix to the power of 1, 2, 4, ... groups, as far as is needed.
    powers: JobVec<'j, Large<'j>>,
}

impl<'j> Radix<'j> {
    /// For numbers of up to `len` digits.
    pub fn new(allocator: JobAllocator<'j>, radix: u32, len: usize) -> Worked<Self> {
        let (radix, mut powers) = (Limb::from(radix), JobVec::new(allocator));
        let group_len = Limb::MAX.ilog(radix) as usize;
        if !radix.is_power_of_two() && len > SHORT_GROUP_COUNT * group_len {
            powers.push(Large::natural(allocator, &[radix.pow(group_len as u32)])?)?;
            while group_len << powers.len() < len {
                let last = &powers[powers.len() - 1];
                powers.push(last.times(last)?)?;
            }
        }
        Ok(Self { radix, group_len, powers })
    }

    /// Unless `len` digits are few: how many go to the low part, and the weight of the high part.
    fn split(&self, len: usize) -> Option<(usize, &Large<'j>)> {
        let group_count = len.div_ceil(self.group_len);
        let level = (group_count > SHORT_GROUP_COUNT).then(|| (group_count - 1).ilog2())?;
        Some((self.group_len << level, &self.powers[level as usize]))
    }

    /// Fills `digits`, which are zeros and enough for `number`.
    pub fn write(&self, mut number: Large<'j>, digits: &mut [u8]) -> Worked<()> {
        if self.radix.is_power_of_two() {
            let (width, limb) =
                (self.radix.ilog2() as usize, |at| number.limbs.get(at).copied().unwrap_or(0));
            for (digit, bit) in digits.iter_mut().rev().zip((0..).step_by(width)) {
                let window = u128::from(limb(bit / 64 + 1)) << 64 | u128::from(limb(bit / 64));
                *digit = (window >> (bit % 64)) as u8 & (self.radix as u8 - 1);
            }
        } else if let Some((low_len, weight)) = self.split(digits.len()) {
            let (high_digits, low_digits) = digits.split_at_mut(digits.len() - low_len);
            let (high, low) = number.divided_by(weight)?;
            self.write(high, high_digits)?;
            self.write(low, low_digits)?;
        } else {
            let group_weight = self.radix.pow(self.group_len as u32);
            for group in digits.rchunks_mut(self.group_len) {
                let len = number.magnitude().len();
                let value = limbs::divide_by_limb(&mut number.limbs[..len], group_weight);
                // Dividing by a constant is several times quicker.
                if self.radix == 10 {
                    write_group(value, 10, group)
                } else {
                    write_group(value, self.radix, group)
                }
            }
        }
        Ok(())
    }

    pub fn read(&self, digits: &[u8]) -> Worked<Large<'j>> {
        if !self.radix.is_power_of_two()
            && let Some((low_len, weight)) = self.split(digits.len())
        {
            let (high, low) = digits.split_at(digits.len() - low_len);
            return self.read(high)?.times(weight)?.plus(self.read(low)?);
        }
        let mut limbs = zeros(self.powers.allocator(), digits.len().div_ceil(self.group_len) + 1)?;
        if self.radix.is_power_of_two() {
            for (&digit, bit) in digits.iter().rev().zip((0..).step_by(self.radix.ilog2() as usize)) {
                let window = u128::from(digit) << (bit % 64);
                limbs[bit / 64] |= window as Limb;
                limbs[bit / 64 + 1] |= (window >> 64) as Limb;
            }
        } else {
            for (len, group) in digits.chunks(self.group_len).enumerate() {
                let value = group.iter().fold(0, |high, &digit| high * self.radix + Limb::from(digit));
                limbs[len] =
                    limbs::multiply_by_limb(&mut limbs[..len], self.radix.pow(group.len() as u32), value);
            }
        }
        Ok(Large { is_negative: false, limbs })
    }
}

#[inline(always)]
fn write_group(mut value: Limb, radix: Limb, digits: &mut [u8]) {
    for digit in digits.iter_mut().rev() {
        (*digit, value) = ((value % radix) as u8, value / radix);
    }
}
