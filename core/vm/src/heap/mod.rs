//! The collected heap: typed handles to cells, allocation, the write barrier and the collector.
//!
//! A handle's lifetime is a promise that its cell is alive, and stays where it is. It comes from one of two places. A read
//! through `&'h Vm` gives `'h`: only `&mut Scope` can collect, so the borrow is the proof. Rooting in
//! a `Scope<'s>` gives `'s`. Handles do not say which engine they are from, so this crate is internal;
//! the public API checks that.

mod allocate;
mod cell;
mod census;
mod collector;
mod compactor;
mod counted;
mod ephemeron;
pub mod global_heap;
mod layout;
mod list;
mod marker;
mod references;
mod schedule;
pub(crate) mod scope;
mod slices;
mod weak_list;

pub(crate) use cell::handle;
pub use cell::{CellKind, Handle, Kind, RawCell, Rootable};
pub use census::MemoryUse;
pub(crate) use collector::Collector;
pub use collector::CollectorStats;
pub use ephemeron::WeakTable;
pub(crate) use layout::{Field, Holds, Layout, data_fields, layout};
pub use list::{Bytes, List, Vector};
pub use marker::Age;
pub(crate) use references::Visitor;
pub(crate) use weak_list::WeakList;
