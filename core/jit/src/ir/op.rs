//! The operations of the typed IR.

use ferrite_js_arena::SizeClass;
use ferrite_js_mir::{Access, BinaryOp, CheckedOp, Comparison, Scale, UnaryOp};
use ferrite_js_vm::Tag;

use super::{ExitId, Node, Type};
use crate::leaves::{Leaf, Pure};
use crate::regions::{Effects, Region};

/// Who chose a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Origin {
    Engine,
    /// The allocator: it is, or may hold, a cell's offset.
    Heap,
    /// It must not appear verbatim in machine code.
    Script,
}

/// A place in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Frame(i32),
    Engine(u32),
    Heap(Node, i32),
    Indexed(Node, Node, Scale),
}

impl Place {
    /// A slot of the stack, counted from the start of the outermost frame.
    pub fn slot(slot: u32) -> Self {
        Self::Frame(8 * slot as i32)
    }

    pub fn field(cell: Node, offset: u32) -> Self {
        Self::Heap(cell, offset as i32)
    }

    fn for_each_operand(&mut self, visit: &mut impl FnMut(&mut Node)) {
        match self {
            Self::Frame(_) | Self::Engine(_) => {}
            Self::Heap(base, _) => visit(base),
            Self::Indexed(base, index, _) => [base, index].into_iter().for_each(visit),
        }
    }
}

/// A comparison of two nodes of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Test(pub Comparison, pub Node, pub Node);

impl Test {
    pub fn holds_if(self, expect: bool) -> Self {
        if expect { self } else { Self(self.0.negated(), self.1, self.2) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// A closure with this `Code`.
    Code(Node),
    /// A function whose code can always be called through this gate.
    Gate(u32),
    /// This object, which may be anything, or zero for a primitive.
    Object(Node),
    /// `next` on this object, which may be anything, or zero for a primitive.
    Generator(Node),
    /// The native function in the frame, which the engine does not redirect.
    Native(NativeAddress),
}

/// Where a native function's code is. It is printed as nothing more, since it differs from run to run.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct NativeAddress(pub u64);

impl NativeAddress {
    pub fn of(function: ferrite_js_vm::NativeFn) -> Self {
        Self((function as *const ()).expose_provenance() as u64)
    }
}

impl core::fmt::Debug for NativeAddress {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str("_")
    }
}

/// What is done to a frame that its caller has just written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Prologue {
    pub parameter_count: u32,
    pub is_variadic: bool,
    pub needs_new: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(Type, u64, Origin),
    Parameter(Type),
    /// Where the outermost frame is in the heap.
    FrameOffset,

    // Memory.
    Load(Access, Place, Region),
    Store(Access, Place, Region, Node),
    /// A store to a cell that nothing else refers to yet.
    Initialize(Access, Place, Node),
    /// The write barrier, after a store to `slot` of `owner`. With a `tag`, only if it is a reference's.
    Barrier {
        owner: Node,
        slot: Place,
        tag: Option<Node>,
    },
    /// An uninitialised cell. It never collects: if there is no room, it leaves.
    Allocate(SizeClass, ExitId),

    /// Follows the chain for `hash` in a table's storage, and gives the offset of the entry whose key has the bits of
    /// `key`, or zero. With `is_text`, another key of that hash may be an equal string, and gives [`Op::UNDECIDED`].
    Probe {
        storage: Node,
        key: Node,
        hash: Node,
        is_text: bool,
    },

    // Conversions.
    TagOf(Node),
    Payload(Node),
    Box(Tag, Node),
    BoxDouble(Node),
    /// A double as a value, held as an int32 if it is one.
    BoxNumber(Node),
    UnboxDouble(Node),
    /// A value that is a number of either kind, as a double.
    NumberToDouble(Node),
    IntToDouble(Node),
    UintToDouble(Node),
    /// ToInt32.
    Truncate(Node),

    // Arithmetic.
    Unary(UnaryOp, Node),
    Binary(BinaryOp, Node, Node),
    Checked(CheckedOp, Node, Node, ExitId),
    /// Leaves if an int32 product stands for -0.
    CheckSign {
        product: Node,
        factors: [Node; 2],
        exit: ExitId,
    },
    SetIf(Test),
    Select(Test, Node, Node),
    CallPure(Pure, Node, Node),

    // Guards.
    Guard(Test, ExitId),
    /// Unless the test holds, has a leaf make it hold. It leaves if that fails.
    Ensure {
        test: Test,
        leaf: Leaf,
        arguments: [Node; 2],
        exit: ExitId,
    },
    /// Leaves if this code has been invalidated.
    InvalidationPoint(ExitId),

    // Calls.
    Prologue(Prologue),
    /// A helper that needs no frame and never collects. It gives `EXITED` if it did nothing.
    Leaf(Leaf, [Node; 3]),
    /// The node if the test holds, and otherwise what the leaf gives.
    LeafUnless(Test, Node, Leaf, [Node; 2]),
    /// Calls the frame at slot `base`. Here and in a step, every frame is wholly on the stack.
    Call {
        callee: Callee,
        base: u32,
    },
    /// Runs an instruction of the frame at slot `base` as the interpreter would, and gives the next one's offset.
    Step {
        base: u32,
        pc: u32,
    },
    /// As `Step`, for an instruction that throws or returns. It gives what is returned.
    StepOut {
        base: u32,
        pc: u32,
    },

