//! The typed IR's verifier: every use is dominated by its definition and has the type that it needs.

use alloc::vec::Vec;

use super::{Block, Callee, Graph, Node, Op, Pending, Place, Terminator, Test, Type, access_type};
use crate::ir::Dominators;

/// What is wrong, and where.
#[derive(Debug, PartialEq, Eq)]
pub enum Fault {
    Undefined(Node),
    IllTyped(Node),
    Terminator(Block),
}

impl Graph {
    pub fn verify(&self) -> Result<(), Fault> {
        let dominators = Dominators::new(self);
        let mut homes: Vec<Option<Block>> = alloc::vec![None; self.node_count()];
        for &block in &self.order {
            self[block].parameters.iter().for_each(|node| homes[node.index()] = Some(block));
            for step in self[block].nodes.iter().map(|&node| Some(node)).chain([None]) {
                let is_defined = |node: Node| {
                    self.bits(node).is_some()
                        || homes[node.index()].is_some_and(|home| dominators.dominates(home, block))
                };
                if let Some(node) = self.operands(block, step).into_iter().find(|&node| !is_defined(node)) {
                    return Err(Fault::Undefined(node));
                }
                match step {
                    Some(node) if !self.is_well_typed(self[node]) => return Err(Fault::IllTyped(node)),
                    Some(node) => homes[node.index()] = Some(block),
                    None if !self.ends_well(block) => return Err(Fault::Terminator(block)),
                    None => {}
                }
            }
        }
        Ok(())
    }

    /// What a node reads, or with `None` the block's terminator.
    fn operands(&self, block: Block, node: Option<Node>) -> Vec<Node> {
        let mut operands = Vec::new();
        let exit = match (node.map(|node| self[node]), self[block].terminator.clone()) {
            (Some(mut op), _) => {
                op.for_each_operand(|node| operands.push(*node));
                op.exit()
            }
            (None, Terminator::Exit(exit)) => Some(exit),
            (None, mut terminator) => {
                terminator.for_each_operand(|node| operands.push(*node));
                None
            }
        };
        exit.inspect(|&exit| self[exit].clone().for_each_operand(|node| operands.push(*node)));
        operands
    }

    fn is(&self, node: Node, ty: Type) -> bool {
        self.type_of(node) == Some(ty)
    }

    fn are_alike(&self, left: Node, right: Node) -> bool {
        self.type_of(left).is_some_and(|ty| self.is(right, ty))
    }

    fn is_test(&self, Test(comparison, left, right): Test) -> bool {
        self.are_alike(left, right) && comparison.is_float() == self.is(left, Type::Double)
    }

    fn is_place(&self, place: Place) -> bool {
        match place {
            Place::Frame(_) | Place::Engine(_) => true,
            Place::Heap(base, _) => self.is(base, Type::Word),
            Place::Indexed(base, index, _) => self.is(base, Type::Word) && self.is(index, Type::Word),
        }
    }

