//! `await`, `yield` and `yield*`.

use ferrite_js_syntax::Name;
use ferrite_js_syntax::ast::{Node, NodeId};

use super::assembler::Label;
use super::iteration::Iterator;
use super::unwinding::Exit;
use super::{Compiled, Compiler};
use crate::{FunctionFlags, Reg, ResumeMode, ThrownError, opcodes as op};

impl Compiler<'_, '_, '_> {
    fn coroutine(&self) -> Reg {
        self.coroutine.expect("the parser allows suspending only in coroutines")
    }

    pub(super) fn await_value(&mut self, src: Reg, dst: Reg) {
        self.emit(op::Await { coroutine: self.coroutine(), src, dst });
    }

    /// The value that an async generator yields or returns, which it awaits first.
    pub(super) fn await_if_async_generator(&mut self, src: Reg) -> Reg {
        if !self.has(FunctionFlags::ASYNC | FunctionFlags::GENERATOR) {
            return src;
        }
        let dst = self.temporary();
        self.await_value(src, dst);
        dst
    }

    #[inline(never)]
    pub(super) fn suspension(&mut self, node: NodeId, dst: Option<Reg>) -> Compiled<Reg> {
        let result = match self.ast.node(node) {
            Node::Await(operand) => {
                let (mark, src) = (self.mark(), self.value(operand)?);
                self.release(mark);
                let dst = self.destination(dst);
                self.at(node);
                self.await_value(src, dst);
                dst
            }
            Node::YieldStar(operand) => {
                let src = self.value(operand)?;
                self.at_subject(node, operand);
                self.delegate(src)?
            }
            Node::Yield(operand) => {
                let src = self.optional_value(operand)?;
                self.at(node);
                self.yield_value(src)?
            }
            _ => unreachable!("nothing else suspends"),
        };
        Ok(self.deliver(result, dst))
    }

    /// `received` is the pair of registers that a resumption fills.
    fn jump_if_resumed_by(&mut self, mode: ResumeMode, received: Reg, label: Label) {
        let (lhs, rhs) = (received.plus(1), mode as i32);
        self.emit(op::JumpStrictEqualInt { lhs, rhs, expect: true, target: label.target() });
    }

    #[inline(never)]
    fn yield_value(&mut self, src: Reg) -> Compiled<Reg> {
        let src = self.await_if_async_generator(src);
        let (received, resumed, thrown) = (self.temporaries(2), self.label(), self.label());
        self.emit(op::Yield { coroutine: self.coroutine(), src, is_result: false, dst: received });
        self.jump_if_resumed_by(ResumeMode::Next, received, resumed);
        self.jump_if_resumed_by(ResumeMode::Throw, received, thrown);
        self.exit(Exit::Return(Some(received)))?;
        self.bind(thrown);
        self.emit(op::Throw { src: received, is_rethrow: true });
        self.bind(resumed);
        Ok(received)
    }

    /// `yield* src`
    #[inline(never)]
    fn delegate(&mut self, src: Reg) -> Compiled<Reg> {
        let iterator = if self.has(FunctionFlags::ASYNC) {
            self.get_async_iterator(src)
        } else {
            let pair = self.temporaries(2);
            self.get_general_iterator(src, pair)
        };
        let (received, method, result) = (self.temporaries(2), self.temporary(), self.temporary());
        let [call, finished, end] = [self.label(), self.label(), self.label()];
        self.emit(op::LoadUndefined { dst: received });
        self.emit(op::LoadInt { value: ResumeMode::Next as i32, dst: received.plus(1) });

        let header = self.code.loop_header();
        self.choose_delegate_method(iterator, received, method, call)?;
        self.bind(call);
        self.call_registers(method, iterator.object, Some(received), result);
        self.settle_result(iterator, result);
        self.jump_if_done(result, finished);
        if iterator.is_async {
            self.get_property(result, Name::VALUE, result);
        }
        let is_result = !iterator.is_async;
        self.emit(op::Yield { coroutine: self.coroutine(), src: result, is_result, dst: received });
        self.jump(header);

        self.bind(finished);
        self.get_property(result, Name::VALUE, result);
        let (lhs, rhs) = (received.plus(1), ResumeMode::Return as i32);
        self.emit(op::JumpStrictEqualInt { lhs, rhs, expect: false, target: end.target() });
        self.exit(Exit::Return(Some(result)))?;
        self.bind(end);
        Ok(result)
    }

    /// Goes to `call` with the `method` of `iterator` that passes on what was `received`, if it has one.
    fn choose_delegate_method(
        &mut self,
        iterator: Iterator,
        received: Reg,
        method: Reg,
        call: Label,
    ) -> Compiled {
        let thrown = self.label();
        self.copy(iterator.next_method(), method);
        self.jump_if_resumed_by(ResumeMode::Next, received, call);
        self.jump_if_resumed_by(ResumeMode::Throw, received, thrown);

        self.get_property(iterator.object, Name::RETURN, method);
        self.emit(op::JumpNullish { src: method, expect: false, target: call.target() });
        let value = self.await_if_async_generator(received);
        self.exit(Exit::Return(Some(value)))?;

        self.bind(thrown);
        self.get_property(iterator.object, Name::THROW, method);
        self.emit(op::JumpNullish { src: method, expect: false, target: call.target() });
        self.close_iterator(iterator, false);
        self.throw_error(ThrownError::Type, "the iterator has no '", Name::THROW, "' method");
        Ok(())
    }
}
