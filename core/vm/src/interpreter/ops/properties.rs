//! Named and private properties.

use ferrite_js_bytecode::{CacheId, Reg};

use super::{execute, or_slow};
use crate::code::cache::{Load, Store, Use};
use crate::heap::{Handle, RawCell};
use crate::interpreter::{Flow, Machine, Site, Step};
use crate::objects::object::Lookup;
use crate::{
    Access, Attributes, Class, Frame, Intrinsic, Object, PropertyKey, Result, Scope, SlotLocation, Value,
    names, type_error,
};

/// Writes a getter's or a setter's frame just above the running one.
#[inline]
fn call_accessor<'v>(
    m: Machine<'v>,
    function: Object<'_>,
    this: Value<'_>,
    argument: Option<Value<'_>>,
) -> Step<'v> {
    let vm = m.vm;
    let frame = m.frame_at(Reg((m.code.frame_size(vm) / 8) as u16));
    if frame.offset() + Frame::HEADER_SIZE + 8 > vm.stack_limit.get() {
        return Step::Slow;
    }
    let argument_count = u32::from(argument.is_some());
    frame.set_call(vm, argument_count, None);
    frame.set(vm, Reg::CALLEE, function.into());
    frame.set(vm, Reg::THIS, this);
    frame.set_argument(vm, 0, argument.unwrap_or(Value::UNDEFINED));
    Step::Call { frame, argument_count, flags: argument_count * Frame::DISCARD_RESULT }
}

/// The object where a lookup on `value` starts, if that is at hand.
#[cfg_attr(not(feature = "compact"), inline(always))]
pub(super) fn lookup_start<'v>(m: Machine<'v>, value: Value<'v>) -> Option<Object<'v>> {
    value.as_object().or_else(|| {
        let prototype = if value.is_number() {
            Intrinsic::NumberPrototype
        } else if !crate::IS_COMPACT && value.as_bool().is_some() {
            Intrinsic::BooleanPrototype
        } else {
            value.as_string().map(|_| Intrinsic::StringPrototype)?
        };
        m.code.realm(m.vm).existing(m.vm, prototype)
    })
}

#[inline(always)]
fn finish_load<'v>(m: Machine<'v>, found: Load<'v>, receiver: Value<'v>, dst: Reg) -> Step<'v> {
    match found {
        Load::Value(value) => m.set(dst, value),
        Load::Getter(getter) => call_accessor(m, getter, receiver, None),
        Load::Miss => Step::Slow,
    }
}

/// Reads through the shared cache. `name` is the offset of an atom or a symbol, or zero.
#[inline(always)]
pub(super) fn load_shared<'v>(
    m: Machine<'v>,
    start: Object<'v>,
    receiver: Value<'v>,
    name: u32,
    dst: Reg,
) -> Step<'v> {
    let entry = or_slow!(m.vm.shared_cache.find(m.vm, start.shape(m.vm), name, Use::Load));
    finish_load(m, entry.load(m.vm, start), receiver, dst)
}

#[inline(always)]
fn load<'v>(
    m: Machine<'v>,
    start: Value<'v>,
    receiver: Value<'v>,
    name: impl Fn() -> u32,
    cache: CacheId,
    dst: Reg,
    may_call: bool,
) -> Step<'v> {
    let cache = m.cache(cache);
    if !may_call {
        return match cache.load(m.vm, or_slow!(start.as_object())) {
            Load::Value(value) => m.set(dst, value),
            _ => Step::Slow,
        };
    }
    let start = or_slow!(lookup_start(m, start));
    match cache.load(m.vm, start) {
        Load::Miss if cache.shape(m.vm).is_some() => load_shared(m, start, receiver, name(), dst),
        found => finish_load(m, found, receiver, dst),
    }
}

