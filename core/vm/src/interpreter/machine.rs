//! What an instruction sees while it runs. Operands were verified when the bytecode was made, and a
//! running frame is wholly on the stack, so registers are read unchecked.

use ferrite_js_bytecode::{CacheId, ConstantId, Offset, Op, Reg, RegList};

use crate::heap::{Handle, Rootable};
use crate::{Cache, Closure, Code, Env, Frame, Object, PropertyKey, Result, Scope, Value, Vm};

/// The hot state, which lives in machine registers while fast paths run.
#[derive(Clone, Copy)]
pub(super) struct Machine<'v> {
    /// The running instruction.
    pub pc: *const u8,
    pub registers: *mut Value<'v>,
    pub vm: &'v Vm,
    pub code: Code<'v>,
}

/// How a fast path ended.
pub(super) enum Step<'v> {
    Next,
    Jump(Offset),
    /// The callee's frame is written but for its first link word, which gets these flags.
    Call {
        frame: Frame,
        argument_count: u32,
        flags: u32,
    },
    Return(Value<'v>),
    /// Nothing was done.
    Slow,
}

/// How a slow path ended.
pub(super) enum Flow<'s> {
    Next,
    Jump(Offset),
    /// The callee's frame is wholly written.
    Call(Frame),
    Return(Value<'s>),
}

/// The meaning of one opcode.
pub(super) trait Execute: Op {
    /// Whether `fast` can do more when it may call other functions.
    const HAS_FALLBACK: bool = false;

    /// Whether it can run [in isolation](super::isolation): unless it calls, it changes nothing that a script
    /// can see, and it reads no register but its operands.
    const IS_PURE: bool = false;

    /// Unless `MAY_CALL`, this calls nothing, so its handler saves no registers. It never collects.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn fast<'v, const MAY_CALL: bool>(self, _: Machine<'v>) -> Step<'v> {
        Step::Slow
    }

    /// Runs only after `fast` has given up.
    fn slow<'s>(self, _: &mut Scope<'s>, _: Site<'s>) -> Result<Flow<'s>> {
        unreachable!("the fast path of {:?} never gives up", Self::OPCODE)
    }
}

impl<'v> Machine<'v> {
    /// The state for `frame`, which is running bytecode, at a code offset.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn at(vm: &'v Vm, frame: Frame, pc: u32) -> Self {
        // SAFETY: a frame that runs bytecode has a closure for its callee, and that has its code.
        let code = unsafe { Closure::from_offset(frame.callee(vm).payload()).code(vm).unwrap_unchecked() };
        Self::of(vm, frame, code, pc)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of(vm: &'v Vm, frame: Frame, code: Code<'v>, pc: u32) -> Self {
        Self {
            pc: code.bytecode(vm).wrapping_add(pc as usize),
            registers: vm.pointer(frame.offset()).cast(),
            vm,
            code,
        }
    }

