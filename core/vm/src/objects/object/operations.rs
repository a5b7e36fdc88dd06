//! The specification's operations on objects, built on the internal methods.

use crate::{
    Attributes, Class, Descriptor, ElementsKind, IntoKey, Intrinsic, Object, Property, PropertyKey, Result,
    Scope, Throw, Unpacked, Value, Vector, Vm, names, range_error, type_error,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IntegrityLevel {
    Sealed,
    Frozen,
}

impl IntegrityLevel {
    fn lost_attributes(self) -> Attributes {
        if self == Self::Frozen { Attributes::HIDDEN } else { Attributes::CONFIGURABLE }
    }
}

impl<'a> Object<'a> {
    /// Get.
    #[inline]
    pub fn get<'s>(self, cx: &mut Scope<'s>, key: impl IntoKey) -> Result<Value<'s>> {
        let key = key.into_key(cx)?;
        match key.as_index().and_then(|index| self.dense_element(cx, index)) {
            Some(value) => Ok(cx.root(value)),
            None => self.get_with_receiver(cx, key, self.into()),
        }
    }

    /// Set, throwing if it fails.
    #[inline]
    pub fn set<'v>(self, cx: &mut Scope<'_>, key: impl IntoKey, value: impl Into<Value<'v>>) -> Result<()> {
        let key = key.into_key(cx)?;
        self.set_or_throw(cx, key, value.into())
    }

    fn set_or_throw(self, cx: &mut Scope<'_>, key: PropertyKey<'_>, value: Value<'_>) -> Result<()> {
        let is_done = key.as_index().is_some_and(|index| self.try_set_dense(cx, index, value));
        if is_done || self.set_with_receiver(cx, key, value, self.into())? {
            return Ok(());
        }
        Err(Value::from(self).failed_assignment(cx, key))
    }

    /// CreateDataProperty.
    pub fn create_data_property(
        self,
        cx: &mut Scope<'_>,
        key: PropertyKey<'_>,
        value: Value<'_>,
    ) -> Result<bool> {
        let is_simple = self.class(cx) <= Class::Array && self.shape(cx).is_extensible(cx);
        match (key.as_index(), key.as_name()) {
            (Some(index), _) if is_simple && self.elements_kind(cx).is_dense() => {
                self.put_element(cx, index, Property::data(value, Attributes::PLAIN))?;
            }
            (_, Some(name)) if is_simple && key != names::LENGTH && self.find_named(cx, name)?.is_none() => {
                self.add_named(cx, name, value, Attributes::PLAIN)?;
            }
            _ => return self.define_own_property(cx, key, &Property::data(value, Attributes::PLAIN).into()),
        }
        Ok(true)
    }

    /// CreateDataPropertyOrThrow.
    #[inline]
    pub fn create<'v>(
        self,
        cx: &mut Scope<'_>,
        key: impl IntoKey,
        value: impl Into<Value<'v>>,
    ) -> Result<()> {
        let key = key.into_key(cx)?;
        if self.create_data_property(cx, key, value.into())? {
            Ok(())
        } else {
            Err(self.failed_definition(cx, key))
        }
    }

    /// DefinePropertyOrThrow.
    pub fn define(self, cx: &mut Scope<'_>, key: PropertyKey<'_>, descriptor: &Descriptor<'_>) -> Result<()> {
        if self.define_own_property(cx, key, descriptor)? {
            Ok(())
        } else {
            Err(self.failed_definition(cx, key))
        }
    }

    #[cold]
    fn failed_definition(self, cx: &mut Scope<'_>, key: PropertyKey<'_>) -> Throw {
        let reason = if self.shape(cx).is_extensible(cx) { "" } else { ": the object is not extensible" };
        type_error!(cx, "cannot define '{}'{reason}", key.show(cx))
    }

    /// DeletePropertyOrThrow.
    pub fn delete_or_throw(self, cx: &mut Scope<'_>, key: impl IntoKey) -> Result<()> {
        let key = key.into_key(cx)?;
        if self.delete(cx, key)? { Ok(()) } else { Err(type_error!(cx, "cannot delete '{}'", key.show(cx))) }
    }

    pub fn has_own_property(self, cx: &mut Scope<'_>, key: PropertyKey<'_>) -> Result<bool> {
        match self.try_has_own(cx, key).filter(|_| !crate::IS_COMPACT) {
            Some(is_there) => Ok(is_there),
            None => Ok(self.get_own_property(&mut cx.nested(), key)?.is_some()),
        }
    }

    /// LengthOfArrayLike.
    #[inline]
    pub fn length_of_array_like(self, cx: &mut Scope<'_>) -> Result<u64> {
        if self.is(cx, Class::Array) {
            return Ok(self.array_length(cx).0.into());
        }
        self.get(cx, names::LENGTH)?.to_length(cx)
    }

    /// SetIntegrityLevel.
    pub fn set_integrity_level(self, cx: &mut Scope<'_>, level: IntegrityLevel) -> Result<bool> {
        let is_frozen = level == IntegrityLevel::Frozen;
        if !self.prevent_extensions(cx)? {
            return Ok(false);
        }
        let cx = &mut cx.nested();
        let is_locked = self.elements_kind(cx).is_locked();
        if is_locked {
            self.lock_elements(cx, if is_frozen { ElementsKind::FROZEN } else { ElementsKind::SEALED });
        }
        if self.class(cx) <= Class::Array && !self.shape(cx).is_dictionary(cx) {
            // Changing all the named properties at once keeps the shape shared.
            let shape = cx.root(self.shape(cx)).closed(cx, level.lost_attributes())?;
            self.set_shape(cx, shape);
            if is_locked || self.has_only_named_properties(cx) {
                return Ok(true);
            }
        }
        let keys = self.own_keys(cx)?;
        for index in 0..keys.len(cx) {
            let cx = &mut cx.turn()?;
            let key = keys.key(cx, index);
            let mut descriptor = Descriptor { configurable: Some(false), ..Descriptor::default() };
            if is_frozen {
                let Some(current) = self.get_own_property(cx, key)? else { continue };
                descriptor.writable = (!current.is_accessor()).then_some(false);
            }
            self.define(cx, key, &descriptor)?;
        }
        Ok(true)
    }

    /// Whether its shape and its kind show that it has this level. If not, it may have it all the same.
    pub fn is_known_to_be(self, vm: &Vm, level: IntegrityLevel) -> bool {
        let has_elements_at_level =
            self.elements_kind(vm) == ElementsKind::FROZEN || self.has_only_named_properties(vm);
        has_elements_at_level && self.shape(vm).is_closed(vm, level.lost_attributes())
    }

    /// GetPrototypeFromConstructor.
    pub fn prototype_for_instances<'s>(self, cx: &mut Scope<'s>, default: Intrinsic) -> Result<Object<'s>> {
        match self.get(cx, names::PROTOTYPE)?.as_object() {
            Some(prototype) => Ok(prototype),
            None => self.function_realm(cx)?.intrinsic(cx, default),
        }
    }

    /// OrdinaryCreateFromConstructor.
    pub fn from_constructor(
        cx: &mut Scope<'a>,
        new_target: Object<'_>,
        class: Class,
        default: Intrinsic,
        internal: &[Value<'_>],
    ) -> Result<Self> {
        let prototype = new_target.prototype_for_instances(cx, default)?;
        Self::new(cx, class, Some(prototype), internal)
    }

    /// CreateIteratorResultObject.
    #[inline]
    pub fn iterator_result<'v>(cx: &mut Scope<'a>, value: impl Into<Value<'v>>, done: bool) -> Result<Self> {
        let shape = cx.realm_shape(crate::RealmShape::IteratorResult)?;
        Self::with_slots(cx, shape, [value.into(), done.into()])
    }
}

