//! Everything after a backslash.

use super::{Parser, Result};
use crate::Flags;
use crate::case::CaseCycles;
use crate::char_set::{DIGITS, WHITE_SPACE, WORD_CHARACTERS};
use crate::class_set::ClassSet;
use crate::tree::{Node, Reference};

impl<'job> Parser<'_, 'job> {
    pub(super) fn atom_escape(&mut self) -> Result<Node> {
        self.cursor.offset += 1;
        if let Some(target) = self.back_reference()? {
            return Ok(Node::BackReference { target, ignore_case: self.flags.contains(Flags::IGNORE_CASE) });
        }
        if let Some(mut set) = self.class_escape()? {
            self.close_over_case(&mut set)?;
            return self.class_node(set);
        }
        let c = self.character_escape(false)?;
        self.character_node(c)
    }

    fn back_reference(&mut self) -> Result<Option<Reference>> {
        if matches!(self.cursor.peek(), Some('1'..='9')) {
            let groups = self.census.groups.into();
            let group = self.cursor.attempt(|cursor| cursor.number(10).filter(|&group| group <= groups));
            if group.is_none() && self.unicode() {
                return self.error("reference to an unknown group");
            }
            return Ok(group.map(|group| Reference::Group(group as u32)));
        }
        if (self.unicode() || self.census.has_names) && self.cursor.eat_all("k<") {
            let offset = self.cursor.offset;
            let name = self.group_name()?;
            self.name_references.push((name, offset))?;
            return Ok(Some(Reference::Name(name)));
        }
        Ok(None)
    }

    /// `CharacterClassEscape`, if one comes next.
    pub(super) fn class_escape(&mut self) -> Result<Option<ClassSet<'job>>> {
        let letters = if self.unicode() { "dDsSwWpP" } else { "dDsSwW" };
        let Some(letter) = self.cursor.eat_if(|c| letters.contains(c)) else { return Ok(None) };
        let mut set = ClassSet::new(self.job.allocator());
        match letter.to_ascii_lowercase() {
            'd' => set.chars.add_all(DIGITS)?,
            's' => set.chars.add_all(WHITE_SPACE)?,
            'w' => {
                set.chars.add_all(WORD_CHARACTERS)?;
                if self.unicode() && self.flags.contains(Flags::IGNORE_CASE) {
                    CaseCycles::of(self.flags).close(&mut set.chars)?;
                }
            }
            _ => self.property(&mut set)?,
        }
        // Under `v` case is ignored before negating, and under `u` after.
        if self.flags.contains(Flags::UNICODE_SETS) {
            self.close_over_case(&mut set)?;
        }
        if letter.is_ascii_uppercase() {
            self.negate(&mut set)?;
        }
        Ok(Some(set))
    }

    #[cfg(feature = "unicode")]
    fn property(&mut self, set: &mut ClassSet<'job>) -> Result<()> {
        use crate::properties::Property;

        self.job.charge(Property::COST)?;
        let property = self.cursor.attempt(|cursor| {
            let mut expression = [0; 64];
            let mut length = 0;
            cursor.eat_if(|c| c == '{')?;
            while !cursor.eat('}') {
                *expression.get_mut(length)? = cursor.eat_if(|c| c.is_ascii())? as u8;
                length += 1;
            }
            Property::named(&expression[..length])
        });
        let Some(property) = property else { return self.error("invalid property name") };
        set.may_contain_strings = property.is_of_strings();
        if set.may_contain_strings && !self.flags.contains(Flags::UNICODE_SETS) {
            return self.error("a property of strings needs the v flag");
        }
        if self.purpose == super::Purpose::Compile {
            property.add_to(set)?;
        }
        Ok(())
    }

    #[cfg(not(feature = "unicode"))]
    fn property(&mut self, _set: &mut ClassSet<'job>) -> Result<()> {
        self.error("property escapes need an engine built with the `unicode` feature")
    }

    /// An escape that stands for one character.
    pub(super) fn character_escape(&mut self, in_class: bool) -> Result<u32> {
        let unicode = self.unicode();
        let start = self.cursor.offset;
        let escaped = self.source_character("\\ at end of pattern")?;
        let value = match char::from_u32(escaped).unwrap_or(char::REPLACEMENT_CHARACTER) {
            'b' if in_class => Some(0x08),
            't' => Some(0x09),
            'n' => Some(0x0A),
            'v' => Some(0x0B),
            'f' => Some(0x0C),
            'r' => Some(0x0D),
            'c' => {
                let lenient = in_class && !unicode;
                let is_control =
                    |c: char| c.is_ascii_alphabetic() || lenient && (c.is_ascii_digit() || c == '_');
                let control = self.cursor.eat_if(is_control);
                if control.is_none() && !unicode {
                    // The backslash stands for itself, and the `c` is read again.
                    self.cursor.offset = start;
                    return Ok('\\'.into());
                }
                control.map(|c| u32::from(c) % 32)
            }
            'x' => self.cursor.hex_digits(2),
            'u' => self.cursor.unicode_escape(unicode),
            '0' if !matches!(self.cursor.peek(), Some('0'..='9')) => Some(0),
            '0'..='7' if !unicode => Some(self.legacy_octal(escaped - u32::from('0'))),
            'k' if self.census.has_names => return self.error("invalid named reference"),
            '-' if in_class => Some(escaped),
            c => "^$\\.*+?()[]{}|/".contains(c).then_some(escaped),
        };
        match value {
            Some(value) => Ok(value),
            None if unicode => self.error("invalid escape"),
            None => Ok(escaped),
        }
    }

    fn legacy_octal(&mut self, first_digit: u32) -> u32 {
        let further_digits = if first_digit < 4 { 2 } else { 1 };
        (0..further_digits)
            .map_while(|_| self.cursor.digit(8))
            .fold(first_digit, |value, digit| value * 8 + digit)
    }
}
