//! Suspended frames: generators, async generators and async functions.
//!
//! A coroutine keeps one list for its whole life. Suspending copies the frame's registers into it,
//! and resuming copies them back to wherever the stack's top then is. Compiled code copies only those that it needs.

use ferrite_js_bytecode::Reg;

use crate::heap::Handle;
use crate::{Class, Closure, Code, Frame, List, Object, Result, Scope, Value, Vm};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
    crate::slots! {
        pub STATE,
        /// A list of the frame's registers, from its callee on. Those that are dead may be stale, and so may the one
        /// that holds the coroutine itself.
        pub REGISTERS,
        pub PC,
        /// An async function's promise. For an async generator this slot and the next two are the
        /// library's, and start undefined.
        pub PROMISE,
    }

    /// How many internal slots one of this class has.
    pub const fn slot_count(class: Class) -> u8 {
        match class {
            Class::Generator => Self::PROMISE,
            Class::AsyncActivation => Self::PROMISE + 1,
            _ => Self::PROMISE + 3,
        }
    }

    pub(crate) fn new(
        cx: &mut Scope<'a>,
        class: Class,
        prototype: Option<Object<'_>>,
        code: Code<'_>,
    ) -> Result<Self> {
        let len = code.frame_size(cx) / 8 - u32::from(Reg::CALLEE.0);
        let mut slots = [Value::UNDEFINED; Self::slot_count(Class::AsyncGenerator) as usize];
        slots[usize::from(Self::STATE)] = Value::int(CoroutineState::Running as i32);
        slots[usize::from(Self::REGISTERS)] = List::new(cx, len, Value::UNDEFINED)?.into();
        Object::new(cx, class, prototype, &slots[..Self::slot_count(class).into()]).map(Self)
    }

    /// The coroutine that `frame` is a *resumption* of. That is a call of its function, with the coroutine for both
    /// `this` and `new.target`, which no other call of such a function has. The arguments are the value that is sent
    /// and the mode, which is `Next` unless the coroutine has yielded.
    #[inline]
    pub fn resumed_by(vm: &'a Vm, frame: Frame) -> Option<Self> {
        Self::of(vm, frame.new_target(vm)?.into())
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
        match self.0.peek_internal(vm, Self::STATE).payload() {
            0 => SuspendedStart,
            1 => SuspendedYield,
            2 => Awaiting,
            3 => Running,
            _ => Completed,
        }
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

    /// The function that it is a call of, or undefined once that has ended.
    pub fn function(self, vm: &Vm) -> Value<'_> {
        self.registers(vm).map_or(Value::UNDEFINED, |registers| registers.peek(vm, 0))
    }

    #[inline]
    pub fn code(self, vm: &Vm) -> Option<Code<'_>> {
        Closure::of(vm, self.registers(vm)?.peek(vm, 0).as_object()?)?.code(vm)
    }

    /// The code offset after the instruction that suspended it.
    #[inline]
    pub fn pc(self, vm: &Vm) -> u32 {
        self.0.peek_internal(vm, Self::PC).payload()
    }

    pub(crate) fn suspend(self, vm: &Vm, frame: Frame, pc: u32, state: CoroutineState) {
        if let Some(registers) = self.registers(vm) {
            copy_values(vm, registers_of(frame), registers.offset() + List::ITEMS, registers.len(vm));
            vm.barrier(registers);
        }
        self.0.set_internal(vm, Self::PC, pc);
        self.set_state(vm, state);
    }

    /// Copies the registers into a frame that has room for them.
    pub(crate) fn restore(self, vm: &Vm, frame: Frame) {
        if let Some(registers) = self.registers(vm) {
            copy_values(vm, registers.offset() + List::ITEMS, registers_of(frame), registers.len(vm));
        }
        self.set_state(vm, CoroutineState::Running);
    }
}

fn registers_of(frame: Frame) -> u32 {
    frame.offset() + 8 * u32::from(Reg::CALLEE.0)
}

/// Copies between a coroutine's list and its frame.
#[inline(always)]
fn copy_values(vm: &Vm, from: u32, to: u32, count: u32) {
    let (from, to) = (vm.pointer(from).cast::<u64>(), vm.pointer(to).cast::<u64>());
    for index in 0..count as usize {
        // SAFETY: both have room for `count` values. Volatile keeps the loads as narrow as the stores that
        // have just been made, which the processor can then forward.
        unsafe { to.add(index).write(from.add(index).read_volatile()) };
    }
}
