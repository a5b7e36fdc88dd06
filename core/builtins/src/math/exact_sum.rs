//! A sum of doubles that is rounded only once, at the end.

use ferrite_js_vm::{Call, IteratorRecord, Result, Scope, Value, type_error};

use ferrite_js_vm::digits::{LEAST_EXPONENT, decompose};

/// Doubles span 2,098 bits, which leaves room for the carries of 2^77 terms.
const WORDS: usize = 34;

pub(super) struct ExactSum {
    /// The finite terms, in units of the least subnormal: two's complement, low word first.
    words: [u64; WORDS],
    /// The sum of the zeros, infinities and NaNs, for which IEEE addition is already right.
    special: f64,
}

impl ExactSum {
    pub fn new() -> Self {
        Self { words: [0; WORDS], special: -0.0 }
    }

    pub fn add(&mut self, term: f64) {
        if term == 0.0 || !term.is_finite() {
            self.special += term;
            return;
        }
        // Terms that cancel give a positive zero.
        self.special += 0.0;
        let (mantissa, exponent) = decompose(term);
        let position = (exponent - LEAST_EXPONENT) as usize;
        let magnitude = i128::from(mantissa) << (position % 64);
        self.add_at(position / 64, if term < 0.0 { -magnitude } else { magnitude });
    }

    fn add_at(&mut self, first_word: usize, mut carry: i128) {
        for word in &mut self.words[first_word..] {
            if carry == 0 {
                break;
            }
            carry += i128::from(*word);
            *word = carry as u64;
            carry >>= 64;
        }
    }

    pub fn rounded(mut self) -> f64 {
        let is_negative = self.words[WORDS - 1] >> 63 != 0;
        if is_negative {
            self.words = self.words.map(|word| !word);
            self.add_at(0, 1);
        }
        let Some(top) = self.words.iter().rposition(|&word| word != 0) else { return self.special };
        let low = top.saturating_sub(1);
        // Whatever lies below the two leading words can only break a tie.
        let is_inexact = self.words[..low].iter().any(|&word| word != 0);
        let leading =
            u128::from(self.words[low + 1]) << 64 | u128::from(self.words[low] | u64::from(is_inexact));
        let magnitude = libm::scalbn(leading as f64, 64 * low as i32 + LEAST_EXPONENT);
        match self.special.is_finite() {
            true if is_negative => -magnitude,
            true => magnitude,
            false => self.special,
        }
    }
}

pub(super) fn sum_precise<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let mut sum = ExactSum::new();
    IteratorRecord::get(cx, call.arg(0))?.for_each(cx, &mut |cx, item| {
        sum.add(item.as_number().ok_or_else(|| type_error!(cx, "{} is not a number", item.show(cx)))?);
        Ok(())
    })?;
    Ok(sum.rounded().into())
}