    /// As `Step`, for a pure instruction of `code`, with only its operands on the stack. It gives `EXITED` if it
    /// was abandoned.
    IsolatedStep {
        base: u32,
        pc: u32,
        code: Node,
    },
    /// The same for the call of the pure native function whose frame is at slot `base`.
    IsolatedCall {
        base: u32,
        target: NativeAddress,
    },

    // Fuel. A loop with no calls keeps an *allowance* of it in a register.
    /// Spends fuel and polls the limits when that is due. The collector may then run, and sees what the
    /// exit stores.
    Tick {
        cost: u32,
        exit: ExitId,
    },
    /// Takes an allowance from the engine's fuel.
    Withdraw,
    /// As `Tick`, from an allowance. It gives what is left.
    Spend {
        allowance: Node,
        cost: u32,
        exit: ExitId,
    },
    /// Adds to the engine's fuel.
    Deposit(Node),
}

impl Op {
    /// It is no entry's offset, but an entry's worth of bytes can be read there.
    pub const UNDECIDED: u32 = 8;

    /// Visits the nodes that it reads, but for those of its exit.
    pub fn for_each_operand(&mut self, mut visit: impl FnMut(&mut Node)) {
        use Op::*;
        match self {
            Const(..) | Parameter(_) | FrameOffset | Allocate(..) | InvalidationPoint(_) | Prologue(_) => {}
            IsolatedCall { .. }
            | Call { callee: Callee::Native(_) | Callee::Gate(_), .. }
            | Step { .. }
            | StepOut { .. }
            | Tick { .. }
            | Withdraw => {}
            Load(_, place, _) => place.for_each_operand(&mut visit),
            Store(_, place, _, node) | Initialize(_, place, node) => {
                place.for_each_operand(&mut visit);
                visit(node);
            }
            Barrier { owner, slot, tag } => {
                slot.for_each_operand(&mut visit);
                tag.iter_mut().chain([owner]).for_each(visit);
            }
            TagOf(node) | Payload(node) | Box(_, node) | BoxDouble(node) | BoxNumber(node) => visit(node),
            UnboxDouble(node) | NumberToDouble(node) | IntToDouble(node) | UintToDouble(node) => visit(node),
            Truncate(node) | Unary(_, node) | Deposit(node) | Spend { allowance: node, .. } => visit(node),
            Call { callee: Callee::Code(node) | Callee::Object(node) | Callee::Generator(node), .. }
            | IsolatedStep { code: node, .. } => visit(node),
            Binary(_, left, right)
            | Checked(_, left, right, _)
            | CallPure(_, left, right)
            | SetIf(Test(_, left, right))
            | Guard(Test(_, left, right), _) => [left, right].into_iter().for_each(visit),
            Probe { storage, key, hash, .. } => [storage, key, hash].into_iter().for_each(visit),
            CheckSign { product, factors, .. } => factors.iter_mut().chain([product]).for_each(visit),
            Select(Test(_, left, right), if_true, if_false) => {
                [left, right, if_true, if_false].into_iter().for_each(visit)
            }
            Ensure { test: Test(_, left, right), arguments, .. } => {
                arguments.iter_mut().chain([left, right]).for_each(visit)
            }
            LeafUnless(Test(_, left, right), shortcut, _, arguments) => {
                arguments.iter_mut().chain([left, right, shortcut]).for_each(visit)
            }
            Leaf(_, arguments) => arguments.iter_mut().for_each(visit),
        }
    }

    pub fn exit(mut self) -> Option<ExitId> {
        self.exit_mut().copied()
    }

    pub fn exit_mut(&mut self) -> Option<&mut ExitId> {
        use Op::*;
        match self {
            Allocate(_, exit) | Checked(.., exit) | Guard(_, exit) | InvalidationPoint(exit) => Some(exit),
            CheckSign { exit, .. } | Ensure { exit, .. } | Tick { exit, .. } | Spend { exit, .. } => {
                Some(exit)
            }
            _ => None,
        }
    }

    /// The regions that it may change, of cells that were there before it.
    pub fn effects(self) -> Effects {
        match self {
            Self::Store(_, _, region, _) => region.effects(),
            Self::Leaf(leaf, _) | Self::LeafUnless(_, _, leaf, _) | Self::Ensure { leaf, .. } => {
                leaf.effects()
            }
            Self::Call { .. } | Self::Step { .. } | Self::StepOut { .. } => Effects::ALL,
            Self::IsolatedStep { .. } | Self::IsolatedCall { .. } => Effects::ISOLATED,
            _ => Effects::NONE,
        }
    }

    /// Whether its result depends on its operands alone, and it does nothing else.
    pub fn is_pure(self) -> bool {
        use Op::*;
        matches!(
            self,
            Const(..)
                | FrameOffset
                | TagOf(_)
                | Payload(_)
                | Box(..)
                | BoxDouble(_)
                | BoxNumber(_)
                | UnboxDouble(_)
                | NumberToDouble(_)
                | IntToDouble(_)
                | UintToDouble(_)
                | Truncate(_)
                | Unary(..)
                | Binary(..)
                | SetIf(_)
                | Select(..)
                | CallPure(..)
        )
    }
}
