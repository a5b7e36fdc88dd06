//! Where an arena's bytes come from.

use alloc::boxed::Box;
use core::any::Any;
use core::mem::MaybeUninit;
use core::ops::Range;
use core::ptr::NonNull;

use crate::sync::Arc;

/// A contiguous range of memory that an engine has to itself.
///
/// # Safety
///
/// `base` is aligned to 8 and, like `size` and `span`, never changes, even when the value moves. A byte that
/// `commit` has accepted can be read and written until the value is dropped, and nothing else uses it.
pub unsafe trait Memory: Send {
    /// The first byte.
    fn base(&self) -> NonNull<u8>;

    /// The size in bytes.
    fn size(&self) -> usize;

    /// How many bytes from `base` on can be committed, if that is more than `size`. The engine still uses only `size`
    /// of them at a time, and can then place a large cell however the rest are scattered.
    fn span(&self) -> usize {
        self.size()
    }

    /// Makes `range` usable, keeping what it holds, or returns false if the system has no more.
    fn commit(&self, range: Range<usize>) -> bool;

    /// Says that the engine has no use for what a committed `range` holds, so that the system can
    /// have its pages back. The range stays usable, and may then hold anything.
    fn discard(&self, _range: Range<usize>) {}

    /// Makes a copy of `parts` that other memories of this kind can [thaw](Self::thaw), if they can share pages.
    #[doc(hidden)]
    fn freeze(&self, _parts: [&[u8]; 3]) -> Option<FrozenPages> {
        None
    }

    /// Makes the bytes from each of `places` on those of a frozen part, or else returns false.
    ///
    /// # Safety
    /// Each place is a multiple of 64 KiB. Up to the next such multiple after its part, the bytes are within the span,
    /// and nothing needs what they hold.
    #[doc(hidden)]
    unsafe fn thaw(&self, _pages: &FrozenPages, _places: [usize; 3]) -> bool {
        false
    }
}

/// What [`Memory::freeze`] made.
pub type FrozenPages = Arc<dyn Any + Send + Sync>;

/// Memory that is usable from the start.
pub struct Buffer {
    words: NonNull<[MaybeUninit<u64>]>,
    is_owned: bool,
}

impl Buffer {
    /// Uses the caller's buffer.
    pub fn from_static(words: &'static mut [MaybeUninit<u64>]) -> Self {
        Self { words: NonNull::from(words), is_owned: false }
    }

    /// As [`allocate`](Self::allocate), and fills it with zeros.
    #[doc(hidden)]
    pub fn zeroed(size: usize) -> Option<Self> {
        // SAFETY: the words are ours, and any bytes are valid for them.
        Self::allocate(size).inspect(|buffer| unsafe { buffer.base().write_bytes(0, buffer.size()) })
    }

    /// Takes `size` bytes from the global allocator, if it has them.
    pub fn allocate(size: usize) -> Option<Self> {
        let mut words = alloc::vec::Vec::<MaybeUninit<u64>>::new();
        words.try_reserve_exact(size / 8).ok()?;
        words.resize_with(size / 8, MaybeUninit::uninit);
        Some(Self { words: NonNull::from(Box::leak(words.into_boxed_slice())), is_owned: true })
    }
}

// SAFETY: a buffer is the only way to its words.
unsafe impl Send for Buffer {}

// SAFETY: the words are aligned, exclusively ours, and stay where they are until the drop.
unsafe impl Memory for Buffer {
    fn base(&self) -> NonNull<u8> {
        self.words.cast()
    }

    fn size(&self) -> usize {
        self.words.len() * 8
    }

    fn commit(&self, _range: Range<usize>) -> bool {
        true
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.is_owned {
            // SAFETY: `allocate` leaked this box.
            drop(unsafe { Box::from_raw(self.words.as_ptr()) });
        }
    }
}
