//! Unary, binary and logical operators, for their values.

use ferrite_js_syntax::ast::{BinaryOp, LogicalOp, Node, NodeId, UnaryOp};

use super::assembler::Label;
use super::variables::IfMissing;
use super::{Compiled, Compiler, Mark};
use crate::{Encoded, Reg, opcodes as op};

/// The form of an operator whose right operand is an int32, if it has one.
fn with_immediate(op: BinaryOp, lhs: Reg, rhs: i32, dst: Reg) -> Option<Encoded> {
    Some(match op {
        BinaryOp::Add => op::AddInt { lhs, rhs, dst }.into(),
        BinaryOp::Subtract => op::SubInt { lhs, rhs, dst }.into(),
        BinaryOp::Multiply => op::MulInt { lhs, rhs, dst }.into(),
        BinaryOp::Divide => op::DivInt { lhs, rhs, dst }.into(),
        BinaryOp::Remainder => op::RemInt { lhs, rhs, dst }.into(),
        BinaryOp::BitAnd => op::BitAndInt { lhs, rhs, dst }.into(),
        BinaryOp::BitOr => op::BitOrInt { lhs, rhs, dst }.into(),
        BinaryOp::BitXor => op::BitXorInt { lhs, rhs, dst }.into(),
        BinaryOp::ShiftLeft => op::ShlInt { lhs, rhs, dst }.into(),
        BinaryOp::ShiftRight => op::ShrInt { lhs, rhs, dst }.into(),
        BinaryOp::ShiftRightUnsigned => op::UShrInt { lhs, rhs, dst }.into(),
        _ => return None,
    })
}

fn is_commutative(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Multiply | BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor)
}

