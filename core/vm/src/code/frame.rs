//! Frames on the JavaScript stack, which all tiers share. The stack grows upwards.
//!
//! ```text
//!  r0                            r1                         r2       r3     r4 ...
//! | return pc | distance, flag | argument count | new.target | callee | this | arguments, locals ...
//! ```
//!
//! The caller writes all of this in place, in its own topmost registers. `distance` leads back to the
//! caller's frame, and is zero for the outermost. The two link words read as doubles, so the collector
//! scans the stack as plain values; `new.target` is kept alive by whoever began the construction.
//!
//! A variadic function copies this header and its parameters to above its actual arguments, and runs
//! there. Registers are not cleared on entry: each collection marks or clears every slot that has
//! been used, so a stale value is always a valid one.

use ferrite_js_bytecode::Reg;

use crate::heap::Handle;
use crate::{Closure, Code, Object, Value, Vm};

/// The place of a frame on the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Frame(u32);

impl Frame {
    pub const LINK: u32 = 0;
    pub const ARGUMENT_COUNT: u32 = 8;
    pub const NEW_TARGET: u32 = 12;
    /// The size of everything before the arguments.
    pub const HEADER_SIZE: u32 = 8 * Reg::FIRST_PARAMETER.0 as u32;
    /// Set in the distance when the calling instruction has no destination: it ran a setter.
    pub const DISCARD_RESULT: u32 = 1;

    /// # Safety
    /// `offset` is aligned and on the stack, and each register that is used is below the stack's limit.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn at(offset: u32) -> Self {
        Self(offset)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn offset(self) -> u32 {
        self.0
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn running(vm: &Vm) -> Option<Self> {
        Some(Self(vm.running.frame.get())).filter(|frame| frame.0 != 0)
    }

    /// Each frame from the running one outwards, with the code offset after its current instruction.
    pub(crate) fn walk(vm: &Vm) -> impl Iterator<Item = (Self, u32)> {
        let running = Self::running(vm).map(|frame| (frame, vm.running.pc.get()));
        core::iter::successors(running, |(frame, _)| Some((frame.caller(vm)?, frame.return_pc(vm))))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn word(self, vm: &Vm, offset: u32) -> u32 {
        // SAFETY: the header is part of every frame.
        unsafe { vm.load_field(self.0, offset) }
    }

    /// A word of the header as the value that the collector takes it for.
    pub const fn header_value(word: u64) -> Value<'static> {
        assert!(((word >> 32) as u32) < crate::Tag::Int as u32);
        Value::arithmetic(f64::from_bits(word))
    }

    /// The second link word.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn call_word(argument_count: u32, new_target: u32) -> u64 {
        (new_target as u64) << 32 | argument_count as u64
    }

    /// The first link word.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn link(return_pc: u32, distance: u32) -> u64 {
        (distance as u64) << 32 | return_pc as u64
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn set_link(self, vm: &Vm, return_pc: u32, distance: u32) {
        // SAFETY: the header is part of every frame.
        unsafe { vm.store_field(self.0, Self::LINK, Self::link(return_pc, distance)) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn set_call(self, vm: &Vm, argument_count: u32, new_target: Option<Object<'_>>) {
        let word = Self::call_word(argument_count, new_target.map_or(0, Handle::offset));
        // SAFETY: the header is part of every frame.
        unsafe { vm.store_field(self.0, Self::ARGUMENT_COUNT, word) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn return_pc(self, vm: &Vm) -> u32 {
        self.word(vm, Self::LINK)
    }

    /// The distance, with its flag.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn distance(self, vm: &Vm) -> u32 {
        self.word(vm, Self::LINK + 4)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn caller(self, vm: &Vm) -> Option<Self> {
        let distance = self.distance(vm) & !Self::DISCARD_RESULT;
        (distance != 0).then(|| Self(self.0 - distance))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn argument_count(self, vm: &Vm) -> u32 {
        self.word(vm, Self::ARGUMENT_COUNT)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new_target(self, vm: &Vm) -> Option<Object<'_>> {
        // SAFETY: the word is zero, or an object that is alive.
        unsafe { vm.load_field(self.0, Self::NEW_TARGET) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get(self, vm: &Vm, reg: Reg) -> Value<'_> {
        // SAFETY: the promise made to `at`.
        unsafe { vm.load_field(self.0, 8 * u32::from(reg.0)) }
    }

    /// The frame that starts `slots` registers into this one.
    ///
    /// # Safety
    /// As for `at`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn above(self, slots: u32) -> Self {
        Self(self.0 + 8 * slots)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn set(self, vm: &Vm, reg: Reg, value: Value<'_>) {
        // SAFETY: the promise made to `at`.
        unsafe { vm.store_field(self.0, 8 * u32::from(reg.0), value) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn argument(self, vm: &Vm, index: u32) -> Value<'_> {
        Self(self.0 + 8 * index).get(vm, Reg::FIRST_PARAMETER)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn set_argument(self, vm: &Vm, index: u32, value: Value<'_>) {
        Self(self.0 + 8 * index).set(vm, Reg::FIRST_PARAMETER, value);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn callee(self, vm: &Vm) -> Value<'_> {
        self.get(vm, Reg::CALLEE)
    }

    /// The code of a frame that is running bytecode.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn code(self, vm: &Vm) -> Option<Code<'_>> {
        Closure::of(vm, self.callee(vm).as_object()?)?.code(vm)
    }

    /// For a variadic function's frame: the frame that its caller wrote, with the actual arguments.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn original(self, vm: &Vm) -> Self {
        Self(self.0 - Self::HEADER_SIZE - 8 * self.argument_count(vm))
    }
}
