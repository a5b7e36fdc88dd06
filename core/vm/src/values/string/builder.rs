//! Builds a string piece by piece, in the collected heap and under the length limit.

use core::fmt;
use core::marker::PhantomData;
use core::ops::Range;

use super::{Chars, FlatString, JsString, StringFlags, copy_bytes};
use crate::heap::Handle;
use crate::{Local, Result, Scope, Throw, Vm};

/// A string under construction. It can be appended to from nested scopes.
pub struct StringBuilder<'s> {
    /// Keeps `buffer` alive.
    root: Local<'s>,
    buffer: JsString<'s>,
    len: u32,
    capacity: u32,
    is_wide: bool,
}

impl<'s> StringBuilder<'s> {
    pub fn new(cx: &mut Scope<'s>) -> Result<Self> {
        let buffer = JsString::empty();
        Ok(Self { root: cx.local(buffer)?, buffer, len: 0, capacity: 0, is_wide: false })
    }

    pub fn len(&self) -> u32 {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Drops everything after the first `len` units.
    pub fn truncate(&mut self, len: u32) {
        self.len = self.len.min(len);
    }

    /// Makes room for `additional` more units, which need two bytes each if `is_wide`.
    #[inline]
    pub fn reserve(&mut self, cx: &mut Scope<'_>, additional: u64, is_wide: bool) -> Result<()> {
        if additional > u64::from(self.capacity - self.len) || (is_wide && !self.is_wide) {
            self.grow(cx, additional, is_wide)?;
        }
        Ok(())
    }

    #[cold]
    fn grow(&mut self, cx: &mut Scope<'_>, additional: u64, is_wide: bool) -> Result<()> {
        let cx = &mut cx.nested();
        let needed = JsString::check_len(cx, additional.saturating_add(self.len.into()))?;
        let least = if cx.cells.blocks().is_tiny() { 16 } else { 32 };
        let capacity = needed.max(self.len * 2).clamp(least, JsString::MAX_LEN);
        cx.charge_bulk(capacity as usize)?;
        let buffer = JsString::new_buffer(cx, capacity, self.is_wide || is_wide)?;
        if self.len > 0 {
            self.buffer.set_len(cx, self.len);
            self.buffer.copy_into(cx, buffer, 0);
        }
        self.root.set(cx, buffer);
        // SAFETY: `root` keeps it alive for as long as it is `self.buffer`.
        self.buffer = unsafe { JsString::from_offset(buffer.offset()) };
        (self.capacity, self.is_wide) = (capacity, buffer.is_wide(cx));
        Ok(())
    }

    /// Appends units from outside the heap.
    #[inline]
    pub fn push_chars(&mut self, cx: &mut Scope<'_>, chars: Chars<'_>) -> Result<()> {
        self.reserve(cx, chars.len() as u64, !self.is_wide && !chars.fits_latin1())?;
        self.buffer.write(cx, self.len, chars);
        self.len += chars.len() as u32;
        Ok(())
    }

    #[inline]
    pub fn push_unit(&mut self, cx: &mut Scope<'_>, unit: u16) -> Result<()> {
        self.reserve(cx, 1, unit > 0xFF)?;
        let place = cx.pointer(self.buffer.data(cx) + (self.len << u32::from(self.is_wide)));
        // SAFETY: the buffer has room for one more unit of its own width, and no value covers it yet.
        unsafe { if self.is_wide { place.cast::<u16>().write(unit) } else { place.write(unit as u8) } }
        self.len += 1;
        Ok(())
    }

    pub fn push_code_point(&mut self, cx: &mut Scope<'_>, code_point: u32) -> Result<()> {
        match char::from_u32(code_point) {
            Some(character @ '\u{10000}'..) => {
                self.push_chars(cx, Chars::Utf16(character.encode_utf16(&mut [0; 2])))
            }
            _ => self.push_unit(cx, code_point as u16),
        }
    }

    pub fn push_str(&mut self, cx: &mut Scope<'_>, text: &str) -> Result<()> {
        if text.is_ascii() {
            return self.push_chars(cx, Chars::Latin1(text.as_bytes()));
        }
        text.chars().try_for_each(|character| self.push_code_point(cx, character.into()))
    }

    /// Appends formatted text.
    pub fn push_fmt(&mut self, cx: &mut Scope<'_>, text: fmt::Arguments<'_>) -> Result<()> {
        struct Writer<'w, 's, 'c>(&'w mut StringBuilder<'s>, &'w mut Scope<'c>, Option<Throw>);
        impl fmt::Write for Writer<'_, '_, '_> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                self.2 = self.0.push_str(self.1, text).err();
                if self.2.is_some() { Err(fmt::Error) } else { Ok(()) }
            }
        }
        let mut writer = Writer(self, cx, None);
        let _ = fmt::write(&mut writer, text);
        writer.2.map_or(Ok(()), Err)
    }

    #[inline]
    pub fn push_string(&mut self, cx: &mut Scope<'_>, string: JsString<'_>) -> Result<()> {
        self.reserve(cx, string.len(cx).into(), string.is_wide(cx))?;
        match string.try_chars(cx).filter(|_| !crate::IS_COMPACT) {
            Some(chars) => self.buffer.write(cx, self.len, chars),
            None => string.copy_into(cx, self.buffer, self.len),
        }
        self.len += string.len(cx);
        Ok(())
    }

    /// Appends the units of `string` in `range`.
    #[inline]
    pub fn push_slice(
        &mut self,
        cx: &mut Scope<'_>,
        string: FlatString<'_>,
        range: Range<u32>,
    ) -> Result<()> {
        let span = range.start as usize..range.end as usize;
        let needs_widening = !self.is_wide
            && string.string().is_wide(cx)
            && !string.chars(cx).slice(span.clone()).fits_latin1();
        self.reserve(cx, span.len() as u64, needs_widening)?;
        self.buffer.write(cx, self.len, string.chars(cx).slice(span));
        self.len += range.len() as u32;
        Ok(())
    }

    /// Lends `write` the room that is left, for a run of small pieces.
    #[inline(always)]
    pub fn fill_room<T>(&mut self, vm: &Vm, write: impl FnOnce(&mut Room<'_>) -> T) -> T {
        let (start, is_wide) = (vm.pointer(self.buffer.data(vm)), self.is_wide);
        let mut room = Room {
            start,
            len: self.len as usize,
            capacity: self.capacity as usize,
            is_wide,
            vm: PhantomData,
        };
        let result = write(&mut room);
        self.len = room.len as u32;
        result
    }

    pub fn finish<'r>(self, cx: &mut Scope<'r>) -> Result<JsString<'r>> {
        if self.len == 0 {
            return Ok(JsString::empty());
        }
        self.buffer.set_len(cx, self.len);
        self.buffer.set_flags(cx, StringFlags::empty());
        self.buffer.set_hash_field(cx, 0);
        if self.len == 1 {
            return JsString::from_unit(cx, FlatString(self.buffer).chars(cx).at(0));
        }
        Ok(cx.root(self.buffer))
    }
}

