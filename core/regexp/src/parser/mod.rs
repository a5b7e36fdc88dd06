//! Recursive descent over the pattern grammar, with Annex B outside the Unicode modes.
//!
//! A parsing function returns its node by value. A list of siblings waits on `pending` until it is
//! complete and then moves into the tree in one piece.

mod class;
mod cursor;
mod escape;
mod group;

use ferrite_js_arena::{Job, JobVec};

use crate::case::CaseCycles;
use crate::char_set::{CharRange, CharSet, LINE_TERMINATORS};
use crate::text::{self, Text};
use crate::tree::{Assertion, Node, Repeat, Span, Tree, UNBOUNDED};
use crate::{Error, Flags, SyntaxError};

use cursor::Cursor;

type Result<T> = core::result::Result<T, Error>;

const MAX_PATTERN_LENGTH: usize = 1 << 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Only errors matter: properties stay empty and case is not closed over.
    Validate,
    Compile,
}

pub(crate) fn parse<'job>(
    pattern: Text<'_>,
    flags: Flags,
    purpose: Purpose,
    job: &'job dyn Job,
) -> Result<Tree<'job>> {
    if pattern.len() > MAX_PATTERN_LENGTH {
        return Err(SyntaxError::TOO_LARGE.into());
    }
    job.charge(pattern.len() as u32)?;
    let allocator = job.allocator();
    let mut parser = Parser {
        cursor: Cursor::new(pattern),
        flags,
        purpose,
        job,
        census: group::Census::take(pattern, flags),
        tree: Tree::new(flags, allocator),
        pending: JobVec::new(allocator),
        earlier_alternatives: JobVec::new(allocator),
        name_references: JobVec::new(allocator),
    };
    let root = parser.disjunction()?;
    if parser.cursor.peek().is_some() {
        return parser.error("unmatched ')'");
    }
    parser.check_name_references()?;
    parser.tree.add(root)?;
    Ok(parser.tree)
}

struct Parser<'pattern, 'job> {
    cursor: Cursor<'pattern>,
    /// The flags as the enclosing modifiers left them.
    flags: Flags,
    purpose: Purpose,
    job: &'job dyn Job,
    census: group::Census,
    tree: Tree<'job>,
    pending: JobVec<'job, Node>,
    /// For each open disjunction, the groups in its finished alternatives.
    earlier_alternatives: JobVec<'job, Span>,
    /// The name and the offset of each `\k<name>`.
    name_references: JobVec<'job, (Span, usize)>,
}

