//! Records of accesses to named properties.

use ferrite_js_vm::{JsString, Object, Shape, Symbol, Value, Vm};

use super::{Callee, Record};
use crate::types::Types;
use crate::wire::wire;

/// What a property was looked up on.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Receiver<'a> {
    #[default]
    Unknown,
    Primitive(Types),
    Shape(Shape<'a>),
    /// An object whose shape says too little without it.
    Holder(Object<'a>),
    /// For `length`: an array with dense elements, of any shape.
    DenseArray,
}

impl<'a> Receiver<'a> {
    pub fn of(vm: &'a Vm, value: Value<'a>) -> Self {
        match value.as_object() {
            Some(object) if object.shape(vm).is_cacheable(vm) => Self::Shape(object.shape(vm)),
            Some(object) => Self::Holder(object),
            None => Self::Primitive(Types::of(value)),
        }
    }

    pub fn types(self) -> Types {
        match self {
            Self::Unknown => Types::ANY,
            Self::Primitive(types) => types,
            Self::Shape(_) | Self::Holder(_) | Self::DenseArray => Types::OBJECT,
        }
    }
}

impl<'a> Record<'a> for Receiver<'a> {
    fn merge(self, vm: &Vm, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Primitive(one), Self::Primitive(other)) => one.merge(vm, other).map(Self::Primitive),
            _ => (self == other).then_some(self),
        }
    }

    fn for_each_cell(self, visit: &mut dyn FnMut(Value<'a>)) {
        match self {
            Self::Shape(shape) => visit(shape.into()),
            Self::Holder(object) => visit(object.into()),
            _ => {}
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Property<'a> {
    pub receiver: Receiver<'a>,
    /// The key, if it is a private name or a computed symbol.
    pub symbol: Option<Symbol<'a>>,
    /// The key, if it is a computed string.
    pub atom: Option<JsString<'a>>,
    /// What a store stored.
    pub stored: Types,
    /// The getter that a load found in the object's own slot.
    pub getter: Callee<'a>,
    /// A load called a getter, wherever that was.
    pub calls_getter: bool,
}

impl<'a> From<Receiver<'a>> for Property<'a> {
    fn from(receiver: Receiver<'a>) -> Self {
        Self { receiver, ..Self::default() }
    }
}

impl<'a> Property<'a> {
    pub fn of(vm: &'a Vm, receiver: Value<'a>) -> Self {
        Receiver::of(vm, receiver).into()
    }

    /// `key` is a symbol, or an atom that is no index.
    pub fn keyed(self, key: Value<'a>) -> Self {
        Self { symbol: key.as_symbol(), atom: key.as_string(), ..self }
    }

    pub fn key(self) -> Option<Value<'a>> {
        self.symbol.map(Value::from).or(self.atom.map(Value::from))
    }

    /// A load that calls a getter of an object of any shape.
    pub fn any_getter() -> Self {
        Self { calls_getter: true, ..Self::default() }
    }

    pub fn storing(self, value: Value<'_>) -> Self {
        Self { stored: Types::of(value), ..self }
    }
}

impl<'a> Record<'a> for Property<'a> {
    fn merge(self, vm: &Vm, other: Self) -> Option<Self> {
        let receiver = self.receiver.merge(vm, other.receiver).filter(|_| self.key() == other.key())?;
        let getter = self.getter.merge(vm, other.getter).unwrap_or_default();
        Some(Self { receiver, stored: self.stored | other.stored, getter, ..self })
    }

    fn needs_object(self) -> bool {
        self.receiver.types() == Types::OBJECT
    }

    fn for_each_cell(self, visit: &mut dyn FnMut(Value<'a>)) {
        self.receiver.for_each_cell(visit);
        self.getter.for_each_cell(visit);
        self.key().into_iter().for_each(visit);
    }

    fn weakened(self, vm: &Vm) -> Self {
        Self { getter: self.getter.weakened(vm), ..self }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct InstanceOf<'a> {
    pub value: Receiver<'a>,
    pub constructor: Option<Object<'a>>,
}

impl<'a> Record<'a> for InstanceOf<'a> {
    fn merge(self, vm: &Vm, other: Self) -> Option<Self> {
        let value = self.value.merge(vm, other.value).filter(|_| self.constructor == other.constructor)?;
        Some(Self { value, ..self })
    }

    fn for_each_cell(self, visit: &mut dyn FnMut(Value<'a>)) {
        self.value.for_each_cell(visit);
        self.constructor.into_iter().for_each(|constructor| visit(constructor.into()));
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct IteratorClose<'a> {
    pub iterator: Receiver<'a>,
    /// Its `next` method, or the index that stands in for that.
    pub next: Types,
}

impl<'a> Record<'a> for IteratorClose<'a> {
    fn for_each_cell(self, visit: &mut dyn FnMut(Value<'a>)) {
        self.iterator.for_each_cell(visit);
    }
}

wire! { enum Receiver<'_> { Unknown, Primitive(types), Shape(shape), Holder(holder), DenseArray } }
wire! { struct Property<'_> { receiver, symbol, atom, stored, getter, calls_getter } }
wire! { struct InstanceOf<'_> { value, constructor } }
wire! { struct IteratorClose<'_> { iterator, next } }
