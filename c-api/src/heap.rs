//! What all engines share: the global allocator, and what happens on a fault in the library itself.

use core::ffi::{c_char, c_void};
use core::fmt::{self, Write};

use spin::{Mutex, Once};
use talc::{ErrOnOom, Span, Talc, Talck};

use crate::pointers::required;
use crate::status::{FERRITE_BUFFER_TOO_SMALL, FERRITE_WRONG_STATE, Fallible, FerriteStatus, status_of};

/// The least heap that `ferrite_init` takes.
pub const FERRITE_MIN_HEAP_SIZE: usize = 6144;

/// Reports that the library cannot go on. It must not return.
pub type FerriteFatal = Option<unsafe extern "C" fn(message: *const c_char, length: usize)>;

#[global_allocator]
static HEAP: Talck<Mutex<()>, ErrOnOom> = Talc::new(ErrOnOom).lock();
/// The heap's size, and the host's hook.
static SETUP: Once<(usize, FerriteFatal)> = Once::new();

/// Gives the library its heap, once and for ever. All engines share it, for what is not a script's data.
///
/// `fatal` is called on a bug in Ferrite. If it is null, the library spins. A full heap is not fatal: it gives
/// `FERRITE_OUT_OF_MEMORY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_init(heap: *mut c_void, size: usize, fatal: FerriteFatal) -> FerriteStatus {
    status_of(|| {
        let heap = required(core::ptr::NonNull::new(heap.cast::<u8>()))?;
        let mut allocator = HEAP.lock();
        if SETUP.is_completed() {
            return Err(FERRITE_WRONG_STATE.into());
        }
        if size < FERRITE_MIN_HEAP_SIZE
            // SAFETY: the caller gives the memory up.
            || unsafe { allocator.claim(Span::from_base_size(heap.as_ptr(), size)) }.is_err()
        {
            return Err(FERRITE_BUFFER_TOO_SMALL.into());
        }
        SETUP.call_once(|| (size, fatal));
        Ok(())
    })
}

pub(crate) fn size() -> Fallible<usize> {
    Ok(SETUP.get().ok_or(FERRITE_WRONG_STATE)?.0)
}

/// Fails unless the heap has `bytes` in one piece, before work that would take them without asking.
pub(crate) fn check_room(bytes: usize) -> Fallible {
    let mut probe = alloc::vec::Vec::<u8>::new();
    probe.try_reserve_exact(bytes).map_err(|_| ferrite_js_core::Error::OutOfMemory)?;
    core::hint::black_box(probe);
    Ok(())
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
    if let Some((_, Some(fatal))) = SETUP.get() {
        // SAFETY: the host gave this function for this.
        unsafe { fatal(message.0.as_ptr().cast(), message.1) };
    }
    loop {
        core::hint::spin_loop();
    }
}
