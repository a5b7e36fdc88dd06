//! A script as one of embassy's tasks. It awaits timers and the serial port, and the chip sleeps meanwhile.

#![no_std]
#![no_main]

extern crate alloc;

#[macro_use]
mod board;

use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::string::String;
use core::cell::Cell;
use core::mem::MaybeUninit;
use core::pin::Pin;

use embassy_executor::Spawner;
use embassy_sync::blocking_mutex::raw::NoopRawMutex;
use embassy_sync::mutex::Mutex;
use embassy_time::{Instant, Timer};
use embedded_alloc::LlffHeap;
use ferrite_js_core::{
    Buffer, ConsoleStream, Context, Engine, Error, Function, Host, LocalAsync, LocalEngine, Result, Source,
    Value,
};
use static_cell::ConstStaticCell;

const ARENA_SIZE: usize = 80 << 10;
const HEAP_SIZE: usize = 16 << 10;
/// Of more than 24 KiB. The rest is for the executor's frames and for interrupts.
const NATIVE_STACK_SIZE: usize = 20 << 10;
/// A few milliseconds of work, after which the other tasks get their turn.
const FUEL_SLICE: u32 = 2000;

#[global_allocator]
static HEAP: LlffHeap = LlffHeap::empty();
static ARENA: ConstStaticCell<[MaybeUninit<u64>; ARENA_SIZE / 8]> =
    ConstStaticCell::new([MaybeUninit::uninit(); _]);

struct Embassy;

impl Host for Embassy {
    fn monotonic_ns(&self) -> u64 {
        Instant::now().as_micros() * 1000
    }

    fn sleep(&self, duration_ns: u64) -> Option<Pin<Box<dyn Future<Output = ()> + Send>>> {
        Some(Box::pin(Timer::after_micros(duration_ns.div_ceil(1000))))
    }

    fn write_console(&self, _: ConsoleStream, text: &str) {
        print!("{text}");
    }
}

/// The receiving half of the serial port.
struct Lines;

impl Lines {
    async fn next(&mut self) -> Result<String> {
        let (mut line, mut len) = ([0; 64], 0);
        loop {
            let byte = board::RECEIVED.receive().await;
            if byte == b'\n' {
                let line = line.get(..len).and_then(|line| str::from_utf8(line).ok());
                return line
                    .map(String::from)
                    .ok_or_else(|| Error::new("the line is too long, or not UTF-8"));
            }
            if let Some(place) = line.get_mut(len) {
                *place = byte;
            }
            len = len.saturating_add(1);
        }
    }
}

/// Stands for an ADC that fills a buffer by DMA, after a header of one byte. The script reads that in place.
fn with_samples(cx: &mut Context, reader: Function) -> Result<Value> {
    let mut frame = [0xA5, 0x10, 0x01, 0x20, 0x02, 0x30, 0x03, 0x40, 0x04];
    cx.with_buffer(&mut frame[1..], |cx, samples| reader.call(cx, (samples,)))
}

/// None of what these closures and futures share is `Send`.
fn build_engine(heartbeats: Rc<Cell<u32>>) -> Result<LocalEngine> {
    let lines = Rc::new(Mutex::<NoopRawMutex, _>::new(Lines));
    let read_line = move || {
        let lines = Rc::clone(&lines);
        LocalAsync(async move { lines.lock().await.next().await })
    };
    let measure = |channel: u32| {
        LocalAsync(async move {
            Timer::after_millis(5).await;
            channel.saturating_mul(100)
        })
    };
    Engine::builder()
        .memory(Buffer::from_static(ARENA.take()))
        .native_stack_size(NATIVE_STACK_SIZE)
        .host(Embassy)
        .console(true)
        .timers(true)
        .local()
        .function("readLine", read_line)
        .function("measure", measure)
        .function("withSamples", with_samples)
        .function("heartbeats", move || heartbeats.get())
        .build()
}

async fn run_script(heartbeats: Rc<Cell<u32>>) -> Result<()> {
    let mut engine = build_engine(heartbeats)?;
    engine.set_fuel_slice(Some(FUEL_SLICE));
    engine.eval_async(Source::script("main.js", include_str!("main.js"))).await
}

/// Stands for the rest of the firmware, which goes on whatever the script does.
#[embassy_executor::task]
async fn heartbeat(count: Rc<Cell<u32>>) {
    loop {
        Timer::after_millis(10).await;
        count.set(count.get().wrapping_add(1));
    }
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    // SAFETY: nothing has been allocated, and this runs once.
    unsafe {
        embedded_alloc::init!(HEAP, HEAP_SIZE);
    }
    board::start();
    let heartbeats = Rc::new(Cell::new(0));
    spawner.spawn(heartbeat(Rc::clone(&heartbeats)).expect("there is one such task"));
    let result = run_script(heartbeats).await;
    board::exit(result.inspect_err(|error| print!("failed: {error}\n")).is_ok())
}
