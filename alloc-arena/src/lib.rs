//! The arena that holds all of an engine's memory. It knows nothing of JavaScript.
//!
//! ```text
//! | blocks ...                          | fixed region | descriptors | mark bits | free bits |
//!   ^ offset 0; the first are reserved    (stacks)       one per block
//! ```
//!
//! Everything in the blocks is named by a 32-bit offset. The side tables come last, so an offset does
//! not depend on the arena's size. [`Blocks`] hands out runs of blocks, [`Cells`] cuts them into
//! collectable cells, a [`Mover`] compacts those, [`Scratch`] borrows blocks for a job,
//! and [`Pool`] recycles cells. An arena under 128 KiB is *tiny*, and does the same with blocks of one word.

#![no_std]

extern crate alloc;

mod bits;
mod blocks;
mod cards;
mod cells;
mod copy;
mod descriptor;
mod frozen;
mod job;
mod memory;
mod mover;
mod pool;
mod release;
mod scratch;
mod sort;
mod sweep;
pub mod sync;
mod tiny;

pub use blocks::{ArenaLayout, Blocks, Reach};
pub use cards::Remembered;
pub use cells::{CLASS_COUNT, Cells, Run, SizeClass};
pub use copy::ArenaCopy;
pub use frozen::FrozenArena;
pub use job::{Job, JobAllocator, JobVec, Stop, UnlimitedJob};
pub use memory::{Buffer, FrozenPages, Memory};
pub use mover::Mover;
pub use pool::Pool;
pub use scratch::Scratch;
pub use sort::sort_by;
