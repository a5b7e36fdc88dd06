//! Sets of value types, each type being what one test of a value's high half shows.

use bitflags::bitflags;
use ferrite_js_vm::{Tag, Value};

bitflags! {
    /// The bits are in the order of the high halves, so a run of them is one range test.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Types: u16 {
        const DOUBLE = 1;
        const INT = bit(Tag::Int);
        const UNDEFINED = bit(Tag::Undefined);
        const NULL = bit(Tag::Null);
        const BOOL = bit(Tag::Bool);
        const EMPTY = bit(Tag::Empty);
        const CELL = bit(Tag::Cell);
        const SYMBOL = bit(Tag::Symbol);
        const BIGINT = bit(Tag::BigInt);
        const STRING = bit(Tag::String);
        const OBJECT = bit(Tag::Object);
    }
}

const fn bit(tag: Tag) -> u16 {
    2 << (tag as u32 - Tag::Int as u32)
}

/// Nothing is known.
impl Default for Types {
    fn default() -> Self {
        Self::ANY
    }
}

impl Types {
    pub const ANY: Self = Self::all();
    pub const NUMBER: Self = Self::DOUBLE.union(Self::INT);
    pub const NULLISH: Self = Self::UNDEFINED.union(Self::NULL);
    pub const REFERENCE: Self = Self::from_bits_truncate(!(bit(Tag::Cell) - 1));
    /// Values of these types are strictly equal only to the same bits.
    pub const UNIQUE: Self = Self::NULLISH.union(Self::BOOL).union(Self::SYMBOL).union(Self::OBJECT);

    pub const fn of_tag(tag: Tag) -> Self {
        Self::from_bits_retain(bit(tag))
    }

    pub fn of(value: Value<'_>) -> Self {
        value.tag().map_or(Self::DOUBLE, Self::of_tag)
    }

    pub fn is_within(self, other: Self) -> bool {
        other.contains(self)
    }

    /// The tag that every value of these types has.
    pub fn tag(self) -> Option<Tag> {
        use Tag::*;
        let tags = [Object, Int, Cell, Bool, String, Undefined, Null, Empty, Symbol, BigInt];
        tags.into_iter().find(|&tag| self == Self::of_tag(tag))
    }

    /// The least and the greatest high half, if every one between them is of these types.
    pub fn high_halves(self) -> Option<(u32, u32)> {
        let (first, last) = (self.bits().trailing_zeros(), self.bits().checked_ilog2()?);
        let high = |position| Tag::Int as u32 - 1 + position;
        let is_a_run = self.bits().count_ones() == last - first + 1;
        is_a_run.then(|| (if first == 0 { 0 } else { high(first) }, high(last)))
    }
}
