//! `print` and `console`, which a realm has only if the host asks. They show each argument as a string.

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, method, to_string_tag};
use ferrite_js_vm::{
    Attributes, Call, Class, ConsoleStream, Intrinsic, JsString, NativeFunction, Property, Result, Scope,
    Value,
};

const TO_ERROR_STREAM: u8 = 1;

pub(crate) static CONSOLE: ObjectSpec = ObjectSpec::plain(&[
    method("debug", 0, log),
    method("error", 0, log).variant(TO_ERROR_STREAM),
    method("info", 0, log),
    method("log", 0, log),
    method("warn", 0, log).variant(TO_ERROR_STREAM),
    to_string_tag("console"),
])
.closures(&[&PRINT]);

static PRINT: NativeSpec = NativeSpec::new("print", 1, print);

/// Defines `print` and `console` in the current realm.
pub fn install_console(cx: &mut Scope<'_>) -> Result<()> {
    let (global, console) = (cx.intrinsic(Intrinsic::Global)?, cx.intrinsic(Intrinsic::Console)?);
    let print = NativeFunction::closure(cx, Intrinsic::Console, &PRINT, &[])?;
    global.put_own(cx, "print", Property::data(print, Attributes::HIDDEN))?;
    global.put_own(cx, "console", Property::data(console, Attributes::HIDDEN))
}

/// What `String(value)` gives.
fn plain_text<'s>(cx: &mut Scope<'s>, value: Value<'_>) -> Result<JsString<'s>> {
    if value.as_symbol().is_none() {
        return value.to_string(cx);
    }
    let string = cx.intrinsic(Intrinsic::String)?;
    Value::from(string).call(cx, Value::UNDEFINED, &[value])?.to_string(cx)
}

/// As `plain_text`, but an error shows its stack, and an object that has no text does not throw.
fn logged_text<'s>(cx: &mut Scope<'s>, value: Value<'_>) -> Result<JsString<'s>> {
    let text = match value.as_instance(cx, Class::Error) {
        Some(error) => error.get(cx, "stack").and_then(|stack| stack.to_string(cx)),
        None => plain_text(cx, value),
    };
    text.or_else(|throw| cx.catch(throw).and_then(|_| JsString::new(cx, "[object]")))
}

fn print<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    write_line(cx, ConsoleStream::Output, call.args(), plain_text)
}

fn log<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let stream =
        if call.variant(cx) == TO_ERROR_STREAM { ConsoleStream::Error } else { ConsoleStream::Output };
    write_line(cx, stream, call.args(), logged_text)
}

pub fn write_line<'s>(
    cx: &mut Scope<'s>,
    stream: ConsoleStream,
    values: &[Value<'_>],
    to_text: for<'i> fn(&mut Scope<'i>, Value<'_>) -> Result<JsString<'i>>,
) -> Result<Value<'s>> {
    cx.check_effect()?;
    let mut chunk = heapless::String::<256>::new();
    for (index, &value) in values.iter().enumerate() {
        let cx = &mut cx.turn()?;
        let text = to_text(cx, value)?.flatten(cx)?;
        let characters = char::decode_utf16(text.chars(cx).units());
        let characters = characters.map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER));
        for character in (index > 0).then_some(' ').into_iter().chain(characters) {
            while chunk.push(character).is_err() {
                cx.host.write_console(stream, &chunk);
                cx.charge(chunk.len() as u32)?;
                chunk.clear();
            }
        }
        // The next argument's `toString` may print, too.
        cx.host.write_console(stream, &chunk);
        chunk.clear();
    }
    cx.host.write_console(stream, "\n");
    cx.charge(100)?;
    Ok(Value::UNDEFINED)
}
