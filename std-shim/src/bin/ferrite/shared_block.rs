//! The memory that agents share.
//!
//! Rust leaves it undefined for atomics of different sizes to race on the same bytes, and typed arrays
//! can ask for just that. So every access is to a whole 64-bit word.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::Waker;

use ferrite_js::test262::{SharedMemory, WaitTicket};

pub struct SharedBlock {
    /// Enough for the maximum length, so that growing moves nothing.
    words: Box<[AtomicU64]>,
    byte_length: AtomicU32,
    max_byte_length: Option<u32>,
    queue: Mutex<Queue>,
}

#[derive(Default)]
struct Queue {
    /// Oldest first, whatever they wait on.
    waiters: VecDeque<Waiter>,
    tickets_issued: u64,
}

struct Waiter {
    ticket: WaitTicket,
    at: u32,
    waker: Waker,
}

/// Locks data that no panic can leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl SharedBlock {
    pub fn new(bytes: &[u8], max_byte_length: Option<u32>) -> Self {
        let byte_length = bytes.len() as u32;
        let filled =
            bytes.chunks(8).map(|chunk| chunk.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte)));
        let count = max_byte_length.unwrap_or(byte_length).div_ceil(8) as usize;
        let words = filled.chain(std::iter::repeat(0)).take(count).map(AtomicU64::new).collect();
        Self { words, byte_length: AtomicU32::new(byte_length), max_byte_length, queue: Mutex::default() }
    }

    /// The word that holds a value, the value's shift within it, and the mask of its bits there.
    fn locate(&self, at: u32, size: u32) -> (&AtomicU64, u32, u64) {
        let shift = 8 * (at % 8);
        (&self.words[at as usize / 8], shift, u64::MAX >> (64 - 8 * size) << shift)
    }
}

impl SharedMemory for SharedBlock {
    fn byte_length(&self) -> u32 {
        self.byte_length.load(SeqCst)
    }

    fn max_byte_length(&self) -> Option<u32> {
        self.max_byte_length
    }

    fn grow(&self, byte_length: u32) -> bool {
        self.byte_length.fetch_max(byte_length, SeqCst) <= byte_length
    }

    fn load(&self, at: u32, size: u32) -> u64 {
        let (word, shift, mask) = self.locate(at, size);
        (word.load(SeqCst) & mask) >> shift
    }

    fn update(&self, at: u32, size: u32, change: &dyn Fn(u64) -> u64) -> u64 {
        let (word, shift, mask) = self.locate(at, size);
        let old =
            word.update(SeqCst, SeqCst, |old| old & !mask | change((old & mask) >> shift) << shift & mask);
        (old & mask) >> shift
    }

    fn add_waiter(&self, at: u32, waker: Waker, should_wait: &dyn Fn() -> bool) -> Option<WaitTicket> {
        let mut queue = lock(&self.queue);
        should_wait().then(|| {
            queue.tickets_issued += 1;
            let ticket = WaitTicket(queue.tickets_issued);
            queue.waiters.push_back(Waiter { ticket, at, waker });
            ticket
        })
    }

    fn is_waiting(&self, ticket: WaitTicket) -> bool {
        lock(&self.queue).position(ticket).is_some()
    }

    fn remove_waiter(&self, ticket: WaitTicket) -> bool {
        let mut queue = lock(&self.queue);
        queue.position(ticket).and_then(|position| queue.waiters.remove(position)).is_some()
    }

    fn notify(&self, at: u32, count: u32) -> u32 {
        let mut woken = 0;
        lock(&self.queue).waiters.retain(|waiter| {
            let is_chosen = waiter.at == at && woken < count;
            if is_chosen {
                waiter.waker.wake_by_ref();
                woken += 1;
            }
            !is_chosen
        });
        woken
    }
}

impl Queue {
    fn position(&self, ticket: WaitTicket) -> Option<usize> {
        self.waiters.binary_search_by_key(&ticket.0, |waiter| waiter.ticket.0).ok()
    }
}
