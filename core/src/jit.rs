//! Turning the JIT on. Without an emitter an engine only interprets.

use alloc::boxed::Box;

use ferrite_js_jit::{JitSettings, LazyJit};
use ferrite_js_mir::Emitter;

use crate::Engine;

impl Engine {
    /// Compiles hot code through `emitter` from now on, in place of any earlier one. Compiled code
    /// changes speed, never a result.
    pub fn set_emitter(&mut self, emitter: impl Emitter + 'static, settings: JitSettings) {
        LazyJit::install(&mut self.vm, Box::new(emitter), settings);
    }

    /// Drops the emitter and all compiled code, and goes back to interpreting.
    pub fn clear_emitter(&mut self) {
        self.vm.set_jit(None, 0);
    }
}
