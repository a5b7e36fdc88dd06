//! `Date.parse`: the standard format first, then the looser spellings that browsers accept, such as
//! `Mar 7 2021 4:05 PM`, `Sun, 07 Mar 2021 16:05:00 GMT+0100 (CET)`, `3/7/21` and `2021-03-07 16:05`.

use ferrite_js_vm::{Chars, Vm};

use super::calendar::{self, MONTH_NAMES, MS_PER_MINUTE};

/// Text longer than this, apart from white space around it, is not a date.
pub const MAX_LEN: usize = 1024;

/// Hours ahead of UTC, for the zone names of RFC 2822.
const ZONES: [(&str, i8); 12] = [
    ("Z", 0),
    ("UT", 0),
    ("UTC", 0),
    ("GMT", 0),
    ("EST", -5),
    ("EDT", -4),
    ("CST", -6),
    ("CDT", -5),
    ("MST", -7),
    ("MDT", -6),
    ("PST", -8),
    ("PDT", -7),
];

/// The time value that `text` spells, or NaN.
pub fn parse(vm: &Vm, text: Chars<'_>) -> f64 {
    let text = text.slice(text.trimmed_range());
    if text.len() > MAX_LEN {
        return f64::NAN;
    }
    let written = standard(Cursor { text, at: 0 }).or_else(|| Loose::default().read(Cursor { text, at: 0 }));
    written.and_then(|written| written.to_time(vm)).map_or(f64::NAN, calendar::clip)
}

/// A date as it was written.
struct Written {
    year: i32,
    /// January is 1.
    month: i32,
    day: i32,
    clock: Clock,
    /// Minutes ahead of UTC; `None` for local time.
    offset: Option<i32>,
}

/// Hours, minutes, seconds and milliseconds.
type Clock = [i32; 4];

impl Written {
    fn to_time(&self, vm: &Vm) -> Option<f64> {
        let [hour, minute, second, ms] = self.clock;
        let is_date = (1..=12).contains(&self.month) && (1..=31).contains(&self.day);
        let is_clock = (hour < 24 && minute < 60 && second < 60) || self.clock == [24, 0, 0, 0];
        let time =
            calendar::join([self.year, self.month - 1, self.day, hour, minute, second, ms].map(f64::from));
        (is_date && is_clock).then(|| match self.offset {
            Some(minutes) => time - f64::from(minutes) * MS_PER_MINUTE,
            None => calendar::from_local(vm, time),
        })
    }
}

#[derive(Clone, Copy)]
struct Number {
    /// It saturates.
    value: i32,
    digits: usize,
}

struct Cursor<'t> {
    text: Chars<'t>,
    at: usize,
}

impl<'t> Cursor<'t> {
    /// The next unit in upper case. One outside ASCII reads as a space or as the letter `X`.
    fn peek(&self) -> Option<u8> {
        self.text.get(self.at).map(|unit| match unit {
            _ if Chars::is_white_space(unit) => b' ',
            0x80.. => b'X',
            _ => (unit as u8).to_ascii_uppercase(),
        })
    }

    fn is_at_digit(&self) -> bool {
        self.peek().is_some_and(|unit| unit.is_ascii_digit())
    }

    fn eat(&mut self, expected: u8) -> bool {
        let is_there = self.peek() == Some(expected);
        self.at += usize::from(is_there);
        is_there
    }

