//! Comparisons, jumps and returns.

use ferrite_js_bytecode::{Instruction, Offset, Reg, TypeName, opcodes};
use ferrite_js_mir::{Access, BinaryOp, Comparison, UnaryOp};
use ferrite_js_vm::operators::Relation;
use ferrite_js_vm::{Class, JsString, Object, Tag, Value};

use crate::analysis::switch_entry;
use crate::feedback::Equality;
use crate::ir::{Node, Op, Test};
use crate::leaves::Leaf;
use crate::lower::guards::Outcome;
use crate::lower::{Lowered, Lowering, Next, Operand, Unlowered};
use crate::regions::Region;
use crate::types::Types;

type Decided = Result<Outcome, Unlowered>;

impl<'s> Lowering<'_, 's> {
    pub(super) fn control(&mut self, instruction: Instruction) -> Option<Lowered<'s>> {
        use Instruction::*;
        macro_rules! compare {
            ($op:ident, $expect:expr, $method:ident, $argument:expr) => {{
                let (left, right) = (self.read($op.lhs), self.read($op.rhs));
                self.$method(left, right, $argument)
                    .and_then(|outcome| self.boolean(outcome.holds_if($expect), $op.dst))
            }};
        }
        macro_rules! jump {
            ($op:ident, [$($operand:ident = $value:expr),*] $decide:expr) => {{
                $(let $operand = $value;)*
                let decided: Decided = $decide;
                decided.map(|outcome| self.jump_if(outcome.holds_if($op.expect), $op.target))
            }};
            ($op:ident, is $types:expr) => {
                jump!($op, [value = self.read($op.src)] Ok(self.has_types(value, $types)))
            };
            ($op:ident, int $method:ident, $argument:expr) => {
                jump!($op, [left = self.read($op.lhs), right = self.constant($op.rhs.into())] self.$method(left, right, $argument))
            };
            ($op:ident, $method:ident, $argument:expr) => {
                jump!($op, [left = self.read($op.lhs), right = self.read($op.rhs)] self.$method(left, right, $argument))
            };
        }
        Some(match instruction {
            Jump(op) => Ok(Next::To(op.target.from(self.current.pc))),
            JumpTruthy(op) => {
                let value = self.read(op.src);
                jump!(op, [] self.truthiness(value, self.seen())).map(|mut next| {
                    if let (Next::Branch { flag, .. }, Types::BOOL) = (&mut next, self.state[value].types) {
                        *flag = Some((value, op.expect));
                    }
                    next
                })
            }
            JumpUndefined(op) => jump!(op, is Types::UNDEFINED),
            JumpNull(op) => jump!(op, is Types::NULL),
            JumpNullish(op) => jump!(op, is Types::NULLISH),
            JumpEmpty(op) => jump!(op, is Types::EMPTY),
            JumpObject(op) => jump!(op, is Types::OBJECT),
            JumpLooselyNull(op) => {
                jump!(op, [value = self.read(op.src)] self.is_loosely_null(value, self.seen()))
            }
            JumpTypeOf(op) => jump!(op, [value = self.read(op.src)] self.has_type_name(value, op.type_name)),
            TypeOf(op) => {
                let value = self.read(op.src);
                self.type_name(value).and_then(|name| self.result(op.dst, name))
            }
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
            Equal(op) => compare!(op, op.expect, equality, false),
            StrictEqual(op) => compare!(op, op.expect, equality, true),
            Less(op) => compare!(op, true, relation, Relation::Less),
            LessEqual(op) => compare!(op, true, relation, Relation::LessEqual),
            Greater(op) => compare!(op, true, relation, Relation::Greater),
            GreaterEqual(op) => compare!(op, true, relation, Relation::GreaterEqual),
            Not(op) => {
                let value = self.read(op.src);
                self.truthiness(value, self.seen())
                    .and_then(|outcome| self.boolean(outcome.holds_if(false), op.dst))
            }
            Switch(op) => self.switch(op),
            Return(op) => Ok(Next::Return(self.read(op.src))),
            ReturnUndefined(_) => Ok(Next::Return(self.constant(Value::UNDEFINED))),
            CheckObject(op) => self.convert(op.src, self.seen(), op.src, Types::OBJECT),
            CheckCoercible(op) => self.convert(op.src, self.seen(), op.src, !Types::NULLISH),
            CheckIterable(op) => self.convert(op.src, self.seen(), op.src, !Types::NULLISH),
            _ => return None,
        })
    }

    pub(in crate::lower) fn of_outcome(&mut self, outcome: Outcome) -> Operand {
        match outcome {
            Outcome::Known(truth) => self.constant(truth.into()),
            Outcome::Tested(test) => {
                let node = self.push(Op::SetIf(test));
                self.of_payload(Tag::Bool, node)
            }
        }
    }

    fn boolean(&mut self, outcome: Outcome, dst: Reg) -> Lowered<'s> {
        let operand = self.of_outcome(outcome);
        self.result(dst, operand)
    }

    fn jump_if(&mut self, outcome: Outcome, target: Offset) -> Next<'s> {
        let (if_true, if_false) = (target.from(self.current.pc), self.current.next_pc);
        match outcome {
            Outcome::Known(is_taken) => Next::To(if is_taken { if_true } else { if_false }),
            Outcome::Tested(test) => Next::Branch { test, flag: None, if_true, if_false },
        }
    }

    fn switch(&mut self, op: opcodes::Switch) -> Lowered<'s> {
        let (value, pc) = (self.read(op.src), self.current.pc);
        if self.narrow(value, self.seen())? != Types::INT {
            return Err(Unlowered::Generic);
        }
        let int = self.int(value)?;
        let target = |case: u32| if case < op.count { switch_entry(pc, case) } else { op.default.from(pc) };
        if let Some(known) = self.graph.bits(int) {
            return Ok(Next::To(target((known as u32).wrapping_sub(op.low as u32))));
        }
        let index = self.binary(BinaryOp::Sub, int, op.low as u32);
        Ok(Next::Switch { index, targets: (0..=op.count).map(target).collect() })
    }

    pub(in crate::lower) fn class_of(&mut self, object: Operand) -> Node {
        let constant =
            self.state[object].constant.and_then(Value::as_object).map(|object| object.class(self.cx));
        if let Some(class) = self.known_shape(object).map(|shape| shape.class(self.cx)).or(constant) {
            return self.word(class as u32);
        }
        let cell = self.payload(object);
        self.field(Access::U8, cell, Object::CLASS, Region::Immutable)
    }

    /// Compares an object's class with `class`.
    pub(in crate::lower) fn class_test(
        &mut self,
        object: Operand,
        comparison: Comparison,
        class: Class,
    ) -> Outcome {
        let actual = self.class_of(object);
        let test = self.test(comparison, actual, class as u32);
        Outcome::of(&self.graph, test)
    }

    /// Makes sure that a value is not the one kind of object that passes for undefined.
    fn exclude_html_dda(&mut self, value: Operand, seen: Types) -> Result<(), Unlowered> {
        if !self.state[value].types.contains(Types::OBJECT) {
            return Ok(());
        } else if let Some(watchpoint) = self.cx.plain_prototypes_watchpoint()? {
            self.rely_on(watchpoint);
        } else if self.specialize_types(value, seen)? == Types::OBJECT {
            let is_ordinary = self.class_test(value, Comparison::NotEqual, Class::HtmlDda);
            self.require_outcome(is_ordinary).map_err(|_| Unlowered::Generic)?;
        }
        Ok(())
    }

    pub(in crate::lower) fn truthiness(&mut self, value: Operand, seen: Types) -> Decided {
        if let Some(constant) = self.state[value].constant {
            return Ok(Outcome::Known(constant.to_boolean(self.cx)));
        }
        let types = self.narrow(value, seen)?;
        let word = match types {
            Types::INT if self.state[value].types != Types::NUMBER => self.int(value)?,
            _ if types.is_within(Types::NUMBER) => {
                let number = self.number(value, types)?;
                let magnitude = self.push(Op::Unary(UnaryOp::FloatAbs, number));
                return Ok(Outcome::Tested(Test(Comparison::FloatGreater, magnitude, self.float(0.0))));
            }
            Types::BIGINT => return self.is_nonzero_bigint(value),
            Types::BOOL => self.expect(value, types)?,
            Types::STRING => {
                let string = self.expect(value, types)?;
                self.field(Access::I32, string, JsString::LEN, Region::TextLength)
            }
            Types::UNDEFINED | Types::NULL | Types::SYMBOL | Types::OBJECT => {
                self.guard_types(value, types)?;
                self.exclude_html_dda(value, seen)?;
                return Ok(Outcome::Known(!types.is_within(Types::NULLISH)));
            }
            _ => return Err(Unlowered::Generic),
        };
        Ok(Outcome::Tested(self.test(Comparison::NotEqual, word, 0)))
    }

    fn is_loosely_null(&mut self, value: Operand, seen: Types) -> Decided {
        self.exclude_html_dda(value, seen)?;
        Ok(self.has_types(value, Types::NULLISH))
    }

    fn type_name(&mut self, value: Operand) -> Result<Operand, Unlowered> {
        let name = match self.specialize_types(value, self.seen())? {
            Types::UNDEFINED => TypeName::Undefined,
            Types::NULL => TypeName::Object,
            Types::BOOL => TypeName::Boolean,
            Types::STRING => TypeName::String,
            Types::SYMBOL => TypeName::Symbol,
            Types::BIGINT => TypeName::BigInt,
            Types::OBJECT => match self.has_type_name(value, TypeName::Function)? {
                Outcome::Known(is_function) => {
                    if is_function {
                        TypeName::Function
                    } else {
                        TypeName::Object
                    }
                }
                Outcome::Tested(is_function) => {
                    let [function, object] =
                        [TypeName::Function, TypeName::Object].map(|name| self.embed(Value::type_name(name)));
                    let name = self.push(Op::Select(is_function, function, object));
                    return Ok(self.of_payload(Tag::String, name));
                }
            },
            types if types.is_within(Types::NUMBER) => TypeName::Number,
            _ => return Err(Unlowered::Generic),
        };
        Ok(self.constant(Value::type_name(name)))
    }

    fn has_type_name(&mut self, value: Operand, name: TypeName) -> Decided {
        let types = match name {
            TypeName::Boolean => Types::BOOL,
            TypeName::String => Types::STRING,
            TypeName::Symbol => Types::SYMBOL,
            TypeName::BigInt => Types::BIGINT,
            TypeName::Number => Types::NUMBER,
            TypeName::Undefined => self.exclude_html_dda(value, self.seen()).map(|()| Types::UNDEFINED)?,
            TypeName::Object | TypeName::Function => {
                let is_function = name == TypeName::Function;
                if self.narrow(value, self.seen())? == Types::OBJECT {
                    self.guard_types(value, Types::OBJECT)?;
                    self.exclude_html_dda(value, self.seen())?;
                    return Ok(self
                        .class_test(value, Comparison::AboveOrEqual, Class::CallableProxy)
                        .holds_if(is_function));
                }
                let is_object = self.has_types(value, Types::OBJECT);
                self.require_outcome(is_object.holds_if(false))?;
                if is_function { Types::empty() } else { Types::NULL }
            }
        };
        Ok(self.has_types(value, types))
    }

    fn compare_numbers(
        &mut self,
        operands: [Operand; 2],
        types: [Types; 2],
        comparisons: [Comparison; 2],
    ) -> Decided {
        let [left, right] = operands;
        let is_unboxed =
            |operand| self.state[operand].types == Types::NUMBER && self.state[operand].double.is_some();
        let test = if types == [Types::INT; 2] && !is_unboxed(left) && !is_unboxed(right) {
            Test(comparisons[0], self.int(left)?, self.int(right)?)
        } else {
            Test(comparisons[1], self.number(left, types[0])?, self.number(right, types[1])?)
        };
        Ok(Outcome::of(&self.graph, test))
    }

    fn compare_as_numbers(
        &mut self,
        operands: [Operand; 2],
        types: [Types; 2],
        comparisons: [Comparison; 2],
    ) -> Decided {
        let [(left, left_types), (right, right_types)] = self.convert_to_numbers(operands, types)?;
        self.compare_numbers([left, right], [left_types, right_types], comparisons)
    }

    fn relation(&mut self, left: Operand, right: Operand, relation: Relation) -> Decided {
        let types = self.narrow_both([left, right], self.seen())?;
        if types == [Types::STRING; 2] {
            let mut strings = [left, right];
            strings.iter().try_for_each(|&string| self.guard_types(string, Types::STRING))?;
            if matches!(relation, Relation::Greater | Relation::LessEqual) {
                strings.reverse();
            }
            let is_less = self.string_is_less(strings);
            return Ok(is_less.holds_if(matches!(relation, Relation::Less | Relation::Greater)));
        }
        let comparisons = match relation {
            Relation::Less => [Comparison::Less, Comparison::FloatLess],
            Relation::LessEqual => [Comparison::LessOrEqual, Comparison::FloatLessOrEqual],
            Relation::Greater => [Comparison::Greater, Comparison::FloatGreater],
            Relation::GreaterEqual => [Comparison::GreaterOrEqual, Comparison::FloatGreaterOrEqual],
        };
        if let [Types::BIGINT, other @ (Types::BIGINT | Types::INT)] = types {
            return self.compare_bigint(comparisons[0], [left, right], other);
        }
        self.compare_as_numbers([left, right], types, comparisons)
    }

    pub(in crate::lower) fn leaf_outcome(&mut self, leaf: Leaf, arguments: &[Node]) -> Outcome {
        let result = self.leaf(leaf, arguments, Types::BOOL);
        let truth = self.payload(result);
        Outcome::Tested(self.test(Comparison::NotEqual, truth, 0))
    }

    /// Whether two values, of which one is equal only to its own bits, are the same.
    pub(in crate::lower) fn identity(&mut self, left: Operand, right: Operand) -> Outcome {
        let (first, second) = (self.state[left], self.state[right]);
        if first.object.is_some()
            || second.object.is_some()
            || !first.types.intersects(second.types)
            || left == right
        {
            return Outcome::Known(left == right);
        } else if let Some((first, second)) = first.constant.zip(second.constant) {
            return Outcome::Known(first == second);
        }
        match (first.types, second.types) {
            (Types::UNDEFINED | Types::NULL, _) => self.has_types(right, first.types),
            (_, Types::UNDEFINED | Types::NULL) => self.has_types(left, second.types),
            (one, other) if one == other && one.tag().is_some() => {
                Outcome::Tested(Test(Comparison::Equal, self.payload(left), self.payload(right)))
            }
            _ => Outcome::Tested(Test(Comparison::Equal, self.tagged(left), self.tagged(right))),
        }
    }

    fn equality(&mut self, left: Operand, right: Operand, is_strict: bool) -> Decided {
        let is_known =
            |types: Types| [left, right].iter().any(|&operand| self.state[operand].types.is_within(types));
        if is_strict && is_known(Types::UNIQUE) {
            return Ok(self.identity(left, right));
        } else if !is_strict && is_known(Types::NULLISH) && self.cx.plain_prototypes_watchpoint()?.is_some() {
            let other = if self.state[left].types.is_within(Types::NULLISH) { right } else { left };
            return self.is_loosely_null(other, Types::ANY);
        }
        let case @ Equality { operands: seen, .. } = self.seen();
        let types = self.narrow_both([left, right], seen)?;
        if (types[0] | types[1]).is_within(Types::NUMBER) {
            return self.compare_numbers([left, right], types, [Comparison::Equal, Comparison::FloatEqual]);
        } else if let Some(side) = types.iter().position(|types| is_strict && types.is_within(Types::UNIQUE))
        {
            self.guard_types([left, right][side], types[side])?;
            return Ok(self.identity(left, right));
        }
        let types = [self.specialize_types(left, seen.left)?, self.specialize_types(right, seen.right)?];
        match types {
            [Types::STRING, Types::STRING] => Ok(self.strings_equal([left, right], case)),
            [Types::BIGINT, Types::BIGINT] => {
                self.compare_bigint(Comparison::Equal, [left, right], Types::BIGINT)
            }
            [one, other] if one != other && is_strict => Ok(Outcome::Known(false)),
            [one, other] if one == other && one.is_within(Types::UNIQUE) => Ok(self.identity(left, right)),
            [one, other] if (one | other).intersects(Types::NULLISH) => {
                let watchpoint = self.cx.plain_prototypes_watchpoint()?.ok_or(Unlowered::Generic)?;
                self.rely_on(watchpoint);
                Ok(Outcome::Known((one | other).is_within(Types::NULLISH)))
            }
            _ if !is_strict => {
                self.compare_as_numbers([left, right], types, [Comparison::Equal, Comparison::FloatEqual])
            }
            _ => Err(Unlowered::Generic),
        }
    }
}
