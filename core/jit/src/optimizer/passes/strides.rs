//! Strides: a tiny counted loop runs most of its turns with no test of its counter.
//!
//! A second loop is put before it, whose body is several copies of its own. That body is entered only
//! when the counter is so far below every bound that no test in it could fail. The first loop does the
//! turns that are left, so it keeps every way out, and nothing after it needs a value from the copies.

use alloc::vec::Vec;

use ferrite_js_mir::{BinaryOp, Comparison};

use crate::Map;
use crate::ir::{Block, ExitId, Graph, Node, Op, Place, Terminator, Test, Type};

const MAX_LOOP_NODES: usize = 50;
const MAX_STRIDE_NODES: usize = 2 * MAX_LOOP_NODES;
/// The loop is unrolled already, and more copies than this gain nothing.
const MAX_COPIES: usize = 4;
/// What is reserved for each loop that may get a stride. It leaves room for the exits of a usual one.
pub const STRIDE_WEIGHT: usize = 4 * MAX_STRIDE_NODES;
/// So small that no sum of steps overflows, and none lets a script choose bytes of machine code.
const MAX_STEP: u64 = 8;

/// A loop with one way in and one path round it, which ends by spending its fuel.
struct StraightLoop {
    entry: Block,
    header: Block,
    nodes: Vec<Node>,
    /// The tests of its branches, as they hold on the way round.
    branches: Vec<Test>,
    /// What the back edge passes.
    arguments: Vec<Node>,
}

/// A parameter of a loop that only grows, and decides all of its branches.
struct Counter {
    parameter: Node,
    /// How far above it the nodes that are stepped from it are.
    offsets: Map<Node, u32>,
    /// What it gains on the way round.
    step: u32,
}

pub fn add_strides(graph: &mut Graph) {
    let predecessors = graph.predecessors();
    for header in graph.order.clone() {
        let Some(found) = StraightLoop::at(graph, &predecessors, header) else { continue };
        let counter = (0..found.arguments.len()).find_map(|index| Counter::at(graph, &found, index));
        let Some(counter) = counter else { continue };
        let copies = (MAX_STRIDE_NODES / found.nodes.len()).min(MAX_COPIES);
        if let Some(left) = graph.reserved_weight.checked_sub(copies * found.weight(graph)) {
            graph.reserved_weight = left;
            add_stride(graph, &found, &counter, copies as u32);
        }
    }
}

impl StraightLoop {
    fn at(graph: &Graph, predecessors: &[Vec<Block>], header: Block) -> Option<Self> {
        let &[entry, last] = &predecessors[header.index()][..] else { return None };
        let (Terminator::Jump(..), Terminator::Jump(_, arguments)) =
            (&graph[entry].terminator, &graph[last].terminator)
        else {
            return None;
        };
        graph[last].nodes.last().filter(|&&node| matches!(graph[node], Op::Spend { .. }))?;
        let (mut nodes, mut branches, mut block) = (Vec::new(), Vec::new(), last);
        loop {
            if nodes.len() + branches.len() + graph[block].nodes.len() > MAX_LOOP_NODES {
                return None;
            }
            nodes.extend(graph[block].nodes.iter().rev());
            if block == header {
                nodes.reverse();
                return Some(Self { entry, header, nodes, branches, arguments: arguments.clone() });
            }
            let &[before] = &predecessors[block.index()][..] else { return None };
            let Terminator::Branch(test, if_true, _) = graph[before].terminator else { return None };
            branches.push(test.holds_if(if_true == block));
            block = before;
        }
    }

    fn weight(&self, graph: &Graph) -> usize {
        let exits = self.nodes.iter().filter_map(|&node| graph[node].exit());
        self.nodes.len() + exits.map(|exit| graph.weight_of_exit(&graph[exit])).sum::<usize>()
    }
}

/// The node that a small constant is added to, and the constant.
fn as_step(graph: &Graph, op: Op) -> Option<(Node, u32)> {
    let Op::Binary(BinaryOp::Add, left, right) = op else { return None };
    Some((left, graph.bits(right).filter(|&step| step <= MAX_STEP)? as u32))
}

impl Counter {
    fn at(graph: &Graph, found: &StraightLoop, index: usize) -> Option<Self> {
        let parameter = graph[found.header].parameters[index];
        let mut offsets = Map::default();
        offsets.insert(parameter, 0);
        for &node in &found.nodes {
            let offset =
                as_step(graph, graph[node]).and_then(|(left, step)| Some(offsets.get(&left)? + step));
            offsets.extend(offset.map(|offset| (node, offset)));
        }
        let step = *offsets.get(&found.arguments[index]).filter(|&&step| step > 0)?;
        let counter = Self { parameter, offsets, step };
        let decides_branches = found.branches.iter().all(|&test| counter.bound(graph, found, test).is_some());
        (graph.type_of(parameter) == Some(Type::Word) && !found.branches.is_empty() && decides_branches)
            .then_some(counter)
    }

    /// If the test is that the counter plus an offset is less than something invariant, those two.
    fn bound(&self, graph: &Graph, found: &StraightLoop, test: Test) -> Option<(u32, Node)> {
        let (stepped, bound) = match test {
            Test(Comparison::Less | Comparison::Below, stepped, bound)
            | Test(Comparison::Greater | Comparison::Above, bound, stepped) => (stepped, bound),
            _ => return None,
        };
        let varies = found.nodes.contains(&bound) || graph[found.header].parameters.contains(&bound);
        Some((*self.offsets.get(&stepped).filter(|_| !varies)?, bound))
    }
}

