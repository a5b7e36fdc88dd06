//! Reads objects of options. Scripts can see the order of the reads, which is alphabetical.

use core::str::FromStr;

use ferrite_js_vm::{Object, Result, Scope, Value, range_error, type_error};
use temporal_rs::options::{
    DifferenceSettings, DisplayCalendar, Overflow, RoundingIncrement, RoundingOptions,
    ToStringRoundingOptions,
};
use temporal_rs::parsers::Precision;

use crate::convert::{OrThrow, text_of, to_integer};

#[derive(Clone, Copy)]
pub enum Options<'a> {
    None,
    Object(Object<'a>),
    /// A string that stands for an object with one option, which has this name.
    Shorthand(&'static str, Value<'a>),
}

impl<'a> Options<'a> {
    /// GetOptionsObject.
    pub fn new(cx: &mut Scope<'_>, value: Value<'a>) -> Result<Self> {
        match value.as_object() {
            Some(object) => Ok(Self::Object(object)),
            None if value.is_undefined() => Ok(Self::None),
            None => Err(type_error!(cx, "{} is not an object of options", value.show(cx))),
        }
    }

    /// An argument that must be given, either as options or as the value of the option `name`.
    pub fn required(cx: &mut Scope<'_>, value: Value<'a>, name: &'static str) -> Result<Self> {
        match value.as_string() {
            Some(_) => Ok(Self::Shorthand(name, value)),
            None if value.is_undefined() => Err(type_error!(cx, "the option {name} is required")),
            None => Self::new(cx, value),
        }
    }

    pub fn value<'s>(self, cx: &mut Scope<'s>, name: &str) -> Result<Option<Value<'s>>> {
        let value = match self {
            Self::Object(object) => object.get(cx, name)?,
            Self::Shorthand(own_name, value) if own_name == name => cx.root(value),
            _ => Value::UNDEFINED,
        };
        Ok((!value.is_undefined()).then_some(value))
    }

    /// An option whose value is one of a few words.
    pub fn word<T: FromStr>(self, cx: &mut Scope<'_>, name: &str) -> Result<Option<T>> {
        let Some(value) = self.value(cx, name)? else { return Ok(None) };
        let string = value.to_string(cx)?;
        let word = text_of(cx, string)?;
        word.parse().map(Some).map_err(|_| range_error!(cx, "\"{word}\" is not a valid {name}"))
    }

    pub fn required_word<T: FromStr>(self, cx: &mut Scope<'_>, name: &str) -> Result<T> {
        self.word(cx, name)?.ok_or_else(|| range_error!(cx, "the option {name} is required"))
    }

    pub fn overflow(self, cx: &mut Scope<'_>) -> Result<Overflow> {
        Ok(self.word(cx, "overflow")?.unwrap_or(Overflow::Constrain))
    }

    pub fn calendar_name(self, cx: &mut Scope<'_>) -> Result<DisplayCalendar> {
        Ok(self.word(cx, "calendarName")?.unwrap_or(DisplayCalendar::Auto))
    }

    /// All but `largestUnit`.
    pub fn rounding(self, cx: &mut Scope<'_>) -> Result<RoundingOptions> {
        let mut rounding = RoundingOptions::default();
        rounding.largest_unit = None;
        if let Some(value) = self.value(cx, "roundingIncrement")? {
            rounding.increment = Some(RoundingIncrement::try_from(to_integer(cx, value)?).or_throw(cx)?);
        }
        rounding.rounding_mode = self.word(cx, "roundingMode")?;
        rounding.smallest_unit = self.word(cx, "smallestUnit")?;
        Ok(rounding)
    }

    pub fn difference(self, cx: &mut Scope<'_>) -> Result<DifferenceSettings> {
        let mut settings = DifferenceSettings::default();
        settings.largest_unit = self.word(cx, "largestUnit")?;
        let rounding = self.rounding(cx)?;
        settings.increment = rounding.increment;
        settings.rounding_mode = rounding.rounding_mode;
        settings.smallest_unit = rounding.smallest_unit;
        Ok(settings)
    }

    /// GetTemporalFractionalSecondDigitsOption.
    pub fn precision(self, cx: &mut Scope<'_>) -> Result<Precision> {
        let Some(value) = self.value(cx, "fractionalSecondDigits")? else { return Ok(Precision::Auto) };
        match value.as_number() {
            Some(digits @ 0.0..10.0) => Ok(Precision::Digit(digits as u8)),
            None if value.to_flat_string(cx)?.chars(cx).is("auto") => Ok(Precision::Auto),
            _ => Err(range_error!(cx, "fractionalSecondDigits must be \"auto\" or from 0 to 9")),
        }
    }

    /// The options of `toString` that follow the precision.
    pub fn text_rounding(self, cx: &mut Scope<'_>, precision: Precision) -> Result<ToStringRoundingOptions> {
        let rounding_mode = self.word(cx, "roundingMode")?;
        Ok(ToStringRoundingOptions {
            precision,
            rounding_mode,
            smallest_unit: self.word(cx, "smallestUnit")?,
        })
    }
}

/// The one option of most methods.
pub fn overflow_option(cx: &mut Scope<'_>, options: Value<'_>) -> Result<Overflow> {
    Options::new(cx, options)?.overflow(cx)
}
