//! The essential internal methods, for every class. Proxies and module namespaces are the library's.
//! Private names bypass all exotic behaviour.

use super::TypedArray;
use crate::objects::shape::ShapeFlags;
use crate::{
    Attributes, Class, Descriptor, IntoKey, Intrinsic, JsString, Object, Property, PropertyKey, Result,
    Scope, Value, Vector, Vm, names,
};

/// The internal methods of a class that replaces all of them.
pub trait Exotic: Sync {
    fn get_prototype_of<'s>(&self, cx: &mut Scope<'s>, object: Object<'_>) -> Result<Option<Object<'s>>>;
    fn set_prototype_of(
        &self,
        cx: &mut Scope<'_>,
        object: Object<'_>,
        prototype: Option<Object<'_>>,
    ) -> Result<bool>;
    fn is_extensible(&self, cx: &mut Scope<'_>, object: Object<'_>) -> Result<bool>;
    fn prevent_extensions(&self, cx: &mut Scope<'_>, object: Object<'_>) -> Result<bool>;
    fn get_own_property<'s>(
        &self,
        cx: &mut Scope<'s>,
        object: Object<'_>,
        key: PropertyKey<'_>,
    ) -> Result<Option<Property<'s>>>;
    fn define_own_property(
        &self,
        cx: &mut Scope<'_>,
        object: Object<'_>,
        key: PropertyKey<'_>,
        descriptor: &Descriptor<'_>,
    ) -> Result<bool>;
    fn has_property(&self, cx: &mut Scope<'_>, object: Object<'_>, key: PropertyKey<'_>) -> Result<bool>;
    fn get<'s>(
        &self,
        cx: &mut Scope<'s>,
        object: Object<'_>,
        key: PropertyKey<'_>,
        receiver: Value<'_>,
    ) -> Result<Value<'s>>;
    fn set(
        &self,
        cx: &mut Scope<'_>,
        object: Object<'_>,
        key: PropertyKey<'_>,
        value: Value<'_>,
        receiver: Value<'_>,
    ) -> Result<bool>;
    fn delete(&self, cx: &mut Scope<'_>, object: Object<'_>, key: PropertyKey<'_>) -> Result<bool>;
    /// The keys, each as [`PropertyKey::to_raw_value`] gives it.
    fn own_keys<'s>(&self, cx: &mut Scope<'s>, object: Object<'_>) -> Result<Vector<'s>>;
}

/// Where a search of a prototype chain ended.
pub(crate) enum Lookup<'s> {
    Found(Object<'s>, Property<'s>),
    Missing,
    /// A typed array has no such element, and its prototypes do not count.
    MissingElement(TypedArray<'s>),
    Exotic(Object<'s>, &'static dyn Exotic),
}

