//! Turns typed IR into machine IR. The layouts of values, frames and the allocator end here.

use alloc::vec::Vec;

use ferrite_js_bytecode::Reg;
use ferrite_js_mir::{
    self as mir, Access, Address, BinaryOp, Block, Comparison, Condition, EXITED, Function, UnaryOp,
};
use ferrite_js_vm::{Age, Class, Closure, Code, Frame, Object, RawCell, Tag, Value, Vm};

use super::{Callee, ExitId, Fragment, Node, Op, Pending, Place, Prologue, Test, Type};
use crate::runtime;

/// The exit after a slow path threw or paused.
pub const TOKEN_PENDING: u32 = 0;
/// The exit from a prologue that cannot go on; the frame is as its caller wrote it.
pub const TOKEN_CALL: u32 = 1;

const _: () = assert!(EXITED >> 32 == Tag::Exit as u64);

/// Fills `function`. Each exit gets the token at its index.
pub fn select(fragment: &Fragment, tokens: &[u32], function: &mut Function) {
    function
        .clear(if fragment.is_entry() { mir::Kind::Entry } else { mir::Kind::Continuation }, mir::Tier::Lazy);
    let exits = alloc::vec![None; tokens.len()];
    let mut selector = Selector { fragment, tokens, f: function, values: Vec::new(), exits, pending: None };
    for &op in &fragment.ops {
        let value = selector.op(op);
        selector.values.push(value);
    }
}

struct Selector<'a> {
    fragment: &'a Fragment,
    tokens: &'a [u32],
    f: &'a mut Function,
    values: Vec<Option<mir::Value>>,
    exits: Vec<Option<Block>>,
    pending: Option<Block>,
}

