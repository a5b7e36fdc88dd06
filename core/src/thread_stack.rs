//! Where the calling thread's stack ends, as the operating system tells it. Each thread asks once.

#![allow(unsafe_code)]

use core::cell::Cell;
use core::ops::Range;

std::thread_local! {
    /// The lowest and the highest address of the stack. They are equal if the system does not say.
    static BOUNDS: Cell<Option<(usize, usize)>> = const { Cell::new(None) };
}

/// How many bytes of this thread's stack lie below `address`. It is `None` if the address is on some
/// other stack, such as a coroutine's, or if the system does not say.
pub(crate) fn room_below(address: usize) -> Option<usize> {
    let (low, high) = BOUNDS.get().unwrap_or_else(learn_bounds);
    (low..high).contains(&address).then(|| address - low)
}

/// Runs `work`, which switches to the stack with these `bounds` and back.
#[cfg(has_fibers)]
pub(crate) fn on_other_stack<T>(bounds: (usize, usize), work: impl FnOnce() -> T) -> T {
    let own = BOUNDS.replace(Some(bounds));
    let result = work();
    BOUNDS.set(own);
    result
}

#[cold]
fn learn_bounds() -> (usize, usize) {
    let Range { start, end } = ask_system().unwrap_or_default();
    BOUNDS.set(Some((start, end)));
    (start, end)
}

#[cfg(any(target_os = "linux", target_os = "android", target_os = "freebsd", target_os = "netbsd"))]
fn ask_system() -> Option<Range<usize>> {
    let mut attributes = core::mem::MaybeUninit::<libc::pthread_attr_t>::uninit();
    let (attributes, mut low, mut size) = (attributes.as_mut_ptr(), core::ptr::null_mut(), 0);
    // SAFETY: the attributes are read only once they are filled, and are destroyed once.
    unsafe {
        #[cfg(target_os = "freebsd")]
        let status =
            libc::pthread_attr_init(attributes) | libc::pthread_attr_get_np(libc::pthread_self(), attributes);
        #[cfg(not(target_os = "freebsd"))]
        let status = libc::pthread_getattr_np(libc::pthread_self(), attributes);
        if status != 0 {
            return None;
        }
        libc::pthread_attr_getstack(attributes, &raw mut low, &raw mut size);
        libc::pthread_attr_destroy(attributes);
    }
    let high = low.addr() + size;
    #[cfg(target_env = "musl")]
    let size = main_thread_stack_limit().map_or(size, |limit| limit.max(size));
    Some(high.saturating_sub(size)..high)
}

/// For the main thread, musl reports only what is mapped so far, though that stack grows on demand.
#[cfg(target_env = "musl")]
fn main_thread_stack_limit() -> Option<usize> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: these calls only read, and fill `limit`.
    let is_known = unsafe {
        libc::gettid() == libc::getpid() && libc::getrlimit(libc::RLIMIT_STACK, &raw mut limit) == 0
    };
    // The arguments and the environment may take a quarter of the limit.
    is_known.then(|| usize::try_from(limit.rlim_cur / 4 * 3).unwrap_or(usize::MAX))
}

#[cfg(target_vendor = "apple")]
fn ask_system() -> Option<Range<usize>> {
    // SAFETY: both calls only read the record of the calling thread.
    let (high, size) = unsafe {
        let thread = libc::pthread_self();
        (libc::pthread_get_stackaddr_np(thread).addr(), libc::pthread_get_stacksize_np(thread))
    };
    Some(high - size..high)
}

#[cfg(windows)]
fn ask_system() -> Option<Range<usize>> {
    /// Guard pages and the room for handling an overflow are inside the limits that Windows reports.
    const GUARD_SIZE: usize = 32 << 10;
    let (mut low, mut high) = (0, 0);
    // SAFETY: it only fills the two numbers.
    unsafe {
        windows_sys::Win32::System::Threading::GetCurrentThreadStackLimits(&raw mut low, &raw mut high)
    };
    Some(low + GUARD_SIZE..high)
}

#[cfg(not(any(
    target_os = "linux",
    target_os = "android",
    target_os = "freebsd",
    target_os = "netbsd",
    target_vendor = "apple",
    windows
)))]
fn ask_system() -> Option<Range<usize>> {
    None
}
