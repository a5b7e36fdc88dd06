//! Operand types and their roles. Operands are little-endian and unaligned.
//!
//! Registers number the 64-bit slots of a frame from its start:
//!
//! ```text
//!   r0 r1    r2       r3     r4 ...       ...          ...
//!  [ link ][ callee ][ this ][ parameters ][ locals ][ temporaries ]
//! ```
//!
//! A call's [`Window`] becomes the start of the callee's frame, so every register from the window's
//! base upwards is dead after the call, but for the call's destination and a constructor's `this`.
//! Registers are not cleared on entry: code must write a local before it reads it.

use core::fmt;
use core::ops::Range;

/// A slot of the frame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u16);

impl Reg {
    pub const CALLEE: Reg = Reg(2);
    pub const THIS: Reg = Reg(3);
    pub const FIRST_PARAMETER: Reg = Reg(4);
    /// The most registers that a function may have.
    pub const LIMIT: u32 = 65_000;

    #[inline]
    pub const fn plus(self, count: u16) -> Reg {
        Reg(self.0 + count)
    }

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// The frame of a callee, laid out in the caller's topmost temporaries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Window {
    pub base: Reg,
    pub argument_count: u16,
}

impl Window {
    #[inline]
    pub const fn callee(self) -> Reg {
        self.base.plus(Reg::CALLEE.0)
    }

    #[inline]
    pub const fn this(self) -> Reg {
        self.base.plus(Reg::THIS.0)
    }

    #[inline]
    pub const fn argument(self, index: u16) -> Reg {
        self.base.plus(Reg::FIRST_PARAMETER.0 + index)
    }
}

/// Consecutive registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RegList {
    pub first: Reg,
    pub count: u16,
}

impl RegList {
    pub fn iter(self) -> impl ExactSizeIterator<Item = Reg> {
        (0..self.count).map(move |index| self.first.plus(index))
    }
}

/// An index into the unit's constants.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ConstantId(pub u32);

/// The first of the four-byte words of an inline cache, among the function's. Instructions share one only if they are global
/// accesses with the same opcode and name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CacheId(pub u32);

impl CacheId {
    /// How many words a cache has, unless it holds only one cell.
    pub const WORDS: u32 = 4;
}

/// A scope recorded in a unit, against which inner functions and direct eval resolve names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(pub u32);

/// A jump's distance from the start of its own instruction. A jump of zero or less is a loop's back
/// edge, where fuel is spent and interruption is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offset(pub i32);

impl Offset {
    #[inline]
    pub const fn from(self, pc: u32) -> u32 {
        pc.wrapping_add_signed(self.0)
    }
}

/// A value with a fixed-size encoding.
pub trait Operand: Copy + fmt::Debug {
    const SIZE: usize;

    /// Reads from the start of `bytes`, which holds at least `SIZE` bytes.
    fn read(bytes: &[u8]) -> Self;

    fn write(self, bytes: &mut [u8]);
}

/// `&bytes[count..]`. A build that optimises for size would make a call of that, for every operand.
#[inline(always)]
pub(crate) const fn after(bytes: &[u8], count: usize) -> &[u8] {
    assert!(count <= bytes.len());
    // SAFETY: it is part of `bytes`.
    unsafe { core::slice::from_raw_parts(bytes.as_ptr().add(count), bytes.len() - count) }
}

#[inline(always)]
pub(crate) const fn after_mut(bytes: &mut [u8], count: usize) -> &mut [u8] {
    assert!(count <= bytes.len());
    // SAFETY: it is part of `bytes`.
    unsafe { core::slice::from_raw_parts_mut(bytes.as_mut_ptr().add(count), bytes.len() - count) }
}

macro_rules! number_operands {
    ($($type:ty),*) => {$(
        impl Operand for $type {
            const SIZE: usize = size_of::<$type>();

            #[inline(always)]
            fn read(bytes: &[u8]) -> Self {
                let Some(bytes) = bytes.first_chunk() else { unreachable!() };
                Self::from_le_bytes(*bytes)
            }

            #[inline(always)]
            fn write(self, bytes: &mut [u8]) {
                let Some(bytes) = bytes.first_chunk_mut() else { unreachable!() };
                *bytes = self.to_le_bytes();
            }
        }
    )*};
}
number_operands!(u8, u16, u32, i32, f64);

macro_rules! wrapped_operands {
    ($($type:ident($inner:ty)),*) => {$(
        impl Operand for $type {
            const SIZE: usize = <$inner>::SIZE;

            #[inline(always)]
            fn read(bytes: &[u8]) -> Self {
                Self(<$inner>::read(bytes))
            }

            #[inline(always)]
            fn write(self, bytes: &mut [u8]) {
                self.0.write(bytes);
            }
        }
    )*};
}
wrapped_operands!(Reg(u16), ConstantId(u32), CacheId(u32), ScopeId(u32), Offset(i32));

macro_rules! range_operands {
    ($($type:ident { $start:ident, $count:ident }),*) => {$(
        impl Operand for $type {
            const SIZE: usize = 4;

            #[inline(always)]
            fn read(bytes: &[u8]) -> Self {
                Self { $start: Reg::read(bytes), $count: u16::read(after(bytes, 2)) }
            }

            #[inline(always)]
            fn write(self, bytes: &mut [u8]) {
                self.$start.write(bytes);
                self.$count.write(after_mut(bytes, 2));
            }
        }

        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:?}[{}]", self.$start, self.$count)
            }
        }
    )*};
}
range_operands!(Window { base, argument_count }, RegList { first, count });

impl Operand for bool {
    const SIZE: usize = 1;

    #[inline(always)]
    fn read(bytes: &[u8]) -> Self {
        bytes[0] & 1 == 1
    }

