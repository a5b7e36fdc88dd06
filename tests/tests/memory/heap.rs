//! A global allocator that counts each thread's bytes, and can refuse that thread's requests.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// Which requests are refused.
#[derive(Clone, Copy, Debug)]
pub enum Refuse {
    Nothing,
    /// The request after this many more, and no other.
    OneAfter(usize),
    /// Every request after this many more.
    AllAfter(usize),
    /// Any that would have the thread hold more than this many bytes.
    Above(isize),
}

thread_local! {
    static HELD: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
    static LATEST: Cell<*mut u8> = const { Cell::new(std::ptr::null_mut()) };
    static RULE: Cell<Refuse> = const { Cell::new(Refuse::Nothing) };
    static HAS_REFUSED: Cell<bool> = const { Cell::new(false) };
}

struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

// SAFETY: it refuses, or passes the request on to the system's allocator.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let held = HELD.get() + layout.size() as isize;
        let (is_refused, rule) = match RULE.get() {
            Refuse::OneAfter(0) => (true, Refuse::Nothing),
            Refuse::OneAfter(count) => (false, Refuse::OneAfter(count - 1)),
            Refuse::AllAfter(count) => (count == 0, Refuse::AllAfter(count.saturating_sub(1))),
            Refuse::Above(limit) => (held > limit, Refuse::Above(limit)),
            Refuse::Nothing => (false, Refuse::Nothing),
        };
        RULE.set(rule);
        if is_refused {
            HAS_REFUSED.set(true);
            return std::ptr::null_mut();
        }
        PEAK.set(PEAK.get().max(HELD.replace(held)));
        // SAFETY: the caller's promises are those that `System` needs.
        LATEST.set(unsafe { System.alloc(layout) });
        LATEST.get()
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        if LATEST.take() != pointer {
            PEAK.set(PEAK.get().max(HELD.get()));
        }
        HELD.set(HELD.get() - layout.size() as isize);
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The bytes that this thread holds.
pub fn held() -> isize {
    HELD.get()
}

/// Gives the result of `work`, and the most bytes that it held. A block that is freed at once, as when the
/// engine asks whether there is room, does not count.
pub fn peak_of<T>(work: impl FnOnce() -> T) -> (T, usize) {
    let before = held();
    PEAK.set(before);
    (work(), (PEAK.get().max(held()) - before) as usize)
}

/// Gives the result of `work`, and whether a request was refused.
pub fn refusing<T>(rule: Refuse, work: impl FnOnce() -> T) -> (T, bool) {
    RULE.set(rule);
    let result = work();
    RULE.set(Refuse::Nothing);
    (result, HAS_REFUSED.take())
}
