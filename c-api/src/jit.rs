//! Turning the JIT on, with executable memory from the host.

use core::ffi::c_void;
use core::mem::MaybeUninit;

use crate::engine::{FerriteEngine, enter};
use crate::pointers::{required, sized};
use crate::status::FerriteStatus;

/// The least heap, given to `ferrite_init`, with which the JIT can be turned on. Each engine's JIT takes at most
/// half of the heap's size.
pub const FERRITE_MIN_JIT_HEAP_SIZE: usize = 4194304;

/// Memory for machine code, which nothing else may use until the engine is destroyed or given other.
///
/// Either map it twice, once writable and once executable; or map it once, and change the protection
/// of its pages in the two hooks. No code runs between them.
#[repr(C)]
pub struct FerriteCodeMemory {
    /// `sizeof(FerriteCodeMemory)`.
    pub size: usize,
    /// Where the first byte is written, aligned to 16.
    pub write_address: *mut c_void,
    /// Where it runs, aligned likewise.
    pub execute_address: *mut c_void,
    pub capacity: usize,
    /// Passed to the hooks, which may not call the engine.
    pub user: *mut c_void,
    /// Makes these bytes writable. It may be null.
    pub begin_write: Option<unsafe extern "C" fn(user: *mut c_void, offset: usize, length: usize)>,
    /// Makes them executable again. It may be null.
    pub end_write: Option<unsafe extern "C" fn(user: *mut c_void, offset: usize, length: usize)>,
    /// For testing a port: compiles all code at once, in both tiers, however little it runs.
    pub is_eager: bool,
}

/// Compiles hot code to x86-64 or AArch64 from now on. The floating-point registers must be on, and saved
/// wherever threads are switched. The library keeps the instruction cache up to date.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_enable_jit(
    engine: *mut FerriteEngine,
    memory: *const FerriteCodeMemory,
) -> FerriteStatus {
    // SAFETY: the header's contract; the description may be all zeros.
    unsafe { enter(engine, |engine| emitter::install(engine, sized(memory)?)) }
}

/// The size of the machine code that is live.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_code_size(
    engine: *mut FerriteEngine,
    bytes: Option<&mut MaybeUninit<usize>>,
) -> FerriteStatus {
    let measure = |engine: &FerriteEngine| {
        required(bytes)?.write(engine.with_engine(|engine| Ok(engine.stats().code_bytes as usize))?);
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { enter(engine, measure) }
}

#[cfg(not(all(feature = "jit", any(target_arch = "aarch64", target_arch = "x86_64"))))]
mod emitter {
    use super::{FerriteCodeMemory, FerriteEngine};
    use crate::status::{FERRITE_UNSUPPORTED, Fallible};

    pub(super) fn install(_: &FerriteEngine, _: FerriteCodeMemory) -> Fallible {
        Err(FERRITE_UNSUPPORTED.into())
    }
}

#[cfg(all(feature = "jit", any(target_arch = "aarch64", target_arch = "x86_64")))]
mod emitter {
    use core::ops::Range;
    use core::ptr::NonNull;

    use ferrite_js_core::JitSettings;
    use ferrite_js_core::mir::{ExecutableMemory, Mapping};
    #[cfg(target_arch = "aarch64")]
    use ferrite_js_emit_arm64::Arm64Emitter as NativeEmitter;
    #[cfg(target_arch = "x86_64")]
    use ferrite_js_emit_x86::X86Emitter as NativeEmitter;

    use super::{FERRITE_MIN_JIT_HEAP_SIZE, FerriteCodeMemory, FerriteEngine, required};
    use crate::setup;
    use crate::status::{FERRITE_BAD_ARGUMENT, FERRITE_BUFFER_TOO_SMALL, Fallible};

    pub(super) fn install(engine: &FerriteEngine, mut memory: FerriteCodeMemory) -> Fallible {
        let Mapping { write, execute } = required(memory.map())?;
        if (write.addr().get() | execute.addr().get()) % 16 != 0 {
            return Err(FERRITE_BAD_ARGUMENT.into());
        } else if setup::get()?.heap_size < FERRITE_MIN_JIT_HEAP_SIZE {
            return Err(FERRITE_BUFFER_TOO_SMALL.into());
        }
        let is_eager = memory.is_eager;
        let emitter = NativeEmitter::new(memory, engine.config.random_seed.reverse_bits());
        let mut settings = if is_eager { JitSettings::eager() } else { JitSettings::default() };
        settings.memory_limit = Some(setup::get()?.heap_size / 2);
        engine.with_engine(|engine| {
            engine.set_emitter(emitter, settings);
            Ok(())
        })
    }

    // SAFETY: a host that moves an engine to another thread moves what `user` points to with it.
    unsafe impl Send for FerriteCodeMemory {}

    // SAFETY: the header asks of the host what this trait does.
    unsafe impl ExecutableMemory for FerriteCodeMemory {
        fn capacity(&self) -> usize {
            self.capacity
        }

        fn map(&mut self) -> Option<Mapping> {
            let (write, execute) = (self.write_address.cast(), self.execute_address.cast());
            Some(Mapping { write: NonNull::new(write)?, execute: NonNull::new(execute)? })
        }

        fn begin_write(&mut self, range: Range<usize>) {
            if let Some(hook) = self.begin_write {
                // SAFETY: the host gave the hook and its argument together.
                unsafe { hook(self.user, range.start, range.len()) };
            }
        }

        fn end_write(&mut self, range: Range<usize>) {
            if let Some(mapping) = self.map() {
                // SAFETY: the range has just been written, and the view that runs can be read.
                unsafe { mapping.update_instruction_cache(range.clone()) };
            }
            if let Some(hook) = self.end_write {
                // SAFETY: as above.
                unsafe { hook(self.user, range.start, range.len()) };
            }
        }
    }
}
