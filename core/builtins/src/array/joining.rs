//! The methods that turn an array into a string. An array that contains itself joins as the empty
//! string there, as in other engines.

use ferrite_js_vm::{Call, JsString, Object, Result, Root, Scope, StringBuilder, Value, Vector};

use super::elements::{self, this_and_length};

pub fn join<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (object, len) = this_and_length(cx, call)?;
    let separator = if call.arg(0).is_undefined() { comma(cx) } else { call.arg(0).to_string(cx) }?;
    join_unless_cyclic(cx, object, len, separator, None)
}

pub fn to_locale_string<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let ((object, len), separator) = (this_and_length(cx, call)?, comma(cx)?);
    join_unless_cyclic(cx, object, len, separator, Some(&[call.arg(0), call.arg(1)]))
}

pub fn to_string<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let object = call.this().to_object(cx)?;
    match object.get(cx, "join")? {
        join if join.is_callable(cx) => join.call(cx, object.into(), &[]),
        _ => crate::object::describe(cx, object.into()),
    }
}

fn comma<'s>(cx: &mut Scope<'s>) -> Result<JsString<'s>> {
    JsString::from_unit(cx, b','.into())
}

fn join_unless_cyclic<'s>(
    cx: &mut Scope<'s>,
    object: Object<'_>,
    len: u64,
    separator: JsString<'_>,
    locale_arguments: Option<&[Value<'_>]>,
) -> Result<Value<'s>> {
    let in_progress = match cx.root(cx.root_value(Root::JoinsInProgress).as_cell::<Vector>(cx)) {
        Some(in_progress) => in_progress,
        None => Vector::new(cx)?,
    };
    cx.set_root_value(Root::JoinsInProgress, in_progress.into());
    let depth = in_progress.len(cx);
    cx.charge(depth / 8)?;
    if (0..depth).any(|index| in_progress.peek(cx, index) == object.into()) {
        return Ok(JsString::empty().into());
    }
    in_progress.push(cx, object)?;
    let text = join_elements(cx, object, len, separator, locale_arguments);
    in_progress.truncate(cx, depth);
    text.map(Value::from)
}

fn join_elements<'s>(
    cx: &mut Scope<'s>,
    object: Object<'_>,
    len: u64,
    separator: JsString<'_>,
    locale_arguments: Option<&[Value<'_>]>,
) -> Result<JsString<'s>> {
    let separator_len = separator.flatten(cx)?.len(cx);
    JsString::check_len(cx, len.saturating_sub(1).saturating_mul(separator_len.into()))?;
    let mut text = StringBuilder::new(cx)?;
    for index in 0..len {
        let cx = &mut cx.turn()?;
        if index > 0 && separator_len > 0 {
            text.push_string(cx, separator)?;
        }
        let element = elements::get(cx, object, index)?;
        if !element.is_nullish() {
            let element = match locale_arguments {
                Some(arguments) => element.invoke(cx, "toLocaleString", arguments)?,
                None => element,
            };
            let part = element.to_string(cx)?;
            text.push_string(cx, part)?;
        }
    }
    text.finish(cx)
}