/// Reads a property, and teaches the caches how if there is a `cache` or the shape is shared.
pub(super) fn load_slowly<'s>(
    cx: &mut Scope<'s>,
    at: Site<'s>,
    start: Value<'s>,
    receiver: Value<'s>,
    key: PropertyKey<'s>,
    cache: Option<CacheId>,
    dst: Reg,
) -> Result<Flow<'s>> {
    let is_own_to_string = start.as_string().is_some() && (key == names::LENGTH || key.as_index().is_some());
    let Some(object) = start.lookup_start(cx)?.filter(|_| !is_own_to_string) else {
        return at.set(dst, start.get(cx, key)?);
    };
    if let Some(exotic) = object.enter_exotic(cx)? {
        return at.set(dst, exotic.get(cx, object, key, receiver)?);
    } else if (cache.is_some() || !object.shape(cx).is_dictionary(cx))
        && let Some(access) = object.load_access(cx, key)?
    {
        remember(cx, at, object, key, cache, access, Use::Load);
    }
    if let Some(value) = object.try_get(cx, key) {
        return at.set(dst, value);
    }
    match object.lookup(cx, key)? {
        Lookup::Found(_, property) if property.is_accessor() && !property.value.is_undefined() => {
            cx.push_frame(property.value, receiver, 0, None).map(Flow::Call)
        }
        Lookup::Found(_, property) => at.set(dst, property.value),
        Lookup::Exotic(object, exotic) => at.set(dst, exotic.get(cx, object, key, receiver)?),
        Lookup::Missing | Lookup::MissingElement(_) => at.set(dst, Value::UNDEFINED),
    }
}

fn remember(
    cx: &Scope<'_>,
    at: Site<'_>,
    object: Object<'_>,
    key: PropertyKey<'_>,
    cache: Option<CacheId>,
    access: Access<'_>,
    usage: Use,
) {
    let (shape, cache) = (object.shape(cx), cache.map(|id| at.0.cache(id)));
    if cache.is_none_or(|cache| cache.shape(cx).is_some()) {
        cx.shared_cache.insert(cx, shape, key.to_raw_value().payload(), usage, access);
    }
    if let Some(cache) = cache {
        cache.remember(cx, at.code(), shape, access, usage, None);
    }
}

execute! { GetProp [pure],
    fast<may_call> |op, m| load(m, m.get(op.object), m.get(op.object), || m.name(op.name), op.cache, op.dst, may_call),
    slow |op, cx, at| {
        let (object, key) = (at.get(op.object), at.key(cx, op.name)?);
        load_slowly(cx, at, object, object, key, Some(op.cache), op.dst)
    },
}

execute! { GetLength [pure],
    fast<may_call> |op, m| {
        let value = m.get(op.object);
        if let Some(array) = value.as_instance(m.vm, Class::Array) && array.elements_kind(m.vm).is_laid_out_densely() {
            return m.set(op.dst, array.dense_len(m.vm) as i32);
        } else if let Some(string) = value.as_string() {
            return m.set(op.dst, string.len(m.vm) as i32);
        }
        load(m, value, value, || names::LENGTH.to_raw_value().payload(), op.cache, op.dst, may_call)
    },
    slow |op, cx, at| load_slowly(cx, at, at.get(op.object), at.get(op.object), names::LENGTH, Some(op.cache), op.dst),
}

execute! { GetMethod [pure],
    fast<may_call> |op, m| {
        let object = m.get(op.object);
        m.set(op.dst.plus(1), object);
        load(m, object, object, || m.name(op.name), op.cache, op.dst, may_call)
    },
    slow |op, cx, at| {
        let (object, key) = (at.get(op.object), at.key(cx, op.name)?);
        load_slowly(cx, at, object, object, key, Some(op.cache), op.dst)
    },
}

execute! { GetSuperProp [pure],
    fast<may_call> |op, m| load(m, m.get(op.object), m.get(op.this), || m.name(op.name), op.cache, op.dst, may_call),
    slow |op, cx, at| {
        let key = at.key(cx, op.name)?;
        load_slowly(cx, at, at.get(op.object), at.get(op.this), key, Some(op.cache), op.dst)
    },
}

#[inline(always)]
fn finish_store<'v>(m: Machine<'v>, stored: Store<'v>, object: Object<'v>, value: Value<'v>) -> Step<'v> {
    match stored {
        Store::Done => Step::Next,
        Store::Setter(setter) => call_accessor(m, setter, object.into(), Some(value)),
        Store::Miss => Step::Slow,
    }
}

/// Writes through the shared cache. `name` is as for `load_shared`.
#[inline(always)]
pub(super) fn store_shared<'v>(m: Machine<'v>, object: Object<'v>, name: u32, value: Value<'v>) -> Step<'v> {
    let entry = or_slow!(m.vm.shared_cache.find(m.vm, object.shape(m.vm), name, Use::Store));
    finish_store(m, entry.store::<true>(m.vm, object, value), object, value)
}

