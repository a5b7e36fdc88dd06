//! Tests that run emitted code.

#![cfg(target_arch = "x86_64")]

mod patching;
mod selection;

use ferrite_js::CodeMemory;
use ferrite_js_emit_x86::{X86, X86Emitter};
use ferrite_js_mir::{CodeId, Emitter, Function, Runner};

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

fn x86() -> X86Emitter {
    X86Emitter::new(CodeMemory::new(1 << 20), 1)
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
        Some((jump, _)) if line.starts_with('j') => jump.to_owned(),
        _ if line.starts_with("nop") => "nop".to_owned(),
        _ => line.to_owned(),
    };
    lines.map(shorten).collect()
}

/// `MIR_SEEDS` sets the number of random programs.
#[test]
fn x86_passes_the_kit() {
    let seeds = std::env::var("MIR_SEEDS").map_or(400, |seeds| seeds.parse().expect("MIR_SEEDS is a number"));
    let baseline = X86Emitter::for_processor(X86::BASELINE, CodeMemory::new(1 << 20), 1);
    for mut emitter in [x86(), baseline] {
        assert_eq!(ferrite_js_emitter_kit::check(&mut emitter, seeds).unwrap().declined, 0);
    }
}
