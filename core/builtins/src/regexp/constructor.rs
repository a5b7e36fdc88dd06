//! The ways to make a RegExp object, and `compile`, which remakes one.

use ferrite_js_vm::{Call, Intrinsic, JsString, Object, Result, Scope, Value, names, type_error};

use super::instance::RegExp;
use super::pattern::{Pattern, parse_flags};
use super::this_regexp;
use crate::string::patterns::is_regexp;

/// The object for a literal. The parser has checked it, so it is not compiled until it is used.
pub fn from_literal<'s>(
    cx: &mut Scope<'s>,
    source: JsString<'_>,
    flags: JsString<'_>,
    earlier: Option<Object<'_>>,
) -> Result<Object<'s>> {
    let pattern = match earlier.and_then(|earlier| RegExp::of(cx, earlier.into())) {
        Some(earlier) => earlier.pattern(cx),
        None => unchecked_pattern(cx, source.into(), flags.into())?,
    };
    RegExp::new(cx, pattern).map(RegExp::object)
}

fn unchecked_pattern<'s>(cx: &mut Scope<'s>, source: Value<'_>, flags: Value<'_>) -> Result<Pattern<'s>> {
    let or_empty = |value: Value<'_>, cx: &mut Scope<'s>| {
        if value.is_undefined() { JsString::empty().into() } else { value }.to_flat_string(cx)
    };
    let (source, flags) = (or_empty(source, cx)?, or_empty(flags, cx)?);
    let flags = parse_flags(cx, flags)?;
    Pattern::new(cx, source.string(), flags)
}

/// The conversions and checks of RegExpInitialize.
fn checked_pattern<'s>(cx: &mut Scope<'s>, source: Value<'_>, flags: Value<'_>) -> Result<Pattern<'s>> {
    let pattern = unchecked_pattern(cx, source, flags)?;
    pattern.program(cx).map(|_| pattern)
}

/// RegExpCreate.
pub fn create<'s>(cx: &mut Scope<'s>, source: Value<'_>, flags: Value<'_>) -> Result<Value<'s>> {
    let pattern = checked_pattern(cx, source, flags)?;
    Ok(RegExp::new(cx, pattern)?.object().into())
}

pub(super) fn construct<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (mut source, mut flags) = (call.arg(0), call.arg(1));
    let is_regexp_like = is_regexp(cx, source)?;
    let may_reuse = is_regexp_like && flags.is_undefined() && call.new_target().is_none();
    if may_reuse && source.get(cx, names::CONSTRUCTOR)? == call.callee().into() {
        return Ok(source);
    }
    let original = RegExp::of(cx, source).map(|regexp| regexp.pattern(cx));
    if let Some(original) = original {
        source = original.source(cx)?.into();
    } else if is_regexp_like {
        source = call.arg(0).get(cx, "source")?;
        flags = if flags.is_undefined() { call.arg(0).get(cx, "flags")? } else { flags };
    }
    let subclass = call.new_target().filter(|&target| target != call.callee());
    let prototype =
        subclass.map(|target| target.prototype_for_instances(cx, Intrinsic::RegExpPrototype)).transpose()?;
    let pattern =
        original.filter(|_| flags.is_undefined()).map_or_else(|| checked_pattern(cx, source, flags), Ok)?;
    let regexp = match prototype {
        Some(prototype) => RegExp::of_subclass(cx, prototype, pattern)?,
        None => RegExp::new(cx, pattern)?,
    };
    Ok(regexp.object().into())
}

pub(super) fn compile<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let regexp = this_regexp(cx, call)?;
    if !regexp.is_direct_instance_in(cx, cx.current_realm()) {
        return Err(type_error!(cx, "'compile' cannot change an instance of a subclass or of another realm"));
    }
    let pattern = match RegExp::of(cx, call.arg(0)) {
        Some(original) if call.arg(1).is_undefined() => original.pattern(cx),
        Some(_) => return Err(type_error!(cx, "'compile' takes no flags with a regular expression")),
        None => checked_pattern(cx, call.arg(0), call.arg(1))?,
    };
    regexp.set_pattern(cx, pattern);
    regexp.set_last_index(cx, 0)?;
    Ok(call.this())
}
