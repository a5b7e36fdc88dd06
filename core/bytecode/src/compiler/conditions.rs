//! Expressions compiled as control flow: a test becomes jumps, and no boolean is made.

use ferrite_js_syntax::ast::{BinaryOp, LogicalOp, Node, NodeId, UnaryOp};

use super::assembler::Label;
use super::{Compiled, Compiler};
use crate::{Encoded, Reg, TypeName, opcodes as op};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Comparison {
    Equal,
    StrictEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

impl Comparison {
    /// The comparison that `op` makes, and whether `op` gives its result or the opposite.
    fn of(op: BinaryOp) -> Option<(Self, bool)> {
        Some(match op {
            BinaryOp::Equal => (Self::Equal, true),
            BinaryOp::NotEqual => (Self::Equal, false),
            BinaryOp::StrictEqual => (Self::StrictEqual, true),
            BinaryOp::StrictNotEqual => (Self::StrictEqual, false),
            BinaryOp::Less => (Self::Less, true),
            BinaryOp::LessEqual => (Self::LessEqual, true),
            BinaryOp::Greater => (Self::Greater, true),
            BinaryOp::GreaterEqual => (Self::GreaterEqual, true),
            _ => return None,
        })
    }

    fn with_operands_swapped(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessEqual => Self::GreaterEqual,
            Self::Greater => Self::Less,
            Self::GreaterEqual => Self::LessEqual,
            symmetric => symmetric,
        }
    }

    fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::StrictEqual)
    }

    fn jump(self, lhs: Reg, rhs: Reg, expect: bool, label: Label) -> Encoded {
        let target = label.target();
        match self {
            Self::Equal => op::JumpEqual { lhs, rhs, expect, target }.into(),
            Self::StrictEqual => op::JumpStrictEqual { lhs, rhs, expect, target }.into(),
            Self::Less => op::JumpLess { lhs, rhs, expect, target }.into(),
            Self::LessEqual => op::JumpLessEqual { lhs, rhs, expect, target }.into(),
            Self::Greater => op::JumpGreater { lhs, rhs, expect, target }.into(),
            Self::GreaterEqual => op::JumpGreaterEqual { lhs, rhs, expect, target }.into(),
        }
    }

    fn jump_with_immediate(self, lhs: Reg, rhs: i32, expect: bool, label: Label) -> Encoded {
        let target = label.target();
        match self {
            Self::Equal => op::JumpEqualInt { lhs, rhs, expect, target }.into(),
            Self::StrictEqual => op::JumpStrictEqualInt { lhs, rhs, expect, target }.into(),
            Self::Less => op::JumpLessInt { lhs, rhs, expect, target }.into(),
            Self::LessEqual => op::JumpLessEqualInt { lhs, rhs, expect, target }.into(),
            Self::Greater => op::JumpGreaterInt { lhs, rhs, expect, target }.into(),
            Self::GreaterEqual => op::JumpGreaterEqualInt { lhs, rhs, expect, target }.into(),
        }
    }
}

