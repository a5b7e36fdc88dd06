//! The optimising tier.
//!
//! [`build`] walks a function's bytecode with what its profile says, inlining calls and removing
//! allocations as it goes. That needs the heap, and gives a [`Job`], which does not: the passes, the
//! selection of machine IR and the emitter's assembler can run on any thread.

mod build;
mod deopt;
mod inline;
mod loops;
mod merge;
mod passes;
mod start;

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Write;

use ferrite_js_mir::{Assembled, Assembler, Function, Tier};

pub use build::{Output, Request, build};
#[cfg(feature = "debug")]
pub use deopt::inlined_functions;
pub use deopt::rebuild_frames;

use crate::ir::Graph;
use crate::select::{Departure, exits_in_use, select};
use crate::settings::Refusal;

/// The part of a compilation that touches no heap.
pub struct Job {
    pub graph: Graph,
    /// The exits' tokens count up from this.
    pub first_token: u32,
    /// If the IR is to be shown: what to show before it.
    pub dump: Option<String>,
    pub assembler: Option<Assembler>,
}

pub enum Product {
    MachineIr(Box<Function>),
    Assembled(Assembled),
}

pub struct Compiled {
    pub code: Product,
    /// In the order of their tokens.
    pub departures: Vec<Departure>,
    /// How many bytes of stack the code may use.
    pub frame_size: u32,
    pub dump: String,
}

impl Job {
    /// Asks `should_stop` between its stages.
    pub fn run(mut self, should_stop: &dyn Fn() -> bool) -> Result<Compiled, Refusal> {
        let poll = || if should_stop() { Err(Refusal::Interrupted) } else { Ok(()) };
        let dumps_ir = self.dump.is_some() && !ferrite_js_vm::IS_COMPACT;
        let mut dump = self.dump.unwrap_or_default();
        let mut after = |stage: &str, graph: &Graph| {
            debug_assert_eq!(graph.verify(), Ok(()), "after {stage}:\n{graph}");
            if dumps_ir {
                _ = write!(dump, "-- after {stage}\n{graph:#}");
            }
        };
        after("building", &self.graph);
        for (name, pass) in passes::ALL {
            poll()?;
            pass(&mut self.graph);
            after(name, &self.graph);
        }
        let exits = exits_in_use(&self.graph);
        let tokens: Vec<u32> = (self.first_token..).take(exits.len()).collect();
        let mut function = Function::default();
        let departures = select(&self.graph, Tier::Optimizing, &exits, &tokens, &mut function);
        debug_assert_eq!(function.verify(), Ok(()), "{}{function}", self.graph);
        if dumps_ir {
            _ = write!(dump, "-- with exits\n{}-- as machine IR\n{function}", self.graph);
        }
        poll()?;
        let code = match self.assembler {
            Some(assemble) => Product::Assembled(assemble(&function).map_err(Refusal::Emitter)?),
            None => Product::MachineIr(Box::new(function)),
        };
        Ok(Compiled { code, departures, frame_size: 8 * self.graph.extent, dump })
    }
}
