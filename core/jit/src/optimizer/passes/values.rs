//! Value numbering, with folding and the removal of redundant loads, guards and branches.
//!
//! It is one pass in the order of the blocks. A pure operation or a test is known in the blocks that its
//! first occurrence dominates. What memory holds is followed along the edges: a join keeps what all its
//! ways in agree on, and a loop's header what nothing in the loop can change.

use alloc::vec::Vec;

use ferrite_js_mir::{Access, Comparison};
use ferrite_js_vm::Tag;

use super::Aliases;
use super::fold::{Folded, Whole, decompose, exact_bits, fold, simplify_test};
use crate::Map;
use crate::ir::Dominators;
use crate::ir::{Block, Graph, Node, Op, Place, Terminator, Test, evaluate};
use crate::regions::{Effects, Region};

/// Older contents are forgotten, which keeps the pass linear.
const MAX_CONTENTS: usize = 96;
/// How many operations a truncated expression may have.
const MAX_TRUNCATED: u32 = 24;

/// What a place is known to hold.
#[derive(Clone, Copy, PartialEq)]
struct Content {
    access: Access,
    place: Place,
    region: Region,
    value: Node,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Result(Op),
    /// The operation, checked for overflow.
    Checked(Op),
    Holds(Test),
    /// The constant that the node has been tested to be.
    ValueOf(Node),
}

struct Numbering<'a> {
    graph: &'a mut Graph,
    dominators: Dominators,
    aliases: Aliases,
    /// Each key's latest entry. An entry has its block, its node, and the entry before it.
    latest: Map<Key, usize>,
    entries: Vec<(Block, Node, Option<usize>)>,
    block: Block,
    nodes: Vec<Node>,
    memory: Vec<Content>,
    is_last: bool,
}

/// Gives a truncated result wrapping arithmetic of its own, so that the checks may turn out to be unused.
pub fn number_values(graph: &mut Graph) {
    run(graph, false);
}

/// Has wrapping arithmetic share the result of a check that is still there.
pub fn number_values_with_checks(graph: &mut Graph) {
    run(graph, true);
}

fn run(graph: &mut Graph, is_last: bool) {
    let (order, dominators) = (graph.order.clone(), Dominators::new(graph));
    let effects_of = |block: &Block| {
        graph[*block].nodes.iter().fold(Effects::NONE, |all, &node| all.union(graph[node].effects()))
    };
    let effects: Vec<Effects> = order.iter().map(effects_of).collect();
    // For each block that is reached: what memory holds on the way in, and the test that leads there alone.
    let mut arrivals: Vec<Option<(Vec<Content>, Option<Test>)>> = alloc::vec![None; graph.block_count()];
    arrivals[order[0].index()] = Some(Default::default());
    let (aliases, latest, block) = (Aliases::default(), Map::default(), order[0]);
    let mut pass = Numbering {
        graph,
        dominators,
        aliases,
        latest,
        entries: Vec::new(),
        block,
        nodes: Vec::new(),
        memory: Vec::new(),
        is_last,
    };
    pass.graph.order.clear();
    for (position, &block) in order.iter().enumerate() {
        let Some((memory, test)) = arrivals[block.index()].take() else { continue };
        (pass.block, pass.memory) = (block, memory);
        if let Some(end) = pass.dominators.loop_end(block) {
            pass.clobber(effects[position..=end].iter().fold(Effects::NONE, |all, &each| all.union(each)));
        }
        test.filter(|_| pass.dominators.predecessors[block.index()].len() == 1)
            .inspect(|&test| pass.learn(test));
        pass.visit_block();
        pass.graph.order.push(block);
        let terminator = &pass.graph[block].terminator;
        for (index, next) in terminator.successors().enumerate() {
            let test = if let Terminator::Branch(test, ..) = *terminator {
                Some(test.holds_if(index == 0))
            } else {
                None
            };
            match &mut arrivals[next.index()] {
                Some((memory, _)) => memory.retain(|content| pass.memory.contains(content)),
                arrival => *arrival = Some((pass.memory.clone(), test)),
            }
        }
    }
}

/// Whether two places of one region may be the same.
fn may_overlap(one: Place, other: Place) -> bool {
    match (one, other) {
        (Place::Frame(left), Place::Frame(right)) | (Place::Heap(_, left), Place::Heap(_, right)) => {
            left.abs_diff(right) < 8
        }
        _ => true,
    }
}

