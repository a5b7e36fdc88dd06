//! Memory that engines on several threads share. It is outside every arena, so a buffer holds it by
//! its index in a side table, where it stays until the engine is dropped.

use alloc::vec::Vec;
use core::cell::RefCell;
use core::task::Waker;

use ferrite_js_arena::sync::Arc;

/// Names a waiter for as long as the memory lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitTicket(pub u64);

/// The bytes of a `SharedArrayBuffer` that has left its engine, and the agents that wait on them.
///
/// Each access is to 1, 2, 4 or 8 little-endian bytes that are in range and aligned to their size,
/// and is sequentially consistent.
pub trait SharedMemory: Send + Sync {
    fn byte_length(&self) -> u32;

    /// The length that it can grow to, if it is growable.
    fn max_byte_length(&self) -> Option<u32>;

    /// Grows to a length within the maximum. Returns false if it is longer already.
    fn grow(&self, byte_length: u32) -> bool;

    fn load(&self, at: u32, size: u32) -> u64;

    /// Replaces a value in one step, and returns the old one. `change` may be called many times.
    fn update(&self, at: u32, size: u32, change: &dyn Fn(u64) -> u64) -> u64;

    /// Joins the end of the queue for `at`, if `should_wait` agrees. No `notify` comes between the two.
    fn add_waiter(&self, at: u32, waker: Waker, should_wait: &dyn Fn() -> bool) -> Option<WaitTicket>;

    fn is_waiting(&self, ticket: WaitTicket) -> bool;

    /// Leaves the queue. Returns false if a `notify` came first.
    fn remove_waiter(&self, ticket: WaitTicket) -> bool;

    /// Takes the first `count` waiters off the queue for `at` and wakes them. Returns how many there were.
    fn notify(&self, at: u32, count: u32) -> u32;
}

#[derive(Default)]
pub(crate) struct SharedMemories(RefCell<Vec<Arc<dyn SharedMemory>>>);

impl SharedMemories {
    /// The memory's index, which is the same each time that it is added.
    pub fn add(&self, memory: Arc<dyn SharedMemory>) -> u32 {
        let mut table = self.0.borrow_mut();
        let index = table.iter().position(|held| Arc::ptr_eq(held, &memory)).unwrap_or(table.len());
        if index == table.len() {
            table.push(memory);
        }
        index as u32
    }

    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub fn get(&self, index: u32) -> Arc<dyn SharedMemory> {
        self.0.borrow()[index as usize].clone()
    }
}