    fn take_while(&mut self, belongs: fn(&u8) -> bool) -> Chars<'t> {
        let start = self.at;
        while self.peek().as_ref().is_some_and(belongs) {
            self.at += 1;
        }
        self.text.slice(start..self.at)
    }

    fn sign(&mut self) -> Option<i32> {
        if self.eat(b'+') { Some(1) } else { self.eat(b'-').then_some(-1) }
    }

    fn number(&mut self) -> Option<Number> {
        let digits = self.take_while(u8::is_ascii_digit);
        (!digits.is_empty()).then(|| Number { value: decimal(digits), digits: digits.len() })
    }

    fn fixed_number(&mut self, digits: usize) -> Option<i32> {
        self.number().filter(|number| number.digits == digits).map(|number| number.value)
    }

    /// The rest of a time of day, after `hour` and its colon. If `is_strict`, each part has two digits.
    fn clock(&mut self, hour: i32, is_strict: bool) -> Option<Clock> {
        let part =
            |cursor: &mut Self| Some(cursor.number().filter(|part| !is_strict || part.digits == 2)?.value);
        let minute = part(self)?;
        if !self.eat(b':') {
            return Some([hour, minute, 0, 0]);
        }
        let second = part(self)?;
        if !self.eat(b'.') {
            return Some([hour, minute, second, 0]);
        }
        let fraction = self.take_while(u8::is_ascii_digit);
        let kept = fraction.len().min(3);
        (kept > 0)
            .then(|| [hour, minute, second, decimal(fraction.slice(0..kept)) * 10_i32.pow(3 - kept as u32)])
    }

    /// An offset in minutes, after its sign: `H`, `HH`, `HHMM` or `HH:MM`.
    fn offset(&mut self) -> Option<i32> {
        let Number { value, digits } = self.number()?;
        let (hours, minutes) = match digits {
            1 | 2 if self.eat(b':') => (value, self.fixed_number(2)?),
            1 | 2 => (value, 0),
            _ => (value / 100, value % 100),
        };
        (hours < 24 && minutes < 60).then_some(hours * 60 + minutes)
    }

    /// Skips the rest of a comment, which may nest and need not be closed.
    fn skip_comment(&mut self) {
        let mut depth = 1;
        while let Some(unit) = self.peek().filter(|_| depth > 0) {
            depth += i32::from(unit == b'(') - i32::from(unit == b')');
            self.at += 1;
        }
    }
}

fn decimal(digits: Chars<'_>) -> i32 {
    digits.units().fold(0, |high, digit| high.saturating_mul(10).saturating_add(i32::from(digit) - 0x30))
}

fn is_word(word: Chars<'_>, name: &str) -> bool {
    word.units().map(|unit| unit | 0x20).eq(name.bytes().map(|byte| u16::from(byte | 0x20)))
}

/// The Date Time String Format.
fn standard(mut cursor: Cursor<'_>) -> Option<Written> {
    let year = match cursor.sign() {
        Some(sign) => sign * cursor.fixed_number(6).filter(|&year| year != 0 || sign > 0)?,
        None => cursor.fixed_number(4)?,
    };
    let mut written = Written { year, month: 1, day: 1, clock: [0; 4], offset: Some(0) };
    if cursor.eat(b'-') {
        written.month = cursor.fixed_number(2)?;
        if cursor.eat(b'-') {
            written.day = cursor.fixed_number(2)?;
        }
    }
    if cursor.eat(b'T') {
        let hour = cursor.fixed_number(2).filter(|_| cursor.eat(b':'))?;
        written.clock = cursor.clock(hour, true)?;
        written.offset = match cursor.sign() {
            Some(sign) => Some(sign * cursor.offset()?),
            None => cursor.eat(b'Z').then_some(0),
        };
    }
    cursor.peek().is_none().then_some(written)
}

/// The pieces of a loosely written date, which may come in almost any order.
#[derive(Default)]
struct Loose {
    /// The numbers that are not part of the time of day or of the offset.
    numbers: heapless::Vec<Number, 3>,
    named_month: Option<i32>,
    clock: Option<Clock>,
    offset: Option<i32>,
}

