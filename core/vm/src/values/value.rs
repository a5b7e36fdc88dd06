//! A value is 64 bits: a double as it is, or a tag in the high half over an int32 or an offset.
//!
//! ```text
//!  high half < 0xFFFF_FF80   a double (the NaNs above that never arise: outside ones are canonicalised)
//!  high half = a `Tag`       the low half is an int32, a boolean, zero, or a cell's offset
//! ```
//!
//! Tags fit a sign-extended byte, so a type test is one short compare. A whole number may be held as
//! an int32 or as a double; scripts cannot tell which.

use core::marker::PhantomData;

use crate::heap::{CellKind, Handle, Kind, RawCell, Rootable};
use crate::{BigInt, JsString, Object, Symbol, Vm};

/// The high half of a value that is not a double.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Tag {
    Int = 0xFFFF_FF80,
    Undefined,
    Null,
    Bool,
    /// An uninitialised binding or a hole; never visible to scripts.
    Empty,
    /// Compiled code returns this when it has no result. Tags after it are references.
    Exit,
    /// One of the engine's own cells.
    Cell,
    Symbol,
    BigInt,
    String,
    Object,
}

/// A JavaScript value, or one of the engine's own, that stays alive for `'a`. Equality compares bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Value<'a>(u64, PhantomData<&'a ()>);

