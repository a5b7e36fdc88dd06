//! The typed IR: one path through a function, in SSA, that knows about values, frames and the heap.
//!
//! A fragment has no branches of its own. It runs from its first operation to its last, unless a
//! guard leaves through an [`Exit`], which first stores the registers that are not yet in the frame.

mod check;
mod select;

use alloc::vec::Vec;

use ferrite_js_arena::SizeClass;
use ferrite_js_bytecode::Reg;
use ferrite_js_mir::{Access, BinaryOp, CheckedOp, Comparison, Scale, UnaryOp};
use ferrite_js_vm::Tag;

pub use select::{TOKEN_CALL, TOKEN_PENDING, select};

use crate::context::Context;
use crate::runtime::Pure;

/// The result of the operation at this index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Node(u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ExitId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// A whole value.
    Tagged,
    /// The low half of a value, or a field: an int32, a boolean or a cell's offset.
    Word,
    Double,
}

/// A place in memory.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Frame(i32),
    Engine(u32),
    Heap(Node, i32),
    Indexed(Node, Node, Scale),
}

impl Place {
    pub fn register(reg: Reg) -> Self {
        Self::Frame(8 * i32::from(reg.0))
    }
}

/// A comparison of two nodes of one type.
#[derive(Clone, Copy, Debug)]
pub struct Test(pub Comparison, pub Node, pub Node);

impl Test {
    pub fn holds_if(self, expect: bool) -> Self {
        if expect { self } else { Self(self.0.negated(), self.1, self.2) }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Callee {
    /// A closure whose `Code` is at this offset.
    Code(u32),
    /// This object, which may be anything.
    Object(Node),
    /// The native function in the frame, which the engine does not redirect.
    Native,
    /// Whatever is in the frame.
    Unknown,
}

/// What is done to a frame that its caller has just written.
#[derive(Clone, Copy, Debug)]
pub struct Prologue {
    pub frame_size: u32,
    pub parameter_count: u32,
    pub is_variadic: bool,
    pub needs_new: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Op {
    /// The bits of a constant, and whether a script chose them.
    Const(Type, u64, bool),
    /// Where the frame is in the heap.
    FrameOffset,
    Load(Access, Place),
    /// The high half of the value in a place.
    LoadTag(Place),
    Store(Access, Place, Node),
    /// The write barrier, after a store to `slot` of `owner`. With a `tag`, only if it is a reference's.
    Barrier {
        owner: Node,
        slot: Place,
        tag: Option<Node>,
    },
    TagOf(Node),
    Payload(Node),
    Box(Tag, Node),
    BoxDouble(Node),
    UnboxDouble(Node),
    /// A number of either kind as a double; anything else leaves.
    NumberToDouble(Node, ExitId),
    IntToDouble(Node),
    UintToDouble(Node),
    /// ToInt32. It leaves for NaN and for magnitudes from 2^63 on.
    Truncate(Node, ExitId),
    Unary(UnaryOp, Node),
    Binary(BinaryOp, Node, Node),
    Checked(CheckedOp, Node, Node, ExitId),
    SetIf(Test),
    Select(Test, Node, Node),
    /// A function of two doubles that touches no engine, giving a whole value.
    CallPure(Pure, Node, Node),
    Guard(Test, ExitId),
    /// Leaves if the function's code has been invalidated.
    InvalidationPoint(ExitId),
    // The rest need every live register to be in the frame.
    Prologue(Prologue),
    /// Spends fuel, and polls the limits when that is due, before the instruction at `pc`.
    Tick {
        cost: u32,
        pc: u32,
    },
    /// An uninitialised cell. It may collect, as if before the instruction at `pc`.
    Allocate {
        class: SizeClass,
        pc: u32,
    },
    /// Calls the frame at `base`, which is wholly written.
    Call {
        callee: Callee,
        base: Reg,
    },
    /// Runs the instruction at `pc` as the interpreter would, and gives the offset of the next.
    Step {
        pc: u32,
    },
    // Terminators.
    /// As `Step`, for an instruction that returns or throws.
    StepOut {
        pc: u32,
    },
    Return(Node),
    Exit(ExitId),
    /// Takes exit `first + index`, or `first + count` if the index is not below `count`.
    Switch {
        index: Node,
        first: ExitId,
        count: u32,
    },
}

/// Why a fragment is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitReason {
    /// Control goes on at `pc`, in a version for the context.
    Continue,
    /// A guess about the instruction at `pc` was wrong, for the `attempt`-th time.
    Retry { attempt: u8 },
    /// The function's code has been invalidated.
    Invalidated,
    /// As `Invalidated`, just after a `Step`, which left the place to go on at with the engine.
    InvalidatedByStep,
}

#[derive(Debug)]
pub struct Exit {
    pub reason: ExitReason,
    pub pc: u32,
    pub context: Context,
    pub stores: Vec<(Reg, Pending)>,
}

/// A register's value that is yet to be stored, in whatever form is at hand.
#[derive(Clone, Copy, Debug)]
pub enum Pending {
    Tagged(Node),
    Payload(Tag, Node),
    Double(Node),
}

#[derive(Default)]
pub struct Fragment {
    ops: Vec<Op>,
    types: Vec<Option<Type>>,
    pub exits: Vec<Exit>,
}

impl Fragment {
    pub fn push(&mut self, op: Op) -> Node {
        self.types.push(self.result_type(op));
        self.ops.push(op);
        Node(self.ops.len() as u32 - 1)
    }

    pub fn add_exit(&mut self, exit: Exit) -> ExitId {
        self.exits.push(exit);
        ExitId(self.exits.len() as u32 - 1)
    }

    pub fn is_entry(&self) -> bool {
        matches!(self.ops.first(), Some(Op::Prologue(_)))
    }

    /// The bits of a constant.
    pub fn constant(&self, node: Node) -> Option<u64> {
        match self.ops[node.0 as usize] {
            Op::Const(_, bits, _) => Some(bits),
            _ => None,
        }
    }

    fn type_of(&self, node: Node) -> Option<Type> {
        self.types.get(node.0 as usize).copied().flatten()
    }

    fn result_type(&self, op: Op) -> Option<Type> {
        Some(match op {
            Op::Const(ty, ..) => ty,
            Op::Load(access, _) => access_type(access),
            Op::Unary(_, operand) | Op::Binary(_, operand, _) | Op::Select(_, operand, _) => {
                self.type_of(operand)?
            }
            Op::Box(..) | Op::BoxDouble(_) | Op::CallPure(..) | Op::Call { .. } => Type::Tagged,
            Op::UnboxDouble(_) | Op::NumberToDouble(..) | Op::IntToDouble(_) | Op::UintToDouble(_) => {
                Type::Double
            }
            Op::FrameOffset
            | Op::LoadTag(_)
            | Op::TagOf(_)
            | Op::Payload(_)
            | Op::Truncate(..)
            | Op::Checked(..)
            | Op::SetIf(_)
            | Op::Allocate { .. }
            | Op::Step { .. } => Type::Word,
            _ => return None,
        })
    }
}

fn access_type(access: Access) -> Type {
    match access {
        Access::I64 => Type::Tagged,
        Access::F32 | Access::F64 => Type::Double,
        _ => Type::Word,
    }
}
