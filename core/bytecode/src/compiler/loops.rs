//! Loops. Each has one header, which its back edge jumps to and which nothing enters past.

use ferrite_js_syntax::Scope;
use ferrite_js_syntax::ast::{DeclarationKind, ForEachKind, Node, NodeId};

use super::assembler::Label;
use super::patterns::Binds;
use super::scopes::ScopeRole;
use super::unwinding::Control;
use super::{Compiled, Compiler, Landmark};
use crate::{Reg, opcodes as op};

impl Compiler<'_, '_, '_> {
    /// A body that `break` leaves for `end`, and `continue` for the code after it.
    fn loop_body(&mut self, body: NodeId, end: Label) -> Compiled {
        let next = self.label();
        self.controls.extend_from_slice(&[Control::Break(end), Control::Continue(next)])?;
        self.substatement(body)?;
        self.controls.truncate(self.controls.len() - 2);
        self.bind(next);
        Ok(())
    }

    fn loop_test(&mut self, test: NodeId, expect: bool, label: Label) -> Compiled {
        self.note(Landmark::Statement(test));
        self.branch(test, expect, label)
    }

    /// A `while` or a `for`. The test is compiled before the loop and again at its bottom, so that a turn
    /// takes one jump. `env` is an environment that each turn has a copy of.
    #[inline(never)]
    pub(super) fn conditional_loop(
        &mut self,
        test: Option<NodeId>,
        update: Option<NodeId>,
        body: NodeId,
        env: Option<Reg>,
    ) -> Compiled {
        let end = self.label();
        self.reset_completion();
        if let Some(test) = test {
            self.loop_test(test, false, end)?;
        }
        let header = self.code.loop_header();
        self.loop_body(body, end)?;
        if let Some(env) = env {
            self.emit(op::RenewEnv { env });
        }
        if let Some(update) = update {
            self.note(Landmark::Statement(update));
            self.effect(update)?;
        }
        match test {
            Some(test) => self.loop_test(test, true, header)?,
            None => self.jump(header),
        }
        self.bind(end);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn do_while(&mut self, body: NodeId, test: NodeId) -> Compiled {
        self.reset_completion();
        let (end, header) = (self.label(), self.code.loop_header());
        self.loop_body(body, end)?;
        self.loop_test(test, true, header)?;
        self.bind(end);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn for_statement(&mut self, scope: Scope, head: NodeId, body: NodeId) -> Compiled {
        let Node::ForHead { initializer, test, update } = self.ast.node(head) else {
            unreachable!("a `for` has a head")
        };
        self.enter_scope(scope, ScopeRole::Block)?;
        let mut copied_env = None;
        match initializer.map(|node| (node, self.ast.node(node))) {
            Some((_, Node::Declaration { kind, declarators })) => {
                self.declaration(kind, declarators)?;
                copied_env = self.scopes.own_environment().filter(|_| kind == DeclarationKind::Let);
            }
            Some((node, _)) => self.expression_statement(node)?,
            None => {}
        }
        if let Some(env) = copied_env {
            self.emit(op::RenewEnv { env });
        }
        self.conditional_loop(test, update, body, copied_env)?;
        self.leave_scope()
    }

    #[inline(never)]
    pub(super) fn for_each(
        &mut self,
        kind: ForEachKind,
        scope: Scope,
        head: NodeId,
        body: NodeId,
    ) -> Compiled {
        let Node::ForEachHead { target, source, source_has_closure } = self.ast.node(head) else {
            unreachable!("a `for`-`in` or `for`-`of` has a head")
        };
        if let Node::Declaration { kind: DeclarationKind::Var, declarators } = self.ast.node(target)
            && let Node::Declarator { initializer: Some(_), .. } =
                self.ast.node(self.ast.list(declarators)[0])
        {
            self.declaration(DeclarationKind::Var, declarators)?;
        }
        let (item, end) = (self.temporary(), self.label());
        let role = if source_has_closure { ScopeRole::Block } else { ScopeRole::DeadZone };
        self.enter_scope(scope, role)?;
        self.value_into(source, item)?;
        self.leave_scope()?;
        self.reset_completion();
        self.at_subject(source, source);

        self.controls.push(Control::Break(end))?;
        if kind == ForEachKind::In {
            let state = self.temporaries(3);
            self.emit(op::ForInPrepare { src: item, dst: state });
            let header = self.code.loop_header();
            self.emit(op::ForInNext { state, done: end.target(), dst: item });
            self.iteration(scope, target, item, body, header)?;
        } else {
            let iterator =
                if kind == ForEachKind::Of { self.get_iterator(item) } else { self.get_async_iterator(item) };
            let header = self.code.loop_header();
            self.at(source);
            self.note(Landmark::Statement(source));
            self.iterator_step(iterator, end, Some(item));
            let guard = self.guard_iterator(iterator, None)?;
            self.iteration(scope, target, item, body, header)?;
            self.end_iterator_guard(guard)?;
        }
        self.controls.pop();
        self.bind(end);
        Ok(())
    }

    /// One turn of a `for`-`in` or `for`-`of` with the value `item`, and the jump back to `header`.
    fn iteration(
        &mut self,
        scope: Scope,
        target: NodeId,
        item: Reg,
        body: NodeId,
        header: Label,
    ) -> Compiled {
        let (next, assumptions) = (self.label(), self.scopes.assumption_count());
        self.controls.push(Control::Continue(next))?;
        self.begin_scope()?;
        self.bind_loop_target(scope, target, item)?;
        self.statement(body)?;
        self.scopes.forget_assumptions(assumptions);
        self.leave_scope()?;
        self.controls.pop();
        self.bind(next);
        self.jump(header);
        Ok(())
    }

    #[inline(never)]
    fn bind_loop_target(&mut self, scope: Scope, mut target: NodeId, item: Reg) -> Compiled {
        let mut kind = DeclarationKind::Var;
        if let Node::Declaration { kind: declared, declarators } = self.ast.node(target)
            && let Node::Declarator { target: bound, .. } = self.ast.node(self.ast.list(declarators)[0])
        {
            (kind, target) = (declared, bound);
        }
        if kind == DeclarationKind::Var {
            self.bind_target(target, item, Binds::Assignment)?;
            return self.note_assigned(target);
        }
        if let Node::Identifier(name) = self.ast.node(target) {
            self.declare_arrival(name, item)?;
        }
        self.place_bindings(scope, ScopeRole::Block)?;
        if matches!(kind, DeclarationKind::Using | DeclarationKind::AwaitUsing) {
            self.add_resource(item, kind == DeclarationKind::AwaitUsing)?;
        }
        self.bind_target(target, item, Binds::Declaration)
    }
}
