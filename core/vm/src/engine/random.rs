//! The engine's seeded generator.

use crate::Vm;

impl Vm {
    /// The next bits (wyrand).
    pub fn random_bits(&self) -> u64 {
        let state = self.random_state.get().wrapping_add(0x2D35_8DCC_AA6C_78A5);
        self.random_state.set(state);
        let product = u128::from(state) * u128::from(state ^ 0x8BB8_4B93_962E_ACC9);
        product as u64 ^ (product >> 64) as u64
    }

    /// What `Math.random` gives.
    pub fn random_fraction(&self) -> f64 {
        (self.random_bits() >> 11) as f64 / (1u64 << 53) as f64
    }
}