impl Object<'_> {
    /// No cache covers a longer prototype chain.
    const MAX_CACHED_DEPTH: u32 = 32;

    #[inline]
    pub(crate) fn exotic(self, vm: &Vm) -> Option<&'static dyn Exotic> {
        let class = self.class(vm);
        (cfg!(feature = "exotic") && (Class::ModuleNamespace..=Class::CallableProxy).contains(&class))
            .then(|| vm.library.exotic(class))
    }

    /// As `exotic`, for a call of one of its methods, which may recurse.
    #[inline]
    pub(crate) fn enter_exotic(self, cx: &mut Scope<'_>) -> Result<Option<&'static dyn Exotic>> {
        self.exotic(cx)
            .map(|exotic| cx.check_depth().and_then(|()| cx.charge(1)).map(|()| exotic))
            .transpose()
    }

    pub fn get_prototype_of<'s>(self, cx: &mut Scope<'s>) -> Result<Option<Object<'s>>> {
        match self.enter_exotic(cx)? {
            Some(exotic) => exotic.get_prototype_of(cx, self),
            None => Ok(cx.root(self.shape(cx).prototype(cx))),
        }
    }

    pub fn set_prototype_of(self, cx: &mut Scope<'_>, prototype: Option<Object<'_>>) -> Result<bool> {
        if let Some(exotic) = self.enter_exotic(cx)? {
            return exotic.set_prototype_of(cx, self, prototype);
        }
        let shape = self.shape(cx);
        if shape.prototype(cx) == prototype {
            return Ok(true);
        }
        if !shape.is_extensible(cx) || self.is_any_realms(cx, Intrinsic::ObjectPrototype) {
            return Ok(false);
        }
        // Only an object that is a prototype, or the new prototype itself, can close a cycle.
        let limit = if shape.flags(cx).contains(ShapeFlags::PROTOTYPE) { usize::MAX } else { 1 };
        for ancestor in core::iter::successors(prototype, |object| object.shape(cx).prototype(cx)).take(limit)
        {
            cx.charge(1)?;
            if ancestor == self {
                return Ok(false);
            }
        }
        if let Some(prototype) = prototype {
            prototype.become_prototype(cx)?;
        }
        if self.shape(cx).is_dictionary(cx) || self.is_callable(cx) {
            self.prepare_layout_change(cx)?;
            self.shape(cx).set_prototype(cx, prototype);
        } else {
            let shape = cx.root(self.shape(cx)).rebuilt(cx, prototype)?;
            self.set_shape(cx, shape);
        }
        Ok(true)
    }

    pub fn is_extensible(self, cx: &mut Scope<'_>) -> Result<bool> {
        match self.enter_exotic(cx)? {
            Some(exotic) => exotic.is_extensible(cx, self),
            None => Ok(self.shape(cx).is_extensible(cx)),
        }
    }

    pub fn prevent_extensions(self, cx: &mut Scope<'_>) -> Result<bool> {
        if let Some(exotic) = self.enter_exotic(cx)? {
            return exotic.prevent_extensions(cx, self);
        }
        if TypedArray::of(cx, self).is_some_and(|array| !array.is_fixed_length(cx)) {
            return Ok(false);
        }
        if self.shape(cx).is_extensible(cx) {
            self.make_all_properties(cx)?;
            self.close_elements(cx)?;
            if self.shape(cx).is_dictionary(cx) {
                self.shape(cx).add_flags(cx, ShapeFlags::NOT_EXTENSIBLE);
            } else {
                let closed = cx.root(self.shape(cx)).closed(cx, Attributes::empty())?;
                self.set_shape(cx, closed);
            }
        }
        Ok(true)
    }

    pub(super) fn wrapped_string_len(self, vm: &Vm) -> u32 {
        self.peek_internal(vm, 0).as_string().map_or(0, |string| string.len(vm))
    }

    pub fn get_own_property<'s>(
        self,
        cx: &mut Scope<'s>,
        key: PropertyKey<'_>,
    ) -> Result<Option<Property<'s>>> {
        match self.enter_exotic(cx)? {
            Some(exotic) => exotic.get_own_property(cx, self, key),
            None => self.own_property(cx, key),
        }
    }

    /// `[[GetOwnProperty]]` for the classes that the engine itself implements.
    #[inline]
    fn own_property<'s>(self, cx: &mut Scope<'s>, key: PropertyKey<'_>) -> Result<Option<Property<'s>>> {
        match (self.class(cx), key.as_index()) {
            (Class::Array, _) if key == names::LENGTH => return Ok(Some(self.length_property(cx))),
            (Class::StringWrapper, _) if key == names::LENGTH => {
                return Ok(Some(Property::data(self.wrapped_string_len(cx), Attributes::FROZEN)));
            }
            (Class::StringWrapper, Some(index)) if index < self.wrapped_string_len(cx) => {
                let string = self.peek_internal(cx, 0).as_string().and_then(|string| string.try_chars(cx));
                let unit = string.map_or(0, |chars| chars.at(index as usize));
                return Ok(Some(Property::data(JsString::from_unit(cx, unit)?, Attributes::ENUMERABLE)));
            }
            (Class::TypedArray, Some(index)) => {
                let value = TypedArray::of(cx, self).map_or(Ok(None), |array| array.get(cx, index))?;
                return Ok(value.map(|value| Property::data(value, Attributes::PLAIN)));
            }
            _ => {}
        }
        match (key.as_index(), key.as_name()) {
            (Some(index), _) => self.element(cx, index),
            (_, Some(name)) => Ok(self
                .find_named(cx, name)?
                .map(|(slot, attributes)| self.property_at(cx, slot, attributes))),
            _ => Ok(None),
        }
    }

    pub fn define_own_property(
        self,
        cx: &mut Scope<'_>,
        key: PropertyKey<'_>,
        descriptor: &Descriptor<'_>,
    ) -> Result<bool> {
        if let Some(exotic) = self.enter_exotic(cx)? {
            return exotic.define_own_property(cx, self, key, descriptor);
        }
        if let Some(array) = TypedArray::claiming(cx, self, key) {
            return array.define(cx, key, descriptor);
        }
        if self.is(cx, Class::Array) {
            let (len, is_writable) = self.array_length(cx);
            if key == names::LENGTH {
                return self.define_array_length(cx, descriptor);
            } else if !is_writable && key.as_index().is_some_and(|index| index >= len) {
                return Ok(false);
            }
        }
        let cx = &mut cx.nested();
        let (current, is_extensible) = (self.own_property(cx, key)?, self.shape(cx).is_extensible(cx));
        if !descriptor.is_compatible(cx, is_extensible, current)? {
            return Ok(false);
        }
        // What cannot change need not be stored, and may have no storage.
        if current.is_none_or(|current| current.is_configurable() || current.is_writable()) {
            self.put_own(cx, key, descriptor.applied_to(current))?;
        }
        Ok(true)
    }

    /// Adds or replaces an own property with no checks, as on an object that no script has seen.
    pub fn put_own(self, cx: &mut Scope<'_>, key: impl IntoKey, property: Property<'_>) -> Result<()> {
        let key = key.into_key(cx)?;
        match (key.as_index(), key.as_name()) {
            (Some(index), _) => self.put_element(cx, index, property),
            (_, Some(name)) => self.put_named(cx, name, property),
            _ => Ok(()),
        }
    }

    /// Searches this object and its prototypes, as far as can be done without running a script.
    #[inline]
    pub(crate) fn lookup<'s>(self, cx: &mut Scope<'s>, key: PropertyKey<'_>) -> Result<Lookup<'s>> {
        let (mut object, mut depth) = (cx.root(self), 0);
        let root = cx.spare_root();
        loop {
            if let Some(exotic) = object.enter_exotic(cx)? {
                return Ok(Lookup::Exotic(object, exotic));
            } else if let Some(property) = object.own_property(cx, key)? {
                return Ok(Lookup::Found(object, property));
            } else if let Some(array) = TypedArray::claiming(cx, object, key) {
                return Ok(Lookup::MissingElement(array));
            }
            let Some(prototype) = object.shape(cx).prototype(cx) else { return Ok(Lookup::Missing) };
            // SAFETY: the object that the root held is not used again.
            object = unsafe { root.replace(cx, prototype) };
            depth += 1;
            // A lookup that a cache could have saved is free, so that fuel does not depend on the caches.
            cx.spend_later((depth > Self::MAX_CACHED_DEPTH).into());
        }
    }

    #[inline]
    pub fn has_property(self, cx: &mut Scope<'_>, key: impl IntoKey) -> Result<bool> {
        let key = key.into_key(cx)?;
        if key.as_index().and_then(|index| self.dense_element(cx, index)).is_some() {
            return Ok(true);
        }
        self.has_key(cx, key)
    }

    fn has_key(self, cx: &mut Scope<'_>, key: PropertyKey<'_>) -> Result<bool> {
        if self.try_find_own(cx, key).flatten().is_some() {
            return Ok(true);
        }
        let cx = &mut cx.nested();
        match self.lookup(cx, key)? {
            Lookup::Exotic(object, exotic) => exotic.has_property(cx, object, key),
            found => Ok(matches!(found, Lookup::Found(..))),
        }
    }

    /// `[[Get]]`.
    pub fn get_with_receiver<'s>(
        self,
        cx: &mut Scope<'s>,
        key: PropertyKey<'_>,
        receiver: Value<'_>,
    ) -> Result<Value<'s>> {
        match self.try_get_cached(cx, key) {
            Some(value) => Ok(cx.root(value)),
            None => self.get_uncached(cx, key, receiver),
        }
    }

    #[inline(never)]
    fn get_uncached<'s>(
        self,
        cx: &mut Scope<'s>,
        key: PropertyKey<'_>,
        receiver: Value<'_>,
    ) -> Result<Value<'s>> {
        if let Some(exotic) = self.enter_exotic(cx)? {
            return exotic.get(cx, self, key, receiver);
        } else if let Some(getter) = cx.root(self.cached_getter(cx, key)) {
            let conduct = crate::NativeFunction::of(cx, getter).map(|native| native.conduct(cx));
            if conduct == Some(crate::library::Conduct::Identity) {
                return Ok(cx.root(receiver));
            }
            return Value::from(getter).call(cx, receiver, &[]);
        }
        self.learn_to_get(cx, key)?;
        if let Some(value) = self.try_get(cx, key) {
            return Ok(cx.root(value));
        }
        match self.lookup(cx, key)? {
            Lookup::Found(_, property) => property.read(cx, receiver),
            Lookup::Exotic(object, exotic) => exotic.get(cx, object, key, receiver),
            Lookup::Missing | Lookup::MissingElement(_) => Ok(Value::UNDEFINED),
        }
    }

    /// `[[Set]]`.
    pub fn set_with_receiver(
        self,
        cx: &mut Scope<'_>,
        key: PropertyKey<'_>,
        value: Value<'_>,
        receiver: Value<'_>,
    ) -> Result<bool> {
        let cx = &mut cx.nested();
        let found = self.lookup(cx, key)?;
        Self::finish_set(cx, self, found, key, value, receiver)
    }

    /// The rest of `[[Set]]` on `start`, after its lookup.
    pub(crate) fn finish_set(
        cx: &mut Scope<'_>,
        start: Object<'_>,
        found: Lookup<'_>,
        key: PropertyKey<'_>,
        value: Value<'_>,
        receiver: Value<'_>,
    ) -> Result<bool> {
        let holder = match found {
            Lookup::Exotic(object, exotic) => return exotic.set(cx, object, key, value, receiver),
            Lookup::MissingElement(array) if receiver == array.object().into() => {
                return array
                    .convert(cx, value)
                    .and_then(|value| array.set(cx, key.as_index().unwrap_or(u32::MAX), value))
                    .map(|()| true);
            }
            Lookup::MissingElement(_) => return Ok(true),
            Lookup::Found(_, property) if property.is_accessor() && !property.setter.is_undefined() => {
                return property.setter.call(cx, receiver, &[value]).map(|_| true);
            }
            Lookup::Found(_, property) if !property.is_writable() => return Ok(false),
            Lookup::Found(holder, _) => Some(holder),
            Lookup::Missing => None,
        };
        let Some(receiver) = receiver.as_object() else { return Ok(false) };
        let is_own = match holder {
            _ if receiver == start => holder == Some(receiver),
            _ => match receiver.get_own_property(cx, key)? {
                Some(existing) if !existing.is_writable() => return Ok(false),
                existing => existing.is_some(),
            },
        };
        if !is_own {
            return receiver.create_data_property(cx, key, value);
        }
        match key.as_name().and_then(|name| receiver.shape(cx).find(cx, name)) {
            Some((slot, attributes)) if receiver.exotic(cx).is_none() => {
                receiver.write_named(cx, slot, attributes, value);
                Ok(true)
            }
            _ => receiver.define_own_property(
                cx,
                key,
                &Descriptor { value: Some(value), ..Descriptor::default() },
            ),
        }
    }

    /// `[[Delete]]`.
    pub fn delete(self, cx: &mut Scope<'_>, key: PropertyKey<'_>) -> Result<bool> {
        if let Some(exotic) = self.enter_exotic(cx)? {
            return exotic.delete(cx, self, key);
        }
        let cx = &mut cx.nested();
        let Some(property) = self.own_property(cx, key)? else { return Ok(true) };
        if !property.is_configurable() || TypedArray::claiming(cx, self, key).is_some() {
            return Ok(false);
        }
        match (key.as_index(), key.as_name()) {
            (Some(index), _) => self.remove_element(cx, index)?,
            (_, Some(name)) => self.remove_named(cx, name)?,
            _ => {}
        }
        Ok(true)
    }

    /// `[[OwnPropertyKeys]]`. Read the keys with [`Vector::key`].
    pub fn own_keys<'s>(self, cx: &mut Scope<'s>) -> Result<Vector<'s>> {
        match self.enter_exotic(cx)? {
            Some(exotic) => exotic.own_keys(cx, self),
            None => self.stored_keys(cx, super::KeyFilter::All),
        }
    }
}
