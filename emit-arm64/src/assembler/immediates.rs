//! The few forms that an immediate can have. Each function gives the fields of the instruction, in their places.

use super::Width;

/// Twelve bits, perhaps shifted by twelve.
pub(super) fn arithmetic(value: u64) -> Option<u32> {
    const SHIFTED: u32 = 1 << 22;
    if value & !0xFFF == 0 {
        Some((value as u32) << 10)
    } else if value & !0xFF_F000 == 0 {
        Some(SHIFTED | (value as u32) >> 12 << 10)
    } else {
        None
    }
}

/// Whether adding, subtracting or comparing with this takes one instruction.
pub fn fits_arithmetic(value: i64) -> bool {
    arithmetic(value.unsigned_abs()).is_some()
}

/// A rotated run of ones in an element of 2, 4, 8, 16, 32 or 64 bits, which is repeated.
pub(super) fn logic(width: Width, value: u64) -> Option<u32> {
    let value = if width == Width::W { u64::from(value as u32) * 0x1_0000_0001 } else { value };
    if value == 0 || value == u64::MAX {
        return None;
    }
    // Rotated so that a run starts at the lowest bit, the value has an element's ones at one end and its zeros at the other.
    let run_start = (value & (value + 1)).trailing_zeros() % 64;
    let rotated = value.rotate_right(run_start);
    let ones = rotated.trailing_ones();
    let size = ones + rotated.leading_zeros();
    if value.rotate_right(size % 64) != value {
        return None;
    }
    let rotation = run_start.wrapping_neg() % size;
    let size_and_ones = (size.wrapping_neg() << 1 | (ones - 1)) & 0x3F;
    Some((size / 64) << 22 | rotation << 16 | size_and_ones << 10)
}

/// Whether a bitwise operation with this takes one instruction.
pub fn fits_logic(width: Width, value: i64) -> bool {
    logic(width, value as u64).is_some()
}

/// A double with four bits of fraction and an exponent from -3 to 4.
pub(super) fn float(bits: u64) -> Option<u32> {
    let is_near_one = matches!(bits >> 54 & 0x1FF, 0x100 | 0x0FF);
    let byte = (bits >> 56 & 0x80 | bits >> 48 & 0x7F) as u32;
    (is_near_one && bits.trailing_zeros() >= 48).then_some(byte << 13)
}
