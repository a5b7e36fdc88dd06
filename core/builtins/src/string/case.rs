//! Unicode's default case conversion.

use ferrite_js_vm::library::refuse_locales;
use ferrite_js_vm::{Call, Chars, FlatString, JsString, Result, Scope, StringBuilder, Value};

use super::case_map::{CommonCases, LOWER, UPPER};
use super::this_string;
use super::units::utf16_len;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Case {
    Lower,
    Upper,
}

/// How many ASCII units are converted at a time.
const CHUNK: usize = 128;
/// Up to this length, a unit at a time is quicker.
const LONGEST_WORD: usize = 12;

pub(super) fn to_locale_lower_case<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    convert_in_locale(cx, call, Case::Lower)
}

pub(super) fn to_locale_upper_case<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    convert_in_locale(cx, call, Case::Upper)
}

fn convert_in_locale<'s>(cx: &mut Scope<'s>, call: Call<'s>, case: Case) -> Result<Value<'s>> {
    let string = this_string(cx, call)?;
    #[cfg(feature = "intl")]
    if let Some(localize) = cx.localizer() {
        use ferrite_js_vm::library::LocaleMethod::{LowerCase, UpperCase};
        let tailored = localize(
            cx,
            if case == Case::Lower { LowerCase } else { UpperCase },
            string.into(),
            call.args(),
        )?;
        return if tailored.is_undefined() {
            convert(cx, string, case).map(Value::from)
        } else {
            Ok(tailored)
        };
    }
    refuse_locales(cx, &[call.arg(0)], true)?;
    convert(cx, string, case).map(Value::from)
}

pub(super) fn to_lower_case<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let string = this_string(cx, call)?;
    convert(cx, string, Case::Lower).map(Value::from)
}

pub(super) fn to_upper_case<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let string = this_string(cx, call)?;
    convert(cx, string, Case::Upper).map(Value::from)
}

/// The conversion of a short ASCII text, in `buffer`.
#[inline]
fn convert_word<'b>(chars: Chars<'_>, case: Case, buffer: &'b mut [u8; LONGEST_WORD]) -> Option<Chars<'b>> {
    let Chars::Latin1(units) = chars else { return None };
    let converted = buffer.get_mut(..units.len())?;
    for (converted, unit) in converted.iter_mut().zip(units) {
        unit.is_ascii().then_some(())?;
        *converted = if case == Case::Lower { unit.to_ascii_lowercase() } else { unit.to_ascii_uppercase() };
    }
    Some(Chars::Latin1(converted))
}

/// Converts as much leading ASCII as fits in `buffer`.
fn convert_ascii<'b>(chars: Chars<'_>, case: Case, buffer: &'b mut [u8; CHUNK]) -> Chars<'b> {
    let len = match chars.slice(0..chars.len().min(CHUNK)) {
        Chars::Latin1(bytes) if bytes.is_ascii() => {
            buffer[..bytes.len()].copy_from_slice(bytes);
            bytes.len()
        }
        chars => {
            let ascii = chars.units().take_while(|&unit| unit < 0x80);
            buffer.iter_mut().zip(ascii).map(|(byte, unit)| *byte = unit as u8).count()
        }
    };
    match case {
        Case::Lower => buffer[..len].make_ascii_lowercase(),
        Case::Upper => buffer[..len].make_ascii_uppercase(),
    }
    Chars::Latin1(&buffer[..len])
}

/// Converts as many leading units as fit in `buffer` and each become one unit, whatever is around them.
fn convert_common<'b>(chars: Chars<'_>, case: Case, buffer: &'b mut [u16; CHUNK]) -> Chars<'b> {
    static TO_LOWER: CommonCases = CommonCases::of(&LOWER);
    static TO_UPPER: CommonCases = CommonCases::of(&UPPER);
    let table = if case == Case::Lower { &TO_LOWER } else { &TO_UPPER };
    let convert = |unit: u16| table.get(unit).filter(|_| unit != 'Σ' as u16);
    let converted = (0..chars.len()).map_while(|index| convert(chars.get(index)?));
    let len = buffer.iter_mut().zip(converted).map(|(place, unit)| *place = unit).count();
    Chars::Utf16(&buffer[..len])
}

