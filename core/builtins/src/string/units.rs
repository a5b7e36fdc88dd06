//! Small questions about code units, for everything that reads text.

use ferrite_js_vm::Chars;

/// Whether there is a unit at `index`, and it is one of `choices`.
#[inline]
pub fn has_ascii_at(chars: Chars<'_>, index: usize, choices: &[u8]) -> bool {
    chars.get(index).is_some_and(|unit| choices.iter().any(|&choice| unit == choice.into()))
}

#[inline]
pub fn digit_at(chars: Chars<'_>, index: usize, radix: u32) -> Option<u32> {
    char::from(u8::try_from(chars.get(index)?).ok()?).to_digit(radix)
}

/// The value of exactly `len` hexadecimal digits, which is at most four.
pub fn hex_at(chars: Chars<'_>, start: usize, len: usize) -> Option<u16> {
    (start..start + len).try_fold(0, |value, index| Some(value << 4 | digit_at(chars, index, 16)? as u16))
}

pub fn leading_space_len(chars: Chars<'_>) -> usize {
    chars.units().position(|unit| !Chars::is_white_space(unit)).unwrap_or(chars.len())
}

/// How many units a code point takes.
#[inline]
pub fn utf16_len(code_point: u32) -> u32 {
    if code_point > 0xFFFF { 2 } else { 1 }
}

#[inline]
pub fn is_surrogate(code_point: u32) -> bool {
    (0xD800..0xE000).contains(&code_point)
}

/// The index of the first surrogate from `start` on that is not half of a pair.
pub fn find_lone_surrogate(chars: Chars<'_>, start: usize) -> Option<usize> {
    let Chars::Utf16(units) = chars else { return None };
    let mut index = start;
    loop {
        index += units[index..].iter().position(|&unit| is_surrogate(unit.into()))?;
        if is_surrogate(chars.code_point_at(index)) {
            return Some(index);
        }
        index += 2;
    }
}
