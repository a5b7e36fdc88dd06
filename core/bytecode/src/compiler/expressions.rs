//! The ways in which an expression can be asked for, and the choice of how to compile each kind.
//!
//! An expression is compiled into a wanted register `dst`, or with `None` into any register, which may be
//! a variable's own. `dst` may be a variable that the expression reads or that a handler can see, so it
//! is written only by the last instruction; see [`Compiler::workspace`]. Temporaries that an expression
//! leaves allocated are released by whoever asked for it.

use ferrite_js_syntax::Name;
use ferrite_js_syntax::ast::{LogicalOp, Node, NodeId};

use super::closures::Naming;
use super::folding::exact_int32;
use super::scopes::State;
use super::variables::IfMissing;
use super::{Compiled, Compiler};
use crate::{Constant, Encoded, Reg, opcodes as op};

impl Compiler<'_, '_, '_> {
    /// `dst`, or a new temporary.
    pub(super) fn destination(&mut self, dst: Option<Reg>) -> Reg {
        dst.unwrap_or_else(|| self.temporary())
    }

    /// Finishes an expression whose value is in `src`.
    pub(super) fn deliver(&mut self, src: Reg, dst: Option<Reg>) -> Reg {
        let dst = dst.unwrap_or(src);
        self.copy(src, dst);
        dst
    }

    /// `dst`, if nothing could notice it being written early.
    pub(super) fn if_unobserved(&self, dst: Option<Reg>) -> Option<Reg> {
        dst.filter(|&dst| dst >= self.scopes.variables_end() || self.unobserved == Some(dst))
    }

    /// A register in which to build, in several steps, a value for `dst`.
    pub(super) fn workspace(&mut self, dst: Option<Reg>) -> Reg {
        self.destination(self.if_unobserved(dst))
    }

    pub(super) fn value(&mut self, node: NodeId) -> Compiled<Reg> {
        self.expression(node, None)
    }

    pub(super) fn value_into(&mut self, node: NodeId, dst: Reg) -> Compiled {
        let mark = self.mark();
        self.expression(node, Some(dst))?;
        self.release(mark);
        Ok(())
    }

    /// Evaluates into a new temporary at the top of the stack.
    pub(super) fn push_value(&mut self, node: NodeId) -> Compiled<Reg> {
        let dst = self.temporary();
        self.value_into(node, dst).map(|()| dst)
    }

    /// A value that must survive the evaluation of what follows it, up to the node `through`.
    pub(super) fn operand(&mut self, node: NodeId, through: NodeId) -> Compiled<Reg> {
        let first_temporary = self.next_register;
        let value = self.value(node)?;
        let name = match self.ast.node(node) {
            Node::This => return Ok(value),
            Node::Identifier(name) => Some(name),
            _ => None,
        };
        if value >= first_temporary || !self.ast.may_assign(name, node, through) {
            return Ok(value);
        }
        let copy = self.temporary();
        Ok(self.deliver(value, Some(copy)))
    }

    /// A value in a register that no assignment can change.
    pub(super) fn stable_value(&mut self, node: NodeId) -> Compiled<Reg> {
        let is_stable = match self.ast.node(node) {
            Node::Identifier(name) => {
                self.scopes.find(name).is_none_or(|at| !self.scopes.locals[at].may_change)
            }
            other => matches!(other, Node::This),
        };
        if is_stable { self.value(node) } else { self.push_value(node) }
    }

    /// Evaluates an expression whose value is not wanted.
    pub(super) fn effect(&mut self, node: NodeId) -> Compiled {
        self.descend()?;
        let mark = self.mark();
        match self.ast.node(node) {
            Node::Update { op, target, .. } => _ = self.update(node, op, true, target, None)?,
            Node::Sequence(items) => self.ast.list(items).iter().try_for_each(|&item| self.effect(item))?,
            Node::Logical { op, left, right } if op != LogicalOp::Coalesce => {
                let end = self.label();
                self.branch(left, op == LogicalOp::Or, end)?;
                self.effect(right)?;
                self.bind(end);
            }
            Node::Conditional { .. } => self.conditional(node, None)?,
            Node::Number(_) | Node::String(_) => {}
            _ => _ = self.value(node)?,
        }
        self.release(mark);
        Ok(())
    }

    pub(super) fn expression(&mut self, node: NodeId, dst: Option<Reg>) -> Compiled<Reg> {
        self.descend()?;
        match self.ast.node(node) {
            Node::Identifier(name) => {
                self.at_unless_local(node, name);
                self.load_name(name, IfMissing::Throw, dst)
            }
            Node::Binary { .. } => self.binary(node, dst),
            Node::Logical { op, .. } => self.logical(node, op, dst),
            Node::Unary { op, operand } => self.unary(node, op, operand, dst),
            Node::Update { op, prefix, target } => self.update(node, op, prefix, target, dst),
            Node::Assign { target, value } => self.assignment(target, value, dst),
            Node::CompoundAssign { op, target, value } => {
                self.compound_assignment(node, op, target, value, dst)
            }
            Node::LogicalAssign { op, target, value } => self.logical_assignment(op, target, value, dst),
            Node::Member { .. } | Node::Index { .. } | Node::PrivateMember { .. } | Node::SuperMember(_) => {
                self.member(node, dst)
            }
            Node::Call { callee, arguments } => self.call(node, callee, arguments, dst),
            Node::New { callee, arguments } => self.construct(node, callee, arguments, dst),
            Node::SuperCall(arguments) => self.super_call(node, arguments, dst),
            Node::TaggedTemplate { tag, parts } => self.tagged_template(node, tag, parts, dst),
            Node::Template(parts) => self.template(parts, dst),
            Node::Array { elements, .. } => self.array(self.ast.list(elements), dst),
            Node::Object { properties, .. } => self.object(properties, dst),
            Node::Function(_) | Node::Class(_) => self.named(node, Naming::Static(Name::EMPTY), dst),
            Node::Conditional { .. } => {
                let dst = self.destination(dst);
                self.conditional(node, Some(dst)).map(|()| dst)
            }
            Node::Yield(_) | Node::YieldStar(_) | Node::Await(_) => self.suspension(node, dst),
            Node::Optional(_) | Node::OptionalChain(_) | Node::Sequence(_) | Node::ImportCall { .. } => {
                self.compound_expression(node, dst)
            }
            _ => Ok(self.leaf(node, dst)),
        }
    }

    /// Reading a plain register cannot fail, so it needs no position.
    fn at_unless_local(&mut self, node: NodeId, name: Name) {
        if self.assignable_register(name).is_none() {
            self.at(node);
        }
    }

    #[inline(never)]
    fn compound_expression(&mut self, node: NodeId, dst: Option<Reg>) -> Compiled<Reg> {
        match self.ast.node(node) {
            Node::Optional(operand) => {
                let src = self.expression(operand, self.if_unobserved(dst))?;
                self.cut_chain_if_nullish(src);
                Ok(self.deliver(src, dst))
            }
            Node::OptionalChain(chain) => {
                let dst = self.destination(dst);
                self.optional_chain(
                    &mut |this| this.value_into(chain, dst),
                    &[op::LoadUndefined { dst }.into()],
                )?;
                Ok(dst)
            }
            Node::Sequence(items) => {
                let (&last, others) = self.ast.list(items).split_last().expect("a sequence has operands");
                others.iter().try_for_each(|&item| self.effect(item))?;
                self.expression(last, dst)
            }
            Node::ImportCall { specifier, options } => {
                let specifier = self.operand(specifier, node)?;
                let options = self.optional_value(options)?;
                let dst = self.destination(dst);
                self.at(node);
                self.emit(op::ImportCall { specifier, options, dst });
                Ok(dst)
            }
            _ => Ok(self.leaf(node, dst)),
        }
    }

    /// An expression with no operands.
    #[inline(never)]
    fn leaf(&mut self, node: NodeId, dst: Option<Reg>) -> Reg {
        let leaf = self.ast.node(node);
        match leaf {
            Node::This => {
                if self.resolve(Name::THIS).state != State::Initialized {
                    self.at(node);
                }
                return self.load_synthetic(Name::THIS, dst);
            }
            Node::NewTarget => return self.load_synthetic(Name::NEW_TARGET, dst),
            Node::String(text) => return self.load_string(text, dst),
            Node::Number(number) => return self.load_number(number.value(), dst),
            _ => {}
        }
        let dst = self.destination(dst);
        match leaf {
            Node::Boolean(value) => self.emit(op::LoadBool { value, dst }),
            Node::Null => self.emit(op::LoadNull { dst }),
            Node::Hole => self.emit(op::LoadEmpty { dst }),
            Node::ImportMeta => self.emit(op::ImportMeta { dst }),
            Node::BigInt(digits) => {
                let added = self.constants.pool.add(Constant::BigInt(self.names.text(digits)));
                if let Some(constant) = self.code.attempt(added) {
                    self.emit(op::LoadConst { constant, dst });
                }
            }
            Node::RegExp { pattern, flags } => {
                let (pattern, flags, cache) = (self.string(pattern), self.string(flags), self.cache());
                self.at(node);
                self.emit(op::NewRegExp { pattern, flags, cache, dst });
            }
            _ => unreachable!("the parser puts only expressions where one is expected"),
        }
        dst
    }

    pub(super) fn load_string(&mut self, text: Name, dst: Option<Reg>) -> Reg {
        let (constant, dst) = (self.literal(text), self.destination(dst));
        self.emit(op::LoadConst { constant, dst });
        dst
    }

    pub(super) fn load_number(&mut self, value: f64, dst: Option<Reg>) -> Reg {
        let dst = self.destination(dst);
        match exact_int32(value) {
            Some(value) => self.emit(op::LoadInt { value, dst }),
            None => self.emit(op::LoadDouble { value, dst }),
        }
        dst
    }

    pub(super) fn load_undefined(&mut self, dst: Option<Reg>) -> Reg {
        let dst = self.destination(dst);
        self.emit(op::LoadUndefined { dst });
        dst
    }

    /// The value of `node`, or undefined if there is none.
    pub(super) fn optional_value(&mut self, node: Option<NodeId>) -> Compiled<Reg> {
        match node {
            Some(node) => self.value(node),
            None => Ok(self.load_undefined(None)),
        }
    }

    /// `a ? b : c`, and any conditionals in place of `c`. With no `dst`, only for its effects.
    #[inline(never)]
    fn conditional(&mut self, mut node: NodeId, dst: Option<Reg>) -> Compiled {
        let arm = |this: &mut Self, node| match dst {
            Some(dst) => this.value_into(node, dst),
            None => this.effect(node),
        };
        let end = self.label();
        while let Node::Conditional { test, consequent, alternate } = self.ast.node(node) {
            let otherwise = self.label();
            self.branch(test, false, otherwise)?;
            arm(self, consequent)?;
            self.jump(end);
            self.bind(otherwise);
            node = alternate;
        }
        arm(self, node)?;
        self.bind(end);
        Ok(())
    }

    /// Compiles an optional chain with `chain`. If it is cut short, `otherwise` runs instead of the rest.
    pub(super) fn optional_chain(
        &mut self,
        chain: &mut dyn FnMut(&mut Self) -> Compiled,
        otherwise: &[Encoded],
    ) -> Compiled {
        let (cut_short, end) = (self.label(), self.label());
        let outer = self.chain_exit.replace(cut_short);
        chain(self)?;
        self.chain_exit = outer;
        self.jump(end);
        self.bind(cut_short);
        otherwise.iter().for_each(|instruction| self.code.emit(instruction.bytes()));
        self.bind(end);
        Ok(())
    }

    pub(super) fn cut_chain_if_nullish(&mut self, src: Reg) {
        let exit = self.chain_exit.expect("the parser puts each `?.` inside a chain");
        self.emit(op::JumpNullish { src, expect: true, target: exit.target() });
    }
}
