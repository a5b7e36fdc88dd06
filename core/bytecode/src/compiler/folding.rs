//! Expressions whose values are known at compile time.

use ferrite_js_syntax::Name;
use ferrite_js_syntax::ast::{BinaryOp, Node, NodeId, UnaryOp};

use super::Compiler;

/// How deeply nested an expression may be and still be folded. It bounds the cost of trying at each node.
const MAX_DEPTH: u32 = 4;

pub(super) fn exact_int32(value: f64) -> Option<i32> {
    Some(value as i32).filter(|&int| f64::from(int).to_bits() == value.to_bits())
}

/// ToInt32, for the numbers that are small enough for a cast to give it.
fn to_int32(value: f64) -> Option<i32> {
    (value.abs() < i64::MAX as f64).then_some(value as i64 as i32)
}

fn fold(op: BinaryOp, left: f64, right: f64) -> Option<f64> {
    let ints = || to_int32(left).zip(to_int32(right));
    match op {
        BinaryOp::Add => Some(left + right),
        BinaryOp::Subtract => Some(left - right),
        BinaryOp::Multiply => Some(left * right),
        BinaryOp::Divide => Some(left / right),
        BinaryOp::BitAnd => ints().map(|(left, right)| (left & right).into()),
        BinaryOp::BitOr => ints().map(|(left, right)| (left | right).into()),
        BinaryOp::BitXor => ints().map(|(left, right)| (left ^ right).into()),
        BinaryOp::ShiftLeft => ints().map(|(left, right)| left.wrapping_shl(right as u32).into()),
        BinaryOp::ShiftRight => ints().map(|(left, right)| left.wrapping_shr(right as u32).into()),
        BinaryOp::ShiftRightUnsigned => {
            ints().map(|(left, right)| (left as u32).wrapping_shr(right as u32).into())
        }
        _ => None,
    }
    // The bits of a computed NaN depend on the CPU, and a unit must not.
    .filter(|result| !result.is_nan())
}

impl Compiler<'_, '_, '_> {
    pub(super) fn known_number(&self, node: NodeId) -> Option<f64> {
        self.number_within(node, MAX_DEPTH)
    }

    pub(super) fn known_int32(&self, node: NodeId) -> Option<i32> {
        self.known_number(node).and_then(exact_int32)
    }

    fn number_within(&self, node: NodeId, depth: u32) -> Option<f64> {
        let operand = |node| self.number_within(node, depth.checked_sub(1)?);
        match self.ast.node(node) {
            Node::Number(number) => Some(number.value()),
            Node::Unary { op: UnaryOp::Minus, operand: node } => Some(-operand(node)?),
            _ if cfg!(feature = "compact") => None,
            Node::Unary { op: UnaryOp::Plus, operand: node } => operand(node),
            Node::Unary { op: UnaryOp::BitNot, operand: node } => Some((!to_int32(operand(node)?)?).into()),
            Node::Binary { op, left, right } => {
                let right = operand(right)?;
                fold(op, operand(left)?, right)
            }
            _ => None,
        }
    }

    pub(super) fn is_known_undefined(&self, node: NodeId) -> bool {
        match self.ast.node(node) {
            Node::Identifier(name) => self.is_undefined_name(name),
            Node::Unary { op: UnaryOp::Void, operand } => matches!(self.ast.node(operand), Node::Number(_)),
            _ => false,
        }
    }

    pub(super) fn known_truth(&self, node: NodeId) -> Option<bool> {
        match self.ast.node(node) {
            Node::Boolean(value) => Some(value),
            Node::Null => Some(false),
            Node::Number(number) => Some(number.value() != 0.0),
            Node::String(text) => Some(text != Name::EMPTY),
            _ => None,
        }
    }

    /// Whether converting the value of `node` to a property key can run no script.
    pub(super) fn is_known_primitive(&self, node: NodeId) -> bool {
        use Node::{Binary, Number, String, Template, Unary, Update};
        matches!(
            self.ast.node(node),
            Number(_) | String(_) | Template(_) | Unary { .. } | Update { .. } | Binary { .. }
        )
    }
}