impl<'job> Parser<'_, 'job> {
    fn error<T>(&self, message: &'static str) -> Result<T> {
        Err(SyntaxError { message, offset: self.cursor.offset }.into())
    }

    fn unicode(&self) -> bool {
        self.flags.either_unicode()
    }

    /// The cycles to close over, if case is ignored here.
    fn case_cycles(&self) -> Option<CaseCycles> {
        (self.flags.contains(Flags::IGNORE_CASE) && self.purpose == Purpose::Compile)
            .then(|| CaseCycles::of(self.flags))
    }

    fn disjunction(&mut self) -> Result<Node> {
        self.job.check_depth()?;
        let base = self.pending.len();
        let depth = self.earlier_alternatives.len();
        self.earlier_alternatives.push(self.groups_since(self.tree.group_count))?;
        loop {
            let alternative = self.alternative()?;
            self.pending.push(alternative)?;
            if !self.cursor.eat('|') {
                break;
            }
            self.earlier_alternatives[depth].end = self.tree.group_count;
        }
        self.earlier_alternatives.pop();
        self.finish_alternation(base)
    }

    fn alternative(&mut self) -> Result<Node> {
        let base = self.pending.len();
        while !matches!(self.cursor.peek(), None | Some('|' | ')')) {
            self.job.charge(4)?;
            let term = self.term()?;
            self.push_term(base, term)?;
        }
        self.finish_list(base, Node::Sequence)
    }

    /// Adds to the sequence that is pending from `base`, joining adjacent literals.
    fn push_term(&mut self, base: usize, term: Node) -> Result<()> {
        match (self.pending[base..].last_mut(), term) {
            (Some(Node::Literal(previous)), Node::Literal(next)) if previous.end == next.start => {
                previous.end = next.end;
            }
            _ => self.pending.push(term)?,
        }
        Ok(())
    }

    fn finish_list(&mut self, base: usize, list: fn(Span) -> Node) -> Result<Node> {
        let node = match self.pending[base..] {
            [only] => only,
            ref nodes => list(Span::append(&mut self.tree.nodes, nodes)?),
        };
        self.pending.truncate(base);
        Ok(node)
    }

    /// A choice between single characters becomes a set, which needs no backtracking.
    fn finish_alternation(&mut self, base: usize) -> Result<Node> {
        if self.pending.len() == base + 1 {
            return self.finish_list(base, Node::Alternation);
        }
        let mut union = CharSet::new(self.job.allocator());
        for index in base..self.pending.len() {
            match self.pending[index] {
                Node::Set(ranges) => union.add_all(&self.tree.ranges[ranges.indices()])?,
                Node::Literal(units) if let Some(c) = self.tree.only_character(units) => {
                    union.add(CharRange::single(c))?;
                }
                _ => return self.finish_list(base, Node::Alternation),
            }
        }
        self.pending.truncate(base);
        self.set_node(union)
    }

    fn term(&mut self) -> Result<Node> {
        if let Some(assertion) = self.assertion() {
            return Ok(Node::Assertion(assertion));
        }
        let first_group = self.tree.group_count;
        let is_lookbehind = self.cursor.looks_at("(?<=") || self.cursor.looks_at("(?<!");
        let is_lookahead = self.cursor.looks_at("(?=") || self.cursor.looks_at("(?!");
        let atom = self.atom()?;
        if is_lookbehind || is_lookahead && self.unicode() {
            return Ok(atom);
        }
        let Some((min, max)) = self.quantifier()? else { return Ok(atom) };
        let greedy = !self.cursor.eat('?');
        if (min, max) == (1, 1) {
            return Ok(atom);
        }
        let body = self.tree.add(atom)?;
        Ok(Node::Repeat(Repeat { min, max, greedy, body, groups: self.groups_since(first_group) }))
    }

    fn groups_since(&self, start: u32) -> Span {
        Span { start, end: self.tree.group_count }
    }

    fn assertion(&mut self) -> Option<Assertion> {
        let multiline = self.flags.contains(Flags::MULTILINE);
        let folded = self.unicode() && self.flags.contains(Flags::IGNORE_CASE);
        if self.cursor.eat('^') {
            Some(if multiline { Assertion::LineStart } else { Assertion::InputStart })
        } else if self.cursor.eat('$') {
            Some(if multiline { Assertion::LineEnd } else { Assertion::InputEnd })
        } else if self.cursor.eat_all("\\b") {
            Some(Assertion::WordBoundary { negated: false, folded })
        } else if self.cursor.eat_all("\\B") {
            Some(Assertion::WordBoundary { negated: true, folded })
        } else {
            None
        }
    }

    fn quantifier(&mut self) -> Result<Option<(u32, u32)>> {
        let bounds = match self.cursor.peek() {
            Some('*') => (0, UNBOUNDED),
            Some('+') => (1, UNBOUNDED),
            Some('?') => (0, 1),
            Some('{') => return self.braced_quantifier(),
            _ => return Ok(None),
        };
        self.cursor.offset += 1;
        Ok(Some(bounds))
    }

    fn braced_quantifier(&mut self) -> Result<Option<(u32, u32)>> {
        let bounds = self.cursor.attempt(|cursor| {
            cursor.offset += 1;
            let min = cursor.number(10)?;
            let max = if cursor.eat(',') { cursor.number(10).unwrap_or(u64::MAX) } else { min };
            cursor.eat('}').then_some((min, max))
        });
        let clamp = |bound| u32::try_from(bound).unwrap_or(UNBOUNDED);
        match bounds {
            Some((min, max)) if min > max => self.error("numbers out of order in {} quantifier"),
            Some((min, max)) => Ok(Some((clamp(min), clamp(max)))),
            None if self.unicode() => self.error("incomplete quantifier"),
            None => Ok(None),
        }
    }

    fn atom(&mut self) -> Result<Node> {
        match self.cursor.peek() {
            Some('(') => return self.group(),
            Some('[') => return self.class(),
            Some('\\') => return self.atom_escape(),
            Some('.') => return self.dot(),
            Some('}' | ']') if self.unicode() => return self.error("unmatched bracket"),
            _ => {}
        }
        if self.quantifier()?.is_some() {
            return self.error("nothing to repeat");
        }
        let c = self.source_character("unexpected end of pattern")?;
        self.character_node(c)
    }

    fn source_character(&mut self, message_at_end: &'static str) -> Result<u32> {
        match self.cursor.next_character(self.unicode()) {
            Some(c) => Ok(c),
            None => self.error(message_at_end),
        }
    }

    fn dot(&mut self) -> Result<Node> {
        self.cursor.offset += 1;
        let mut set = CharSet::new(self.job.allocator());
        if !self.flags.contains(Flags::DOT_ALL) {
            set.add_all(LINE_TERMINATORS)?;
        }
        set.complement()?;
        self.set_node(set)
    }

    fn character_node(&mut self, c: u32) -> Result<Node> {
        let Some(cycles) = self.case_cycles() else { return self.exact_character_node(c) };
        let mut set = CharSet::new(self.job.allocator());
        cycles.equivalents(c).try_for_each(|equivalent| set.add(CharRange::single(equivalent)))?;
        self.set_node(set)
    }

    fn exact_character_node(&mut self, c: u32) -> Result<Node> {
        // As a literal, a lone surrogate would match half of a pair.
        Ok(if self.unicode() && (text::is_lead(c) || text::is_trail(c)) {
            Node::Set(Span::append(&mut self.tree.ranges, &[CharRange::single(c)])?)
        } else {
            Node::Literal(Span::append(&mut self.tree.units, text::encode(c, &mut [0; 2]))?)
        })
    }

    fn set_node(&mut self, mut set: CharSet<'job>) -> Result<Node> {
        self.job.charge(set.ranges().len() as u32)?;
        set.normalize();
        match *set.ranges() {
            [CharRange { first, last }] if first == last => self.exact_character_node(first),
            ref ranges => Ok(Node::Set(Span::append(&mut self.tree.ranges, ranges)?)),
        }
    }
}
