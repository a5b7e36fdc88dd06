//! Scripts that were compiled on another machine.

use core::ffi::{c_char, c_void};
use core::mem::MaybeUninit;

use ferrite_js_core::{Bytes, Precompiled, SourceText};

use crate::engine::{FerriteEngine, enter};
use crate::handles::FerriteValue;
use crate::pointers;
use crate::run::{FERRITE_MODULE, FERRITE_PAUSABLE, check_flags, source_of};
use crate::status::FerriteStatus;

/// Leaves the source out of the file. Errors still give the file, the line and the column.
pub const FERRITE_OMIT_SOURCE: u32 = 32;

/// Compiles source, runs none of it, and gives a `Uint8Array` with the file that `ferrite --precompile` would write. That
/// suits any processor and any profile of this version of Ferrite. `flags` are from `FERRITE_MODULE` and
/// `FERRITE_OMIT_SOURCE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_precompile(
    engine: *mut FerriteEngine,
    name: *const c_char,
    source: *const c_char,
    length: usize,
    flags: u32,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe {
        enter(engine, |engine| {
            check_flags(flags, FERRITE_MODULE | FERRITE_OMIT_SOURCE)?;
            let source = source_of(name, source, length, flags)?;
            let text = if flags & FERRITE_OMIT_SOURCE == 0 { SourceText::Kept } else { SourceText::Omitted };
            engine.produce(result, |cx| {
                let file = cx.precompile(source, text)?;
                Ok(cx.value(Bytes(file))?)
            })
        })
    }
}

/// As `ferrite_eval`, for a precompiled script or module. It runs where it lies, so it has to stay in place and unchanged
/// until `ferrite_destroy`. `length` may go on past its end, as a slot of flash does. `flags` is zero or
/// `FERRITE_PAUSABLE`.
///
/// A file that is damaged or for another version is `FERRITE_BAD_FILE`. Its checksum does not find forgery, so it must be
/// trusted as an executable is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_eval_precompiled(
    engine: *mut FerriteEngine,
    file: *const c_void,
    length: usize,
    flags: u32,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe {
        enter(engine, |engine| {
            check_flags(flags, FERRITE_PAUSABLE)?;
            engine.evaluate(Precompiled::open(pointers::items(file.cast(), length)?)?.into(), flags, result)
        })
    }
}

/// For `load_module` to return: the module is this file, which is as for `ferrite_eval_precompiled`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_load_precompiled(
    engine: *mut FerriteEngine,
    file: *const c_void,
    length: usize,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe {
        enter(engine, |engine| {
            engine.loaded.set(Some(Precompiled::open(pointers::items(file.cast(), length)?)?));
            Ok(())
        })
    }
}
