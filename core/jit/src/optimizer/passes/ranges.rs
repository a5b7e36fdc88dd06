//! Range analysis: removes the checks for overflow, for -0 and for bounds that cannot fail.
//!
//! Each word gets an interval where it is defined, which the comparisons that lead to a use then narrow.
//! A loop's counter is known to move one way, and to keep a bound that holds on every way into the header.

use alloc::vec::Vec;

use ferrite_js_mir::{Access, BinaryOp, CheckedOp, Comparison};
use ferrite_js_vm::Object;

use super::argument;
use crate::Map;
use crate::ir::Dominators;
use crate::ir::UNROLLED_TURNS;
use crate::ir::{Block, Graph, Node, Op, Terminator, Test, Type};
use crate::regions::Region;

#[derive(Clone, Copy)]
struct Interval {
    least: i64,
    most: i64,
}

const WHOLE: Interval = Interval { least: i32::MIN as i64, most: i32::MAX as i64 };

impl Interval {
    fn up_to(most: i64) -> Self {
        Self { least: 0, most }
    }

    fn spanning(values: [i64; 4]) -> Self {
        Self {
            least: values.into_iter().fold(i64::MAX, i64::min),
            most: values.into_iter().fold(i64::MIN, i64::max),
        }
    }

    fn fits(self) -> bool {
        self.least >= WHOLE.least && self.most <= WHOLE.most
    }

    fn union(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), most: self.most.max(other.most) }
    }
}

/// A place in a block: before its node at this index.
#[derive(Clone, Copy)]
struct Point(Block, usize);

/// `low + gap <= high` from a point on. If it is unsigned, that only helps where `high` is not negative.
#[derive(Clone, Copy)]
struct Order {
    low: Node,
    high: Node,
    gap: i64,
    is_unsigned: bool,
    from: Point,
}

struct Ranges<'a> {
    graph: &'a mut Graph,
    dominators: Dominators,
    /// Set for the nodes that have been passed.
    intervals: Vec<Option<Interval>>,
    /// By each of their nodes that is no constant.
    orders: Map<Node, Vec<Order>>,
}

fn order_of(Test(comparison, left, right): Test, from: Point) -> Option<Order> {
    use Comparison::*;
    let (low, high, gap) = match comparison {
        Less | Below => (left, right, 1),
        LessOrEqual | BelowOrEqual => (left, right, 0),
        Greater | Above => (right, left, 1),
        GreaterOrEqual | AboveOrEqual => (right, left, 0),
        _ => return None,
    };
    Some(Order {
        low,
        high,
        gap,
        is_unsigned: matches!(comparison, Below | BelowOrEqual | Above | AboveOrEqual),
        from,
    })
}

pub fn remove_checks(graph: &mut Graph) {
    let (dominators, intervals) = (Dominators::new(graph), alloc::vec![None; graph.node_count()]);
    let mut pass = Ranges { graph, dominators, intervals, orders: Map::default() };
    let order = pass.graph.order.clone();
    order.iter().for_each(|&block| pass.collect_orders(block));
    order.iter().for_each(|&block| pass.visit_block(block));
}

