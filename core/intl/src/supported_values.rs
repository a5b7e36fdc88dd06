//! [`Intl.supportedValuesOf`](https://tc39.es/ecma402/#sec-intl.supportedvaluesof).

use alloc::string::String;
use alloc::vec::Vec;

use ferrite_js_temporal::{CALENDARS, Zones};
use ferrite_js_vm::{Call, Result, Scope, Value};
use temporal_rs::Calendar;

use crate::collator::COLLATIONS;
use crate::display_names::currency_name;
use crate::number::SYSTEMS;
use crate::number::units::UNITS;
use crate::options::to_word;
use crate::parts::array_of;

const KEYS: &[&str] = &["calendar", "collation", "currency", "numberingSystem", "timeZone", "unit"];

pub fn supported_values_of<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let key = to_word(cx, call.arg(0), "key", KEYS)?;
    crate::service::check_room(cx)?;
    let mut values: Vec<&str> = match key {
        "calendar" => CALENDARS.map(|kind| Calendar::new(kind).identifier()).into(),
        "collation" => COLLATIONS.into(),
        "currency" => return currencies(cx),
        "numberingSystem" => SYSTEMS.iter().map(|&(name, _)| name).collect(),
        "timeZone" => Zones::primary_names().collect(),
        _ => UNITS.into(),
    };
    cx.charge(20 * values.len() as u32)?;
    values.sort_unstable();
    array_of(cx, values)
}

/// Compiled data cannot be listed, so every code is tried.
fn currencies<'s>(cx: &mut Scope<'s>) -> Result<Value<'s>> {
    const CODES: u32 = 26 * 26 * 26;
    cx.charge(20 * CODES)?;
    let english = icu_locale::langid!("en").into();
    let spell = |number: u32| {
        String::from_iter([26 * 26, 26, 1].map(|place| char::from(b'A' + (number / place % 26) as u8)))
    };
    array_of(cx, (0..CODES).map(spell).filter(|code| currency_name(code, &english).is_some()))
}
