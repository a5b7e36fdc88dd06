//! Writes a string as JSON.

use ferrite_js_vm::{Chars, FlatString, Result, Scope, StringBuilder};

use super::{SHORT_ESCAPES, end_of_plain_text};
use crate::string::units::utf16_len;

/// QuoteJSONString.
pub(super) fn push_quoted(
    cx: &mut Scope<'_>,
    output: &mut StringBuilder<'_>,
    string: FlatString<'_>,
) -> Result<()> {
    let (len, mut index) = (string.len(cx), 0);
    output.push_unit(cx, b'"'.into())?;
    loop {
        let special = end_of_plain_text(string.chars(cx), index as usize) as u32;
        output.push_slice(cx, string, index..special)?;
        cx.charge(1 + (special - index) / 16)?;
        if special == len {
            return output.push_unit(cx, b'"'.into());
        }
        let code_point = string.chars(cx).code_point_at(special as usize);
        push_special(cx, output, code_point)?;
        index = special + utf16_len(code_point);
    }
}

fn push_special(cx: &mut Scope<'_>, output: &mut StringBuilder<'_>, code_point: u32) -> Result<()> {
    match SHORT_ESCAPES.iter().find(|&&(_, unit)| code_point == unit.into()) {
        Some(&(letter, _)) => output.push_chars(cx, Chars::Latin1(&[b'\\', letter])),
        None if code_point > 0xFFFF => output.push_code_point(cx, code_point),
        None => output.push_fmt(cx, format_args!("\\u{code_point:04x}")),
    }
}