    #[inline]
    fn write(self, bytes: &mut [u8]) {
        bytes[0] = u8::from(self);
    }
}

/// Defines an enum that is encoded as one byte. An unknown byte reads as the first variant.
macro_rules! byte_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum $name { $($(#[$variant_doc])* $variant),* }

        impl $crate::Operand for $name {
            const SIZE: usize = 1;

            #[inline(always)]
            fn read(bytes: &[u8]) -> Self {
                const ALL: &[$name] = &[$($name::$variant),*];
                ALL.get(usize::from(bytes[0])).copied().unwrap_or(ALL[0])
            }

            #[inline(always)]
            fn write(self, bytes: &mut [u8]) {
                bytes[0] = self as u8;
            }
        }
    };
}
pub(crate) use byte_enum;

byte_enum! {
    /// The results of `typeof`.
    TypeName { Undefined, Object, Boolean, Number, String, Symbol, BigInt, Function }
}
byte_enum! {
    /// The errors that bytecode raises by itself.
    ThrownError { Type, Reference, Syntax, CallersType }
}
byte_enum! {
    /// How a function is attached to an object.
    MethodKind { Method, Getter, Setter }
}
byte_enum! {
    /// How a generator was resumed; bytecode sees it as the integer 0, 1 or 2.
    ResumeMode { Next, Throw, Return }
}

impl ResumeMode {
    /// From its number.
    #[inline]
    pub fn of(number: u32) -> Self {
        [Self::Next, Self::Throw, Self::Return][number as usize]
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "r{}", self.0)
    }
}

impl fmt::Debug for ConstantId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "k{}", self.0)
    }
}

impl fmt::Debug for CacheId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ic{}", self.0)
    }
}

/// What an operand means to the verifier and to liveness analysis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Usage {
    Read(Range<u32>),
    Write(Range<u32>),
    /// Read, and perhaps written.
    Update(Range<u32>),
    /// Read up to the last argument, and destroyed from the base upwards.
    Call(Window),
    /// As `Call`, but `this` is not read.
    CallWithoutThis(Window),
    Constant(ConstantId),
    /// Its words.
    Cache(Range<u32>),
    Jump(Offset),
    ForwardJump(Offset),
    Immediate,
}

/// The role that the opcode table gives an operand: its type, and what is done with it.
pub trait Role {
    type Type: Operand;
    const KIND: RoleKind;

    fn usage(operand: Self::Type) -> Usage;
}

pub use role::RoleKind;

pub mod role {
    //! The roles that operands can have.

    use super::{CacheId, ConstantId, Offset, Operand, Reg, RegList, Role, Usage, Window};

    fn registers(first: Reg, count: u16) -> core::ops::Range<u32> {
        u32::from(first.0)..u32::from(first.0) + u32::from(count)
    }

    macro_rules! roles {
        ($($(#[$doc:meta])* $name:ident: $type:ty = |$operand:ident| $usage:expr;)*) => {
            /// A role as a value, for code that goes over encoded instructions with a table.
            #[derive(Clone, Copy)]
            pub enum RoleKind { $($name,)* Imm8, Imm16, Imm32, Imm64 }

            impl RoleKind {
                pub(crate) const fn size(self) -> usize {
                    const SIZES: &[u8] = &[$(<$type>::SIZE as u8,)* 1, 2, 4, 8];
                    SIZES[self as usize] as usize
                }

                /// The usage of the operand at the start of `bytes`.
                pub(crate) fn usage(self, bytes: &[u8]) -> Usage {
                    match self {
                        $(Self::$name => $name::usage(Operand::read(bytes)),)*
                        _ => Usage::Immediate,
                    }
                }
            }
        $(
            $(#[$doc])*
            pub struct $name;

            impl Role for $name {
                type Type = $type;
                const KIND: RoleKind = RoleKind::$name;

                #[inline]
                fn usage($operand: $type) -> Usage {
                    $usage
                }
            }
        )*};
    }

    roles! {
        Read: Reg = |reg| Usage::Read(registers(reg, 1));
        Write: Reg = |reg| Usage::Write(registers(reg, 1));
        Update: Reg = |reg| Usage::Update(registers(reg, 1));
        /// This register and the next.
        WritePair: Reg = |reg| Usage::Write(registers(reg, 2));
        UpdatePair: Reg = |reg| Usage::Update(registers(reg, 2));
        /// This register and the next two.
        WriteTriple: Reg = |reg| Usage::Write(registers(reg, 3));
        UpdateTriple: Reg = |reg| Usage::Update(registers(reg, 3));
        ReadList: RegList = |list| Usage::Read(registers(list.first, list.count));
        Frame: Window = |window| Usage::Call(window);
        FrameWithoutThis: Window = |window| Usage::CallWithoutThis(window);
        Const: ConstantId = |id| Usage::Constant(id);
        Cache: CacheId = |id| Usage::Cache(id.0..id.0.saturating_add(CacheId::WORDS));
        /// A cache that holds one cell: a binding or a shape.
        CellCache: CacheId = |id| Usage::Cache(id.0..id.0.saturating_add(1));
        Target: Offset = |offset| Usage::Jump(offset);
        /// A jump that is never a back edge.
        Forward: Offset = |offset| Usage::ForwardJump(offset);
    }

    /// An immediate value.
    pub struct Imm<T>(core::marker::PhantomData<T>);

    impl<T: Operand> Role for Imm<T> {
        type Type = T;
        const KIND: RoleKind =
            [RoleKind::Imm8, RoleKind::Imm16, RoleKind::Imm32, RoleKind::Imm64][T::SIZE.ilog2() as usize];

        #[inline]
        fn usage(_: T) -> Usage {
            Usage::Immediate
        }
    }
}
