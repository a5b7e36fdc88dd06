//! Leaving constructs early, and the code that must run on the way: `finally`, `using`, iterator closing.
//!
//! A `break`, `continue` or `return` never holds a copy of such code. It jumps to a stub that follows the
//! guarded code, where that code's handlers no longer apply, and goes on outwards from there.

use ferrite_js_arena::JobVec;
use ferrite_js_syntax::Name;
use ferrite_js_syntax::ast::{Node, NodeId};

use super::assembler::Label;
use super::patterns::Binds;
use super::scopes::ScopeRole;
use super::{Compiled, Compiler};
use crate::{Reg, opcodes as op};

/// A construct around the code being compiled that matters to a jump out of it.
#[derive(Clone, Copy)]
pub(super) enum Control {
    Label {
        name: Name,
        end: Label,
    },
    /// Where a `break` without a label goes.
    Break(Label),
    Continue(Label),
    /// An environment to release.
    Environment(Reg),
    /// A `finally` or an open iterator. A value being returned waits in `value`.
    Cleanup {
        value: Reg,
    },
    Resource(Resource),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exit {
    /// To `label`, which is inside the first `depth` controls.
    Jump { label: Label, depth: u32 },
    /// With the value in a register, or undefined.
    Return(Option<Reg>),
}

/// An exit that has come as far as the stub `label` of the cleanup at index `control`.
#[derive(Clone, Copy)]
pub(super) struct PendingExit {
    control: u32,
    pub label: Label,
    pub exit: Exit,
}

/// The code that a finaliser guards. `token` says how it ended, and `value` with what.
#[derive(Clone, Copy)]
struct Guarded {
    start: u32,
    token: Reg,
    value: Reg,
}

/// Values of a token. The pending exits are numbered after these.
const COMPLETED: i32 = 0;
const THREW: i32 = 1;

/// The value of a `using` declaration, which guards the rest of its scope.
#[derive(Clone, Copy)]
pub(super) struct Resource {
    guarded: Guarded,
    /// Its dispose method is in the next register.
    object: Reg,
    is_async: bool,
    /// From a scope's first `await using` on: a register that holds an [`AwaitDebt`].
    debt: Option<Reg>,
    owns_debt: bool,
}

/// An `await using` of null or undefined makes its scope await once, unless it awaits anyway.
enum AwaitDebt {
    None,
    Owed,
    Paid,
}

impl<'a> Compiler<'a, '_, '_> {
    /// Where `break` or `continue` goes.
    pub(super) fn jump_target(&self, label: Option<Name>, is_continue: bool) -> Exit {
        let labelled = label.and_then(|label| {
            self.controls
                .iter()
                .rposition(|control| matches!(control, Control::Label { name, .. } if *name == label))
        });
        let target = |(index, control): (usize, &Control)| match *control {
            Control::Continue(label) if is_continue => Some((label, index)),
            Control::Break(label) if !is_continue => Some((label, index)),
            Control::Label { end, .. } if !is_continue && labelled == Some(index) => Some((end, index)),
            _ => None,
        };
        let controls = self.controls.iter().enumerate();
        let found = match labelled {
            Some(index) => controls.skip(index).find_map(target),
            None => controls.rev().find_map(target),
        };
        let (label, depth) = found.expect("the parser has checked that the target exists");
        Exit::Jump { label, depth: depth as u32 }
    }

    /// The label of `exit`, if there is nothing to do on the way to it.
    pub(super) fn direct_label(&self, exit: Exit) -> Option<Label> {
        let Exit::Jump { label, depth } = exit else { return None };
        let is_inert = |control: &Control| {
            matches!(control, Control::Label { .. } | Control::Break(_) | Control::Continue(_))
        };
        self.controls[depth as usize..].iter().all(is_inert).then_some(label)
    }

    /// Emits `exit` as far as the first cleanup that it meets.
    pub(super) fn exit(&mut self, exit: Exit) -> Compiled {
        let depth = if let Exit::Jump { depth, .. } = exit { depth as usize } else { 0 };
        self.charge((self.controls.len() - depth + self.exits.len()) as u32 / 4)?;
        for index in (depth..self.controls.len()).rev() {
            match self.controls[index] {
                Control::Environment(env) => self.emit(op::ReleaseEnv { env }),
                Control::Cleanup { value }
                | Control::Resource(Resource { guarded: Guarded { value, .. }, .. }) => {
                    return self.exit_through_cleanup(exit, index as u32, value);
                }
                _ => {}
            }
        }
        match exit {
            Exit::Jump { label, .. } => self.jump(label),
            Exit::Return(src) => self.leave_function(src),
        }
        Ok(())
    }

