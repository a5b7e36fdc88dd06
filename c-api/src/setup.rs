//! What all engines share: the host's hooks, its lock, and what happens on a fault in the library itself.

use core::cell::UnsafeCell;
use core::ffi::{c_char, c_void};
use core::fmt::{self, Write};
use core::ptr;
use core::sync::atomic::{AtomicBool, Ordering};

use lock_api::{GuardNoSend, RawMutex};
use spin::Mutex;

use crate::heap;
use crate::pointers::sized;
use crate::status::{FERRITE_BAD_ARGUMENT, FERRITE_WRONG_STATE, Fallible, FerriteStatus, status_of};

/// Reports that the library cannot go on. It must not return.
pub type FerriteFatal = Option<unsafe extern "C" fn(message: *const c_char, length: usize)>;

/// What all engines share. Zero it, set `size`, and then set what you need. The hooks may not call the library.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FerriteSetup {
    /// `sizeof(FerriteSetup)`.
    pub size: usize,
    /// Memory for what is not a script's data, which the library keeps for ever. It is null if `allocate` is set.
    pub heap: *mut c_void,
    /// Its size, which is at least `FERRITE_MIN_HEAP_SIZE`. With `allocate`, only the JIT heeds it.
    pub heap_size: usize,
    /// As for `ferrite_init`.
    pub fatal: FerriteFatal,
    /// Passed to the hooks below.
    pub user: *mut c_void,
    /// Your allocator, in place of `heap`. It gives null if it has no room. `alignment` is a power of two, and `size`
    /// is not zero. Set both of these or neither. They are called with the lock held.
    pub allocate:
        Option<unsafe extern "C" fn(user: *mut c_void, size: usize, alignment: usize) -> *mut c_void>,
    pub deallocate: Option<unsafe extern "C" fn(user: *mut c_void, block: *mut c_void, size: usize)>,
    /// Keeps all other tasks that use the library out, until `unlock`. Set both of these or neither.
    ///
    /// It is held briefly, never twice at once and never while a script runs, so it can be a mutex or can stop the
    /// scheduler. Without it the library spins, which can hang if one task preempts another; and on a processor with no
    /// compare-and-swap, only one task may use the library.
    pub lock: Option<unsafe extern "C" fn(user: *mut c_void)>,
    pub unlock: Option<unsafe extern "C" fn(user: *mut c_void)>,
}

/// Written once. Reading it takes no lock, since the lock's hooks are in it; with no compare-and-swap, a `Once` would.
struct Settings {
    writer: Mutex<()>,
    is_set: AtomicBool,
    setup: UnsafeCell<Option<FerriteSetup>>,
}

// SAFETY: one writer sets it before anything reads it. The host's hooks serve every task that it lets use the library.
unsafe impl Sync for Settings {}

impl Settings {
    fn get(&self) -> Option<&FerriteSetup> {
        // SAFETY: once it is set, it never changes.
        self.is_set.load(Ordering::Acquire).then(|| unsafe { (*self.setup.get()).as_ref() })?
    }

    fn set(&self, make: impl FnOnce() -> Fallible<FerriteSetup>) -> Fallible {
        let _guard = self.writer.lock();
        if self.get().is_some() {
            return Err(FERRITE_WRONG_STATE.into());
        }
        let setup = make()?;
        // SAFETY: there is no other writer, and no reader yet.
        unsafe { *self.setup.get() = Some(setup) };
        self.is_set.store(true, Ordering::Release);
        Ok(())
    }
}

static SETUP: Settings =
    Settings { writer: Mutex::new(()), is_set: AtomicBool::new(false), setup: UnsafeCell::new(None) };

