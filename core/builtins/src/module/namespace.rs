//! Module namespace objects. One lists its exports when it is first looked into.

use core::cmp::Ordering;

use ferrite_js_arena::{Job, JobVec};
use ferrite_js_vm::{
    Attributes, Binding, Class, Descriptor, Exotic, Object, OrderedMap, Property, PropertyKey, Result, Scope,
    Value, Vector, Vm, WellKnown, reference_error,
};

use super::link::Resolution;
use super::{Module, Slot};

ferrite_js_vm::slots! {
    MODULE,
    /// Maps each key, in order, to its binding.
    EXPORTS,
}

const TAG: PropertyKey<'static> = WellKnown::ToStringTag.key();

impl Module<'_> {
    /// The variable that holds the namespace; every import of the namespace shares it.
    pub(super) fn namespace_binding<'s>(self, cx: &mut Scope<'s>) -> Result<Binding<'s>> {
        if self.get(cx, Slot::Namespace).is_undefined() {
            let namespace = Object::new(cx, Class::ModuleNamespace, None, &[self.into(), Value::UNDEFINED])?;
            let binding = Binding::new(cx, namespace.into())?;
            self.set(cx, Slot::Namespace, binding);
        }
        Ok(self.cell(cx, Slot::Namespace))
    }

    /// The names that this module exports, or that any does which it reaches by `export *`. Some repeat.
    fn candidate_names<'s>(self, cx: &mut Scope<'s>) -> Result<Vector<'s>> {
        let (names, seen, pending) = (Vector::new(cx)?, OrderedMap::new(cx)?, Vector::new(cx)?);
        pending.push(cx, self)?;
        loop {
            let cx = &mut cx.turn()?;
            let Some(module) = pending.pop(cx).map(Module::from_value) else { return Ok(names) };
            if seen.get(cx, module.into())?.is_some() {
                continue;
            }
            seen.set(cx, module.into(), Value::TRUE)?;
            append_keys(cx, module.cell(cx, Slot::Exports), names)?;
            let stars: Vector = module.cell(cx, Slot::StarExports);
            for index in 0..stars.len(cx) {
                let cx = &mut cx.turn()?;
                pending.push(cx, module.requested(cx, stars.peek(cx, index).payload()))?;
            }
        }
    }
}

fn append_keys(cx: &mut Scope<'_>, map: OrderedMap<'_>, keys: Vector<'_>) -> Result<()> {
    let start = keys.len(cx);
    cx.charge(map.len(cx))?;
    (0..map.len(cx)).try_for_each(|_| keys.push(cx, Value::UNDEFINED))?;
    map.entries(cx).zip(start..).for_each(|((key, _), index)| keys.set(cx, index, key));
    Ok(())
}

pub(super) fn sort(
    cx: &mut Scope<'_>,
    items: Vector<'_>,
    compare: fn(&Vm, Value<'_>, Value<'_>) -> Ordering,
) -> Result<()> {
    cx.charge(items.len(cx).saturating_mul(8))?;
    cx.run_job(|cx, job| {
        let mut sorted = JobVec::new(job.allocator());
        (0..items.len(cx)).try_for_each(|index| sorted.push(items.peek(cx, index)))?;
        ferrite_js_arena::sort_by(&mut sorted, |&left, &right| compare(cx, left, right));
        sorted.iter().zip(0..).for_each(|(&item, index)| items.set(cx, index, item));
        Ok(())
    })
}

pub(super) fn exports<'s>(cx: &mut Scope<'s>, namespace: Object<'_>) -> Result<OrderedMap<'s>> {
    if let Some(exports) = namespace.internal(cx, EXPORTS).as_cell(cx) {
        return Ok(exports);
    }
    let module = Module::from_value(namespace.internal(cx, MODULE));
    let (names, exports) = (module.candidate_names(cx)?, OrderedMap::new(cx)?);
    sort(cx, names, |vm, left, right| {
        let [left, right] = [left, right].map(|name| name.as_string().and_then(|atom| atom.try_chars(vm)));
        left.cmp(&right)
    })?;
    for index in 0..names.len(cx) {
        let cx = &mut cx.turn()?;
        let name = names.get(cx, index);
        if let Resolution::Found(binding) = module.resolve_export(cx, name)? {
            let key = name.to_property_key(cx)?;
            exports.set(cx, key.to_raw_value(), binding.into())?;
        }
    }
    namespace.set_internal(cx, EXPORTS, exports);
    Ok(exports)
}

