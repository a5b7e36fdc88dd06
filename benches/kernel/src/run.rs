//! Runs one script in a new engine.

use alloc::string::String;
use alloc::sync::Arc;

use ferrite_js_core::{Builder, ConsoleStream, Engine, Error, Host, JitSettings, JitTier, Source, Stats};
use ferrite_js_emit_x86::X86Emitter;
use spin::Mutex;

use crate::memory::{Arena, CodeSpace};
use crate::{machine, timer};

/// Of the stack's 1 MiB, the rest is for the kernel's own frames and for interrupts.
const NATIVE_STACK_SIZE: usize = 960 << 10;
/// More output than this is wrong in any case.
const MAX_KEPT_OUTPUT: usize = 4096;

/// The highest tier that may run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tier {
    Interpreter,
    Lazy,
    Optimizing,
}

impl Tier {
    pub const ALL: [Self; 3] = [Self::Interpreter, Self::Lazy, Self::Optimizing];

    /// As the `ferrite` command's `--jit` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Interpreter => "off",
            Self::Lazy => "lazy",
            Self::Optimizing => "full",
        }
    }

    fn settings(self) -> Option<JitSettings> {
        let mut settings = JitSettings::default();
        settings.highest_tier = match self {
            Self::Interpreter => return None,
            Self::Lazy => JitTier::Lazy,
            Self::Optimizing => JitTier::Optimizing,
        };
        Some(settings)
    }
}

/// Where what a script prints goes.
#[derive(Clone)]
pub enum Console {
    Serial,
    Kept(Arc<Mutex<String>>),
}

impl Host for Console {
    fn monotonic_ns(&self) -> u64 {
        timer::milliseconds() * 1_000_000
    }

    /// The machine's date is not read, so this counts from 1970 at boot.
    fn now_ms(&self) -> f64 {
        timer::milliseconds() as f64
    }

    fn random_seed(&self) -> u64 {
        machine::random_bits()
    }

    fn write_console(&self, _: ConsoleStream, text: &str) {
        match self {
            Self::Serial => print!("{text}"),
            Self::Kept(kept) => {
                let mut kept = kept.lock();
                let room = MAX_KEPT_OUTPUT - kept.len();
                kept.push_str(&text[..text.floor_char_boundary(room)]);
            }
        }
    }
}

pub struct Outcome {
    pub result: Result<(), Error>,
    pub cycles: u64,
    pub stats: Stats,
    /// How many timer interrupts arrived while compiled code was running.
    pub ticks_in_compiled_code: u64,
}

#[cfg(not(feature = "image"))]
fn build(builder: Builder) -> Result<Engine, Error> {
    builder.build()
}

#[cfg(feature = "image")]
fn build(builder: Builder) -> Result<Engine, Error> {
    // SAFETY: the image is part of this program.
    let image = unsafe { ferrite_js_core::Image::adopt(ferrite_kernel_image::FILE) }?;
    assert!(image.has_heap(), "the image was made for another build");
    builder.build_from(&image)
}

pub fn run(source: Source<'_>, tier: Tier, console: Console, timeout_ms: u64) -> Outcome {
    let builder = Engine::builder().memory(Arena::take()).native_stack_size(NATIVE_STACK_SIZE);
    let mut engine = build(builder.host(console).console(true)).expect("the arena holds an engine");
    if let Some(settings) = tier.settings() {
        engine.set_emitter(X86Emitter::new(CodeSpace::take(), machine::random_bits()), settings);
    }
    let (cycles, ticks) = (machine::cycles(), timer::ticks_in_compiled_code());
    let result = timer::with_alarm(timeout_ms, engine.interrupt_handle(), || engine.run(source));
    Outcome {
        result,
        cycles: machine::cycles() - cycles,
        stats: engine.stats(),
        ticks_in_compiled_code: timer::ticks_in_compiled_code() - ticks,
    }
}