    fn is_well_typed(&self, op: Op) -> bool {
        use Type::{Double, Tagged, Word};
        let stores_well = |&(_, pending): &(u32, Pending)| match pending {
            Pending::Tagged(node) => self.is(node, Tagged),
            Pending::Payload(_, node) => self.is(node, Word),
            Pending::Double(node) | Pending::Number(node) => self.is(node, Double),
        };
        let operands_fit = match op {
            Op::Const(..) | Op::Parameter(_) => false,
            Op::Load(_, place, _) => self.is_place(place),
            Op::Store(access, place, _, node) | Op::Initialize(access, place, node) => {
                self.is_place(place) && self.is(node, access_type(access))
            }
            Op::Barrier { owner, slot, tag } => {
                self.is(owner, Word) && self.is_place(slot) && tag.is_none_or(|tag| self.is(tag, Word))
            }
            Op::TagOf(node) | Op::Payload(node) | Op::UnboxDouble(node) | Op::NumberToDouble(node) => {
                self.is(node, Tagged)
            }
            Op::Box(_, node) | Op::IntToDouble(node) | Op::UintToDouble(node) => self.is(node, Word),
            Op::Call {
                callee: Callee::Object(node) | Callee::Code(node) | Callee::Generator(node), ..
            } => self.is(node, Word),
            Op::Deposit(node) | Op::Spend { allowance: node, .. } => self.is(node, Word),
            Op::BoxDouble(node) | Op::BoxNumber(node) | Op::Truncate(node) => self.is(node, Double),
            Op::Unary(ferrite_js_mir::UnaryOp::IntToFloat, node) => self.is(node, Tagged),
            Op::Unary(_, node) => self.is(node, Word) || self.is(node, Double),
            Op::Binary(op, left, right) if op.is_shift() => !self.is(left, Double) && self.is(right, Word),
            Op::Binary(op, left, right) => {
                self.are_alike(left, right) && op.is_float() == self.is(left, Double)
            }
            Op::Checked(_, left, right, _) | Op::CheckSign { factors: [left, right], .. } => {
                self.is(left, Word) && self.is(right, Word)
            }
            Op::SetIf(test) | Op::Guard(test, _) | Op::Ensure { test, .. } | Op::LeafUnless(test, ..) => {
                self.is_test(test)
            }
            Op::Select(test, left, right) => self.is_test(test) && self.are_alike(left, right),
            Op::CallPure(_, left, right) => self.is(left, Double) && self.is(right, Double),
            Op::Leaf(_, arguments) => {
                arguments.iter().all(|&node| self.is(node, Tagged) || self.is(node, Word))
            }
            Op::Probe { storage, key, hash, .. } => {
                self.is(storage, Word) && self.is(key, Tagged) && self.is(hash, Word)
            }
            Op::IsolatedStep { code, .. } => self.is(code, Word),
            Op::IsolatedCall { .. }
            | Op::FrameOffset
            | Op::Allocate(..)
            | Op::InvalidationPoint(_)
            | Op::Prologue(_) => true,
            Op::Call { .. } | Op::Step { .. } | Op::StepOut { .. } | Op::Tick { .. } | Op::Withdraw => true,
        };
        operands_fit && op.exit().is_none_or(|exit| self[exit].stores.iter().all(stores_well))
    }

    fn ends_well(&self, block: Block) -> bool {
        let terminator = &self[block].terminator;
        let is_plain = terminator.successors().all(|next| self[next].parameters.is_empty());
        match terminator {
            Terminator::Unfinished => false,
            Terminator::Jump(target, arguments) => {
                let parameters = &self[*target].parameters;
                parameters.len() == arguments.len()
                    && parameters.iter().zip(arguments).all(|(&left, &right)| self.are_alike(left, right))
            }
            Terminator::Branch(test, ..) => is_plain && self.is_test(*test),
            Terminator::Switch(index, _) => is_plain && self.is(*index, Type::Word),
            Terminator::Return(node) => self.is(*node, Type::Tagged),
            Terminator::Exit(_) => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use ferrite_js_mir::Comparison;
    use ferrite_js_vm::Tag;

    use super::*;

    #[test]
    fn only_a_whole_value_can_be_returned() {
        let build = |is_boxed| {
            let mut graph = Graph::default();
            let (block, word) = (graph.new_block(), graph.word(7));
            let boxed = graph.push(block, Op::Box(Tag::Int, word));
            graph.finish(block, Terminator::Return(if is_boxed { boxed } else { word }));
            graph
        };
        assert!(matches!(build(false).verify(), Err(Fault::Terminator(_))));
        assert_eq!(build(true).verify(), Ok(()));
        assert_eq!(build(true).to_string(), "b0:\n  n0 = Box(Int, 7)\n  Return(n0)\n");
    }

    #[test]
    fn a_value_from_the_other_branch_is_undefined() {
        let mut graph = Graph::default();
        let ([entry, left, right], word) = ([(); 3].map(|()| graph.new_block()), graph.word(7));
        graph.finish(entry, Terminator::Branch(Test(Comparison::Equal, word, word), left, right));
        let boxed = graph.push(left, Op::Box(Tag::Int, word));
        graph.finish(left, Terminator::Return(boxed));
        graph.finish(right, Terminator::Return(boxed));
        assert_eq!(graph.verify(), Err(Fault::Undefined(boxed)));
    }
}
