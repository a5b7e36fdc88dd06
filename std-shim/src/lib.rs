//! The Ferrite JavaScript engine, for programs that have an operating system.
//!
//! ```
//! let mut engine = ferrite_js::builder().function("double", |n: i32| 2 * n).build()?;
//! assert_eq!(engine.eval::<i32>("double(21)")?, 42);
//! # Ok::<(), ferrite_js::Error>(())
//! ```
//!
//! Start with [`builder`], then [`Engine`], [`Context`] and [`Value`].
//!
//! | Feature | Adds |
//! |---|---|
//! | `x86` | machine code on x86-64, in place of threaded code |
//! | `macros` | `#[class]`, `#[function]`, `#[module]`, and the derive macros |
//! | `serde` | `Serde` |
//! | `web` | `Builder::web_globals`, `env` and `transport` |
//! | `typescript` | TypeScript, with its types erased |
//! | `source-maps` | source maps, in errors and stack traces |
//! | `files` | `FileLoader`, and the two above |
//! | `debug` | the module `debug`: a debugger's hooks, and the profiler |
//! | `inspector` | `Inspector`, for Chrome's DevTools and VS Code |
//! | `cli` | all of the above, and the `ferrite` command; it is the default |

#![deny(missing_docs)]

mod code_memory;
#[cfg(feature = "files")]
mod files;
mod host;
mod image_file;
#[cfg(feature = "inspector")]
mod inspector;
mod jit;
mod memory;
mod per_process;
mod sleep;

pub use code_memory::CodeMemory;
pub use ferrite_js_core::*;
pub use ferrite_js_threaded::ThreadedEmitter;
#[cfg(feature = "files")]
pub use files::{FileKind, FileLoader};
pub use host::StdHost;
pub use image_file::save_image;
#[cfg(feature = "inspector")]
pub use inspector::Inspector;
pub use jit::{compile_thread, perf_map};
pub use memory::ReservedMemory;

/// Starts to configure an engine with the system's clock, time zone and randomness, with 256 MiB of
/// memory that costs only what is used, and with the JIT, on the best emitter that can run here. Its
/// scripts can reach no file, no stream and no network until the builder is told otherwise.
pub fn builder() -> Builder {
    let platform = Platform {
        allocate: |size| Some(Box::new(ReservedMemory::new(size.min(ReservedMemory::MAX_SIZE)).ok()?)),
        host: || Box::new(StdHost::new()),
        prepare: start_jit,
    };
    Engine::builder().platform(platform).memory_limit(256 << 20)
}

/// Compiled code may take an eighth as much as the engine's memory.
fn start_jit(engine: &mut Engine, memory_size: usize) {
    #[cfg(feature = "x86")]
    if let Some(emitter) = native_emitter(memory_size / 8) {
        return engine.set_emitter(emitter, JitSettings::default());
    }
    engine.set_emitter(ThreadedEmitter::new(memory_size / 8), JitSettings::default());
}

/// The emitter for this machine, with a code space of at most `code_size` bytes, if there is one and
/// the system has executable memory to give. Pass it to [`Engine::set_emitter`] to turn the JIT on. Where
/// there is none, use a [`ThreadedEmitter`].
#[cfg(feature = "x86")]
pub fn native_emitter(code_size: usize) -> Option<impl mir::Emitter> {
    native_emitter_in(CodeMemory::new(code_size))
}

/// As [`native_emitter`], in a code space of the caller's choice.
#[cfg(feature = "x86")]
pub fn native_emitter_in(mut memory: CodeMemory) -> Option<impl mir::Emitter> {
    use mir::ExecutableMemory;
    // The answer is the same for the whole process, and asking takes several system calls.
    static CAN_EXECUTE: std::sync::LazyLock<bool> =
        std::sync::LazyLock::new(|| CodeMemory::new(4096).map().is_some());
    // A space is mapped at its first use, unless that may fail, when it would be too late to choose another emitter.
    let is_usable = *CAN_EXECUTE && (!code_memory::is_address_space_limited() || memory.map().is_some());
    is_usable.then(|| ferrite_js_emit_x86::X86Emitter::new(memory, StdHost::new().random_seed()))
}
