//! What a bounded piece of work (parsing, compiling, matching) borrows from its engine: scratch
//! memory, native stack and time. Each can run out, and running out is an error, never a panic.

use core::ops::{Deref, DerefMut};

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

impl<'job, T> JobVec<'job, T> {
    pub fn new(allocator: JobAllocator<'job>) -> Self {
        Self(Vec::new_in(allocator))
    }

    #[inline]
    pub fn reserve(&mut self, additional: usize) -> Result<(), Stop> {
        if self.0.capacity() - self.0.len() >= additional {
            return Ok(());
        }
        self.0.try_reserve(additional).map_err(|_| Stop::OutOfMemory)
    }

    #[inline]
    pub fn push(&mut self, item: T) -> Result<(), Stop> {
        self.reserve(1)?;
        self.0.push(item);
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
        self.0.extend_from_slice(items);
        Ok(())
    }

    pub fn resize(&mut self, len: usize, fill: T) -> Result<(), Stop>
    where
        T: Clone,
    {
        self.reserve(len.saturating_sub(self.0.len()))?;
        self.0.resize(len, fill);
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
