//! `switch`: a jump table where the cases are dense integers, and otherwise a test for each in turn.

use ferrite_js_arena::JobVec;
use ferrite_js_syntax::ast::{List, Node, NodeId};

use super::assembler::Label;
use super::conditions::Comparison;
use super::scopes::ScopeRole;
use super::unwinding::Control;
use super::{Compiled, Compiler};
use crate::{Reg, opcodes as op};

const MIN_TABLE_CASES: usize = 4;
/// The most entries that a table may have for each of its cases.
const MAX_TABLE_SPARSENESS: u64 = 8;

#[derive(Clone, Copy)]
struct Case {
    test: Option<NodeId>,
    body: List,
    label: Label,
}

impl Compiler<'_, '_, '_> {
    #[inline(never)]
    pub(super) fn switch(&mut self, discriminant: NodeId, block: NodeId) -> Compiled {
        let Node::Block { scope, body } = self.ast.node(block) else {
            unreachable!("a `switch` has a block")
        };
        let mut cases = JobVec::new(self.job.allocator());
        for &case in self.ast.list(body) {
            if let Node::Case { test, body } = self.ast.node(case) {
                cases.push(Case { test, body, label: self.label() })?;
            }
        }
        let are_tests_inert = cases.iter().filter_map(|case| case.test).all(|test| self.is_simple_read(test));
        let src = if are_tests_inert { self.value(discriminant)? } else { self.stable_value(discriminant)? };
        self.reset_completion();
        self.enter_scope(scope, ScopeRole::Switch)?;
        cases.iter().try_for_each(|case| self.hoist_functions(case.body))?;

        let end = self.label();
        self.dispatch(
            src,
            &cases,
            cases.iter().find(|case| case.test.is_none()).map_or(end, |case| case.label),
        )?;
        self.controls.push(Control::Break(end))?;
        let assumptions = self.scopes.assumption_count();
        for case in cases.iter() {
            self.bind(case.label);
            self.statements(case.body)?;
            self.scopes.forget_assumptions(assumptions);
        }
        self.controls.pop();
        self.bind(end);
        self.leave_scope()
    }

    /// Whether `node` is a literal, a name or a name's property, none of which assign to a register.
    fn is_simple_read(&self, node: NodeId) -> bool {
        let node = if let Node::Member { object, .. } = self.ast.node(node) { object } else { node };
        matches!(self.ast.node(node), Node::Identifier(_) | Node::String(_))
            || self.known_number(node).is_some()
    }

    #[inline(never)]
    fn dispatch(&mut self, src: Reg, cases: &[Case], default: Label) -> Compiled {
        let tested = || cases.iter().filter_map(|case| Some((case.test?, case.label)));
        let bounds = tested().try_fold((i32::MAX, i32::MIN), |(low, high), (test, _)| {
            self.known_int32(test).map(|value| (low.min(value), high.max(value)))
        });
        let count = tested().count();
        if let Some((low, high)) = bounds
            && count >= MIN_TABLE_CASES
            && u64::from(high.abs_diff(low)) < count as u64 * MAX_TABLE_SPARSENESS
        {
            let mut table = JobVec::new(self.job.allocator());
            table.resize(high.abs_diff(low) as usize + 1, default)?;
            // Backwards, so that the first of two equal cases wins.
            for (test, label) in tested().rev() {
                table[self.known_int32(test).map_or(0, |value| value.abs_diff(low) as usize)] = label;
            }
            self.emit(op::Switch { src, low, count: table.len() as u32, default: default.target() });
            self.code.jump_table(&table);
            return Ok(());
        }
        let mark = self.mark();
        for (test, label) in tested() {
            self.compare_with(test, Comparison::StrictEqual, src, test, true, label)?;
            self.release(mark);
        }
        self.jump(default);
        Ok(())
    }
}
