//! Records of accesses by a computed key, and of iteration.

use ferrite_js_vm::{Class, ElementType, ElementsKind, IterationKind, TypedArray, Value, Vm};

use super::{Property, Rank, Record};
use crate::types::Types;
use crate::wire::wire;

fn index_of(key: Value<'_>) -> Option<u32> {
    u32::try_from(Value::number(key.as_number()? + 0.0).as_int()?).ok()
}

/// Code that loads from any dense kind is only a little slower than code for one.
fn either_kind(one: ElementsKind, other: ElementsKind) -> ElementsKind {
    if one == other { one } else { ElementsKind::ANY }
}

/// Where a load by an index found its element, or why it found none.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Dense {
        kind: ElementsKind,
        result: Types,
    },
    /// A rare number is a NaN, or a uint32 that is no int32.
    Typed {
        element_type: ElementType,
        gave_rare_number: bool,
    },
    Text {
        is_wide: bool,
        is_rope: bool,
    },
    Hole,
    PastEnd,
    PastEndOfText,
}

impl Source {
    pub fn of(vm: &Vm, receiver: Value<'_>, index: u32) -> Option<Self> {
        if let Some(string) = receiver.as_string() {
            let text = Self::Text { is_wide: string.is_wide(vm), is_rope: string.as_flat(vm).is_none() };
            return Some(if index < string.len(vm) { text } else { Self::PastEndOfText });
        }
        let object = receiver.as_object()?;
        if let Some(array) = TypedArray::of(vm, object) {
            let element_type = array.element_type(vm);
            let double = array.try_get(vm, index)?.as_double();
            let gave_rare_number =
                double.is_some_and(|number| element_type == ElementType::Uint32 || number.is_nan());
            return Some(Self::Typed { element_type, gave_rare_number });
        }
        match object.dense_element(vm, index) {
            Some(element) => Some(Self::Dense { kind: object.elements_kind(vm), result: Types::of(element) }),
            None if !object.has_plain_elements(vm) => None,
            None if index < object.dense_len(vm) => Some(Self::Hole),
            None => Some(Self::PastEnd),
        }
    }

    pub fn is_present(self) -> bool {
        matches!(self, Self::Dense { .. } | Self::Typed { .. } | Self::Text { .. })
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Text { .. } | Self::PastEndOfText)
    }
}

impl Record<'_> for Source {
    fn merge(self, _: &Vm, other: Self) -> Option<Self> {
        use Source::*;
        match (self, other) {
            (Dense { kind, result }, Dense { kind: its_kind, result: its_result }) => {
                Some(Dense { kind: either_kind(kind, its_kind), result: result | its_result })
            }
            (Typed { element_type, gave_rare_number }, Typed { element_type: its_type, .. })
                if element_type == its_type =>
            {
                Some(if gave_rare_number { self } else { other })
            }
            (Text { is_wide, is_rope }, Text { is_wide: its_width, .. }) if is_wide == its_width => {
                Some(if is_rope { self } else { other })
            }
            _ => (self == other).then_some(self),
        }
    }

    fn rank(self) -> Rank {
        if self.is_present() { Rank::Common } else { Rank::Edge }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Load {
    pub key: Types,
    pub source: Source,
}

impl Load {
    pub fn of(vm: &Vm, receiver: Value<'_>, key: Value<'_>) -> Option<Self> {
        Some(Self { key: Types::of(key), source: Source::of(vm, receiver, index_of(key)?)? })
    }
}

impl Record<'_> for Load {
    fn merge(self, vm: &Vm, other: Self) -> Option<Self> {
        Some(Self { key: self.key | other.key, source: self.source.merge(vm, other.source)? })
    }

    fn rank(self) -> Rank {
        self.source.rank()
    }
}

/// Where a store by an index put its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Destination {
    Dense {
        kind: ElementsKind,
        appends: bool,
    },
    Typed {
        element_type: ElementType,
        value: Types,
    },
    /// In plain elements of numbers, which become ones of any value and need no conversion for that.
    Widened {
        appends: bool,
    },
    /// In plain elements, which had to change in another way, or get holes for it.
    Reshaped,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Store {
    pub key: Types,
    pub destination: Destination,
}

