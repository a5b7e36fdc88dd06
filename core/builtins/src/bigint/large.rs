//! The way to num-bigint and back, and what its work costs.

use ferrite_js_arena::{Job, JobVec};
use ferrite_js_vm::{BigInt, Result, Scope, Vm};
pub use num_bigint::BigInt as Large;
use num_bigint::Sign;

/// What one operation needs.
#[derive(Clone, Copy)]
pub struct Cost {
    /// In the engine's units of work.
    time: u64,
    bytes: u64,
}

impl Cost {
    /// An operation that goes over `bits` a few times.
    pub fn linear(bits: u64) -> Self {
        Self { time: 10 + bits / 256, bytes: bits / 2 }
    }

    /// Multiplying or dividing, where the larger side has `long` bits and the smaller has `short`.
    pub fn product(long: u64, short: u64) -> Self {
        // Per word of the longer side, the work grows about as the shorter's square root.
        Self { time: 10 + long / 64 * (short / 64 + 1).isqrt(), bytes: 2 * (long + short) }
    }

    /// Converting `bits` to or from text.
    pub fn text(bits: u64, radix: u32) -> Self {
        let Self { time, bytes } =
            if radix.is_power_of_two() { Self::linear(bits) } else { Self::product(bits, bits) };
        let characters = bits / u64::from(radix.ilog2());
        Self { time: 2 * time + characters / 4, bytes: bytes + 2 * characters }
    }

    /// Charges the time, and makes sure that the memory limit has room for the working memory.
    pub fn pay(self, cx: &mut Scope<'_>) -> Result<()> {
        /// No more than any native call may take from the native stack.
        const NEGLIGIBLE_BYTES: u64 = 2048;
        cx.charge(self.time as u32)?;
        if self.bytes <= NEGLIGIBLE_BYTES {
            return Ok(());
        }
        cx.run_job(|_, job| JobVec::<u8>::new(job.allocator()).reserve(self.bytes as usize))
    }
}

pub fn load(vm: &Vm, bigint: BigInt<'_>) -> Large {
    Large::from_slice(if bigint.is_negative(vm) { Sign::Minus } else { Sign::Plus }, bigint.digits(vm))
}

pub fn store<'s>(cx: &mut Scope<'s>, large: &Large) -> Result<BigInt<'s>> {
    super::check_size(cx, large.bits())?;
    let (sign, digits) = large.to_u32_digits();
    BigInt::new(cx, sign == Sign::Minus, &digits)
}
