//! Lowers one bytecode instruction at a time to typed IR. Both tiers drive it.
//!
//! An instruction either gets inline code for one case of its [`Feedback`], or becomes a call of the interpreter's
//! own path for it. What is known of its operands overrules the case. Its guards and allocations all come before its
//! effects, so leaving at any of them and running the instruction again repeats nothing.
//!
//! The modules here know no opcode: they keep the state, and make values, guards, objects and exits. [`instructions`]
//! and [`intrinsics`] are written with them.

mod bigints;
mod exits;
mod guards;
mod instructions;
mod intrinsics;
mod objects;
mod slow_paths;
mod state;
mod sums;
mod values;

use alloc::vec::Vec;

use ferrite_js_arena::sync::Arc;
use ferrite_js_bytecode::{Instruction, Reg};
use ferrite_js_mir::Tier;
use ferrite_js_vm::{Code, Object, Scope, Throw, Value, Watchpoint};

use guards::Outcome;
use instructions::Invocation;
pub use instructions::{CallSite, Target, has_copyable_slots, is_plainly_no_index, is_small_coroutine};
pub use intrinsics::{IntrinsicFunction, SeenCall};
pub use state::{Facts, Operand, State, VirtualObject};

use crate::analysis::{Analysis, decode};
use crate::feedback::{Feedback, Variant};
use crate::ir::{Block, ExitId, ExitReason, Graph, Node, Op, Prologue, Test};

/// Why an instruction got no inline code. It has had no effect, though it may have added guards.
pub enum Unlowered {
    /// The case contradicts what is known.
    Impossible,
    /// Running it once more is likely to make inline code possible.
    NotReady,
    Generic,
    /// The engine ran out of memory or time.
    Stopped(Throw),
}

impl From<Throw> for Unlowered {
    fn from(throw: Throw) -> Self {
        Self::Stopped(throw)
    }
}

/// Where control goes after an instruction.
pub enum Next<'s> {
    To(u32),
    Branch {
        test: Test,
        /// A boolean whose value the test decides, and what it is if the test holds.
        flag: Option<(Operand, bool)>,
        if_true: u32,
        if_false: u32,
    },
    /// The last target is for any other index.
    Switch {
        index: Node,
        targets: Vec<u32>,
    },
    Return(Operand),
    /// The callee's frame is in the state, for the driver to call or to inline.
    Call(CallSite<'s>),
    /// The block has its terminator.
    Ended,
}

pub type Lowered<'s> = Result<Next<'s>, Unlowered>;

/// A function whose frame is being compiled for: the outermost, or one that is inlined.
#[derive(Clone)]
pub struct Activation<'s> {
    pub code: Code<'s>,
    pub analysis: Arc<Analysis>,
    /// The frame's first slot.
    pub base: u32,
    /// The same for each attempt at one compilation.
    pub id: u32,
    pub inlined: Option<InlinedCall<'s>>,
    /// For a coroutine: the id of the value that each register was resumed with.
    pub restored: Vec<(Reg, u32)>,
    /// Whether it may return from work that fires watchpoints, without having looked.
    pub may_be_invalidated: bool,
}

#[derive(Clone, Copy)]
pub struct InlinedCall<'s> {
    pub argument_count: u32,
    pub new_target: Option<Object<'s>>,
}

/// One way through the code so far: a block that is not finished, and the state at its end.
pub struct Path<'s> {
    pub block: Block,
    pub state: State<'s>,
}

/// Where the guards of the current case go when they fail.
#[derive(Clone, Copy)]
pub struct Failure {
    /// Why they leave, if they do.
    pub reason: ExitReason,
    /// If set, those that tell cases apart go on to the next case, in `next_block`.
    pub has_next_case: bool,
    pub next_block: Option<Block>,
    /// If set too, no guard leaves.
    pub has_fallback: bool,
    /// No later case can take a first operand that is not an object.
    pub needs_object: bool,
}

impl Failure {
    pub fn leaving(reason: ExitReason) -> Self {
        Self { reason, has_next_case: false, next_block: None, has_fallback: false, needs_object: false }
    }
}

/// What compiled code needs to stay right.
#[derive(Default)]
pub struct Dependencies<'s> {
    /// The cells that it refers to.
    pub cells: Vec<Value<'s>>,
    pub watchpoints: Vec<Watchpoint<'s>>,
    /// Only for dumps.
    pub intrinsics: Vec<&'static IntrinsicFunction>,
}

/// The instruction that is being lowered.
pub struct Current<'s> {
    /// Its offset, and that of the one after it.
    pub pc: u32,
    pub next_pc: u32,
    pub failure: Failure,
    /// Whether its slow path, if that is pure, is expected to succeed in isolation.
    pub may_isolate: bool,
    /// Set by code whose guards are expected to fail now and then, with no other case to go to.
    pub wants_fallback: bool,
    case: Option<Feedback<'s>>,
    /// Its exits, once they have been made.
    failure_exit: Option<ExitId>,
    bail_exit: Option<ExitId>,
}

