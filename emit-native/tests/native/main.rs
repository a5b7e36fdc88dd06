//! Tests that run emitted code, with the emitter of the processor that they are built for.

#![cfg(any(target_arch = "aarch64", target_arch = "x86_64"))]

mod patching;
#[cfg_attr(target_arch = "aarch64", path = "arm64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86.rs")]
mod processor;
mod reach;

use ferrite_js::CodeMemory;
use ferrite_js_mir::{Access, Address, BinaryOp, CodeId, Emitter, Function, Kind, Runner, Tier};
use processor::Native;

const HEAP_BYTES: usize = 4096;
const FRAME_START: usize = 1024;

/// The memory that a test's code runs on.
struct World {
    heap: Vec<u8>,
    context: [u64; 4],
}

impl World {
    fn new() -> Self {
        Self { heap: vec![0; HEAP_BYTES], context: [0; 4] }
    }

    fn run(&mut self, runner: Runner) -> u64 {
        let heap = self.heap.as_mut_ptr();
        // SAFETY: each test keeps its emitter alive, and its code inside this heap and context.
        unsafe { runner.run(heap, heap.add(FRAME_START), self.context.as_mut_ptr().cast()) }
    }

    /// The token and the frame offset of the last exit.
    fn exit(&self) -> (u32, u32) {
        (self.context[0] as u32, (self.context[0] >> 32) as u32)
    }
}

fn native() -> Native {
    Native::new(CodeMemory::new(1 << 20), 1)
}

fn emit(emitter: &mut dyn Emitter, function: &Function) -> CodeId {
    emitter.emit(function, None).expect("the function compiles")
}

fn listing(emitter: &dyn Emitter, code: CodeId) -> String {
    let mut text = String::new();
    emitter.disassemble(code, &mut text).unwrap();
    text
}

/// The hot instructions, without their addresses or the targets of their jumps.
fn hot_instructions(emitter: &dyn Emitter, code: CodeId) -> Vec<String> {
    let text = listing(emitter, code);
    let lines = text.lines().skip(1).take_while(|line| !line.starts_with("cold")).map(|line| &line[10..]);
    let shorten = |line: &str| match line.rsplit_once(" 0x") {
        Some((jump, _)) if processor::is_jump(line) => jump.trim_end_matches(',').to_owned(),
        _ if line.starts_with("nop") => "nop".to_owned(),
        _ => line.to_owned(),
    };
    lines.map(shorten).collect()
}

/// The hot code of a fragment that `build` fills, up to its final exit.
fn select(build: impl FnOnce(&mut Function)) -> Vec<String> {
    let mut f = Function::new(Kind::Continuation, Tier::Lazy);
    build(&mut f);
    f.exit(0);
    let mut emitter = native();
    let code = emit(&mut emitter, &f);
    let mut instructions = hot_instructions(&emitter, code);
    assert!(processor::is_jump(&(instructions.pop().unwrap() + " ")));
    instructions
}

fn returning(kind: Kind, result: u64) -> Function {
    let mut f = Function::new(kind, Tier::Lazy);
    let result = f.u64(result);
    f.ret(result);
    f
}

ferrite_js_mir::helper! {
    fn nothing(_context, _frame) {
        0
    }
}

/// `MIR_SEEDS` sets the number of random programs.
#[test]
fn each_kind_of_processor_passes_the_kit() {
    let seeds = std::env::var("MIR_SEEDS").map_or(400, |seeds| seeds.parse().expect("MIR_SEEDS is a number"));
    for processor in processor::kinds() {
        let mut emitter = Native::for_processor(processor, CodeMemory::new(1 << 20), 1);
        let report = ferrite_js_emitter_kit::check(&mut emitter, seeds).unwrap();
        println!("{processor:?}: {report:?}");
        assert_eq!(report.declined, 0);
    }
}

#[test]
fn a_scripts_large_constants_are_hidden() {
    let mut f = Function::new(Kind::Entry, Tier::Lazy);
    let (integer, float) =
        (f.untrusted_i32(0x3C90_9090), f.untrusted_f64(f64::from_bits(0x4142_4344_4546_4748)));
    let (loaded, boxed, small) =
        (f.load(Access::I32, Address::frame(0)), f.pack(1, integer), f.untrusted_i32(0x1234));
    let mixed = f.binary(BinaryOp::Xor, loaded, integer);
    f.store(Access::I32, Address::frame(0), mixed);
    f.store(Access::I32, Address::frame(4), small);
    f.store(Access::F64, Address::frame(8), float);
    f.ret(boxed);
    let (mut emitter, mut world) = (native(), World::new());
    let code = emit(&mut emitter, &f);
    let text = listing(&emitter, code);
    assert!(text.contains("0x1234"), "{text}");
    assert!(["9090", "4142", "4344", "4546", "4748"].iter().all(|bytes| !text.contains(bytes)), "{text}");
    assert_eq!(world.run(emitter.runner(code)), 0x1_3C90_9090);
    assert_eq!(world.heap[FRAME_START..][..16], *b"\x90\x90\x90\x3C\x34\x12\0\0HGFEDCBA");
}
