//! Passes that only take things away.

use alloc::vec::Vec;

use super::{Aliases, argument};
use crate::ir::{Block, Graph, Node, Op, Terminator};

/// Keeps the parameters of `block` that `is_kept` picks, and the arguments for them.
fn retain_parameters(graph: &mut Graph, block: Block, sources: &[Block], is_kept: impl Fn(Node) -> bool) {
    for index in (0..graph[block].parameters.len()).rev() {
        if !is_kept(graph[block].parameters[index]) {
            graph[block].parameters.remove(index);
            for &source in sources {
                if let Terminator::Jump(_, arguments) = &mut graph[source].terminator {
                    arguments.remove(index);
                }
            }
        }
    }
}

/// Replaces each parameter that only ever gets one value, or itself, with that value.
pub fn remove_trivial_parameters(graph: &mut Graph) {
    let (predecessors, mut aliases) = (graph.predecessors(), Aliases::default());
    let mut is_changing = true;
    while core::mem::take(&mut is_changing) {
        for block in graph.order.clone() {
            let sources = &predecessors[block.index()];
            for index in (0..graph[block].parameters.len()).rev() {
                let parameter = graph[block].parameters[index];
                let resolved = sources.iter().map(|&source| {
                    let mut value = argument(graph, source, index);
                    aliases.resolve(&mut value);
                    value
                });
                let mut others = resolved.filter(|&value| value != parameter);
                if let Some(only) = others.next().filter(|&first| others.all(|value| value == first)) {
                    aliases.set(parameter, only);
                    retain_parameters(graph, block, sources, |node| node != parameter);
                    is_changing = true;
                }
            }
        }
    }
    aliases.apply(graph);
}

/// Removes what nothing needs. An overflow check whose result is unused guards nothing.
pub fn remove_dead_code(graph: &mut Graph) {
    remove_trivial_parameters(graph);
    let predecessors = graph.predecessors();
    let mut homes = alloc::vec![None; graph.node_count()];
    let mut queue: Vec<Node> = Vec::new();
    for block in graph.order.clone() {
        graph[block]
            .parameters
            .iter()
            .enumerate()
            .for_each(|(index, node)| homes[node.index()] = Some((block, index)));
        let is_removable = |op: Op| op.is_pure() || matches!(op, Op::Load(..) | Op::Checked(..));
        queue.extend(graph[block].nodes.iter().filter(|&&node| !is_removable(graph[node])));
        match &mut graph[block].terminator {
            Terminator::Jump(..) => {}
            &mut Terminator::Exit(exit) => graph[exit].for_each_operand(|node| queue.push(*node)),
            terminator => terminator.for_each_operand(|node| queue.push(*node)),
        }
    }
    let mut is_live = alloc::vec![false; graph.node_count()];
    while let Some(node) = queue.pop() {
        if core::mem::replace(&mut is_live[node.index()], true) {
            continue;
        } else if let Some((block, index)) = homes[node.index()] {
            queue.extend(predecessors[block.index()].iter().map(|&source| argument(graph, source, index)));
        } else if let Some(exit) = graph[node].exit() {
            graph[exit].for_each_operand(|operand| queue.push(*operand));
        }
        graph[node].for_each_operand(|operand| queue.push(*operand));
    }
    for block in graph.order.clone() {
        graph[block].nodes.retain(|node| is_live[node.index()]);
        retain_parameters(graph, block, &predecessors[block.index()], |node| is_live[node.index()]);
    }
}

/// Turns a branch to a block that only exits into a guard, and appends each block that has one way in to
/// the block that jumps to it.
pub fn join_blocks(graph: &mut Graph) {
    let mut predecessor_counts: Vec<usize> =
        graph.predecessors().iter().map(|sources| sources.len()).collect();
    predecessor_counts[graph.order[0].index()] = 1;
    for block in graph.order.clone() {
        while predecessor_counts[block.index()] > 0 {
            let lone_exit = |next: Block| match graph[next].terminator {
                Terminator::Exit(exit) if graph[next].nodes.is_empty() => Some(exit),
                _ => None,
            };
            match graph[block].terminator {
                Terminator::Branch(test, if_true, if_false) => {
                    let (holds, next, other) = if lone_exit(if_false).is_some() {
                        (true, if_true, if_false)
                    } else {
                        (false, if_false, if_true)
                    };
                    let Some(exit) = lone_exit(other) else { break };
                    graph.push(block, Op::Guard(test.holds_if(holds), exit));
                    graph[block].terminator = Terminator::Jump(next, Vec::new());
                    predecessor_counts[other.index()] -= 1;
                }
                Terminator::Jump(next, _)
                    if predecessor_counts[next.index()] == 1 && graph[next].parameters.is_empty() =>
                {
                    let appended = core::mem::take(&mut graph[next]);
                    graph[block].nodes.extend(appended.nodes);
                    graph[block].terminator = appended.terminator;
                    predecessor_counts[next.index()] = 0;
                }
                _ => break,
            }
        }
    }
    graph.order.retain(|block| predecessor_counts[block.index()] > 0);
}