    fn exit_through_cleanup(&mut self, mut exit: Exit, control: u32, value: Reg) -> Compiled {
        if let Exit::Return(src) = exit {
            match src {
                Some(src) => self.copy(src, value),
                None => self.emit(op::LoadUndefined { dst: value }),
            }
            exit = Exit::Return(Some(value));
        }
        let known = self.exits.iter().find(|pending| pending.control == control && pending.exit == exit);
        let label = match known {
            Some(pending) => pending.label,
            None => {
                let label = self.label();
                self.exits.push(PendingExit { control, label, exit })?;
                label
            }
        };
        self.jump(label);
        Ok(())
    }

    /// Pops the innermost control, a cleanup, and returns the exits that wait for it.
    pub(super) fn pop_cleanup(&mut self) -> Compiled<JobVec<'a, PendingExit>> {
        self.controls.pop();
        let control = self.controls.len() as u32;
        let mut waiting = JobVec::new(self.job.allocator());
        for &pending in self.exits.iter().filter(|pending| pending.control == control) {
            waiting.push(pending)?;
        }
        self.exits.retain(|pending| pending.control != control);
        Ok(waiting)
    }

    /// Emits the normal end of the environments and resources of a scope, whose controls start at `start`.
    pub(super) fn leave_controls(&mut self, start: usize) -> Compiled {
        while let Some(&control) = self.controls[start..].last() {
            if let Control::Resource(resource) = control {
                self.dispose(resource)?;
                continue;
            }
            if let Control::Environment(env) = control {
                self.emit(op::ReleaseEnv { env });
            }
            self.controls.pop();
        }
        Ok(())
    }

    fn begin_guarded(&mut self) -> Guarded {
        let (token, value) = (self.temporary(), self.load_undefined(None));
        Guarded { start: self.code.pc(), token, value }
    }

