//! Typed indices, and the append-only tables that they index.

use core::marker::PhantomData;
use core::ops::{Index, IndexMut};

use ferrite_js_arena::{JobAllocator, JobVec, Stop};

/// An index into a [`Store`].
pub trait Id: Copy {
    fn from_index(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Defines an [`Id`] whose `Option` is four bytes too.
macro_rules! id_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name(core::num::NonZeroU32);

        impl $crate::store::Id for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self(core::num::NonZeroU32::MIN.saturating_add(index as u32))
            }

            #[inline]
            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    };
}
pub(crate) use id_type;

/// The items in a chunk, given how many fit 512 bytes. A compact build is likely to have blocks of half that.
pub const fn chunk(count: usize) -> usize {
    if cfg!(feature = "compact") { count / 2 } else { count }
}

/// A table that grows by chunks of `CHUNK` items. Unlike a doubling vector it never holds two copies of
/// its items, nor room for as many again, which matters when all scratch memory is a few kilobytes.
/// Chunks are sized to fit, with little left over, in the blocks of a small arena.
pub struct Store<'a, I, T, const CHUNK: usize> {
    chunks: JobVec<'a, JobVec<'a, T>>,
    len: usize,
    index: PhantomData<I>,
}

impl<'a, I: Id, T, const CHUNK: usize> Store<'a, I, T, CHUNK> {
    pub(crate) fn new(allocator: JobAllocator<'a>) -> Self {
        Self { chunks: JobVec::new(allocator), len: 0, index: PhantomData }
    }

    /// The number of items.
    pub fn count(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn push(&mut self, item: T) -> Result<I, Stop> {
        if self.len / CHUNK == self.chunks.len() {
            self.add_chunk()?;
        }
        self.chunks[self.len / CHUNK].push(item)?;
        self.len += 1;
        Ok(I::from_index(self.len - 1))
    }

    #[cold]
    fn add_chunk(&mut self) -> Result<(), Stop> {
        if u32::try_from(self.len + 2 * CHUNK).is_err() {
            return Err(Stop::OutOfMemory);
        }
        let mut chunk = JobVec::new(self.chunks.allocator());
        chunk.reserve(CHUNK)?;
        self.chunks.push(chunk)
    }

    /// Drops the items from `len` on. Their memory serves the next items.
    pub(crate) fn truncate(&mut self, len: usize) {
        for index in len / CHUNK..self.len.div_ceil(CHUNK) {
            self.chunks[index].truncate(len.saturating_sub(index * CHUNK));
        }
        self.len = len;
    }
}

impl<I: Id, T, const CHUNK: usize> Index<I> for Store<'_, I, T, CHUNK> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.chunks[id.index() / CHUNK][id.index() % CHUNK]
    }
}

impl<I: Id, T, const CHUNK: usize> IndexMut<I> for Store<'_, I, T, CHUNK> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.chunks[id.index() / CHUNK][id.index() % CHUNK]
    }
}
