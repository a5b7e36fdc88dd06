//! Builds values from JSON text, by recursive descent.
//!
//! An object's members wait on a stack until it ends, so that it is made at its final size. Documents
//! repeat their layouts, so the parser guesses each object's shape from its depth and first key. While
//! the guess holds, keys are compared but not hashed, and the object takes the shape in one step.

use core::ops::Range;

use ferrite_js_vm::{
    Capacity, Class, FlatString, Intrinsic, JsString, List, Object, PropertyKey, Result, Scope, Shape,
    StringBuilder, Throw, Value, Vector, syntax_error,
};

use super::end_of_plain_text;
use super::lexer::{self, Token, TokenKind, Unexpected};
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
    let is_long = text.len(cx) >= MIN_LEN_FOR_GUESSES;
    let guesses = is_long.then(|| List::new(cx, GUESS_COUNT, Value::UNDEFINED)).transpose()?;
    let mut parser = Parser { text, position: 0, depth: 0, members: Vector::with_capacity(cx, 15)?, guesses };
    let first = parser.next(cx)?;
    let value = parser.value(cx, first, record)?;
    parser.expect(cx, TokenKind::End)?;
    Ok(value)
}

impl Parser<'_> {
    fn next(&mut self, cx: &mut Scope<'_>) -> Result<Token> {
        match lexer::next_token(self.text.chars(cx), self.position as usize) {
            Ok(token) => {
                cx.spend_later((token.end - self.position) / 8);
                self.position = token.end;
                Ok(token)
            }
            Err(Unexpected(index)) => Err(self.unexpected(cx, index as u32)),
        }
    }

    fn expect(&mut self, cx: &mut Scope<'_>, kind: TokenKind) -> Result<()> {
        let token = self.next(cx)?;
        if token.kind == kind { Ok(()) } else { Err(self.unexpected(cx, token.start)) }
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

    /// The first token of the next item in an array or object, or `None` at its `closer`.
    #[inline]
    fn next_item(&mut self, cx: &mut Scope<'_>, is_first: bool, closer: u8) -> Result<Option<Token>> {
        let token = self.next(cx)?;
        match token.kind {
            TokenKind::Punctuator(byte) if byte == closer => Ok(None),
            _ if is_first => Ok(Some(token)),
            TokenKind::Punctuator(b',') => self.next(cx).map(Some),
            _ => Err(self.unexpected(cx, token.start)),
        }
    }

    fn value<'s>(
        &mut self,
        cx: &mut Scope<'s>,
        token: Token,
        record: Option<ParseRecord<'_>>,
    ) -> Result<Value<'s>> {
        let value = match token.kind {
            TokenKind::Constant(value) => value,
            TokenKind::String { has_escapes } => {
                self.string(cx, token.start + 1..token.end - 1, has_escapes)?.into()
            }
            TokenKind::Punctuator(opener @ (b'[' | b'{')) => {
                cx.check_depth()?;
                self.depth += 1;
                let container =
                    if opener == b'[' { self.array(cx, record) } else { self.object(cx, record) }?;
                self.depth -= 1;
                container.into()
            }
            _ => return Err(self.unexpected(cx, token.start)),
        };
        if let Some(record) = record {
            record.finish(cx, value, token.start..self.position);
        }
        Ok(value)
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

    fn array<'s>(&mut self, cx: &mut Scope<'s>, record: Option<ParseRecord<'_>>) -> Result<Object<'s>> {
        let array = Object::new_array(cx, 0)?;
        loop {
            let (index, cx) = (array.dense_len(cx), &mut cx.turn()?);
            let Some(token) = self.next_item(cx, index == 0, b']')? else { return Ok(array) };
            let child =
                record.map(|record| record.add_child(cx, PropertyKey::from_index(index))).transpose()?;
            let element = self.value(cx, token, child)?;
            array.push_dense(cx, element)?;
        }
    }

    /// The key that `token` spells, which is likely to be `expected`.
    fn key<'s>(
        &self,
        cx: &mut Scope<'s>,
        token: Token,
        expected: Option<PropertyKey<'s>>,
    ) -> Result<PropertyKey<'s>> {
        let TokenKind::String { has_escapes } = token.kind else {
            return Err(self.unexpected(cx, token.start));
        };
        let content = token.start + 1..token.end - 1;
        let mut atom = None;
        if !has_escapes {
            let spelling = self.text.chars(cx).slice(content.start as usize..content.end as usize);
            let is_spelled =
                |key: &PropertyKey<'_>| key.as_string().and_then(|name| name.try_chars(cx)) == Some(spelling);
            if let Some(key) = expected.filter(is_spelled) {
                return Ok(key);
            }
            atom = cx.root(JsString::find_atom(cx, spelling));
        }
        let name = atom.map_or_else(|| self.string(cx, content, has_escapes), Ok)?;
        PropertyKey::from_string(cx, name)
    }

    fn object<'s>(&mut self, cx: &mut Scope<'s>, record: Option<ParseRecord<'_>>) -> Result<Object<'s>> {
        let (base, guess) = (self.members.len(cx), cx.local(Value::UNDEFINED)?);
        let (mut count, mut guess_index) = (0, 0);
        loop {
            let cx = &mut cx.turn()?;
            let Some(token) = self.next_item(cx, count == 0, b'}')? else { break };
            let expected = guess.get(cx).as_cell::<Shape>(cx).and_then(|shape| shape.key_at(cx, count));
            let expected = expected.map(|(key, _)| cx.root(key));
            let key = self.key(cx, token, expected)?;
            if let Some(guesses) = self.guesses.filter(|_| count == 0) {
                guess_index = (5 * self.depth + token.end - token.start) % GUESS_COUNT;
                let begins_with_key =
                    |shape: &Shape<'_>| shape.key_at(cx, 0).is_some_and(|(first, _)| first == key);
                let shape = guesses.peek(cx, guess_index).as_cell::<Shape>(cx).filter(begins_with_key);
                guess.set(cx, shape.map_or(Value::UNDEFINED, Value::from));
            } else if expected != Some(key) {
                guess.set(cx, Value::UNDEFINED);
            }
            self.expect(cx, TokenKind::Punctuator(b':'))?;
            let (token, child) =
                (self.next(cx)?, record.map(|record| record.add_child(cx, key)).transpose()?);
            let value = self.value(cx, token, child)?;
            self.members.push(cx, key.to_raw_value())?;
            self.members.push(cx, value)?;
            count += 1;
        }
        let object = match guess.get(cx).as_cell::<Shape>(cx).filter(|shape| shape.len(cx) == count) {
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
        let object = if (5..=MAX_SHAPED_MEMBERS).contains(&count) {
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
        let is_repeatable = count > 0 && shape.len(cx) == count && count <= object.slot_count(cx).into();
        if let Some(guesses) = self.guesses.filter(|_| is_repeatable) {
            guesses.set(cx, guess_index, shape);
        }
        Ok(object)
    }
}
