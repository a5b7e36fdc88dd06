//! Registers, constants, environments and top-level bindings.

use ferrite_js_bytecode::{CacheId, ConstantId, Reg};

use super::{execute, or_slow};
use crate::code::cache::uninitialized;
use crate::heap::{Handle, RawCell};
use crate::interpreter::{Flow, Machine, Site, Step};
use crate::{
    Attributes, BindingState, Class, Env, Intrinsic, Object, Property, Result, Scope, Value, WellKnown,
};

execute!(Move, fast | op, m | m.set(op.dst, m.get(op.src)));
execute!(LoadUndefined, fast | op, m | m.set(op.dst, Value::UNDEFINED));
execute!(LoadNull, fast | op, m | m.set(op.dst, Value::NULL));
execute!(LoadEmpty, fast | op, m | m.set(op.dst, Value::EMPTY));
execute!(LoadBool, fast | op, m | m.set(op.dst, op.value));
execute!(LoadInt, fast | op, m | m.set(op.dst, op.value));
execute!(LoadDouble, fast | op, m | m.set(op.dst, Value::arithmetic(op.value)));
execute!(
    LoadNewTarget,
    fast | op,
    m | m.set(op.dst, m.frame().new_target(m.vm).map_or(Value::UNDEFINED, Value::from))
);

#[inline(always)]
fn set_unless_empty<'v>(m: Machine<'v>, dst: Reg, value: Value<'_>) -> Step<'v> {
    if value.is_empty() { Step::Slow } else { m.set(dst, value) }
}

fn throw_uninitialized<'s>(cx: &mut Scope<'s>, at: Site<'s>, name: ConstantId) -> Result<Flow<'s>> {
    let key = at.key(cx, name)?;
    Err(uninitialized(cx, key))
}

execute! { LoadConst,
    fast |op, m| set_unless_empty(m, op.dst, m.constant(op.constant)),
    slow |op, cx, at| at.set(op.dst, at.code().constant(cx, op.constant)?),
}

execute! { CoerceThis,
    fast |op, m| match m.get(op.this) {
        this if this.is_object() => Step::Next,
        this if this.is_nullish() => m.set(op.this, or_slow!(m.code.realm(m.vm).existing(m.vm, Intrinsic::Global))),
        _ => Step::Slow,
    },
    slow |op, cx, at| {
        let this = at.get(op.this);
        at.set(op.this, if this.is_nullish() { cx.intrinsic(Intrinsic::Global)? } else { this.to_object(cx)? })
    },
}

execute! { CheckInitialized,
    fast |op, m| if m.get(op.src).is_empty() { Step::Slow } else { Step::Next },
    slow |op, cx, at| throw_uninitialized(cx, at, op.name),
}

execute!(
    LoadOuterEnv,
    fast | op,
    m | m.set(op.dst, m.callee().env(m.vm).map_or(Value::UNDEFINED, Value::from))
);
execute! { NewEnv [pure],
    fast<may_call> |op, m| {
        m.set(op.dst, or_slow!(may_call.then(|| Env::try_new(m.vm, m.get(op.parent), op.size, op.var_count)).flatten()))
    },
    slow |op, cx, at| at.set(op.dst, Env::new(cx, at.get(op.parent), op.size, op.var_count)?),
}

execute! { RenewEnv,
    fast |op, m| if m.env(op.env).is_captured(m.vm) { Step::Slow } else { Step::Next },
    slow |op, cx, at| at.set(op.env, at.0.env(op.env).duplicate(cx)?),
}

execute! { ReleaseEnv,
    fast |op, m| {
        m.env(op.env).release(m.vm);
        Step::Next
    },
}

#[inline(always)]
fn variable<'v>(m: Machine<'v>, env: Env<'v>, slot: u32) -> Value<'v> {
    debug_assert!(env.get(m.vm, slot).tag() != Some(crate::Tag::Exit));
    // SAFETY: the compiler sized the environment for its slots.
    unsafe { m.vm.load(env.offset() + Env::VARIABLES + 8 * slot) }
}

#[inline(always)]
fn set_variable<'v>(m: Machine<'v>, env: Env<'v>, slot: u32, value: Value<'v>, may_call: bool) -> Step<'v> {
    if may_call {
        env.set(m.vm, slot, value);
    } else if value.is_reference() && m.vm.is_old(env) {
        return Step::Slow;
    } else {
        // SAFETY: the compiler sized the environment for its slots, and no barrier is needed.
        unsafe { m.vm.store(env.offset() + Env::VARIABLES + 8 * slot, value) };
    }
    Step::Next
}

execute!(GetEnv, fast | op, m | m.set(op.dst, variable(m, m.env(op.env), op.slot)));
execute!(GetOuter, fast | op, m | m.set(op.dst, variable(m, m.outer_env(op.hops), op.slot)));
execute!(SetEnv, fast<may_call> |op, m| set_variable(m, m.env(op.env), op.slot, m.get(op.src), may_call));
execute!(SetOuter, fast<may_call> |op, m| set_variable(m, m.outer_env(op.hops), op.slot, m.get(op.src), may_call));

