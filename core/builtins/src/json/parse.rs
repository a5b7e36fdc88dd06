//! Builds values from JSON text, by recursive descent.
//!
//! An object's members wait on a stack until it ends, so that it is made at its final size. Documents
//! repeat their layouts, so the parser guesses each object's shape from its depth and first key. While
//! the guess holds, keys are compared but not hashed, and the object takes the shape in one step.

use core::ops::Range;

use ferrite_js_vm::{
    Capacity, Chars, Class, FlatString, Intrinsic, JsString, List, Object, PropertyKey, Result, Scope, Shape,
    StringBuilder, Throw, Value, Vector, Vm, syntax_error,
};

use super::end_of_plain_text;
use super::lexer::{self, Scanned, Unexpected};
use super::revive::ParseRecord;

const GUESS_COUNT: u32 = 32;
/// Shorter text has too few objects for guessing to pay.
const MIN_LEN_FOR_GUESSES: u32 = 200;
/// An object with more members is taken for a map, whose layout will not come again.
const MAX_SHAPED_MEMBERS: u32 = 64;

struct Parser<'p> {
    text: FlatString<'p>,
    position: u32,
    depth: u32,
    /// The keys and values, in turn, of the objects that have begun and not ended.
    members: Vector<'p>,
    guesses: Option<List<'p>>,
}

/// ParseJSON.
pub fn parse_text<'s>(cx: &mut Scope<'s>, text: FlatString<'_>) -> Result<Value<'s>> {
    parse_recording(cx, text, None)
}

/// As [`parse_text`], and fills `record` with where each value came from.
pub(super) fn parse_recording<'s>(
    cx: &mut Scope<'s>,
    text: FlatString<'_>,
    record: Option<ParseRecord<'_>>,
) -> Result<Value<'s>> {
    cx.charge(text.len(cx) / 8)?;
    let is_long = !ferrite_js_vm::IS_COMPACT && text.len(cx) >= MIN_LEN_FOR_GUESSES;
    let guesses = is_long.then(|| List::new(cx, GUESS_COUNT, Value::UNDEFINED)).transpose()?;
    let mut parser = Parser { text, position: 0, depth: 0, members: Vector::with_capacity(cx, 15)?, guesses };
    let value = parser.value(cx, record)?;
    if parser.peek(cx).is_some() { Err(parser.unexpected(cx, parser.position)) } else { Ok(value) }
}