    /// The state at `pc`, for the registers of a frame that is running bytecode.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn with_registers(vm: &'v Vm, registers: *mut Value<'v>, pc: *const u8) -> Self {
        // SAFETY: as in `at`.
        let code = unsafe {
            Closure::from_offset(registers.add(Reg::CALLEE.index()).read().payload())
                .code(vm)
                .unwrap_unchecked()
        };
        Self { pc, registers, vm, code }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn decode<O: Op>(self) -> O {
        // SAFETY: the verifier saw a whole instruction here, and its opcode chose `O`.
        O::decode(unsafe { core::slice::from_raw_parts(self.pc, O::SIZE) })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn pc_offset(self) -> u32 {
        (self.pc.addr() - self.code.bytecode(self.vm).addr()) as u32
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn frame(self) -> Frame {
        self.frame_at(Reg(0))
    }

    /// The frame that starts at one of this one's registers.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn frame_at(self, base: Reg) -> Frame {
        // SAFETY: it is on the stack; whoever makes it a running frame checks its size.
        unsafe {
            Frame::at((self.registers.addr() - self.vm.pointer(0).addr()) as u32 + 8 * u32::from(base.0))
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get(self, reg: Reg) -> Value<'v> {
        // SAFETY: the register is in the frame.
        unsafe { self.registers.add(reg.index()).read() }
    }

    /// Sets a register, and goes on.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn set<'a>(self, reg: Reg, value: impl Into<Value<'a>>) -> Step<'v> {
        // SAFETY: the register is in the frame, which keeps the value alive.
        unsafe { self.registers.add(reg.index()).write(value.into().extend()) };
        Step::Next
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn list(self, list: RegList) -> &'v [Value<'v>] {
        // SAFETY: the registers are in the frame, and instructions write only after they have read.
        unsafe { core::slice::from_raw_parts(self.registers.add(list.first.index()), list.count.into()) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn callee(self) -> Closure<'v> {
        // SAFETY: as in `at`.
        unsafe { Closure::from_offset(self.get(Reg::CALLEE).payload()) }
    }

    /// The environment in a register.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn env(self, reg: Reg) -> Env<'v> {
        debug_assert!(self.get(reg).as_cell::<Env>(self.vm).is_some());
        // SAFETY: the compiler uses environment instructions only on registers that hold one.
        unsafe { Env::from_offset(self.get(reg).payload()) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn outer_env(self, hops: u16) -> Env<'v> {
        let env = (0..hops).fold(self.callee().env(self.vm), |env, _| env?.parent(self.vm));
        // SAFETY: the compiler counted the environments that the closure was made over.
        unsafe { env.unwrap_unchecked() }
    }

    /// A constant, which is empty until a slow path has made it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn constant(self, id: ConstantId) -> Value<'v> {
        // SAFETY: the verifier checked the index, and the code keeps its constants alive.
        unsafe { Value::of_cell_or_empty(self.vm, self.code.constant_offset(self.vm, id)) }
    }

    /// The offset of a name, which is zero until a slow path has made it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn name(self, id: ConstantId) -> u32 {
        // SAFETY: the verifier checked the index.
        unsafe { self.code.constant_offset(self.vm, id) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn cache(self, id: CacheId) -> Cache<'v> {
        self.code.cache(self.vm, id)
    }
}

/// Jumps if a test gave what the instruction expects; `None` is a test that needs the slow path.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn branch<'v>(result: Option<bool>, expect: bool, target: Offset) -> Step<'v> {
    match result {
        Some(result) if result == expect => Step::Jump(target),
        Some(_) => Step::Next,
        None => Step::Slow,
    }
}

/// The instruction that a slow path is running. Its frame keeps what it reads alive, until it is written.
#[derive(Clone, Copy)]
pub(super) struct Site<'s>(pub Machine<'s>);

impl<'s> Site<'s> {
    #[inline]
    pub fn get(self, reg: Reg) -> Value<'s> {
        self.0.get(reg)
    }

    /// A register in which the compiler has put an object.
    pub fn object(self, reg: Reg) -> Object<'s> {
        self.get(reg).as_object().expect("the register holds an object")
    }

    /// Sets a register, and goes on.
    #[inline]
    pub fn set<'a>(self, reg: Reg, value: impl Into<Value<'a>>) -> Result<Flow<'s>> {
        self.0.set(reg, value);
        Ok(Flow::Next)
    }

    pub fn code(self) -> Code<'s> {
        self.0.code
    }

    #[inline]
    pub fn key(self, cx: &mut Scope<'s>, name: ConstantId) -> Result<PropertyKey<'s>> {
        self.code().key(cx, name)
    }

    pub fn is_strict(self) -> bool {
        self.code().unit(self.0.vm).is_strict_at(self.0.pc_offset())
    }

    pub fn branch(result: bool, expect: bool, target: Offset) -> Result<Flow<'s>> {
        Ok(if result == expect { Flow::Jump(target) } else { Flow::Next })
    }
}
