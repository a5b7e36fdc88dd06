//! Bytes that stay the host's.

use core::ffi::c_void;
use core::mem::MaybeUninit;

use ferrite_js_core::HostBuffer;

use crate::class::{FerriteFinalize, Owned};
use crate::engine::{FerriteEngine, enter};
use crate::handles::FerriteValue;
use crate::pointers;
use crate::status::FerriteStatus;

/// Its data is the first byte.
struct Lent(Owned, usize);

impl AsMut<[u8]> for Lent {
    fn as_mut(&mut self) -> &mut [u8] {
        match *self {
            Self(_, 0) => &mut [],
            // SAFETY: `ferrite_lend_bytes` has checked them as far as it can, and the host has lent them.
            Self(Owned { data, .. }, len) => unsafe { core::slice::from_raw_parts_mut(data.cast(), len) },
        }
    }
}

/// A `Uint8Array` over your own bytes, with no copy. They can have any alignment. Nothing else, DMA included, may touch
/// them during a call on the engine.
///
/// The loan ends at `ferrite_take_bytes`, when the array's buffer is collected, or if this call fails. Then `release` is
/// called, once, with `user` and `start`. It may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_lend_bytes(
    engine: *mut FerriteEngine,
    start: *mut c_void,
    length: usize,
    release: FerriteFinalize,
    user: *mut c_void,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    let lent = Lent(Owned { finalize: release, user, data: start }, length);
    // SAFETY: the header's contract.
    unsafe {
        enter(engine, |engine| {
            pointers::items(start.cast::<MaybeUninit<u8>>(), length)?;
            engine.produce(result, |cx| Ok(cx.value(HostBuffer(lent))?))
        })
    }
}

/// Ends the loan of what `ferrite_lend_bytes` gave. Any view that a script has kept is then empty. No script and no
/// limit can prevent it. The handle stays yours.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_take_bytes(
    engine: *mut FerriteEngine,
    array: FerriteValue,
) -> FerriteStatus {
    let take = |engine: &FerriteEngine| {
        engine.with_context(|cx| Ok(engine.handles.get(array)?.take_buffer::<Lent>(cx).map(drop)?))
    };
    // SAFETY: the header's contract.
    unsafe { enter(engine, take) }
}
