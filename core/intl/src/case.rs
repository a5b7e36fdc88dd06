//! `toLocaleLowerCase` and `toLocaleUpperCase`, for the few languages whose case differs from Unicode's default.

use ferrite_js_vm::library::LocaleMethod;
use ferrite_js_vm::{Result, Scope, StringBuilder, Value};
use icu_casemap::CaseMapper;

use crate::locale;

const TAILORED_LANGUAGES: [&str; 5] = ["az", "el", "hy", "lt", "tr"];

/// Undefined for any other language.
pub fn tailored<'s>(
    cx: &mut Scope<'s>,
    method: LocaleMethod,
    this: Value<'s>,
    locales: Value<'s>,
) -> Result<Value<'s>> {
    let first = locale::requested(cx, locales)?.into_iter().next();
    let id = first.map_or_else(|| locale::default(cx), |tag| tag.id);
    if !TAILORED_LANGUAGES.contains(&id.language.as_str()) {
        return Ok(Value::UNDEFINED);
    }
    let string = this.to_flat_string(cx)?;
    let len = string.len(cx) as usize;
    cx.charge(len as u32)?;
    let mut converted = StringBuilder::new(cx)?;
    let mut start = 0;
    while start < len {
        // UTF-8 has no lone surrogates, so each is copied and ends a stretch.
        let rest = string.chars(cx).slice(start..len);
        let stretch_len: usize =
            char::decode_utf16(rest.units()).map_while(|c| Some(c.ok()?.len_utf16())).sum();
        let surrogate = rest.get(stretch_len);
        let stretch = cx.or_out_of_memory(rest.prefix(stretch_len).to_utf8())?;
        if method == LocaleMethod::LowerCase {
            converted
                .push_fmt(cx, format_args!("{}", AsDisplay(CaseMapper::new().lowercase(&stretch, &id))))?;
        } else {
            converted
                .push_fmt(cx, format_args!("{}", AsDisplay(CaseMapper::new().uppercase(&stretch, &id))))?;
        }
        if let Some(unit) = surrogate {
            converted.push_unit(cx, unit)?;
        }
        start += stretch_len + 1;
    }
    converted.finish(cx).map(Value::from)
}

struct AsDisplay<T>(T);

impl<T: writeable::Writeable> core::fmt::Display for AsDisplay<T> {
    fn fmt(&self, out: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.0.write_to(out)
    }
}
