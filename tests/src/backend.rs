//! The emitters that tests run compiled code on.

use ferrite_js::{Engine, JitSettings, ThreadedEmitter};

/// An emitter that this target has.
#[derive(Clone, Copy, Debug)]
pub enum Backend {
    #[cfg(any(target_arch = "aarch64", target_arch = "x86_64"))]
    Native,
    Threaded,
}

impl Backend {
    /// The target's default comes first.
    pub const ALL: &[Self] = &[
        #[cfg(any(target_arch = "aarch64", target_arch = "x86_64"))]
        Self::Native,
        Self::Threaded,
    ];

    pub const DEFAULT: Self = Self::ALL[0];

    /// # Panics
    /// If the system allows no machine code, since the test would then not test what it says.
    pub fn install(self, engine: &mut Engine, code_size: usize, settings: JitSettings) {
        match self {
            #[cfg(any(target_arch = "aarch64", target_arch = "x86_64"))]
            Self::Native => {
                engine.set_emitter(
                    ferrite_js::native_emitter(code_size).expect("the system allows machine code"),
                    settings,
                );
            }
            Self::Threaded => engine.set_emitter(ThreadedEmitter::new(code_size), settings),
        }
    }
}