    /// Ends the guarded code, and brings each of its ways out here with its own token.
    fn begin_finalizer(&mut self, guarded: Guarded) -> Compiled<JobVec<'a, PendingExit>> {
        let (end, finalizer, exits) = (self.code.pc(), self.label(), self.pop_cleanup()?);
        let arrive = |this: &mut Self, value| {
            this.emit(op::LoadInt { value, dst: guarded.token });
            this.jump(finalizer);
        };
        arrive(self, COMPLETED);
        for (token, pending) in (THREW + 1..).zip(exits.iter()) {
            self.bind(pending.label);
            arrive(self, token);
        }
        self.code.handler(guarded.start, end, guarded.value);
        arrive(self, THREW);
        self.bind(finalizer);
        Ok(exits)
    }

    /// Goes on in the way that the guarded code ended.
    fn end_finalizer(&mut self, guarded: Guarded, exits: &[PendingExit]) -> Compiled {
        let completed = self.label();
        self.jump_if_int(guarded.token, COMPLETED, true, completed);
        for (token, pending) in (THREW + 1..).zip(exits) {
            let other = self.label();
            self.jump_if_int(guarded.token, token, false, other);
            self.exit(pending.exit)?;
            self.bind(other);
        }
        self.emit(op::Throw { src: guarded.value, is_rethrow: true });
        self.bind(completed);
        Ok(())
    }

    fn jump_if_int(&mut self, lhs: Reg, rhs: i32, expect: bool, label: Label) {
        self.emit(op::JumpStrictEqualInt { lhs, rhs, expect, target: label.target() });
    }

    #[inline(never)]
    pub(super) fn try_statement(
        &mut self,
        block: NodeId,
        handler: Option<NodeId>,
        finalizer: Option<NodeId>,
    ) -> Compiled {
        self.reset_completion();
        let Some(finalizer) = finalizer else { return self.try_catch(block, handler) };
        let guarded = self.begin_guarded();
        self.controls.push(Control::Cleanup { value: guarded.value })?;
        self.try_catch(block, handler)?;
        let exits = self.begin_finalizer(guarded)?;
        // A finaliser that completes normally leaves the completion value as it found it.
        let saved = self.completion.map(|completion| (self.temporary(), completion));
        if let Some((saved, completion)) = saved {
            self.copy(completion, saved);
            self.reset_completion();
        }
        self.substatement(finalizer)?;
        if let Some((saved, completion)) = saved {
            self.copy(saved, completion);
        }
        self.end_finalizer(guarded, &exits)
    }

    fn try_catch(&mut self, block: NodeId, handler: Option<NodeId>) -> Compiled {
        let start = self.code.pc();
        self.substatement(block)?;
        let Some(Node::Catch { scope, parameter, body }) = handler.map(|handler| self.ast.node(handler))
        else {
            return Ok(());
        };
        let (end, after, mark, exception) = (self.code.pc(), self.label(), self.mark(), self.temporary());
        self.jump(after);
        self.code.handler(start, end, exception);
        self.reset_completion();
        self.begin_scope()?;
        if let Some(Node::Identifier(name)) = parameter.map(|parameter| self.ast.node(parameter)) {
            self.declare_arrival(name, exception)?;
        }
        self.place_bindings(scope, ScopeRole::Block)?;
        if let Some(pattern) = parameter.filter(|&parameter| self.is_pattern(parameter)) {
            self.bind_target(pattern, exception, Binds::Declaration)?;
        }
        self.substatement(body)?;
        self.leave_scope()?;
        self.release(mark);
        self.bind(after);
        Ok(())
    }

    /// Makes the current scope dispose of `src`. The registers that this allocates must outlive the scope.
    #[inline(never)]
    pub(super) fn add_resource(&mut self, src: Reg, is_async: bool) -> Compiled {
        let object = self.temporaries(2);
        self.copy(src, object);
        self.emit(op::GetDisposeMethod { src: object, is_async, dst: object.plus(1) });
        let earlier = self.controls[self.scopes.controls_start()..].last();
        let mut debt = if let Some(Control::Resource(earlier)) = earlier { earlier.debt } else { None };
        let owns_debt = is_async && debt.is_none();
        if owns_debt {
            debt = Some(self.load_number(f64::from(AwaitDebt::None as i32), None));
        }
        let guarded = self.begin_guarded();
        Ok(self.controls.push(Control::Resource(Resource { guarded, object, is_async, debt, owns_debt }))?)
    }

    /// One step of the specification's DisposeResources.
    #[inline(never)]
    fn dispose(&mut self, resource: Resource) -> Compiled {
        let Resource { guarded, object, is_async, debt, owns_debt } = resource;
        let exits = self.begin_finalizer(guarded)?;
        let (mark, result, method) = (self.mark(), self.temporary(), object.plus(1));
        let [nothing_to_call, first_error, disposed] = [self.label(), self.label(), self.label()];
        self.emit(op::JumpUndefined { src: method, expect: true, target: nothing_to_call.target() });
        if let Some(debt) = debt.filter(|_| !is_async) {
            self.pay_await_debt(debt);
        }
        let start = self.code.pc();
        self.call_registers(method, object, None, result);
        if let Some(dst) = debt.filter(|_| is_async) {
            self.emit(op::LoadInt { value: AwaitDebt::Paid as i32, dst });
            self.await_value(result, result);
        }
        let end = self.code.pc();
        self.jump(disposed);

        self.code.handler(start, end, result);
        self.jump_if_int(guarded.token, THREW, false, first_error);
        self.emit(op::NewSuppressedError { error: result, suppressed: guarded.value, dst: result });
        self.bind(first_error);
        self.copy(result, guarded.value);
        self.emit(op::LoadInt { value: THREW, dst: guarded.token });
        self.jump(disposed);

        self.bind(nothing_to_call);
        if let Some(debt) = debt.filter(|_| is_async) {
            self.jump_if_int(debt, AwaitDebt::Paid as i32, true, disposed);
            self.emit(op::LoadInt { value: AwaitDebt::Owed as i32, dst: debt });
        }
        self.bind(disposed);
        if let Some(debt) = debt.filter(|_| owns_debt) {
            self.pay_await_debt(debt);
        }
        self.release(mark);
        self.end_finalizer(guarded, &exits)
    }

    fn pay_await_debt(&mut self, debt: Reg) {
        let settled = self.label();
        self.jump_if_int(debt, AwaitDebt::Owed as i32, false, settled);
        self.emit(op::LoadUndefined { dst: debt });
        self.await_value(debt, debt);
        self.emit(op::LoadInt { value: AwaitDebt::None as i32, dst: debt });
        self.bind(settled);
    }
}
