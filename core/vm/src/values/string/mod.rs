//! Strings: Latin-1 or UTF-16, and either *direct*, with their units inline, or *indirect*.
//!
//! ```text
//!  direct   | header | length | data | hash | units ...
//!  slice    | header | length | data | hash | owner | 0     |     data points into the owner
//!  rope     | header | length | 0    | hash | left  | right |     becomes a slice when flattened
//! ```
//!
//! So any string but a rope is read the same way, through `data`. A wide string may happen to hold
//! only Latin-1. Once a string has been used as a key, `hash` holds its atom instead.

mod atom;
mod builder;
mod chars;
mod rope;

use core::ops::Range;
use core::slice;

use bitflags::bitflags;

pub use builder::{Room, StringBuilder};
pub use chars::{Chars, decode_wtf8};

use crate::heap::{Handle, Kind, RawCell, Visitor, data_fields, handle, layout};
use crate::{List, Result, Root, Scope, Value, Vm, names, range_error};

handle! {
    /// A string value. It may be a rope; [`JsString::flatten`] makes its units readable.
    pub struct JsString: String, String
}

bitflags! {
    #[derive(Clone, Copy)]
    pub struct StringFlags: u8 {
        const INDIRECT = 1;
        const ATOM = 1 << 1;
        /// `hash` holds this string's atom.
        const FORWARDED = 1 << 2;
        /// The owner of slices that may append to it; `hash` holds its capacity. Never a value.
        const BUFFER = 1 << 3;
        /// Only while the collector weighs slices against their owners.
        const CANDIDATE = 1 << 4;
        /// An atom in which `JSON.stringify` has found nothing to escape.
        const NEEDS_NO_ESCAPE = 1 << 5;
    }
}

data_fields!(StringFlags);

layout! { JsString after RawCell {
    IS_WIDE: pub is_wide: bool;
    FLAGS: pub flags, set_flags: StringFlags;
    LEN: pub len, set_len: u32;
    DATA: pub data, set_data: u32;
    HASH: pub hash_field, set_hash_field: u32;
    /// Only an indirect string has these two.
    LEFT: left, set_left: JsString<'h>;
    RIGHT: right, set_right: Option<JsString<'h>>;
} }

/// Shorter results are copied, not made into ropes or slices.
const MIN_INDIRECT_LEN: u32 = 17;
/// So is a piece of up to this length from a far longer string, which a slice would keep alive.
const MAX_COPIED_LEN: u32 = 64;

/// Most strings are so short that a call would take longer than the copy.
///
/// # Safety
/// `target` has room for `bytes`, and does not overlap them.
#[inline(always)]
unsafe fn copy_bytes(bytes: &[u8], target: *mut u8) {
    // SAFETY: the caller's promise, and each part is within `bytes`.
    let copy =
        |at: usize, len| unsafe { target.add(at).copy_from_nonoverlapping(bytes.as_ptr().add(at), len) };
    match bytes.len() {
        1 if crate::IS_COMPACT => copy(0, 1),
        len if crate::IS_COMPACT || len > 32 => copy(0, len),
        len @ 16.. => [0, len - 16].into_iter().for_each(|at| copy(at, 16)),
        len @ 8.. => [0, len - 8].into_iter().for_each(|at| copy(at, 8)),
        len @ 4.. => [0, len - 4].into_iter().for_each(|at| copy(at, 4)),
        len @ 1.. => [0, len / 2, len - 1].into_iter().for_each(|at| copy(at, 1)),
        0 => {}
    }
}

impl<'a> JsString<'a> {
    pub(crate) const CHARS: u32 = Self::LEFT;
    const INDIRECT_SIZE: u32 = Self::LAYOUT.size;
    /// The longest string, in code units.
    pub const MAX_LEN: u32 = (1 << 29) - 24;

    /// Comparing strings of one length costs a unit of fuel for each so many units.
    pub const SHORTEST_PAID_COMPARISON: u32 = 64;

