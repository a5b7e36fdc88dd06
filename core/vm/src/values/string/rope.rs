//! Concatenation, and flattening the ropes that it makes.
//!
//! A rope whose leftmost leaf ends where its buffer's contents end is flattened by appending to that
//! buffer, so a loop that appends to a string and reads it stays linear.

use super::{Chars, JsString, MIN_INDIRECT_LEN, StringFlags};
use crate::{Handle, Result, Scope, Vm};

/// A line that is built a character at a time would take 48 bytes for each as a rope, which a tiny arena cannot spare.
const MIN_TINY_ROPE_LEN: u32 = 256;

impl JsString<'_> {
    #[inline]
    pub fn concat<'s>(self, cx: &mut Scope<'s>, right: JsString<'_>) -> Result<JsString<'s>> {
        let (left_len, right_len) = (self.len(cx), right.len(cx));
        if left_len == 0 || right_len == 0 {
            return Ok(if left_len == 0 { cx.root(right) } else { cx.root(self) });
        }
        let len = JsString::check_len(cx, u64::from(left_len) + u64::from(right_len))?;
        let is_wide = self.is_wide(cx) || right.is_wide(cx);
        if len < MIN_INDIRECT_LEN || (len < MIN_TINY_ROPE_LEN && cx.cells.blocks().is_tiny()) {
            let joined = JsString::blank(cx, len, is_wide)?;
            for (part, at) in [(self, 0), (right, left_len)] {
                match part.try_chars(cx) {
                    Some(chars) => joined.write(cx, at, chars),
                    None => part.copy_into(cx, joined, at),
                }
            }
            return Ok(joined);
        }
        JsString::indirect(cx, (len, is_wide), 0, self, Some(right))
    }

    /// The concatenation of `parts`, in one piece unless it is long.
    #[inline]
    pub fn join<'s, 'p>(
        cx: &mut Scope<'s>,
        mut parts: impl Iterator<Item = JsString<'p>> + Clone,
    ) -> Result<JsString<'s>> {
        /// Longer parts are worth sharing, as ropes.
        const LONGEST_COPY: u64 = 256;
        let measure =
            |(len, is_wide), part: JsString<'_>| (len + u64::from(part.len(cx)), is_wide | part.is_wide(cx));
        let (len, is_wide) = parts.clone().fold((0, false), measure);
        if !(2..=LONGEST_COPY).contains(&len) {
            return parts.try_fold(JsString::empty(), |whole, part| whole.concat(cx, part));
        }
        let (joined, mut at) = (JsString::blank(cx, len as u32, is_wide)?, 0);
        for part in parts {
            assert!(u64::from(at) + u64::from(part.len(cx)) <= len);
            match part.try_chars(cx) {
                Some(chars) => joined.write(cx, at, chars),
                None => part.copy_into(cx, joined, at),
            }
            at += part.len(cx);
        }
        Ok(joined)
    }

    /// As `concat`, if that takes no more than a bump.
    #[inline(always)]
    pub fn try_concat<'h>(self, vm: &'h Vm, right: JsString<'_>) -> Option<JsString<'h>> {
        let (left_len, right_len) = (self.len(vm), right.len(vm));
        let len = left_len + right_len;
        if left_len == 0 || right_len == 0 {
            // SAFETY: nothing is collected while `vm` is borrowed.
            return Some(unsafe {
                JsString::from_offset(if left_len == 0 { right.offset() } else { self.offset() })
            });
        } else if len > Self::MAX_LEN {
            return None;
        } else if len < MIN_INDIRECT_LEN {
            return self.try_copy_both(vm, right);
        }
        let header = Self::header_word(len, self.is_wide(vm) | right.is_wide(vm), StringFlags::INDIRECT);
        let offset = vm.try_allocate(header, Self::INDIRECT_SIZE)?;
        // SAFETY: the cell is new and filled at once, and nothing is collected while `vm` is borrowed.
        unsafe {
            vm.store(offset + Self::DATA, [0, 0, self.offset(), right.offset()]);
            Some(JsString::from_offset(offset))
        }
    }

    #[inline(never)]
    fn try_copy_both<'h>(self, vm: &'h Vm, right: JsString<'_>) -> Option<JsString<'h>> {
        let (Chars::Latin1(left), Chars::Latin1(right)) = self.try_chars(vm).zip(right.try_chars(vm))? else {
            return None;
        };
        Self::try_from_latin1(vm, (left.len() + right.len()) as u32, &[left, right])
    }

    /// A rope's two parts.
    fn halves(self, vm: &Vm) -> Option<(JsString<'_>, JsString<'_>)> {
        if self.data(vm) != 0 {
            return None;
        }
        Some((self.left(vm), self.right(vm)?))
    }

    /// Recurses only into the shorter half, so the depth is at most the logarithm of the length.
    pub(super) fn copy_into(self, vm: &Vm, target: JsString<'_>, mut at: u32) {
        let mut string = self;
        while let Some((left, right)) = string.halves(vm) {
            // Appending makes a long chain down the left, which this follows without waiting for a comparison.
            if let Some(chars) = right.try_chars(vm).filter(|_| !crate::IS_COMPACT) {
                target.write(vm, at + string.len(vm) - chars.len() as u32, chars);
                string = left;
                continue;
            }
            let (left_len, is_left_shorter) = (left.len(vm), left.len(vm) < right.len(vm));
            let (shorter, place) = if is_left_shorter { (left, at) } else { (right, at + left_len) };
            match shorter.try_chars(vm).filter(|_| !crate::IS_COMPACT) {
                Some(chars) => target.write(vm, place, chars),
                None => shorter.copy_into(vm, target, place),
            }
            (string, at) = if is_left_shorter { (right, at + left_len) } else { (left, at) };
        }
        if let Some(chars) = string.try_chars(vm) {
            target.write(vm, at, chars);
        }
    }

    /// An empty buffer with room for `capacity` units.
    pub(super) fn new_buffer<'s>(cx: &mut Scope<'s>, capacity: u32, is_wide: bool) -> Result<JsString<'s>> {
        let buffer = JsString::blank(cx, capacity, is_wide)?;
        buffer.set_flags(cx, StringFlags::BUFFER);
        buffer.set_hash_field(cx, capacity);
        buffer.set_len(cx, 0);
        Ok(buffer)
    }

    /// The buffer that this flat string is the whole contents of.
    fn appendable_buffer(self, vm: &Vm) -> Option<JsString<'_>> {
        let owner = self.owner(vm)?;
        let is_whole = owner.data(vm) == self.data(vm) && owner.len(vm) == self.len(vm);
        (owner.flags(vm).contains(StringFlags::BUFFER) && is_whole).then_some(owner)
    }

    #[cold]
    pub(super) fn flatten_rope(self, cx: &mut Scope<'_>) -> Result<()> {
        let cx = &mut cx.nested();
        let (len, is_wide) = (self.len(cx), self.is_wide(cx));
        let mut first = self;
        while let Some((left, _)) = first.halves(cx) {
            first = left;
        }
        let (first_len, previous) = (first.len(cx), cx.root(first.appendable_buffer(cx)));
        let buffer = match previous {
            Some(buffer) if buffer.hash_field(cx) >= len && buffer.is_wide(cx) == is_wide => {
                cx.charge_bulk((len - first_len) as usize)?;
                let mut rest = self;
                while let Some((left, right)) = rest.halves(cx) {
                    right.copy_into(cx, buffer, left.len(cx));
                    rest = left;
                }
                buffer
            }
            _ => {
                cx.charge_bulk(len as usize)?;
                let is_growing = previous.is_some() && first_len > len / 2;
                let buffer = JsString::new_buffer(cx, if is_growing { len + len / 2 } else { len }, is_wide)?;
                self.copy_into(cx, buffer, 0);
                buffer
            }
        };
        buffer.set_len(cx, len);
        self.set_data(cx, buffer.data(cx));
        self.set_left(cx, buffer);
        self.set_right(cx, None);
        Ok(())
    }
}
