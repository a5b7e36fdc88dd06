//! The iterator protocol, written out as bytecode, with a shortcut for arrays.

use ferrite_js_syntax::Name;

use super::assembler::Label;
use super::unwinding::Control;
use super::{Compiled, Compiler};
use crate::{Constant, Reg, SymbolName, opcodes as op};

/// An iterator in a pair of registers.
#[derive(Clone, Copy)]
pub(super) struct Iterator {
    pub object: Reg,
    pub is_async: bool,
}

impl Iterator {
    pub(super) fn next_method(self) -> Reg {
        self.object.plus(1)
    }
}

/// Code that closes an iterator if it is left by an exception, a jump or a return.
#[derive(Clone, Copy)]
pub(super) struct IteratorGuard {
    iterator: Iterator,
    /// A register that says when there is nothing to close.
    done: Option<Reg>,
    /// Holds the exception or the return value meanwhile.
    value: Reg,
    start: u32,
}

impl Compiler<'_, '_, '_> {
    /// GetIterator, into new temporaries.
    pub(super) fn get_iterator(&mut self, src: Reg) -> Iterator {
        let (dst, ready) = (self.temporaries(2), self.label());
        self.emit(op::TryArrayIterator { src, target: ready.target(), dst });
        let iterator = self.get_general_iterator(src, dst);
        self.bind(ready);
        iterator
    }

    /// GetIterator, with no shortcut, into the pair `object`.
    #[inline(never)]
    pub(super) fn get_general_iterator(&mut self, src: Reg, object: Reg) -> Iterator {
        let iterator = Iterator { object, is_async: false };
        let (mark, window) = (self.mark(), self.open_window());
        let (name, cache) = (self.constant(Constant::Symbol(SymbolName::Iterator)), self.cache());
        self.emit(op::CheckIterable { src, iterable: src });
        self.emit(op::GetMethod { object: src, name, cache, dst: window.callee() });
        self.emit(op::CheckIterable { src: window.callee(), iterable: window.callee().plus(1) });
        self.emit(op::Call { window, dst: object });
        self.check_object(object, "an iterator must be an object");
        self.get_property(object, Name::NEXT, iterator.next_method());
        self.release(mark);
        iterator
    }

    pub(super) fn get_async_iterator(&mut self, src: Reg) -> Iterator {
        let dst = self.temporaries(2);
        self.emit(op::GetAsyncIterator { src, dst });
        Iterator { object: dst, is_async: true }
    }

    fn check_object(&mut self, src: Reg, message: &str) {
        let message = self.text(message);
        self.emit(op::CheckObject { src, message });
    }

    /// Awaits what a method of `iterator` returned, if it is async, and checks that it is an object.
    pub(super) fn settle_result(&mut self, iterator: Iterator, result: Reg) {
        if iterator.is_async {
            self.await_value(result, result);
        }
        self.check_object(result, "the result of an iterator must be an object");
    }

    pub(super) fn jump_if_done(&mut self, result: Reg, label: Label) {
        let (mark, src) = (self.mark(), self.temporary());
        self.get_property(result, Name::DONE, src);
        self.emit(op::JumpTruthy { src, expect: true, target: label.target() });
        self.release(mark);
    }

    /// Goes to `done`, or falls through with the next value in `dst`, if that is wanted.
    #[inline(never)]
    pub(super) fn iterator_step(&mut self, iterator: Iterator, done: Label, dst: Option<Reg>) {
        let (mark, result, found) = (self.mark(), self.temporary(), self.label());
        if !iterator.is_async {
            let (done, found, dst) = (done.target(), found.target(), dst.unwrap_or(result));
            self.emit(op::ArrayIteratorNext { iterator: iterator.object, done, found, dst });
        }
        self.call_registers(iterator.next_method(), iterator.object, None, result);
        self.settle_result(iterator, result);
        self.jump_if_done(result, done);
        if let Some(dst) = dst {
            self.get_property(result, Name::VALUE, dst);
        }
        self.bind(found);
        self.release(mark);
    }

    /// IteratorClose or AsyncIteratorClose. With `after_throw`, its own errors are dropped.
    #[inline(never)]
    pub(super) fn close_iterator(&mut self, iterator: Iterator, after_throw: bool) {
        if !iterator.is_async {
            return self.emit(op::IteratorClose { iterator: iterator.object, after_throw });
        }
        let (mark, result, end, start) = (self.mark(), self.temporary(), self.label(), self.code.pc());
        self.get_property(iterator.object, Name::RETURN, result);
        self.emit(op::JumpNullish { src: result, expect: true, target: end.target() });
        self.call_registers(result, iterator.object, None, result);
        self.settle_result(iterator, result);
        if after_throw {
            let guarded_end = self.code.pc();
            self.jump(end);
            self.code.handler(start, guarded_end, result);
        }
        self.bind(end);
        self.release(mark);
    }

    pub(super) fn guard_iterator(
        &mut self,
        iterator: Iterator,
        done: Option<Reg>,
    ) -> Compiled<IteratorGuard> {
        let value = self.temporary();
        self.controls.push(Control::Cleanup { value })?;
        Ok(IteratorGuard { iterator, done, value, start: self.code.pc() })
    }

    /// Ends the guarded code, which must not fall through, and emits its ways out.
    #[inline(never)]
    pub(super) fn end_iterator_guard(&mut self, guard: IteratorGuard) -> Compiled {
        let close = |this: &mut Self, after_throw| {
            let closed = this.label();
            if let Some(src) = guard.done {
                this.emit(op::JumpTruthy { src, expect: true, target: closed.target() });
            }
            this.close_iterator(guard.iterator, after_throw);
            this.bind(closed);
        };
        let end = self.code.pc();
        for pending in self.pop_cleanup()?.iter() {
            self.bind(pending.label);
            close(self, false);
            self.exit(pending.exit)?;
        }
        self.code.handler(guard.start, end, guard.value);
        close(self, true);
        self.emit(op::Throw { src: guard.value, is_rethrow: true });
        Ok(())
    }
}