/// Assigns to a property; `cache` is as for `load_slowly`.
pub(super) fn store_slowly<'s>(
    cx: &mut Scope<'s>,
    at: Site<'s>,
    start: Value<'s>,
    receiver: Value<'s>,
    key: PropertyKey<'s>,
    cache: Option<CacheId>,
    value: Value<'s>,
) -> Result<Flow<'s>> {
    if start.is_nullish() {
        return Err(start.failed_assignment(cx, key));
    }
    let object = start.to_object(cx)?;
    let is_worth_caching =
        receiver == object.into() && (cache.is_some() || !object.shape(cx).is_dictionary(cx));
    if is_worth_caching && let Some(access) = object.store_access(cx, key)? {
        remember(cx, at, object, key, cache, access, Use::Store);
        if let Access::Add { shape, location, .. } = access {
            return add_property(cx, object, shape, location, value);
        }
    }
    if receiver == object.into() && object.try_replace(cx, key, value) {
        return Ok(Flow::Next);
    }
    let found = object.lookup(cx, key)?;
    if let Lookup::Found(_, property) = found
        && !property.setter.is_undefined()
    {
        let frame = cx.push_frame(property.setter, receiver, 1, None)?;
        frame.set_argument(cx, 0, value);
        frame.set_link(cx, frame.return_pc(cx), frame.distance(cx) | Frame::DISCARD_RESULT);
        return Ok(Flow::Call(frame));
    }
    if !Object::finish_set(cx, object, found, key, value, receiver)? && at.is_strict() {
        return Err(receiver.failed_assignment(cx, key));
    }
    Ok(Flow::Next)
}

fn add_property<'s>(
    cx: &mut Scope<'s>,
    object: Object<'_>,
    shape: crate::Shape<'_>,
    location: SlotLocation,
    value: Value<'_>,
) -> Result<Flow<'s>> {
    if let SlotLocation::Overflow(offset) = location {
        object.reserve_overflow(cx, offset / 8)?;
    }
    object.set_shape(cx, shape);
    object.set_slot(cx, shape.len(cx) - 1, value);
    Ok(Flow::Next)
}

/// Writes through a cache that never holds a setter.
#[inline(always)]
fn store_data<'v>(m: Machine<'v>, object: Reg, cache: CacheId, src: Reg, may_call: bool) -> Step<'v> {
    let (object, cache, value) = (or_slow!(m.get(object).as_object()), m.cache(cache), m.get(src));
    match if may_call {
        cache.store::<true>(m.vm, object, value)
    } else {
        cache.store::<false>(m.vm, object, value)
    } {
        Store::Done => Step::Next,
        _ => Step::Slow,
    }
}

execute! { SetProp,
    fast<may_call> |op, m| {
        if !may_call {
            return store_data(m, op.object, op.cache, op.src, false);
        }
        let (object, cache, value) = (or_slow!(m.get(op.object).as_object()), m.cache(op.cache), m.get(op.src));
        match cache.store::<true>(m.vm, object, value) {
            Store::Miss if cache.shape(m.vm).is_some() => store_shared(m, object, m.name(op.name), value),
            stored => finish_store(m, stored, object, value),
        }
    },
    slow |op, cx, at| {
        let (object, key) = (at.get(op.object), at.key(cx, op.name)?);
        store_slowly(cx, at, object, object, key, Some(op.cache), at.get(op.src))
    },
}

execute! { DefineProp,
    fast<may_call> |op, m| store_data(m, op.object, op.cache, op.src, may_call),
    slow |op, cx, at| {
        let (object, key) = (at.object(op.object), at.key(cx, op.name)?);
        if let Some(access) = object.define_access(cx, key)? {
            at.0.cache(op.cache).remember(cx, at.code(), object.shape(cx), access, Use::Store, None);
            if let Access::Add { shape, location, .. } = access {
                return add_property(cx, object, shape, location, at.get(op.src));
            }
        }
        object.create(cx, key, at.get(op.src)).map(|()| Flow::Next)
    },
}

