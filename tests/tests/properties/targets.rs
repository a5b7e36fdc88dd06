//! What must hold for any input to the front end, the regexp engine and JSON. Each function panics if
//! it does not, and gives whether the input was valid.

#[path = "../../../core/bytecode/tests/common/mod.rs"]
mod compiling;

use std::cell::RefCell;

use ferrite_js_arena::{Job, JobAllocator, Stop, UnlimitedJob};
use ferrite_js_bytecode::{Goal, verify};
use ferrite_js_core::{Buffer, Engine, Error, Function, Source};

const MEMORY_SIZE: usize = 2 << 20;
const NATIVE_STACK_SIZE: usize = 256 << 10;

fn engine() -> Engine {
    let memory = Buffer::allocate(MEMORY_SIZE).unwrap();
    Engine::builder()
        .memory(memory)
        .stack_size(16 << 10)
        .native_stack_size(NATIVE_STACK_SIZE)
        .build()
        .unwrap()
}

/// Limits only the depth, to below this address.
struct ShallowJob(usize);

fn stack_pointer() -> usize {
    let marker = 0u8;
    std::hint::black_box(&raw const marker).addr()
}

impl Job for ShallowJob {
    fn allocator(&self) -> JobAllocator<'_> {
        UnlimitedJob.allocator()
    }

    fn check_depth(&self) -> Result<(), Stop> {
        if stack_pointer() < self.0 { Err(Stop::TooDeep) } else { Ok(()) }
    }

    fn charge(&self, _units: u32) -> Result<(), Stop> {
        Ok(())
    }
}

/// Source is refused whole or compiles whole, to bytecode that verifies. Running it leaves the engine usable.
pub fn source(input: &[u8]) -> bool {
    let text = &*String::from_utf8_lossy(input);
    let job = ShallowJob(stack_pointer() - NATIVE_STACK_SIZE);
    let mut is_valid = false;
    for (goal, source) in
        [(compiling::SCRIPT, Source::script("a", text)), (Goal::Module, Source::module("a", text))]
    {
        let mut has_parsed = false;
        let outcome = compiling::compile_all(text, goal, &[], &job, &mut |unit, _| {
            has_parsed = true;
            assert!(verify(unit, job.allocator()).is_ok());
        });
        if let (true, Err(compiling::Refusal::Syntax(message))) = (has_parsed, &outcome) {
            panic!("an early error was found late: {message}");
        }
        if has_parsed && !is_valid {
            is_valid = true;
            let mut engine = engine();
            engine.set_fuel(Some(3000));
            let ending = engine.run(source);
            engine.set_fuel(Some(3000));
            // A script may have filled the memory for good, or left jobs that fail.
            let sum = engine.eval::<i32>(Source::script("b", "40 + 2"));
            assert!(sum == Ok(42) || ending.is_err() || sum == Err(Error::OutOfMemory), "{sum:?}");
        }
    }
    is_valid
}

/// Calls a function of `targets.js`. The engine is kept, so that it also meets the collector.
fn check_in_script(name: &str, input: &[u8]) -> bool {
    thread_local! {
        static ENGINE: RefCell<Engine> = RefCell::new({
            let mut engine = engine();
            engine.run(Source::script("targets.js", include_str!("targets.js"))).unwrap();
            engine
        });
    }
    ENGINE.with_borrow_mut(|engine| {
        engine.set_fuel(Some(30_000));
        let function: Function = engine.global(name).unwrap();
        match function.call(engine, (&*String::from_utf8_lossy(input),)) {
            Ok(is_valid) => is_valid,
            Err(Error::OutOfFuel | Error::OutOfMemory) => true,
            Err(error) => panic!("{error}"),
        }
    })
}

/// The input is `pattern/flags/subject`.
pub fn regexp(input: &[u8]) -> bool {
    check_in_script("checkRegExp", input)
}

pub fn json(input: &[u8]) -> bool {
    check_in_script("checkJson", input)
}
