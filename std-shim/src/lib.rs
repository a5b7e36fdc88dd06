//! The Ferrite JavaScript engine, for programs that have an operating system.
//!
//! ```
//! use std::time::Duration;
//!
//! use ferrite_js::{Engine, Output, ReservedMemory, Source, StdHost};
//!
//! let mut engine = Engine::builder().memory(ReservedMemory::new(64 << 20)?).host(StdHost::new()).build()?;
//! engine.set_timeout(Some(Duration::from_secs(10)));
//! assert_eq!(engine.eval(Source::script("sum.js", "40 + 2"))?, Output::Number(42.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(missing_docs)]

mod code_memory;
mod host;
mod memory;

pub use code_memory::CodeMemory;
pub use ferrite_js_core::*;
pub use ferrite_js_threaded::ThreadedEmitter;
pub use host::StdHost;
pub use memory::ReservedMemory;

/// The emitter for this machine, with a code space of at most `code_size` bytes, if there is one and
/// the system allows executable memory. Pass it to [`Engine::set_emitter`] to turn the JIT on. Where
/// there is none, use a [`ThreadedEmitter`].
#[cfg(feature = "x86")]
pub fn native_emitter(code_size: usize) -> Option<impl mir::Emitter> {
    use mir::ExecutableMemory;
    // The answer is the same for the whole process, and asking takes several system calls.
    static CAN_EXECUTE: std::sync::LazyLock<bool> =
        std::sync::LazyLock::new(|| CodeMemory::new(4096).map().is_some());
    let seed = StdHost::new().random_seed();
    CAN_EXECUTE.then(|| ferrite_js_emit_x86::X86Emitter::new(CodeMemory::new(code_size), seed))
}
