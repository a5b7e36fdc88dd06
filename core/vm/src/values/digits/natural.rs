//! Natural numbers on the stack, just large enough to hold any double as a fraction.

use core::cmp::Ordering;

/// 2^1076 is the largest denominator, and digit generation multiplies by less than 2^12 more.
const MAX_WORDS: usize = 36;

/// Low word first. Every word from `len` on is zero, and the one before it is not.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Natural {
    words: [u32; MAX_WORDS],
    len: usize,
}

impl Natural {
    pub const ZERO: Self = Self { words: [0; MAX_WORDS], len: 0 };

    /// Changes zero to `value × 2^shift`.
    pub fn fill(&mut self, value: u64, shift: u32) {
        self.len = shift as usize / 32;
        self.extend(u128::from(value) << (shift % 32));
    }

    fn extend(&mut self, mut high: u128) {
        while high != 0 {
            self.words[self.len] = high as u32;
            self.len += 1;
            high >>= 32;
        }
    }

    pub fn multiply(&mut self, factor: u32) {
        let mut carry = 0;
        for word in &mut self.words[..self.len] {
            carry += u64::from(*word) * u64::from(factor);
            *word = carry as u32;
            carry >>= 32;
        }
        self.extend(carry.into());
    }

    /// Compares the sum of this and `other` with `bound`.
    #[inline(never)]
    pub fn compare_sum(&self, other: &Self, bound: &Self) -> Ordering {
        let mut sum = Self { words: self.words, len: self.len.max(other.len) };
        let mut carry = 0;
        for (word, &addend) in sum.words[..sum.len].iter_mut().zip(&other.words) {
            carry += u64::from(*word) + u64::from(addend);
            *word = carry as u32;
            carry >>= 32;
        }
        sum.extend(carry.into());
        sum.cmp(bound)
    }

    /// Leaves the remainder here and returns the quotient, which is no more than a digit.
    pub fn divide(&mut self, divisor: &Self) -> u8 {
        let mut quotient = 0;
        while *self >= *divisor {
            let mut borrow = 0;
            for (word, &subtrahend) in self.words[..self.len].iter_mut().zip(&divisor.words) {
                borrow += i64::from(*word) - i64::from(subtrahend);
                *word = borrow as u32;
                borrow >>= 32;
            }
            self.len = self.words[..self.len].iter().rposition(|&word| word != 0).map_or(0, |top| top + 1);
            quotient += 1;
        }
        quotient
    }
}

impl Ord for Natural {
    fn cmp(&self, other: &Self) -> Ordering {
        let (left, right) = (&self.words[..self.len], &other.words[..other.len]);
        left.len().cmp(&right.len()).then_with(|| left.iter().rev().cmp(right.iter().rev()))
    }
}

impl PartialOrd for Natural {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
