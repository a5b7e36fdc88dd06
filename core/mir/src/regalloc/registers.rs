//! Registers, as numbers that only the emitter gives meaning to.

use core::ops::{BitAnd, BitOr, Sub};

use crate::Type;
use crate::bits::ones;

/// Which kind of register a value needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// For I32 and I64.
    Integer,
    /// For F64.
    Float,
}

impl Class {
    /// The class for a type.
    #[inline]
    pub fn of(ty: Type) -> Self {
        if ty == Type::F64 { Self::Float } else { Self::Integer }
    }
}

/// A register's number, below 64 and unique across classes. Lower numbers are used first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub u8);

/// A set of registers: bit `n` stands for `Register(n)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(pub u64);

impl RegisterSet {
    /// No registers.
    pub const EMPTY: Self = Self(0);

    /// The set of these registers.
    pub const fn of(mut registers: &[Register]) -> Self {
        let mut bits = 0;
        while let [first, rest @ ..] = registers {
            bits |= 1 << first.0;
            registers = rest;
        }
        Self(bits)
    }

    /// Whether a register is in the set.
    #[inline]
    pub fn contains(self, register: Register) -> bool {
        self.0 >> register.0 & 1 != 0
    }

    /// Adds a register.
    #[inline]
    pub fn insert(&mut self, register: Register) {
        self.0 |= 1 << register.0;
    }

    /// Takes a register out.
    #[inline]
    pub fn remove(&mut self, register: Register) {
        self.0 &= !(1 << register.0);
    }

    /// How many registers it has.
    #[inline]
    pub fn count(self) -> u32 {
        self.0.count_ones()
    }

    /// Its registers, lowest first.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Register> {
        ones(self.0).map(|number| Register(number as u8))
    }

    /// `wanted` if it is in the set, and otherwise the lowest register.
    #[inline]
    pub(super) fn pick(self, wanted: Option<Register>) -> Option<Register> {
        wanted.filter(|&register| self.contains(register)).or_else(|| self.iter().next())
    }
}

impl BitOr for RegisterSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for RegisterSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// The registers that the allocator may hand out. The emitter keeps one more of each class as
/// [scratch](super::Location::Scratch).
#[derive(Clone, Copy, Debug)]
pub struct RegisterFile {
    /// Those of [`Class::Integer`].
    pub integer: RegisterSet,
    /// Those of [`Class::Float`].
    pub float: RegisterSet,
}

impl RegisterFile {
    #[inline]
    pub(super) fn of(self, class: Class) -> RegisterSet {
        match class {
            Class::Integer => self.integer,
            Class::Float => self.float,
        }
    }
}
