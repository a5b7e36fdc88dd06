//! The emitter of machine code for this processor.

use std::sync::LazyLock;

use ferrite_js_mir::{Emitter, ExecutableMemory};

use crate::code_memory::is_address_space_limited;
use crate::{CodeMemory, Host, StdHost};

/// The emitter for this machine, with a code space of at most `code_size` bytes, if there is one and
/// the system has executable memory to give. Pass it to [`Engine::set_emitter`](crate::Engine::set_emitter) to turn
/// the JIT on. Where there is none, use a [`ThreadedEmitter`](crate::ThreadedEmitter).
pub fn native_emitter(code_size: usize) -> Option<impl Emitter> {
    native_emitter_in(CodeMemory::new(code_size))
}

/// As [`native_emitter`], in a code space of the caller's choice.
pub fn native_emitter_in(mut memory: CodeMemory) -> Option<impl Emitter> {
    // The answer is the same for the whole process, and asking takes several system calls.
    static CAN_EXECUTE: LazyLock<bool> = LazyLock::new(|| CodeMemory::new(4096).map().is_some());
    // A space is mapped at its first use, unless that may fail, when it would be too late to choose another emitter.
    // Apple's hardened runtime may allow a process only one.
    let may_fail = cfg!(all(target_vendor = "apple", target_arch = "aarch64")) || is_address_space_limited();
    let is_usable = if may_fail { memory.map().is_some() } else { *CAN_EXECUTE };
    is_usable.then(|| for_this_processor(memory, StdHost::new().random_seed()))?
}

fn for_this_processor(memory: CodeMemory, seed: u64) -> Option<impl Emitter> {
    cfg_select! {
        all(feature = "x86", target_arch = "x86_64") => {
            Some(ferrite_js_emit_x86::X86Emitter::new(memory, seed))
        }
        all(feature = "arm64", target_arch = "aarch64", target_endian = "little") => {
            use ferrite_js_emit_arm64::{Arm64, Arm64Emitter};
            let processor = if std::arch::is_aarch64_feature_detected!("jsconv") {
                // SAFETY: the system reports only what all its cores have.
                unsafe { Arm64::with_jsconv() }
            } else {
                Arm64::BASELINE
            };
            Some(Arm64Emitter::for_processor(processor, memory, seed))
        }
        _ => {
            _ = (memory, seed);
            None::<crate::ThreadedEmitter>
        }
    }
}
