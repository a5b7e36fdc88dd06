//! Helpers for reused vectors and for bits.

use alloc::vec::Vec;
use core::iter;

/// Empties a reused vector and fills it with `len` copies of `item`.
pub(crate) fn refill<T: Clone>(vector: &mut Vec<T>, len: usize, item: T) {
    vector.clear();
    vector.resize(len, item);
}

/// The positions of the bits that are set, lowest first.
#[inline]
pub(crate) fn ones(mut word: u64) -> impl Iterator<Item = u32> {
    iter::from_fn(move || {
        let position = (word != 0).then(|| word.trailing_zeros())?;
        word &= word - 1;
        Some(position)
    })
}
