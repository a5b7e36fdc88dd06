//! What a bounded piece of work (parsing, compiling, matching) borrows from its engine: scratch
//! memory, native stack and time. Each can run out, and running out is an error, never a panic.

use core::alloc::Layout;
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;

use allocator_api2::alloc::{Allocator, Global};
use allocator_api2::vec::Vec;

/// Why a job had to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The scratch allocator refused.
    OutOfMemory,
    /// The native stack budget is spent.
    TooDeep,
    /// The deadline, the interrupt handle or the fuel limit ended the run.
    Interrupted,
}

/// Scratch memory. Only its fallible interfaces may be used.
pub type JobAllocator<'job> = &'job dyn Allocator;

/// The limits under which a piece of work runs.
pub trait Job {
    /// The job's scratch memory.
    fn allocator(&self) -> JobAllocator<'_>;

    /// To be called at each level of a recursion whose depth the input controls.
    fn check_depth(&self) -> Result<(), Stop>;

    /// Accounts for work done. One unit is roughly ten nanoseconds: a token, or a few matcher steps.
    /// Hot loops should count locally and charge a thousand units at a time.
    fn charge(&self, units: u32) -> Result<(), Stop>;
}

/// A job on the global allocator with no limits, for build scripts and tests on trusted input.
#[derive(Clone, Copy, Debug, Default)]
pub struct UnlimitedJob;

impl Job for UnlimitedJob {
    fn allocator(&self) -> JobAllocator<'_> {
        &Global
    }

    fn check_depth(&self) -> Result<(), Stop> {
        Ok(())
    }

    fn charge(&self, _units: u32) -> Result<(), Stop> {
        Ok(())
    }
}

/// A vector in scratch memory that offers only the fallible ways to grow.
pub struct JobVec<'job, T>(Vec<T, JobAllocator<'job>>);

/// Moves a vector's storage, given as its start and capacity, to one that holds `needed` items. It is
/// not generic, so that all vectors share its code.
///
/// # Safety
/// Unless the capacity is zero, `allocator` gave the storage for that many of `item`.
#[inline(never)]
unsafe fn grow_storage(
    allocator: JobAllocator<'_>,
    (start, capacity): (*mut u8, usize),
    needed: usize,
    item: Layout,
) -> Result<(*mut u8, usize), Stop> {
    let layout = |count: usize| {
        Layout::from_size_align(count.saturating_mul(item.size()), item.align())
            .map_err(|_| Stop::OutOfMemory)
    };
    let grown = needed.max(capacity.saturating_mul(2)).max(if item.size() == 1 { 8 } else { 4 });
    let storage = match NonNull::new(start).filter(|_| capacity > 0) {
        // SAFETY: the caller's promise, and the new layout is no smaller.
        Some(start) => unsafe { allocator.grow(start, layout(capacity)?, layout(grown)?) },
        None => allocator.allocate(layout(grown)?),
    };
    Ok((storage.map_err(|_| Stop::OutOfMemory)?.as_ptr().cast(), grown))
}

impl<'job, T> JobVec<'job, T> {
    pub fn new(allocator: JobAllocator<'job>) -> Self {
        Self(Vec::new_in(allocator))
    }

    #[inline]
    pub fn reserve(&mut self, additional: usize) -> Result<(), Stop> {
        if self.0.capacity() - self.0.len() >= additional {
            return Ok(());
        }
        self.grow(additional)
    }

    #[cold]
    fn grow(&mut self, additional: usize) -> Result<(), Stop> {
        let (allocator, len) = (self.allocator(), self.len());
        let old = (self.0.as_mut_ptr().cast(), self.0.capacity());
        // SAFETY: the storage is this vector's, and the new one takes it over with no drop of the old.
        unsafe {
            let (start, capacity) =
                grow_storage(allocator, old, len.saturating_add(additional), Layout::new::<T>())?;
            (&raw mut self.0).write(Vec::from_raw_parts_in(start.cast(), len, capacity, allocator));
        }
        Ok(())
    }

    /// Fills the next `count` places, for which there is room. It has no second way to grow, as `Vec`'s
    /// own methods would.
    #[inline(always)]
    fn fill(&mut self, count: usize, mut item: impl FnMut(usize) -> T) {
        let len = self.len();
        assert!(count <= self.0.capacity() - len);
        // SAFETY: the places are within the capacity, and the length covers them once they are written.
        unsafe {
            let places = self.0.as_mut_ptr().add(len);
            (0..count).for_each(|index| places.add(index).write(item(index)));
            self.0.set_len(len + count);
        }
    }

    #[inline]
    pub fn push(&mut self, item: T) -> Result<(), Stop> {
        self.reserve(1)?;
        // SAFETY: there is room for it.
        unsafe {
            let len = self.len();
            self.0.as_mut_ptr().add(len).write(item);
            self.0.set_len(len + 1);
        }
        Ok(())
    }

    pub fn insert(&mut self, index: usize, item: T) -> Result<(), Stop> {
        self.reserve(1)?;
        self.0.insert(index, item);
        Ok(())
    }

    pub fn extend_from_slice(&mut self, items: &[T]) -> Result<(), Stop>
    where
        T: Clone,
    {
        self.reserve(items.len())?;
        self.fill(items.len(), |index| items[index].clone());
        Ok(())
    }

    pub fn resize(&mut self, len: usize, fill: T) -> Result<(), Stop>
    where
        T: Clone,
    {
        self.truncate(len);
        self.reserve(len - self.len())?;
        self.fill(len - self.len(), |_| fill.clone());
        Ok(())
    }

    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        self.0.pop()
    }

    pub fn remove(&mut self, index: usize) -> T {
        self.0.remove(index)
    }

    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn retain(&mut self, keep: impl FnMut(&T) -> bool) {
        self.0.retain(keep);
    }

    pub fn allocator(&self) -> JobAllocator<'job> {
        *self.0.allocator()
    }
}

impl<T> Deref for JobVec<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for JobVec<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T: core::fmt::Debug> core::fmt::Debug for JobVec<'_, T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.0.fmt(f)
    }
}
