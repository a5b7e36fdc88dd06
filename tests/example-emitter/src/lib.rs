//! A small emitter to learn from. It turns each instruction of an integer function into a Rust
//! closure, and declines any function that has a double in it. It is short, not fast.
//!
//! This file is the part that every emitter has: the handles, the entry point and the life cycle.

mod translate;

use std::cell::Cell;
use std::rc::Rc;
use std::{fmt, ptr};

use ferrite_js_mir::{Block, CodeId, CodeTable, Declined, Emitter, Function, Runner, Tier};

use translate::{Step, translate};

/// One function, translated.
struct Code {
    /// The steps of each block. The last one always leaves it.
    blocks: Vec<Vec<Step>>,
    /// Each value's bits on entry: its own for a constant, and otherwise zero.
    values: Vec<u64>,
    is_invalid: Cell<bool>,
}

impl Code {
    fn size(&self) -> usize {
        size_of_val(&self.values[..]) + self.blocks.iter().map(|steps| size_of_val(&steps[..])).sum::<usize>()
    }
}

/// The state of one native frame.
struct Activation<'code> {
    code: &'code Code,
    values: Vec<u64>,
    heap: *mut u8,
    frame: *mut u8,
    context: *mut u8,
}

/// How a step leaves its block.
enum Leave {
    To(Block),
    Return(u64),
}

/// Runs the code whose address is `entry`.
///
/// # Safety
/// As for [`Runner::run`].
unsafe fn run(entry: u64, heap: *mut u8, frame: *mut u8, context: *mut u8) -> u64 {
    // SAFETY: the caller keeps the code alive, and an `Rc` keeps it in place.
    let code = unsafe { &*ptr::with_exposed_provenance::<Code>(entry as usize) };
    let mut activation = Activation { code, values: code.values.clone(), heap, frame, context };
    let mut block = Block::ENTRY;
    loop {
        match code.blocks[block.index()].iter().find_map(|step| step(&mut activation)) {
            Some(Leave::To(next)) => block = next,
            Some(Leave::Return(result)) => return result,
            None => unreachable!("a block ends with a terminator"),
        }
    }
}

ferrite_js_mir::helper! {
    fn enter(context, frame, heap, entry) {
        // SAFETY: only `Runner::run` calls this, with the data that `runner` gave it.
        unsafe { run(entry, ptr::with_exposed_provenance_mut(heap as usize), frame, context) }
    }
}

/// The emitter.
#[derive(Default)]
pub struct IntegerEmitter {
    /// Running code may call the emitter and make the table move, so each `Code` has its own allocation.
    codes: CodeTable<Rc<Code>>,
    code_bytes: usize,
}

// SAFETY: no `Rc` is ever cloned, and `Runner::run` excludes other threads while code runs.
unsafe impl Send for IntegerEmitter {}

// SAFETY: the steps do what the IR says, and each `Code` stays in place until it is released.
unsafe impl Emitter for IntegerEmitter {
    /// The optimising tier needs no links, which makes it the easier one to start with.
    fn serves(&self, tier: Tier) -> bool {
        tier == Tier::Optimizing
    }

    fn emit(&mut self, function: &Function, _follows: Option<(CodeId, u32)>) -> Result<CodeId, Declined> {
        let code =
            translate(function).filter(|_| self.serves(function.tier())).ok_or(Declined::Unsupported)?;
        self.code_bytes += code.size();
        Ok(self.codes.insert(Rc::new(code)))
    }

    fn entry(&self, code: CodeId) -> u64 {
        Rc::as_ptr(&self.codes[code]).expose_provenance() as u64
    }

    fn runner(&self, code: CodeId) -> Runner {
        Runner::new(enter, [self.entry(code), 0])
    }

    fn link(&mut self, _code: CodeId, _token: u32, _target: CodeId) {
        panic!("only the lazy tier's code can be linked");
    }

    fn invalidate(&mut self, code: CodeId) {
        self.codes[code].is_invalid.set(true);
    }

    fn release(&mut self, code: CodeId) {
        self.code_bytes -= self.codes.remove(code).size();
    }

    fn code_bytes(&self) -> usize {
        self.code_bytes
    }

    fn disassemble(&self, code: CodeId, out: &mut dyn fmt::Write) -> fmt::Result {
        writeln!(out, "{} blocks of closures", self.codes[code].blocks.len())
    }
}
