//! Running the same functions on the emitter under test and on the reference.

use std::fmt::Write;

use ferrite_js_mir::{CodeId, Emitter, Function, Kind, Runner};

use crate::generator::CALLEE_OFFSET;

/// Memory for code to run on.
#[derive(Clone, Debug, PartialEq)]
pub struct World {
    /// Heap is its start, and Frame is [`FRAME_START`](Self::FRAME_START) bytes into it.
    pub heap: Vec<u8>,
    /// Context.
    pub context: [u64; 4],
}

impl Default for World {
    fn default() -> Self {
        Self { heap: vec![0; 4096], context: [0; 4] }
    }
}

impl World {
    /// Frame minus Heap.
    pub const FRAME_START: usize = 1024;

    /// Runs code here.
    ///
    /// # Safety
    /// As for [`Runner::run`], with this memory.
    pub unsafe fn run(&mut self, runner: Runner) -> u64 {
        let heap = self.heap.as_mut_ptr();
        // SAFETY: as the caller promises.
        unsafe { runner.run(heap, heap.add(Self::FRAME_START), self.context.as_mut_ptr().cast()) }
    }
}

/// Why a case did not pass.
pub enum Stop {
    Declined,
    Wrong(String),
}

/// The emitter under test is first in each pair, and the reference second.
pub struct Trial<'a> {
    pub emitters: [&'a mut dyn Emitter; 2],
    pub compiled: Vec<(Function, [CodeId; 2])>,
}

impl<'a> Trial<'a> {
    pub fn new(emitters: [&'a mut dyn Emitter; 2]) -> Self {
        Self { emitters, compiled: Vec::new() }
    }

    /// Compiles a function, which must keep inside a [`World`], and gives its index.
    pub fn add(&mut self, function: Function, follows: Option<(usize, u32)>) -> Result<usize, Stop> {
        let follows = |side: usize| follows.map(|(index, token)| (self.compiled[index].1[side], token));
        let tested = self.emitters[0].emit(&function, follows(0)).map_err(|_| Stop::Declined)?;
        let reference = self.emitters[1].emit(&function, follows(1)).expect("the evaluator never declines");
        self.compiled.push((function, [tested, reference]));
        Ok(self.compiled.len() - 1)
    }

    /// Runs a function on both sides. It finds the first function's entry in the context.
    pub fn compare(&mut self, index: usize, world: &World) -> Result<(), Stop> {
        let [(actual, after), (expected, expected_after)] = [0, 1].map(|side| {
            let (mut world, emitter) = (world.clone(), &self.emitters[side]);
            if self.compiled[0].0.kind() == Kind::Entry {
                world.context[CALLEE_OFFSET as usize / 8] = emitter.entry(self.compiled[0].1[side]);
            }
            // SAFETY: the kit's functions are valid and keep inside the world, and the code is live.
            let result = unsafe { world.run(emitter.runner(self.compiled[index].1[side])) };
            world.context[CALLEE_OFFSET as usize / 8] = 0;
            (result, world)
        });
        let difference = if actual != expected {
            format!("returns {actual:#x}, not {expected:#x}")
        } else if after.context != expected_after.context {
            format!("leaves the context as {:x?}, not {:x?}", after.context, expected_after.context)
        } else if after.heap != expected_after.heap {
            let offset = after.heap.iter().zip(&expected_after.heap).take_while(|(a, b)| a == b).count();
            format!("leaves a wrong byte at Heap + {offset}")
        } else {
            return Ok(());
        };
        let inputs = &world.heap[World::FRAME_START..][..16];
        Err(Stop::Wrong(format!("function {index} {difference}, on a frame that starts {inputs:02x?}")))
    }

    pub fn listing(&self) -> String {
        let mut text = String::new();
        for (index, (function, codes)) in self.compiled.iter().enumerate() {
            // A listing that is cut short is still worth showing.
            let _ = writeln!(text, "function {index}:\n{function}");
            let _ = self.emitters[0].disassemble(codes[0], &mut text);
        }
        text
    }

    pub fn release(mut self) {
        for (_, codes) in self.compiled {
            self.emitters.iter_mut().zip(codes).for_each(|(emitter, code)| emitter.release(code));
        }
    }
}
