//! Patterns, in the letters of [UTS 35](https://unicode.org/reports/tr35/tr35-dates.html#Date_Field_Symbol_Table).

use alloc::string::String;
use alloc::vec::Vec;

use icu_datetime::provider::fields::{FieldLength, FieldNumericOverrides};
use icu_datetime::provider::pattern::{GenericPatternItem, PatternItem};
use icu_datetime::provider::semantic_skeletons::GluePattern;

use super::components::{Component, Components, FRACTIONS, ZONE_STYLES};

/// Widths beyond UTS 35's, for numbers with a spelling of their own.
pub const FIRST_YEAR_AS_WORD: u8 = 10;
pub const LUNAR_DAY: u8 = 11;

#[derive(Clone, PartialEq)]
pub enum Item {
    Literal(String),
    /// A letter and a width. That of `z` is an index of `ZONE_STYLES`, and `S` comes with its separator.
    Field(char, u8),
}

pub type Pattern = Vec<Item>;

impl Item {
    pub fn component(&self) -> Option<Component> {
        let Self::Field(letter, _) = self else { return None };
        Some(match letter {
            'E' | 'e' | 'c' => Component::Weekday,
            'G' => Component::Era,
            'y' | 'u' | 'U' | 'r' => Component::Year,
            'M' | 'L' => Component::Month,
            'd' => Component::Day,
            'a' | 'b' | 'B' => Component::DayPeriod,
            'h' | 'H' | 'k' | 'K' => Component::Hour,
            'm' => Component::Minute,
            's' => Component::Second,
            'S' => Component::Fraction,
            _ => Component::Zone,
        })
    }
}

pub fn space() -> Item {
    Item::Literal(" ".into())
}

fn push_literal(pattern: &mut Pattern, character: char) {
    match pattern.last_mut() {
        Some(Item::Literal(text)) => text.push(character),
        _ => pattern.push(Item::Literal(character.into())),
    }
}

pub fn from_items(items: impl Iterator<Item = PatternItem>) -> Pattern {
    let mut pattern = Pattern::new();
    for item in items {
        match item {
            PatternItem::Literal(character) => push_literal(&mut pattern, character),
            PatternItem::Field(field) => {
                let width = match field.length {
                    FieldLength::Two => 2,
                    FieldLength::Three => 3,
                    FieldLength::Four => 4,
                    FieldLength::Five => 5,
                    FieldLength::Six => 6,
                    FieldLength::NumericOverride(FieldNumericOverrides::Jpnyear) => FIRST_YEAR_AS_WORD,
                    FieldLength::NumericOverride(FieldNumericOverrides::Hanidays) => LUNAR_DAY,
                    _ => 1,
                };
                pattern.push(Item::Field(field.symbol.into(), width));
            }
        }
    }
    pattern
}

/// Puts `pieces` in a glue's places, in order, and `literal`'s results between them.
pub fn glued<T: Clone>(glue: &GluePattern<'_>, pieces: [&[T]; 2], literal: impl Fn(Item) -> T) -> Vec<T> {
    // ICU4X numbers the time 0, the date 1 and the zone 2, and the ends of a range 0 and 1.
    let mut whole = Vec::new();
    for item in glue.pattern.items.iter() {
        match item {
            GenericPatternItem::Placeholder(index) => {
                whole.extend_from_slice(pieces[usize::from(index != 0)])
            }
            GenericPatternItem::Literal(character) => whole.push(literal(Item::Literal(character.into()))),
        }
    }
    whole
}

pub fn width_of(pattern: &[Item], component: Component) -> Option<u8> {
    pattern.iter().find_map(|item| match item {
        Item::Field(_, width) if item.component() == Some(component) => Some(*width),
        _ => None,
    })
}

pub fn has_month_name(pattern: &[Item]) -> bool {
    width_of(pattern, Component::Month).is_some_and(|width| width > 2)
}

pub fn text_width(name: &str) -> Option<u8> {
    match name {
        "short" => Some(3),
        "long" => Some(4),
        "narrow" => Some(5),
        _ => None,
    }
}

/// Sets the widths of the numbers with these letters.
pub fn set_widths(pattern: &mut [Item], widths: &[(char, u8)]) {
    for item in pattern {
        if let Item::Field(letter, width @ ..=2) = item {
            *width = widths.iter().find(|(wanted, _)| wanted == letter).map_or(*width, |&(_, width)| width);
        }
    }
}

/// Gives fields the widths that were asked for. A number stays a number, and keeps the locale's own padding.
pub fn adjust(pattern: &mut [Item], wanted: &Components) {
    for item in pattern {
        let Some(name) = item.component().and_then(|component| wanted[component]) else { continue };
        let Item::Field(letter, width) = item else { continue };
        *width = match (*letter, name, *width) {
            ('U' | 'r' | 'z' | 'S' | 'a', ..) | (_, _, FIRST_YEAR_AS_WORD | LUNAR_DAY) => *width,
            ('M' | 'L', _, 3..) | ('E' | 'e' | 'c' | 'G' | 'B', ..) => text_width(name).unwrap_or(*width),
            (_, "2-digit", _) => 2,
            ('y', ..) => 1,
            _ => *width,
        };
    }
}

/// What a pattern shows, in the terms of the options.
pub fn components_of(pattern: &[Item]) -> Components {
    let mut shown = Components::default();
    for item in pattern {
        let (Some(component), &Item::Field(letter, width)) = (item.component(), item) else { continue };
        shown[component] = Some(match (letter, width) {
            ('a' | 'b', _) => continue,
            ('z', _) => ZONE_STYLES[usize::from(width)],
            ('S', _) => FRACTIONS[usize::from(width) - 1],
            ('U' | 'r', _) | (_, FIRST_YEAR_AS_WORD | LUNAR_DAY) => "numeric",
            (_, 4) => "long",
            (_, 5) => "narrow",
            ('E' | 'e' | 'c' | 'G' | 'B', _) | (_, 3) => "short",
            (_, 2) => "2-digit",
            _ => "numeric",
        });
    }
    shown
}
