//! A parsed pattern, independent of how it will be run.
//!
//! The flags `i`, `m` and `s` and their modifiers are already resolved: a letter that ignores case
//! is a set. Nodes lie in one vector with children before their parents and the root last, so an
//! analysis is a loop in one direction or the other, not a recursion.

use core::ops::Range;

use ferrite_js_arena::{JobAllocator, JobVec, Stop};

use crate::Flags;
use crate::char_set::CharRange;

/// The `max` of a repeat without an upper bound. No input is this long.
pub const UNBOUNDED: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub(crate) struct NodeId(pub u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Consecutive nodes, code units, ranges or groups.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn indices(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn nodes(self) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator {
        (self.start..self.end).map(NodeId)
    }

    pub fn len(self) -> u32 {
        self.end - self.start
    }

    /// Appends to a pool, and says where.
    pub fn append<T: Clone>(pool: &mut JobVec<'_, T>, items: &[T]) -> Result<Self, Stop> {
        let start = pool.len() as u32;
        pool.extend_from_slice(items)?;
        Ok(Self { start, end: u32::try_from(pool.len()).map_err(|_| Stop::OutOfMemory)? })
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Node {
    /// Code units in [`Tree::units`]. In a Unicode mode they include no lone surrogate.
    Literal(Span),
    /// One character out of the sorted, disjoint ranges in [`Tree::ranges`].
    Set(Span),
    Assertion(Assertion),
    Sequence(Span),
    Alternation(Span),
    Capture {
        group: u32,
        body: NodeId,
    },
    Lookaround(Lookaround),
    Repeat(Repeat),
    BackReference {
        target: Reference,
        ignore_case: bool,
    },
}

impl Node {
    pub const EMPTY: Self = Self::Sequence(Span { start: 0, end: 0 });
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Assertion {
    InputStart,
    InputEnd,
    LineStart,
    LineEnd,
    /// `folded` adds the two characters that simple case folding turns into ASCII letters.
    WordBoundary {
        negated: bool,
        folded: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Lookaround {
    pub behind: bool,
    pub negated: bool,
    pub body: NodeId,
    /// The capture groups inside the body.
    pub groups: Span,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Repeat {
    pub min: u32,
    pub max: u32,
    pub greedy: bool,
    pub body: NodeId,
    /// The capture groups inside the body.
    pub groups: Span,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Reference {
    Group(u32),
    /// Code units in [`Tree::units`]. Of the groups with this name, at most one has a capture at a time.
    Name(Span),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct NamedGroup {
    /// Code units in [`Tree::units`].
    pub name: Span,
    pub group: u32,
}

pub(crate) struct Tree<'job> {
    pub flags: Flags,
    pub nodes: JobVec<'job, Node>,
    pub units: JobVec<'job, u16>,
    pub ranges: JobVec<'job, CharRange>,
    /// In the order of their groups.
    pub named_groups: JobVec<'job, NamedGroup>,
    /// Includes group 0, the whole match.
    pub group_count: u32,
}

impl<'job> Tree<'job> {
    pub fn new(flags: Flags, allocator: JobAllocator<'job>) -> Self {
        Self {
            flags,
            nodes: JobVec::new(allocator),
            units: JobVec::new(allocator),
            ranges: JobVec::new(allocator),
            named_groups: JobVec::new(allocator),
            group_count: 1,
        }
    }

    pub fn add(&mut self, node: Node) -> Result<NodeId, Stop> {
        Ok(NodeId(Span::append(&mut self.nodes, &[node])?.start))
    }

    pub fn root(&self) -> NodeId {
        NodeId(self.nodes.len() as u32 - 1)
    }

    pub fn node(&self, id: NodeId) -> Node {
        self.nodes[id.index()]
    }

    /// The groups called `name`, in order.
    pub fn groups_named(&self, name: Span) -> impl DoubleEndedIterator<Item = u32> {
        let name = &self.units[name.indices()];
        self.named_groups
            .iter()
            .filter(move |named| self.units[named.name.indices()] == *name)
            .map(|named| named.group)
    }

    /// The character of a literal that has only one.
    pub fn only_character(&self, literal: Span) -> Option<u32> {
        match self.units[literal.indices()] {
            [unit] => Some(unit.into()),
            [lead, trail] if self.flags.either_unicode() && crate::text::is_lead(lead.into()) => {
                Some(crate::text::join_surrogates(lead.into(), trail.into()))
            }
            _ => None,
        }
    }
}
