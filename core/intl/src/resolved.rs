//! The options that a constructor settled on, as text that can lie in the heap and be a key of the cache.
//!
//! Each line is a name, a sign for the type, and a value. A list is separated by spaces.

use alloc::string::String;
use core::fmt::{Display, Write};

use ferrite_js_vm::{Object, Result, Scope, Value};
use icu_locale::{DataLocale, Locale};

use crate::parts::array_of;

const TEXT: char = '=';
const NUMBER: char = '#';
const FLAG: char = '?';
const LIST: char = '[';

#[derive(Clone, Default)]
pub struct Resolved(pub String);

impl Resolved {
    fn push(&mut self, name: &str, sign: char, value: impl Display) {
        writeln!(self.0, "{name}{sign}{value}").expect("a string takes any text");
    }

    pub fn push_text(&mut self, name: &str, text: impl Display) {
        self.push(name, TEXT, text);
    }

    pub fn push_optional(&mut self, name: &str, text: Option<&str>) {
        if let Some(text) = text {
            self.push_text(name, text);
        }
    }

    pub fn push_number(&mut self, name: &str, number: i16) {
        self.push(name, NUMBER, number);
    }

    pub fn push_flag(&mut self, name: &str, flag: bool) {
        self.push(name, FLAG, flag);
    }

    pub fn push_list(&mut self, name: &str, items: &[&str]) {
        self.push(name, LIST, items.join(" "));
    }

    /// A value of any type, as it is written.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix([TEXT, NUMBER, FLAG, LIST]))
    }

    pub fn is(&self, name: &str, value: &str) -> bool {
        self.get(name) == Some(value)
    }

    pub fn number(&self, name: &str) -> Option<i16> {
        self.get(name)?.parse().ok()
    }

    /// The locale, without its extensions.
    pub fn locale(&self) -> Option<Locale> {
        Some(self.get("locale")?.parse::<Locale>().ok()?.id.into())
    }

    pub fn data_locale(&self) -> Option<DataLocale> {
        Some(self.locale()?.id.into())
    }

    pub fn to_object<'s>(&self, cx: &mut Scope<'s>) -> Result<Value<'s>> {
        let object = Object::plain(cx)?;
        for line in self.0.lines() {
            let cx = &mut cx.turn()?;
            let (name, rest) = line.split_at(line.find([TEXT, NUMBER, FLAG, LIST]).unwrap_or(0));
            let value = match (rest.chars().next(), &rest[1..]) {
                (Some(NUMBER), number) => Value::int(number.parse().unwrap_or(0)),
                (Some(FLAG), flag) => Value::bool(flag == "true"),
                (Some(LIST), items) => array_of(cx, items.split(' '))?,
                (_, text) => cx.string(text)?,
            };
            object.create(cx, name, value)?;
        }
        Ok(object.into())
    }
}
