//! *Late* nodes, which are not computed where they stand. The step of a loop's counter waits for the back edge, and an
//! exit computes for itself whatever it needs of them.

use alloc::vec::Vec;

use ferrite_js_mir::BinaryOp;

use crate::ir::{Graph, Node, Op, Terminator, UNROLLED_TURNS};

/// The most operations that an exit does for one value.
const MAX_SUM_SIZE: u8 = 16;

pub fn is_step(graph: &Graph, op: Op) -> bool {
    matches!(op, Op::Binary(BinaryOp::Add, _, step) if graph.bits(step).is_some())
}

fn starts_from(graph: &Graph, sum: Node, counter: Node) -> bool {
    let earlier = |&node: &Node| match graph[node] {
        Op::Binary(BinaryOp::Add, earlier, _) => Some(earlier),
        _ => None,
    };
    core::iter::successors(Some(sum), earlier).take(UNROLLED_TURNS + 1).any(|node| node == counter)
}

/// For each node, whether it is late.
pub fn find_late_nodes(graph: &Graph) -> Vec<bool> {
    let (mut is_late, mut uses) =
        (alloc::vec![false; graph.node_count()], alloc::vec![0u32; graph.node_count()]);
    for &block in &graph.order {
        graph[block]
            .nodes
            .iter()
            .for_each(|&node| { graph[node] }.for_each_operand(|operand| uses[operand.index()] += 1));
        graph[block].terminator.clone().for_each_operand(|operand| uses[operand.index()] += 1);
    }
    mark_sums_for_exits(graph, &mut uses.clone(), &mut is_late);
    // A counter that is stepped early in a turn would need a second register, and a move on the back edge.
    for &block in &graph.order {
        let Terminator::Jump(header, arguments) = &graph[block].terminator else { continue };
        for (&argument, &parameter) in arguments.iter().zip(&graph[*header].parameters) {
            // In an unrolled loop, the last step starts from an earlier one.
            is_late[argument.index()] |= is_step(graph, graph[argument])
                && uses[argument.index()] == 1
                && starts_from(graph, argument, parameter);
        }
    }
    is_late
}

/// Once a sum has been replaced by wrapping arithmetic, only exits need it as a double. `uses` leaves those out.
fn mark_sums_for_exits(graph: &Graph, uses: &mut [u32], is_late: &mut [bool]) {
    let nodes = || graph.order.iter().flat_map(|&block| graph[block].nodes.iter().copied());
    let mut sizes = alloc::vec![0u8; graph.node_count()];
    for node in nodes() {
        sizes[node.index()] = match graph[node] {
            Op::IntToDouble(_) | Op::UintToDouble(_) => 1,
            Op::Binary(BinaryOp::FloatAdd | BinaryOp::FloatSub, left, right) => {
                sizes[left.index()].saturating_add(sizes[right.index()]).saturating_add(1)
            }
            _ => 0,
        };
    }
    for node in nodes().rev() {
        if uses[node.index()] == 0 && (1..=MAX_SUM_SIZE).contains(&sizes[node.index()]) {
            is_late[node.index()] = true;
            { graph[node] }.for_each_operand(|operand| uses[operand.index()] -= 1);
        }
    }
}