/// Gives the library its heap, once and for ever. All engines share it, for what is not a script's data.
///
/// `fatal` is called on a bug in Ferrite. If it is null, the library spins. A full heap is not fatal: it gives
/// `FERRITE_OUT_OF_MEMORY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_init(heap: *mut c_void, size: usize, fatal: FerriteFatal) -> FerriteStatus {
    let setup = FerriteSetup {
        size: size_of::<FerriteSetup>(),
        heap,
        heap_size: size,
        fatal,
        user: ptr::null_mut(),
        allocate: None,
        deallocate: None,
        lock: None,
        unlock: None,
    };
    // SAFETY: the header's contract.
    unsafe { ferrite_init_with(&setup) }
}

/// In place of `ferrite_init`, with your own lock or allocator. It comes before any other task uses the library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_init_with(setup: *const FerriteSetup) -> FerriteStatus {
    status_of(|| {
        // SAFETY: the header's contract; it may be all zeros.
        let setup = unsafe { sized(setup) }?;
        let has_allocator = setup.allocate.is_some();
        if has_allocator != setup.deallocate.is_some()
            || setup.lock.is_some() != setup.unlock.is_some()
            || (has_allocator && !setup.heap.is_null())
        {
            return Err(FERRITE_BAD_ARGUMENT.into());
        }
        SETUP.set(|| {
            if !has_allocator {
                // SAFETY: the caller gives the memory up.
                unsafe { heap::claim(setup.heap.cast(), setup.heap_size) }?;
            }
            Ok(setup)
        })
    })
}

pub(crate) fn get() -> Fallible<&'static FerriteSetup> {
    Ok(SETUP.get().ok_or(FERRITE_WRONG_STATE)?)
}

/// Calls one of the lock's hooks, and says whether the host has it.
fn call_hook(pick: fn(&FerriteSetup) -> Option<unsafe extern "C" fn(*mut c_void)>) -> bool {
    // SAFETY: the host gave the hook and its argument together.
    SETUP.get().and_then(|setup| pick(setup).map(|hook| unsafe { hook(setup.user) })).is_some()
}

/// The host's lock, or else a spin lock.
pub(crate) struct Lock(Mutex<()>);

// SAFETY: the header asks this of the hooks. They are set while nothing holds the lock, and never change.
unsafe impl RawMutex for Lock {
    const INIT: Self = Self(Mutex::new(()));

    type GuardMarker = GuardNoSend;

    fn lock(&self) {
        if !call_hook(|setup| setup.lock) {
            RawMutex::lock(&self.0);
        }
    }

    fn try_lock(&self) -> bool {
        self.lock();
        true
    }

    unsafe fn unlock(&self) {
        if !call_hook(|setup| setup.unlock) {
            // SAFETY: the caller holds it.
            unsafe { RawMutex::unlock(&self.0) };
        }
    }
}

/// On a processor with no compare-and-swap, the host's lock stands for that too.
#[cfg(not(target_has_atomic = "ptr"))]
mod without_compare_and_swap {
    struct HostLock;

    critical_section::set_impl!(HostLock);

    // SAFETY: only `portable-atomic` asks, for one operation at a time. With no hooks, there is only one task.
    unsafe impl critical_section::Impl for HostLock {
        unsafe fn acquire() {
            super::call_hook(|setup| setup.lock);
        }

        unsafe fn release((): ()) {
            super::call_hook(|setup| setup.unlock);
        }
    }
}

/// As much of a message as fits.
struct Message([u8; 160], usize);

impl Write for Message {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let Self(bytes, len) = self;
        *len += bytes[*len..].iter_mut().zip(text.bytes()).map(|(place, byte)| *place = byte).count();
        Ok(())
    }
}

#[panic_handler]
fn on_panic(info: &core::panic::PanicInfo<'_>) -> ! {
    let mut message = Message([0; _], 0);
    // Reading `info` at all keeps every panic's text and place in the image.
    let _ = if cfg!(feature = "compact") { message.write_str("panic") } else { write!(message, "{info}") };
    if let Some(fatal) = SETUP.get().and_then(|setup| setup.fatal) {
        // SAFETY: the host gave this function for this.
        unsafe { fatal(message.0.as_ptr().cast(), message.1) };
    }
    loop {
        core::hint::spin_loop();
    }
}
