//! Assembles the kit's functions on any processor, and runs none of the code. In a debug build the allocator's checker
//! then follows every value, which shows that each shared pointer has been made on every path to its use.

use std::fmt;
use std::ops::Range;
use std::ptr::NonNull;

use ferrite_js_emit_arm64::Arm64Emitter;
use ferrite_js_mir::evaluator::Evaluator;
use ferrite_js_mir::{CodeId, Declined, Emitter, ExecutableMemory, Function, Mapping, Runner, Tier};

struct PlainMemory(Box<[u128]>);

// SAFETY: nothing is run from it.
unsafe impl ExecutableMemory for PlainMemory {
    fn capacity(&self) -> usize {
        size_of_val(&*self.0)
    }

    fn map(&mut self) -> Option<Mapping> {
        let start = NonNull::from(&mut *self.0).cast();
        Some(Mapping { write: start, execute: start })
    }

    fn begin_write(&mut self, _: Range<usize>) {}

    fn end_write(&mut self, _: Range<usize>) {}
}

/// The evaluator, which also has each function assembled.
struct Assembling {
    evaluator: Evaluator,
    arm64: Arm64Emitter,
}

// SAFETY: all that runs is the evaluator's.
unsafe impl Emitter for Assembling {
    fn serves(&self, tier: Tier) -> bool {
        self.evaluator.serves(tier)
    }

    fn emit(&mut self, function: &Function, follows: Option<(CodeId, u32)>) -> Result<CodeId, Declined> {
        let assembled = self.arm64.assembler().unwrap()(function)?;
        let code = self.arm64.install(assembled)?;
        let mut listing = String::new();
        self.arm64.disassemble(code, &mut listing).unwrap();
        assert!(!listing.contains("(bad)"), "{function}{listing}");
        self.arm64.release(code);
        self.evaluator.emit(function, follows)
    }

    fn entry(&self, code: CodeId) -> u64 {
        self.evaluator.entry(code)
    }

    fn runner(&self, code: CodeId) -> Runner {
        self.evaluator.runner(code)
    }

    fn link(&mut self, code: CodeId, token: u32, target: CodeId) {
        self.evaluator.link(code, token, target);
    }

    fn invalidate(&mut self, code: CodeId) {
        self.evaluator.invalidate(code);
    }

    fn release(&mut self, code: CodeId) {
        self.evaluator.release(code);
    }

    fn code_bytes(&self) -> usize {
        self.evaluator.code_bytes()
    }

    fn disassemble(&self, code: CodeId, out: &mut dyn fmt::Write) -> fmt::Result {
        self.evaluator.disassemble(code, out)
    }
}

#[test]
fn the_kits_functions_are_allocated_rightly_and_decode() {
    let arm64 = Arm64Emitter::new(PlainMemory(vec![0; 1 << 16].into()), 1);
    let report = ferrite_js_emitter_kit::check(&mut Assembling { evaluator: Evaluator::new(), arm64 }, 100);
    assert_eq!(report.unwrap().declined, 0);
}
