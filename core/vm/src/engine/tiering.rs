//! The JIT, as the engine knows it: a trait, and the few ways back into the interpreter.
//!
//! Compiled code runs on the interpreter's own frames, so it can hand any of them over at any
//! instruction. When it does, every compiled frame above the nearest native one is handed over too.

use alloc::boxed::Box;
use core::any::Any;

use ferrite_js_arena::Stop;

use crate::{Bytes, Code, FlatString, Frame, Scope, Vm};

/// Where to start running a frame in compiled code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// The caller has just written the frame; nothing has been done to it yet.
    Call,
    /// The same for a [resumption](crate::Coroutine::resumed_by).
    Resumption,
    /// At this code offset: a loop's header, or an exception's handler.
    At(u32),
    /// At this code offset, where a coroutine goes on. Its registers are in the frame.
    Restored(u32),
}

/// How compiled code stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handoff {
    /// Nothing was run.
    Declined,
    /// The frame returned a value, given as its bits.
    Returned(Frame, u64),
    /// The interpreter goes on in this frame at this code offset.
    Interpret(Frame, u32),
    /// The caller has written this frame, and the interpreter is to make the call.
    Call(Frame),
    /// A slow path threw, or paused, and the engine has the details.
    Pending,
}

/// A compiler to native or threaded code.
///
/// # Safety
/// Each [`Handoff`] names a frame that is on the stack, and a place or a value that is valid for it. What it runs
/// keeps the heap's invariants as the interpreter would.
pub unsafe trait Jit: Any + Send {
    /// Runs `frame`, whose function has become hot, in compiled code if it can.
    fn run(&self, cx: &mut Scope<'_>, frame: Frame, code: Code<'_>, start: Start) -> Handoff;

