//! Registers, constants, environments and top-level bindings.

use ferrite_js_bytecode::{ConstantId, Instruction, Reg};
use ferrite_js_mir::{Access, Comparison};
use ferrite_js_vm::{Binding, BindingState, Closure, Env, Frame, Intrinsic, Tag, Value};

use super::{Lowered, Lowering, Next, Operand, Unlowered};
use crate::context::ValueType;
use crate::ir::{Node, Op, Place};

impl<'s> Lowering<'_, 's> {
    pub(super) fn variable(&mut self, instruction: Instruction) -> Option<Lowered> {
        use Instruction::*;
        Some(match instruction {
            Move(op) => {
                let value = self.read(op.src);
                self.result(op.dst, value)
            }
            LoadUndefined(op) => self.constant_result(op.dst, Value::UNDEFINED),
            LoadNull(op) => self.constant_result(op.dst, Value::NULL),
            LoadEmpty(op) => self.constant_result(op.dst, Value::EMPTY),
            LoadBool(op) => self.constant_result(op.dst, op.value.into()),
            LoadInt(op) => self.constant_result(op.dst, op.value.into()),
            LoadDouble(op) => self.constant_result(op.dst, Value::double(op.value)),
            LoadConst(op) => match self.cx.root(self.code.constants(self.cx).peek(self.cx, op.constant.0)) {
                value if value.is_empty() => self.make_constant(op.constant, op.dst),
                value => self.constant_result(op.dst, value),
            },
            LoadNewTarget(op) => self.new_target(op.dst),
            CoerceThis(op) => self.coerce_this(op.this),
            CheckInitialized(op) => {
                let value = self.read(op.src);
                self.require_initialized(value).map(|()| Next::FallThrough)
            }
            LoadOuterEnv(op) => match self.outer(0) {
                (env, Some(sample)) => {
                    let operand = self.of_payload(Tag::Cell, env, Some(sample.into()));
                    self.result(op.dst, operand)
                }
                // Every closure of one function is made over the same scopes.
                (_, None) => self.constant_result(op.dst, Value::UNDEFINED),
            },
            GetEnv(op) => {
                self.local_env(op.env).and_then(|env| self.get_variable(env, op.slot, false, op.dst))
            }
            GetEnvChecked(op) => {
                self.local_env(op.env).and_then(|env| self.get_variable(env, op.slot, true, op.dst))
            }
            SetEnv(op) => self.local_env(op.env).and_then(|env| self.set_variable(env.0, op.slot, op.src)),
            GetOuter(op) => {
                let env = self.outer(op.hops);
                self.get_variable(env, op.slot, false, op.dst)
            }
            GetOuterChecked(op) => {
                let env = self.outer(op.hops);
                self.get_variable(env, op.slot, true, op.dst)
            }
            SetOuter(op) => {
                let (env, _) = self.outer(op.hops);
                self.set_variable(env, op.slot, op.src)
            }
            GetGlobal(op) => self.get_global(op.name, op.dst),
            GetGlobalOrUndefined(op) => self.get_global(op.name, op.dst),
            SetGlobal(op) => self.set_global(op.name, op.src),
            _ => return None,
        })
    }

    /// A string can be made now; making any other constant might throw, so it waits for its first use.
    fn make_constant(&mut self, id: ConstantId, dst: Reg) -> Lowered {
        if !matches!(self.code.unit(self.cx).constant(id), ferrite_js_bytecode::Constant::String(_)) {
            return Err(Unlowered::NotReady);
        }
        let value = self.code.constant(self.cx, id)?;
        self.constant_result(dst, value)
    }

    fn new_target(&mut self, dst: Reg) -> Lowered {
        let sample = self.cx.root(self.request.frame.new_target(self.cx));
        let target = self.push(Op::Load(Access::I32, Place::Frame(Frame::NEW_TARGET as i32)));
        self.require(target, if sample.is_some() { Comparison::NotEqual } else { Comparison::Equal }, 0);
        let operand = match sample {
            Some(sample) => self.of_payload(Tag::Object, target, Some(sample.into())),
            None => self.constant(Value::UNDEFINED),
        };
        self.result(dst, operand)
    }

    fn coerce_this(&mut self, reg: Reg) -> Lowered {
        let this = self.read(reg);
        match self.specialize(this)? {
            ValueType::OBJECT => Ok(Next::FallThrough),
            ty if ty.is_nullish() => {
                let global = self.cx.root(self.code.realm(self.cx)).intrinsic(self.cx, Intrinsic::Global)?;
                self.constant_result(reg, global.into())
            }
            _ => Err(Unlowered::Generic),
        }
    }

    pub(super) fn require_initialized(&mut self, value: Operand) -> Result<(), Unlowered> {
        let facts = *self.facts(value);
        if facts.ty.or(facts.sample.map(ValueType::of)) == Some(ValueType::EMPTY)
            && (facts.ty.is_some() || self.attempt > 0)
        {
            return Err(Unlowered::Generic);
        } else if facts.ty.is_none() {
            let tag = self.tag(value);
            self.require(tag, Comparison::NotEqual, Tag::Empty as u32);
        }
        Ok(())
    }

    fn local_env(&mut self, reg: Reg) -> Result<(Node, Option<Env<'s>>), Unlowered> {
        let env = self.read(reg);
        let sample = self.facts(env).sample.and_then(|sample| sample.as_cell(self.cx));
        Ok((self.payload(env), sample))
    }

    fn outer(&mut self, hops: u16) -> (Node, Option<Env<'s>>) {
        let mut env = self.outer_env.unwrap_or_else(|| {
            let callee = self.push(Op::Load(Access::I32, Place::register(Reg::CALLEE)));
            self.field(Access::I32, callee, Closure::ENV)
        });
        self.outer_env = Some(env);
        let callee =
            self.request.frame.callee(self.cx).as_object().and_then(|callee| Closure::of(self.cx, callee));
        let mut sample = self.cx.root(callee.and_then(|callee| callee.env(self.cx)));
        for _ in 0..hops {
            env = self.field(Access::I32, env, Env::PARENT);
            sample = self.cx.root(sample.and_then(|sample| sample.parent(self.cx)));
        }
        (env, sample)
    }

    fn get_variable(
        &mut self,
        (env, sample): (Node, Option<Env<'s>>),
        slot: u32,
        is_checked: bool,
        dst: Reg,
    ) -> Lowered {
        let sample = sample.and_then(|env| self.sample_of_heap(env.get(self.cx, slot)));
        let value = self.load(Place::Heap(env, (Env::VARIABLES + 8 * slot) as i32), sample);
        if is_checked {
            self.require_initialized(value)?;
        }
        self.result(dst, value)
    }

    fn set_variable(&mut self, env: Node, slot: u32, src: Reg) -> Lowered {
        let value = self.read(src);
        self.store_in_heap(Some(env), Place::Heap(env, (Env::VARIABLES + 8 * slot) as i32), value);
        Ok(Next::FallThrough)
    }

    /// Stores a value, with the write barrier for `owner` if it has one and needs it.
    pub(super) fn store_in_heap(&mut self, owner: Option<Node>, slot: Place, value: Operand) {
        self.store(slot, value);
        let ty = self.facts(value).ty;
        if let Some(owner) = owner.filter(|_| ty.is_none_or(ValueType::is_reference)) {
            let tag = ty.is_none().then(|| self.tag(value));
            self.push(Op::Barrier { owner, slot, tag });
        }
    }

    fn get_global(&mut self, name: ConstantId, dst: Reg) -> Lowered {
        let key = self.code.key(self.cx, name)?;
        let binding = self.code.resolve_global(self.cx, key)?.ok_or(Unlowered::NotReady)?.binding;
        let value = self.cx.root(binding.value(self.cx));
        let is_settled = binding.state(self.cx) == BindingState::Constant && !value.is_empty();
        if is_settled && self.request.trusts_globals {
            let watchpoint = binding.watchpoint(self.cx)?;
            self.rely_on(watchpoint);
            return self.constant_result(dst, value);
        }
        let (cell, sample) = (self.embed(binding), self.sample_of_heap(value));
        let value = self.load(Place::Heap(cell, Binding::VALUE as i32), sample);
        self.require_initialized(value)?;
        self.result(dst, value)
    }

    fn set_global(&mut self, name: ConstantId, src: Reg) -> Lowered {
        let key = self.code.key(self.cx, name)?;
        let resolved = self.code.resolve_global(self.cx, key)?.filter(|resolved| resolved.is_writable);
        let binding =
            resolved.map(|resolved| resolved.binding).filter(|binding| !binding.value(self.cx).is_empty());
        let binding = binding.ok_or(Unlowered::NotReady)?;
        // Hot code that assigns to it shows that it is no constant.
        if binding.state(self.cx) == BindingState::Constant {
            binding.change_state(self.cx, BindingState::Mutable);
        }
        let watchpoint = binding.watchpoint(self.cx)?;
        self.rely_on(watchpoint);
        let (cell, value) = (self.embed(binding), self.read(src));
        self.store_in_heap(Some(cell), Place::Heap(cell, Binding::VALUE as i32), value);
        Ok(Next::FallThrough)
    }
}
