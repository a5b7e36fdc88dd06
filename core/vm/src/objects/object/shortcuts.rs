//! The common cases of reading and writing a named property by a key that no site has cached. They run no
//! script and cost no fuel. Where one gives `None` or false, it has done nothing, and the internal method must.

use crate::code::cache::{Load, Store, Use};
use crate::heap::Handle;
use crate::{Access, Attributes, Class, IS_COMPACT, Object, PropertyKey, Result, Scope, Value, Vm, names};

const MAX_DEPTH: u32 = 8;

impl Object<'_> {
    /// The slot of an own property, or that there is none.
    #[inline(always)]
    pub(super) fn try_find_own(self, vm: &Vm, key: PropertyKey<'_>) -> Option<Option<(u32, Attributes)>> {
        let is_in_shape = match self.class(vm) {
            Class::Array | Class::StringWrapper => key != names::LENGTH,
            Class::TypedArray | Class::ModuleNamespace | Class::Proxy | Class::CallableProxy => false,
            _ => true,
        };
        let found = self.shape(vm).find(vm, key.as_name().filter(|_| is_in_shape && !IS_COMPACT)?);
        (found.is_some() || !self.has_lazy_properties(vm)).then_some(found)
    }

    /// HasOwnProperty.
    #[inline]
    pub fn try_has_own(self, vm: &Vm, key: PropertyKey<'_>) -> Option<bool> {
        match key.as_index() {
            Some(index) if self.dense_element(vm, index).is_some() => Some(true),
            Some(_) => self.has_plain_elements(vm).then_some(false),
            None => self.try_find_own(vm, key).map(|found| found.is_some()),
        }
    }

    /// `[[Get]]` of a data property, or of a missing one.
    #[inline]
    pub fn try_get<'h>(self, vm: &'h Vm, key: PropertyKey<'_>) -> Option<Value<'h>> {
        let mut object = self;
        for _ in 0..MAX_DEPTH {
            if let Some((slot, attributes)) = object.try_find_own(vm, key)? {
                let is_value = !attributes.intersects(Attributes::ACCESSOR | Attributes::BOXED);
                return is_value.then(|| object.slot(vm, slot));
            }
            let Some(prototype) = object.shape(vm).prototype(vm) else { return Some(Value::UNDEFINED) };
            object = prototype;
        }
        None
    }

    #[inline(always)]
    fn load_cached<'h>(self, vm: &'h Vm, key: PropertyKey<'_>) -> Load<'h> {
        let name = key.as_name().filter(|_| !IS_COMPACT);
        let entry = name.and_then(|name| vm.shared_cache.find(vm, self.shape(vm), name.offset(), Use::Load));
        entry.map_or(Load::Miss, |entry| entry.load(vm, self))
    }

    /// As `try_get`, if the cache that all sites share knows how.
    #[inline(always)]
    pub fn try_get_cached<'h>(self, vm: &'h Vm, key: PropertyKey<'_>) -> Option<Value<'h>> {
        if let Load::Value(value) = self.load_cached(vm, key) { Some(value) } else { None }
    }

    /// The getter that reading `key` calls, if that cache knows it.
    #[inline]
    pub fn cached_getter<'h>(self, vm: &'h Vm, key: PropertyKey<'_>) -> Option<Object<'h>> {
        if let Load::Getter(getter) = self.load_cached(vm, key) { Some(getter) } else { None }
    }

    /// Has that cache learn how `key` is read, unless this object is used as a map.
    pub fn learn_to_get(self, cx: &mut Scope<'_>, key: PropertyKey<'_>) -> Result<()> {
        let is_map = self.shape(cx).is_dictionary(cx) && !self.is_callable(cx) && !self.is_prototype(cx);
        let is_worth_it = !IS_COMPACT && !is_map && self.exotic(cx).is_none() && cx.has_room_for_caches();
        if is_worth_it && key.as_index().is_none() {
            let cx = &mut cx.nested();
            if let Some(access) = self.load_access(cx, key)? {
                cx.shared_cache.insert(cx, self.shape(cx), key.to_raw_value().payload(), Use::Load, access);
            }
        }
        Ok(())
    }

    /// Whether reading `key` plainly calls a getter.
    pub fn finds_getter(self, vm: &Vm, key: PropertyKey<'_>) -> bool {
        let chain = core::iter::successors(Some(self), |object| object.shape(vm).prototype(vm));
        let found =
            chain.take(MAX_DEPTH as usize).find_map(|object| object.shape(vm).find(vm, key.as_name()?));
        found.is_some_and(|(_, attributes)| attributes.contains(Attributes::ACCESSOR))
    }

    /// Whether it plainly has no own property `key` that is not configurable.
    #[inline]
    pub fn plainly_lacks_fixed(self, vm: &Vm, key: PropertyKey<'_>) -> bool {
        let is_configurable =
            |(_, attributes): (u32, Attributes)| attributes.contains(Attributes::CONFIGURABLE);
        match key.as_index() {
            Some(_) => self.has_plain_elements(vm),
            None => self.try_find_own(vm, key).is_some_and(|found| found.is_none_or(is_configurable)),
        }
    }

    /// `[[HasProperty]]`.
    #[inline]
    pub fn try_has(self, vm: &Vm, key: PropertyKey<'_>) -> Option<bool> {
        let mut object = self;
        for _ in 0..MAX_DEPTH {
            if object.try_find_own(vm, key)?.is_some() {
                return Some(true);
            }
            let Some(prototype) = object.shape(vm).prototype(vm) else { return Some(false) };
            object = prototype;
        }
        None
    }

    /// `[[Set]]` of a dictionary's own data property that nothing takes for a constant.
    #[inline]
    pub fn try_replace(self, vm: &Vm, key: PropertyKey<'_>, value: Value<'_>) -> bool {
        let wanted = Attributes::WRITABLE | Attributes::MUTATED;
        let is_replaceable = |&(_, attributes): &(u32, Attributes)| {
            attributes & (wanted | Attributes::ACCESSOR | Attributes::BOXED) == wanted
                && self.is(vm, Class::Ordinary)
        };
        let found = self.try_find_own(vm, key).flatten().filter(is_replaceable);
        found.inspect(|&(slot, _)| self.set_slot(vm, slot, value)).is_some()
    }

    /// `[[Set]]` of a data property, if the cache that all sites share knows how.
    #[inline]
    pub fn try_set_cached(self, vm: &Vm, name: Value<'_>, value: Value<'_>) -> bool {
        let entry = vm.shared_cache.find(vm, self.shape(vm), name.payload(), Use::Store);
        entry.is_some_and(|entry| matches!(entry.store::<true>(vm, self, value), Store::Done))
    }

    /// As `try_set_cached`, but that cache may learn how.
    #[inline]
    pub fn try_set(self, cx: &mut Scope<'_>, key: PropertyKey<'_>, value: Value<'_>) -> Result<bool> {
        if IS_COMPACT || key.as_index().is_some() || self.shape(cx).is_dictionary(cx) {
            return Ok(false);
        }
        Ok(self.try_set_cached(cx, key.to_raw_value(), value) || self.learn_to_set(cx, key, value)?)
    }

    fn learn_to_set(self, cx: &mut Scope<'_>, key: PropertyKey<'_>, value: Value<'_>) -> Result<bool> {
        let cx = &mut cx.nested();
        let Some(access @ (Access::Own(_) | Access::Add { .. })) = self.store_access(cx, key)? else {
            return Ok(false);
        };
        cx.shared_cache.insert(cx, self.shape(cx), key.to_raw_value().payload(), Use::Store, access);
        Ok(self.try_set_cached(cx, key.to_raw_value(), value))
    }
}
