//! Borrowed JavaScript strings, and surrogate arithmetic.

/// A pattern or an input, in either of the engine's string encodings.
#[derive(Clone, Copy, Debug)]
pub enum Text<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
}

impl Text<'_> {
    pub(crate) fn len(self) -> usize {
        match self {
            Self::Latin1(units) => units.len(),
            Self::Utf16(units) => units.len(),
        }
    }

    pub(crate) fn get(self, index: usize) -> Option<u16> {
        match self {
            Self::Latin1(units) => units.get(index).map(|&unit| unit.into()),
            Self::Utf16(units) => units.get(index).copied(),
        }
    }

    pub(crate) fn units(self) -> impl Iterator<Item = u16> {
        (0..).map_while(move |index| self.get(index))
    }
}

pub(crate) const MAX_CODE_POINT: u32 = 0x10FFFF;

#[inline]
pub(crate) fn is_lead(unit: u32) -> bool {
    (0xD800..0xDC00).contains(&unit)
}

#[inline]
pub(crate) fn is_trail(unit: u32) -> bool {
    (0xDC00..0xE000).contains(&unit)
}

#[inline]
pub(crate) fn join_surrogates(lead: u32, trail: u32) -> u32 {
    0x10000 + ((lead - 0xD800) << 10) + (trail - 0xDC00)
}

/// The one or two code units of a code point, which may be a lone surrogate.
pub(crate) fn encode(code_point: u32, buffer: &mut [u16; 2]) -> &[u16] {
    match char::from_u32(code_point) {
        Some(c) => c.encode_utf16(buffer),
        None => {
            buffer[0] = code_point as u16;
            &buffer[..1]
        }
    }
}
