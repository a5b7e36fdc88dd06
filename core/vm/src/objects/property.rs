//! Properties and property descriptors.

use bitflags::bitflags;

use crate::{Result, Scope, Value};

bitflags! {
    /// A property's attributes, and what the engine knows about it.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Attributes: u8 {
        const WRITABLE = 1;
        const ENUMERABLE = 1 << 1;
        const CONFIGURABLE = 1 << 2;
        /// The slot holds a list of the getter and the setter.
        const ACCESSOR = 1 << 3;
        /// The slot holds a `Binding`, which holds the value. This and the rest are for dictionaries.
        const BOXED = 1 << 4;
        /// A cache holds the value itself, so a write must fire the watchpoint.
        const WATCHED = 1 << 5;
        /// The value has been replaced, so it is never treated as a constant again.
        const MUTATED = 1 << 6;
        /// It came from a static table.
        const STATIC = 1 << 7;
    }
}

impl Attributes {
    /// What assignment creates.
    pub const PLAIN: Self = Self::HIDDEN.union(Self::ENUMERABLE);
    /// What built-in methods have.
    pub const HIDDEN: Self = Self::WRITABLE.union(Self::CONFIGURABLE);
    pub const FROZEN: Self = Self::empty();
}

/// An own property.
#[derive(Clone, Copy, Debug)]
pub struct Property<'a> {
    /// The value, or an accessor's getter.
    pub value: Value<'a>,
    /// An accessor's setter; otherwise undefined.
    pub setter: Value<'a>,
    /// Only `WRITABLE`, `ENUMERABLE`, `CONFIGURABLE` and `ACCESSOR`.
    pub attributes: Attributes,
}

impl<'a> Property<'a> {
    #[inline]
    pub fn data(value: impl Into<Value<'a>>, attributes: Attributes) -> Self {
        Self { value: value.into(), setter: Value::UNDEFINED, attributes: attributes & Attributes::PLAIN }
    }

    pub fn accessor(getter: Value<'a>, setter: Value<'a>, attributes: Attributes) -> Self {
        let attributes = attributes & (Attributes::ENUMERABLE | Attributes::CONFIGURABLE);
        Self { value: getter, setter, attributes: attributes | Attributes::ACCESSOR }
    }

    pub fn is_accessor(&self) -> bool {
        self.attributes.contains(Attributes::ACCESSOR)
    }

    pub fn is_writable(&self) -> bool {
        self.attributes.contains(Attributes::WRITABLE)
    }

    pub fn is_enumerable(&self) -> bool {
        self.attributes.contains(Attributes::ENUMERABLE)
    }

    pub fn is_configurable(&self) -> bool {
        self.attributes.contains(Attributes::CONFIGURABLE)
    }

    /// The property's value for `receiver`, which calls any getter.
    #[inline]
    pub fn read(self, cx: &mut Scope<'a>, receiver: Value<'_>) -> Result<Value<'a>> {
        if self.is_accessor() && !self.value.is_undefined() {
            self.value.call(cx, receiver, &[])
        } else {
            Ok(self.value)
        }
    }
}

/// A property descriptor, any of whose fields may be absent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Descriptor<'a> {
    pub value: Option<Value<'a>>,
    pub get: Option<Value<'a>>,
    pub set: Option<Value<'a>>,
    pub writable: Option<bool>,
    pub enumerable: Option<bool>,
    pub configurable: Option<bool>,
}

impl<'a> From<Property<'a>> for Descriptor<'a> {
    fn from(property: Property<'a>) -> Self {
        let is_accessor = property.is_accessor();
        Self {
            value: (!is_accessor).then_some(property.value),
            get: is_accessor.then_some(property.value),
            set: is_accessor.then_some(property.setter),
            writable: (!is_accessor).then_some(property.is_writable()),
            enumerable: Some(property.is_enumerable()),
            configurable: Some(property.is_configurable()),
        }
    }
}

impl<'a> Descriptor<'a> {
    pub fn is_accessor(&self) -> bool {
        self.get.is_some() || self.set.is_some()
    }

    pub fn is_data(&self) -> bool {
        self.value.is_some() || self.writable.is_some()
    }

    /// The checks of ValidateAndApplyPropertyDescriptor, which are IsCompatiblePropertyDescriptor.
    pub fn is_compatible(
        &self,
        cx: &mut Scope<'_>,
        is_extensible: bool,
        current: Option<Property<'_>>,
    ) -> Result<bool> {
        let Some(current) = current else { return Ok(is_extensible) };
        if current.is_configurable() {
            return Ok(true);
        }
        let changes_kind = if current.is_accessor() { self.is_data() } else { self.is_accessor() };
        if changes_kind
            || self.configurable == Some(true)
            || self.enumerable == Some(!current.is_enumerable())
        {
            return Ok(false);
        }
        if current.is_accessor() {
            return Ok(self.get.is_none_or(|get| get == current.value)
                && self.set.is_none_or(|set| set == current.setter));
        }
        if current.is_writable() {
            return Ok(true);
        }
        Ok(self.writable != Some(true)
            && self.value.map_or(Ok(true), |value| value.same_value(cx, current.value))?)
    }

    /// The property that results from applying this to `current`; with none, CompletePropertyDescriptor.
    pub fn applied_to(&self, current: Option<Property<'a>>) -> Property<'a> {
        let blank = Property::data(Value::UNDEFINED, Attributes::FROZEN);
        let mut old = current.unwrap_or(blank);
        let is_accessor = self.is_accessor() || (old.is_accessor() && !self.is_data());
        if is_accessor != old.is_accessor() {
            old = Property { attributes: old.attributes - Attributes::WRITABLE, ..blank };
        }
        let mut attributes = old.attributes;
        attributes.set(Attributes::WRITABLE, self.writable.unwrap_or(old.is_writable()));
        attributes.set(Attributes::ENUMERABLE, self.enumerable.unwrap_or(old.is_enumerable()));
        attributes.set(Attributes::CONFIGURABLE, self.configurable.unwrap_or(old.is_configurable()));
        if is_accessor {
            Property::accessor(self.get.unwrap_or(old.value), self.set.unwrap_or(old.setter), attributes)
        } else {
            Property::data(self.value.unwrap_or(old.value), attributes)
        }
    }
}
