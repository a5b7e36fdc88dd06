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

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Write};

use ferrite_js_mir::{Assembled, Assembler, Declined, Function, Tier};

pub use build::{Output, Request, build};
pub use deopt::rebuild_frames;
pub use passes::evaluate;

use crate::ir::Graph;
use crate::select::{Departure, exits_in_use, select};

/// Why a function was not optimised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// It has too much code, too many registers or too many paths.
    TooLarge,
    /// The engine was short of memory or of native stack.
    OutOfResources,
    /// What it relies on kept changing.
    Unstable,
    /// The deadline passed, or the run was interrupted.
    Interrupted,
    /// The emitter declined it.
    Emitter(Declined),
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge => f.write_str("the function is too large"),
            Self::OutOfResources => f.write_str("memory or native stack was short"),
            Self::Unstable => f.write_str("what it relies on keeps changing"),
            Self::Interrupted => f.write_str("the run was interrupted"),
            Self::Emitter(declined) => declined.fmt(f),
        }
    }
}

/// The part of a compilation that touches no heap.
pub struct Job {
    pub graph: Graph,
    /// The exits' tokens count up from this.
    pub first_token: u32,
    pub dumps_ir: bool,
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
        let mut dump = String::new();
        let mut after = |stage: &str, graph: &Graph| {
            debug_assert_eq!(graph.verify(), Ok(()), "after {stage}:\n{graph}");
            if self.dumps_ir {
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
        if self.dumps_ir {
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