fn convert<'s>(cx: &mut Scope<'s>, string: FlatString<'s>, case: Case) -> Result<JsString<'s>> {
    let word = &mut [0; LONGEST_WORD];
    if let Some(converted) = convert_word(string.chars(cx), case, word).filter(|_| !ferrite_js_vm::IS_COMPACT)
    {
        let is_unchanged = converted == string.chars(cx);
        return if is_unchanged { Ok(cx.root(string.string())) } else { JsString::from_chars(cx, converted) };
    }
    let (len, mut buffer) = (string.len(cx) as usize, [0; CHUNK]);
    let converted = convert_ascii(string.chars(cx), case, &mut buffer);
    if converted.len() == len {
        return if converted == string.chars(cx) {
            Ok(string.string())
        } else {
            JsString::from_chars(cx, converted)
        };
    }
    let (mut text, mut index, mut wide_buffer) = (StringBuilder::new(cx)?, 0, [0; CHUNK]);
    text.reserve(cx, len as u64, false)?;
    while index < len {
        cx.charge(2)?;
        let code_point = string.chars(cx).code_point_at(index);
        if code_point < 0x80 {
            let converted = convert_ascii(string.chars(cx).slice(index..len), case, &mut buffer);
            text.push_chars(cx, converted)?;
            index += converted.len();
            continue;
        }
        if !ferrite_js_vm::IS_COMPACT {
            let converted = convert_common(string.chars(cx).slice(index..len), case, &mut wide_buffer);
            if !converted.is_empty() {
                text.push_chars(cx, converted)?;
                index += converted.len();
                continue;
            }
        }
        let is_final_sigma = case == Case::Lower && code_point == 'Σ'.into() && ends_word(cx, string, index);
        match case {
            _ if is_final_sigma => text.push_code_point(cx, 'ς'.into())?,
            _ => (if case == Case::Lower { &LOWER } else { &UPPER })
                .all(code_point)
                .try_for_each(|mapped| text.push_code_point(cx, mapped))?,
        }
        index += utf16_len(code_point) as usize;
    }
    text.finish(cx)
}

/// The Final_Sigma condition, for the unit at `index`.
fn ends_word(cx: &Scope<'_>, string: FlatString<'_>, index: usize) -> bool {
    let chars = string.chars(cx);
    let is_inside_pair = |index: usize| index > 0 && utf16_len(chars.code_point_at(index - 1)) == 2;
    let before =
        (0..index).rev().filter(|&index| !is_inside_pair(index)).map(|index| chars.code_point_at(index));
    is_next_cased(before) && !is_next_cased(chars.slice(index + 1..chars.len()).code_points())
}

#[cfg(feature = "unicode")]
fn is_next_cased(mut code_points: impl Iterator<Item = u32>) -> bool {
    use icu_properties::CodePointSetData;
    use icu_properties::props::{CaseIgnorable, Cased};

    let next =
        code_points.find(|&code_point| !CodePointSetData::new::<CaseIgnorable>().contains32(code_point));
    next.is_some_and(|code_point| CodePointSetData::new::<Cased>().contains32(code_point))
}

/// Without Unicode's tables, only the common accents and punctuation inside words are passed over, and
/// a letter counts as cased only if it has another case.
#[cfg(not(feature = "unicode"))]
fn is_next_cased(code_points: impl Iterator<Item = u32>) -> bool {
    let is_ignorable = |character| matches!(character, '\'' | '.' | ':' | '’' | '\u{300}'..='\u{36F}');
    let next = code_points.map_while(char::from_u32).find(|&character| !is_ignorable(character));
    next.is_some_and(|character| LOWER.first(character.into()) != UPPER.first(character.into()))
}
