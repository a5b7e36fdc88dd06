//! Symbols, private names and BigInt cells.

use core::slice;

use crate::heap::{Handle, RawCell, data_fields, handle, layout};
use crate::{JsString, Result, Scope, Vm, WellKnown};

handle! {
    /// A symbol, or a class's private name.
    pub struct Symbol: Symbol, Symbol
}

/// What a symbol is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum SymbolKind {
    Unique = 0,
    /// Made by `Symbol.for`.
    Registered,
    /// A key that reflection and proxies never see.
    Private,
}

data_fields!(SymbolKind);

layout! { Symbol after RawCell {
    KIND: pub kind, set_kind: SymbolKind;
    DESCRIPTION: pub(crate) stored_description, set_description: Option<JsString<'h>>;
} }

impl<'a> Symbol<'a> {
    pub(crate) const SIZE: u32 = Self::LAYOUT.size;

    pub fn new(cx: &mut Scope<'a>, kind: SymbolKind, description: Option<JsString<'_>>) -> Result<Self> {
        if let Some(description) = description {
            description.flatten(cx)?;
        }
        let symbol: Self = cx.allocate(Self::SIZE)?;
        symbol.set_kind(cx, kind);
        symbol.set_description(cx, description);
        Ok(symbol)
    }

    pub fn description<'s>(self, cx: &mut Scope<'s>) -> Result<Option<JsString<'s>>> {
        match WellKnown::of(self) {
            Some(symbol) => JsString::new(cx, symbol.description()).map(Some),
            None => Ok(cx.root(self.stored_description(cx))),
        }
    }
}

handle! {
    /// A BigInt: a sign and a magnitude with no leading zero digit. The library does the arithmetic.
    pub struct BigInt: BigInt, BigInt
}

layout! { BigInt after RawCell {
    IS_NEGATIVE: pub is_negative, set_is_negative: bool;
    LEN: len, set_len: u32;
} }

impl<'a> BigInt<'a> {
    const DIGITS: u32 = Self::LAYOUT.size;

    /// `digits` are little-endian, and may have leading zeros.
    pub fn new(cx: &mut Scope<'a>, is_negative: bool, digits: &[u32]) -> Result<Self> {
        Self::from_fn(cx, is_negative, digits.len(), |index| digits[index])
    }

    /// As `new`, with a function that gives each of `len` digits.
    #[inline]
    pub fn from_fn(
        cx: &mut Scope<'a>,
        is_negative: bool,
        len: usize,
        digit: impl Fn(usize) -> u32,
    ) -> Result<Self> {
        if !cfg!(feature = "bigint") {
            return crate::library::absent(cx, "BigInt");
        }
        let len = (0..len).rposition(|index| digit(index) != 0).map_or(0, |last| last + 1);
        let bigint: Self = cx.allocate_array(Self::DIGITS, len as u32, 4)?;
        bigint.set_is_negative(cx, is_negative && len > 0);
        bigint.set_len(cx, len as u32);
        let digits = cx.pointer(bigint.offset() + Self::DIGITS).cast::<u32>();
        // SAFETY: the new cell has room for the digits.
        (0..len).for_each(|index| unsafe { digits.add(index).write(digit(index)) });
        Ok(bigint)
    }

    pub fn from_magnitude(cx: &mut Scope<'a>, is_negative: bool, magnitude: u128) -> Result<Self> {
        Self::new(cx, is_negative, &[0, 32, 64, 96].map(|shift| (magnitude >> shift) as u32))
    }

    pub fn from_i128(cx: &mut Scope<'a>, number: i128) -> Result<Self> {
        Self::from_magnitude(cx, number < 0, number.unsigned_abs())
    }

    pub fn digits(self, vm: &Vm) -> &[u32] {
        // SAFETY: the cell has this many digits, which never change.
        unsafe {
            slice::from_raw_parts(vm.pointer(self.offset() + Self::DIGITS).cast(), self.len(vm) as usize)
        }
    }

    pub fn is_zero(self, vm: &Vm) -> bool {
        self.len(vm) == 0
    }

    /// The value modulo 2^64.
    pub fn to_u64_wrapping(self, vm: &Vm) -> u64 {
        let magnitude =
            self.digits(vm).iter().take(2).rev().fold(0, |high, &digit| high << 32 | u64::from(digit));
        if self.is_negative(vm) { magnitude.wrapping_neg() } else { magnitude }
    }

    pub fn equals(self, vm: &Vm, other: BigInt<'_>) -> bool {
        vm.spend_later(self.len(vm) / 16);
        self.is_negative(vm) == other.is_negative(vm) && self.digits(vm) == other.digits(vm)
    }
}
