//! The passes over a whole graph. None of them touches the heap.

mod cleanup;
mod fold;
mod ranges;
#[cfg(test)]
mod tests;
mod values;

use alloc::vec::Vec;

use crate::ir::{Block, Graph, Node, Terminator};

type Pass = fn(&mut Graph);

/// In the order in which they run.
pub const ALL: [(&str, Pass); 7] = [
    ("removing needless parameters", cleanup::remove_trivial_parameters),
    ("numbering values", values::number_values),
    ("removing dead code", cleanup::remove_dead_code),
    ("joining blocks", cleanup::join_blocks),
    ("numbering values again", values::number_values_with_checks),
    ("analysing ranges", ranges::remove_checks),
    ("removing dead code again", cleanup::remove_dead_code),
];

/// The nodes that stand in for others.
#[derive(Default)]
struct Aliases(Vec<Option<Node>>);

impl Aliases {
    fn set(&mut self, node: Node, replacement: Node) {
        self.0.resize(self.0.len().max(node.index() + 1), None);
        self.0[node.index()] = Some(replacement);
    }

    fn resolve(&self, node: &mut Node) {
        while let Some(&Some(replacement)) = self.0.get(node.index()) {
            *node = replacement;
        }
    }

    fn apply_to_node(&self, graph: &mut Graph, node: Node) {
        graph[node].for_each_operand(|operand| self.resolve(operand));
        if let Some(exit) = graph[node].exit() {
            graph[exit].for_each_operand(|operand| self.resolve(operand));
        }
    }

    fn apply_to_terminator(&self, graph: &mut Graph, block: Block) {
        graph[block].terminator.for_each_operand(|operand| self.resolve(operand));
        if let Terminator::Exit(exit) = graph[block].terminator {
            graph[exit].for_each_operand(|operand| self.resolve(operand));
        }
    }

    fn apply(&self, graph: &mut Graph) {
        for block in graph.order.clone().into_iter().filter(|_| !self.0.is_empty()) {
            (0..graph[block].nodes.len())
                .for_each(|index| self.apply_to_node(graph, graph[block].nodes[index]));
            self.apply_to_terminator(graph, block);
        }
    }
}

/// What a block's jump passes for the parameter at `index`.
fn argument(graph: &Graph, source: Block, index: usize) -> Node {
    match &graph[source].terminator {
        Terminator::Jump(_, arguments) => arguments[index],
        _ => unreachable!("only a jump goes to a block with parameters"),
    }
}
