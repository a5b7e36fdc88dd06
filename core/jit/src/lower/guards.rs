//! Guards, and how what was seen meets what is known.

use ferrite_js_mir::{BinaryOp, CheckedOp, Comparison, UnaryOp};
use ferrite_js_vm::{Tag, Value};

use super::{Lowering, Operand, Unlowered};
use crate::feedback::Operands;
use crate::ir::{Graph, Node, Op, Terminator, Test, evaluate};
use crate::leaves::Leaf;
use crate::types::Types;

/// The result of a test.
#[derive(Clone, Copy)]
pub enum Outcome {
    Known(bool),
    Tested(Test),
}

impl Outcome {
    pub fn of(graph: &Graph, test: Test) -> Self {
        evaluate(graph, test).map_or(Self::Tested(test), Self::Known)
    }

    pub fn holds_if(self, expect: bool) -> Self {
        match self {
            Self::Known(truth) => Self::Known(truth == expect),
            Self::Tested(test) => Self::Tested(test.holds_if(expect)),
        }
    }
}

impl<'s> Lowering<'_, 's> {
    /// Goes on only if the test holds.
    pub(super) fn guard(&mut self, test: Test) {
        if !self.current.failure.has_next_case {
            return self.guard_or_leave(test);
        }
        let (passed, failed) = (
            self.graph.new_block(),
            self.current.failure.next_block.unwrap_or_else(|| self.graph.new_block()),
        );
        self.graph.finish(self.block, Terminator::Branch(test, passed, failed));
        (self.block, self.current.failure.next_block) = (passed, Some(failed));
    }

    fn guard_or_leave(&mut self, test: Test) {
        let exit = self.failure_exit();
        self.push(Op::Guard(test, exit));
    }

    /// Guards a comparison of a word with a constant.
    pub(super) fn require(&mut self, word: Node, comparison: Comparison, constant: u32) {
        let test = self.test(comparison, word, constant);
        self.guard(test);
    }

    /// As `require`, for a word that may be a constant.
    pub(super) fn require_known(
        &mut self,
        word: Node,
        comparison: Comparison,
        constant: u32,
    ) -> Result<(), Unlowered> {
        let test = self.test(comparison, word, constant);
        self.require_outcome(Outcome::of(&self.graph, test))
    }

    pub(super) fn require_outcome(&mut self, outcome: Outcome) -> Result<(), Unlowered> {
        match outcome {
            Outcome::Known(true) => {}
            Outcome::Known(false) => return Err(Unlowered::Impossible),
            Outcome::Tested(test) => self.guard(test),
        }
        Ok(())
    }

    /// Int32 arithmetic that does not overflow, and for a product does not give -0.
    pub(super) fn checked(&mut self, op: CheckedOp, left: Node, right: Node) -> Node {
        if !self.current.failure.has_fallback {
            let exit = self.failure_exit();
            let result = self.push(Op::Checked(op, left, right, exit));
            let is_positive = |node| self.graph.bits(node).is_some_and(|bits| bits as i32 > 0);
            if op == CheckedOp::Mul
                && !is_positive(left)
                && !is_positive(right)
                && self.may_show_sign_of_zero()
            {
                self.push(Op::CheckSign { product: result, factors: [left, right], exit });
            }
            return result;
        }
        let [wide_left, wide_right] =
            [left, right].map(|word| self.push(Op::Unary(UnaryOp::SignExtend, word)));
        let wide = self.push(Op::Binary(op.wrapping(), wide_left, wide_right));
        let result = self.push(Op::Payload(wide));
        let back = self.push(Op::Unary(UnaryOp::SignExtend, result));
        self.guard(Test(Comparison::Equal, back, wide));
        if op == CheckedOp::Mul {
            let (signs, zero) = (self.push(Op::Binary(BinaryOp::Or, left, right)), self.word(0));
            let sign = self.push(Op::Select(Test(Comparison::Equal, result, zero), signs, zero));
            self.require(sign, Comparison::GreaterOrEqual, 0);
        }
        result
    }

    /// Calls a leaf, and guards that it did its work.
    pub(super) fn leaf(&mut self, leaf: Leaf, given: &[Node], types: Types) -> Operand {
        let mut arguments = [self.word(0); 3];
        arguments[..given.len()].copy_from_slice(given);
        self.finish_leaf(Op::Leaf(leaf, arguments), types)
    }

    pub(super) fn finish_leaf(&mut self, call: Op, types: Types) -> Operand {
        // The exit is of the state before the leaf has had any effect on it.
        if !self.current.failure.has_next_case {
            self.failure_exit();
        }
        let result = self.push(call);
        let tag = self.push(Op::TagOf(result));
        self.require(tag, Comparison::NotEqual, Tag::Exit as u32);
        self.of_tagged(result, types)
    }

    pub(super) fn ensure(&mut self, test: Test, leaf: Leaf, arguments: [Node; 2]) {
        let exit = self.bail_exit();
        self.push(Op::Ensure { test, leaf, arguments, exit });
    }

    /// The types that an operand is expected to have here.
    pub(super) fn narrow(&self, operand: Operand, seen: Types) -> Result<Types, Unlowered> {
        let known = self.state[operand].types;
        match known & seen {
            _ if seen == Types::ANY || known.tag().is_some() || known == Types::DOUBLE => Ok(known),
            both if !both.is_empty() => Ok(both),
            _ => Err(Unlowered::Impossible),
        }
    }

    pub(super) fn narrow_both(
        &self,
        [left, right]: [Operand; 2],
        seen: Operands,
    ) -> Result<[Types; 2], Unlowered> {
        Ok([self.narrow(left, seen.left)?, self.narrow(right, seen.right)?])
    }

    /// Whether it has one of `types`, which are a run of high halves.
    pub(super) fn has_types(&mut self, operand: Operand, types: Types) -> Outcome {
        let known = self.state[operand].types;
        if known.is_within(types) || !known.intersects(types) {
            return Outcome::Known(known.is_within(types));
        }
        let ((first, last), tag) = (types.high_halves().expect("the types are a run"), self.tag(operand));
        Outcome::Tested(match first {
            0 => self.test(Comparison::Below, tag, last + 1),
            _ if first == last => self.test(Comparison::Equal, tag, first),
            _ => {
                let distance = self.binary(BinaryOp::Sub, tag, first);
                self.test(Comparison::BelowOrEqual, distance, last - first)
            }
        })
    }

    pub fn guard_types(&mut self, operand: Operand, types: Types) -> Result<(), Unlowered> {
        if !self.state[operand].types.is_within(types) {
            types.high_halves().ok_or(Unlowered::Generic)?;
            let outcome = self.has_types(operand, types);
            self.require_outcome(outcome)?;
            self.refine(operand, types);
        }
        Ok(())
    }

    /// Guards that it has the types that were seen, and gives those.
    pub(super) fn specialize_types(&mut self, operand: Operand, seen: Types) -> Result<Types, Unlowered> {
        let types = self.narrow(operand, seen)?;
        if types.tag().is_none() && !types.is_within(Types::NUMBER) {
            return Err(Unlowered::Generic);
        }
        self.guard_types(operand, types).map(|()| types)
    }

    /// The low half of an operand that is guarded to have this tag.
    pub(super) fn expect(&mut self, operand: Operand, types: Types) -> Result<Node, Unlowered> {
        self.guard_types(operand, types)?;
        Ok(self.payload(operand))
    }

    /// As `expect`, for an instruction's first operand. Cases that all need an object share one test of that.
    pub(super) fn expect_object(&mut self, operand: Operand) -> Result<Node, Unlowered> {
        let has_next_case = self.current.failure.has_next_case;
        self.current.failure.has_next_case &= !self.current.failure.needs_object;
        let object = self.expect(operand, Types::OBJECT);
        self.current.failure.has_next_case = has_next_case;
        object
    }

    pub(super) fn require_initialized(&mut self, value: Operand) -> Result<(), Unlowered> {
        match self.has_types(value, Types::EMPTY) {
            Outcome::Known(true) => return Err(Unlowered::Generic),
            outcome => self.require_outcome(outcome.holds_if(false))?,
        }
        self.state[value].types.remove(Types::EMPTY);
        Ok(())
    }

    /// Guards that a reference is `expected`.
    pub fn pin(&mut self, operand: Operand, expected: Value<'s>) -> Result<(), Unlowered> {
        if self.state[operand].object.is_some()
            || self.state[operand].constant.is_some_and(|known| known != expected)
        {
            return Err(Unlowered::Impossible);
        } else if self.state[operand].constant.is_none() {
            let (actual, cell) = (self.expect(operand, Types::of(expected))?, self.embed(expected));
            self.guard(Test(Comparison::Equal, actual, cell));
            self.state[operand].constant = Some(expected);
        }
        Ok(())
    }

    /// The value of an operand that is a constant, or is guarded to be the one that was seen.
    pub(super) fn exact(
        &mut self,
        operand: Operand,
        seen: Option<impl Into<Value<'s>>>,
    ) -> Result<Value<'s>, Unlowered> {
        let expected = self.state[operand].constant.or(seen.map(Into::into)).ok_or(Unlowered::Generic)?;
        self.pin(operand, expected).map(|()| expected)
    }

    /// The value of an operand that is expected to have `types`, all of which are numbers.
    pub(super) fn number(&mut self, operand: Operand, types: Types) -> Result<Node, Unlowered> {
        if !types.is_within(Types::NUMBER) {
            return Err(Unlowered::Generic);
        } else if !self.state[operand].types.is_within(Types::NUMBER) {
            self.guard_types(operand, types)?;
        }
        Ok(self.double(operand))
    }

    /// An operand that is guarded to be an int32.
    pub(super) fn int(&mut self, operand: Operand) -> Result<Node, Unlowered> {
        let facts = self.state[operand];
        let Some(number) = facts.double.filter(|_| facts.types == Types::NUMBER && facts.tagged.is_none())
        else {
            return self.expect(operand, Types::INT);
        };
        Ok(self.exact_int(number))
    }

    /// A double that is guarded to be an int32, and not negative zero.
    pub(super) fn exact_int(&mut self, number: Node) -> Node {
        let int = self.push(Op::Truncate(number));
        let back = self.push(Op::IntToDouble(int));
        let [back, bits] = [back, number].map(|double| self.push(Op::BoxDouble(double)));
        self.guard(Test(Comparison::Equal, back, bits));
        int
    }

    /// ToInt32 of an operand that is expected to be a number, or a primitive whose low half is its value.
    pub(super) fn int32(&mut self, operand: Operand, types: Types) -> Result<Node, Unlowered> {
        let is_unboxed = self.state[operand].types == Types::NUMBER && self.state[operand].double.is_some();
        if matches!(types, Types::INT | Types::BOOL | Types::UNDEFINED | Types::NULL) && !is_unboxed {
            return self.expect(operand, types);
        }
        let number = self.number(operand, types)?;
        Ok(self.push(Op::Truncate(number)))
    }

    /// An int32 index, however the number is held.
    pub(super) fn index(&mut self, key: Operand, seen: Types) -> Result<Node, Unlowered> {
        let types = self.narrow(key, seen)?;
        if types == Types::INT {
            return self.int(key);
        }
        let number = self.number(key, types)?;
        let index = self.push(Op::Truncate(number));
        let back = self.push(Op::IntToDouble(index));
        self.guard(Test(Comparison::FloatEqual, back, number));
        Ok(index)
    }
}
