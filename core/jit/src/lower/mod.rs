//! Lowers one bytecode instruction at a time to typed IR. Both tiers drive it.
//!
//! An instruction either gets inline code for one [`Case`], or becomes a call of the interpreter's own
//! path for it. What is known of its operands overrules the case. Its guards and allocations all come
//! before its effects, so leaving at any of them and running the instruction again repeats nothing.

mod arguments;
mod arithmetic;
mod calls;
mod collections;
mod control;
mod elements;
mod exits;
mod generators;
mod guards;
mod intrinsics;
mod iteration;
mod objects;
mod properties;
mod state;
mod values;
mod variables;

use alloc::sync::Arc;
use alloc::vec::Vec;

use ferrite_js_bytecode::{Instruction, Opcode, Reg, Usage};
use ferrite_js_mir::{Comparison, Tier};
use ferrite_js_vm::{Code, Object, Scope, Throw, Value, Watchpoint};

pub use arithmetic::{Rhs, operation};
pub use calls::{CallSite, Target};
pub use generators::Resumption;
pub use state::{Facts, Operand, State, VirtualObject};

use crate::analysis::{Analysis, switch_entry};
use crate::ir::{Block, ExitId, ExitReason, Graph, Node, Op, Prologue, Terminator, Test};
use crate::profile::{Case, Way};
use crate::types::Types;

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
    /// For an inlined generator: the id of the value that each register was resumed with.
    pub restored: Vec<(Reg, u32)>,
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
    pub is_open: bool,
    /// No later case can take a first operand that is not an object.
    pub needs_object: bool,
}

impl Failure {
    pub fn leaving(reason: ExitReason) -> Self {
        Self { reason, has_next_case: false, next_block: None, is_open: false, needs_object: false }
    }
}

/// What compiled code needs to stay right.
#[derive(Default)]
pub struct Dependencies<'s> {
    /// The cells that it refers to.
    pub cells: Vec<Value<'s>>,
    pub watchpoints: Vec<Watchpoint<'s>>,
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
    /// The instruction being lowered, and the one after it.
    pub pc: u32,
    pub next_pc: u32,
    pub failure: Failure,
    /// Set by code whose guards are expected to fail now and then, with no other case to go to.
    pub wants_fallback: bool,
    case: Case,
    /// The instruction's exits, once they have been made.
    failure_exit: Option<ExitId>,
    bail_exit: Option<ExitId>,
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
            frame: Activation { code, analysis, base: 0, id: 0, inlined: None, restored: Vec::new() },
            state: State::with_room_for(frame_slots),
            side_paths: Vec::new(),
            pc: 0,
            next_pc: 0,
            failure: Failure::leaving(ExitReason::Bail),
            wants_fallback: false,
            case: Case::default(),
            failure_exit: None,
            bail_exit: None,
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
        let bytecode = self.frame.code.unit(self.cx).code();
        let instruction = Instruction::decode(&bytecode[pc as usize..]).expect("the unit was verified");
        (self.pc, self.next_pc) = (pc, pc + instruction.opcode().size() as u32);
        self.on_failure(Failure::leaving(ExitReason::Bail));
        self.forget_dead(self.frame.analysis.live_at(pc));
        instruction
    }

    pub fn on_failure(&mut self, failure: Failure) {
        (self.failure, self.failure_exit, self.bail_exit) = (failure, None, None);
    }

    pub fn is_optimizing(&self) -> bool {
        self.tier != Tier::Lazy
    }

    /// Inline code for the instruction that has been moved to.
    pub fn specialize(&mut self, instruction: Instruction, case: Case) -> Lowered<'s> {
        const FAMILIES: usize = 9;
        let families: [fn(&mut Self, Instruction) -> Option<Lowered<'s>>; FAMILIES] = [
            Self::variable,
            Self::control,
            Self::arithmetic,
            Self::property,
            Self::element,
            Self::call_instruction,
            Self::iteration,
            Self::argument_instruction,
            Self::generator_instruction,
        ];
        if case.way == Way::Generic {
            return Err(Unlowered::Generic);
        }
        self.case = case;
        families.iter().find_map(|family| family(self, instruction)).unwrap_or(Err(Unlowered::Generic))
    }

    /// Has the interpreter's path run the instruction.
    pub fn generic(&mut self, instruction: Instruction) -> Next<'s> {
        self.prepare_unknown_code();
        let (opcode, base, pc) = (instruction.opcode(), self.frame.base, self.pc);
        if ends_frame(opcode) {
            let result = self.push(Op::StepOut { base, pc });
            self.graph.finish(self.block, Terminator::Return(result));
            return Next::Ended;
        }
        let next = self.push(Op::Step { base, pc });
        let (mut changed, mut targets) = (Vec::new(), Vec::new());
        instruction.for_each_operand(&mut |usage| match usage {
            Usage::Write(range) | Usage::Update(range) => changed.push(range),
            Usage::Call(window) | Usage::CallWithoutThis(window) => {
                changed.push(window.base.0.into()..u32::MAX)
            }
            Usage::Jump(offset) | Usage::ForwardJump(offset) => targets.push(offset.from(pc)),
            _ => {}
        });
        self.state.after_unknown_code(|slot| {
            slot < base || !changed.iter().any(|range| range.contains(&(slot - base)))
        });
        if let (Some(types), Some(dst)) = (result_types(opcode), changed.last()) {
            self.assume(Reg(dst.start as u16), types);
        }
        if let Instruction::Switch(switch) = instruction {
            targets.extend((1..switch.count).map(|case| switch_entry(pc, case)));
        }
        let invalidated = self.exit_to(pc, ExitReason::InvalidatedByStep);
        self.push(Op::InvalidationPoint(invalidated));
        let Some(last) = targets.pop() else { return Next::To(self.next_pc) };
        for target in targets {
            let test = self.test(Comparison::NotEqual, next, target);
            self.leave_unless(test, target);
        }
        Next::Branch {
            flag: None,
            test: self.test(Comparison::Equal, next, last),
            if_true: last,
            if_false: self.next_pc,
        }
    }

    fn rely_on(&mut self, watchpoint: Watchpoint<'s>) {
        self.dependencies.watchpoints.push(watchpoint);
    }

    fn fall_through(&self) -> Lowered<'s> {
        Ok(Next::To(self.next_pc))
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

/// Whether an instruction with no inline code throws, or returns from its frame.
pub fn ends_frame(opcode: Opcode) -> bool {
    (!opcode.falls_through() && opcode != Opcode::Jump)
        || matches!(opcode, Opcode::StartGenerator | Opcode::Yield | Opcode::Await)
}

/// The types that an instruction's result always has.
fn result_types(opcode: Opcode) -> Option<Types> {
    use Opcode::*;
    match opcode {
        NewObject | NewArray | NewClosure | NewRegExp | CreateRest | ToObject => Some(Types::OBJECT),
        InstanceOf | In | Equal | StrictEqual | Less | LessEqual | Greater | GreaterEqual | Not => {
            Some(Types::BOOL)
        }
        Concat | ToString | TypeOf => Some(Types::STRING),
        NewEnv | RenewEnv => Some(Types::CELL),
        _ => None,
    }
}