impl Ranges<'_> {
    fn add(&mut self, order: Order) {
        let is_variable =
            |node: &Node| self.graph.bits(*node).is_none() && self.graph.type_of(*node) == Some(Type::Word);
        for node in [order.low, order.high].into_iter().filter(is_variable) {
            let known = self.orders.entry(node).or_default();
            // A bound on their number keeps the pass linear.
            known.extend((known.len() < 32).then_some(order));
        }
    }

    fn collect_orders(&mut self, block: Block) {
        let guards =
            self.graph[block].nodes.iter().enumerate().filter_map(|(index, &node)| match self.graph[node] {
                Op::Guard(test, _) => order_of(test, Point(block, index + 1)),
                _ => None,
            });
        let mut orders: Vec<Order> = guards.collect();
        if let Terminator::Branch(test, if_true, if_false) = self.graph[block].terminator {
            let sides = [(if_true, true), (if_false, false)].into_iter();
            let sides = sides.filter(|(next, _)| self.dominators.predecessors[next.index()].len() == 1);
            orders.extend(sides.filter_map(|(next, truth)| order_of(test.holds_if(truth), Point(next, 0))));
        }
        orders.into_iter().for_each(|order| self.add(order));
    }

    /// The orders that a node is in at a point, as signed numbers.
    fn orders_at(&self, node: Node, Point(block, index): Point) -> impl Iterator<Item = Order> {
        self.orders.get(&node).into_iter().flatten().copied().filter(move |order| {
            let holds = if order.from.0 == block {
                order.from.1 <= index
            } else {
                self.dominators.dominates(order.from.0, block)
            };
            holds && (!order.is_unsigned || self.defined(order.high).least >= 0)
        })
    }

    fn defined(&self, node: Node) -> Interval {
        match self.graph.bits(node).map(|bits| i64::from(bits as i32)) {
            Some(int) => Interval { least: int, most: int },
            None => self.intervals[node.index()].unwrap_or(WHOLE),
        }
    }

    fn at(&self, node: Node, point: Point) -> Interval {
        self.orders_at(node, point).fold(self.defined(node), |mut interval, order| {
            if order.low == node {
                interval.most = interval.most.min(self.defined(order.high).most - order.gap);
                interval.least = interval.least.max(if order.is_unsigned { 0 } else { WHOLE.least });
            } else {
                interval.least = interval.least.max(self.defined(order.low).least + order.gap);
            }
            interval
        })
    }

    fn holds(&self, wanted: Order, point: Point) -> bool {
        let (low, high) = (self.at(wanted.low, point), self.at(wanted.high, point));
        let is_implied =
            |known: Order| (known.low, known.high) == (wanted.low, wanted.high) && known.gap >= wanted.gap;
        let mut known = self.orders_at(wanted.low, point).chain(self.orders_at(wanted.high, point));
        (low.most + wanted.gap <= high.least || known.any(is_implied))
            && (!wanted.is_unsigned || low.least >= 0)
    }

    /// What each of the checked additions that make `value` of `counter` may add. An unrolled loop has several.
    fn step_between(&self, counter: Node, value: Node) -> Option<Interval> {
        let last_step = |node: Node| match self.graph[node] {
            Op::Checked(CheckedOp::Add, left, step, _) => Some((left, self.defined(step))),
            Op::Checked(CheckedOp::Sub, left, step, _) => {
                Some((left, Interval { least: -self.defined(step).most, most: -self.defined(step).least }))
            }
            _ => None,
        };
        let (mut earlier, mut steps) = last_step(value)?;
        for _ in 1..UNROLLED_TURNS {
            if earlier != counter {
                let (before, step) = last_step(earlier)?;
                (earlier, steps) = (before, steps.union(step));
            }
        }
        (earlier == counter).then_some(steps)
    }

    fn visit_parameter(&mut self, block: Block, index: usize) {
        let (parameter, sources) =
            (self.graph[block].parameters[index], &self.dominators.predecessors[block.index()]);
        let arriving: Vec<_> = sources
            .iter()
            .map(|&source| (argument(self.graph, source, index), Point(source, usize::MAX)))
            .collect();
        let is_back_edge = |&&(_, Point(source, _)): &&(Node, Point)| {
            self.dominators.position(source) >= self.dominators.position(block)
        };
        let entering = arriving
            .iter()
            .filter(|arrival| !is_back_edge(arrival))
            .map(|&(value, point)| self.at(value, point));
        let mut interval = entering.reduce(Interval::union).unwrap_or(WHOLE);
        for &(value, point) in arriving.iter().filter(is_back_edge) {
            let Some(step) = self.step_between(parameter, value) else {
                interval = interval.union(self.at(value, point));
                continue;
            };
            interval.least = if step.least < 0 { WHOLE.least } else { interval.least };
            interval.most = if step.most > 0 { WHOLE.most } else { interval.most };
        }
        let is_fixed = |node: Node| self.graph.bits(node).is_some() || self.intervals[node.index()].is_some();
        let candidates = arriving.iter().filter(is_back_edge).take(1).flat_map(|&(value, point)| {
            let bounds =
                self.orders_at(value, point).filter(move |order| order.low == value && !order.is_unsigned);
            bounds.filter(|order| is_fixed(order.high) && !self.graph[block].parameters.contains(&order.high))
        });
        let is_kept =
            |order: &Order| arriving.iter().all(|&(low, point)| self.holds(Order { low, ..*order }, point));
        let kept: Vec<_> = candidates.filter(is_kept).collect();
        kept.into_iter().for_each(|order| self.add(Order { low: parameter, from: Point(block, 0), ..order }));
        self.intervals[parameter.index()] = Some(interval);
    }

    fn visit_block(&mut self, block: Block) {
        for index in 0..self.graph[block].parameters.len() {
            if self.graph.type_of(self.graph[block].parameters[index]) == Some(Type::Word) {
                self.visit_parameter(block, index);
            }
        }
        let mut nodes = core::mem::take(&mut self.graph[block].nodes);
        let mut indices = 0..;
        nodes.retain(|&node| indices.next().is_some_and(|index| self.visit(node, Point(block, index))));
        self.graph[block].nodes = nodes;
    }

    /// Says whether the node is still needed.
    fn visit(&mut self, node: Node, point: Point) -> bool {
        let interval = match self.graph[node] {
            Op::Guard(test, _) if self.graph.type_of(test.1) == Some(Type::Word) => {
                return !order_of(test, point).is_some_and(|order| self.holds(order, point));
            }
            Op::CheckSign { factors: [left, right], .. } => {
                let [one, other] = [left, right].map(|factor| self.at(factor, point).least);
                return left != right && one <= 0 && other <= 0 && one.min(other) < 0;
            }
            _ if self.graph.type_of(node) != Some(Type::Word) => return true,
            Op::Checked(op, left, right, _) => {
                let exact = self
                    .exact(op.wrapping(), left, right, point)
                    .unwrap_or(Interval { least: i64::MIN, most: i64::MAX });
                if exact.fits() {
                    self.graph[node] = Op::Binary(op.wrapping(), left, right);
                }
                Interval { least: exact.least.max(WHOLE.least), most: exact.most.min(WHOLE.most) }
            }
            Op::Binary(op, left, right) => {
                self.exact(op, left, right, point).filter(|exact| exact.fits()).unwrap_or(WHOLE)
            }
            Op::Select(_, left, right) => self.at(left, point).union(self.at(right, point)),
            Op::SetIf(_) => Interval::up_to(1),
            Op::Load(Access::U8, ..) => Interval::up_to(u8::MAX.into()),
            Op::Load(Access::U16, ..) => Interval::up_to(u16::MAX.into()),
            Op::Load(Access::I8 | Access::I16, ..) => {
                Interval { least: i16::MIN.into(), most: i16::MAX.into() }
            }
            Op::Load(.., Region::Length) => Interval::up_to(Object::MAX_DENSE_LEN.into()),
            Op::Load(.., Region::TextLength) => Interval::up_to(WHOLE.most),
            _ => WHOLE,
        };
        self.intervals[node.index()] = Some(interval);
        true
    }

    /// The interval of a result, before it wraps.
    fn exact(&self, op: BinaryOp, left: Node, right: Node, point: Point) -> Option<Interval> {
        let (one, other) = (self.at(left, point), self.at(right, point));
        let count = self.graph.bits(right).map(|count| count % 32);
        Some(match (op, count) {
            (BinaryOp::Add, _) => Interval { least: one.least + other.least, most: one.most + other.most },
            (BinaryOp::Sub, _) => Interval { least: one.least - other.most, most: one.most - other.least },
            (BinaryOp::Mul, _) => Interval::spanning([
                one.least * other.least,
                one.least * other.most,
                one.most * other.least,
                one.most * other.most,
            ]),
            (BinaryOp::And, _) => Interval::up_to(
                [one, other].iter().filter(|side| side.least >= 0).map(|side| side.most).min()?,
            ),
            (BinaryOp::Or | BinaryOp::Xor, _) if one.least >= 0 && other.least >= 0 => {
                Interval::up_to((one.most.max(other.most).max(0) as u64 + 1).next_power_of_two() as i64 - 1)
            }
            (BinaryOp::Rem, _) if one.least >= 0 && other.least > 0 => Interval::up_to(other.most - 1),
            (BinaryOp::Shl, Some(count)) => Interval { least: one.least << count, most: one.most << count },
            (BinaryOp::Sar, Some(count)) => Interval { least: one.least >> count, most: one.most >> count },
            (BinaryOp::Shr, Some(count)) => {
                Interval::up_to(if one.least >= 0 { one.most } else { u32::MAX.into() } >> count)
            }
            _ => return None,
        })
    }
}
