//! CreateDateTimeFormat: reads the locales and the options.

use alloc::string::String;

use ferrite_js_temporal::{OrThrow, Zones};
use ferrite_js_vm::{Result, Scope, type_error};
use temporal_rs::TimeZone;

use super::calendars::{calendar_named, preferred_calendars};
use super::components::{Component, Components, FRACTIONS, OPTIONS, Subject};
use super::layout::{HOUR_CYCLES, twelve_hour_cycle};
use crate::locale::{self, Negotiation};
use crate::number::negotiate_system;
use crate::options::Options;
use crate::resolved::Resolved;
use crate::service::Request;

const STYLES: &[&str] = &["full", "long", "medium", "short"];

/// `None` for the host's zone, if that has no name.
fn zone_option(
    cx: &mut Scope<'_>,
    options: Options<'_>,
    own_zone: Option<TimeZone>,
) -> Result<Option<String>> {
    let zone = match own_zone {
        Some(_) if options.value(cx, "timeZone")?.is_some() => {
            return Err(type_error!(cx, "a ZonedDateTime has its own timeZone"));
        }
        Some(zone) => Some(zone),
        None => match options.text(cx, "timeZone")? {
            None => Zones(cx).named_by_host(),
            Some(name) => {
                let zone = TimeZone::try_from_identifier_str_with_provider(&name, &Zones(cx));
                Some(zone.or_unknown_zone(cx, &name)?)
            }
        },
    };
    zone.map(|zone| zone.identifier_with_provider(&Zones(cx))).transpose().or_throw(cx)
}

fn components_option(cx: &mut Scope<'_>, options: Options<'_>) -> Result<Components> {
    let mut components = Components::default();
    for (component, name, values) in OPTIONS {
        components[component] = if component == Component::Fraction {
            options.number(cx, name, 1..=3)?.map(|digits| FRACTIONS[digits as usize - 1])
        } else {
            options.word(cx, name, values)?
        };
    }
    Ok(components)
}

/// `own_zone` is that of a `ZonedDateTime`.
pub fn resolve(
    cx: &mut Scope<'_>,
    request: Request<'_>,
    subject: Subject,
    own_zone: Option<TimeZone>,
) -> Result<Resolved> {
    let requested = locale::requested(cx, request.locales)?;
    let options = Options::coerced(cx, request.options)?;
    options.check_locale_matcher(cx)?;
    let calendar = options.keyword(cx, "calendar")?;
    let system = options.keyword(cx, "numberingSystem")?;
    let hour12 = options.flag(cx, "hour12")?;
    let hour_cycle = options.word(cx, "hourCycle", HOUR_CYCLES)?;
    let zone = zone_option(cx, options, own_zone)?;
    let components = components_option(cx, options)?;
    options.word(cx, "formatMatcher", &["basic", "best fit"])?;
    let date_style = options.word(cx, "dateStyle", STYLES)?;
    let time_style = options.word(cx, "timeStyle", STYLES)?;
    if date_style.or(time_style).is_some() && !components.is_empty() {
        return Err(type_error!(cx, "dateStyle and timeStyle cannot go with the options for single fields"));
    }
    if date_style.is_some() && !subject.has_date() || time_style.is_some() && !subject.has_time() {
        return Err(type_error!(
            cx,
            "this method cannot take a {}Style",
            if subject.has_date() { "time" } else { "date" }
        ));
    }

    let mut locale = Negotiation::new(cx, requested);
    // These two name no one calendar, so the specification has a tabular one stand in.
    let is_vague = |name: &str| matches!(name, "islamic" | "islamic-rgsa");
    let calendar =
        locale.keyword("ca", calendar.as_deref(), |name| is_vague(name) || calendar_named(name).is_some());
    let calendar = calendar.as_deref().map(|name| if is_vague(name) { "islamic-tbla" } else { name });
    let hour_cycle = match hour12 {
        Some(true) => Some(twelve_hour_cycle(&locale.tag.id).into()),
        Some(false) => Some("h23".into()),
        None => locale.keyword("hc", hour_cycle, |cycle| HOUR_CYCLES.contains(&cycle)),
    };
    let system = negotiate_system(&mut locale, system);

    let mut resolved = Resolved::default();
    resolved.push_text("locale", &locale.tag);
    resolved.push_text("calendar", calendar.unwrap_or_else(|| preferred_calendars(&locale.tag.id)[0]));
    resolved.push_text("numberingSystem", system);
    resolved.push_optional("timeZone", zone.as_deref());
    resolved.push_optional("hourCycle", hour_cycle.as_deref());
    components.push_to(&mut resolved);
    resolved.push_optional("dateStyle", date_style);
    resolved.push_optional("timeStyle", time_style);
    if subject != Subject::Any {
        subject.push_to(&mut resolved);
    }
    Ok(resolved)
}
