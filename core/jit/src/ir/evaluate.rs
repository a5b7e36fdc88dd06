//! Deciding a test from its operands alone.

use ferrite_js_mir::Comparison;
use ferrite_js_vm::Tag;

use super::{Graph, Node, Op, Test, Type};

/// The least and the greatest that a node can be, as an unsigned number.
fn unsigned_bounds(graph: &Graph, node: Node) -> Option<(u64, u64)> {
    match graph[node] {
        Op::Const(_, bits, _) => Some((bits, bits)),
        Op::TagOf(value) => match graph[value] {
            Op::BoxDouble(_) => Some((0, Tag::Int as u64 - 1)),
            Op::BoxNumber(_) => Some((0, Tag::Int as u64)),
            _ => None,
        },
        _ => None,
    }
}

/// The outcome of a test, if its operands decide it.
pub fn evaluate(graph: &Graph, Test(comparison, left, right): Test) -> Option<bool> {
    use Comparison::*;
    let ((least, most), bits) = (unsigned_bounds(graph, left)?, graph.bits(right)?);
    let signed = |bits: u64| {
        if graph.type_of(left) == Some(Type::Word) { i64::from(bits as i32) } else { bits as i64 }
    };
    let float = f64::from_bits;
    let outcome = |comparison| match comparison {
        Equal if bits < least || bits > most => Some(false),
        Below if most < bits || least >= bits => Some(most < bits),
        Above if least > bits || most <= bits => Some(least > bits),
        _ if least != most => None,
        Equal => Some(true),
        Less => Some(signed(least) < signed(bits)),
        Greater => Some(signed(least) > signed(bits)),
        AnyBits => Some(least & bits != 0),
        FloatEqual => Some(float(least) == float(bits)),
        FloatLess => Some(float(least) < float(bits)),
        FloatLessOrEqual => Some(float(least) <= float(bits)),
        FloatGreater => Some(float(least) > float(bits)),
        FloatGreaterOrEqual => Some(float(least) >= float(bits)),
        _ => None,
    };
    outcome(comparison).or_else(|| outcome(comparison.negated()).map(|truth| !truth))
}