impl Numbering<'_> {
    fn find(&self, key: Key) -> Option<Node> {
        let chain = core::iter::successors(self.latest.get(&key).copied(), |&index| self.entries[index].2);
        let mut entries = chain.take(16).map(|index| self.entries[index]);
        entries.find(|&(block, ..)| self.dominators.dominates(block, self.block)).map(|(_, node, _)| node)
    }

    fn remember(&mut self, key: Key, node: Node) {
        let earlier = self.latest.insert(key, self.entries.len());
        self.entries.push((self.block, node, earlier));
    }

    fn clobber(&mut self, effects: Effects) {
        if effects != Effects::NONE {
            self.memory.retain(|content| !effects.touches(content.region));
        }
    }

    fn learn(&mut self, test: Test) {
        let Test(comparison, left, right) = test;
        self.remember(Key::Holds(test), left);
        if comparison == Comparison::Equal && self.graph.bits(right).is_some() {
            self.remember(Key::ValueOf(left), right);
            self.memory
                .iter_mut()
                .filter(|content| content.value == left)
                .for_each(|content| content.value = right);
        }
    }

    /// Simplifies a test, and gives its outcome if that is known here.
    fn decide(&mut self, test: &mut Test) -> Option<bool> {
        *test = simplify_test(self.graph, *test);
        let Test(comparison, left, right) = *test;
        evaluate(self.graph, Test(comparison, self.find(Key::ValueOf(left)).unwrap_or(left), right))
            .or_else(|| {
                [true, false].into_iter().find(|&truth| self.find(Key::Holds(test.holds_if(truth))).is_some())
            })
            .or((left == right && matches!(comparison, Comparison::Equal | Comparison::NotEqual))
                .then_some(comparison == Comparison::Equal))
    }

    fn visit_block(&mut self) {
        let block = self.block;
        for node in core::mem::take(&mut self.graph[block].nodes) {
            self.aliases.apply_to_node(self.graph, node);
            if let Op::Guard(mut test, exit) = self.graph[node] {
                match self.decide(&mut test) {
                    Some(true) => {}
                    Some(false) => {
                        self.graph[block].terminator = Terminator::Exit(exit);
                        break;
                    }
                    None => {
                        self.graph[node] = Op::Guard(test, exit);
                        self.nodes.push(node);
                        self.learn(test);
                    }
                }
            } else if let Some(replacement) = self.visit(node).filter(|&replacement| replacement != node) {
                self.aliases.set(node, replacement);
            }
        }
        self.graph[block].nodes = core::mem::take(&mut self.nodes);
        self.aliases.apply_to_terminator(self.graph, block);
        if let Terminator::Branch(mut test, if_true, if_false) = self.graph[block].terminator {
            self.graph[block].terminator = match self.decide(&mut test) {
                Some(truth) => Terminator::Jump(if truth { if_true } else { if_false }, Vec::new()),
                None => Terminator::Branch(test, if_true, if_false),
            };
        }
    }

    /// Adds a new pure operation to the block, unless there is something simpler.
    fn emit(&mut self, op: Op) -> Node {
        if let Op::Const(ty, bits, origin) = op {
            return self.graph.constant(ty, bits, origin);
        }
        let node = self.graph.new_node(op);
        self.visit(node).unwrap_or(node)
    }

    /// The low 32 bits of an exact whole number.
    fn wrap(&mut self, node: Node) -> Option<Node> {
        Some(match decompose(self.graph, node)? {
            Whole::Word(word) => word,
            Whole::Binary(op, left, right) => {
                let (left, right) = (self.wrap(left)?, self.wrap(right)?);
                self.emit(Op::Binary(op, left, right))
            }
        })
    }

    /// Keeps a node or drops it, and gives what stands for its result.
    fn visit(&mut self, node: Node) -> Option<Node> {
        let mut op = self.graph[node];
        match fold(self.graph, op, self.is_last) {
            Folded::Node(simpler) => return Some(simpler),
            Folded::Op(simpler) => return Some(self.emit(simpler)),
            Folded::Same => {}
        }
        match &mut op {
            Op::Truncate(number) if exact_bits(self.graph, *number, &mut { MAX_TRUNCATED }).is_some() => {
                return self.wrap(*number);
            }
            Op::Truncate(number) => {
                if let Op::IntToDouble(int) = self.graph[*number] {
                    return Some(int);
                }
            }
            Op::SetIf(test) => {
                if let Some(truth) = self.decide(test) {
                    return Some(self.graph.word(truth.into()));
                }
            }
            Op::Select(test, if_true, if_false) => {
                if let Some(truth) = self.decide(test) {
                    return Some(if truth { *if_true } else { *if_false });
                }
            }
            &mut Op::Ensure { test, .. } if self.decide(&mut { test }) == Some(true) => return None,
            Op::Barrier { tag, .. } => {
                if let Some(known) = *tag {
                    let mut is_reference =
                        Test(Comparison::AboveOrEqual, known, self.graph.word(Tag::Cell as u32));
                    match self.decide(&mut is_reference) {
                        Some(false) => return None,
                        outcome => *tag = tag.filter(|_| outcome.is_none()),
                    }
                }
            }
            _ => {}
        }
        self.graph[node] = op;
        let known = self.number(node, op);
        if known.is_none() {
            self.nodes.push(node);
        }
        known.or(Some(node))
    }

    /// Gives an earlier node with the same result, or else notes what this one does.
    fn number(&mut self, node: Node, op: Op) -> Option<Node> {
        let key = match op {
            Op::Load(_, _, Region::Volatile) => return None,
            Op::Load(_, _, Region::Immutable | Region::TextLength) => Key::Result(op),
            Op::Load(access, place, region) => {
                let is_same = |content: &&Content| {
                    (content.access, content.place, content.region) == (access, place, region)
                };
                let known = self.memory.iter().find(is_same).map(|content| content.value);
                if known.is_none() {
                    self.hold(Content { access, place, region, value: node });
                }
                return known;
            }
            Op::Store(access, place, region, value) => {
                let effects = region.effects();
                self.memory
                    .retain(|content| !effects.touches(content.region) || !may_overlap(content.place, place));
                if matches!(access, Access::I32 | Access::I64 | Access::F64) && region != Region::Volatile {
                    self.hold(Content { access, place, region, value });
                }
                return None;
            }
            Op::Checked(checked, left, right, _) => {
                let wrapping = Op::Binary(checked.wrapping(), left, right);
                if self.is_last && self.find(Key::Checked(wrapping)).is_none() {
                    self.remember(Key::Result(wrapping), node);
                }
                Key::Checked(wrapping)
            }
            _ if op.is_pure() => Key::Result(op),
            _ => {
                self.clobber(op.effects());
                return None;
            }
        };
        let known = self.find(key);
        if known.is_none() {
            self.remember(key, node);
        }
        known
    }

    fn hold(&mut self, content: Content) {
        if self.memory.len() == MAX_CONTENTS {
            self.memory.remove(0);
        }
        self.memory.push(content);
    }
}
