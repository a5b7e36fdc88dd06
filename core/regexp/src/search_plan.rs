//! Finds out how a search can skip start positions.

use ferrite_js_arena::{Job, Stop};

use crate::analysis::Analysis;
use crate::tree::{Node, NodeId, Tree, UNBOUNDED};

/// A code unit that every match has at a fixed distance from its start.
#[derive(Clone, Copy)]
pub struct Landmark {
    pub unit: u16,
    pub distance: u32,
}

/// The rarest literal unit in the part of the pattern whose width is fixed. If the pattern has a `^`, that is
/// only for attempts after the start of the input.
pub(crate) fn landmark(
    tree: &Tree<'_>,
    facts: &Analysis<'_>,
    job: &dyn Job,
) -> Result<Option<Landmark>, Stop> {
    let mut walk = PrefixWalk { tree, facts, job, distance: 0, best: None };
    walk.visit(tree.root())?;
    Ok(walk.best)
}

struct PrefixWalk<'a> {
    tree: &'a Tree<'a>,
    facts: &'a Analysis<'a>,
    job: &'a dyn Job,
    distance: u32,
    best: Option<Landmark>,
}

impl PrefixWalk<'_> {
    /// Returns whether the node's width is fixed, so that the walk can go on.
    fn visit(&mut self, id: NodeId) -> Result<bool, Stop> {
        self.job.check_depth()?;
        match self.tree.node(id) {
            Node::Literal(units) => {
                for &unit in &self.tree.units[units.indices()] {
                    let is_in_every_match = self.distance < self.facts[self.tree.root()].min_length;
                    if is_in_every_match
                        && self.best.is_none_or(|best| commonness(unit) < commonness(best.unit))
                    {
                        self.best = Some(Landmark { unit, distance: self.distance });
                    }
                    self.distance += 1;
                }
                Ok(true)
            }
            Node::Set(ranges) => {
                self.distance += 1;
                let is_one_unit =
                    self.tree.ranges[ranges.indices()].last().is_none_or(|range| range.last <= 0xFFFF);
                Ok(is_one_unit || !self.tree.flags.either_unicode())
            }
            Node::Assertion(_) | Node::Lookaround(_) => Ok(true),
            Node::Capture { body, .. } => self.visit(body),
            Node::Sequence(terms) => {
                for term in terms.nodes() {
                    if !self.visit(term)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            Node::Repeat(repeat) if repeat.min > 0 => self.visit(repeat.body).map(|_| false),
            Node::Alternation(choices) => {
                let mut possible = choices.nodes().filter(|&choice| !self.facts[choice].anchored);
                match (possible.next(), possible.next()) {
                    (Some(only), None) => self.visit(only),
                    _ => Ok(false),
                }
            }
            Node::Repeat(_) | Node::BackReference { .. } => Ok(false),
        }
    }
}

/// A guess at how often a unit occurs in text and code.
fn commonness(unit: u16) -> usize {
    const RAREST_FIRST: &[u8] = b"kvb,.wygpfmucdlhrsnioate ";
    RAREST_FIRST.iter().position(|&common| u16::from(common) == unit).map_or(0, |rank| rank + 1)
}

/// The body of the unbounded repeat that the pattern begins with. If that body is one character and
/// an attempt fails, then so do the attempts from later in the same run of such characters: they
/// would try the rest of the pattern at the same places.
pub(crate) fn leading_repeat(tree: &Tree<'_>) -> Option<NodeId> {
    // A back reference could tell the attempts apart.
    if tree.nodes.iter().any(|node| matches!(node, Node::BackReference { .. })) {
        return None;
    }
    let mut id = tree.root();
    loop {
        id = match tree.node(id) {
            Node::Sequence(terms) => terms.nodes().next()?,
            Node::Capture { body, .. } => body,
            Node::Repeat(repeat) if repeat.max == UNBOUNDED => return Some(repeat.body),
            _ => return None,
        };
    }
}
