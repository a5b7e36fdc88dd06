//! Comparisons, jumps and returns. A branch is compiled as a guard that the sampled direction is taken.

use ferrite_js_bytecode::{Instruction, Offset, Reg, TypeName, opcodes};
use ferrite_js_mir::{Access, BinaryOp, Comparison, UnaryOp};
use ferrite_js_vm::operators::Relation;
use ferrite_js_vm::{Class, JsString, Object, StringFlags, Tag, Value, helpers};

use super::{Lowered, Lowering, Next, Operand, Unlowered};
use crate::analysis::switch_entry;
use crate::context::ValueType;
use crate::ir::{ExitReason, Node, Op, Test};

/// The result of a test.
#[derive(Clone, Copy)]
pub enum Outcome {
    Known(bool),
    /// With what it is expected to give.
    Tested(Test, Option<bool>),
}

type Decided = Result<Outcome, Unlowered>;

impl Lowering<'_, '_> {
    pub(super) fn control(&mut self, instruction: Instruction) -> Option<Lowered> {
        use Instruction::*;
        macro_rules! compare {
            ($op:ident, $method:ident $(, $argument:expr)?) => {{
                let (left, right) = (self.read($op.lhs), self.read($op.rhs));
                self.$method(left, right $(, $argument)?)
            }};
        }
        macro_rules! jump {
            ($op:ident, [$($operand:ident = $value:expr),*] $decide:expr) => {{
                self.prepare_jump($op.target);
                $(let $operand = $value;)*
                $decide.map(|outcome| self.jump_if(outcome, $op.expect, $op.target))
            }};
            ($op:ident, $method:ident $(, $argument:expr)?) => {
                jump!($op, [left = self.read($op.lhs), right = self.read($op.rhs)] self.$method(left, right $(, $argument)?))
            };
            ($op:ident, int $method:ident, $argument:expr) => {
                jump!($op, [left = self.read($op.lhs), right = self.constant($op.rhs.into())] self.$method(left, right, $argument))
            };
        }
        Some(match instruction {
            Jump(op) => Ok(self.jump(op.target)),
            JumpTruthy(op) => jump!(op, [value = self.read(op.src)] self.truthiness(value)),
            JumpUndefined(op) => {
                jump!(op, [value = self.read(op.src)] self.has_tag(value, Tag::Undefined, 1))
            }
            JumpNull(op) => jump!(op, [value = self.read(op.src)] self.has_tag(value, Tag::Null, 1)),
            JumpNullish(op) => jump!(op, [value = self.read(op.src)] self.has_tag(value, Tag::Undefined, 2)),
            JumpEmpty(op) => jump!(op, [value = self.read(op.src)] self.has_tag(value, Tag::Empty, 1)),
            JumpObject(op) => jump!(op, [value = self.read(op.src)] self.has_tag(value, Tag::Object, 1)),
            JumpLooselyNull(op) => jump!(op, [value = self.read(op.src)] self.is_loosely_null(value)),
            JumpTypeOf(op) => jump!(op, [value = self.read(op.src)] self.has_type_name(value, op.type_name)),
            JumpEqual(op) => jump!(op, equality, false),
            JumpStrictEqual(op) => jump!(op, equality, true),
            JumpLess(op) => jump!(op, relation, Relation::Less),
            JumpLessEqual(op) => jump!(op, relation, Relation::LessEqual),
            JumpGreater(op) => jump!(op, relation, Relation::Greater),
            JumpGreaterEqual(op) => jump!(op, relation, Relation::GreaterEqual),
            JumpEqualInt(op) => jump!(op, int equality, false),
            JumpStrictEqualInt(op) => jump!(op, int equality, true),
            JumpLessInt(op) => jump!(op, int relation, Relation::Less),
            JumpLessEqualInt(op) => jump!(op, int relation, Relation::LessEqual),
            JumpGreaterInt(op) => jump!(op, int relation, Relation::Greater),
            JumpGreaterEqualInt(op) => jump!(op, int relation, Relation::GreaterEqual),
            Equal(op) => {
                compare!(op, equality, false).and_then(|outcome| self.boolean(outcome, op.expect, op.dst))
            }
            StrictEqual(op) => {
                compare!(op, equality, true).and_then(|outcome| self.boolean(outcome, op.expect, op.dst))
            }
            Less(op) => {
                compare!(op, relation, Relation::Less).and_then(|outcome| self.boolean(outcome, true, op.dst))
            }
            LessEqual(op) => compare!(op, relation, Relation::LessEqual)
                .and_then(|outcome| self.boolean(outcome, true, op.dst)),
            Greater(op) => compare!(op, relation, Relation::Greater)
                .and_then(|outcome| self.boolean(outcome, true, op.dst)),
            GreaterEqual(op) => compare!(op, relation, Relation::GreaterEqual)
                .and_then(|outcome| self.boolean(outcome, true, op.dst)),
            Not(op) => {
                let value = self.read(op.src);
                self.truthiness(value).and_then(|outcome| self.boolean(outcome, false, op.dst))
            }
            Switch(op) => self.switch(op),
            Return(op) => {
                let value = self.read(op.src);
                Ok(self.return_value(value))
            }
            ReturnUndefined(_) => {
                let value = self.constant(Value::UNDEFINED);
                Ok(self.return_value(value))
            }
            CheckObject(op) => self.check_type(op.src, |ty| ty == ValueType::OBJECT),
            CheckCoercible(op) => self.check_type(op.src, |ty| !ty.is_nullish()),
            CheckIterable(op) => self.check_type(op.src, |ty| !ty.is_nullish()),
            _ => return None,
        })
    }

