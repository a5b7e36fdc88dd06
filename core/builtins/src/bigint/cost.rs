//! What work on large BigInts costs. It is paid before the work starts, since that cannot be interrupted.

use ferrite_js_arena::{Job, JobAllocator};
use ferrite_js_vm::{BigInt, Result, Scope, Vm};

use super::large::{Large, Worked};

/// In the engine's units of work.
#[derive(Clone, Copy)]
pub struct Cost(u64);

impl Cost {
    /// An operation that goes over `bits` a few times.
    pub fn linear(bits: u64) -> Self {
        Self(10 + bits / 256)
    }

    /// Multiplying or dividing, where the larger side has `long` bits and the smaller has `short`.
    pub fn product(long: u64, short: u64) -> Self {
        // Per word of the longer side, the work grows about as the shorter's square root.
        Self(10 + long / 64 * (short / 64 + 1).isqrt())
    }

    /// Converting `bits` to or from text.
    pub fn text(bits: u64, radix: u32) -> Self {
        let Self(time) = if radix.is_power_of_two() { Self::linear(bits) } else { Self::product(bits, bits) };
        Self(2 * time + bits / u64::from(radix.ilog2()) / 4)
    }

    pub fn pay(self, cx: &mut Scope<'_>) -> Result<()> {
        cx.charge(self.0 as u32)
    }

    /// Pays, and makes a BigInt of what `work` gives.
    pub fn compute<'s>(
        self,
        cx: &mut Scope<'s>,
        work: impl for<'j> Fn(&Vm, JobAllocator<'j>) -> Worked<Large<'j>>,
    ) -> Result<BigInt<'s>> {
        self.pay(cx)?;
        cx.run_job(|cx, job| Ok(work(cx, job.allocator())?.store(cx)))?
    }
}
