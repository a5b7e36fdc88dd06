//! A script's text: in the heap, in an image's file, or where the host has it. A precompiled script may have only a
//! *line table*, which is enough to turn an offset into a line and a column.

use core::ops::Range;

use crate::{Bytes, JsString, Realm, Result, Scope, Script, Vm};

/// A line table has a byte for each *event*: how many bytes of text it is after the one before, doubled, plus one if a
/// line starts there. Any other event is a byte that makes no UTF-16 code unit. This byte is no event, and only a
/// distance.
const FAR: u8 = 0xFE;

fn ends_line(text: &[u8], at: usize) -> bool {
    match text[at] {
        b'\n' => true,
        b'\r' => text.get(at + 1) != Some(&b'\n'),
        0xA8 | 0xA9 => text[..at].ends_with(&[0xE2, 0x80]),
        _ => false,
    }
}

/// The line table of some WTF-8 text.
pub fn line_table(text: &[u8]) -> impl Iterator<Item = u8> {
    let mut latest = 0;
    // The last byte of a character of four makes its second code unit.
    let makes_no_unit = |at: usize| text[at] & 0xC0 == 0x80 && (at < 3 || text[at - 3] < 0xF0);
    (0..text.len()).filter(move |&at| ends_line(text, at) || makes_no_unit(at)).flat_map(move |at| {
        let (distance, far) = (at + 1 - core::mem::replace(&mut latest, at + 1), usize::from(FAR / 2));
        let event = 2 * (distance % far) as u8 + u8::from(ends_line(text, at));
        core::iter::repeat_n(FAR, distance / far).chain([event])
    })
}

/// How many lines end before `offset`, and how many code units are before it on its own.
fn place_in_table(table: &[u8], offset: u32) -> (u32, u32) {
    let (mut at, mut lines, mut not_in_column) = (0, 0, 0);
    for &event in table {
        at += u32::from(event / 2);
        if at > offset {
            break;
        } else if event % 2 == 1 {
            (lines, not_in_column) = (lines + 1, at);
        } else if event != FAR {
            not_in_column += 1;
        }
    }
    (lines, offset - not_in_column)
}

/// As `place_in_table`, for the text itself.
fn place_in_text(text: &[u8], offset: u32) -> (u32, u32) {
    let before = &text[..text.len().min(offset as usize)];
    let (mut lines, mut start) = (0, 0);
    let mut count = |at: usize| {
        if ends_line(text, at) {
            (lines, start) = (lines + 1, start.max(at + 1));
        }
    };
    if crate::IS_COMPACT {
        (0..before.len()).for_each(count);
    } else {
        memchr::memchr3_iter(b'\r', 0xA8, 0xA9, before).for_each(&mut count);
        lines += memchr::memchr_iter(b'\n', before).count() as u32;
        start = start.max(memchr::memrchr(b'\n', before).map_or(0, |at| at + 1));
    }
    (lines, utf16_len(&before[start..]))
}

/// How many UTF-16 code units some WTF-8 text has.
pub fn utf16_len(text: &[u8]) -> u32 {
    text.iter().map(|&byte| u32::from(byte & 0xC0 != 0x80) + u32::from(byte >= 0xF0)).sum()
}

impl<'a> Script<'a> {
    /// A script whose text, or whose line table, is not copied.
    pub fn in_place(
        cx: &mut Scope<'a>,
        realm: Realm<'_>,
        name: JsString<'_>,
        text: &'static [u8],
        has_only_lines: bool,
    ) -> Result<Self> {
        let empty = Bytes::new(cx, 0)?;
        let script = Self::new(cx, realm, name, empty)?;
        script.set_text_in_place(cx, text.as_ptr());
        script.set_len_in_place(cx, text.len().try_into().unwrap_or(u32::MAX));
        script.set_has_only_lines(cx, has_only_lines);
        Ok(script)
    }

    /// Its text or its line table.
    pub(crate) fn stored_text(self, vm: &Vm) -> &[u8] {
        if self.text_in_place(vm).is_null() {
            return self.text_in_heap_or_file(vm);
        }
        // SAFETY: `in_place` took these from a slice that lives for ever.
        unsafe { core::slice::from_raw_parts(self.text_in_place(vm), self.len_in_place(vm) as usize) }
    }

    /// Its source, as WTF-8. It is empty if the script has only lines.
    pub fn text(self, vm: &Vm) -> &[u8] {
        if self.has_only_lines(vm) { &[] } else { self.stored_text(vm) }
    }

    /// A part of its text, as a string.
    pub fn excerpt<'s>(self, cx: &mut Scope<'s>, range: Range<u32>) -> Result<JsString<'s>> {
        // Text that is in the heap stays in place while it is rooted.
        cx.root(self.source(cx));
        let text = &self.text(cx.vm())[range.start as usize..range.end as usize];
        JsString::from_wtf8(cx, text)
    }

    /// The line and the column of an offset. Both count from one.
    pub(crate) fn line_and_column(self, vm: &Vm, offset: u32) -> (u32, u32) {
        let has_only_lines = self.has_only_lines(vm);
        let (lines, units) =
            if has_only_lines { place_in_table } else { place_in_text }(self.stored_text(vm), offset);
        let is_wrapped = self.text(vm).starts_with(Self::WRAPPER_MARK.as_bytes());
        ((lines + u32::from(!is_wrapped)).max(1), units + 1)
    }
}

#[test]
fn a_line_table_gives_the_places_that_its_text_does() {
    let long = "x".repeat(127 * 3);
    let text = alloc::format!("a\nbé€😀c\r\nd\re\u{2028}f\u{2029}\n\n{long}\n{}\n{long}é!", &long[1..]);
    let table: alloc::vec::Vec<u8> = line_table(text.as_bytes()).collect();
    for offset in text.char_indices().map(|(at, _)| at as u32) {
        assert_eq!(place_in_table(&table, offset), place_in_text(text.as_bytes(), offset), "at {offset}");
    }
}
