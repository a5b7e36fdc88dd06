//! Lowers bytecode to typed IR, along the path that the running frame is about to take.
//!
//! Each opcode either gets inline code, specialised on the samples of its operands, or becomes a call
//! of the interpreter's own path for it. A fragment ends at a loop's header, at a join that has been
//! compiled before, or where a sample is needed and there is none: the next fragment will have it.

mod arithmetic;
mod calls;
mod control;
mod elements;
mod intrinsics;
mod properties;
mod state;
mod variables;

use alloc::vec::Vec;

use ferrite_js_bytecode::{Instruction, Opcode, Reg, Usage};
use ferrite_js_vm::{Code, Frame, Scope, Throw, Value, Watchpoint};

use crate::analysis::Analysis;
use crate::context::{Context, ValueType};
use crate::ir::{ExitId, ExitReason, Fragment, Node, Op, Prologue};
use state::{Operand, State};

/// After this many failed guesses about one instruction, it is left to the interpreter's path.
const MAX_ATTEMPTS: u8 = 10;

/// Why an instruction got no inline code. It has had no effect, though it may have added guards.
pub enum Unlowered {
    NeedsSample,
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
enum Next {
    FallThrough,
    To(u32),
    /// The fragment has its terminator.
    Ended,
}

type Lowered = Result<Next, Unlowered>;

/// What to compile.
pub struct Request<'a> {
    pub frame: Frame,
    /// `None` for a function's entry, where the frame is as its caller wrote it.
    pub pc: Option<u32>,
    pub context: &'a Context,
    /// How many guesses about the first instruction have failed.
    pub attempt: u8,
    pub max_instructions: usize,
    /// Whether to give up if the first instruction is not ready.
    pub may_wait: bool,
    /// False once the function has been invalidated too often.
    pub trusts_globals: bool,
    /// Whether some fragment already covers the join at a code offset.
    pub is_compiled: &'a dyn Fn(u32) -> bool,
}

pub struct Output<'s> {
    pub fragment: Fragment,
    /// The cells that the code refers to, and the watchpoints that it relies on.
    pub embedded: Vec<Value<'s>>,
    pub watchpoints: Vec<Watchpoint<'s>>,
    /// The joins that it runs through.
    pub joins: Vec<u32>,
}

struct Lowering<'a, 's> {
    cx: &'a mut Scope<'s>,
    code: Code<'s>,
    analysis: &'a Analysis,
    request: &'a Request<'a>,
    fragment: Fragment,
    state: State<'s>,
    embedded: Vec<Value<'s>>,
    watchpoints: Vec<Watchpoint<'s>>,
    /// The instruction being lowered, and the one after it.
    pc: u32,
    next_pc: u32,
    attempt: u8,
    retry_exit: Option<ExitId>,
    /// The callee's environment, once it has been loaded.
    outer_env: Option<Node>,
}

/// `None` means that the first instruction is not ready.
pub fn lower<'s>(
    cx: &mut Scope<'s>,
    code: Code<'s>,
    analysis: &Analysis,
    request: &Request<'_>,
) -> Result<Option<Output<'s>>, Throw> {
    let mut lowering = Lowering {
        cx,
        code,
        analysis,
        request,
        fragment: Fragment::default(),
        state: State::default(),
        embedded: Vec::new(),
        watchpoints: Vec::new(),
        pc: request.pc.unwrap_or(0),
        next_pc: 0,
        attempt: request.attempt,
        retry_exit: None,
        outer_env: None,
    };
    let joins = lowering.run()?;
    let Lowering { fragment, embedded, watchpoints, .. } = lowering;
    Ok(joins.map(|joins| Output { fragment, embedded, watchpoints, joins }))
}

