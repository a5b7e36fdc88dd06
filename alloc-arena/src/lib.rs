//! The arena that holds all of an engine's memory. It knows nothing of JavaScript.

#![no_std]

mod job;

pub use job::{Job, JobAllocator, JobVec, Stop, UnlimitedJob};
