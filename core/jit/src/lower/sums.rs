//! Sums of which only the low 32 bits are kept, as in hashes and checksums.
//!
//! One term that has outgrown an int32 makes every addition one of doubles. If that term is guarded to be whole and
//! not too large, those are all exact, and so wrapping additions give the same bits.

use ferrite_js_mir::{BinaryOp, Comparison, UnaryOp};

use super::{Lowering, Operand};
use crate::ir::{Node, Op, Test};

const MAX_TERMS: usize = 8;
/// A term has at most this many bits, with its sign. So many of them add up to under 2^53.
const TERM_BITS: u32 = 48;

#[derive(Clone, Copy)]
enum Term {
    Word(Node),
    Double(Node),
}

/// Each is added or subtracted.
type Terms = heapless::Vec<(BinaryOp, Term), MAX_TERMS>;

impl Lowering<'_, '_> {
    /// ToInt32 of a sum of mostly int32s, unless it has been seen with a fraction. Without a double, a pass does this.
    pub(super) fn wrap_sum(&mut self, sum: Operand, has_fraction: bool) -> Option<Node> {
        let may_speculate = self.is_optimizing() && !has_fraction && !self.current.failure.has_fallback;
        let mut terms = Terms::new();
        self.collect_terms(self.state[sum].double.filter(|_| may_speculate)?, false, MAX_TERMS, &mut terms)?;
        let doubles = terms.iter().filter(|(_, term)| matches!(term, Term::Double(_))).count();
        if doubles == 0 || terms.len() < 3 || 2 * doubles > terms.len() {
            return None;
        }
        let mut total = self.word(0);
        for (op, term) in terms {
            let word = match term {
                Term::Word(word) => word,
                Term::Double(number) => self.require_whole(number),
            };
            let is_first = op == BinaryOp::Add && self.graph.bits(total) == Some(0);
            total = if is_first { word } else { self.push(Op::Binary(op, total, word)) };
        }
        Some(total)
    }

    fn collect_terms(&self, node: Node, is_negated: bool, depth: usize, terms: &mut Terms) -> Option<()> {
        let term = match self.graph[node] {
            Op::Binary(op @ (BinaryOp::FloatAdd | BinaryOp::FloatSub), left, right) => {
                let depth = depth.checked_sub(1)?;
                self.collect_terms(left, is_negated, depth, terms)?;
                return self.collect_terms(right, is_negated != (op == BinaryOp::FloatSub), depth, terms);
            }
            Op::IntToDouble(word) | Op::UintToDouble(word) => Term::Word(word),
            Op::Binary(..) | Op::Unary(..) | Op::CallPure(..) | Op::Const(..) => return None,
            _ => Term::Double(node),
        };
        terms.push((if is_negated { BinaryOp::Sub } else { BinaryOp::Add }, term)).ok()
    }

    /// The low 32 bits of a double that is guarded to be a whole term.
    fn require_whole(&mut self, number: Node) -> Node {
        let spare = self.word(u64::BITS - TERM_BITS);
        let whole = self.push(Op::Unary(UnaryOp::Truncate, number));
        let raised = self.push(Op::Binary(BinaryOp::Shl, whole, spare));
        let kept = self.push(Op::Binary(BinaryOp::Sar, raised, spare));
        let back = self.push(Op::Unary(UnaryOp::IntToFloat, kept));
        self.guard(Test(Comparison::FloatEqual, back, number));
        self.push(Op::Payload(whole))
    }
}
