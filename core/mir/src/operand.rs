//! What instructions refer to: values, blocks, constants and addresses.

use core::ops::Range;

/// A constant, a block parameter or an instruction of a [`Function`](crate::Function).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub(crate) u32);

impl Value {
    /// A dense index, below [`Function::value_count`](crate::Function::value_count).
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A basic block of a [`Function`](crate::Function).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(pub(crate) u32);

impl Block {
    /// Where every function starts. It has no parameters, and nothing jumps to it.
    pub const ENTRY: Block = Block(0);

    /// A dense index, below [`Function::block_count`](crate::Function::block_count).
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A run of items in a flat vector.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Values to read with [`Function::values`](crate::Function::values).
#[derive(Clone, Copy, Debug)]
pub struct ValueList(pub(crate) Span);

/// Blocks to read with [`Function::table`](crate::Function::table).
#[derive(Clone, Copy, Debug)]
pub struct BlockList(pub(crate) Span);

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// 32 bits. Wherever it is seen as 64, the upper half is zero.
    I32,
    /// 64 bits.
    I64,
    /// An IEEE 754 double.
    F64,
}

/// A value known at compile time. It belongs to no block, so every block can use it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Constant {
    /// Its bits; an I32 is zero-extended.
    pub bits: u64,
    /// Whether a script chose it.
    pub untrusted: bool,
}

impl Constant {
    /// Whether these bits must stay out of executable memory, where they could be run as code:
    /// a script chose them, and more than two bytes are neither `0x00` nor `0xFF`.
    #[inline]
    pub fn needs_blinding(self) -> bool {
        self.untrusted
            && self.bits.to_le_bytes().iter().filter(|&&byte| byte != 0 && byte != 0xFF).count() > 2
    }
}

/// One of the three pinned bases that code is given when it is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// The start of the arena.
    Heap,
    /// The current frame, at most `u32::MAX` bytes above Heap.
    Frame,
    /// The engine's own state. Its first eight bytes receive the details of an exit.
    Context,
}

/// What the index of an [`Address`] is multiplied by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scale {
    /// One byte.
    One = 1,
    /// Two bytes.
    Two = 2,
    /// Four bytes.
    Four = 4,
    /// Eight bytes.
    Eight = 8,
}

/// `space + base + index * scale + offset`, without wrapping at 32 bits. It need not be aligned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// The pinned base.
    pub space: Space,
    /// An I32, taken as unsigned.
    pub base: Option<Value>,
    /// An I32 that is not negative.
    pub index: Option<(Value, Scale)>,
    /// A distance in bytes.
    pub offset: i32,
}

impl Address {
    /// `offset` bytes from a pinned base.
    #[inline]
    pub fn new(space: Space, offset: i32) -> Self {
        Self { space, base: None, index: None, offset }
    }

    /// A field of the heap cell at `base`.
    #[inline]
    pub fn heap(base: Value, offset: i32) -> Self {
        Self { base: Some(base), ..Self::new(Space::Heap, offset) }
    }

    /// A field of the frame.
    #[inline]
    pub fn frame(offset: i32) -> Self {
        Self::new(Space::Frame, offset)
    }

    /// A field of the context.
    #[inline]
    pub fn context(offset: i32) -> Self {
        Self::new(Space::Context, offset)
    }

    /// An element of the array that starts at this address.
    #[inline]
    pub fn indexed(self, index: Value, scale: Scale) -> Self {
        Self { index: Some((index, scale)), ..self }
    }

    /// The base and the index, where present.
    #[inline]
    pub fn operands(self) -> impl Iterator<Item = Value> {
        self.base.into_iter().chain(self.index.map(|(index, _)| index))
    }
}

/// How a value lies in memory. Narrow integers are extended by a load and truncated by a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Access {
    /// An unsigned byte, as an I32.
    U8,
    /// A signed byte, as an I32.
    I8,
    /// Unsigned 16 bits, as an I32.
    U16,
    /// Signed 16 bits, as an I32.
    I16,
    /// An I32.
    I32,
    /// An I64.
    I64,
    /// A single-precision float, as an F64. A store rounds to nearest.
    F32,
    /// An F64, with its bits unchanged.
    F64,
}

impl Access {
    /// The type that is loaded or stored.
    #[inline]
    pub fn value_type(self) -> Type {
        match self {
            Self::U8 | Self::I8 | Self::U16 | Self::I16 | Self::I32 => Type::I32,
            Self::I64 => Type::I64,
            Self::F32 | Self::F64 => Type::F64,
        }
    }
}