    pub fn empty() -> JsString<'static> {
        names::EMPTY.to_permanent_string()
    }

    /// # Safety
    /// `offset` is zeroed, reserved space for this string, and `text` is ASCII.
    pub(crate) unsafe fn write_permanent(vm: &Vm, offset: u32, text: &str) -> JsString<'static> {
        // SAFETY: the caller's promise.
        let string = unsafe {
            vm.store(offset, Kind::String);
            vm.pointer(offset + Self::CHARS).copy_from(text.as_ptr(), text.len());
            JsString::from_offset(offset)
        };
        string.set_len(vm, text.len() as u32);
        string.set_data(vm, offset + Self::CHARS);
        string
    }

    /// Throws unless a string may be this long.
    #[inline]
    pub fn check_len(cx: &mut Scope<'_>, len: u64) -> Result<u32> {
        if len > u64::from(Self::MAX_LEN) {
            return Err(range_error!(cx, "a string cannot be longer than {} code units", Self::MAX_LEN));
        }
        Ok(len as u32)
    }

    /// The first word of a string.
    #[inline(always)]
    fn header_word(len: u32, is_wide: bool, flags: StringFlags) -> u64 {
        u64::from(len) << 32
            | u64::from(u32::from_le_bytes([Kind::String as u8, 0, is_wide.into(), flags.bits()]))
    }

    /// A direct string whose units are for its maker to fill.
    #[inline]
    fn blank(cx: &mut Scope<'a>, len: u32, is_wide: bool) -> Result<Self> {
        let header = Self::header_word(len, is_wide, StringFlags::empty());
        // SAFETY: the collector reads only the header of a direct string, and any bytes are units.
        unsafe {
            let offset = cx.allocate_unfilled(header, Self::CHARS + (len << u32::from(is_wide)))?.offset();
            Ok(Self::begin_direct(cx, offset, header))
        }
    }

    /// # Safety
    /// `offset` is a new cell with room for what `header` says, and lives for `'a`.
    #[inline(always)]
    unsafe fn begin_direct(vm: &Vm, offset: u32, header: u64) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            vm.store(offset, [header, u64::from(offset + Self::CHARS)]);
            Self::from_offset(offset)
        }
    }

    /// A rope, with no `data` and both parts; or a slice, with its owner for `left`.
    #[inline]
    fn indirect(
        cx: &mut Scope<'a>,
        (len, is_wide): (u32, bool),
        data: u32,
        left: JsString<'_>,
        right: Option<JsString<'_>>,
    ) -> Result<Self> {
        let header = Self::header_word(len, is_wide, StringFlags::INDIRECT);
        // SAFETY: it is filled at once, and a new cell needs no barrier.
        unsafe {
            let offset = cx.allocate_unfilled(header, Self::INDIRECT_SIZE)?.offset();
            cx.store(offset + Self::DATA, [data, 0, left.offset(), right.map_or(0, Handle::offset)]);
            Ok(Self::from_offset(offset))
        }
    }

    /// A copy of Latin-1 `parts`, which have `len` units in all, if that takes no more than a bump.
    #[inline(always)]
    fn try_from_latin1<'h>(vm: &'h Vm, len: u32, parts: &[&[u8]]) -> Option<JsString<'h>> {
        assert!(parts.iter().map(|part| part.len()).sum::<usize>() == len as usize);
        let header = Self::header_word(len, false, StringFlags::empty());
        let offset = vm.try_allocate(header, len.saturating_add(Self::CHARS))?;
        let mut next = vm.pointer(offset + Self::CHARS);
        // SAFETY: the cell is new and has room for the parts, and nothing is collected while `vm` is borrowed.
        unsafe {
            for part in parts {
                copy_bytes(part, next);
                next = next.add(part.len());
            }
            Some(JsString::begin_direct(vm, offset, header))
        }
    }

    /// Writes units that no value covers yet. If this string is Latin-1, so are they.
    #[inline]
    fn write(self, vm: &Vm, at: u32, chars: Chars<'_>) {
        let start = vm.pointer(self.data(vm) + (at << u32::from(self.is_wide(vm))));
        // SAFETY: callers made room for `chars` at `at`, where no slice can be looking.
        unsafe {
            match (self.is_wide(vm), chars) {
                (false, Chars::Latin1(units)) => copy_bytes(units, start),
                (true, Chars::Utf16(units)) => {
                    start.cast::<u16>().copy_from_nonoverlapping(units.as_ptr(), units.len())
                }
                (false, Chars::Utf16(units)) => {
                    (0..units.len()).for_each(|i| start.add(i).write(units[i] as u8))
                }
                (true, Chars::Latin1(units)) => {
                    (0..units.len()).for_each(|i| start.cast::<u16>().add(i).write(units[i].into()));
                }
            }
        }
    }

    /// Copies units from outside the heap.
    #[inline]
    pub fn from_chars(cx: &mut Scope<'a>, chars: Chars<'_>) -> Result<Self> {
        cx.root(Self::try_copy(cx, chars)).map_or_else(|| Self::from_any_chars(cx, chars), Ok)
    }

    /// A string with these units, if they are few and narrow and that takes no more than a bump.
    #[inline(always)]
    pub(crate) fn try_copy<'h>(vm: &'h Vm, chars: Chars<'_>) -> Option<JsString<'h>> {
        match chars {
            _ if crate::IS_COMPACT => None,
            Chars::Latin1(&[unit]) => Self::cached_unit(vm, unit.into()),
            Chars::Latin1(units) if (2..=MAX_COPIED_LEN as usize).contains(&units.len()) => {
                Self::try_from_latin1(vm, units.len() as u32, &[units])
            }
            _ => None,
        }
    }

    fn from_any_chars(cx: &mut Scope<'a>, chars: Chars<'_>) -> Result<Self> {
        match chars.len() {
            0 => Ok(Self::empty()),
            1 => Self::from_unit(cx, chars.at(0)),
            len => {
                let len = Self::check_len(cx, len as u64)?;
                let string = Self::blank(cx, len, !chars.fits_latin1())?;
                string.write(cx, 0, chars);
                Ok(string)
            }
        }
    }

    pub fn new(cx: &mut Scope<'a>, text: &str) -> Result<Self> {
        Self::from_wtf8(cx, text.as_bytes())
    }

    /// Decodes UTF-8 that may hold lone surrogates.
    pub fn from_wtf8(cx: &mut Scope<'a>, text: &[u8]) -> Result<Self> {
        if text.is_ascii() {
            return Self::from_chars(cx, Chars::Latin1(text));
        }
        let mut builder = StringBuilder::new(cx)?;
        chars::decode_wtf8(text).try_for_each(|code_point| builder.push_code_point(cx, code_point))?;
        builder.finish(cx)
    }

    /// The string of one code unit. Latin-1 ones are cached.
    #[inline]
    pub fn from_unit(cx: &mut Scope<'a>, unit: u16) -> Result<Self> {
        cx.root(Self::cached_unit(cx, unit)).map_or_else(|| Self::make_unit(cx, unit), Ok)
    }

    fn make_unit(cx: &mut Scope<'a>, unit: u16) -> Result<Self> {
        let string = Self::blank(cx, 1, unit > 0xFF)?;
        // SAFETY: the cell has room for two bytes of units, of which the low one comes first.
        unsafe { cx.store(string.data(cx), unit) };
        if unit > 0xFF || !cx.has_room_for_caches() {
            return Ok(string);
        }
        let atom = string.intern(cx)?;
        cx.root_list(Root::UnitStrings, 256)?.set(cx, unit.into(), atom);
        Ok(atom)
    }

    #[inline]
    pub fn cached_unit(vm: &Vm, unit: u16) -> Option<JsString<'_>> {
        if crate::IS_COMPACT || unit > 0xFF {
            return None;
        }
        let cache: List = vm.root_value(Root::UnitStrings).as_cell(vm)?;
        cache.peek(vm, unit.into()).as_string()
    }

    pub fn is_empty(self, vm: &Vm) -> bool {
        self.len(vm) == 0
    }

    /// Whether it is Latin-1 and has nothing that JSON escapes, which `scan` finds out. An atom is scanned only once.
    #[inline(always)]
    pub fn needs_no_escape(self, vm: &Vm, scan: impl FnOnce() -> bool) -> bool {
        let flags = self.flags(vm);
        if flags.contains(StringFlags::NEEDS_NO_ESCAPE) {
            return true;
        }
        let is_plain = scan();
        if is_plain && flags.contains(StringFlags::ATOM) {
            self.set_flags(vm, flags | StringFlags::NEEDS_NO_ESCAPE);
        }
        is_plain
    }

    /// The units, unless this is a rope.
    #[inline]
    pub fn try_chars(self, vm: &Vm) -> Option<Chars<'_>> {
        self.as_flat(vm).map(|flat| flat.chars(vm))
    }

    #[inline]
    pub fn as_flat(self, vm: &Vm) -> Option<FlatString<'a>> {
        (self.data(vm) != 0).then_some(FlatString(self))
    }

    /// Makes the units readable.
    #[inline]
    pub fn flatten(self, cx: &mut Scope<'_>) -> Result<FlatString<'a>> {
        if self.data(cx) == 0 {
            self.flatten_rope(cx)?;
        }
        Ok(FlatString(self))
    }

    /// Whether the two have the same units.
    pub fn equals(self, cx: &mut Scope<'_>, other: JsString<'_>) -> Result<bool> {
        if let Some(answer) = self.equals_at_a_glance(cx, other) {
            return Ok(answer);
        }
        let (left, right) = (self.flatten(cx)?, other.flatten(cx)?);
        cx.charge(left.len(cx) / Self::SHORTEST_PAID_COMPARISON)?;
        Ok(left.chars(cx) == right.chars(cx))
    }

    /// `equals`, if that takes no memory and no fuel.
    #[inline]
    pub fn try_equals(self, vm: &Vm, other: JsString<'_>) -> Option<bool> {
        let (left, right) = (self.data(vm), other.data(vm));
        if self.len(vm) != other.len(vm) {
            return Some(false);
        } else if left == 0 || right == 0 || self.len(vm) >= Self::SHORTEST_PAID_COMPARISON {
            return self.equals_at_a_glance(vm, other);
        }
        // SAFETY: a string that is neither a rope nor empty has a unit, whose low byte comes first.
        let starts_alike = self.is_empty(vm) || unsafe { vm.load::<u8>(left) == vm.load::<u8>(right) };
        Some(starts_alike && (self == other || FlatString(self).chars(vm) == FlatString(other).chars(vm)))
    }

    /// Compares without reading the units, if that is enough.
    #[inline]
    pub fn equals_at_a_glance(self, vm: &Vm, other: JsString<'_>) -> Option<bool> {
        if self == other || self.len(vm) != other.len(vm) {
            return Some(self == other);
        }
        Some(self.known_atom(vm)? == other.known_atom(vm)?)
    }

    /// If this is a slice, the direct string that has its units.
    pub(crate) fn owner(self, vm: &Vm) -> Option<JsString<'_>> {
        (self.flags(vm).contains(StringFlags::INDIRECT) && self.data(vm) != 0).then(|| self.left(vm))
    }

    /// How many units a direct string has room for.
    pub(crate) fn capacity(self, vm: &Vm) -> u32 {
        if self.flags(vm).contains(StringFlags::BUFFER) { self.hash_field(vm) } else { self.len(vm) }
    }

    /// Gives a slice an owner of its own, if there is room without collecting.
    pub(crate) fn try_detach(self, vm: &Vm) -> bool {
        let (len, is_wide) = (self.len(vm), self.is_wide(vm));
        let Some(offset) = vm.cells.allocate(Self::CHARS + (len << u32::from(is_wide))) else { return false };
        // SAFETY: the cell is new, and large enough.
        let owner =
            unsafe { Self::begin_direct(vm, offset, Self::header_word(len, is_wide, StringFlags::empty())) };
        owner.write(vm, 0, FlatString(self).chars(vm));
        self.set_data(vm, owner.data(vm));
        self.set_left(vm, owner);
        true
    }

    /// After cells have moved: finds the units again.
    pub(crate) fn relocate_units(self, vm: &Vm, forwarded: impl Fn(u32) -> u32) {
        let is_direct = !self.flags(vm).contains(StringFlags::INDIRECT);
        self.set_data(vm, if is_direct { self.offset() + Self::CHARS } else { forwarded(self.data(vm)) });
    }

    #[cfg_attr(not(any(debug_assertions, feature = "compact")), inline(always))]
    pub(crate) fn visit_references(self, vm: &Vm, visitor: &mut impl Visitor) {
        let flags = self.flags(vm);
        if flags.contains(StringFlags::FORWARDED) {
            visitor.reference(self.offset() + Self::HASH);
        }
        if flags.contains(StringFlags::INDIRECT) {
            visitor.reference(self.offset() + Self::LEFT);
            visitor.reference(self.offset() + Self::RIGHT);
        }
    }
}