execute! { GetPrototype,
    fast |op, m| {
        let object = or_slow!(m.get(op.object).as_object());
        m.set(op.dst, object.shape(m.vm).prototype(m.vm).map_or(Value::NULL, Value::from))
    },
}

execute! { NewPrivateName,
    slow |op, cx, at| {
        let description = at.code().constant(cx, op.description)?.as_string();
        at.set(op.dst, crate::Symbol::new(cx, crate::SymbolKind::Private, description)?)
    },
}

/// Whether a private name's cache is for the name in `reg`: each evaluation of a class makes new ones.
#[inline(always)]
fn is_cached_name(m: Machine<'_>, cache: CacheId, reg: Reg) -> bool {
    m.cache(cache).target(m.vm).map(Handle::offset) == Some(m.get(reg).payload())
}

/// The object and slot of a private field, which the cache learns.
fn find_private<'s>(
    cx: &mut Scope<'s>,
    at: Site<'s>,
    object: Reg,
    name: Reg,
    cache: CacheId,
    usage: Use,
) -> Result<(Object<'s>, u32)> {
    let key = PropertyKey::from_atom(at.get(name));
    let found = at
        .get(object)
        .as_object()
        .and_then(|object| Some((object, object.shape(cx).find(cx, key.as_name()?)?.0)));
    let Some((object, slot)) = found else {
        return Err(type_error!(
            cx,
            "{} does not have the private members of {}",
            at.get(object).show(cx),
            key.show(cx)
        ));
    };
    if let Some(location) = object.private_access(cx, key) {
        at.0.cache(cache).remember(
            cx,
            at.code(),
            object.shape(cx),
            Access::Own(location),
            usage,
            key.as_name(),
        );
    }
    Ok((object, slot))
}

execute! { GetPrivate [pure],
    fast |op, m| match m.cache(op.cache).load(m.vm, or_slow!(m.get(op.object).as_object())) {
        Load::Value(value) if is_cached_name(m, op.cache, op.name) => m.set(op.dst, value),
        _ => Step::Slow,
    },
    slow |op, cx, at| {
        let (object, slot) = find_private(cx, at, op.object, op.name, op.cache, Use::Load)?;
        at.set(op.dst, object.slot(cx, slot))
    },
}

execute! { SetPrivate,
    fast<may_call> |op, m| {
        if is_cached_name(m, op.cache, op.name) { store_data(m, op.object, op.cache, op.src, may_call) } else { Step::Slow }
    },
    slow |op, cx, at| {
        let (object, slot) = find_private(cx, at, op.object, op.name, op.cache, Use::Store)?;
        object.set_slot(cx, slot, at.get(op.src));
        Ok(Flow::Next)
    },
}

fn private_name<'s>(at: Site<'s>, reg: Reg) -> RawCell<'s> {
    PropertyKey::from_atom(at.get(reg)).as_name().expect("the register holds a private name")
}

execute! { DefinePrivate,
    fast<may_call> |op, m| {
        let added = m.cache(op.cache).target(m.vm).and_then(|shape| shape.downcast::<crate::Shape>(m.vm));
        let name = or_slow!(added.and_then(|shape| shape.entry(m.vm, shape.len(m.vm) - 1))).0;
        if name.offset() == m.get(op.name).payload() { store_data(m, op.object, op.cache, op.src, may_call) } else { Step::Slow }
    },
    slow |op, cx, at| {
        let (object, name) = (at.object(op.object), private_name(at, op.name));
        let key = PropertyKey::from_atom(at.get(op.name));
        if object.shape(cx).find(cx, name).is_some() {
            return Err(type_error!(cx, "the object already has the private members of {}", key.show(cx)));
        } else if let Some(access) = object.define_access(cx, key)? {
            at.0.cache(op.cache).remember(cx, at.code(), object.shape(cx), access, Use::Store, None);
        }
        object.add_named(cx, name, at.get(op.src), Attributes::WRITABLE).map(|()| Flow::Next)
    },
}

execute! { HasPrivate [pure],
    slow |op, cx, at| match at.get(op.object).as_object() {
        Some(object) => at.set(op.dst, object.shape(cx).find(cx, private_name(at, op.name)).is_some()),
        None => Err(type_error!(cx, "cannot use 'in' on {}", at.get(op.object).show(cx))),
    },
}
