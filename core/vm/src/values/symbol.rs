//! Symbols, private names and BigInt cells.

use core::slice;

use crate::heap::{Handle, Kind, RawCell, data_fields, handle, layout};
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
    IS_NEGATIVE: pub is_negative: bool;
    LEN: pub len, set_len: u32;
} }

impl<'a> BigInt<'a> {
    /// The operators that cannot throw cost no fuel on integers of up to this many bits, so compiled code may skip them.
    pub const FREE_BITS: u32 = 192;
    pub const DIGITS: u32 = Self::LAYOUT.size;

    /// `digits` are little-endian, and may have leading zeros.
    pub fn new(cx: &mut Scope<'a>, is_negative: bool, digits: &[u32]) -> Result<Self> {
        let len = digits.iter().rposition(|&digit| digit != 0).map_or(0, |last| last + 1);
        let (bigint, first) = Self::unfilled(cx, is_negative, len, len.div_ceil(2))?;
        // SAFETY: the new cell has room for the digits.
        unsafe { first.copy_from_nonoverlapping(digits.as_ptr(), len) };
        Ok(bigint)
    }

    /// As `new`, with two digits in each limb.
    #[inline]
    pub fn from_limbs(cx: &mut Scope<'a>, is_negative: bool, limbs: &[u64]) -> Result<Self> {
        let limbs = &limbs[..limbs.iter().rposition(|&limb| limb != 0).map_or(0, |last| last + 1)];
        let len = 2 * limbs.len() - usize::from(limbs.last().is_some_and(|top| top >> 32 == 0));
        let (bigint, first) = Self::unfilled(cx, is_negative, len, len.div_ceil(2))?;
        for (index, &limb) in limbs.iter().enumerate() {
            // SAFETY: the new cell has room for whole limbs. Volatile keeps a few stores from becoming a call.
            unsafe { first.cast::<u64>().add(index).write_volatile(limb) };
        }
        Ok(bigint)
    }

    /// The product of its magnitude and `factor`, neither of which is zero. It is worked out where it is to stay.
    pub fn times_limb<'s>(self, cx: &mut Scope<'s>, is_negative: bool, factor: u64) -> Result<BigInt<'s>> {
        let limb_count = (self.len(cx) as usize).div_ceil(2) + 1;
        let (product, first) = BigInt::unfilled(cx, is_negative, 2 * limb_count, limb_count)?;
        let ((pairs, odd), mut carry) = (self.digits(cx).as_chunks(), 0);
        let mut put = |index: usize, limb: u64| {
            let low;
            (low, carry) = limb.carrying_mul(factor, carry);
            // SAFETY: the new cell has room for one limb more than this has.
            unsafe { first.cast::<u64>().add(index).write(low) };
        };
        pairs
            .iter()
            .enumerate()
            .for_each(|(index, &[low, high])| put(index, u64::from(high) << 32 | u64::from(low)));
        odd.iter().for_each(|&top| put(pairs.len(), top.into()));
        put(limb_count - 1, 0);
        let len = product.digits(cx).iter().rposition(|&digit| digit != 0).map_or(0, |last| last + 1);
        product.set_len(cx, len as u32);
        Ok(product)
    }

    /// A cell for `len` digits, rounded up to a whole limb, and where they go.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn unfilled(cx: &mut Scope<'a>, is_negative: bool, len: usize, limbs: usize) -> Result<(Self, *mut u32)> {
        if !cfg!(feature = "bigint") {
            return crate::library::absent(cx, "BigInt");
        }
        let sign = u64::from(is_negative && len > 0);
        let header = Kind::BigInt as u64 | sign << (8 * Self::IS_NEGATIVE) | (len as u64) << (8 * Self::LEN);
        let size = u32::try_from(limbs).unwrap_or(u32::MAX).saturating_mul(8).saturating_add(Self::DIGITS);
        // SAFETY: that is a BigInt's header, and the collector does not look at digits.
        unsafe {
            let cell = cx.allocate_unfilled(header, size)?.offset();
            Ok((Self::from_offset(cell), cx.pointer(cell + Self::DIGITS).cast()))
        }
    }

    #[inline]
    pub fn from_magnitude(cx: &mut Scope<'a>, is_negative: bool, magnitude: u128) -> Result<Self> {
        let len = (u128::BITS - magnitude.leading_zeros()).div_ceil(u32::BITS);
        let (bigint, first) = Self::unfilled(cx, is_negative, len as usize, 2)?;
        // SAFETY: the new cell has room for two limbs.
        unsafe { first.cast::<[u64; 2]>().write([magnitude as u64, (magnitude >> 64) as u64]) };
        Ok(bigint)
    }

    pub fn from_word(cx: &mut Scope<'a>, word: u64, is_signed: bool) -> Result<Self> {
        Self::from_i128(cx, if is_signed { word.cast_signed().into() } else { word.into() })
    }

    pub fn from_i128(cx: &mut Scope<'a>, number: i128) -> Result<Self> {
        Self::from_magnitude(cx, number < 0, number.unsigned_abs())
    }

    #[inline]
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
