//! What a description says beyond a name and a message: properties and causes. They get what is left of its budget.
//! No getter and no trap is run for them.

use alloc::string::String;

use ferrite_js_vm::global_heap;
use ferrite_js_vm::{
    Class, IntoKey, JsString, Object, PropertyKey, Result, Scope, StringBuilder, Value, Vector, names,
};

use super::{Budget, MAX_NAME_LEN, describe_alone};
use crate::Exception;

const MAX_CAUSES: u32 = 32;
/// Of one object.
const MAX_PROPERTIES: u32 = 12;
/// How many levels of objects a value in brief shows.
const BRIEF_DEPTH: u32 = 2;
const MAX_BRIEF_LEN: usize = 1024;
const CAUSE_KEYS: [&str; 3] = ["cause", "error", "suppressed"];

pub(super) fn add(
    cx: &mut Scope<'_>,
    thrown: Value<'_>,
    exception: &mut Exception,
    budget: &mut Budget,
) -> Result<()> {
    let Some(object) = thrown.as_object().filter(|object| !object.is_proxy(cx)) else { return Ok(()) };
    let seen = Vector::new(cx)?;
    seen.push(cx, thrown)?;
    Details { seen, budget }.add(cx, object, exception)
}

struct Details<'a> {
    /// What has been described so far. Causes can form a ring.
    seen: Vector<'a>,
    budget: &'a mut Budget,
}

impl Details<'_> {
    fn add(&mut self, cx: &mut Scope<'_>, object: Object<'_>, exception: &mut Exception) -> Result<()> {
        let is_error = object.is(cx, Class::Error);
        // Without a message, its properties have become that.
        if !is_error && super::property(cx, object.into(), names::MESSAGE)?.as_string().is_none() {
            return Ok(());
        }
        for name in CAUSE_KEYS {
            if let Some(cause) = own_value(cx, object, name)? {
                self.add_cause(cx, format_args!("{name}"), cause, exception)?;
            }
        }
        let members =
            own_value(cx, object, "errors")?.and_then(|errors| errors.as_instance(cx, Class::Array));
        for index in 0..MAX_CAUSES {
            let cx = &mut cx.nested();
            let Some(member) = members.map_or(Ok(None), |members| own_value(cx, members, index))? else {
                break;
            };
            self.add_cause(cx, format_args!("errors[{index}]"), member, exception)?;
        }
        let keys = object.enumerable_own_keys(cx)?;
        for index in 0..keys.len(cx).min(MAX_PROPERTIES) {
            let cx = &mut cx.nested();
            let (key, name) = (keys.key(cx, index), keys.get(cx, index).to_flat_string(cx)?);
            let is = |text: &&str| name.chars(cx).is(text);
            let is_shown = CAUSE_KEYS.iter().chain(&["name", "message", "stack"]).any(is);
            if is_shown || (members.is_some() && is(&"errors")) {
                continue;
            }
            let mut text = StringBuilder::new(cx)?;
            push_property(cx, &mut text, object, key, BRIEF_DEPTH)?;
            let text = text.finish(cx)?.flatten(cx)?;
            let copy = self.budget.spend(size_of::<(String, String)>()).and_then(|()| {
                let name = self.budget.copy(name.chars(cx), MAX_NAME_LEN)?;
                Ok((name, self.budget.copy(text.chars(cx), MAX_BRIEF_LEN)?))
            });
            if copy.and_then(|property| global_heap::push(&mut exception.properties, property)).is_err() {
                break;
            }
        }
        Ok(())
    }

    fn add_cause(
        &mut self,
        cx: &mut Scope<'_>,
        label: core::fmt::Arguments<'_>,
        cause: Value<'_>,
        exception: &mut Exception,
    ) -> Result<()> {
        let is_repeat = cause.is_object() && self.seen.values(cx).any(|seen| seen == cause);
        if is_repeat
            || self.seen.len(cx) > MAX_CAUSES
            || ferrite_js_vm::helpers::is_native_stack_short(cx)
            || self.budget.spend(2 * size_of::<Exception>()).is_err()
        {
            return Ok(());
        }
        self.seen.push(cx, cause)?;
        let mut described = *describe_alone(cx, cause, self.budget)?;
        if let Some(object) = cause.as_object().filter(|object| !object.is_proxy(cx)) {
            self.add(cx, object, &mut described)?;
        }
        let label = global_heap::format(label, MAX_NAME_LEN);
        let _is_kept = label.and_then(|label| global_heap::push(&mut exception.causes, (label, described)));
        Ok(())
    }
}

fn own_value<'s>(cx: &mut Scope<'s>, object: Object<'_>, key: impl IntoKey) -> Result<Option<Value<'s>>> {
    let key = key.into_key(cx)?;
    let property = object.get_own_property(cx, key)?;
    Ok(property.filter(|property| !property.is_accessor()).map(|property| cx.root(property.value)))
}

/// An object's properties, as in `{ status: 404 }`. It is empty if there is none.
pub(super) fn in_brief<'s>(cx: &mut Scope<'s>, object: Value<'_>) -> Result<JsString<'s>> {
    let mut text = StringBuilder::new(cx)?;
    if let Some(listed) = object.as_object().filter(|object| is_listed(cx, *object))
        && !listed.enumerable_own_keys(cx)?.is_empty(cx)
    {
        push_value(cx, &mut text, object, BRIEF_DEPTH)?;
    }
    text.finish(cx)
}

/// Whether its contents are its properties, and there are few enough to list.
fn is_listed(cx: &Scope<'_>, object: Object<'_>) -> bool {
    matches!(object.class(cx), Class::Ordinary | Class::Array) && object.dense_len(cx) < 1000
}

fn push_value(cx: &mut Scope<'_>, text: &mut StringBuilder<'_>, value: Value<'_>, depth: u32) -> Result<()> {
    let Some(object) = value.as_object().filter(|&object| depth > 0 && is_listed(cx, object)) else {
        // A string that is in pieces would show as "a string".
        value.as_string().map(|string| string.flatten(cx)).transpose()?;
        let shown = global_heap::format(format_args!("{}", value.show(cx)), MAX_NAME_LEN);
        return text.push_str(cx, &shown.unwrap_or_default());
    };
    let (is_array, keys) = (object.is(cx, Class::Array), object.enumerable_own_keys(cx)?);
    text.push_str(cx, if is_array { "[" } else { "{" })?;
    for index in 0..keys.len(cx).min(MAX_PROPERTIES) {
        let cx = &mut cx.turn()?;
        text.push_str(cx, if index == 0 { " " } else { ", " })?;
        if !is_array {
            let name = keys.get(cx, index).to_flat_string(cx)?;
            let name = name.substring(cx, 0..name.len(cx).min(MAX_NAME_LEN as u32))?;
            text.push_string(cx, name)?;
            text.push_str(cx, ": ")?;
        }
        let key = keys.key(cx, index);
        push_property(cx, text, object, key, depth - 1)?;
    }
    text.push_str(cx, if keys.len(cx) > MAX_PROPERTIES { ", ..." } else { "" })?;
    text.push_str(cx, if keys.is_empty(cx) { "" } else { " " })?;
    text.push_str(cx, if is_array { "]" } else { "}" })
}

fn push_property(
    cx: &mut Scope<'_>,
    text: &mut StringBuilder<'_>,
    object: Object<'_>,
    key: PropertyKey<'_>,
    depth: u32,
) -> Result<()> {
    match own_value(cx, object, key)? {
        Some(value) => push_value(cx, text, value, depth),
        None => text.push_str(cx, "an accessor"),
    }
}
