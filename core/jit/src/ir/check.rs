//! The typed IR's printer and verifier.

use core::fmt;

use super::{Callee, ExitId, Fragment, Node, Op, Pending, Place, Test, Type, access_type};

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "n{}", self.0)
    }
}

impl fmt::Debug for ExitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit{}", self.0)
    }
}

impl fmt::Display for Fragment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (op, ty)) in self.ops.iter().zip(&self.types).enumerate() {
            match (op, ty) {
                (Op::Const(ty, bits, _), _) => writeln!(f, "  n{index}: {ty:?} = {bits:#x}")?,
                (_, Some(ty)) => writeln!(f, "  n{index}: {ty:?} = {op:?}")?,
                (_, None) => writeln!(f, "  {op:?}")?,
            }
        }
        for (index, exit) in self.exits.iter().enumerate() {
            let (reason, pc, types) = (exit.reason, exit.pc, exit.context.types());
            writeln!(f, "  exit{index}: {reason:?} at {pc}, storing {:?}, knowing {types:?}", exit.stores)?;
        }
        Ok(())
    }
}

/// Checks the operands of the operation at one index.
struct Checker<'a>(&'a Fragment, u32);

impl Checker<'_> {
    fn is(&self, node: Node, ty: Type) -> bool {
        node.0 < self.1 && self.0.type_of(node) == Some(ty)
    }

    fn are_alike(&self, left: Node, right: Node) -> bool {
        self.0.type_of(left).is_some_and(|ty| self.is(left, ty) && self.is(right, ty))
    }

    fn test(&self, Test(comparison, left, right): Test) -> bool {
        self.are_alike(left, right) && comparison.is_float() == self.is(left, Type::Double)
    }

    fn place(&self, place: Place) -> bool {
        match place {
            Place::Frame(_) | Place::Engine(_) => true,
            Place::Heap(base, _) => self.is(base, Type::Word),
            Place::Indexed(base, index, _) => self.is(base, Type::Word) && self.is(index, Type::Word),
        }
    }

    fn exit(&self, exit: ExitId) -> bool {
        self.0.exits.get(exit.0 as usize).is_some_and(|exit| {
            exit.stores.iter().all(|&(_, pending)| match pending {
                Pending::Tagged(node) => self.is(node, Type::Tagged),
                Pending::Payload(_, node) => self.is(node, Type::Word),
                Pending::Double(node) => self.is(node, Type::Double),
            })
        })
    }

    fn op(&self, op: Op) -> bool {
        use Type::{Double, Tagged, Word};
        match op {
            Op::Load(_, place) | Op::LoadTag(place) => self.place(place),
            Op::Store(access, place, node) => self.place(place) && self.is(node, access_type(access)),
            Op::Barrier { owner, slot, tag } => {
                self.is(owner, Word) && self.place(slot) && tag.is_none_or(|tag| self.is(tag, Word))
            }
            Op::TagOf(node) | Op::Payload(node) | Op::UnboxDouble(node) | Op::Return(node) => {
                self.is(node, Tagged)
            }
            Op::Box(_, node) | Op::IntToDouble(node) | Op::UintToDouble(node) => self.is(node, Word),
            Op::Call { callee: Callee::Object(node), .. } => self.is(node, Word),
            Op::BoxDouble(node) => self.is(node, Double),
            Op::NumberToDouble(node, exit) => self.is(node, Tagged) && self.exit(exit),
            Op::Truncate(node, exit) => self.is(node, Double) && self.exit(exit),
            Op::Unary(_, node) => self.is(node, Word) || self.is(node, Double),
            Op::Binary(op, left, right) => {
                self.are_alike(left, right) && op.is_float() == self.is(left, Double)
            }
            Op::Checked(_, left, right, exit) => {
                self.is(left, Word) && self.is(right, Word) && self.exit(exit)
            }
            Op::SetIf(test) => self.test(test),
            Op::Select(test, left, right) => self.test(test) && self.are_alike(left, right),
            Op::CallPure(_, left, right) => self.is(left, Double) && self.is(right, Double),
            Op::Guard(test, exit) => self.test(test) && self.exit(exit),
            Op::InvalidationPoint(exit) | Op::Exit(exit) => self.exit(exit),
            Op::Switch { index, first, count } => {
                self.is(index, Word) && (0..=count).all(|n| self.exit(ExitId(first.0 + n)))
            }
            Op::Prologue(_) => self.1 == 0,
            Op::Const(..) | Op::FrameOffset | Op::Tick { .. } | Op::Allocate { .. } | Op::Call { .. } => true,
            Op::Step { .. } | Op::StepOut { .. } => true,
        }
    }
}

impl Fragment {
    /// Checks that operands are defined and well typed, and that only the last operation ends the
    /// fragment. It gives the index of the first fault.
    pub fn verify(&self) -> Result<(), usize> {
        let is_faulty = |(index, &op): (usize, &Op)| {
            let is_terminator =
                matches!(op, Op::StepOut { .. } | Op::Return(_) | Op::Exit(_) | Op::Switch { .. });
            is_terminator != (index + 1 == self.ops.len()) || !Checker(self, index as u32).op(op)
        };
        self.ops.iter().enumerate().position(is_faulty).map_or(Ok(()), Err)
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use ferrite_js_vm::Tag;

    use super::*;

    #[test]
    fn only_a_whole_value_can_be_returned() {
        let build = |is_boxed| {
            let mut fragment = Fragment::default();
            let word = fragment.push(Op::Const(Type::Word, 7, false));
            let boxed = fragment.push(Op::Box(Tag::Int, word));
            fragment.push(Op::Return(if is_boxed { boxed } else { word }));
            fragment
        };
        assert_eq!(build(false).verify(), Err(2));
        assert_eq!(build(true).verify(), Ok(()));
        assert_eq!(build(true).to_string(), "  n0: Word = 0x7\n  n1: Tagged = Box(Int, n0)\n  Return(n1)\n");
    }
}