impl Store {
    pub fn of(vm: &Vm, receiver: Value<'_>, key: Value<'_>, value: Value<'_>) -> Option<Self> {
        let (object, index) = receiver.as_object().zip(index_of(key))?;
        let kind = object.elements_kind(vm).storage();
        let destination = if let Some(array) = TypedArray::of(vm, object) {
            array.try_get(vm, index)?;
            Destination::Typed { element_type: array.element_type(vm), value: Types::of(value) }
        } else if !object.has_plain_elements(vm) || value.is_empty() {
            return None;
        } else if index <= object.dense_len(vm) && kind != ElementsKind::ANY && !value.is_number() {
            Destination::Widened { appends: index == object.dense_len(vm) }
        } else if index > object.dense_len(vm) || kind.join(ElementsKind::for_value(value)) != kind {
            Destination::Reshaped
        } else {
            Destination::Dense { kind, appends: index == object.dense_len(vm) }
        };
        Some(Self { key: Types::of(key), destination })
    }

    /// At the end of an array.
    pub fn appending(vm: &Vm, array: Value<'_>, value: Value<'_>) -> Option<Self> {
        let len = array.as_instance(vm, Class::Array)?.dense_len(vm);
        Self::of(vm, array, len.into(), value)
    }
}

impl Record<'_> for Store {
    fn merge(self, vm: &Vm, other: Self) -> Option<Self> {
        use Destination::Typed;
        let destination = match (self.destination, other.destination) {
            (Typed { element_type, value }, Typed { element_type: its_type, value: its_value })
                if element_type == its_type =>
            {
                Typed { element_type, value: value.merge(vm, its_value)? }
            }
            (one, other) => (one == other).then_some(one)?,
        };
        Some(Self { key: self.key | other.key, destination })
    }

    fn rank(self) -> Rank {
        match self.destination {
            Destination::Dense { appends: true, .. } | Destination::Widened { .. } => Rank::Edge,
            Destination::Reshaped => Rank::Leaf,
            _ => Rank::Common,
        }
    }
}

/// An access by a computed key.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Element<'a> {
    #[default]
    Unknown,
    Load(Load),
    Store(Store),
    /// Always by the same symbol or string.
    Keyed(Property<'a>),
    /// On an object, by any key of these types.
    Named {
        key: Types,
    },
}

impl Element<'_> {
    pub fn key(self) -> Types {
        match self {
            Self::Unknown => Types::ANY,
            Self::Load(Load { key, .. }) | Self::Store(Store { key, .. }) | Self::Named { key } => key,
            Self::Keyed(property) => property.key().map_or(Types::ANY, Types::of),
        }
    }
}

impl<'a> Record<'a> for Element<'a> {
    fn merge(self, vm: &Vm, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Load(one), Self::Load(other)) => one.merge(vm, other).map(Self::Load),
            (Self::Store(one), Self::Store(other)) => one.merge(vm, other).map(Self::Store),
            (Self::Keyed(one), Self::Keyed(other)) if one.atom.is_none() || other.atom.is_none() => {
                one.merge(vm, other).map(Self::Keyed)
            }
            // A site that meets a second string, or a second shape with one, tends to meet many.
            (Self::Keyed(one), Self::Keyed(other)) => {
                Some(one.merge(vm, other).map_or(Self::Named { key: Types::STRING }, Self::Keyed))
            }
            (Self::Keyed(one), named @ Self::Named { key })
            | (named @ Self::Named { key }, Self::Keyed(one)) => {
                (one.atom.is_some() && key.contains(Types::STRING)).then_some(named)
            }
            _ => (self == other).then_some(self),
        }
    }

    fn rank(self) -> Rank {
        match self {
            Self::Load(load) => load.rank(),
            Self::Store(store) => store.rank(),
            Self::Named { .. } => Rank::Leaf,
            Self::Unknown | Self::Keyed(_) => Rank::Common,
        }
    }

    fn needs_object(self) -> bool {
        match self {
            Self::Unknown => false,
            Self::Load(load) => !load.source.is_text(),
            Self::Keyed(property) => property.needs_object(),
            Self::Store(_) | Self::Named { .. } => true,
        }
    }

    fn for_each_cell(self, visit: &mut dyn FnMut(Value<'a>)) {
        if let Self::Keyed(property) = self {
            property.for_each_cell(visit);
        }
    }
}