execute! { GetEnvChecked,
    fast |op, m| set_unless_empty(m, op.dst, variable(m, m.env(op.env), op.slot)),
    slow |op, cx, at| throw_uninitialized(cx, at, op.name),
}

execute! { GetOuterChecked,
    fast |op, m| set_unless_empty(m, op.dst, variable(m, m.outer_env(op.hops), op.slot)),
    slow |op, cx, at| throw_uninitialized(cx, at, op.name),
}

fn get_global<'s>(
    cx: &mut Scope<'s>,
    at: Site<'s>,
    name: ConstantId,
    cache: CacheId,
    may_be_missing: bool,
) -> Result<Value<'s>> {
    let key = at.key(cx, name)?;
    let Some(resolved) = at.code().resolve_global(cx, key)? else {
        return at.code().get_unbound_global(cx, key, may_be_missing);
    };
    at.0.cache(cache).hold(cx, at.code(), RawCell::of(resolved.binding));
    let value = cx.root(resolved.binding.value(cx));
    if value.is_empty() { Err(uninitialized(cx, key)) } else { Ok(value) }
}

execute! { GetGlobal,
    fast |op, m| set_unless_empty(m, op.dst, m.cache(op.cache).binding_value(m.vm)),
    slow |op, cx, at| at.set(op.dst, get_global(cx, at, op.name, op.cache, false)?),
}

execute! { GetGlobalOrUndefined,
    fast |op, m| set_unless_empty(m, op.dst, m.cache(op.cache).binding_value(m.vm)),
    slow |op, cx, at| at.set(op.dst, get_global(cx, at, op.name, op.cache, true)?),
}

execute! { HasGlobal,
    fast |op, m| if m.cache(op.cache).binding_value(m.vm).is_empty() { Step::Slow } else { m.set(op.dst, true) },
    slow |op, cx, at| {
        let key = at.key(cx, op.name)?;
        let Some(resolved) = at.code().resolve_global(cx, key)? else {
            return at.set(op.dst, at.code().global_object(cx)?.has_property(cx, key)?);
        };
        at.0.cache(op.cache).hold(cx, at.code(), RawCell::of(resolved.binding));
        at.set(op.dst, true)
    },
}

execute! { SetGlobal,
    fast<may_call> |op, m| {
        let (binding, value) = (or_slow!(m.cache(op.cache).binding(m.vm)), m.get(op.src));
        if binding.state(m.vm) != BindingState::Mutable || (!may_call && value.is_reference() && m.vm.is_old(binding)) {
            return Step::Slow;
        }
        binding.store(m.vm, value);
        Step::Next
    },
    slow |op, cx, at| {
        let key = at.key(cx, op.name)?;
        let resolved = at.code().resolve_global(cx, key)?;
        at.code().set_global(cx, key, resolved, at.get(op.src), at.is_strict())?;
        if let Some(resolved) = resolved.filter(|resolved| resolved.is_writable) {
            at.0.cache(op.cache).hold(cx, at.code(), RawCell::of(resolved.binding));
        }
        Ok(Flow::Next)
    },
}

execute! { InitGlobal,
    slow |op, cx, at| {
        let key = at.key(cx, op.name)?;
        if let Some(resolved) = at.code().resolve_global(cx, key)? {
            resolved.binding.set(cx, at.get(op.src));
        }
        Ok(Flow::Next)
    },
}

execute! { DeleteGlobal,
    slow |op, cx, at| {
        let key = at.key(cx, op.name)?;
        at.set(op.dst, at.code().delete_global(cx, key)?)
    },
}

execute!(DeclareGlobals, slow | _, cx, at | at.code().declare_globals(cx).map(|()| Flow::Next));

execute! { InitGlobalFunction,
    slow |op, cx, at| {
        let key = at.key(cx, op.name)?;
        at.code().init_global_function(cx, key, at.get(op.src)).map(|()| Flow::Next)
    },
}

execute! { SetGlobalBlockFunction,
    slow |op, cx, at| {
        let key = at.key(cx, op.name)?;
        at.code().set_global_block_function(cx, key, at.get(op.src)).map(|()| Flow::Next)
    },
}

execute! { HasBinding,
    slow |op, cx, at| {
        let (object, key) = (at.object(op.object), at.key(cx, op.name)?);
        let mut is_bound = object.has_property(cx, key)?;
        if is_bound && op.is_with && let Some(unscopables) = object.get(cx, WellKnown::Unscopables)?.as_object() {
            is_bound = !unscopables.get(cx, key)?.to_boolean(cx);
        }
        at.set(op.dst, is_bound)
    },
}

execute!(NewVariableObject, slow | op, cx, at | at.set(op.dst, Object::new(cx, Class::Ordinary, None, &[])?));

execute! { DeclareEvalVar,
    slow |op, cx, at| {
        let (object, key) = (at.object(op.object), at.key(cx, op.name)?);
        if !object.has_own_property(cx, key)? {
            object.put_own(cx, key, Property::data(Value::UNDEFINED, Attributes::PLAIN))?;
        }
        Ok(Flow::Next)
    },
}
