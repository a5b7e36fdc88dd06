//! Calls, and the prologue that takes over a frame from its caller.

use ferrite_js_bytecode::Reg;
use ferrite_js_mir::{self as mir, Access, Address, BinaryOp, Comparison, Condition, Tier, UnaryOp};
use ferrite_js_vm::{Class, Closure, Code, Coroutine, CoroutineState, Frame, List, Object, Tag, Value, Vm};

use super::Selector;
use crate::ir::{Callee, Node, Prologue};
use crate::runtime::{self, TOKEN_CALL, TOKEN_PENDING};

/// Fills `function` with what a gate leads to while its function has no code: a call by the interpreter's path.
pub fn select_uncompiled_entry(function: &mut mir::Function, tier: Tier) {
    function.clear(mir::Kind::Entry, tier);
    let distance = function.u32(0);
    let result = function.call_helper(runtime::call, &[distance]);
    let pending = function.exit_block(TOKEN_PENDING);
    let tag = function.unary(UnaryOp::High, result);
    let has_returned = Condition::new(Comparison::NotEqual, tag, function.u32(Tag::Exit as u32));
    function.guard(has_returned, pending);
    function.ret(result);
}

impl Selector<'_> {
    fn has_returned(&mut self, result: mir::Value) -> Condition {
        let tag = self.f.unary(UnaryOp::High, result);
        self.compare(Comparison::NotEqual, tag, Tag::Exit as u32)
    }

    /// Calls a helper, and leaves if its result says that it threw or paused.
    pub(super) fn call_fallible(&mut self, helper: mir::Helper, arguments: &[u32]) -> mir::Value {
        let arguments: heapless::Vec<_, 2> = arguments.iter().map(|&argument| self.f.u32(argument)).collect();
        let result = self.f.call_helper(helper, &arguments);
        self.unless_pending(result)
    }

    fn unless_pending(&mut self, result: mir::Value) -> mir::Value {
        let pending = self.pending.unwrap_or_else(|| self.f.exit_block(TOKEN_PENDING));
        self.pending = Some(pending);
        let has_returned = self.has_returned(result);
        self.f.guard(has_returned, pending);
        result
    }

    pub(super) fn call(&mut self, callee: Callee, distance: u32) -> mir::Value {
        if let Callee::Native(target) = callee {
            let arguments = [self.f.u32(distance), self.f.u64(target.0)];
            let result = self.f.call_helper(runtime::call_native, &arguments);
            return self.unless_pending(result);
        } else if matches!(callee, Callee::Generator(_)) && self.graph.shared_for.is_some() {
            return self.call_fallible(runtime::call, &[distance]);
        }
        let done = self.f.block();
        let result = self.f.parameter(done, mir::Type::I64);
        let entry = match callee {
            Callee::Gate(gate) => self.f.u64(gate.into()),
            Callee::Code(node) => self.load_entry(node, false, distance, done),
            Callee::Object(node) => self.load_entry(node, true, distance, done),
            Callee::Generator(node) => self.begin_resumption(node, distance, done),
            Callee::Native(_) => unreachable!("a helper has called it"),
        };
        let returned = self.f.call_code(entry, distance as i32);
        let exited = self.cold(|this| this.after_callee_exited(returned, distance, done));
        let has_returned = self.has_returned(returned);
        self.f.guard(has_returned, exited);
        self.join(done, &[returned]);
        result
    }

    /// A block that has the interpreter's path make the call, and goes to `done`.
    fn call_by_interpreter(&mut self, distance: u32, done: mir::Block) -> mir::Block {
        self.cold(|this| {
            let result = this.call_fallible(runtime::call, &[distance]);
            this.f.jump(done, &[result]);
        })
    }

    /// Turns a call of `next` into a resumption, and gives the entry that takes it. Otherwise it is as `load_entry`.
    fn begin_resumption(&mut self, generator: Node, distance: u32, done: mir::Block) -> mir::Value {
        let (generator, otherwise) = (self.value(generator), self.call_by_interpreter(distance, done));
        let slot = |slot: u8| Address::heap(generator, (Object::SLOTS + 8 * u32::from(slot)) as i32);
        let class = self.f.load(Access::U8, Address::heap(generator, Object::CLASS as i32));
        self.require(Comparison::Equal, class, Class::Generator as u32, otherwise);
        let state = self.f.load(Access::I32, slot(Coroutine::STATE));
        self.require(Comparison::BelowOrEqual, state, CoroutineState::SuspendedYield as u32, otherwise);
        let list = self.f.load(Access::I32, slot(Coroutine::REGISTERS));
        let closure = self.f.load(Access::I32, Address::heap(list, List::ITEMS as i32));
        let code = self.f.load(Access::I32, Address::heap(closure, Closure::CODE as i32));
        let resumes = self.f.load(Access::U8, Address::heap(code, Code::ENTRY_RESUMES as i32));
        self.require(Comparison::NotEqual, resumes, 0, otherwise);
        let callee = self.f.pack(Tag::Object as u32, closure);
        self.f.store(Access::I64, Address::frame((distance + 8 * u32::from(Reg::CALLEE.0)) as i32), callee);
        self.f.store(Access::I32, Address::frame((distance + Frame::NEW_TARGET) as i32), generator);
        self.f.load(Access::I64, Address::heap(code, Code::ENTRY as i32))
    }

    /// The entry of a `Code`, or of any object. If there is none, the interpreter makes the call, and goes to `done`.
    fn load_entry(&mut self, callee: Node, is_object: bool, distance: u32, done: mir::Block) -> mir::Value {
        let mut code = self.value(callee);
        let not_compiled = self.call_by_interpreter(distance, done);
        if is_object {
            let class = self.f.load(Access::U8, Address::heap(code, Object::CLASS as i32));
            self.require(Comparison::Equal, class, Class::Closure as u32, not_compiled);
            code = self.f.load(Access::I32, Address::heap(code, Closure::CODE as i32));
            self.require(Comparison::NotEqual, code, 0, not_compiled);
        }
        if self.graph.shared_for.is_some() {
            let entry = self.require_shared_entry(code, not_compiled);
            return self.f.unary(UnaryOp::ZeroExtend, entry);
        }
        let entry = self.f.load(Access::I64, Address::heap(code, Code::ENTRY as i32));
        let zero = self.f.u64(0);
        self.f.guard(Condition::new(Comparison::NotEqual, entry, zero), not_compiled);
        entry
    }

    fn require_shared_entry(&mut self, code: mir::Value, otherwise: mir::Block) -> mir::Value {
        let entry = self.f.load(Access::I32, Address::heap(code, Code::SHARED_ENTRY as i32));
        self.require(Comparison::NotEqual, entry, 0, otherwise);
        entry
    }

    /// Shared code cannot be patched, so it looks whether this engine still uses it.
    pub(super) fn invalidation_point(&mut self, exit: mir::Block) {
        match self.graph.shared_for.map(|code| self.f.u32(code)) {
            Some(code) => _ = self.require_shared_entry(code, exit),
            None => self.f.invalidation_point(exit),
        }
    }

    /// The lazy tier leaves too, and the callee's exit stands. Optimised code is dearer to get back into,
    /// so it has the callee run to its end.
    fn after_callee_exited(&mut self, mut returned: mir::Value, distance: u32, done: mir::Block) {
        if self.tier != Tier::Lazy {
            let distance = self.f.u32(distance);
            returned = self.f.call_helper(runtime::finish_call, &[distance]);
            let (has_returned, go_on) =
                (self.has_returned(returned), self.cold(|this| this.f.jump(done, &[returned])));
            self.f.guard(has_returned.negated(), go_on);
        }
        self.f.ret(returned);
    }

    pub(super) fn prologue(&mut self, prologue: Prologue) {
        let refuse = self.f.exit_block(TOKEN_CALL);
        // One more frame always fits, so code that calls no other need not look. A fragment does not know.
        if self.tier == Tier::Lazy || self.graph.has_calls() {
            let stack_pointer = self.f.stack_pointer();
            let native_limit = self.f.load(Access::I64, Address::context(Vm::NATIVE_STACK_LIMIT as i32));
            self.f.guard(Condition::new(Comparison::AboveOrEqual, stack_pointer, native_limit), refuse);
        }
        if prologue.needs_new {
            let new_target = self.f.load(Access::I32, Address::frame(Frame::NEW_TARGET as i32));
            self.require(Comparison::NotEqual, new_target, 0, refuse);
        }
        let frame = self.f.frame_offset();
        let mut end = self.add(frame, 8 * self.graph.extent);
        let shift = prologue.is_variadic.then(|| {
            let (count, three) = (self.argument_count(), self.f.u32(3));
            let bytes = self.f.binary(BinaryOp::Shl, count, three);
            let shift = self.add(bytes, Frame::HEADER_SIZE);
            end = self.f.binary(BinaryOp::Add, end, shift);
            shift
        });
        let limit = self.f.load(Access::I32, Address::context(Vm::STACK_LIMIT as i32));
        self.f.guard(Condition::new(Comparison::BelowOrEqual, end, limit), refuse);
        if let Some(shift) = shift {
            self.move_above_arguments(frame, shift, prologue.parameter_count);
        }
        if prologue.parameter_count > 0 {
            let done = self.f.block();
            let fill = self.cold(|this| this.fill_missing_parameters(prologue.parameter_count, done));
            let count = self.argument_count();
            self.require(Comparison::AboveOrEqual, count, prologue.parameter_count, fill);
            self.join(done, &[]);
        }
    }

    fn argument_count(&mut self) -> mir::Value {
        self.f.load(Access::I32, Address::frame(Frame::ARGUMENT_COUNT as i32))
    }

    /// Copies the header and the parameters. Those past the arguments are stale values, and are filled later.
    fn move_above_arguments(&mut self, frame: mir::Value, shift: mir::Value, parameter_count: u32) {
        let distance = self.f.load(Access::I32, Address::frame(Frame::LINK as i32 + 4));
        let (longer, is_outermost) =
            (self.f.binary(BinaryOp::Add, distance, shift), self.compare(Comparison::Equal, distance, 0));
        let distance = self.f.select(is_outermost, distance, longer);
        self.f.move_frame(shift);
        for offset in (0..i32::from(Reg::FIRST_PARAMETER.0) + parameter_count as i32).map(|reg| 8 * reg) {
            let value = self.f.load(Access::I64, Address::heap(frame, offset));
            self.f.store(Access::I64, Address::frame(offset), value);
        }
        self.f.store(Access::I32, Address::frame(Frame::LINK as i32 + 4), distance);
    }

    fn fill_missing_parameters(&mut self, parameter_count: u32, done: mir::Block) {
        let (count, again) = (self.argument_count(), self.f.cold_block());
        let index = self.f.parameter(again, mir::Type::I32);
        self.join(again, &[count]);
        let undefined = self.f.u64(Value::UNDEFINED.bits());
        self.f.store(
            Access::I64,
            Address::frame(Frame::HEADER_SIZE as i32).indexed(index, mir::Scale::Eight),
            undefined,
        );
        let next = self.add(index, 1);
        let (more, is_missing) = (
            self.cold(|this| this.f.jump(again, &[next])),
            self.compare(Comparison::Below, next, parameter_count),
        );
        self.f.branch(is_missing, more, done);
    }
}