impl<'s> Lowering<'_, 's> {
    fn run(&mut self) -> Result<Option<Vec<u32>>, Throw> {
        let (bytecode, request, mut joins) = (self.code.unit(self.cx).code(), self.request, Vec::new());
        let mut budget = request.max_instructions;
        if request.pc.is_none() {
            self.enter();
        }
        self.assume(request.context);
        let mut is_first = request.pc.is_some();
        loop {
            let is_join = self.analysis.is_join(self.pc);
            let is_boundary =
                self.analysis.is_loop_header(self.pc) || (is_join && (request.is_compiled)(self.pc));
            if !is_first && (budget == 0 || is_boundary) {
                break;
            }
            let instruction =
                Instruction::decode(&bytecode[self.pc as usize..]).expect("the unit was verified");
            (self.next_pc, self.retry_exit) = (self.pc + instruction.opcode().size() as u32, None);
            self.retire_writes();
            let lowered = if self.attempt < MAX_ATTEMPTS {
                self.instruction(instruction)
            } else {
                Err(Unlowered::Generic)
            };
            let next = match lowered {
                Ok(next) => next,
                Err(Unlowered::NeedsSample | Unlowered::NotReady) if !is_first => break,
                Err(Unlowered::NotReady) if request.may_wait => return Ok(None),
                Err(Unlowered::Stopped(throw)) => return Err(throw),
                Err(_) => self.generic(instruction),
            };
            if is_join {
                joins.push(self.pc);
            }
            self.pc = match next {
                Next::FallThrough => self.next_pc,
                Next::To(pc) => pc,
                Next::Ended => return Ok(Some(joins)),
            };
            // The other cases of an instruction share what follows it, unless that is a call of their result.
            budget = if self.attempt > 0 && instruction.opcode() != Opcode::GetMethod {
                0
            } else {
                budget.saturating_sub(1)
            };
            (is_first, self.attempt) = (false, 0);
        }
        self.continue_at(self.pc);
        Ok(Some(joins))
    }

    fn enter(&mut self) {
        let (vm, code) = (&*self.cx, self.code);
        let prologue = Prologue {
            frame_size: code.frame_size(vm),
            parameter_count: code.parameter_count(vm),
            is_variadic: code.is_variadic(vm),
            needs_new: code.info(vm).is_class_constructor(vm),
        };
        let cost = code.call_cost(vm);
        self.push(Op::Prologue(prologue));
        self.push(Op::Tick { cost, pc: 0 });
    }

    /// What a register will hold when the fragment starts.
    fn sample_in_frame(&self, reg: Reg) -> Value<'_> {
        let frame = self.request.frame;
        let written = u32::from(Reg::FIRST_PARAMETER.0) + frame.argument_count(self.cx);
        if self.request.pc.is_none() && u32::from(reg.0) >= written {
            Value::UNDEFINED
        } else {
            frame.get(self.cx, reg)
        }
    }

    fn continue_at(&mut self, pc: u32) -> Next {
        let exit = self.exit_to(pc, ExitReason::Continue);
        self.push(Op::Exit(exit));
        Next::Ended
    }

    fn rely_on(&mut self, watchpoint: Watchpoint<'s>) {
        self.watchpoints.push(watchpoint);
    }

    /// Writes an instruction's result.
    fn result(&mut self, dst: Reg, operand: Operand) -> Lowered {
        self.write(dst, operand);
        Ok(Next::FallThrough)
    }

    fn constant_result(&mut self, dst: Reg, value: Value<'s>) -> Lowered {
        let operand = self.constant(value);
        self.result(dst, operand)
    }

    fn instruction(&mut self, instruction: Instruction) -> Lowered {
        const FAMILIES: usize = 6;
        let families: [fn(&mut Self, Instruction) -> Option<Lowered>; FAMILIES] = [
            Self::variable,
            Self::control,
            Self::arithmetic,
            Self::property,
            Self::element,
            Self::call_instruction,
        ];
        families.iter().find_map(|family| family(self, instruction)).unwrap_or(Err(Unlowered::Generic))
    }

    /// Has the interpreter's path run the instruction.
    fn generic(&mut self, instruction: Instruction) -> Next {
        self.store_all();
        let opcode = instruction.opcode();
        let leaves = !opcode.falls_through() && opcode != Opcode::Jump;
        if leaves || matches!(opcode, Opcode::StartGenerator | Opcode::Yield | Opcode::Await) {
            self.push(Op::StepOut { pc: self.pc });
            return Next::Ended;
        }
        let next = self.push(Op::Step { pc: self.pc });
        let (mut changed, mut targets) = (Vec::new(), Vec::new());
        instruction.for_each_operand(&mut |usage| match usage {
            Usage::Write(range) | Usage::Update(range) => changed.push(range),
            Usage::Call(window) | Usage::CallWithoutThis(window) => {
                changed.push(window.base.0.into()..u32::MAX)
            }
            Usage::Jump(offset) | Usage::ForwardJump(offset) => targets.push(offset),
            _ => {}
        });
        self.after_unknown_code(|reg| !changed.iter().any(|range| range.contains(&reg.0.into())));
        if let (Some(ty), Some(dst)) = (result_type(opcode), changed.last()) {
            self.in_frame(Reg(dst.start as u16), Some(ty), None);
        }
        self.follow_step(instruction, next, &targets)
    }

    /// Leaves for the interpreter at `pc` if what just ran has invalidated this code.
    fn check_validity(&mut self, pc: u32) {
        let exit = self.exit_to(pc, ExitReason::Invalidated);
        self.push(Op::InvalidationPoint(exit));
    }
}

/// The type that an instruction's result always has.
fn result_type(opcode: Opcode) -> Option<ValueType> {
    use Opcode::*;
    match opcode {
        NewObject | NewArray | NewClosure | NewRegExp | CreateRest | ToObject => Some(ValueType::OBJECT),
        InstanceOf | In | Equal | StrictEqual | Less | LessEqual | Greater | GreaterEqual | Not => {
            Some(ValueType::BOOL)
        }
        Concat | ToString | TypeOf => Some(ValueType::STRING),
        _ => None,
    }
}