    fn return_value(&mut self, value: Operand) -> Next {
        let value = self.tagged(value);
        self.push(Op::Return(value));
        Next::Ended
    }

    fn check_type(&mut self, reg: Reg, is_accepted: fn(ValueType) -> bool) -> Lowered {
        let value = self.read(reg);
        if is_accepted(self.specialize(value)?) { Ok(Next::FallThrough) } else { Err(Unlowered::Generic) }
    }

    fn boolean(&mut self, outcome: Outcome, expect: bool, dst: Reg) -> Lowered {
        match outcome {
            Outcome::Known(truth) => self.constant_result(dst, (truth == expect).into()),
            Outcome::Tested(test, sample) => {
                let node = self.push(Op::SetIf(test.holds_if(expect)));
                let operand = self.of_payload(Tag::Bool, node, sample.map(|truth| (truth == expect).into()));
                self.result(dst, operand)
            }
        }
    }

    /// Stores what either way needs, since either may be common and a side exit's stores are out of line.
    fn prepare_jump(&mut self, target: Offset) {
        let (taken, not_taken) =
            (self.analysis.live_at(target.from(self.pc)), self.analysis.live_at(self.next_pc));
        self.store_where(|reg| taken.contains(reg) || not_taken.contains(reg));
    }

    fn jump(&mut self, offset: Offset) -> Next {
        let target = offset.from(self.pc);
        if offset.0 > 0 {
            return Next::To(target);
        }
        let live = self.analysis.live_at(target);
        self.store_where(|reg| live.contains(reg));
        self.push(Op::Tick { cost: helpers::back_edge_cost(offset.0.unsigned_abs()), pc: target });
        self.continue_at(target)
    }

    pub(super) fn jump_if(&mut self, outcome: Outcome, expect: bool, target: Offset) -> Next {
        let is_taken = match outcome {
            Outcome::Known(truth) => truth == expect,
            Outcome::Tested(test, sample) => {
                let is_taken = target.0 <= 0 || sample == Some(expect);
                let other = self.exit_to(
                    if is_taken { self.next_pc } else { target.from(self.pc) },
                    ExitReason::Continue,
                );
                self.push(Op::Guard(test.holds_if(expect == is_taken), other));
                if sample.is_none() && !is_taken {
                    return self.continue_at(self.next_pc);
                }
                is_taken
            }
        };
        if is_taken { self.jump(target) } else { Next::FallThrough }
    }

    /// Goes where the interpreter's path for an instruction went: to `next`, a code offset.
    pub(super) fn follow_step(&mut self, instruction: Instruction, next: Node, targets: &[Offset]) -> Next {
        let cases = if let Instruction::Switch(switch) = instruction { switch.count } else { 0 };
        let entries = (1..cases).map(|case| switch_entry(self.pc, case));
        let forward: alloc::vec::Vec<u32> = targets
            .iter()
            .filter(|offset| offset.0 > 0)
            .map(|offset| offset.from(self.pc))
            .chain(entries)
            .collect();
        let back_edge = targets.iter().find(|offset| offset.0 <= 0);
        let invalidated = self.exit_to(self.pc, ExitReason::InvalidatedByStep);
        self.push(Op::InvalidationPoint(invalidated));
        for target in forward {
            let (test, exit) =
                (self.test(Comparison::NotEqual, next, target), self.exit_to(target, ExitReason::Continue));
            self.push(Op::Guard(test, exit));
        }
        match back_edge {
            Some(&offset) => {
                let test = self.test(Comparison::Equal, next, offset.from(self.pc));
                self.jump_if(Outcome::Tested(test, None), true, offset)
            }
            None => Next::FallThrough,
        }
    }

