//! Hash functions. Whatever a script chooses (text, numbers) is hashed with the host's seed.

pub const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// Hashes a cell's offset, which scripts cannot choose.
#[inline(always)]
pub(crate) fn hash_offset(offset: u32) -> u32 {
    (u64::from(offset).wrapping_mul(MULTIPLIER) >> 32) as u32
}

/// Hashes an int32, in steps that the machine IR has too.
#[inline(always)]
pub(crate) fn hash_int(seed: u64, int: u32) -> u32 {
    let product = (u64::from(int) ^ seed).wrapping_mul(MULTIPLIER);
    ((product ^ product >> 32).wrapping_mul(MULTIPLIER) >> 32) as u32
}

/// Folds `word` into `state`. Both halves of the product count, so no bit of either is lost.
#[inline]
pub(crate) fn mix(state: u64, word: u64) -> u64 {
    let product = u128::from(state ^ word) * u128::from(MULTIPLIER);
    product as u64 ^ (product >> 64) as u64
}

/// Hashes code units, with the same result for Latin-1 and UTF-16 storage. Never zero.
pub(crate) fn hash_units<Unit: Copy + Into<u16>>(seed: u64, units: &[Unit]) -> u32 {
    let pack = |chunk: &[Unit]| chunk.iter().fold(0, |word, &unit| word << 16 | u64::from(unit.into()));
    let (chunks, rest) = units.as_chunks::<4>();
    let state = chunks.iter().fold(seed ^ units.len() as u64, |state, chunk| mix(state, pack(chunk)));
    (mix(mix(state, pack(rest)), seed) as u32).max(1)
}
