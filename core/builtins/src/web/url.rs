//! Parses and changes URLs. A URL is an object with each of its parts as a string.

use alloc::string::String;

use ferrite_js_vm::{Call, Object, Result, Scope, Value, global_heap, range_error};
use url::{Url, quirks};

/// The parser works outside the engine's memory, so its input is bounded.
const MAX_LEN: u32 = 2 << 20;

fn text(cx: &mut Scope<'_>, value: Value<'_>) -> Result<String> {
    let text = value.to_flat_string(cx)?;
    if text.len(cx) > MAX_LEN {
        return Err(range_error!(cx, "a URL cannot be longer than {MAX_LEN} code units"));
    }
    cx.charge(100 + text.len(cx))?;
    // The parser cannot be refused memory. Escapes triple the text, and it holds a few growing copies.
    let working_bytes = text.chars(cx).utf8_len() * 16 + 1024;
    cx.or_out_of_memory(global_heap::probe(working_bytes).and_then(|()| text.chars(cx).to_utf8()))
}

fn parts<'s>(cx: &mut Scope<'s>, url: Option<Url>) -> Result<Value<'s>> {
    let Some(url) = &url else { return Ok(Value::NULL) };
    let parts = Object::plain(cx)?;
    for (name, part) in [
        ("href", quirks::href(url)),
        ("origin", &quirks::origin(url)),
        ("protocol", quirks::protocol(url)),
        ("username", quirks::username(url)),
        ("password", quirks::password(url)),
        ("host", quirks::host(url)),
        ("hostname", quirks::hostname(url)),
        ("port", quirks::port(url)),
        ("pathname", quirks::pathname(url)),
        ("search", quirks::search(url)),
        ("hash", quirks::hash(url)),
    ] {
        let part = cx.string(part)?;
        parts.create(cx, name, part)?;
    }
    Ok(parts.into())
}

/// The origin of a `blob:` URL is that of its path, which the parser follows by recursion.
fn is_shallow(url: &Url) -> bool {
    url.scheme() != "blob" || url.path().matches(':').count() < 16
}

/// `parseUrl(input, base)` is null if either is not valid.
pub(super) fn parse<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let input = text(cx, call.arg(0))?;
    let url = match call.arg(1) {
        base if base.is_undefined() => Url::parse(&input),
        base => Url::parse(&text(cx, base)?).and_then(|base| base.join(&input)),
    };
    parts(cx, url.ok().filter(is_shallow))
}

/// `updateUrl(href, name, value)` sets one part. As the standard says, a value that does not fit is ignored.
pub(super) fn update<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let [href, name, value] = [text(cx, call.arg(0))?, text(cx, call.arg(1))?, text(cx, call.arg(2))?];
    let Ok(mut url) = Url::parse(&href) else { return Ok(Value::NULL) };
    let _ignored = match &*name {
        "protocol" => quirks::set_protocol(&mut url, &value),
        "username" => quirks::set_username(&mut url, &value),
        "password" => quirks::set_password(&mut url, &value),
        "host" => quirks::set_host(&mut url, &value),
        "hostname" => quirks::set_hostname(&mut url, &value),
        "port" => quirks::set_port(&mut url, &value),
        other => {
            match other {
                "pathname" => quirks::set_pathname(&mut url, &value),
                "search" => quirks::set_search(&mut url, &value),
                _ => quirks::set_hash(&mut url, &value),
            }
            Ok(())
        }
    };
    parts(cx, Some(url).filter(is_shallow))
}