/// The kind that an array literal needed.
#[derive(Clone, Copy, PartialEq)]
pub struct NewArray(pub ElementsKind);

impl Record<'_> for NewArray {
    fn merge(self, _: &Vm, other: Self) -> Option<Self> {
        Some(Self(either_kind(self.0, other.0)))
    }
}

/// A packed array that was spread. It has this length, if that is short and never varied.
#[derive(Clone, Copy, PartialEq)]
pub struct Spread(pub Option<u8>);

impl Record<'_> for Spread {
    fn merge(self, _: &Vm, other: Self) -> Option<Self> {
        Some(Self(self.0.filter(|_| self == other)))
    }
}

/// What a loop or a pattern began to iterate.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Iterable {
    pub types: Types,
    pub needs_protocol: bool,
}

impl Record<'_> for Iterable {
    fn rank(self) -> Rank {
        if self.needs_protocol { Rank::Declined } else { Rank::Common }
    }
}

/// A step of such an iteration. The end of an array needs no case of its own.
#[derive(Clone, Copy, PartialEq)]
pub enum IndexStep {
    ByIndex { kind: ElementsKind, result: Types },
    ByProtocol,
}

impl Default for IndexStep {
    fn default() -> Self {
        Self::ByIndex { kind: ElementsKind::ANY, result: Types::ANY }
    }
}

impl Record<'_> for IndexStep {
    fn merge(self, _: &Vm, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::ByIndex { kind, result }, Self::ByIndex { kind: its_kind, result: its_result }) => {
                Some(Self::ByIndex { kind: either_kind(kind, its_kind), result: result | its_result })
            }
            _ => (self == other).then_some(self),
        }
    }

    fn rank(self) -> Rank {
        if self == Self::ByProtocol { Rank::Declined } else { Rank::Common }
    }
}

/// A call of a built-in iterator's `next`.
#[derive(Clone, Copy, PartialEq)]
pub struct IteratorStep {
    pub kind: IterationKind,
    /// Where an array's or a string's iterator gets its elements.
    pub source: Option<Source>,
    pub is_done: bool,
}

impl Record<'_> for IteratorStep {
    fn merge(self, vm: &Vm, other: Self) -> Option<Self> {
        let source = match self.source.zip(other.source) {
            Some((one, other)) => Some(one.merge(vm, other)?),
            None => None,
        };
        ((self.kind, self.is_done) == (other.kind, other.is_done)).then_some(Self { source, ..self })
    }

    fn rank(self) -> Rank {
        if self.is_done { Rank::Edge } else { Rank::Common }
    }
}

wire! { enum Source {
    Dense { kind, result }, Typed { element_type, gave_rare_number }, Text { is_wide, is_rope }, Hole, PastEnd,
    PastEndOfText,
} }
wire! { struct Load { key, source } }
wire! { enum Destination { Dense { kind, appends }, Typed { element_type, value }, Widened { appends }, Reshaped } }
wire! { struct Store { key, destination } }
wire! { enum Element<'_> { Unknown, Load(load), Store(store), Keyed(property), Named { key } } }
wire! { struct NewArray { 0 } }
wire! { struct Spread { 0 } }
wire! { struct Iterable { types, needs_protocol } }
wire! { enum IndexStep { ByIndex { kind, result }, ByProtocol } }
wire! { struct IteratorStep { kind, source, is_done } }
