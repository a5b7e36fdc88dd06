//! Regions of memory, and which of them an operation may change.

/// What kind of thing is in a place. Places in different regions never overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Region {
    /// It is set when its cell is made, and is no reference to a cell that could move.
    Immutable,
    /// The length of a string, which is immutable too.
    TextLength,
    /// It may change at any time, so it is read afresh.
    Volatile,
    Shape,
    ElementsKind,
    /// Where an object's overflow list is, and its length.
    Overflow,
    /// Where an object's elements are, and their capacity.
    Storage,
    Length,
    Element,
    /// Where a string's characters are, and its flags.
    Text,
    /// The bytes of a buffer.
    Bytes,
    /// It changes only in a call, which is also where cells move.
    Settled,
    /// A slot of the stack.
    Frame(u8),
    /// A named property or an internal slot, by a hash of its name.
    Property(u8),
    /// A variable of an environment, or a top-level binding.
    Variable(u8),
}

impl Region {
    pub fn frame(slot: u32) -> Self {
        Self::Frame(slot as u8)
    }

    /// A hash of a cell's offset, to tell regions apart by.
    pub fn hash(offset: u32) -> u8 {
        (offset.wrapping_mul(0x9E37_79B1) >> 24) as u8
    }

    pub const fn effects(self) -> Effects {
        Effects(match self {
            Self::Immutable | Self::TextLength | Self::Volatile => 0,
            Self::Shape => 1,
            Self::ElementsKind => 1 << 1,
            Self::Overflow => 1 << 2,
            Self::Storage => 1 << 3,
            Self::Length => 1 << 4,
            Self::Element => 1 << 5,
            Self::Text => 1 << 6,
            Self::Bytes => 1 << 7,
            Self::Settled => 1 << 8,
            Self::Frame(hash) => 1 << (16 + hash % 16),
            Self::Variable(hash) => 1 << (32 + hash % 32),
            Self::Property(hash) => 1 << (64 + hash % 64),
        })
    }
}

/// A set of regions that are written. It may hold more than that.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Effects(u128);

impl Effects {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u128::MAX);
    /// Those of work in isolation, which may make lazy properties, flatten strings, and write any slot of the stack.
    pub const ISOLATED: Self = Self(
        Region::Shape.effects().0 | Region::Overflow.effects().0 | Region::Text.effects().0 | 0xFFFF << 16,
    );

    pub fn of(regions: &[Region]) -> Self {
        regions.iter().fold(Self::NONE, |all, region| all.union(region.effects()))
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn touches(self, region: Region) -> bool {
        self.0 & region.effects().0 != 0
    }
}