fn add_stride(graph: &mut Graph, found: &StraightLoop, counter: &Counter, copies: u32) {
    let end = stride_end(graph, found, counter, copies);
    let [header, body, rest] = [(); 3].map(|()| graph.new_block());
    let (originals, mut parameters) = (graph[found.header].parameters.clone(), Vec::new());
    let mut first = counter.parameter;
    for &original in &originals {
        let parameter = graph.parameter(header, graph.type_of(original).expect("a parameter has a type"));
        first = if original == counter.parameter { parameter } else { first };
        parameters.push(parameter);
    }

    let mut copier = Copier { graph, found, counter, body, stepped: alloc::vec![(first, 0)], debt: 0 };
    let mut arguments = parameters.clone();
    for copy in 1..=copies {
        arguments = copier.copy(originals.iter().copied().zip(arguments).collect(), copy == copies);
    }

    graph[header].terminator = Terminator::Branch(Test(Comparison::Below, first, end), body, rest);
    graph[body].terminator = Terminator::Jump(header, arguments);
    graph[rest].terminator = Terminator::Jump(found.header, parameters);
    if let Terminator::Jump(target, _) = &mut graph[found.entry].terminator {
        *target = header;
    }
    let at = graph.order.iter().position(|&block| block == found.header).expect("the loop is listed");
    graph.order.splice(at..at, [header, body, rest]);
}

/// Computes, before the loop, a word that is not negative. From a counter that is below it as an unsigned
/// number, the tests of all the copies hold, whether they are signed or not.
fn stride_end(graph: &mut Graph, found: &StraightLoop, counter: &Counter, copies: u32) -> Node {
    let guards = found.nodes.iter().filter_map(|&node| match graph[node] {
        Op::Guard(test, _) => Some(test),
        _ => None,
    });
    let tests = found.branches.iter().copied().chain(guards);
    let (offsets, mut bounds): (Vec<u32>, Vec<Node>) =
        tests.filter_map(|test| counter.bound(graph, found, test)).unzip();
    bounds.sort_unstable();
    bounds.dedup();
    let reach = graph.word(offsets.into_iter().fold(0, u32::max) + (copies - 1) * counter.step);
    let least = bounds.into_iter().reduce(|one, other| {
        graph.push(found.entry, Op::Select(Test(Comparison::Less, one, other), one, other))
    });
    let least = least.expect("the loop has a branch");
    let enough = graph.push(found.entry, Op::Select(Test(Comparison::Less, least, reach), reach, least));
    graph.push(found.entry, Op::Binary(BinaryOp::Sub, enough, reach))
}

struct Copier<'a> {
    graph: &'a mut Graph,
    found: &'a StraightLoop,
    counter: &'a Counter,
    body: Block,
    /// The stride's counter, and then each node that adds an offset to it.
    stepped: Vec<(Node, u32)>,
    /// The fuel of the copies so far, which the last one spends.
    debt: u32,
}

impl Copier<'_> {
    /// Appends a copy of the loop, given its parameters' values, and gives those for the next.
    fn copy(&mut self, mut copies: Map<Node, Node>, is_last: bool) -> Vec<Node> {
        let mut exits: Map<ExitId, ExitId> = Map::default();
        for &node in &self.found.nodes {
            let mut op = self.graph[node];
            if matches!(op, Op::Guard(test, _) if self.counter.bound(self.graph, self.found, test).is_some())
            {
                continue;
            }
            let rename = |operand: &mut Node| *operand = *copies.get(operand).unwrap_or(operand);
            op.for_each_operand(rename);
            if let Op::Spend { allowance, cost, .. } = &mut op {
                *cost += core::mem::take(&mut self.debt);
                if !is_last {
                    self.debt = *cost;
                    copies.insert(node, *allowance);
                    continue;
                }
            }
            if let Some(exit) = op.exit_mut() {
                *exit = *exits.entry(*exit).or_insert_with(|| {
                    let mut copy = self.graph[*exit].clone();
                    copy.for_each_operand(rename);
                    copy.debt += self.debt;
                    self.graph.add_exit(copy)
                });
            }
            copies.insert(node, self.push(op));
        }
        self.found.arguments.iter().map(|argument| *copies.get(argument).unwrap_or(argument)).collect()
    }

    /// Steps are counted from the stride's counter, so that none waits for another and most are no work.
    fn push(&mut self, mut op: Op) -> Node {
        let first = self.stepped[0].0;
        let offset_of = |node: Node| Some(self.stepped.iter().find(|known| known.0 == node)?.1);
        if let Some(offset) = as_step(self.graph, op).and_then(|(left, step)| Some(offset_of(left)? + step)) {
            let step = self.graph.word(offset);
            let sum = self.graph.push(self.body, Op::Binary(BinaryOp::Add, first, step));
            self.stepped.push((sum, offset));
            return sum;
        }
        if let Op::Load(_, place, _) | Op::Store(_, place, ..) = &mut op
            && let Place::Indexed(base, index, scale) = *place
            && let Some(Ok(offset)) = offset_of(index).map(u8::try_from)
        {
            // Neither the counter nor an index is negative, so their sum did not wrap.
            *place = Place::Displaced(base, first, scale, offset);
        }
        self.graph.push(self.body, op)
    }
}