/// A string that is known not to be a rope.
#[derive(Clone, Copy, Debug)]
pub struct FlatString<'a>(JsString<'a>);

impl<'a> FlatString<'a> {
    pub fn string(self) -> JsString<'a> {
        self.0
    }

    #[inline]
    pub fn len(self, vm: &Vm) -> u32 {
        self.0.len(vm)
    }

    pub fn is_empty(self, vm: &Vm) -> bool {
        self.0.is_empty(vm)
    }

    #[inline]
    pub fn chars(self, vm: &Vm) -> Chars<'_> {
        let (data, len) = (vm.pointer(self.0.data(vm)), self.len(vm) as usize);
        debug_assert!(self.0.data(vm) != 0);
        // SAFETY: the `data` of a string that is no rope points at `len` aligned units, which never change.
        unsafe {
            match self.0.is_wide(vm) {
                false => Chars::Latin1(slice::from_raw_parts(data, len)),
                true => Chars::Utf16(slice::from_raw_parts(data.cast(), len)),
            }
        }
    }

    /// The units in `range`, which is within the string. It takes constant time.
    #[inline]
    pub fn substring<'s>(self, cx: &mut Scope<'s>, range: Range<u32>) -> Result<JsString<'s>> {
        let is_short = range.len() < MIN_INDIRECT_LEN.min(self.len(cx)) as usize && !crate::IS_COMPACT;
        let copy = is_short
            .then(|| JsString::try_copy(cx, self.chars(cx).slice(range.start as usize..range.end as usize)));
        cx.root(copy.flatten()).map_or_else(|| self.any_substring(cx, range), Ok)
    }

    fn any_substring<'s>(self, cx: &mut Scope<'s>, range: Range<u32>) -> Result<JsString<'s>> {
        let (string, len) = (self.0, range.len() as u32);
        assert!(range.start <= range.end && range.end <= string.len(cx));
        match len {
            _ if len == string.len(cx) => Ok(cx.root(string)),
            ..MIN_INDIRECT_LEN => self.copy_of(cx, range),
            ..=MAX_COPIED_LEN if string.len(cx) >= 64 * len => self.copy_of(cx, range),
            _ => {
                let (is_indirect, is_wide) =
                    (string.flags(cx).contains(StringFlags::INDIRECT), string.is_wide(cx));
                let owner = cx.root(if is_indirect { string.left(cx) } else { string });
                let data = string.data(cx) + (range.start << u32::from(is_wide));
                JsString::indirect(cx, (len, is_wide), data, owner, None)
            }
        }
    }

    /// As `substring`, but the result does not keep this string alive, and is as narrow as it can be.
    #[inline]
    pub fn copy_of<'s>(self, cx: &mut Scope<'s>, range: Range<u32>) -> Result<JsString<'s>> {
        let span = range.start as usize..range.end as usize;
        let chars = self.chars(cx).slice(span.clone());
        match chars.len() {
            0 => Ok(JsString::empty()),
            1 => {
                let unit = chars.at(0);
                JsString::from_unit(cx, unit)
            }
            len => {
                let is_wide = !chars.fits_latin1();
                let copy = JsString::blank(cx, len as u32, is_wide)?;
                copy.write(cx, 0, self.chars(cx).slice(span));
                Ok(copy)
            }
        }
    }

    /// Encodes as UTF-8 that keeps lone surrogates, which is how the compiler takes source.
    pub fn to_wtf8<'s>(self, cx: &mut Scope<'s>) -> Result<crate::Bytes<'s>> {
        cx.charge_bulk(self.len(cx) as usize)?;
        let size = self.chars(cx).utf8_len();
        let bytes = crate::Bytes::new(cx, size as u32)?;
        // SAFETY: the cell is new, so the string's units are elsewhere.
        let mut rest =
            unsafe { slice::from_raw_parts_mut(cx.pointer(bytes.offset() + crate::Bytes::DATA), size) };
        match self.chars(cx) {
            Chars::Latin1(units) if units.len() == size => rest.copy_from_slice(units),
            chars => {
                for (encoded, len) in chars.code_points().map(chars::encode_wtf8) {
                    // A copy of fixed size is one store, and the next character overwrites its excess.
                    match rest.first_chunk_mut() {
                        Some(place) => *place = encoded,
                        None => rest[..len].copy_from_slice(&encoded[..len]),
                    }
                    rest = &mut rest[len..];
                }
            }
        }
        Ok(bytes)
    }
}

impl<'a> From<FlatString<'a>> for Value<'a> {
    fn from(flat: FlatString<'a>) -> Self {
        flat.0.into()
    }
}

impl<'s> Scope<'s> {
    /// A string value with this text.
    pub fn string(&mut self, text: &str) -> Result<Value<'s>> {
        JsString::new(self, text).map(Value::from)
    }
}
