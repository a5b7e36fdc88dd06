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
//! | `arm64` | the same on AArch64 |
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
#[cfg(any(feature = "arm64", feature = "x86"))]
mod native;
mod per_process;
mod sleep;

pub use code_memory::CodeMemory;
pub use ferrite_js_core::*;
pub use ferrite_js_threaded::ThreadedEmitter;
#[cfg(feature = "files")]
pub use files::{FileKind, FileLoader};
pub use host::StdHost;
pub use image_file::{save_file, save_image};
#[cfg(feature = "inspector")]
pub use inspector::Inspector;
pub use jit::{compile_thread, perf_map};
pub use memory::ReservedMemory;
#[cfg(any(feature = "arm64", feature = "x86"))]
pub use native::{native_emitter, native_emitter_in};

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
    #[cfg(any(feature = "arm64", feature = "x86"))]
    if let Some(emitter) = native_emitter(memory_size / 8) {
        return engine.set_emitter(emitter, JitSettings::default());
    }
    engine.set_emitter(ThreadedEmitter::new(memory_size / 8), JitSettings::default());
}
