//! An engine's settings, and the services that its host supplies.

use core::ffi::{c_char, c_void};

use ferrite_js_core::{ConsoleStream, Host};

use crate::engine::FerriteEngine;
use crate::function::FerriteFunction;
use crate::handles::FerriteValue;
use crate::status::FerriteStatus;

/// Zero it, set `size`, and then set what you need. No hook but `load_module` may call the engine.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FerriteConfig {
    /// `sizeof(FerriteConfig)`.
    pub size: usize,
    /// How much of the caller's stack a call may use; past that, a script gets a RangeError. Required.
    pub native_stack_size: usize,
    /// How many values you can hold at once. Zero means 64.
    pub max_handles: u32,
    /// Bits that scripts cannot guess. They seed `Math.random`, hashes and the JIT's hardening.
    pub random_seed: u64,
    /// Passed to each hook.
    pub user: *mut c_void,
    /// Shows a piece of what `print` or `console` wrote. They are defined only if this is set.
    pub write:
        Option<unsafe extern "C" fn(user: *mut c_void, text: *const c_char, length: usize, is_error: bool)>,
    /// Nanoseconds on a clock that never goes back. Timeouts need it.
    pub monotonic_ns: Option<unsafe extern "C" fn(user: *mut c_void) -> u64>,
    /// Milliseconds since 1970 in UTC, for `Date`.
    pub now_ms: Option<unsafe extern "C" fn(user: *mut c_void) -> i64>,
    /// Defines `setTimeout`, `setInterval`, `clearTimeout`, `clearInterval` and `queueMicrotask`. They need
    /// `monotonic_ns`, and calls of `ferrite_run_timers`.
    pub has_timers: bool,
    /// Compiles all the functions of a script before any of it runs, so that none can run out of memory at its first call.
    pub compiles_at_start: bool,
    /// Global functions, which get `user`. Unlike those of `ferrite_new_function`, an image can name them.
    pub functions: *const FerriteFunction,
    pub function_count: usize,
    /// Writes the one name of the module that `specifier` means in `referrer`, with a NUL, or gives false. Without this
    /// hook, a specifier is the name. With an empty `referrer`, `specifier` names source that you have just given.
    pub resolve_module: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            specifier: *const c_char,
            referrer: *const c_char,
            name: *mut c_char,
            capacity: usize,
        ) -> bool,
    >,
    /// Gives a module the first time that it is imported: a string with its source, or an object whose properties are
    /// its exports; or see `ferrite_load_precompiled`. It may call the engine, and returns as a `FerriteCallback` does.
    pub load_module: Option<
        unsafe extern "C" fn(
            engine: *mut FerriteEngine,
            user: *mut c_void,
            name: *const c_char,
            result: *mut FerriteValue,
        ) -> FerriteStatus,
    >,
}

// SAFETY: a host that moves an engine to another thread moves what `user` points to with it.
unsafe impl Send for FerriteConfig {}

impl Host for FerriteConfig {
    fn monotonic_ns(&self) -> u64 {
        // SAFETY: the host gave the hook and its argument together.
        self.monotonic_ns.map_or(0, |hook| unsafe { hook(self.user) })
    }

    fn now_ms(&self) -> f64 {
        // SAFETY: as above.
        self.now_ms.map_or(0, |hook| unsafe { hook(self.user) }) as f64
    }

    fn random_seed(&self) -> u64 {
        self.random_seed
    }

    fn write_console(&self, stream: ConsoleStream, text: &str) {
        if let Some(hook) = self.write {
            // SAFETY: as above.
            unsafe { hook(self.user, text.as_ptr().cast(), text.len(), stream == ConsoleStream::Error) };
        }
    }
}