/// A [`StringBuilder`] that cannot grow.
pub struct Room<'v> {
    start: *mut u8,
    len: usize,
    capacity: usize,
    is_wide: bool,
    vm: PhantomData<&'v Vm>,
}

impl Room<'_> {
    /// How many units the builder has.
    #[inline(always)]
    pub fn position(&self) -> u32 {
        self.len as u32
    }

    /// Drops everything after `position`.
    #[inline(always)]
    pub fn go_back_to(&mut self, position: u32) {
        self.len = self.len.min(position as usize);
    }

    /// Appends Latin-1 units, if they fit.
    #[inline(always)]
    pub fn push(&mut self, units: &[u8]) -> Option<()> {
        self.push_between([], units, [])
    }

    /// As `push`, with a few more on each side.
    #[inline(always)]
    pub fn push_between<const BEFORE: usize, const AFTER: usize>(
        &mut self,
        before: [u8; BEFORE],
        units: &[u8],
        after: [u8; AFTER],
    ) -> Option<()> {
        let Self { start, len, capacity, is_wide, .. } = *self;
        let end = Some(len + BEFORE + units.len() + AFTER).filter(|&end| end <= capacity)?;
        // SAFETY: the buffer has room for them, and no value covers that part of it yet.
        unsafe {
            if is_wide {
                let next = start.cast::<u16>().add(len);
                let all = before.iter().chain(units).chain(&after);
                all.enumerate().for_each(|(index, &unit)| next.add(index).write(unit.into()));
            } else {
                start.add(len).cast::<[u8; BEFORE]>().write(before);
                copy_bytes(units, start.add(len + BEFORE));
                start.add(end - AFTER).cast::<[u8; AFTER]>().write(after);
            }
        }
        self.len = end;
        Some(())
    }
}