impl Value<'_> {
    /// The most arguments that one call can have.
    pub const MAX_ARGUMENTS: u32 = 500_000;

    /// The object where a lookup on this value starts: itself, or its type's prototype.
    pub(crate) fn lookup_start<'s>(self, cx: &mut Scope<'s>) -> Result<Option<Object<'s>>> {
        let prototype = match self.unpack() {
            Unpacked::Object(object) => return Ok(Some(cx.root(object))),
            Unpacked::Undefined | Unpacked::Null => return Ok(None),
            Unpacked::Bool(_) => Intrinsic::BooleanPrototype,
            Unpacked::Number(_) => Intrinsic::NumberPrototype,
            Unpacked::String(_) => Intrinsic::StringPrototype,
            Unpacked::Symbol(_) => Intrinsic::SymbolPrototype,
            Unpacked::BigInt(_) => Intrinsic::BigIntPrototype,
        };
        cx.intrinsic(prototype).map(Some)
    }

    /// GetV.
    #[inline]
    pub fn get<'s>(self, cx: &mut Scope<'s>, key: impl IntoKey) -> Result<Value<'s>> {
        let key = key.into_key(cx)?;
        self.get_key(cx, key)
    }

    #[inline]
    fn get_key<'s>(self, cx: &mut Scope<'s>, key: PropertyKey<'_>) -> Result<Value<'s>> {
        match self.as_object() {
            Some(object) => object.get_with_receiver(cx, key, self),
            None => self.get_of_primitive(cx, key),
        }
    }

    fn get_of_primitive<'s>(self, cx: &mut Scope<'s>, key: PropertyKey<'_>) -> Result<Value<'s>> {
        if let Some(string) = self.as_string() {
            if key == names::LENGTH {
                return Ok(string.len(cx).into());
            } else if let Some(index) = key.as_index().filter(|&index| index < string.len(cx)) {
                return string.flatten(cx)?.substring(cx, index..index + 1).map(Value::from);
            }
        }
        match self.lookup_start(cx)? {
            Some(object) => object.get_with_receiver(cx, key, self),
            None => Err(self.failed_read(cx, key.to_raw_value())),
        }
    }

    #[cold]
    pub(crate) fn failed_read(self, cx: &mut Scope<'_>, key: Value<'_>) -> Throw {
        type_error!(cx, "cannot read '{}' of {}", key.show_bare(cx), self.show(cx))
    }

    /// The error for an assignment to a property of this value that did not succeed.
    #[cold]
    pub fn failed_assignment(self, cx: &mut Scope<'_>, key: PropertyKey<'_>) -> Throw {
        use super::internal_methods::Lookup;
        let Some(object) = self.as_object() else {
            return type_error!(cx, "cannot set '{}' of {}", key.show(cx), self.show(cx));
        };
        let reason = match object.lookup(cx, key) {
            Err(throw) => return throw,
            Ok(Lookup::Found(_, property)) if property.is_accessor() => "it has only a getter",
            Ok(Lookup::Found(_, property)) if !property.is_writable() => "it is read-only",
            _ if !object.shape(cx).is_extensible(cx) => "the object is not extensible",
            _ => "the object refused",
        };
        type_error!(cx, "cannot set '{}': {reason}", key.show(cx))
    }

    /// GetMethod.
    pub fn get_method<'s>(self, cx: &mut Scope<'s>, key: impl IntoKey) -> Result<Option<Value<'s>>> {
        let key = key.into_key(cx)?;
        match self.get_key(cx, key)? {
            method if method.is_nullish() => Ok(None),
            method if method.is_callable(cx) => Ok(Some(method)),
            _ => Err(type_error!(cx, "'{}' is not a function", key.show(cx))),
        }
    }

    /// Invoke.
    pub fn invoke<'s>(
        self,
        cx: &mut Scope<'s>,
        key: impl IntoKey,
        arguments: &[Value<'_>],
    ) -> Result<Value<'s>> {
        let key = key.into_key(cx)?;
        match self.get_key(cx, key)? {
            method if method.is_callable(cx) => method.call(cx, self, arguments),
            _ => Err(type_error!(cx, "'{}' is not a function", key.show(cx))),
        }
    }

    /// CreateListFromArrayLike, for a call's arguments.
    pub fn to_argument_list<'s>(self, cx: &mut Scope<'s>) -> Result<Vector<'s>> {
        let Some(object) = self.as_object() else {
            return Err(type_error!(cx, "the list of arguments must be an object, not {}", self.show(cx)));
        };
        let len = object.length_of_array_like(cx)?;
        let len = Self::check_argument_count(cx, len)?;
        let list = Vector::with_capacity(cx, len)?;
        for index in 0..len {
            let cx = &mut cx.turn()?;
            let argument = object.get(cx, index)?;
            list.push(cx, argument)?;
        }
        Ok(list)
    }

    pub(crate) fn check_argument_count(cx: &mut Scope<'_>, count: u64) -> Result<u32> {
        if count > u64::from(Self::MAX_ARGUMENTS) {
            return Err(range_error!(cx, "a call cannot have more than {} arguments", Self::MAX_ARGUMENTS));
        }
        Ok(count as u32)
    }
}
