//! What can be known about each node without running it, above all which code unit can come next.
//!
//! Every [`NextSet`] is a necessary condition, never a sufficient one. They describe matching
//! forwards, so they say nothing inside a lookbehind.

use core::ops::{BitAnd, BitOr, Index};

use ferrite_js_arena::{Job, JobVec, Stop};

use crate::char_set::{CharRange, LINE_TERMINATORS};
use crate::tree::{Assertion, Lookaround, Node, NodeId, Tree};

/// A set of the things that can lie at a position: each Latin-1 unit, any other unit, or the end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct NextSet(pub [u8; Self::BYTES]);

impl NextSet {
    pub const BYTES: usize = 33;
    /// The member that stands for all units beyond Latin-1.
    pub const WIDE: usize = 256;
    /// The member that stands for the end of the input.
    pub const END: usize = 257;

    pub const NONE: Self = Self([0; Self::BYTES]);
    pub const ANY: Self = Self([u8::MAX; Self::BYTES]);

    fn with(mut self, member: usize) -> Self {
        self.0[member / 8] |= 1 << (member % 8);
        self
    }

    pub fn of_ranges(ranges: &[CharRange]) -> Self {
        let mut set = Self::NONE;
        for range in ranges {
            for member in (range.first as usize).min(Self::WIDE)..=(range.last as usize).min(Self::WIDE) {
                set.0[member / 8] |= 1 << (member % 8);
            }
        }
        set
    }
}

impl BitOr for NextSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(core::array::from_fn(|index| self.0[index] | other.0[index]))
    }
}

impl BitAnd for NextSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(core::array::from_fn(|index| self.0[index] & other.0[index]))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Facts {
    /// What the node can consume first.
    pub first: NextSet,
    /// Before what the node can match without consuming.
    passes: NextSet,
    /// What must come after the node for the rest of the pattern to match.
    pub follow: NextSet,
    /// In code units.
    pub min_length: u32,
    pub can_consume: bool,
    /// Whether it matches only at the start of the input.
    pub anchored: bool,
}

impl Facts {
    const EMPTY: Self = Self {
        first: NextSet::NONE,
        passes: NextSet::ANY,
        follow: NextSet::ANY,
        min_length: 0,
        can_consume: false,
        anchored: false,
    };

    fn consuming(first: NextSet, min_length: u32) -> Self {
        Self { first, passes: NextSet::NONE, min_length, can_consume: true, ..Self::EMPTY }
    }

    fn passing(passes: NextSet) -> Self {
        Self { passes, ..Self::EMPTY }
    }

    fn then(self, next: Self) -> Self {
        Self {
            first: self.first | self.passes & next.first,
            passes: self.passes & next.passes,
            min_length: self.min_length.saturating_add(next.min_length),
            can_consume: self.can_consume || next.can_consume,
            anchored: self.anchored || next.anchored,
            ..Self::EMPTY
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            first: self.first | other.first,
            passes: self.passes | other.passes,
            min_length: self.min_length.min(other.min_length),
            can_consume: self.can_consume || other.can_consume,
            anchored: self.anchored && other.anchored,
            ..Self::EMPTY
        }
    }

    /// What must come next for this node and the rest of the pattern to match.
    pub fn entry(&self) -> NextSet {
        self.first | self.passes & self.follow
    }
}

pub(crate) struct Analysis<'job>(JobVec<'job, Facts>);

impl Index<NodeId> for Analysis<'_> {
    type Output = Facts;

    fn index(&self, id: NodeId) -> &Facts {
        &self.0[id.index()]
    }
}

/// Which attempts an analysis is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Attempts {
    All,
    /// Those that start after the start of the input.
    Later,
}

impl<'job> Analysis<'job> {
    pub fn of(tree: &Tree<'_>, attempts: Attempts, job: &'job dyn Job) -> Result<Self, Stop> {
        let mut analysis = Self(JobVec::new(job.allocator()));
        analysis.0.reserve(tree.nodes.len())?;
        for &node in tree.nodes.iter() {
            job.charge(8)?;
            analysis.0.push(analysis.derive_from_children(tree, node, attempts))?;
        }
        for (index, &node) in tree.nodes.iter().enumerate().rev() {
            analysis.pass_follow_to_children(node, analysis.0[index].follow);
        }
        Ok(analysis)
    }

    fn derive_from_children(&self, tree: &Tree<'_>, node: Node, attempts: Attempts) -> Facts {
        match node {
            Node::Literal(units) => {
                let first = usize::from(tree.units[units.start as usize]).min(NextSet::WIDE);
                Facts::consuming(NextSet::NONE.with(first), units.len())
            }
            Node::Set(ranges) => Facts::consuming(NextSet::of_ranges(&tree.ranges[ranges.indices()]), 1),
            Node::Assertion(Assertion::InputStart) => {
                let passes = if attempts == Attempts::All { NextSet::ANY } else { NextSet::NONE };
                Facts { anchored: true, ..Facts::passing(passes) }
            }
            Node::Assertion(Assertion::InputEnd) => Facts::passing(NextSet::NONE.with(NextSet::END)),
            Node::Assertion(Assertion::LineEnd) => {
                Facts::passing(NextSet::of_ranges(LINE_TERMINATORS).with(NextSet::END))
            }
            Node::Lookaround(Lookaround { behind: false, negated: false, body, .. }) => {
                Facts::passing(self[body].entry())
            }
            Node::Assertion(_) | Node::Lookaround(_) => Facts::EMPTY,
            Node::Sequence(terms) => terms.nodes().map(|term| self[term]).fold(Facts::EMPTY, Facts::then),
            Node::Alternation(choices) => {
                choices.nodes().map(|choice| self[choice]).reduce(Facts::or).unwrap_or(Facts::EMPTY)
            }
            Node::Capture { body, .. } => self[body],
            Node::Repeat(repeat) if repeat.min == 0 => self[repeat.body].or(Facts::EMPTY),
            Node::Repeat(repeat) => {
                let body = self[repeat.body];
                Facts { min_length: body.min_length.saturating_mul(repeat.min), ..body }
            }
            Node::BackReference { .. } => Facts::consuming(NextSet::ANY, 0).or(Facts::EMPTY),
        }
    }

    fn pass_follow_to_children(&mut self, node: Node, mut follow: NextSet) {
        match node {
            Node::Sequence(terms) => {
                for term in self.0[terms.indices()].iter_mut().rev() {
                    term.follow = follow;
                    follow = term.entry();
                }
            }
            Node::Alternation(choices) => {
                self.0[choices.indices()].iter_mut().for_each(|choice| choice.follow = follow);
            }
            Node::Capture { body, .. } => self.0[body.index()].follow = follow,
            Node::Repeat(repeat) => {
                let body = &mut self.0[repeat.body.index()];
                body.follow = if repeat.max > 1 { follow | body.first } else { follow };
            }
            // Anything may follow the body of a lookaround.
            _ => {}
        }
    }
}