    /// Acts on the exit that compiled code has just taken, and on all that follows from it.
    fn follow_exit(&self, cx: &mut Scope<'_>) -> Handoff;

    /// Searches with a regular expression's program, as its own matcher would, and says whether it matched.
    /// `None` leaves the search to that matcher.
    fn search(
        &self,
        _vm: &Vm,
        _program: Bytes<'_>,
        _input: FlatString<'_>,
        _start: u32,
        _captures: &mut [u32],
    ) -> Result<Option<bool>, Stop> {
        Ok(None)
    }

    /// Calls [`Vm::take_sample`] for compiled code that is polling.
    ///
    /// # Safety
    /// The code that runs `frame` has just made the stores of the exit with this token.
    #[cfg(feature = "debug")]
    unsafe fn take_sample(&self, vm: &Vm, frame: Frame, _token: u32) {
        vm.take_sample(&mut core::iter::empty(), Some(frame));
    }

    /// Something that the function's compiled code assumed has changed.
    fn invalidate(&self, vm: &Vm, code: Code<'_>);

    /// After each collection's marking: drops the compiled code of functions that are not live.
    fn release_dead_code(&self, vm: &Vm, is_full: bool);

    /// Shows `visit` the offset of each cell that its code or its records name, which must therefore not move.
    fn for_each_held_cell(&self, vm: &Vm, visit: &mut dyn FnMut(u32));

    /// Frees the buffers that it keeps from one compilation to the next.
    fn trim(&self);

    /// When memory has run out: throws away what it can, and says whether there was anything.
    fn release_memory(&self, vm: &Vm) -> bool;

    /// Unhooks all compiled code, before the JIT is dropped.
    fn detach(&self, vm: &Vm);
}

#[derive(Default)]
pub(crate) struct Tiering {
    jit: Option<Box<dyn Jit>>,
    initial_heat: i32,
    /// What the JIT has kept in the snapshot that this engine started from.
    pub shared: Option<SharedCode>,
}

/// Profiles and code, in a form that only the JIT knows.
pub type SharedCode = ferrite_js_arena::sync::Arc<dyn Any + Send + Sync>;

impl Tiering {
    pub fn initial_heat(&self) -> i32 {
        if self.jit.is_some() { self.initial_heat } else { Code::COLDEST }
    }
}

impl Code<'_> {
    /// What a call takes off a function's heat; a loop's turn takes one.
    pub const HEAT_PER_CALL: i32 = 8;
    /// The heat of a function that the JIT is not to be asked about for a long time.
    pub const COLDEST: i32 = 1 << 20;

    /// Makes the next call or loop turn ask the JIT if `heat` is not positive.
    pub fn reset_heat(self, vm: &Vm, heat: i32) {
        self.set_heat(vm, heat);
    }

    /// As `reset_heat`, and counts that the JIT has put the function off.
    pub fn defer(self, vm: &Vm, heat: i32) {
        self.set_heat(vm, heat);
        self.set_deferrals(vm, self.deferrals(vm).saturating_add(1));
    }

    /// Sets how many more calls, and how many more loop turns, the JIT lets pass before it optimises.
    pub fn reset_countdown(self, vm: &Vm, calls: i32, turns: i32) {
        self.set_calls_left(vm, calls);
        self.set_turns_left(vm, turns);
    }

    /// # Safety
    /// `entry` is zero, or compiled code for this function that the registered JIT can call. If it `resumes`, it takes
    /// resumptions too.
    pub unsafe fn install_entry(self, vm: &Vm, entry: u64, resumes: bool) {
        self.set_entry(vm, entry);
        self.set_entry_resumes(vm, resumes);
    }

    pub(crate) fn remove_entry(self, vm: &Vm) {
        // SAFETY: it is zero.
        unsafe { self.install_entry(vm, 0, false) };
    }

    /// # Safety
    /// `gate` is zero, or leads to this function's best code for as long as the function lives.
    pub unsafe fn install_gate(self, vm: &Vm, gate: u32) {
        self.set_gate(vm, gate);
    }

    /// # Safety
    /// `id` and `entry` are zero, or are this function's in the [`SharedCode`] that goes with its heap.
    pub unsafe fn share(self, vm: &Vm, id: u16, entry: u32) {
        self.set_shared_id(vm, id);
        self.set_shared_entry(vm, entry);
    }

    /// Stops this engine from using the function's shared code. Frames that are in it leave when they are returned to.
    pub fn leave_shared_code(self, vm: &Vm) {
        if self.shared_entry(vm) != 0 {
            self.set_shared_entry(vm, 0);
        }
    }

    pub fn reset_patience(self, vm: &Vm, patience: i32) {
        self.set_patience(vm, patience);
    }

    /// Attaches the JIT's record, and a cell that keeps alive what its code refers to.
    pub fn attach_jit(self, vm: &Vm, id: u32, embedded: Option<crate::Vector<'_>>) {
        self.set_jit_id(vm, id);
        self.set_embedded(vm, embedded);
    }
}

impl Vm {
    /// Registers, replaces or clears the JIT. It is asked about a function after `calls` calls.
    pub fn set_jit(&mut self, jit: Option<Box<dyn Jit>>, calls: u32) {
        if let Some(old) = self.tiering.jit.take() {
            old.detach(self);
        }
        let initial_heat = (calls as i32).saturating_mul(Code::HEAT_PER_CALL).clamp(0, Code::COLDEST);
        (self.tiering.jit, self.tiering.initial_heat) = (jit, initial_heat);
    }

    #[inline]
    pub fn jit(&self) -> Option<&dyn Jit> {
        self.tiering.jit.as_deref().filter(|_| crate::HAS_JIT)
    }

    /// The heat of a function that has not run yet.
    pub fn initial_heat(&self) -> i32 {
        self.tiering.initial_heat()
    }

    /// The token and the frame of the exit that compiled code last took.
    pub fn last_exit(&self) -> (u32, u32) {
        (self.exit[0].get(), self.exit[1].get())
    }

    /// Makes it seem that the last exit had this token.
    pub fn set_exit_token(&self, token: u32) {
        self.exit[0].set(token);
    }

    pub fn shared_code(&self) -> Option<&SharedCode> {
        self.tiering.shared.as_ref()
    }

    /// # Safety
    /// The heap is as it was when `shared` was made for it, and no JIT is registered yet.
    pub unsafe fn set_shared_code(&mut self, shared: SharedCode) {
        self.tiering.shared = Some(shared);
    }

    pub fn started_from_image(&self) -> bool {
        self.embedding.shared_file.is_some()
    }

    pub(crate) fn invalidate(&self, code: Code<'_>) {
        code.leave_shared_code(self);
        if let Some(jit) = self.jit() {
            jit.invalidate(self, code);
        }
    }

    pub(crate) fn release_dead_code(&self, is_full: bool) {
        if let Some(jit) = self.jit() {
            jit.release_dead_code(self, is_full);
        }
    }
}

impl<'s> Scope<'s> {
    /// The JIT, which cannot be replaced while a scope is open.
    pub fn registered_jit(&self) -> Option<&'s dyn Jit> {
        self.vm().jit()
    }
}