impl<'p> Parser<'p> {
    fn guesses(&self) -> Option<List<'p>> {
        self.guesses.filter(|_| !ferrite_js_vm::IS_COMPACT)
    }

    /// Skips white space, and gives the unit after it; 0xFF stands for any wide one.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn peek(&mut self, vm: &Vm) -> Option<u8> {
        let chars = self.text.chars(vm);
        loop {
            match chars.get(self.position as usize)?.min(0xFF) as u8 {
                b' ' | b'\n' | b'\r' | b'\t' => self.position += 1,
                byte => return Some(byte),
            }
        }
    }

    /// Steps past `punctuator`, if it comes next.
    #[inline]
    fn take(&mut self, vm: &Vm, punctuator: u8) -> bool {
        let is_next = self.peek(vm) == Some(punctuator);
        self.position += u32::from(is_next);
        is_next
    }

    #[inline]
    fn expect(&mut self, cx: &mut Scope<'_>, punctuator: u8) -> Result<()> {
        if self.take(cx, punctuator) { Ok(()) } else { Err(self.unexpected(cx, self.position)) }
    }

    /// Steps past the token that `read` finds here.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn scan<T>(&mut self, cx: &mut Scope<'_>, read: fn(Chars<'_>, usize) -> Scanned<T>) -> Result<T> {
        let scanned = read(self.text.chars(cx), self.position as usize);
        let (token, end) = scanned.map_err(|Unexpected(index)| self.unexpected(cx, index as u32))?;
        self.position = end as u32;
        Ok(token)
    }

    #[cold]
    fn unexpected(&self, cx: &mut Scope<'_>, index: u32) -> Throw {
        let (chars, index) = (self.text.chars(cx), index as usize);
        if index == chars.len() {
            return syntax_error!(cx, "unexpected end of JSON text");
        }
        let is_newline = |unit: u16| unit == b'\n'.into();
        let line = 1 + chars.slice(0..index).units().filter(|&unit| is_newline(unit)).count();
        let column = 1 + chars.slice(0..index).units().rev().take_while(|&unit| !is_newline(unit)).count();
        let place = format_args!("in JSON at position {index} (line {line}, column {column})");
        match chars.code_point_at(index) {
            0xFEFF => syntax_error!(cx, "unexpected byte order mark {place}"),
            visible @ 0x21..0x7F => syntax_error!(cx, "unexpected '{}' {place}", char::from(visible as u8)),
            other => syntax_error!(cx, "unexpected U+{other:04X} {place}"),
        }
    }

    fn value<'s>(&mut self, cx: &mut Scope<'s>, record: Option<ParseRecord<'_>>) -> Result<Value<'s>> {
        let (first, start) = (self.peek(cx), self.position);
        let value = match first {
            Some(opener @ (b'[' | b'{')) => {
                cx.check_depth()?;
                self.position += 1;
                self.depth += 1;
                let container =
                    if opener == b'[' { self.array(cx, record) } else { self.object(cx, record) }?;
                self.depth -= 1;
                container.into()
            }
            _ => self.primitive(cx, first)?,
        };
        if let Some(record) = record {
            record.finish(cx, value, start..self.position);
        }
        Ok(value)
    }

    /// On a small stack, this and `key` keep their variables out of the frames that recurse.
    #[cfg_attr(feature = "compact", inline(never))]
    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn primitive<'s>(&mut self, cx: &mut Scope<'s>, first: Option<u8>) -> Result<Value<'s>> {
        if first != Some(b'"') {
            return self.scan(cx, lexer::constant);
        }
        self.position += 1;
        let (start, has_escapes) = (self.position, self.scan(cx, lexer::string)?);
        Ok(self.string(cx, start..self.position - 1, has_escapes)?.into())
    }

    /// It is a copy, so that it does not keep the whole text alive.
    fn string<'s>(&self, cx: &mut Scope<'s>, content: Range<u32>, has_escapes: bool) -> Result<JsString<'s>> {
        if !has_escapes {
            return self.text.copy_of(cx, content);
        }
        let (mut string, mut index) = (StringBuilder::new(cx)?, content.start);
        string.reserve(cx, content.len() as u64, false)?;
        while index < content.end {
            cx.charge(1)?;
            let chars = self.text.chars(cx);
            if chars.at(index as usize) == b'\\'.into() {
                let escaped = lexer::escape(chars, index as usize);
                let (unit, end) = escaped.map_err(|_| self.unexpected(cx, index))?;
                string.push_unit(cx, unit)?;
                index = end as u32;
            } else {
                let end = end_of_plain_text(chars, index as usize + 1) as u32;
                string.push_slice(cx, self.text, index..end)?;
                index = end;
            }
        }
        string.finish(cx)
    }

    #[inline(never)]
    fn array<'s>(&mut self, cx: &mut Scope<'s>, record: Option<ParseRecord<'_>>) -> Result<Object<'s>> {
        let array = Object::new_array(cx, 0)?;
        while !self.take(cx, b']') {
            let (index, cx) = (array.dense_len(cx), &mut cx.turn()?);
            if index > 0 {
                self.expect(cx, b',')?;
            }
            let child =
                record.map(|record| record.add_child(cx, PropertyKey::from_index(index))).transpose()?;
            let element = self.value(cx, child)?;
            array.push_dense(cx, element)?;
        }
        Ok(array)
    }

    /// Reads a key, which is likely to be `expected`.
    #[cfg_attr(feature = "compact", inline(never))]
    #[cfg_attr(not(feature = "compact"), inline)]
    fn key<'s>(&mut self, cx: &mut Scope<'s>, expected: Option<PropertyKey<'s>>) -> Result<PropertyKey<'s>> {
        self.expect(cx, b'"')?;
        let (start, has_escapes) = (self.position, self.scan(cx, lexer::string)?);
        let end = self.position - 1;
        let make_key = |cx: &mut Scope<'s>| {
            let name = self.string(cx, start..end, has_escapes)?;
            PropertyKey::from_string(cx, name)
        };
        if has_escapes {
            return make_key(cx);
        }
        let spelling = self.text.chars(cx).slice(start as usize..end as usize);
        let is_spelled =
            |key: &PropertyKey<'_>| key.as_string().and_then(|name| name.try_chars(cx)) == Some(spelling);
        if let Some(key) = expected.filter(is_spelled) {
            return Ok(key);
        }
        match cx.root(JsString::find_atom(cx, spelling)) {
            Some(atom) => PropertyKey::from_string(cx, atom),
            None => cx.without_fuel(make_key),
        }
    }

    /// Where the guess for the object that begins here is kept. The depth and the first units choose it.
    fn guess_index(&self, vm: &Vm) -> u32 {
        let opening =
            self.text.chars(vm).slice(self.position as usize..self.text.len(vm) as usize).units().take(4);
        opening.fold(self.depth, |hash, unit| hash.wrapping_mul(5).wrapping_add(unit.into())) % GUESS_COUNT
    }

    #[inline(never)]
    fn object<'s>(&mut self, cx: &mut Scope<'s>, record: Option<ParseRecord<'_>>) -> Result<Object<'s>> {
        if self.take(cx, b'}') {
            return Object::plain(cx);
        }
        let (base, guess_index, mut count) = (self.members.len(cx), self.guess_index(cx), 0);
        let mut guess = self.guesses().and_then(|guesses| guesses.get(cx, guess_index).as_cell::<Shape>(cx));
        while count == 0 || self.take(cx, b',') {
            let cx = &mut cx.turn()?;
            let expected = guess.and_then(|shape| shape.keyed_entry(cx, count)).map(|(key, _)| cx.root(key));
            let key = self.key(cx, expected)?;
            guess = guess.filter(|_| expected == Some(key));
            self.expect(cx, b':')?;
            let child = record.map(|record| record.add_child(cx, key)).transpose()?;
            let value = self.value(cx, child)?;
            self.members.push(cx, key.to_raw_value())?;
            self.members.push(cx, value)?;
            count += 1;
        }
        self.expect(cx, b'}')?;
        let object = match guess.filter(|shape| shape.len(cx) == count) {
            Some(shape) => {
                let object = Object::with_shape(cx, shape)?;
                (0..count)
                    .for_each(|slot| object.set_slot(cx, slot, self.members.peek(cx, base + 2 * slot + 1)));
                object
            }
            None => self.object_of_new_layout(cx, base, count, guess_index)?,
        };
        self.members.truncate(cx, base);
        Ok(object)
    }

    #[inline(never)]
    fn object_of_new_layout<'s>(
        &self,
        cx: &mut Scope<'s>,
        base: u32,
        count: u32,
        guess_index: u32,
    ) -> Result<Object<'s>> {
        // A smaller object shares its shapes with literals, unless there is no room for spare slots.
        let fewest = if cx.cells().blocks().is_tiny() { 1 } else { 5 };
        let object = if (fewest..=MAX_SHAPED_MEMBERS).contains(&count) {
            let prototype = cx.intrinsic(Intrinsic::ObjectPrototype)?;
            let shape =
                Shape::initial(cx, Class::Ordinary, Some(prototype), 0, Capacity::Fixed(count as u8))?;
            Object::with_shape(cx, shape)?
        } else {
            Object::plain(cx)?
        };
        if count > MAX_SHAPED_MEMBERS {
            object.become_dictionary(cx)?;
        }
        for member in 0..count {
            let cx = &mut cx.turn()?;
            let (key, value) =
                (self.members.key(cx, base + 2 * member), self.members.get(cx, base + 2 * member + 1));
            object.create(cx, key, value)?;
        }
        let shape = object.shape(cx);
        let is_repeatable = shape.len(cx) == count && count <= object.slot_count(cx).into();
        if let Some(guesses) = self.guesses().filter(|_| is_repeatable) {
            guesses.set(cx, guess_index, shape);
        }
        Ok(object)
    }
}