impl Current<'_> {
    fn at(pc: u32, next_pc: u32) -> Self {
        let (may_isolate, wants_fallback, case, failure_exit, bail_exit) = Default::default();
        let failure = Failure::leaving(ExitReason::Bail);
        Self { pc, next_pc, failure, may_isolate, wants_fallback, case, failure_exit, bail_exit }
    }
}

pub struct Lowering<'a, 's> {
    pub cx: &'a mut Scope<'s>,
    pub tier: Tier,
    /// False once the function has been invalidated too often.
    pub trusts_globals: bool,
    pub graph: Graph,
    pub dependencies: Dependencies<'s>,
    pub frame: Activation<'s>,
    pub block: Block,
    pub state: State<'s>,
    /// In the optimising tier, the paths that the instruction has branched off, and where each goes.
    pub side_paths: Vec<(u32, Path<'s>)>,
    pub current: Current<'s>,
    /// For each key that a `for-in` has loaded: its list, and its index there.
    listed_keys: crate::Map<Node, (Node, Node)>,
    next_id: u32,
}

impl<'a, 's> Lowering<'a, 's> {
    /// `graph` gives only its memory.
    pub fn new(
        cx: &'a mut Scope<'s>,
        tier: Tier,
        code: Code<'s>,
        analysis: Arc<Analysis>,
        trusts_globals: bool,
        mut graph: Graph,
    ) -> Self {
        graph.clear();
        let frame_slots = code.frame_size(cx) / 8;
        graph.extent = frame_slots;
        Self {
            cx,
            tier,
            trusts_globals,
            block: graph.new_block(),
            graph,
            dependencies: Dependencies::default(),
            frame: Activation {
                code,
                analysis,
                base: 0,
                id: 0,
                inlined: None,
                restored: Vec::new(),
                may_be_invalidated: false,
            },
            state: State::with_room_for(frame_slots),
            side_paths: Vec::new(),
            current: Current::at(0, 0),
            listed_keys: crate::Map::default(),
            next_id: 0,
        }
    }

    /// Takes over a frame from its caller.
    pub fn enter(&mut self) {
        let (vm, code) = (&*self.cx, self.frame.code);
        let prologue = Prologue {
            parameter_count: code.parameter_count(vm),
            is_variadic: code.is_variadic(vm),
            needs_new: code.info(vm).is_class_constructor(vm),
        };
        let cost = code.call_cost(vm);
        self.push(Op::Prologue(prologue));
        self.tick(cost, 0);
    }

    /// Moves to just before the instruction at `pc`, and forgets the registers that are dead there.
    pub fn move_to(&mut self, pc: u32) -> Instruction {
        let instruction = decode(self.frame.code.unit(self.cx), pc);
        self.current = Current::at(pc, pc + instruction.opcode().size() as u32);
        self.forget_dead(self.frame.analysis.live_at(pc));
        instruction
    }

    pub fn on_failure(&mut self, failure: Failure) {
        self.current = Current { failure, failure_exit: None, bail_exit: None, ..self.current };
    }

    pub fn is_optimizing(&self) -> bool {
        self.tier != Tier::Lazy
    }

    /// Whether to rely on facts that are less sure to last than a prototype's layout.
    fn trusts_shapes(&self) -> bool {
        self.is_optimizing() && self.trusts_globals
    }

    /// The current case, if there is one. It is of the type that is observed for the instruction's opcode.
    fn case<Record: Variant<Feedback<'s>>>(&self) -> Option<Record> {
        let record = self.current.case.and_then(Record::unwrap);
        debug_assert_eq!(record.is_some(), self.current.case.is_some(), "at {}", self.current.pc);
        record
    }

    /// As `case`, for a record that can say that nothing is known.
    fn seen<Record: Variant<Feedback<'s>> + Default>(&self) -> Record {
        self.case().unwrap_or_default()
    }

    fn rely_on(&mut self, watchpoint: Watchpoint<'s>) {
        self.dependencies.watchpoints.push(watchpoint);
    }

    fn fall_through(&self) -> Lowered<'s> {
        Ok(Next::To(self.current.next_pc))
    }

    /// Writes an instruction's result.
    fn result(&mut self, dst: Reg, operand: Operand) -> Lowered<'s> {
        self.write(dst, operand);
        self.fall_through()
    }

    fn constant_result(&mut self, dst: Reg, value: Value<'s>) -> Lowered<'s> {
        let operand = self.constant(value);
        self.result(dst, operand)
    }
}
