//! Short BigInts, which the optimising tier leaves virtual.
//!
//! One is either 64 bits, or an operation that has not been done yet. The low 64 bits of a sum, a product or a bitwise
//! result depend only on those of the operands. So where the program keeps no more than those, with a mask or with
//! `asUintN`, all of it is machine arithmetic.

use alloc::vec::Vec;

use ferrite_js_mir::{Access, BinaryOp, Comparison, UnaryOp};
use ferrite_js_vm::operators::Operator;
use ferrite_js_vm::{BigInt, Tag, Value};

use super::{Facts, Lowering, Operand, Outcome, Unlowered};
use crate::ir::{Layout, Node, Op, Origin, Test, Type};
use crate::leaves::Leaf;
use crate::regions::Region;
use crate::types::Types;

/// How many operations one virtual BigInt may stand for.
const MAX_OPERATIONS: u32 = 8;

/// What is known of a BigInt's size.
#[derive(Clone, Copy)]
struct Bound {
    /// The most that its magnitude can have.
    bits: u32,
    operations: u32,
}

impl Bound {
    const WORD: Self = Self { bits: u64::BITS, operations: 0 };

    /// Of an operation that may be left undone.
    fn of(operator: Operator, left: Self, right: Self) -> Option<Self> {
        let bits = match operator {
            Operator::Mul | Operator::Shl => left.bits + right.bits.max(u64::BITS),
            _ => left.bits.max(right.bits) + 1,
        };
        let operations = left.operations + right.operations + 1;
        let is_free = left.bits.max(right.bits) <= BigInt::FREE_BITS;
        (is_free && operations <= MAX_OPERATIONS).then_some(Self { bits, operations })
    }
}

/// The operation on the low 64 bits.
fn wrapping(operator: Operator) -> Option<BinaryOp> {
    Some(match operator {
        Operator::Add => BinaryOp::Add,
        Operator::Sub => BinaryOp::Sub,
        Operator::Mul => BinaryOp::Mul,
        Operator::BitAnd => BinaryOp::And,
        Operator::BitOr => BinaryOp::Or,
        Operator::BitXor => BinaryOp::Xor,
        Operator::Shl => BinaryOp::Shl,
        _ => return None,
    })
}

