//! The keys that keep a script's constants out of executable memory.

/// A stream of keys (SplitMix64).
pub struct Blinder(u64);

impl Blinder {
    /// Scripts must not be able to guess `seed`.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// Another stream, for another thread.
    pub(crate) fn split(&mut self) -> Self {
        Self(u64::from(self.key()) << 32 | u64::from(self.key()))
    }

    /// The next key.
    pub fn key(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        ((mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB) >> 32) as u32
    }
}