impl Selector<'_> {
    fn value(&self, node: Node) -> mir::Value {
        self.values[node.0 as usize].expect("the verifier saw a result here")
    }

    fn condition(&self, Test(comparison, left, right): Test) -> Condition {
        Condition::new(comparison, self.value(left), self.value(right))
    }

    fn compare(&mut self, comparison: Comparison, word: mir::Value, constant: u32) -> Condition {
        Condition::new(comparison, word, self.f.u32(constant))
    }

    fn require(&mut self, comparison: Comparison, word: mir::Value, constant: u32, otherwise: Block) {
        let condition = self.compare(comparison, word, constant);
        self.f.guard(condition, otherwise);
    }

    fn add(&mut self, word: mir::Value, constant: u32) -> mir::Value {
        let constant = self.f.u32(constant);
        self.f.binary(BinaryOp::Add, word, constant)
    }

    fn address(&self, place: Place) -> Address {
        match place {
            Place::Frame(offset) => Address::frame(offset),
            Place::Engine(offset) => Address::context(offset as i32),
            Place::Heap(base, offset) => match self
                .fragment
                .constant(base)
                .and_then(|base| i32::try_from(base).ok()?.checked_add(offset))
            {
                Some(offset) => Address::new(mir::Space::Heap, offset),
                None => Address::heap(self.value(base), offset),
            },
            Place::Indexed(base, index, scale) => {
                Address::heap(self.value(base), 0).indexed(self.value(index), scale)
            }
        }
    }

    /// Builds a cold block, and comes back to the current one.
    fn cold(&mut self, build: impl FnOnce(&mut Self)) -> Block {
        let (current, block) = (self.f.current_block(), self.f.cold_block());
        self.f.switch_to(block);
        build(self);
        self.f.switch_to(current);
        block
    }

    /// Ends the current block by going on in `block`.
    fn join(&mut self, block: Block, arguments: &[mir::Value]) {
        self.f.jump(block, arguments);
        self.f.switch_to(block);
    }

    fn leave(&mut self, exit: ExitId) {
        for &(reg, pending) in &self.fragment.exits[exit.0 as usize].stores {
            let (access, value) = match pending {
                Pending::Tagged(node) => (Access::I64, self.value(node)),
                Pending::Payload(tag, node) => (Access::I64, self.f.pack(tag as u32, self.value(node))),
                Pending::Double(node) => (Access::F64, self.value(node)),
            };
            self.f.store(access, self.address(Place::register(reg)), value);
        }
        self.f.exit(self.tokens[exit.0 as usize]);
    }

    fn exit(&mut self, exit: ExitId) -> Block {
        let block = self.exits[exit.0 as usize].unwrap_or_else(|| self.cold(|this| this.leave(exit)));
        self.exits[exit.0 as usize] = Some(block);
        block
    }

    /// Calls a helper, and leaves if its result says that it threw or paused.
    fn call_fallible(&mut self, helper: mir::Helper, arguments: &[u32]) -> mir::Value {
        let arguments: heapless::Vec<_, 2> =
            arguments.iter().map(|&argument| self.f.u64(argument.into())).collect();
        let result = self.f.call_helper(helper, &arguments);
        let pending = self.pending.unwrap_or_else(|| self.f.exit_block(TOKEN_PENDING));
        self.pending = Some(pending);
        let tag = self.f.unary(UnaryOp::High, result);
        self.require(Comparison::NotEqual, tag, Tag::Exit as u32, pending);
        result
    }

    fn op(&mut self, op: Op) -> Option<mir::Value> {
        Some(match op {
            Op::Const(ty, bits, is_untrusted) => {
                let ty = match ty {
                    Type::Tagged => mir::Type::I64,
                    Type::Word => mir::Type::I32,
                    Type::Double => mir::Type::F64,
                };
                self.f.constant(ty, bits, is_untrusted)
            }
            Op::FrameOffset => self.f.frame_offset(),
            Op::Load(access, place) => self.f.load(access, self.address(place)),
            Op::LoadTag(place) => {
                let mut address = self.address(place);
                address.offset += 4;
                self.f.load(Access::I32, address)
            }
            Op::TagOf(node) => self.f.unary(UnaryOp::High, self.value(node)),
            Op::Payload(node) => self.f.unary(UnaryOp::Low, self.value(node)),
            Op::Box(tag, node) => self.f.pack(tag as u32, self.value(node)),
            Op::BoxDouble(node) => self.f.unary(UnaryOp::FloatToBits, self.value(node)),
            Op::UnboxDouble(node) => self.f.unary(UnaryOp::BitsToFloat, self.value(node)),
            Op::NumberToDouble(node, exit) => self.number_to_double(self.value(node), exit),
            Op::IntToDouble(node) => self.f.unary(UnaryOp::IntToFloat, self.value(node)),
            Op::UintToDouble(node) => {
                let wide = self.f.unary(UnaryOp::ZeroExtend, self.value(node));
                self.f.unary(UnaryOp::IntToFloat, wide)
            }
            Op::Truncate(node, exit) => {
                let (wide, exit) = (self.f.unary(UnaryOp::Truncate, self.value(node)), self.exit(exit));
                let out_of_range = self.f.i64(i64::MIN);
                self.f.guard(Condition::new(Comparison::NotEqual, wide, out_of_range), exit);
                self.f.unary(UnaryOp::Low, wide)
            }
            Op::Unary(op, node) => self.f.unary(op, self.value(node)),
            Op::Binary(op, left, right) => self.f.binary(op, self.value(left), self.value(right)),
            Op::Checked(op, left, right, exit) => {
                let exit = self.exit(exit);
                self.f.checked(op, self.value(left), self.value(right), exit)
            }
            Op::SetIf(test) => self.f.set_if(self.condition(test)),
            Op::Select(test, left, right) => {
                self.f.select(self.condition(test), self.value(left), self.value(right))
            }
            Op::CallPure(function, left, right) => {
                let bits = [left, right].map(|node| self.f.unary(UnaryOp::FloatToBits, self.value(node)));
                self.f.call_helper(function.helper(), &bits)
            }
            Op::Allocate { class, pc } => {
                let (run, done) = (Vm::run_offset(class) as i32, self.f.block());
                let cell = self.f.parameter(done, mir::Type::I32);
                let refill = self.cold(|this| {
                    let result = this.call_fallible(runtime::allocate, &[class.size(), pc]);
                    let cell = this.f.unary(UnaryOp::Low, result);
                    this.f.jump(done, &[cell]);
                });
                let cursor = self.f.load(Access::I32, Address::context(run));
                let limit = self.f.load(Access::I32, Address::context(run + 4));
                self.f.guard(Condition::new(Comparison::NotEqual, cursor, limit), refill);
                let next = self.add(cursor, class.size());
                self.f.store(Access::I32, Address::context(run), next);
                self.join(done, &[cursor]);
                cell
            }
            Op::Call { callee, base } => self.call(callee, 8 * u32::from(base.0)),
            Op::Step { pc } => {
                let next = self.call_fallible(runtime::step, &[pc]);
                self.f.unary(UnaryOp::Low, next)
            }
            _ => {
                self.effect(op);
                return None;
            }
        })
    }

    fn effect(&mut self, op: Op) {
        match op {
            Op::Store(access, place, node) => self.f.store(access, self.address(place), self.value(node)),
            Op::Barrier { owner, slot, tag } => self.barrier(owner, slot, tag),
            Op::Guard(test, exit) => {
                let exit = self.exit(exit);
                self.f.guard(self.condition(test), exit);
            }
            Op::InvalidationPoint(exit) => {
                let exit = self.exit(exit);
                self.f.invalidation_point(exit);
            }
            Op::Prologue(prologue) => self.prologue(prologue),
            Op::Tick { cost, pc } => {
                let done = self.f.block();
                let poll = self.cold(|this| {
                    this.call_fallible(runtime::poll, &[pc]);
                    this.f.jump(done, &[]);
                });
                self.f.count_down(Vm::TICKS as i32, cost as i32, poll);
                self.join(done, &[]);
            }
            Op::StepOut { pc } => {
                let result = self.call_fallible(runtime::step, &[pc]);
                self.f.ret(result);
            }
            Op::Return(node) => self.f.ret(self.value(node)),
            Op::Exit(exit) => self.leave(exit),
            Op::Switch { index, first, count } => {
                let table: Vec<Block> = (0..=count).map(|case| self.exit(ExitId(first.0 + case))).collect();
                self.f.switch(self.value(index), &table[..count as usize], table[count as usize]);
            }
            _ => unreachable!("{op:?} has a result"),
        }
    }

    fn number_to_double(&mut self, value: mir::Value, exit: ExitId) -> mir::Value {
        let (exit, tag) = (self.exit(exit), self.f.unary(UnaryOp::High, value));
        self.require(Comparison::BelowOrEqual, tag, Tag::Int as u32, exit);
        // Both conversions are cheap, and which one is wanted is often unpredictable.
        let int = self.f.unary(UnaryOp::Low, value);
        let converted = self.f.unary(UnaryOp::IntToFloat, int);
        let converted = self.f.unary(UnaryOp::FloatToBits, converted);
        let is_int = self.compare(Comparison::Equal, tag, Tag::Int as u32);
        let bits = self.f.select(is_int, converted, value);
        self.f.unary(UnaryOp::BitsToFloat, bits)
    }

    fn barrier(&mut self, owner: Node, slot: Place, tag: Option<Node>) {
        let done = self.f.block();
        let remember = self.cold(|this| {
            let (base, offset) = match slot {
                Place::Indexed(base, index, scale) => {
                    let shift = this.f.u32((scale as u32).ilog2());
                    (this.value(base), this.f.binary(BinaryOp::Shl, this.value(index), shift))
                }
                Place::Heap(base, offset) => (this.value(base), this.f.i32(offset)),
                Place::Frame(_) | Place::Engine(_) => unreachable!("roots need no barrier"),
            };
            let arguments = [this.value(owner), this.f.binary(BinaryOp::Add, base, offset)];
            let arguments = arguments.map(|word| this.f.unary(UnaryOp::ZeroExtend, word));
            this.f.call_helper(runtime::remember, &arguments);
            this.f.jump(done, &[]);
        });
        if let Some(tag) = tag {
            let (is_reference, check) =
                (self.compare(Comparison::AboveOrEqual, self.value(tag), Tag::Cell as u32), self.f.block());
            self.f.branch(is_reference, check, done);
            self.f.switch_to(check);
        }
        let age = self.f.load(Access::U8, self.address(Place::Heap(owner, RawCell::AGE as i32)));
        self.require(Comparison::NotEqual, age, Age::Old as u32, remember);
        self.join(done, &[]);
    }

    fn call(&mut self, callee: Callee, distance: u32) -> mir::Value {
        let (object, code) = match callee {
            Callee::Native => return self.call_fallible(runtime::call_native, &[distance]),
            Callee::Unknown => return self.call_fallible(runtime::call, &[distance]),
            Callee::Code(code) => (None, code),
            Callee::Object(object) => (Some(self.value(object)), 0),
        };
        let done = self.f.block();
        let result = self.f.parameter(done, mir::Type::I64);
        let not_compiled = self.cold(|this| {
            let result = this.call_fallible(runtime::call, &[distance]);
            this.f.jump(done, &[result]);
        });
        let code = match object {
            None => self.f.u32(code),
            Some(object) => {
                let class = self.f.load(Access::U8, Address::heap(object, Object::CLASS as i32));
                self.require(Comparison::Equal, class, Class::Closure as u32, not_compiled);
                let code = self.f.load(Access::I32, Address::heap(object, Closure::CODE as i32));
                self.require(Comparison::NotEqual, code, 0, not_compiled);
                code
            }
        };
        let (entry, zero) =
            (self.f.load(Access::I64, Address::heap(code, Code::ENTRY as i32)), self.f.u64(0));
        self.f.guard(Condition::new(Comparison::NotEqual, entry, zero), not_compiled);
        let returned = self.f.call_code(entry, distance as i32);
        // If the callee left compiled code, so does this frame, and the callee's exit stands.
        let leave_too = self.cold(|this| this.f.ret(returned));
        let tag = self.f.unary(UnaryOp::High, returned);
        self.require(Comparison::NotEqual, tag, Tag::Exit as u32, leave_too);
        self.join(done, &[returned]);
        result
    }

    fn prologue(&mut self, prologue: Prologue) {
        let refuse = self.f.exit_block(TOKEN_CALL);
        let stack_pointer = self.f.stack_pointer();
        let native_limit = self.f.load(Access::I64, Address::context(Vm::NATIVE_STACK_LIMIT as i32));
        self.f.guard(Condition::new(Comparison::AboveOrEqual, stack_pointer, native_limit), refuse);
        if prologue.needs_new {
            let new_target = self.f.load(Access::I32, Address::frame(Frame::NEW_TARGET as i32));
            self.require(Comparison::NotEqual, new_target, 0, refuse);
        }
        let frame = self.f.frame_offset();
        let mut end = self.add(frame, prologue.frame_size);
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

    fn fill_missing_parameters(&mut self, parameter_count: u32, done: Block) {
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
