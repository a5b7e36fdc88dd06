//! Rules that make one operation simpler, from the operations that define its operands.

use ferrite_js_mir::{BinaryOp, CheckedOp, Comparison, UnaryOp};
use ferrite_js_vm::convert::to_int32;
use ferrite_js_vm::{Tag, Value};

use crate::ir::{Graph, Node, Op, Origin, Test, Type};

pub enum Folded {
    Same,
    Node(Node),
    Op(Op),
}

/// The int32 that a double is, if it is known to be one.
fn as_int(graph: &mut Graph, double: Node) -> Option<Node> {
    match graph[double] {
        Op::IntToDouble(int) => Some(int),
        Op::Const(_, bits, origin) => {
            let int = Value::number(f64::from_bits(bits)).as_int()?;
            Some(graph.constant(Type::Word, u64::from(int as u32), origin))
        }
        _ => None,
    }
}

/// A simpler test with the same outcome.
pub fn simplify_test(graph: &mut Graph, test: Test) -> Test {
    use Comparison::*;
    let Test(comparison, left, right) = test;
    if let (Op::SetIf(inner), Equal | NotEqual, Some(0)) = (graph[left], comparison, graph.bits(right)) {
        return inner.holds_if(comparison == NotEqual);
    }
    if let (Op::Binary(BinaryOp::And, word, mask), Equal | NotEqual, Some(0)) =
        (graph[left], comparison, graph.bits(right))
    {
        return Test(NoBits, word, mask).holds_if(comparison == Equal);
    }
    let on_ints = match comparison {
        FloatEqual => Equal,
        FloatNotEqual => NotEqual,
        FloatLess | FloatNotGreaterOrEqual => Less,
        FloatLessOrEqual | FloatNotGreater => LessOrEqual,
        FloatGreater | FloatNotLessOrEqual => Greater,
        FloatGreaterOrEqual | FloatNotLess => GreaterOrEqual,
        _ => return test,
    };
    as_int(graph, left).zip(as_int(graph, right)).map_or(test, |(left, right)| Test(on_ints, left, right))
}

fn on_words(op: BinaryOp, left: u32, right: u32) -> Option<u32> {
    Some(match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Sub => left.wrapping_sub(right),
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::Shl => left.wrapping_shl(right),
        BinaryOp::Shr => left.wrapping_shr(right),
        BinaryOp::Sar => (left as i32).wrapping_shr(right) as u32,
        _ => return None,
    })
}

