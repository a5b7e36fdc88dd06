//! Conversions and arithmetic that take more than one machine instruction.

use ferrite_js_mir::{self as mir, BinaryOp, Comparison, Condition, UnaryOp};
use ferrite_js_vm::Tag;

use super::Selector;
use crate::ir::{ExitId, Node};
use crate::leaves::Pure;

impl Selector<'_> {
    pub(super) fn box_number(&mut self, node: Node) -> mir::Value {
        let number = self.value(node);
        let wide = self.f.unary(UnaryOp::Truncate, number);
        let int = self.f.unary(UnaryOp::Low, wide);
        let back = self.f.unary(UnaryOp::IntToFloat, int);
        let [back, bits] = [back, number].map(|double| self.f.unary(UnaryOp::FloatToBits, double));
        let boxed = self.f.pack(Tag::Int as u32, int);
        self.f.select(Condition::new(Comparison::Equal, back, bits), boxed, bits)
    }

    pub(super) fn number_to_double(&mut self, node: Node) -> mir::Value {
        let (tag, [is_int, is_double, done]) =
            (self.part(node, UnaryOp::High), [(); 3].map(|()| self.f.block()));
        let result = self.f.parameter(done, mir::Type::F64);
        let condition = self.compare(Comparison::Equal, tag, Tag::Int as u32);
        self.f.branch(condition, is_int, is_double);
        self.f.switch_to(is_int);
        let int = self.part(node, UnaryOp::Low);
        let converted = self.f.unary(UnaryOp::IntToFloat, int);
        self.f.jump(done, &[converted]);
        self.f.switch_to(is_double);
        let double = self.part(node, UnaryOp::BitsToFloat);
        self.join(done, &[double]);
        result
    }

    pub(super) fn check_sign(&mut self, product: Node, [left, right]: [Node; 2], exit: ExitId) {
        let (exit, product) = (self.exit(exit), self.value(product));
        let is_not_zero = self.compare(Comparison::NotEqual, product, 0);
        self.unless(is_not_zero, |this| {
            let (left, right) = (this.value(left), this.value(right));
            let signs = this.f.binary(BinaryOp::Or, left, right);
            this.require(Comparison::GreaterOrEqual, signs, 0, exit);
        });
    }

    pub(super) fn call_pure(&mut self, function: Pure, left: Node, right: Node) -> mir::Value {
        let call = |this: &mut Self| {
            let bits = [left, right].map(|node| this.unary(UnaryOp::FloatToBits, node));
            let result = this.f.call_helper(function.helper(), &bits);
            this.f.unary(UnaryOp::BitsToFloat, result)
        };
        // The common case of these needs no call.
        let (first, second) = (self.value(left), self.value(right));
        match function {
            Pure::Remainder => {
                let magnitude = self.f.unary(UnaryOp::FloatAbs, first);
                self.either(Condition::new(Comparison::FloatLess, magnitude, second), |_| first, call)
            }
            Pure::Min | Pure::Max => {
                let wins =
                    if function == Pure::Min { Comparison::FloatLess } else { Comparison::FloatGreater };
                let choose =
                    |this: &mut Self| this.f.select(Condition::new(wins, first, second), first, second);
                self.either(Condition::new(Comparison::FloatLessOrGreater, first, second), choose, call)
            }
            _ => call(self),
        }
    }
}
