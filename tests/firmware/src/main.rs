//! Ferrite on a Cortex-M4. It runs each script that was flashed beside it in a new engine, and reports
//! on the UART. Lines that start with `#` are measurements.

#![no_std]
#![no_main]

#[macro_use]
mod board;
mod ram;

use ferrite_js_core::{Builder, Engine, Error, Precompiled, Progress, Result, Source, SourceKind};

use crate::board::{LED_COUNT, Serial};

/// The work between two turns of the main loop.
const FUEL_PER_TURN: u64 = 5000;
/// Stack for our own frames above the engine's, and for an exception's.
const STACK_MARGIN: usize = 256;

#[cortex_m_rt::entry]
fn main() -> ! {
    Serial::start();
    // SAFETY: nothing has been allocated.
    unsafe { ram::start_heap() };
    #[cfg(feature = "image")]
    if let Err(error) = start_from_image() {
        println!("failed: {error}");
        board::exit(false);
    }
    let mut scripts = board::flashed().scripts();
    let follow_up = scripts.next().unwrap_or_default();
    let has_passed = scripts.all(|script| {
        println!("== script");
        let result = survive(script, follow_up);
        println!("# peak of the stack: {}", ram::peak_stack());
        result.inspect_err(|error| println!("failed: {error}")).is_ok()
    });
    println!("# RAM: {}", ram::total_size());
    println!("# arena: {}", ram::arena_size());
    println!("# peak of the global heap: {}", ram::peak_heap());
    board::exit(has_passed)
}

/// # Safety
/// The engine of any earlier builder has been dropped.
#[inline(always)]
unsafe fn builder(stack_left: usize) -> Builder {
    // SAFETY: the caller's promise.
    let arena = unsafe { ram::arena() };
    let builder = Engine::builder().memory(arena).native_stack_size(stack_left - STACK_MARGIN);
    builder
        .host(Serial)
        .console(true)
        .timers(true)
        .function("setLed", set_led)
        .function("readLeds", || board::leds().read())
}

/// Calls a function whose bytecode stays in flash.
#[cfg(feature = "image")]
#[inline(never)]
fn start_from_image() -> Result<()> {
    // SAFETY: the image is part of this program, and there is no engine yet.
    let (image, builder) =
        unsafe { (ferrite_js_core::Image::adopt(ferrite_firmware_image::FILE)?, builder(ram::stack_left())) };
    if !image.has_heap() {
        return Err(Error::new("the image was made for another build"));
    }
    let engine = &mut builder.build_from(&image)?;
    engine.globals()?.call_method::<()>(engine, "main", ())?;
    set_led(0, false)
}

/// Its frame is gone by the time that a script runs.
///
/// # Safety
/// As for `builder`.
#[inline(never)]
unsafe fn new_engine(stack_left: usize) -> Result<Engine> {
    // SAFETY: the caller's promise.
    unsafe { builder(stack_left) }.build()
}

/// A script as it lies in flash: precompiled, or as text.
fn open(script: &'static [u8]) -> Result<Source<'static>> {
    if cfg!(feature = "precompiled") || script.starts_with(&Precompiled::MAGIC) {
        // SAFETY: whoever can write to the flash can replace the firmware too.
        return unsafe { Precompiled::open(script) }.map(Source::from);
    }
    let text = str::from_utf8(script).map_err(|_| Error::new("the script is not UTF-8 text"))?;
    Ok(Source::new(SourceKind::Detect, "script", text).in_place())
}

/// Says how a run ended, and where.
#[inline(never)]
fn report(engine: &Engine, error: &Error) {
    println!("ended: {error}");
    let stop = engine.last_stop();
    let innermost = stop.iter().flat_map(|stop| &stop.frames).find_map(|frame| frame.place.as_ref());
    if let Some(place) = error.exception().map_or(innermost, |exception| exception.place.as_ref()) {
        println!("at line {}", place.line);
    }
    if let Some(memory) = stop.and_then(|stop| stop.memory) {
        println!("# {memory}");
    }
}

/// Shows how a script ends, and with `follow_up` that its engine still works.
fn survive(script: &'static [u8], follow_up: &'static [u8]) -> Result<()> {
    board::restart_clock();
    // SAFETY: the previous engine was dropped when this last returned.
    let engine = &mut unsafe { new_engine(ram::stack_left()) }?;
    #[cfg(feature = "threaded")]
    {
        let mut settings = ferrite_js_core::JitSettings::default();
        settings.memory_limit = Some(board::flashed().heap_size - (8 << 10));
        engine.set_emitter(ferrite_js_threaded::ThreadedEmitter::new(32 << 10), settings);
    }
    if let Err(error) = run(engine, script) {
        report(engine, &error);
    }
    println!("# thousands of instructions: {}", board::microseconds());
    println!("# longest collection: {}", engine.stats().longest_pause.as_nanos() as u32);
    #[cfg(feature = "threaded")]
    println!("# entries to optimised code: {}", engine.stats().optimized_entries);
    run(engine, follow_up)
}

fn set_led(index: u8, is_on: bool) -> Result<()> {
    if index >= LED_COUNT {
        return Err(Error::named("RangeError", "there is no such LED"));
    }
    // SAFETY: any bits are valid.
    unsafe { board::leds().modify(|bits| bits & !(1 << index) | u32::from(is_on) << index) };
    Ok(())
}

/// The main loop: the script gets a slice of fuel at each turn.
fn run(engine: &mut Engine, script: &'static [u8]) -> Result<()> {
    engine.set_fuel(Some(FUEL_PER_TURN));
    let (mut progress, mut pauses) = (engine.start::<()>(open(script)?)?, 0usize);
    while progress == Progress::Paused || engine.next_timer().is_some() {
        // Real firmware does its other work here, and sleeps until the next timer.
        pauses += usize::from(progress == Progress::Paused);
        engine.set_fuel(Some(FUEL_PER_TURN));
        progress = if progress == Progress::Paused { engine.resume()? } else { engine.start_timer()? };
    }
    if pauses > 0 {
        println!("# pauses: {pauses}");
    }
    Ok(())
}