impl Compiler<'_, '_, '_> {
    /// Jumps to `label` if the truthiness of `node` is `expect`, and otherwise falls through.
    pub(super) fn branch(&mut self, node: NodeId, expect: bool, label: Label) -> Compiled {
        self.descend()?;
        let mark = self.mark();
        match self.ast.node(node) {
            Node::Unary { op: UnaryOp::Not, operand } => self.branch(operand, !expect, label)?,
            Node::Logical { op, .. } if op != LogicalOp::Coalesce => {
                self.logical_branch(node, op, expect, label)?
            }
            Node::Binary { op, left, right } if let Some((comparison, is_direct)) = Comparison::of(op) => {
                self.comparison_branch(node, comparison, (left, right), expect == is_direct, label)?;
            }
            Node::Sequence(items) if let Some((&last, others)) = self.ast.list(items).split_last() => {
                others.iter().try_for_each(|&item| self.effect(item))?;
                self.branch(last, expect, label)?;
            }
            _ => match self.known_truth(node) {
                Some(truth) if truth == expect => self.jump(label),
                Some(_) => {}
                None => {
                    let src = self.value(node)?;
                    self.emit(op::JumpTruthy { src, expect, target: label.target() });
                }
            },
        }
        self.release(mark);
        Ok(())
    }

    fn logical_branch(&mut self, node: NodeId, op: LogicalOp, expect: bool, label: Label) -> Compiled {
        // Any operand with this truthiness decides the whole chain.
        let decisive = op == LogicalOp::Or;
        let (base, fall_through) = (self.spine.len(), self.label());
        self.push_logical_operands(node, op)?;
        while self.spine.len() > base
            && let Some(operand) = self.spine.pop()
        {
            if self.spine.len() == base || expect == decisive {
                self.branch(operand, expect, label)?;
            } else {
                self.branch(operand, decisive, fall_through)?;
            }
        }
        self.bind(fall_through);
        Ok(())
    }

    #[inline(never)]
    fn comparison_branch(
        &mut self,
        node: NodeId,
        mut comparison: Comparison,
        (mut left, mut right): (NodeId, NodeId),
        expect: bool,
        label: Label,
    ) -> Compiled {
        let is_literal = matches!(self.ast.node(left), Node::Null | Node::String(_));
        if is_literal || self.is_known_undefined(left) || self.known_number(left).is_some() {
            (left, right, comparison) = (right, left, comparison.with_operands_swapped());
        }
        if let Node::Unary { op: UnaryOp::Typeof, operand } = self.ast.node(left)
            && let Some(type_name) = self.known_type_name(right).filter(|_| comparison.is_equality())
        {
            let src = self.typeof_operand(operand)?;
            self.emit(op::JumpTypeOf { src, type_name, expect, target: label.target() });
            return Ok(());
        }
        let lhs = self.operand(left, right)?;
        self.compare_with(node, comparison, lhs, right, expect, label)
    }

    /// Jumps to `label` if comparing `lhs` with the value of `right` gives `expect`.
    pub(super) fn compare_with(
        &mut self,
        node: NodeId,
        comparison: Comparison,
        lhs: Reg,
        right: NodeId,
        expect: bool,
        label: Label,
    ) -> Compiled {
        let (src, target) = (lhs, label.target());
        let (is_null, is_undefined) =
            (matches!(self.ast.node(right), Node::Null), self.is_known_undefined(right));
        let instruction = match comparison {
            Comparison::Equal if is_null || is_undefined => {
                op::JumpLooselyNull { src, expect, target }.into()
            }
            Comparison::StrictEqual if is_null => op::JumpNull { src, expect, target }.into(),
            Comparison::StrictEqual if is_undefined => op::JumpUndefined { src, expect, target }.into(),
            _ => match self.known_int32(right) {
                Some(rhs) => comparison.jump_with_immediate(lhs, rhs, expect, label),
                None => comparison.jump(lhs, self.value(right)?, expect, label),
            },
        };
        if comparison != Comparison::StrictEqual {
            self.at(node);
        }
        self.code.emit(instruction.bytes());
        Ok(())
    }

    fn known_type_name(&self, node: NodeId) -> Option<TypeName> {
        let Node::String(text) = self.ast.node(node) else { return None };
        const TYPE_NAMES: [(&str, TypeName); 8] = [
            ("undefined", TypeName::Undefined),
            ("object", TypeName::Object),
            ("boolean", TypeName::Boolean),
            ("number", TypeName::Number),
            ("string", TypeName::String),
            ("symbol", TypeName::Symbol),
            ("bigint", TypeName::BigInt),
            ("function", TypeName::Function),
        ];
        TYPE_NAMES
            .iter()
            .find(|(name, _)| name.as_bytes() == self.names.text(text))
            .map(|&(_, type_name)| type_name)
    }
}