/// `is_last` says that no rule will get another chance.
pub fn fold(graph: &mut Graph, op: Op, is_last: bool) -> Folded {
    let (mut first, mut origin) = (None, Origin::Engine);
    { op }.for_each_operand(|&mut node| {
        first.get_or_insert(graph[node]);
        if let Op::Const(.., chosen_by) = graph[node] {
            origin = origin.max(chosen_by);
        }
    });
    let constant = |ty, bits| Folded::Op(Op::Const(ty, bits, origin));
    let word = |word: u32| constant(Type::Word, word.into());
    let Some(operand) = first else { return Folded::Same };
    match (op, operand) {
        (Op::TagOf(_), Op::Box(tag, _)) => Folded::Node(graph.word(tag as u32)),
        (Op::TagOf(_), Op::Const(_, bits, _)) => word((bits >> 32) as u32),
        (Op::Payload(_), Op::Const(_, bits, _)) => word(bits as u32),
        (Op::Box(tag, _), Op::Const(_, bits, _)) => constant(Type::Tagged, (tag as u64) << 32 | bits),
        (Op::BoxDouble(_), Op::Const(_, bits, _)) => constant(Type::Tagged, bits),
        (Op::BoxNumber(_), Op::Const(_, bits, _)) => {
            constant(Type::Tagged, Value::number(f64::from_bits(bits)).bits())
        }
        (Op::IntToDouble(_), Op::Const(_, bits, _)) => {
            constant(Type::Double, f64::from(bits as i32).to_bits())
        }
        (Op::UnboxDouble(_) | Op::NumberToDouble(_), Op::Const(_, bits, _)) => {
            let is_int = bits >> 32 == Tag::Int as u64;
            constant(Type::Double, if is_int { f64::from(bits as i32).to_bits() } else { bits })
        }
        (Op::Payload(_), Op::Box(_, inner))
        | (Op::BoxDouble(_), Op::UnboxDouble(inner))
        | (Op::UnboxDouble(_) | Op::NumberToDouble(_), Op::BoxDouble(inner) | Op::BoxNumber(inner)) => {
            Folded::Node(inner)
        }
        (Op::NumberToDouble(_), Op::Box(Tag::Int, int)) => Folded::Op(Op::IntToDouble(int)),
        (Op::BoxNumber(_), Op::IntToDouble(int)) => Folded::Op(Op::Box(Tag::Int, int)),
        (Op::Truncate(_), Op::Const(_, bits, _)) => word(to_int32(f64::from_bits(bits)) as u32),
        (Op::Truncate(_), Op::Binary(BinaryOp::FloatDiv, left, right)) => {
            let ints = as_int(graph, left).zip(as_int(graph, right));
            let quotient =
                ints.filter(|&(_, divisor)| graph.bits(divisor).is_some_and(|bits| bits as i32 > 0));
            quotient.map_or(Folded::Same, |(left, right)| Folded::Op(Op::Binary(BinaryOp::Div, left, right)))
        }
        // A quotient of an int32 is left for the rule above.
        (Op::Binary(BinaryOp::FloatDiv, left, right), _)
            if is_last || !matches!(operand, Op::IntToDouble(_)) =>
        {
            // Multiplying by the reciprocal of a power of two is exact, and much quicker.
            let divisor = graph.bits(right).filter(|bits| bits << 12 == 0).map(f64::from_bits);
            let Some(reciprocal) = divisor.map(f64::recip).filter(|reciprocal| reciprocal.is_normal()) else {
                return Folded::Same;
            };
            Folded::Op(Op::Binary(
                BinaryOp::FloatMul,
                left,
                graph.constant(Type::Double, reciprocal.to_bits(), origin),
            ))
        }
        // Every NaN is the canonical one or its negative, so a change of sign cannot make a tag.
        (Op::Binary(BinaryOp::FloatMul, left, right), _) => {
            match [left, right].map(|node| graph.bits(node).map(f64::from_bits)) {
                [_, Some(1.0)] => Folded::Node(left),
                [Some(1.0), _] => Folded::Node(right),
                [_, Some(-1.0)] if is_last => Folded::Op(Op::Unary(UnaryOp::FloatNeg, left)),
                _ => Folded::Same,
            }
        }
        (Op::Binary(op, left, right), _) if graph.type_of(left) == Some(Type::Word) => {
            let is_identity = |bits| bits == 0 && on_words(op, 5, 0) == Some(5);
            match (graph.bits(left), graph.bits(right)) {
                (Some(left), Some(right)) => {
                    on_words(op, left as u32, right as u32).map_or(Folded::Same, word)
                }
                (_, Some(bits)) if is_identity(bits) => Folded::Node(left),
                _ => Folded::Same,
            }
        }
        (Op::Checked(CheckedOp::Add, _, right, _), Op::Const(_, 0, _)) => Folded::Node(right),
        (Op::Checked(op, _, right, _), Op::Const(_, left, _)) => {
            let (left, right) = (left as i32, graph.bits(right).map(|bits| bits as i32));
            let result = right.and_then(|right| match op {
                CheckedOp::Add => left.checked_add(right),
                CheckedOp::Sub => left.checked_sub(right),
                _ => left.checked_mul(right),
            });
            result.map_or(Folded::Same, |int| word(int as u32))
        }
        (Op::Unary(UnaryOp::SignExtend, _), Op::Const(_, bits, _)) => {
            constant(Type::Tagged, i64::from(bits as i32) as u64)
        }
        _ => Folded::Same,
    }
}

/// A whole number, as arithmetic on int32s.
pub enum Whole {
    Word(Node),
    Binary(BinaryOp, Node, Node),
}

/// What a node is made of, if it is a sum or a product of whole numbers.
pub fn decompose(graph: &mut Graph, node: Node) -> Option<Whole> {
    Some(match graph[node] {
        Op::IntToDouble(int) => return decompose(graph, int),
        Op::UintToDouble(int) => Whole::Word(int),
        Op::Binary(BinaryOp::FloatAdd, left, right) | Op::Checked(CheckedOp::Add, left, right, _) => {
            Whole::Binary(BinaryOp::Add, left, right)
        }
        Op::Binary(BinaryOp::FloatSub, left, right) | Op::Checked(CheckedOp::Sub, left, right, _) => {
            Whole::Binary(BinaryOp::Sub, left, right)
        }
        Op::Binary(BinaryOp::FloatMul, left, right) => Whole::Binary(BinaryOp::Mul, left, right),
        _ if graph.type_of(node) == Some(Type::Word) => Whole::Word(node),
        _ => Whole::Word(as_int(graph, node)?),
    })
}

/// How many bits a whole number's magnitude needs at most, if doubles compute it exactly. Then its low 32
/// bits can be had by wrapping arithmetic.
pub fn exact_bits(graph: &mut Graph, node: Node, budget: &mut u32) -> Option<u32> {
    *budget = budget.checked_sub(1)?;
    let bits = match decompose(graph, node)? {
        Whole::Word(int) if matches!(graph[node], Op::UintToDouble(_)) || graph.bits(int).is_none() => 32,
        Whole::Word(int) => 32 - (graph.bits(int)? as i32).unsigned_abs().leading_zeros(),
        Whole::Binary(BinaryOp::Mul, left, right) => {
            exact_bits(graph, left, budget)? + exact_bits(graph, right, budget)?
        }
        Whole::Binary(_, left, right) => {
            exact_bits(graph, left, budget)?.max(exact_bits(graph, right, budget)?) + 1
        }
    };
    (bits <= f64::MANTISSA_DIGITS).then_some(bits)
}
