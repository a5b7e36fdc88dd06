//! Character classes: the plain kind, and the set expressions of the `v` flag.
//!
//! Under `v` with case ignored, every operand is closed over case before it is combined. Union,
//! intersection, difference and complement keep a set closed, so this equals the specification's
//! folding of each operand.

use ferrite_js_arena::JobVec;

use super::{Parser, Result};
use crate::Flags;
use crate::char_set::CharRange;
use crate::class_set::ClassSet;
use crate::tree::Node;

const UNTERMINATED: &str = "unterminated character class";
const INVALID_OPERATION: &str = "invalid set operation in character class";

enum ClassAtom<'job> {
    Character(u32),
    Set(ClassSet<'job>),
}

impl<'job> Parser<'_, 'job> {
    pub(super) fn class(&mut self) -> Result<Node> {
        self.cursor.offset += 1;
        let set = self.class_body()?;
        self.class_node(set)
    }

    /// What follows `[`.
    fn class_body(&mut self) -> Result<ClassSet<'job>> {
        self.job.check_depth()?;
        let negated = self.cursor.eat('^');
        let mut set = if self.flags.contains(Flags::UNICODE_SETS) {
            self.set_expression()?
        } else {
            self.class_ranges()?
        };
        if negated {
            self.negate(&mut set)?;
        }
        Ok(set)
    }

    pub(super) fn negate(&self, set: &mut ClassSet<'job>) -> Result<()> {
        if set.may_contain_strings {
            return self.error("a negated class cannot contain strings");
        }
        self.job.charge(set.cost())?;
        Ok(set.chars.complement()?)
    }

    pub(super) fn close_over_case(&self, set: &mut ClassSet<'job>) -> Result<()> {
        if let Some(cycles) = self.case_cycles() {
            set.ignore_case(cycles)?;
            self.job.charge(set.cost().saturating_mul(16))?;
        }
        Ok(())
    }

    /// Longer strings are tried first, then single characters, then the empty string.
    pub(super) fn class_node(&mut self, mut set: ClassSet<'job>) -> Result<Node> {
        self.job.charge(set.cost())?;
        set.sort_strings();
        let base = self.pending.len();
        for equal_strings in set.strings.chunk_by(|a, b| **a == **b).filter(|equal| !equal[0].is_empty()) {
            let string_base = self.pending.len();
            for &c in equal_strings[0].iter() {
                let node = self.character_node(c)?;
                self.push_term(string_base, node)?;
            }
            let string = self.finish_list(string_base, Node::Sequence)?;
            self.pending.push(string)?;
        }
        let characters = self.set_node(set.chars)?;
        self.pending.push(characters)?;
        if set.strings.last().is_some_and(|string| string.is_empty()) {
            self.pending.push(Node::EMPTY)?;
        }
        self.finish_list(base, Node::Alternation)
    }

    fn class_ranges(&mut self) -> Result<ClassSet<'job>> {
        let mut set = ClassSet::new(self.job.allocator());
        while !self.cursor.eat(']') {
            self.job.charge(2)?;
            let first = self.class_atom()?;
            if self.cursor.looks_at("-]") || !self.cursor.eat('-') {
                first.add_to(&mut set)?;
                continue;
            }
            match (first, self.class_atom()?) {
                (ClassAtom::Character(first), ClassAtom::Character(last)) => {
                    set.chars.add(self.range(first, last)?)?;
                }
                _ if self.unicode() => return self.error("a class escape cannot bound a range"),
                (first, last) => {
                    first.add_to(&mut set)?;
                    ClassAtom::Character('-'.into()).add_to(&mut set)?;
                    last.add_to(&mut set)?;
                }
            }
        }
        self.close_over_case(&mut set)?;
        Ok(set)
    }

    fn class_atom(&mut self) -> Result<ClassAtom<'job>> {
        if !self.cursor.eat('\\') {
            return self.source_character(UNTERMINATED).map(ClassAtom::Character);
        }
        match self.class_escape()? {
            Some(set) => Ok(ClassAtom::Set(set)),
            None => self.character_escape(true).map(ClassAtom::Character),
        }
    }

    fn range(&self, first: u32, last: u32) -> Result<CharRange> {
        if first > last {
            return self.error("range out of order in character class");
        }
        Ok(CharRange { first, last })
    }

    fn set_expression(&mut self) -> Result<ClassSet<'job>> {
        if self.cursor.eat(']') {
            return Ok(ClassSet::new(self.job.allocator()));
        }
        let (mut set, is_range) = self.set_operand_or_range()?;
        let operator = ["&&", "--"].into_iter().find(|operator| !is_range && self.cursor.looks_at(operator));
        while !self.cursor.eat(']') {
            if let Some(operator) = operator
                && (!self.cursor.eat_all(operator) || operator == "&&" && self.cursor.looks_at("&"))
            {
                return self.error(if self.cursor.peek().is_some() {
                    INVALID_OPERATION
                } else {
                    UNTERMINATED
                });
            }
            let (operand, is_range) = self.set_operand_or_range()?;
            self.job.charge(operand.cost().saturating_add(operator.map_or(1, |_| set.cost())))?;
            match operator {
                None => set.unite(operand)?,
                Some(_) if is_range => return self.error(INVALID_OPERATION),
                Some("&&") => set.intersect(operand)?,
                Some(_) => set.subtract(operand)?,
            }
        }
        Ok(set)
    }

    /// Also says whether it was a range, which only a union may hold.
    fn set_operand_or_range(&mut self) -> Result<(ClassSet<'job>, bool)> {
        if self.cursor.eat('[') {
            return Ok((self.class_body()?, false));
        }
        if self.cursor.eat_all("\\q{") {
            return Ok((self.string_disjunction()?, false));
        }
        if self.cursor.eat('\\') {
            if let Some(set) = self.class_escape()? {
                return Ok((set, false));
            }
            self.cursor.offset -= 1;
        }
        let first = self.set_character()?;
        let is_range = !self.cursor.looks_at("--") && self.cursor.eat('-');
        let last = if is_range { self.set_character()? } else { first };
        let mut set = ClassSet::new(self.job.allocator());
        set.chars.add(self.range(first, last)?)?;
        self.close_over_case(&mut set)?;
        Ok((set, is_range))
    }

    /// What follows `\q{`.
    fn string_disjunction(&mut self) -> Result<ClassSet<'job>> {
        let mut set = ClassSet::new(self.job.allocator());
        loop {
            let mut string = JobVec::new(self.job.allocator());
            while !matches!(self.cursor.peek(), Some('|' | '}')) {
                string.push(self.set_character()?)?;
            }
            self.job.charge(1 + string.len() as u32)?;
            set.add_string(string)?;
            if self.cursor.eat_if(|_| true) == Some('}') {
                self.close_over_case(&mut set)?;
                return Ok(set);
            }
        }
    }

    fn set_character(&mut self) -> Result<u32> {
        if self.cursor.eat('\\') {
            return match self.cursor.eat_if(|c| "&-!#%,:;<=>@`~".contains(c)) {
                Some(punctuator) => Ok(punctuator.into()),
                None => self.character_escape(true),
            };
        }
        match self.cursor.peek() {
            Some(c) if "()[]{}/-|".contains(c) => self.error("this character must be escaped in a class"),
            Some(c) if "&!#$%*+,.:;<=>?@^`~".contains(c) && self.cursor.peek_at(1) == Some(c) => {
                self.error(INVALID_OPERATION)
            }
            _ => self.source_character(UNTERMINATED),
        }
    }
}

impl<'job> ClassAtom<'job> {
    fn add_to(self, set: &mut ClassSet<'job>) -> Result<()> {
        match self {
            Self::Character(c) => Ok(set.chars.add(CharRange::single(c))?),
            Self::Set(other) => Ok(set.unite(other)?),
        }
    }
}
