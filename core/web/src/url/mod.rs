//! The [URL Standard](https://url.spec.whatwg.org/). To `url.js`, a URL is an object with each of its parts as a
//! string. The `url` crate departs from the standard, in some ways that change a URL's host.

mod host;
mod parse;
mod record;
mod setters;

use alloc::string::String;

use ferrite_js_vm::{Call, Object, Result, Scope, Value, global_heap, range_error};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use record::Url;

/// The parser works outside the engine's memory, so its input is bounded.
const MAX_LEN: u32 = 2 << 20;

fn text(cx: &mut Scope<'_>, value: Value<'_>) -> Result<String> {
    let text = value.to_flat_string(cx)?;
    if text.len(cx) > MAX_LEN {
        return Err(range_error!(cx, "a URL cannot be longer than {MAX_LEN} code units"));
    }
    cx.charge(50 + text.len(cx))?;
    // The parser cannot be refused memory. Escapes triple the text, and it holds a few growing copies.
    let working_bytes = text.chars(cx).utf8_len() * 16 + 1024;
    cx.or_out_of_memory(global_heap::probe(working_bytes).and_then(|()| text.chars(cx).to_utf8()))
}

fn parts<'s>(cx: &mut Scope<'s>, url: Option<Url>) -> Result<Value<'s>> {
    let Some(url) = &url else { return Ok(Value::NULL) };
    let parts = Object::plain(cx)?;
    let (href, spans) = url.serialize();
    let (href, origin) = (cx.string(&href)?.to_flat_string(cx)?, cx.string(&url.origin())?);
    parts.create(cx, "href", href.string())?;
    parts.create(cx, "origin", origin)?;
    for (name, span) in spans {
        // The text is ASCII, so its bytes are its code units.
        let part = href.substring(cx, span.start as u32..span.end as u32)?;
        parts.create(cx, name, part)?;
    }
    Ok(parts.into())
}

/// `parseUrl(input, base)` is null if either is not valid.
pub(crate) fn parse<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let input = text(cx, call.arg(0))?;
    let url = match call.arg(1) {
        base if base.is_undefined() => Url::parse(&input, None),
        base => Url::parse(&text(cx, base)?, None).and_then(|base| Url::parse(&input, Some(&base))),
    };
    parts(cx, url)
}

/// `updateUrl(href, name, value)` is null if the URL's setter of that name refuses the value.
pub(crate) fn update<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (href, name, value) = (text(cx, call.arg(0))?, text(cx, call.arg(1))?, text(cx, call.arg(2))?);
    let url = Url::parse(&href, None).and_then(|mut url| url.set(&name, &value).map(|()| url));
    parts(cx, url)
}

/// `escapeForForm(text)` is as in `application/x-www-form-urlencoded`. The caller bounds the text.
pub(crate) fn escape_for_form<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'*').remove(b'-').remove(b'.').remove(b'_');
    let text = text(cx, call.arg(0))?;
    let pieces = utf8_percent_encode(&text, ESCAPED).map(|piece| if piece == "%20" { "+" } else { piece });
    cx.string(&pieces.collect::<String>())
}

/// `percentDecode(text)` is a `Uint8Array`. The caller bounds the text.
pub(crate) fn percent_decode<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let text = text(cx, call.arg(0))?;
    crate::bytes::new_bytes(cx, &alloc::borrow::Cow::from(percent_decode_str(&text)))
}
