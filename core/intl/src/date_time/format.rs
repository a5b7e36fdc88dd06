//! The formatter: one pattern, for one kind of subject.

use alloc::string::String;
use alloc::vec::Vec;

use ferrite_js_temporal::{OrThrow, Zones};
use ferrite_js_vm::{Intrinsic, Result, Scope, Vm, type_error};
use icu_calendar::AnyCalendarKind;
use temporal_rs::TimeZone;

use super::calendars::{CalendarData, calendar_named};
use super::components::{Component, Components, Subject};
use super::fields::{FieldWriter, Moment};
use super::layout::{Chooser, default_hour_cycle};
use super::pattern::{self, Item, Pattern};
use super::range::{self, RangePattern};
use super::resolve::resolve;
use crate::locale::set_keyword;
use crate::number::Symbols;
use crate::parts::{END, Parts, SHARED};
use crate::resolved::Resolved;
use crate::service::{Request, Service};

/// The option that asks for the patterns of ranges, which take longest to find.
pub const FOR_RANGES: &str = "forRanges";
const FORMAT_FUEL: u32 = 50;

pub struct DateTimeFormat {
    /// Empty if the options ask only for what the subject does not have.
    pattern: Pattern,
    ranges: Vec<(Component, RangePattern)>,
    writer: FieldWriter,
    pub calendar: AnyCalendarKind,
    hour_cycle: String,
    /// `None` for the host's zone, if that has no name.
    zone: Option<String>,
}

impl Service for DateTimeFormat {
    const NAME: &str = "DateTimeFormat";
    const PROTOTYPE: Intrinsic = Intrinsic::DateTimeFormatPrototype;

    fn resolve(cx: &mut Scope<'_>, request: Request<'_>) -> Result<Resolved> {
        resolve(cx, request, Subject::Any, None)
    }

    fn build(resolved: &Resolved) -> Option<Self> {
        let mut tag = resolved.locale()?;
        let locale = &resolved.data_locale()?;
        let subject = Subject::from_resolved(resolved);
        let calendar = calendar_named(resolved.get("calendar")?)?;
        let calendar_data = &CalendarData::of(calendar);
        let hour_cycle = resolved.get("hourCycle").unwrap_or_else(|| default_hour_cycle(&tag.id));
        let chooser = Chooser { locale, calendar: calendar_data, hour_cycle };
        let layout = match (resolved.get("dateStyle"), resolved.get("timeStyle")) {
            (None, None) => chooser.for_components(
                &Components::from_resolved(resolved).with_defaults(subject).unwrap_or_default(),
            )?,
            (date_style, time_style) => chooser.for_styles(date_style, time_style, subject)?,
        };
        let ranges =
            if resolved.get(FOR_RANGES).is_some() { range::patterns(&chooser, &layout)? } else { Vec::new() };

        let pattern = layout.whole();
        let system = resolved.get("numberingSystem")?;
        set_keyword(&mut tag, "nu", system);
        let zone = if subject.is_plain() { Some("UTC") } else { resolved.get("timeZone") };
        let items = pattern.iter().chain(ranges.iter().flat_map(|(_, range)| range).map(|(item, _)| item));
        let writer = FieldWriter::new(items, &tag, calendar_data, Symbols::new(locale, system)?, zone);
        Some(Self {
            pattern,
            ranges,
            writer,
            calendar,
            hour_cycle: hour_cycle.into(),
            zone: zone.map(String::from),
        })
    }

    fn report(&self, vm: &Vm, resolved: Resolved) -> Resolved {
        let mut report = Resolved::default();
        for name in ["locale", "calendar", "numberingSystem"] {
            report.push_optional(name, resolved.get(name));
        }
        let by_offset = || Zones(vm).system(vm.now_ms()).identifier_with_provider(&Zones(vm)).ok();
        report.push_optional("timeZone", self.zone.clone().or_else(by_offset).as_deref());
        let shown = pattern::components_of(&self.pattern);
        if shown[Component::Hour].is_some() {
            report.push_text("hourCycle", &self.hour_cycle);
            report.push_flag("hour12", matches!(&*self.hour_cycle, "h11" | "h12"));
        }
        if resolved.get("dateStyle").or(resolved.get("timeStyle")).is_none() {
            shown.push_to(&mut report);
        }
        for name in ["dateStyle", "timeStyle"] {
            report.push_optional(name, resolved.get(name));
        }
        report
    }
}

impl DateTimeFormat {
    pub fn moment(&self, cx: &mut Scope<'_>, epoch_ms: i64) -> Result<Moment> {
        if self.pattern.is_empty() {
            return Err(type_error!(cx, "the format shows none of the fields that this value has"));
        }
        cx.charge(FORMAT_FUEL)?;
        let offset = match &self.zone {
            None => (cx.time_zone_offset_ms(epoch_ms as f64) / 1000.0) as i32,
            Some(name) => {
                let zone = TimeZone::try_from_identifier_str_with_provider(name, &Zones(cx));
                let offset =
                    zone.and_then(|zone| Zones(cx).offset_seconds(zone, i128::from(epoch_ms) * 1_000_000));
                offset.or_throw(cx)? as i32
            }
        };
        Ok(Moment::new(epoch_ms, offset, self.calendar))
    }

    pub fn format(&self, moment: &Moment) -> Parts {
        let mut out = Parts::new();
        self.pattern.iter().for_each(|item| self.writer.write(&mut out, item, moment));
        out
    }

    /// PartitionDateTimeRangePattern.
    pub fn format_range(&self, start: &Moment, end: &Moment) -> Parts {
        let difference = range::greatest_difference(start, end);
        let single = self.format(start);
        let is_finer_than_shown = self
            .pattern
            .iter()
            .filter_map(Item::component)
            .all(|shown| shown < difference || shown == Component::Zone);
        let looks_same = (difference > Component::Day || is_finer_than_shown) && single == self.format(end);
        let mut out = Parts::new();
        let Some((_, pattern)) =
            self.ranges.iter().find(|(component, _)| *component == difference && !looks_same)
        else {
            out.extend(single.iter(), Some(SHARED));
            return out;
        };
        for run in pattern.chunk_by(|left, right| left.1 == right.1) {
            let label = run[0].1;
            let mut parts = Parts::new();
            run.iter().for_each(|(item, _)| {
                self.writer.write(&mut parts, item, if label == END { end } else { start })
            });
            out.extend(parts.iter(), Some(label));
        }
        out
    }

    /// The text of the zone's name alone.
    pub fn zone_name(&self, moment: &Moment) -> Parts {
        let mut out = Parts::new();
        let zone = self.pattern.iter().filter(|item| item.component() == Some(Component::Zone));
        zone.for_each(|item| self.writer.write(&mut out, item, moment));
        out
    }
}
