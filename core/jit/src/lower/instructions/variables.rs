//! Registers, constants, environments, closures and top-level bindings.

use alloc::vec::Vec;

use ferrite_js_bytecode::{Constant, ConstantId, Instruction, Reg, opcodes};
use ferrite_js_mir::{Access, Comparison};
use ferrite_js_vm::{Binding, BindingState, Closure, Env, Frame, Intrinsic, Tag, Value, WellKnown};

use crate::feedback;
use crate::ir::{Layout, Node, Op, Origin, Place, Type};
use crate::leaves::Leaf;
use crate::lower::objects::MAX_FIELDS;
use crate::lower::{Lowered, Lowering, Operand, Unlowered};
use crate::regions::Region;
use crate::types::Types;

impl<'s> Lowering<'_, 's> {
    pub(super) fn variable(&mut self, instruction: Instruction) -> Option<Lowered<'s>> {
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
            LoadConst(op) => self.load_constant(op.constant, op.dst),
            LoadNewTarget(op) => self.new_target(op.dst),
            CoerceThis(op) => self.coerce_this(op.this),
            CheckInitialized(op) => {
                let value = self.read(op.src);
                self.require_initialized(value).and(self.fall_through())
            }
            LoadOuterEnv(op) => {
                let env = self.outer(0);
                self.result(op.dst, env)
            }
            NewEnv(op) => self.new_env(op),
            RenewEnv(op) => self.renew_env(op.env),
            ReleaseEnv(op) => self.release_env(op.env),
            HasBinding(op) => self.has_binding(op),
            NewClosure(op) => self.new_closure(op),
            GetEnv(opcodes::GetEnv { env, slot, dst })
            | GetEnvChecked(opcodes::GetEnvChecked { env, slot, dst, .. }) => {
                let env = self.read(env);
                self.get_variable(env, slot, matches!(instruction, GetEnvChecked(_)), dst)
            }
            SetEnv(op) => {
                let env = self.read(op.env);
                self.set_variable(env, op.slot, op.src)
            }
            GetOuter(opcodes::GetOuter { hops, slot, is_fixed, dst })
            | GetOuterChecked(opcodes::GetOuterChecked { hops, slot, is_fixed, dst, .. }) => {
                let env = self.outer(hops);
                let known =
                    self.state[env].constant.and_then(|env| env.as_cell::<Env>(self.cx)).filter(|_| is_fixed);
                match known.map(|env| self.cx.root(env.get(self.cx, slot))) {
                    Some(value) if !value.is_empty() && !value.is_undefined() => {
                        self.constant_result(dst, value)
                    }
                    _ => self.get_variable(env, slot, matches!(instruction, GetOuterChecked(_)), dst),
                }
            }
            SetOuter(op) => {
                let env = self.outer(op.hops);
                self.set_variable(env, op.slot, op.src)
            }
            GetGlobal(op) => self.get_global(op.name, op.dst),
            GetGlobalOrUndefined(op) => self.get_global(op.name, op.dst),
            HasGlobal(op) => self.has_global(op.name, op.dst),
            SetGlobal(op) => self.set_global(op.name, op.src),
            _ => return None,
        })
    }

    /// A string or a symbol can be made now; making another constant might throw, so it waits for its first use.
    fn load_constant(&mut self, id: ConstantId, dst: Reg) -> Lowered<'s> {
        let code = self.frame.code;
        let is_safe = matches!(
            code.unit(self.cx).constant(id),
            Constant::String(_) | Constant::Excerpt(_) | Constant::Symbol(_)
        );
        if !is_safe && code.made_constant(self.cx, id).is_empty() {
            return Err(Unlowered::NotReady);
        }
        let value = code.constant(self.cx, id)?;
        self.constant_result(dst, value)
    }

    /// A reference with this tag, or undefined if the offset is zero.
    fn of_optional(&mut self, tag: Tag, offset: Node) -> Operand {
        let (boxed, is_none) = (self.push(Op::Box(tag, offset)), self.test(Comparison::Equal, offset, 0));
        let undefined = self.graph.constant(Type::Tagged, Value::UNDEFINED.bits(), Origin::Engine);
        let value = self.push(Op::Select(is_none, undefined, boxed));
        let operand = self.of_tagged(value, Types::of_tag(tag) | Types::UNDEFINED);
        self.state[operand].payload = Some(offset);
        operand
    }

    fn new_target(&mut self, dst: Reg) -> Lowered<'s> {
        if let Some(call) = self.frame.inlined {
            return self.constant_result(dst, call.new_target.map_or(Value::UNDEFINED, Value::from));
        }
        let target =
            self.push(Op::Load(Access::I32, Place::Frame(Frame::NEW_TARGET as i32), Region::Immutable));
        let target = self.of_optional(Tag::Object, target);
        self.result(dst, target)
    }

    fn coerce_this(&mut self, reg: Reg) -> Lowered<'s> {
        let this = self.read(reg);
        match self.specialize_types(this, self.seen())? {
            Types::OBJECT => self.fall_through(),
            Types::UNDEFINED | Types::NULL => {
                let global =
                    self.cx.root(self.frame.code.realm(self.cx)).intrinsic(self.cx, Intrinsic::Global)?;
                self.constant_result(reg, global.into())
            }
            _ => Err(Unlowered::Generic),
        }
    }

    /// The environment that is `hops` out from the callee's.
    fn outer(&mut self, hops: u16) -> Operand {
        let mut env = self.read(Reg::CALLEE);
        for offset in [Closure::ENV].into_iter().chain((0..hops).map(|_| Env::PARENT)) {
            env = match (self.state.object(env), self.state[env].constant) {
                (Some(object), _) => object.fields[0],
                (_, Some(cell)) => {
                    let next = match cell.as_object().and_then(|callee| Closure::of(self.cx, callee)) {
                        Some(closure) => closure.env(self.cx),
                        None => cell.as_cell::<Env>(self.cx).and_then(|env| env.parent(self.cx)),
                    };
                    self.constant(self.cx.root(next).map_or(Value::UNDEFINED, Value::from))
                }
                _ => {
                    let cell = self.payload(env);
                    let next = self.field(Access::I32, cell, offset, Region::Settled);
                    self.of_optional(Tag::Cell, next)
                }
            };
            self.state[env].is_captured = true;
        }
        env
    }

    /// The lazy tier shares the interpreter's pool of environments. Optimised code takes nothing from it.
    fn new_env(&mut self, op: opcodes::NewEnv) -> Lowered<'s> {
        if op.size as usize >= MAX_FIELDS {
            return Err(Unlowered::Generic);
        }
        let parent = self.read(op.parent);
        if !self.is_optimizing() {
            let arguments = [self.tagged(parent), self.word(op.size), self.word(op.var_count)];
            let env = self.leaf(Leaf::NewEnv, &arguments, Types::CELL);
            return self.result(op.dst, env);
        }
        let mut fields = alloc::vec![parent];
        fields
            .extend((0..op.size).map(|slot| {
                self.constant(if slot < op.var_count { Value::UNDEFINED } else { Value::EMPTY })
            }));
        let env = self.new_cell(Layout::Env { is_captured: false }, fields)?;
        self.result(op.dst, env)
    }

    fn release_env(&mut self, reg: Reg) -> Lowered<'s> {
        if !self.is_optimizing() {
            let env = self.read(reg);
            let env = self.payload(env);
            self.leaf(Leaf::ReleaseEnv, &[env], Types::ANY);
        }
        self.fall_through()
    }

    /// Whether the object of a `with`, or the one that holds what `eval` declared, has a name.
    fn has_binding(&mut self, op: opcodes::HasBinding) -> Lowered<'s> {
        let (object, key) = (self.read(op.object), self.frame.code.key(self.cx, op.name)?);
        let is_bound = self.has_keyed(object, key, self.seen())?;
        if is_bound && op.is_with && self.has_keyed(object, WellKnown::Unscopables.key(), self.seen())? {
            return Err(Unlowered::Generic);
        }
        self.constant_result(op.dst, is_bound.into())
    }

    fn renew_env(&mut self, reg: Reg) -> Lowered<'s> {
        let env = self.read(reg);
        let seen: feedback::RenewEnv = self.seen();
        let fields: Vec<Operand> = match self.state.object(env) {
            Some(object) if object.layout == (Layout::Env { is_captured: false }) => {
                return self.fall_through();
            }
            Some(object) => object.fields.clone(),
            None if seen.is_captured => {
                let cell = self.payload(env);
                let mut fields = alloc::vec![self.load(Place::field(cell, Env::PARENT), Region::Settled)];
                fields.extend((0..seen.size.into()).map(|slot| self.variable_of(env, slot)));
                fields
            }
            None => {
                let is_captured = self.is_captured(env);
                self.require(is_captured, Comparison::Equal, 0);
                return self.fall_through();
            }
        };
        let copy = self.new_cell(Layout::Env { is_captured: false }, fields)?;
        self.result(reg, copy)
    }

    fn is_captured(&mut self, env: Operand) -> Node {
        let cell = self.payload(env);
        self.field(Access::U8, cell, Env::IS_CAPTURED, Region::Volatile)
    }

    fn new_closure(&mut self, op: opcodes::NewClosure) -> Lowered<'s> {
        let (env, info) = (self.read(op.env), self.frame.code.function(self.cx, op.function)?);
        info.expect_many_closures(self.cx);
        let mut outer = env;
        while let Some(object) = self.state.object_mut(outer) {
            object.layout = Layout::Env { is_captured: true };
            outer = object.fields[0];
        }
        if !self.state[outer].is_captured && self.state[outer].constant.is_none() {
            let (is_captured, cell) = (self.is_captured(outer), self.tagged(outer));
            let test = self.test(Comparison::NotEqual, is_captured, 0);
            self.ensure(test, Leaf::CaptureEnv, [cell; 2]);
            self.state[outer].is_captured = true;
        }
        let shape = self.realm_shape(info.closure_shape(self.cx))?;
        let layout = Layout::Closure { shape: self.keep(shape), info: self.keep(info) };
        let closure = self.new_cell(layout, alloc::vec![env])?;
        self.result(op.dst, closure)
    }

    fn variable_of(&mut self, env: Operand, slot: u32) -> Operand {
        if let Some(object) = self.state.object(env) {
            return object.fields[slot as usize + 1];
        }
        let cell = self.payload(env);
        self.load(Place::field(cell, Env::VARIABLES + 8 * slot), Region::Variable(slot as u8))
    }

    fn get_variable(&mut self, env: Operand, slot: u32, is_checked: bool, dst: Reg) -> Lowered<'s> {
        let value = self.variable_of(env, slot);
        if is_checked {
            self.require_initialized(value)?;
        }
        self.result(dst, value)
    }

    fn set_variable(&mut self, env: Operand, slot: u32, src: Reg) -> Lowered<'s> {
        let value = self.read(src);
        if let Some(object) = self.state.object_mut(env) {
            object.fields[slot as usize + 1] = value;
        } else {
            let cell = self.payload(env);
            self.store_in_heap(
                env,
                Place::field(cell, Env::VARIABLES + 8 * slot),
                Region::Variable(slot as u8),
                value,
            );
        }
        self.fall_through()
    }

    fn binding_place(&mut self, binding: Binding<'s>) -> (Place, Region) {
        let region = Region::Variable(Region::hash(Value::from(binding).payload()));
        (Place::field(self.embed(binding), Binding::VALUE), region)
    }

    fn has_global(&mut self, name: ConstantId, dst: Reg) -> Lowered<'s> {
        let key = self.frame.code.key(self.cx, name)?;
        let resolved = self.frame.code.resolve_global(self.cx, key)?.ok_or(Unlowered::NotReady)?;
        // Only a property of the global object can go. Its binding is then emptied, and its watchpoint fires.
        if !resolved.is_lexical && resolved.binding.state(self.cx) == BindingState::Mutable {
            let watchpoint = resolved.binding.watchpoint(self.cx)?;
            self.rely_on(watchpoint);
        } else if !resolved.is_lexical {
            let (place, region) = self.binding_place(resolved.binding);
            let value = self.load(place, region);
            self.require_initialized(value)?;
        }
        self.constant_result(dst, true.into())
    }

    fn get_global(&mut self, name: ConstantId, dst: Reg) -> Lowered<'s> {
        let key = self.frame.code.key(self.cx, name)?;
        let binding = self.frame.code.resolve_global(self.cx, key)?.ok_or(Unlowered::NotReady)?.binding;
        let value = self.cx.root(binding.value(self.cx));
        let is_constant = binding.state(self.cx) == BindingState::Constant;
        // A binding that has a value is empty again only once it is retired, which its watchpoint tells of.
        let is_watched = !value.is_empty() && (self.trusts_globals || !is_constant);
        if is_watched {
            let watchpoint = binding.watchpoint(self.cx)?;
            self.rely_on(watchpoint);
        }
        if is_watched && is_constant {
            return self.constant_result(dst, value);
        }
        let (place, region) = self.binding_place(binding);
        let value = self.load(place, region);
        if !is_watched {
            self.require_initialized(value)?;
        }
        self.result(dst, value)
    }

    fn set_global(&mut self, name: ConstantId, src: Reg) -> Lowered<'s> {
        let key = self.frame.code.key(self.cx, name)?;
        let resolved = self.frame.code.resolve_global(self.cx, key)?.filter(|resolved| resolved.is_writable);
        let binding =
            resolved.map(|resolved| resolved.binding).filter(|binding| !binding.value(self.cx).is_empty());
        let binding = binding.ok_or(Unlowered::NotReady)?;
        // Hot code that assigns to it shows that it is no constant.
        if binding.state(self.cx) == BindingState::Constant {
            binding.change_state(self.cx, BindingState::Mutable);
        }
        let watchpoint = binding.watchpoint(self.cx)?;
        self.rely_on(watchpoint);
        let ((place, region), owner, value) =
            (self.binding_place(binding), self.constant(binding.into()), self.read(src));
        self.store_in_heap(owner, place, region, value);
        self.fall_through()
    }
}