    fn switch(&mut self, op: opcodes::Switch) -> Lowered {
        let value = self.read(op.src);
        let int = self.expect(value, ValueType::INT)?;
        let index = self.binary(BinaryOp::Sub, int, op.low as u32);
        self.store_all();
        let pc = self.pc;
        let mut exits = (0..op.count)
            .map(|case| switch_entry(pc, case))
            .chain([op.default.from(pc)])
            .map(|target| self.exit_to(target, ExitReason::Continue));
        let first = exits.next().ok_or(Unlowered::Generic)?;
        exits.for_each(drop);
        self.push(Op::Switch { index, first, count: op.count });
        Ok(Next::Ended)
    }

    /// Whether its tag is one of the `count` from `first` on.
    pub(super) fn has_tag(&mut self, value: Operand, first: Tag, count: u32) -> Decided {
        let matches =
            |ty| matches!(ty, ValueType::Tagged(tag) if (tag as u32).wrapping_sub(first as u32) < count);
        let facts = *self.facts(value);
        if let Some(ty) = facts.ty {
            return Ok(Outcome::Known(matches(ty)));
        }
        let tag = self.tag(value);
        let test = if count == 1 {
            self.test(Comparison::Equal, tag, first as u32)
        } else {
            let distance = self.binary(BinaryOp::Sub, tag, first as u32);
            self.test(Comparison::Below, distance, count)
        };
        Ok(Outcome::Tested(test, facts.sample.map(|sample| matches(ValueType::of(sample)))))
    }

    /// Guards that an object is not the one kind that passes for undefined.
    fn exclude_html_dda(&mut self, object: Operand) -> Result<(), Unlowered> {
        let facts = *self.facts(object);
        if facts.sample.is_some_and(|sample| sample.as_instance(self.cx, Class::HtmlDda).is_some()) {
            return Err(Unlowered::Generic);
        } else if !facts.is_constant && facts.shape.is_none() {
            let object = self.payload(object);
            let class = self.field(Access::U8, object, Object::CLASS);
            self.require(class, Comparison::NotEqual, Class::HtmlDda as u32);
        }
        Ok(())
    }

    fn truthiness(&mut self, value: Operand) -> Decided {
        let facts = *self.facts(value);
        let sample = facts.sample.map(|sample| sample.to_boolean(self.cx));
        if let Some(truth) = sample.filter(|_| facts.is_constant) {
            return Ok(Outcome::Known(truth));
        }
        let test = match self.specialize(value)? {
            ValueType::Tagged(Tag::Undefined | Tag::Null) => return Ok(Outcome::Known(false)),
            ValueType::Tagged(Tag::Symbol) => return Ok(Outcome::Known(true)),
            ValueType::OBJECT => return self.exclude_html_dda(value).map(|()| Outcome::Known(true)),
            ValueType::BOOL | ValueType::INT => {
                let word = self.payload(value);
                self.test(Comparison::NotEqual, word, 0)
            }
            ValueType::STRING => {
                let string = self.payload(value);
                let len = self.field(Access::I32, string, JsString::LEN);
                self.test(Comparison::NotEqual, len, 0)
            }
            ValueType::Double => {
                let number = self.double(value);
                Test(
                    Comparison::FloatGreater,
                    self.push(Op::Unary(UnaryOp::FloatAbs, number)),
                    self.float(0.0),
                )
            }
            ValueType::Tagged(_) => return Err(Unlowered::Generic),
        };
        Ok(Outcome::Tested(test, sample))
    }

    fn is_loosely_null(&mut self, value: Operand) -> Decided {
        let ty = self.specialize(value)?;
        if ty == ValueType::OBJECT {
            self.exclude_html_dda(value)?;
        }
        Ok(Outcome::Known(ty.is_nullish()))
    }