impl<'s> Lowering<'_, 's> {
    fn long(&mut self, bits: u64) -> Node {
        self.graph.constant(Type::Tagged, bits, Origin::Script)
    }

    /// The value of a constant that is not negative and has at most 64 bits.
    fn constant_word(&self, operand: Operand) -> Option<u64> {
        let constant = self.state[operand].constant?.as_bigint().filter(|it| !it.is_negative(self.cx))?;
        let digits = Some(constant.digits(self.cx)).filter(|digits| digits.len() <= 2)?;
        Some(digits.iter().rev().fold(0, |word, &digit| word << 32 | u64::from(digit)))
    }

    /// If all of it is known to fit in 64 bits: whether those are signed.
    pub(super) fn word_signedness(&self, operand: Operand) -> Option<bool> {
        match self.state.object(operand).map(|object| object.layout) {
            Some(Layout::Word { is_signed }) => Some(is_signed),
            _ => self.constant_word(operand).map(|_| false),
        }
    }

    /// Of a virtual BigInt, or of a field of one. Those that are real have been guarded to have at most 64 bits.
    fn bound(&self, operand: Operand) -> Bound {
        match self.state.object(operand) {
            Some(object) if let Layout::Operation(operator) = object.layout => {
                let [left, right] = [0, 1].map(|index| self.bound(object.fields[index]));
                Bound::of(operator, left, right).unwrap_or(Bound::WORD)
            }
            _ => Bound::WORD,
        }
    }

    /// A BigInt that has these 64 bits.
    pub(super) fn of_word(&mut self, word: Node, is_signed: bool) -> Result<Operand, Unlowered> {
        let halves = [Op::Payload(word), Op::TagOf(word)].map(|half| {
            let half = self.push(half);
            self.of_payload(Tag::Int, half)
        });
        self.new_cell(Layout::Word { is_signed }, halves.into())
    }

    /// The low 64 bits of a BigInt, in two's complement.
    pub(super) fn low_word(&mut self, operand: Operand) -> Node {
        if let Some(word) = self.constant_word(operand) {
            return self.long(word);
        }
        match self.state.object(operand).map(|object| (object.layout, object.fields[0], object.fields[1])) {
            Some((Layout::Operation(operator), left, right)) => {
                self.on_low_words(wrapping(operator).expect("only those are left undone"), left, right)
            }
            Some((_, low, high)) => {
                let halves = [low, high].map(|half| self.payload(half));
                self.join_halves(halves)
            }
            None => self.load_low_word(operand),
        }
    }

    fn on_low_words(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Node {
        let (left, mut right) = (self.low_word(left), self.low_word(right));
        if op.is_shift() {
            right = self.push(Op::Payload(right));
        }
        self.push(Op::Binary(op, left, right))
    }

    fn join_halves(&mut self, [low, high]: [Node; 2]) -> Node {
        if let (Op::Payload(word), Op::TagOf(same)) = (self.graph[low], self.graph[high])
            && word == same
        {
            return word;
        }
        let [low, high] = [low, high].map(|half| self.push(Op::Unary(UnaryOp::ZeroExtend, half)));
        let raised = self.binary(BinaryOp::Shl, high, u32::BITS);
        self.push(Op::Binary(BinaryOp::Or, raised, low))
    }

    /// Every cell has room for two digits, whatever its length.
    fn load_low_word(&mut self, operand: Operand) -> Node {
        let (cell, zero) = (self.payload(operand), self.word(0));
        let len = self.field(Access::I32, cell, BigInt::LEN, Region::Immutable);
        let digits = [0, 1].map(|index| {
            let digit = self.field(Access::I32, cell, BigInt::DIGITS + 4 * index, Region::Immutable);
            let is_there = self.test(Comparison::Above, len, index);
            self.push(Op::Select(is_there, digit, zero))
        });
        let (magnitude, long_zero) =
            (self.join_halves(digits), self.graph.constant(Type::Tagged, 0, Origin::Engine));
        let negated = self.push(Op::Binary(BinaryOp::Sub, long_zero, magnitude));
        let sign = self.field(Access::U8, cell, BigInt::IS_NEGATIVE, Region::Immutable);
        self.push(Op::Select(Test(Comparison::Equal, sign, zero), magnitude, negated))
    }

    /// An operation on BigInts. `are_words` says of each whether it was seen with no more than 64 bits.
    pub(super) fn bigint_operate(
        &mut self,
        operator: Operator,
        operands: [Operand; 2],
        are_words: [bool; 2],
    ) -> Result<Operand, Unlowered> {
        operands.iter().try_for_each(|&operand| self.guard_types(operand, Types::BIGINT))?;
        if self.is_optimizing()
            && let Some(result) = self.operate_virtually(operator, operands, are_words)?
        {
            return Ok(result);
        }
        let arguments = self.operation_arguments(operator, &operands);
        Ok(self.leaf(Leaf::BigIntOperate, &arguments, Types::BIGINT))
    }

    fn operation_arguments(&mut self, operator: Operator, operands: &[Operand]) -> [Node; 3] {
        [self.word(operator as u32), self.payload(operands[0]), self.payload(operands[1])]
    }

    fn operate_virtually(
        &mut self,
        operator: Operator,
        operands @ [left, right]: [Operand; 2],
        are_words: [bool; 2],
    ) -> Result<Option<Operand>, Unlowered> {
        let signs = operands.map(|operand| self.word_signedness(operand));
        let is_shift = matches!(operator, Operator::Shl | Operator::Shr);
        let can_bound = |index: usize| {
            let facts = self.state[operands[index]];
            let constant = facts.constant.and_then(Value::as_bigint);
            facts.object.is_some() || constant.map_or(are_words[index], |constant| constant.len(self.cx) <= 2)
        };
        let is_possible = can_bound(0)
            && can_bound(1)
            && (!is_shift || self.constant_word(right).is_some_and(|count| count < u64::BITS.into()))
            && Bound::of(operator, self.bound(left), self.bound(right)).is_some();
        let (op, is_signed) = match (operator, signs) {
            _ if !is_possible => return Ok(None),
            (Operator::Shr, [Some(is_signed), _]) => {
                (if is_signed { BinaryOp::Sar } else { BinaryOp::Shr }, Some(is_signed))
            }
            (Operator::BitAnd, _) if signs.contains(&Some(false)) => (BinaryOp::And, Some(false)),
            _ => match wrapping(operator) {
                Some(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)) if signs[0] == signs[1] => {
                    (op, signs[0])
                }
                Some(op) => (op, None),
                None => return Ok(None),
            },
        };
        for operand in operands {
            if self.state[operand].object.is_none() && self.state[operand].constant.is_none() {
                let cell = self.payload(operand);
                let len = self.field(Access::I32, cell, BigInt::LEN, Region::Immutable);
                self.require(len, Comparison::BelowOrEqual, 2);
            }
        }
        let Some(is_signed) = is_signed else {
            return self.new_cell(Layout::Operation(operator), Vec::from(operands)).map(Some);
        };
        let word = self.on_low_words(op, left, right);
        self.of_word(word, is_signed).map(Some)
    }

    /// Compares a BigInt with a BigInt or an int32, by one of the signed comparisons.
    pub(super) fn compare_bigint(
        &mut self,
        comparison: Comparison,
        [left, right]: [Operand; 2],
        right_types: Types,
    ) -> Result<Outcome, Unlowered> {
        self.guard_types(left, Types::BIGINT)?;
        self.guard_types(right, right_types)?;
        if let [Some(false), Some(false)] = [left, right].map(|operand| self.word_signedness(operand)) {
            let bias = self.graph.constant(Type::Tagged, 1 << 63, Origin::Engine);
            let [left, right] = [left, right].map(|operand| {
                let word = self.low_word(operand);
                self.push(Op::Binary(BinaryOp::Xor, word, bias))
            });
            return Ok(Outcome::Tested(Test(comparison, left, right)));
        }
        let left = self.payload(left);
        if comparison == Comparison::Equal && right_types == Types::BIGINT {
            let right = self.payload(right);
            return Ok(self.leaf_outcome(Leaf::BigIntsEqual, &[left, right]));
        }
        let right = self.tagged(right);
        let order = self.leaf(Leaf::BigIntCompare, &[left, right], Types::INT);
        let order = self.payload(order);
        Ok(Outcome::Tested(self.test(comparison, order, 0)))
    }

    pub(super) fn is_nonzero_bigint(&mut self, operand: Operand) -> Result<Outcome, Unlowered> {
        self.guard_types(operand, Types::BIGINT)?;
        if self.word_signedness(operand).is_some() {
            let zero = self.graph.constant(Type::Tagged, 0, Origin::Engine);
            return Ok(Outcome::Tested(Test(Comparison::NotEqual, self.low_word(operand), zero)));
        }
        let cell = self.payload(operand);
        let len = self.field(Access::I32, cell, BigInt::LEN, Region::Immutable);
        Ok(Outcome::Tested(self.test(Comparison::NotEqual, len, 0)))
    }

    pub(super) fn materialize_bigint(&mut self, operand: Operand, layout: Layout, fields: &[Operand]) {
        let exit = self.bail_exit();
        let call = match layout {
            Layout::Operation(operator) => {
                Op::Leaf(Leaf::BigIntOperate, self.operation_arguments(operator, fields))
            }
            _ => {
                let is_signed = self.word((layout == Layout::Word { is_signed: true }).into());
                Op::Leaf(Leaf::NewBigInt, [self.payload(fields[0]), self.payload(fields[1]), is_signed])
            }
        };
        let result = self.push(call);
        let tag = self.push(Op::TagOf(result));
        let is_made = self.test(Comparison::NotEqual, tag, Tag::Exit as u32);
        self.push(Op::Guard(is_made, exit));
        let payload = Some(self.push(Op::Payload(result)));
        self.state[operand] = Facts { object: None, payload, ..self.state[operand] };
    }
}
