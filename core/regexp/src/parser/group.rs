//! Everything in parentheses, and group names.

use super::{Cursor, Parser, Result};
use crate::text::{self, Text};
use crate::tree::{Lookaround, NamedGroup, Node, Span};
use crate::{Flags, SyntaxError};

const MAX_GROUPS: u32 = 1 << 16;

/// What the meaning of `\1` and `\k` depends on, which may come later in the pattern.
pub(super) struct Census {
    /// Without group 0.
    pub groups: u32,
    pub has_names: bool,
}

impl Census {
    pub fn take(pattern: Text<'_>, flags: Flags) -> Self {
        let mut census = Self { groups: 0, has_names: false };
        let mut cursor = Cursor::new(pattern);
        let mut open_classes = 0;
        while let Some(c) = cursor.eat_if(|_| true) {
            match c {
                '\\' => cursor.offset += 1,
                '[' if open_classes == 0 || flags.contains(Flags::UNICODE_SETS) => open_classes += 1,
                ']' if open_classes > 0 => open_classes -= 1,
                '(' if open_classes == 0 => {
                    let named = cursor.looks_at("?<") && !matches!(cursor.peek_at(2), Some('=' | '!'));
                    census.has_names |= named;
                    census.groups += u32::from(named || !cursor.looks_at("?"));
                }
                _ => {}
            }
        }
        census
    }
}

impl Parser<'_, '_> {
    pub(super) fn group(&mut self) -> Result<Node> {
        self.cursor.offset += 1;
        if !self.cursor.eat('?') {
            return self.capture();
        }
        let behind = self.cursor.eat('<');
        if let Some(sign) = self.cursor.eat_if(|c| c == '=' || c == '!') {
            let first_group = self.tree.group_count;
            let body = self.group_body()?;
            let (body, groups) = (self.tree.add(body)?, self.groups_since(first_group));
            return Ok(Node::Lookaround(Lookaround { behind, negated: sign == '!', body, groups }));
        }
        if behind {
            self.declare_name()?;
            return self.capture();
        }
        let outer_flags = self.flags;
        self.flags = self.modifiers()?;
        let body = self.group_body();
        self.flags = outer_flags;
        body
    }

    fn group_body(&mut self) -> Result<Node> {
        let body = self.disjunction()?;
        if self.cursor.eat(')') { Ok(body) } else { self.error("unterminated group") }
    }

    fn capture(&mut self) -> Result<Node> {
        let group = self.tree.group_count;
        if group == MAX_GROUPS {
            return self.error("too many capture groups");
        }
        self.tree.group_count += 1;
        let body = self.group_body()?;
        Ok(Node::Capture { group, body: self.tree.add(body)? })
    }

    /// Reads `ims-ims:` and returns the flags for the group's body.
    fn modifiers(&mut self) -> Result<Flags> {
        let added = self.modifier_letters(Flags::empty())?;
        let has_dash = self.cursor.eat('-');
        let removed = self.modifier_letters(added)?;
        if has_dash && (added | removed).is_empty() || !self.cursor.eat(':') {
            return self.error("invalid group");
        }
        Ok((self.flags | added) - removed)
    }

    fn modifier_letters(&mut self, taken: Flags) -> Result<Flags> {
        let mut flags = Flags::empty();
        while let Some(letter) = self.cursor.eat_if(|c| matches!(c, 'i' | 'm' | 's')) {
            let flag = Flags::from_letter(letter.into()).unwrap_or_default();
            if (flags | taken).contains(flag) {
                return self.error("repeated flag in modifiers");
            }
            flags |= flag;
        }
        Ok(flags)
    }

    /// Names the group that is about to open.
    fn declare_name(&mut self) -> Result<()> {
        let name = self.group_name()?;
        self.job.charge((self.tree.named_groups.len() + self.earlier_alternatives.len()) as u32)?;
        // The latest namesake excludes all the earlier ones, so whatever excludes it does too.
        if let Some(namesake) = self.tree.groups_named(name).next_back()
            && !self.earlier_alternatives.iter().any(|groups| (groups.start..groups.end).contains(&namesake))
        {
            return self.error("duplicate capture group name");
        }
        Ok(self.tree.named_groups.push(NamedGroup { name, group: self.tree.group_count })?)
    }

    /// Reads `name>`.
    pub(super) fn group_name(&mut self) -> Result<Span> {
        let start = self.tree.units.len() as u32;
        let mut name = Span { start, end: start };
        while name.len() == 0 || !self.cursor.eat('>') {
            let c = if self.cursor.eat_all("\\u") {
                self.cursor.unicode_escape(true)
            } else {
                self.cursor.next_character(true)
            };
            let Some(c) = c.and_then(char::from_u32).filter(|&c| fits_identifier(c, name.len() == 0)) else {
                return self.error("invalid capture group name");
            };
            name.end = Span::append(&mut self.tree.units, text::encode(c.into(), &mut [0; 2]))?.end;
        }
        Ok(name)
    }

    pub(super) fn check_name_references(&self) -> Result<()> {
        for &(name, offset) in self.name_references.iter() {
            self.job.charge(self.tree.named_groups.len() as u32)?;
            if self.tree.groups_named(name).next().is_none() {
                return Err(SyntaxError { message: "reference to an unknown group name", offset }.into());
            }
        }
        Ok(())
    }
}

fn fits_identifier(c: char, is_first: bool) -> bool {
    match c {
        '$' | '_' => true,
        _ if is_first => unicode_id_start::is_id_start(c),
        _ => matches!(c, '\u{200C}' | '\u{200D}') || unicode_id_start::is_id_continue(c),
    }
}