    fn has_type_name(&mut self, value: Operand, name: TypeName) -> Decided {
        let tag = match name {
            TypeName::Boolean => Tag::Bool,
            TypeName::String => Tag::String,
            TypeName::Symbol => Tag::Symbol,
            TypeName::BigInt => Tag::BigInt,
            TypeName::Number => return Ok(Outcome::Known(self.specialize(value)?.is_number())),
            TypeName::Undefined | TypeName::Object | TypeName::Function => {
                let ty = self.specialize(value)?;
                if ty != ValueType::OBJECT {
                    let own = if name == TypeName::Object { Tag::Null } else { Tag::Undefined };
                    return Ok(Outcome::Known(name != TypeName::Function && ty == ValueType::Tagged(own)));
                }
                self.exclude_html_dda(value)?;
                if name == TypeName::Undefined {
                    return Ok(Outcome::Known(false));
                }
                let object = self.payload(value);
                let class = self.field(Access::U8, object, Object::CLASS);
                let is_callable = self.test(Comparison::AboveOrEqual, class, Class::CallableProxy as u32);
                let sample = self.facts(value).sample.map(|sample| sample.type_of(self.cx) == name);
                return Ok(Outcome::Tested(is_callable.holds_if(name == TypeName::Function), sample));
            }
        };
        self.has_tag(value, tag, 1)
    }

    fn compare_numbers(
        &mut self,
        left: Operand,
        right: Operand,
        comparisons: [Comparison; 2],
        holds: impl Fn(f64, f64) -> bool,
    ) -> Decided {
        let sample = self.number_samples(left, right).map(|(left, right)| holds(left, right));
        let test = if self.are_ints(left, right)? {
            Test(comparisons[0], self.expect(left, ValueType::INT)?, self.expect(right, ValueType::INT)?)
        } else {
            Test(comparisons[1], self.number(left)?, self.number(right)?)
        };
        Ok(Outcome::Tested(test, sample))
    }

    fn relation(&mut self, left: Operand, right: Operand, relation: Relation) -> Decided {
        let comparisons = match relation {
            Relation::Less => [Comparison::Less, Comparison::FloatLess],
            Relation::LessEqual => [Comparison::LessOrEqual, Comparison::FloatLessOrEqual],
            Relation::Greater => [Comparison::Greater, Comparison::FloatGreater],
            Relation::GreaterEqual => [Comparison::GreaterOrEqual, Comparison::FloatGreaterOrEqual],
        };
        self.compare_numbers(left, right, comparisons, |left, right| relation.holds(left, right))
    }

    fn equality(&mut self, left: Operand, right: Operand, is_strict: bool) -> Decided {
        // Values of these types are equal only to the same bits.
        let is_unique = |ty| {
            matches!(
                ty,
                ValueType::Tagged(Tag::Undefined | Tag::Null | Tag::Bool | Tag::Symbol | Tag::Object)
            )
        };
        let samples = self.facts(left).sample.zip(self.facts(right).sample);
        let sample = samples.map(|(left, right)| left == right);
        if is_strict
            && !(self.facts(left).ty.is_some_and(is_unique) || self.facts(right).ty.is_some_and(is_unique))
        {
            for operand in [left, right] {
                if is_unique(self.likely_type(operand)?) {
                    self.specialize(operand)?;
                    break;
                }
            }
        }
        let known = (self.facts(left).ty, self.facts(right).ty);
        if is_strict
            && known.0 != known.1
            && (known.0.is_some_and(is_unique) || known.1.is_some_and(is_unique))
        {
            return Ok(Outcome::Tested(
                Test(Comparison::Equal, self.tagged(left), self.tagged(right)),
                sample,
            ));
        }
        let types = (self.likely_type(left)?, self.likely_type(right)?);
        if types.0.is_number() && types.1.is_number() {
            return self.compare_numbers(
                left,
                right,
                [Comparison::Equal, Comparison::FloatEqual],
                |left, right| left == right,
            );
        }
        self.specialize(left)?;
        self.specialize(right)?;
        if types == (ValueType::STRING, ValueType::STRING) {
            self.require_atom(left)?;
            self.require_atom(right)?;
        } else if types.0 != types.1 && is_strict {
            return Ok(Outcome::Known(false));
        } else if types.0.is_nullish() || types.1.is_nullish() {
            return self.is_loosely_null(if types.0.is_nullish() { right } else { left });
        } else if types.0 != types.1 || !is_unique(types.0) {
            return Err(Unlowered::Generic);
        }
        Ok(Outcome::Tested(Test(Comparison::Equal, self.payload(left), self.payload(right)), sample))
    }

    fn require_atom(&mut self, string: Operand) -> Result<(), Unlowered> {
        let is_atom = self
            .sample(string)?
            .as_string()
            .is_some_and(|sample| sample.flags(self.cx).contains(StringFlags::ATOM));
        if !is_atom {
            return Err(Unlowered::Generic);
        } else if !self.facts(string).is_constant {
            let string = self.payload(string);
            let flags = self.field(Access::U8, string, JsString::FLAGS);
            self.require(flags, Comparison::Equal, StringFlags::ATOM.bits().into());
        }
        Ok(())
    }
}