/// The internal methods of namespace objects.
pub(crate) struct Namespace;

impl Exotic for Namespace {
    fn get_prototype_of<'s>(&self, _: &mut Scope<'s>, _: Object<'_>) -> Result<Option<Object<'s>>> {
        Ok(None)
    }

    fn set_prototype_of(
        &self,
        _: &mut Scope<'_>,
        _: Object<'_>,
        prototype: Option<Object<'_>>,
    ) -> Result<bool> {
        Ok(prototype.is_none())
    }

    fn is_extensible(&self, _: &mut Scope<'_>, _: Object<'_>) -> Result<bool> {
        Ok(false)
    }

    fn prevent_extensions(&self, _: &mut Scope<'_>, _: Object<'_>) -> Result<bool> {
        Ok(true)
    }

    fn get_own_property<'s>(
        &self,
        cx: &mut Scope<'s>,
        object: Object<'_>,
        key: PropertyKey<'_>,
    ) -> Result<Option<Property<'s>>> {
        if key == TAG {
            return Ok(Some(Property::data(cx.string("Module")?, Attributes::FROZEN)));
        }
        let export = exports(cx, object)?.get(cx, key.to_raw_value())?;
        let Some(binding) = export.and_then(|export| export.as_cell::<Binding>(cx)) else { return Ok(None) };
        let value = cx.root(binding.value(cx));
        if value.is_empty() {
            return Err(reference_error!(cx, "cannot use '{}' before it is initialised", key.show(cx)));
        }
        Ok(Some(Property::data(value, Attributes::WRITABLE | Attributes::ENUMERABLE)))
    }

    fn define_own_property(
        &self,
        cx: &mut Scope<'_>,
        object: Object<'_>,
        key: PropertyKey<'_>,
        descriptor: &Descriptor<'_>,
    ) -> Result<bool> {
        let Some(current) = self.get_own_property(cx, object, key)? else { return Ok(false) };
        let keeps_value = descriptor.value.map_or(Ok(true), |value| value.same_value(cx, current.value))?;
        let keeps_writable = descriptor.writable.is_none_or(|writable| writable == current.is_writable());
        Ok(keeps_value && keeps_writable && descriptor.is_compatible(cx, false, Some(current))?)
    }

    fn has_property(&self, cx: &mut Scope<'_>, object: Object<'_>, key: PropertyKey<'_>) -> Result<bool> {
        Ok(key == TAG || exports(cx, object)?.get(cx, key.to_raw_value())?.is_some())
    }

    fn get<'s>(
        &self,
        cx: &mut Scope<'s>,
        object: Object<'_>,
        key: PropertyKey<'_>,
        _: Value<'_>,
    ) -> Result<Value<'s>> {
        Ok(self.get_own_property(cx, object, key)?.map_or(Value::UNDEFINED, |property| property.value))
    }

    fn set(
        &self,
        _: &mut Scope<'_>,
        _: Object<'_>,
        _: PropertyKey<'_>,
        _: Value<'_>,
        _: Value<'_>,
    ) -> Result<bool> {
        Ok(false)
    }

    fn delete(&self, cx: &mut Scope<'_>, object: Object<'_>, key: PropertyKey<'_>) -> Result<bool> {
        Ok(!self.has_property(cx, object, key)?)
    }

    fn own_keys<'s>(&self, cx: &mut Scope<'s>, object: Object<'_>) -> Result<Vector<'s>> {
        let (exports, keys) = (exports(cx, object)?, Vector::new(cx)?);
        append_keys(cx, exports, keys)?;
        keys.push(cx, TAG.to_raw_value())?;
        Ok(keys)
    }
}
