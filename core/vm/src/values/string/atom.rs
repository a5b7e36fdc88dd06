//! Atoms: the one direct string for each text that is used as a property key. The table is weak, so
//! the collector decides whether a lookup misses: a miss takes no fuel, and gives an atom like a hit's.

use super::{Chars, FlatString, JsString, StringFlags};
use crate::heap::{Handle, RawCell, WeakList};
use crate::values::hash::hash_units;
use crate::{List, Result, Root, Scope, Vm};

const CACHED_LITERALS: u32 = 32;

impl Chars<'_> {
    fn hash(self, vm: &Vm) -> u32 {
        match self {
            Self::Latin1(units) => hash_units(vm.hash_seed, units),
            Self::Utf16(units) => hash_units(vm.hash_seed, units),
        }
    }
}

impl FlatString<'_> {
    #[inline]
    pub(crate) fn hash(self, vm: &Vm) -> u32 {
        let string = self.0.known_atom(vm).unwrap_or(self.0);
        if string.hash_field(vm) == 0 {
            vm.spend_later(string.len(vm) / 16);
            string.set_hash_field(vm, self.chars(vm).hash(vm));
        }
        string.hash_field(vm)
    }
}

fn find_atom<'h>(vm: &'h Vm, chars: Chars<'_>, hash: u32) -> Option<JsString<'h>> {
    let table: WeakList = vm.root_value(Root::Atoms).as_cell(vm)?;
    let matches = |atom: JsString<'_>| atom.hash_field(vm) == hash && atom.try_chars(vm) == Some(chars);
    table.find(vm, hash, |item| item.downcast(vm).is_some_and(matches))?.downcast(vm)
}

impl<'a> JsString<'a> {
    /// This string's atom, if no lookup is needed to find it.
    #[inline(always)]
    pub fn known_atom(self, vm: &Vm) -> Option<JsString<'a>> {
        let flags = self.flags(vm);
        if flags.contains(StringFlags::ATOM) {
            return Some(self);
        }
        // SAFETY: a string keeps its atom alive, and a pinned one keeps it in place.
        flags.contains(StringFlags::FORWARDED).then(|| unsafe { JsString::from_offset(self.hash_field(vm)) })
    }

    pub(crate) fn atom_hash(self, vm: &Vm) -> u32 {
        self.hash_field(vm)
    }

    /// The atom with this string's text.
    pub fn intern(self, cx: &mut Scope<'_>) -> Result<JsString<'a>> {
        if let Some(atom) = self.known_atom(cx) {
            return Ok(atom);
        }
        let cx = &mut cx.nested();
        let flat = self.flatten(cx)?;
        let hash = flat.hash(cx);
        let atom = match cx.root(find_atom(cx, flat.chars(cx), hash)) {
            Some(atom) => atom,
            None => {
                let is_wide = !flat.chars(cx).fits_latin1();
                if !self.flags(cx).contains(StringFlags::INDIRECT) && self.is_wide(cx) == is_wide {
                    return self.add_to_atoms(cx);
                }
                let copy = cx.without_fuel(|cx| JsString::blank(cx, self.len(cx), is_wide))?;
                copy.write(cx, 0, flat.chars(cx));
                copy.set_hash_field(cx, hash);
                copy.add_to_atoms(cx)?
            }
        };
        self.set_flags(cx, self.flags(cx) | StringFlags::FORWARDED);
        self.set_hash_field(cx, atom.offset());
        cx.barrier(self);
        Ok(self.known_atom(cx).unwrap_or(self))
    }

    /// The atom for UTF-8 text; it allocates nothing if there is one already.
    pub fn atom(cx: &mut Scope<'a>, text: &[u8]) -> Result<Self> {
        if text.is_ascii() {
            Self::atom_from_chars(cx, Chars::Latin1(text))
        } else {
            Self::from_wtf8(cx, text)?.intern(cx)
        }
    }

    /// As `atom`, for a text of the library's own that is asked for again and again.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn literal(cx: &mut Scope<'a>, text: &'static str) -> Result<Self> {
        let bytes = text.as_bytes();
        let index = (bytes.len() as u32 + 3 * u32::from(bytes[bytes.len() * 2 / 3])) % CACHED_LITERALS;
        let cache = cx.root_value(Root::Literals).as_cell::<List>(cx).filter(|_| !crate::IS_COMPACT);
        let is_same = |atom: &JsString<'_>| atom.try_chars(cx).is_some_and(|chars| chars.is(text));
        let cached = cache.and_then(|cache| cache.peek(cx, index).as_string()).filter(is_same);
        cx.root(cached).map_or_else(|| Self::add_literal(cx, bytes, index), Ok)
    }

    #[cold]
    fn add_literal(cx: &mut Scope<'a>, text: &[u8], index: u32) -> Result<Self> {
        let atom = Self::atom(cx, text)?;
        if cx.has_room_for_caches() {
            cx.root_list(Root::Literals, CACHED_LITERALS)?.set(cx, index, atom);
        }
        Ok(atom)
    }

    pub fn atom_from_chars(cx: &mut Scope<'a>, chars: Chars<'_>) -> Result<Self> {
        match Self::find_atom(cx, chars) {
            Some(atom) => Ok(cx.root(atom)),
            None => cx.without_fuel(|cx| Self::from_chars(cx, chars)?.intern(cx)),
        }
    }

    /// The atom with these units, if there is one.
    pub fn find_atom<'h>(vm: &'h Vm, chars: Chars<'_>) -> Option<JsString<'h>> {
        find_atom(vm, chars, chars.hash(vm))
    }

    /// Marks a permanent string as an atom, and gives its hash for the table.
    #[inline]
    pub(crate) fn become_atom(self, vm: &Vm) -> u32 {
        self.set_flags(vm, StringFlags::ATOM);
        FlatString(self).hash(vm)
    }

    /// Makes this direct string the atom for its text, which has none.
    pub(crate) fn add_to_atoms(self, cx: &mut Scope<'_>) -> Result<Self> {
        let cx = &mut cx.nested();
        FlatString(self).hash(cx);
        let table = cx.root(cx.root_value(Root::Atoms).as_cell::<WeakList>(cx));
        let table = WeakList::insert(table, cx, RawCell::of(self))?;
        cx.set_root_value(Root::Atoms, table.into());
        self.set_flags(cx, StringFlags::ATOM);
        Ok(self)
    }
}
