//! What replaces a match: a function's result, or a template with `$` references.

use core::ops::Range;

use ferrite_js_vm::{Chars, FlatString, IS_COMPACT, JsString, Result, Scope, StringBuilder, Value, Vector};

use super::search::find;
use super::units::{digit_at, has_ascii_at};

/// One match of a string or of a regular expression. The defaults are for a match with no groups.
pub trait Matched {
    /// Where it lies in the input.
    fn span(&self) -> Range<u32>;

    /// The number of groups, counting the whole match as group 0.
    fn group_count(&self) -> u32 {
        1
    }

    /// A string, or undefined if the group took no part.
    fn group<'s>(&self, cx: &mut Scope<'s>, index: u32) -> Result<Value<'s>>;

    /// The `groups` property of the match's result.
    fn named_groups<'s>(&self, _: &mut Scope<'s>) -> Result<Value<'s>> {
        Ok(Value::UNDEFINED)
    }
}

#[derive(Clone, Copy)]
enum Replacement<'s> {
    Function(Value<'s>),
    Text(FlatString<'s>),
    Template(FlatString<'s>),
}

/// Builds a copy of the input in which matches, given from left to right, are replaced.
pub struct Replacer<'s> {
    input: FlatString<'s>,
    replacement: Replacement<'s>,
    output: StringBuilder<'s>,
    /// The end of the last match that was replaced.
    copied: u32,
}

impl<'s> Replacer<'s> {
    /// Converts `replacement` to a string, unless it is a function.
    pub fn new(cx: &mut Scope<'s>, input: FlatString<'s>, replacement: Value<'s>) -> Result<Self> {
        let replacement = if replacement.is_callable(cx) {
            Replacement::Function(replacement)
        } else {
            let text = replacement.to_flat_string(cx)?;
            if !text.is_empty(cx) && find_dollar(cx, text, 0)?.is_some() {
                Replacement::Template(text)
            } else {
                Replacement::Text(text)
            }
        };
        Ok(Self { input, replacement, output: StringBuilder::new(cx)?, copied: 0 })
    }

    #[cfg(feature = "regexp")]
    pub fn runs_scripts(&self) -> bool {
        matches!(self.replacement, Replacement::Function(_))
    }

    /// A match that overlaps the one before it is evaluated and then ignored.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn replace(&mut self, cx: &mut Scope<'_>, matched: &dyn Matched) -> Result<()> {
        let (span, len_before) = (matched.span(), self.output.len());
        if span.start > self.copied {
            if len_before == 0 && !IS_COMPACT {
                // The result is likely to be about as long as the input.
                self.output.reserve(cx, (self.input.len(cx) + 8).min(256).into(), false)?;
            }
            self.output.push_slice(cx, self.input, self.copied..span.start)?;
        }
        match self.replacement {
            Replacement::Text(text) if text.is_empty(cx) => {}
            Replacement::Text(text) => self.output.push_string(cx, text.string())?,
            Replacement::Template(template) => self.push_template(cx, template, matched)?,
            Replacement::Function(function) => {
                let text = self.call(cx, function, matched)?.to_string(cx)?;
                self.output.push_string(cx, text)?;
            }
        }
        cx.charge_bulk((self.output.len() - len_before) as usize)?;
        if span.start >= self.copied {
            self.copied = span.end;
        } else {
            self.output.truncate(len_before);
        }
        Ok(())
    }

    pub fn finish(mut self, cx: &mut Scope<'s>) -> Result<Value<'s>> {
        let len = self.input.len(cx);
        let rest = self.copied.min(len)..len;
        if self.output.is_empty() {
            return self.input.substring(cx, rest).map(Value::from);
        }
        self.output.push_slice(cx, self.input, rest)?;
        self.output.finish(cx).map(Value::from)
    }

    fn call<'c>(&self, cx: &mut Scope<'c>, function: Value<'_>, matched: &dyn Matched) -> Result<Value<'c>> {
        const INLINE_ARGUMENTS: usize = 12;
        let (group_count, named) = (matched.group_count(), matched.named_groups(cx)?);
        let trailing = [matched.span().start.into(), self.input.into(), named];
        let trailing = &trailing[..trailing.len() - usize::from(named.is_undefined())];
        let mut inline = [Value::UNDEFINED; INLINE_ARGUMENTS];
        if let Some(arguments) = inline.get_mut(..group_count as usize + trailing.len()) {
            for index in 0..group_count {
                arguments[index as usize] = matched.group(cx, index)?;
            }
            arguments[group_count as usize..].copy_from_slice(trailing);
            return function.call(cx, Value::UNDEFINED, arguments);
        }
        let arguments = Vector::new(cx)?;
        for index in 0..group_count {
            let cx = &mut cx.turn()?;
            let group = matched.group(cx, index)?;
            arguments.push(cx, group)?;
        }
        trailing.iter().try_for_each(|&argument| arguments.push(cx, argument))?;
        function.call_with_list(cx, Value::UNDEFINED, arguments)
    }

    /// GetSubstitution.
    fn push_template(
        &mut self,
        cx: &mut Scope<'_>,
        template: FlatString<'_>,
        matched: &dyn Matched,
    ) -> Result<()> {
        let named = matched.named_groups(cx)?;
        let named = if named.is_undefined() { None } else { Some(named.to_object(cx)?) };
        let (input_len, template_len, mut position) = (self.input.len(cx), template.len(cx), 0);
        // Once a search for `>` has failed, every later one would.
        let mut may_have_names = named.is_some();
        while let Some(dollar) = find_dollar(cx, template, position)? {
            let cx = &mut cx.turn()?;
            self.output.push_slice(cx, template, position..dollar)?;
            let (chars, next) = (template.chars(cx), dollar as usize + 1);
            let mut name_end = None;
            if may_have_names && has_ascii_at(chars, next, b"<") {
                name_end = find(cx, chars, Chars::Latin1(b">"), dollar)?;
                may_have_names = name_end.is_some();
            }
            let (piece, end) = if let (Some(named), Some(name_end)) = (named, name_end) {
                let name = Value::from(template.substring(cx, dollar + 2..name_end)?).to_property_key(cx)?;
                (named.get(cx, name)?, name_end + 1)
            } else if let Some((index, len)) = group_reference(chars, next, matched.group_count()) {
                (matched.group(cx, index)?, dollar + 1 + len)
            } else if has_ascii_at(chars, next, b"`") {
                (self.input.substring(cx, 0..matched.span().start)?.into(), dollar + 2)
            } else if has_ascii_at(chars, next, b"'") {
                (self.input.substring(cx, matched.span().end.min(input_len)..input_len)?.into(), dollar + 2)
            } else {
                let end = dollar + 1 + u32::from(has_ascii_at(chars, next, b"$"));
                (JsString::from_unit(cx, b'$'.into())?.into(), end)
            };
            if !piece.is_undefined() {
                let piece = piece.to_string(cx)?;
                self.output.push_string(cx, piece)?;
            }
            position = end;
        }
        self.output.push_slice(cx, template, position..template_len)
    }
}

fn find_dollar(cx: &Scope<'_>, text: FlatString<'_>, from: u32) -> Result<Option<u32>> {
    find(cx, text.chars(cx), Chars::Latin1(b"$"), from)
}

/// The group that the text after a `$` refers to, and the length of that text.
fn group_reference(template: Chars<'_>, start: usize, group_count: u32) -> Option<(u32, u32)> {
    if has_ascii_at(template, start, b"&") {
        return Some((0, 1));
    }
    let first = digit_at(template, start, 10)?;
    let two_digits = digit_at(template, start + 1, 10).map(|second| (10 * first + second, 2));
    let exists = |&(index, _): &(u32, u32)| (1..group_count).contains(&index);
    two_digits.filter(exists).or(Some((first, 1)).filter(exists))
}
