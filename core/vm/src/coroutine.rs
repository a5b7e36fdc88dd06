//! Suspended frames: generators, async generators and async functions.
//!
//! A coroutine keeps one list for its whole life. Suspending copies the frame's registers into it,
//! and resuming copies them back to wherever the stack's top then is.

use ferrite_js_bytecode::Reg;

use crate::{Class, Closure, Code, Frame, List, Object, Result, Scope, Value, Vm};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CoroutineState {
    SuspendedStart,
    SuspendedYield,
    Awaiting,
    Running,
    Completed,
}

/// An object of class `Generator`, `AsyncGenerator` or `AsyncActivation`.
#[derive(Clone, Copy)]
pub struct Coroutine<'a>(Object<'a>);

impl<'a> Coroutine<'a> {
    const STATE: u8 = 0;
    const REGISTERS: u8 = 1;
    const PC: u8 = 2;
    /// An async function's promise. For an async generator this slot and the next two are the
    /// library's, and start undefined.
    pub const PROMISE: u8 = 3;

    pub(crate) fn new(
        cx: &mut Scope<'a>,
        class: Class,
        prototype: Option<Object<'_>>,
        code: Code<'_>,
    ) -> Result<Self> {
        let len = code.frame_size(cx) / 8 - u32::from(Reg::CALLEE.0);
        let mut slots = [Value::UNDEFINED; 6];
        slots[usize::from(Self::REGISTERS)] = List::new(cx, len, Value::UNDEFINED)?.into();
        let slot_count = match class {
            Class::Generator => 3,
            Class::AsyncActivation => 4,
            _ => 6,
        };
        let coroutine = Self(Object::new(cx, class, prototype, &slots[..slot_count])?);
        coroutine.set_state(cx, CoroutineState::Running);
        Ok(coroutine)
    }

    #[inline]
    pub fn of(vm: &Vm, value: Value<'a>) -> Option<Self> {
        value
            .as_object()
            .filter(|object| (Class::Generator..=Class::AsyncActivation).contains(&object.class(vm)))
            .map(Self)
    }

    pub fn object(self) -> Object<'a> {
        self.0
    }

    #[inline]
    pub fn state(self, vm: &Vm) -> CoroutineState {
        use CoroutineState::*;
        [SuspendedStart, SuspendedYield, Awaiting, Running, Completed]
            [self.0.peek_internal(vm, Self::STATE).payload() as usize]
    }

    #[inline]
    pub(crate) fn set_state(self, vm: &Vm, state: CoroutineState) {
        self.0.set_internal(vm, Self::STATE, state as i32);
    }

    /// Ends a coroutine that is not running, and lets go of its frame.
    pub fn complete(self, vm: &Vm) {
        self.set_state(vm, CoroutineState::Completed);
        self.0.set_internal(vm, Self::REGISTERS, Value::UNDEFINED);
    }

    pub(crate) fn registers(self, vm: &Vm) -> Option<List<'_>> {
        self.0.peek_internal(vm, Self::REGISTERS).as_cell(vm)
    }

    pub(crate) fn code(self, vm: &Vm) -> Option<Code<'_>> {
        Closure::of(vm, self.registers(vm)?.peek(vm, 0).as_object()?)?.code(vm)
    }

    /// The code offset after the instruction that suspended it.
    pub(crate) fn pc(self, vm: &Vm) -> u32 {
        self.0.peek_internal(vm, Self::PC).payload()
    }

    pub(crate) fn suspend(self, vm: &Vm, frame: Frame, pc: u32, state: CoroutineState) {
        if let Some(registers) = self.registers(vm) {
            (0..registers.len(vm))
                .for_each(|index| registers.set(vm, index, frame.get(vm, Reg::CALLEE.plus(index as u16))));
        }
        self.0.set_internal(vm, Self::PC, pc);
        self.set_state(vm, state);
    }

    /// Copies the registers into a frame that has room for them.
    pub(crate) fn restore(self, vm: &Vm, frame: Frame) {
        if let Some(registers) = self.registers(vm) {
            (0..registers.len(vm))
                .for_each(|index| frame.set(vm, Reg::CALLEE.plus(index as u16), registers.peek(vm, index)));
        }
        self.set_state(vm, CoroutineState::Running);
    }
}
