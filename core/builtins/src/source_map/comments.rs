//! The comments at a script's end that name it and its source map.

use data_encoding::BASE64_NOPAD;
use ferrite_js_vm::{JsString, Result, Scope, Script, ScriptNote, Vm, global_heap};

pub(super) const MAX_NAME_LEN: usize = 4096;

/// The value of `//# key=value`, among the lines of comment that end the script.
fn comment<'h>(vm: &'h Vm, script: Script<'_>, key: &str) -> Option<&'h str> {
    let mut lines = script.text(vm).rsplit(|byte| matches!(byte, b'\n' | b'\r'));
    if script.text(vm).starts_with(Script::WRAPPER_MARK.as_bytes()) {
        lines.next();
    }
    for line in lines.map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()) {
        vm.spend_later(1 + line.len() as u32 / 16);
        // Code can come before the comment on its line. A quote shows that it is really inside a string.
        let start = [b"//# ", b"//@ "].iter().filter_map(|mark| memchr::memmem::rfind(line, *mark)).max();
        let value =
            start.and_then(|start| line[start + 4..].strip_prefix(key.as_bytes())?.strip_prefix(b"="));
        if let Some(value) = value.filter(|value| !value.iter().any(|byte| b"\"'` \t".contains(byte))) {
            return str::from_utf8(value).ok().filter(|value| !value.is_empty());
        } else if !line.starts_with(b"//") {
            break;
        }
    }
    None
}

/// What a script's `sourceMappingURL` comment says.
pub fn source_map_url<'h>(vm: &'h Vm, script: Script<'_>) -> Option<&'h str> {
    comment(vm, script, "sourceMappingURL")
}

/// Gives a script the name in its `sourceURL` comment.
pub fn read_comments(cx: &mut Scope<'_>, script: Script<'_>) -> Result<()> {
    if !script.note(cx, ScriptNote::Url).is_undefined() {
        return Ok(());
    }
    let url = comment(cx, script, "sourceURL").filter(|url| url.len() <= MAX_NAME_LEN);
    let url = cx.or_out_of_memory(url.map(|url| global_heap::concat(&[url])).transpose())?;
    let url = url.map_or(Ok(ferrite_js_vm::Value::NULL), |url| cx.string(&url))?;
    script.set_note(cx, ScriptNote::Url, url)
}

/// The text in what follows `data:`.
pub(super) fn decode_data_url<'s>(cx: &mut Scope<'s>, url: &str) -> Result<Option<JsString<'s>>> {
    let Some((media_type, data)) = url.split_once(',') else { return Ok(None) };
    cx.charge_bulk(data.len())?;
    let mut bytes = alloc::vec::Vec::new();
    cx.or_out_of_memory(bytes.try_reserve_exact(data.len()).map_err(Into::into))?;
    if media_type.ends_with(";base64") {
        let data = data.trim_end_matches('=').as_bytes();
        bytes.resize(BASE64_NOPAD.decode_len(data.len()).unwrap_or(0), 0);
        if bytes.is_empty() || BASE64_NOPAD.decode_mut(data, &mut bytes).is_err() {
            return Ok(None);
        }
    } else {
        bytes.extend(percent_encoding::percent_decode_str(data));
    }
    str::from_utf8(&bytes).ok().map(|text| JsString::new(cx, text)).transpose()
}