impl Compiler<'_, '_, '_> {
    /// A binary operator, and without recursion those that are its left operand, and theirs.
    #[inline(never)]
    pub(super) fn binary(&mut self, node: NodeId, dst: Option<Reg>) -> Compiled<Reg> {
        let (mark, base) = (self.mark(), self.spine.len());
        let mut first = node;
        while let Node::Binary { left, .. } = self.ast.node(first)
            && self.known_number(first).is_none()
        {
            self.spine.push(first)?;
            first = left;
        }
        if self.spine.len() == base {
            return Ok(self.load_number(self.known_number(node).unwrap_or(f64::NAN), dst));
        }
        let mut so_far = None;
        while self.spine.len() > base
            && let Some(link) = self.spine.pop()
            && let Node::Binary { op, mut left, mut right } = self.ast.node(link)
        {
            let dst = dst.filter(|_| link == node);
            if let Node::PrivateName(name) = self.ast.node(left) {
                so_far = Some(self.has_private(link, name, right, dst)?);
                continue;
            }
            if is_commutative(op) && so_far.is_none() && self.known_int32(left).is_some() {
                (left, right) = (right, left);
            }
            let lhs = so_far.map_or_else(|| self.operand(left, right), Ok)?;
            so_far = Some(self.operate(link, op, lhs, right, mark, dst)?);
        }
        Ok(so_far.expect("the chain has at least one link"))
    }

    /// Evaluates `right`, releases the temporaries above `mark`, and emits `lhs op right`.
    pub(super) fn operate(
        &mut self,
        node: NodeId,
        op: BinaryOp,
        lhs: Reg,
        right: NodeId,
        mark: Mark,
        dst: Option<Reg>,
    ) -> Compiled<Reg> {
        let immediate = self.known_int32(right).filter(|&rhs| with_immediate(op, lhs, rhs, lhs).is_some());
        let rhs = if immediate.is_some() { lhs } else { self.value(right)? };
        self.release(mark);
        let dst = self.destination(dst);
        self.at(node);
        self.emit_operator(op, lhs, rhs, immediate, dst);
        Ok(dst)
    }

    #[inline(never)]
    fn emit_operator(&mut self, op: BinaryOp, lhs: Reg, rhs: Reg, immediate: Option<i32>, dst: Reg) {
        if let Some(instruction) = immediate.and_then(|rhs| with_immediate(op, lhs, rhs, dst)) {
            return self.code.emit(instruction.bytes());
        }
        let instruction: Encoded = match op {
            BinaryOp::Add => op::Add { lhs, rhs, dst }.into(),
            BinaryOp::Subtract => op::Sub { lhs, rhs, dst }.into(),
            BinaryOp::Multiply => op::Mul { lhs, rhs, dst }.into(),
            BinaryOp::Divide => op::Div { lhs, rhs, dst }.into(),
            BinaryOp::Remainder => op::Rem { lhs, rhs, dst }.into(),
            BinaryOp::Exponent => op::Pow { lhs, rhs, dst }.into(),
            BinaryOp::ShiftLeft => op::Shl { lhs, rhs, dst }.into(),
            BinaryOp::ShiftRight => op::Shr { lhs, rhs, dst }.into(),
            BinaryOp::ShiftRightUnsigned => op::UShr { lhs, rhs, dst }.into(),
            BinaryOp::BitAnd => op::BitAnd { lhs, rhs, dst }.into(),
            BinaryOp::BitOr => op::BitOr { lhs, rhs, dst }.into(),
            BinaryOp::BitXor => op::BitXor { lhs, rhs, dst }.into(),
            BinaryOp::Equal | BinaryOp::NotEqual => {
                op::Equal { lhs, rhs, expect: op == BinaryOp::Equal, dst }.into()
            }
            BinaryOp::StrictEqual | BinaryOp::StrictNotEqual => {
                op::StrictEqual { lhs, rhs, expect: op == BinaryOp::StrictEqual, dst }.into()
            }
            BinaryOp::Less => op::Less { lhs, rhs, dst }.into(),
            BinaryOp::LessEqual => op::LessEqual { lhs, rhs, dst }.into(),
            BinaryOp::Greater => op::Greater { lhs, rhs, dst }.into(),
            BinaryOp::GreaterEqual => op::GreaterEqual { lhs, rhs, dst }.into(),
            BinaryOp::In => op::In { key: lhs, object: rhs, dst }.into(),
            BinaryOp::Instanceof => {
                op::InstanceOf { value: lhs, constructor: rhs, cache: self.cache(), dst }.into()
            }
        };
        self.code.emit(instruction.bytes());
    }

    /// Pushes the operands of a chain of one logical operator on the spine, so that they pop in order.
    pub(super) fn push_logical_operands(&mut self, mut node: NodeId, chain_op: LogicalOp) -> Compiled {
        while let Node::Logical { op, left, right } = self.ast.node(node)
            && op == chain_op
        {
            self.spine.push(right)?;
            node = left;
        }
        Ok(self.spine.push(node)?)
    }

    #[inline(never)]
    pub(super) fn logical(&mut self, node: NodeId, op: LogicalOp, dst: Option<Reg>) -> Compiled<Reg> {
        // `x = x || fallback` need not copy `x` out and back.
        if let Node::Logical { left, right, .. } = self.ast.node(node)
            && let Some(variable) = self.target_register(left).filter(|&register| dst == Some(register))
        {
            let end = self.label();
            self.value_into(left, variable)?;
            self.short_circuit(op, variable, end);
            self.value_into(right, variable)?;
            self.bind(end);
            return Ok(variable);
        }
        let (result, end, base) = (self.workspace(dst), self.label(), self.spine.len());
        self.push_logical_operands(node, op)?;
        while self.spine.len() > base
            && let Some(operand) = self.spine.pop()
        {
            self.value_into(operand, result)?;
            if self.spine.len() > base {
                self.short_circuit(op, result, end);
            }
        }
        self.bind(end);
        Ok(self.deliver(result, dst))
    }

    /// Jumps if `src`, as the left operand of `op`, is the result.
    pub(super) fn short_circuit(&mut self, op: LogicalOp, src: Reg, label: Label) {
        let target = label.target();
        match op {
            LogicalOp::Coalesce => self.emit(op::JumpNullish { src, expect: false, target }),
            _ => self.emit(op::JumpTruthy { src, expect: op == LogicalOp::Or, target }),
        }
    }

    /// The operand of `typeof`, which may be a name that is not declared.
    pub(super) fn typeof_operand(&mut self, operand: NodeId) -> Compiled<Reg> {
        let Node::Identifier(name) = self.ast.node(operand) else { return self.value(operand) };
        self.at(operand);
        self.load_name(name, IfMissing::Undefined, None)
    }

    #[inline(never)]
    pub(super) fn unary(
        &mut self,
        node: NodeId,
        op: UnaryOp,
        operand: NodeId,
        dst: Option<Reg>,
    ) -> Compiled<Reg> {
        if let Some(number) = self.known_number(node) {
            return Ok(self.load_number(number, dst));
        }
        if let (UnaryOp::Not, Some(truth)) = (op, self.known_truth(operand)) {
            let dst = self.destination(dst);
            self.emit(op::LoadBool { value: !truth, dst });
            return Ok(dst);
        }
        let mark = self.mark();
        let src = match op {
            UnaryOp::Void => return self.effect(operand).map(|()| self.load_undefined(dst)),
            UnaryOp::Delete => {
                let dst = self.destination(dst);
                return self.delete(operand, dst).map(|()| dst);
            }
            UnaryOp::Typeof => self.typeof_operand(operand)?,
            _ => self.value(operand)?,
        };
        self.release(mark);
        let dst = self.destination(dst);
        self.at(node);
        match op {
            UnaryOp::Minus => self.emit(op::Negate { src, dst }),
            UnaryOp::Plus => self.emit(op::ToNumber { src, dst }),
            UnaryOp::BitNot => self.emit(op::BitNot { src, dst }),
            UnaryOp::Not => self.emit(op::Not { src, dst }),
            _ => self.emit(op::TypeOf { src, dst }),
        }
        Ok(dst)
    }
}