impl Loose {
    fn read(mut self, mut cursor: Cursor<'_>) -> Option<Written> {
        let mut follows_space = true;
        while let Some(unit) = cursor.peek() {
            if let Some(number) = cursor.number() {
                if cursor.eat(b':') && self.clock.is_none() {
                    self.clock = Some(cursor.clock(number.value, false)?);
                } else {
                    self.numbers.push(number).ok()?;
                }
            } else if unit.is_ascii_alphabetic() {
                let word = cursor.take_while(u8::is_ascii_alphabetic);
                self.add_word(word, cursor.is_at_digit())?;
            } else if let Some(sign) = cursor.sign() {
                self.add_signed(&mut cursor, sign, follows_space)?;
            } else if cursor.eat(b'(') {
                cursor.skip_comment();
            } else {
                cursor.at += 1;
            }
            follows_space = unit == b' ';
        }
        self.finish()
    }

    /// After a sign comes an offset, or a year before year 0 as `toString` writes it, or it only separates.
    fn add_signed(&mut self, cursor: &mut Cursor<'_>, sign: i32, follows_space: bool) -> Option<()> {
        let precedes_digit = cursor.is_at_digit();
        if precedes_digit
            && (self.offset == Some(0) || (self.clock.is_some() && !self.is_within_date(follows_space)))
        {
            self.offset = Some(sign * cursor.offset()?);
        } else if precedes_digit && follows_space && sign < 0 {
            let year = cursor.number().filter(|year| year.digits >= 4 && year.value != 0)?;
            self.numbers.push(Number { value: -year.value, ..year }).ok()?;
        }
        Some(())
    }

    /// Whether a dash here joins the parts of a date, as in `16:05 7-Mar-2021`.
    fn is_within_date(&self, follows_space: bool) -> bool {
        !follows_space && self.numbers.len() + usize::from(self.named_month.is_some()) < 3
    }

    fn add_word(&mut self, word: Chars<'_>, precedes_digit: bool) -> Option<()> {
        let prefix = word.slice(0..word.len().min(3));
        let has_numbers = !self.numbers.is_empty() || self.clock.is_some();
        if let Some(month) = MONTH_NAMES.iter().position(|name| is_word(prefix, name)) {
            self.named_month = Some(month as i32 + 1);
        } else if let Some((_, hours)) = ZONES.iter().find(|(name, _)| has_numbers && is_word(word, name)) {
            self.offset = Some(i32::from(*hours) * 60);
        } else if let Some([hour @ 0..=12, ..]) = &mut self.clock
            && (is_word(word, "AM") || is_word(word, "PM"))
        {
            *hour = *hour % 12 + if is_word(word, "PM") { 12 } else { 0 };
        } else if has_numbers || precedes_digit {
            // Any word may stand apart at the start, as the day of the week does.
            return None;
        }
        Some(())
    }

    fn finish(self) -> Option<Written> {
        /// Browsers agree on this year for a date that has none.
        const NO_YEAR: Number = Number { value: 2001, digits: 4 };
        let is_day = |number: Number| (1..=31).contains(&number.value) && number.digits <= 2;
        let (year, month, day) = match (self.named_month, &self.numbers[..]) {
            (Some(month), &[day]) if is_day(day) => (NO_YEAR, month, day.value),
            (Some(month), &[year]) => (year, month, 1),
            (Some(month), &[day, year]) if is_day(day) => (year, month, day.value),
            (Some(month), &[year, day]) => (year, month, day.value),
            (None, &[month]) if is_day(month) => (NO_YEAR, month.value, 1),
            (None, &[year]) => (year, 1, 1),
            (None, &[month, day]) if is_day(month) => (NO_YEAR, month.value, day.value),
            (None, &[year, month]) => (year, month.value, 1),
            (None, &[month, day, year]) if is_day(month) => (year, month.value, day.value),
            (None, &[year, month, day]) => (year, month.value, day.value),
            _ => return None,
        };
        let century = match year {
            Number { digits: 3.., .. } => 0,
            Number { value: ..50, .. } => 2000,
            _ => 1900,
        };
        let clock = self.clock.unwrap_or_default();
        Some(Written { year: century + year.value, month, day, clock, offset: self.offset })
    }
}