/// A value taken apart.
#[derive(Clone, Copy)]
pub enum Unpacked<'a> {
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    String(JsString<'a>),
    Symbol(Symbol<'a>),
    BigInt(BigInt<'a>),
    Object(Object<'a>),
}

impl<'a> Value<'a> {
    pub const UNDEFINED: Self = Self::tagged(Tag::Undefined, 0);
    pub const NULL: Self = Self::tagged(Tag::Null, 0);
    pub const EMPTY: Self = Self::tagged(Tag::Empty, 0);
    pub const TRUE: Self = Self::bool(true);
    pub const FALSE: Self = Self::bool(false);
    pub const NAN: Self = Self::arithmetic(f64::NAN);

    #[inline(always)]
    pub(crate) const fn tagged(tag: Tag, payload: u32) -> Self {
        Self::from_halves(tag as u32, payload)
    }

    #[inline(always)]
    const fn from_halves(high: u32, payload: u32) -> Self {
        Self((high as u64) << 32 | payload as u64, PhantomData)
    }

    /// # Safety
    /// The bits are a value's, and anything they refer to stays alive for `'a`.
    #[inline(always)]
    pub const unsafe fn from_bits(bits: u64) -> Self {
        Self(bits, PhantomData)
    }

    /// # Safety
    /// `offset` is zero, or that of a cell which stays alive for `'a`.
    #[inline(always)]
    pub(crate) unsafe fn of_cell_or_empty(vm: &Vm, offset: u32) -> Self {
        static TAGS: [u8; Kind::FIRST_CLASS as usize + 1] = {
            let mut tags = [Tag::Cell as u32 as u8; _];
            tags[0] = Tag::Empty as u32 as u8;
            tags[Kind::String as usize] = Tag::String as u32 as u8;
            tags[Kind::Symbol as usize] = Tag::Symbol as u32 as u8;
            tags[Kind::BigInt as usize] = Tag::BigInt as u32 as u8;
            tags[Kind::FIRST_CLASS as usize] = Tag::Object as u32 as u8;
            tags
        };
        // SAFETY: the caller's promise; the arena's first byte is zero, which is no kind.
        let kind = unsafe { vm.load::<u8>(offset) }.min(Kind::FIRST_CLASS);
        Self::from_halves(TAGS[usize::from(kind)] as i8 as u32, offset)
    }

    #[inline(always)]
    pub const fn bits(self) -> u64 {
        self.0
    }

    #[inline(always)]
    pub const fn int(number: i32) -> Self {
        Self::tagged(Tag::Int, number as u32)
    }

    #[inline(always)]
    pub const fn bool(truth: bool) -> Self {
        Self::tagged(Tag::Bool, truth as u32)
    }

    /// Any double, held as an int32 if it is one.
    #[inline]
    pub const fn number(number: f64) -> Self {
        let int = number as i32;
        if (int as f64).to_bits() == number.to_bits() { Self::int(int) } else { Self::double(number) }
    }

    /// Any double, held as a double.
    #[inline]
    pub const fn double(number: f64) -> Self {
        if number.is_nan() { Self::NAN } else { Self::arithmetic(number) }
    }

    /// The result of arithmetic on other values, which cannot be a NaN that looks like a tag.
    #[inline(always)]
    pub(crate) const fn arithmetic(number: f64) -> Self {
        Self(number.to_bits(), PhantomData)
    }

    #[inline(always)]
    const fn high(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    pub const fn payload(self) -> u32 {
        self.0 as u32
    }

    #[inline(always)]
    pub const fn has_tag(self, tag: Tag) -> bool {
        self.high() == tag as u32
    }

    /// The tag, or `None` for a double.
    #[inline]
    pub fn tag(self) -> Option<Tag> {
        use Tag::*;
        const ALL: [Tag; 11] =
            [Int, Undefined, Null, Bool, Empty, Exit, Cell, Symbol, BigInt, String, Object];
        ALL.get(self.high().wrapping_sub(Int as u32) as usize).copied()
    }

    #[inline(always)]
    pub const fn is_reference(self) -> bool {
        self.high() >= Tag::Cell as u32
    }

    #[inline(always)]
    pub const fn is_undefined(self) -> bool {
        self.has_tag(Tag::Undefined)
    }

    #[inline(always)]
    pub const fn is_null(self) -> bool {
        self.has_tag(Tag::Null)
    }

    #[inline(always)]
    pub const fn is_nullish(self) -> bool {
        self.high().wrapping_sub(Tag::Undefined as u32) < 2
    }

    #[inline(always)]
    pub const fn is_empty(self) -> bool {
        self.has_tag(Tag::Empty)
    }

    #[inline(always)]
    pub const fn is_number(self) -> bool {
        self.high() <= Tag::Int as u32
    }

    #[inline(always)]
    pub const fn is_object(self) -> bool {
        self.has_tag(Tag::Object)
    }

    /// The number, if it is held as an int32.
    #[inline(always)]
    pub const fn as_int(self) -> Option<i32> {
        if self.has_tag(Tag::Int) { Some(self.0 as i32) } else { None }
    }

    /// The number, if it is held as a double.
    #[inline(always)]
    pub const fn as_double(self) -> Option<f64> {
        if self.high() < Tag::Int as u32 { Some(f64::from_bits(self.0)) } else { None }
    }

    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn as_number(self) -> Option<f64> {
        self.as_double().or_else(|| self.as_int().map(f64::from))
    }

    #[inline(always)]
    pub fn as_bool(self) -> Option<bool> {
        self.has_tag(Tag::Bool).then_some(self.payload() != 0)
    }

    #[inline(always)]
    fn reference<H: Handle<'a>>(self, tag: Tag) -> Option<H> {
        // SAFETY: the tag says which kind of cell the offset names, and it lives as long as the value.
        self.has_tag(tag).then(|| unsafe { H::from_offset(self.payload()) })
    }

    #[inline(always)]
    pub fn as_object(self) -> Option<Object<'a>> {
        self.reference(Tag::Object)
    }

    #[inline(always)]
    pub fn as_string(self) -> Option<JsString<'a>> {
        self.reference(Tag::String)
    }

    #[inline(always)]
    pub fn as_symbol(self) -> Option<Symbol<'a>> {
        self.reference(Tag::Symbol)
    }

    #[inline(always)]
    pub fn as_bigint(self) -> Option<BigInt<'a>> {
        if cfg!(feature = "bigint") { self.reference(Tag::BigInt) } else { None }
    }

    /// The engine's own cell, if it is of kind `H`.
    #[inline]
    pub fn as_cell<H: CellKind<'a>>(self, vm: &Vm) -> Option<H> {
        self.reference::<RawCell>(Tag::Cell)?.downcast(vm)
    }

    /// The engine's own values unpack as undefined.
    #[inline]
    pub fn unpack(self) -> Unpacked<'a> {
        if let Some(object) = self.as_object() {
            Unpacked::Object(object)
        } else if let Some(string) = self.as_string() {
            Unpacked::String(string)
        } else if let Some(symbol) = self.as_symbol() {
            Unpacked::Symbol(symbol)
        } else if let Some(bigint) = self.as_bigint() {
            Unpacked::BigInt(bigint)
        } else if let Some(number) = self.as_number() {
            Unpacked::Number(number)
        } else if let Some(truth) = self.as_bool() {
            Unpacked::Bool(truth)
        } else if self.is_null() {
            Unpacked::Null
        } else {
            Unpacked::Undefined
        }
    }

    /// Undefined in place of empty.
    #[inline]
    pub fn or_undefined(self) -> Self {
        if self.is_empty() { Self::UNDEFINED } else { self }
    }
}

impl Rootable for Value<'_> {
    type For<'b> = Value<'b>;

    #[inline(always)]
    fn as_root(&self) -> Value<'_> {
        *self
    }

    #[inline(always)]
    unsafe fn extend<'b>(self) -> Value<'b> {
        Value(self.0, PhantomData)
    }
}

macro_rules! value_from {
    ($($type:ty => $convert:expr),*) => {$(
        impl From<$type> for Value<'_> {
            #[inline]
            fn from(from: $type) -> Self {
                $convert(from)
            }
        }
    )*};
}
value_from! {
    bool => Self::bool,
    i32 => Self::int,
    f64 => Self::number,
    u32 => |n: u32| i32::try_from(n).map_or_else(|_| Self::arithmetic(f64::from(n)), Self::int),
    u64 => |n: u64| i32::try_from(n).map_or_else(|_| Self::arithmetic(n as f64), Self::int),
    i64 => |n: i64| i32::try_from(n).map_or_else(|_| Self::arithmetic(n as f64), Self::int),
    usize => |n: usize| Self::from(n as u64)
}
