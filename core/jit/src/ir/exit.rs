//! Exits: the ways out of compiled code, each with what it takes to leave interpreter frames behind.

use alloc::vec::Vec;

use ferrite_js_vm::operators::Operator;
use ferrite_js_vm::{ElementsKind, Tag};

use super::Node;
use crate::context::Context;

/// Why compiled code is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitReason {
    /// The lazy tier goes on in a version for the exit's context.
    Continue,
    /// In the lazy tier, a guess about the instruction was wrong for the `attempt`-th time.
    Retry {
        attempt: u8,
    },
    /// The function has been called, or its loop has turned, often enough to be optimised.
    Hot {
        is_call: bool,
    },
    /// Optimised code met a case that the instruction's profile did not have at this revision.
    Speculation {
        revision: u8,
    },
    /// A value was not of the type that a loop keeps it in.
    LoopEntry,
    /// The function has a second closure.
    OtherClosure,
    /// Optimised code reached an instruction that had never run.
    Unreached,
    /// Work in isolation was abandoned.
    Isolation,
    /// Nothing is wrong with the code, but the interpreter must run this instruction: to collect, say.
    Bail,
    /// The run must pause or end.
    Limit,
    Invalidated,
    /// As `Invalidated`, just after a `Step`, which left the place to go on at with the engine.
    InvalidatedByStep,
}

#[derive(Clone, Debug)]
pub struct Exit {
    pub reason: ExitReason,
    /// The innermost frame's first slot, and the instruction that it is about to run.
    pub base: u32,
    pub pc: u32,
    /// The slots that do not hold their values yet.
    pub stores: Vec<(u32, Pending)>,
    /// The objects that were never allocated, and the slots that refer to each.
    pub objects: Vec<RemovedObject>,
    pub references: Vec<(u32, usize)>,
    /// Fuel to give back, and fuel that is owed.
    pub allowance: Option<Node>,
    pub unpaid_fuel: u32,
    pub context: Context,
}

impl Exit {
    /// One that has nothing to store.
    pub fn at(base: u32, pc: u32, reason: ExitReason) -> Self {
        let (stores, objects, references, allowance, unpaid_fuel, context) = Default::default();
        Self { reason, base, pc, stores, objects, references, allowance, unpaid_fuel, context }
    }

    pub fn for_each_operand(&mut self, visit: impl FnMut(&mut Node)) {
        let stored = self.stores.iter_mut().map(|(_, pending)| pending.node_mut());
        stored.chain(&mut self.allowance).for_each(visit);
    }
}

/// A value that is yet to be stored, in whatever form is at hand.
#[derive(Clone, Copy, Debug)]
pub enum Pending {
    Tagged(Node),
    Payload(Tag, Node),
    Double(Node),
    /// A double that is to be held as an int32 if it is one.
    Number(Node),
}

impl Pending {
    pub fn node_mut(&mut self) -> &mut Node {
        let (Self::Tagged(node) | Self::Payload(_, node) | Self::Double(node) | Self::Number(node)) = self;
        node
    }
}

/// What kind of cell an object would be. Shapes and functions are offsets, which the code keeps alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Its fields are the slots that are in use, internal ones first.
    Object { shape: u32 },
    /// Its fields are its elements, none of which is a hole.
    Array { shape: u32, kind: ElementsKind },
    /// Its fields are its parent and its variables.
    Env { is_captured: bool },
    /// Its one field is its environment.
    Closure { shape: u32, info: u32 },
    /// A BigInt. Its fields are the low and the high half of its 64 bits.
    Word { is_signed: bool },
    /// A BigInt that is the result of an operation on its two fields. That can neither throw nor cost fuel.
    Operation(Operator),
}

#[derive(Clone, Debug)]
pub struct RemovedObject {
    pub layout: Layout,
    pub fields: Vec<Field>,
}

#[derive(Clone, Copy, Debug)]
pub enum Field {
    /// The exit stores it in this slot, above the frames.
    Slot(u32),
    /// Another of the exit's objects.
    Object(usize),
}
