//! Loops.
//!
//! A loop is built under a [`Plan`] that starts out hopeful: nothing changes, every value keeps its type,
//! every virtual object stays virtual. Whatever a back edge disproves is added to the plan, and the loop
//! is built again. A plan only grows, and is kept for when an outer loop is built again.
//!
//! A small innermost loop has its first turn peeled off. Its guards and loads then dominate those of the
//! other turns, so value numbering hoists whatever is invariant, and never runs what the loop would not.
//! A tiny one also has several turns for each back edge, which share what it pays for fuel and for jumping.

use alloc::vec::Vec;

use ferrite_js_bytecode::Reg;

use super::build::{Builder, Built, Destination, Spent};
use super::merge::{carried, carry};
use crate::Map;
use crate::analysis::Loop;
use crate::ir::{Block, ExitReason, Op, Terminator, Type, UNROLLED_TURNS};
use crate::lower::{Failure, Operand, Path, State};
use crate::types::Types;

const MAX_PEELED_BYTES: u32 = 2000;
const MAX_PEELED_NODES: usize = 1500;
const MAX_UNROLLED_NODES: usize = 80;

/// Where a value is at a loop's header.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Position {
    Slot(u32),
    Field { site: u32, index: usize },
}

#[derive(Default)]
pub struct Plan {
    peels: Option<bool>,
    unrolls: bool,
    has_calls: bool,
    /// The sites of the objects that must be allocated before the loop.
    real_objects: Vec<u32>,
    /// What changes from turn to turn, with the types that back edges bring.
    varying: Map<Position, Types>,
}

/// A parameter of the header.
struct Variable {
    position: Position,
    operand: Operand,
    /// The types that it enters the loop with.
    initial: Types,
}

struct Header<'s> {
    block: Block,
    state: State<'s>,
    variables: Vec<Variable>,
}

/// A point to start building from again.
struct Mark<'s> {
    block: Block,
    state: State<'s>,
    finished_blocks: usize,
    spent: Spent,
}

type Leaving<'s> = Vec<(Destination, Path<'s>)>;

/// What a back edge was found to be.
enum Fit {
    /// It has an operand for each variable.
    Fits(Vec<Operand>),
    MustAllocate(Operand),
    /// The plan has grown.
    Disproves,
}

impl<'s> Builder<'_, 's> {
    /// Builds the loop that the current path has reached, and gives the paths that leave it.
    pub(super) fn build_loop(&mut self, found: Loop) -> Built<Leaving<'s>> {
        self.lower.move_to(found.header);
        self.lower.state.compact();
        let key = (self.lower.frame.id, found.header, signature(&self.lower.state));
        let (mut plan, mut leaving) = (self.plans.remove(&key).unwrap_or_default(), Vec::new());
        self.loop_depth += 1;
        if self.peel(found, &mut plan, &mut leaving)? {
            let mark = self.mark();
            leaving.extend(loop {
                self.restart(&mark);
                if let Some(leaving) = self.try_plan(found, &mut plan)? {
                    break leaving;
                }
            });
            self.spent.loops += 1;
        }
        self.loop_depth -= 1;
        self.plans.insert(key, plan);
        Ok(leaving)
    }

    fn mark(&mut self) -> Mark<'s> {
        let Path { block, state } = self.take_path();
        self.lower.graph.finish(block, Terminator::Unfinished);
        Mark { block, state, finished_blocks: self.lower.graph.order.len(), spent: self.spent_so_far() }
    }

    fn restart(&mut self, mark: &Mark<'s>) {
        let (graph, state) = (&mut self.lower.graph, mark.state.clone());
        let block = graph.new_block();
        graph.order.truncate(mark.finished_blocks);
        graph[mark.block].terminator = Terminator::Jump(block, Vec::new());
        self.roll_back_to(mark.spent);
        self.resume(Path { block, state });
    }

    /// Follows the current path through one turn, and gives the back edges and then the other ways out.
    fn turn(&mut self, found: Loop) -> Built<(Vec<Path<'s>>, Leaving<'s>)> {
        let path = self.take_path();
        let is_back_edge =
            |(destination, _): &(Destination, Path<'s>)| *destination == Destination::At(found.header);
        let (back_edges, leaving): (Vec<_>, _) =
            self.run(Vec::from([(found.header, path)]), Some(found))?.into_iter().partition(is_back_edge);
        Ok((back_edges.into_iter().map(|(_, path)| path).collect(), leaving))
    }

    fn withdraw(&mut self) {
        if self.lower.state.allowance.is_none() {
            self.lower.state.allowance = Some(self.lower.push(Op::Withdraw));
        }
    }

    /// Builds the first turn apart if that pays, and says whether any path goes on to another.
    fn peel(&mut self, found: Loop, plan: &mut Plan, leaving: &mut Leaving<'s>) -> Built<bool> {
        let is_small =
            self.lower.frame.analysis.is_innermost(found) && found.last - found.header <= MAX_PEELED_BYTES;
        if !is_small || plan.peels == Some(false) || self.request.is_conservative {
            return Ok(true);
        }
        let (mark, nodes_before) = (self.mark(), self.lower.graph.node_count());
        self.restart(&mark);
        self.withdraw();
        let (mut back_edges, exits) = self.turn(found)?;
        // A path that has made no call still has its allowance.
        plan.has_calls |= back_edges.iter().any(|path| path.state.allowance.is_none());
        let pays = back_edges.iter().any(|path| path.state.allowance.is_some())
            && self.spent.loops == mark.spent.loops
            && self.lower.graph.node_count() - nodes_before <= MAX_PEELED_NODES;
        if !back_edges.is_empty() && !*plan.peels.get_or_insert(pays) {
            self.restart(&mark);
            return Ok(true);
        }
        plan.unrolls = !plan.has_calls && self.lower.graph.node_count() - nodes_before <= MAX_UNROLLED_NODES;
        *leaving = exits;
        if back_edges.is_empty() {
            return Ok(false);
        }
        // The copy that is left gets the same share of inlining as this one did.
        self.roll_back_to(mark.spent);
        self.align(found.header, &mut back_edges);
        let path = self.join(back_edges);
        self.resume(path);
        Ok(true)
    }

    fn try_plan(&mut self, found: Loop, plan: &mut Plan) -> Built<Option<Leaving<'s>>> {
        let header = self.open_loop(found, plan);
        let (spent, (mut back_edges, mut leaving)) = (self.spent_so_far(), self.turn(found)?);
        for _ in 1..UNROLLED_TURNS {
            if !plan.unrolls || back_edges.len() != 1 {
                break;
            }
            self.resume(back_edges.remove(0));
            self.roll_back_to(spent);
            let exits;
            (back_edges, exits) = self.turn(found)?;
            leaving.extend(exits);
        }
        let mut all_values = Vec::new();
        for path in &mut back_edges {
            self.on_path(path, |lower| lower.move_to(found.header));
            all_values.push(loop {
                match self.fit(&header, path, plan) {
                    Fit::Fits(values) => break Some(values),
                    Fit::MustAllocate(operand) => self.on_path(path, |lower| lower.materialize(operand)),
                    Fit::Disproves => break None,
                }
            });
        }
        let has_same_types = |variable: &Variable| {
            self.types_for(variable.initial, plan.varying[&variable.position])
                == header.state[variable.operand].types
        };
        let all_values: Option<Vec<_>> = all_values.into_iter().collect();
        let Some(all_values) = all_values.filter(|_| header.variables.iter().all(has_same_types)) else {
            return Ok(None);
        };
        for (path, values) in back_edges.into_iter().zip(all_values) {
            self.resume(path);
            self.close_loop(found, &header, &values);
        }
        Ok(Some(leaving))
    }

    /// A value of unknown type that every turn replaces with a number is guarded to start as one.
    fn types_for(&self, initial: Types, brought: Types) -> Types {
        let may_guard = !self.profile().has_mixed_loop_entry && !self.request.is_conservative;
        match brought {
            _ if !may_guard || !initial.contains(Types::NUMBER) || initial == Types::NUMBER => {
                initial | brought
            }
            Types::INT => Types::INT,
            Types::DOUBLE | Types::NUMBER => Types::NUMBER,
            _ => initial | brought,
        }
    }

    /// Ends the current block with a jump to a new header, and goes on there.
    fn open_loop(&mut self, found: Loop, plan: &mut Plan) -> Header<'s> {
        self.lower.move_to(found.header);
        self.lower.state.compact();
        while let Some(operand) =
            self.lower.state.find_object(|object| plan.real_objects.contains(&object.site))
        {
            self.lower.materialize(operand);
        }
        let (base, live) = (self.lower.frame.base, self.lower.frame.analysis.live_at(found.header));
        let registers = (Reg::THIS.0..(self.lower.frame_end() - base).min(128) as u16).map(Reg);
        for reg in registers.filter(|&reg| live.contains(reg) && found.written.contains(reg)) {
            plan.varying.entry(Position::Slot(self.lower.slot_of(reg))).or_insert(Types::empty());
        }
        let mut entering = self.varying_values(plan);
        self.lower.on_failure(Failure::leaving(ExitReason::LoopEntry));
        for variable in &entering {
            _ = self.lower.guard_types(
                variable.operand,
                self.types_for(variable.initial, plan.varying[&variable.position]),
            );
        }
        self.lower.pay_fuel(0);
        if plan.has_calls {
            self.lower.return_allowance();
            let state = &self.lower.state;
            let is_fixed = |slot, operand| {
                state[operand].object.is_none() && !plan.varying.contains_key(&Position::Slot(slot))
            };
            let fixed: Vec<u32> = state
                .live_slots()
                .filter(|&(slot, known)| is_fixed(slot, known.operand))
                .map(|(slot, _)| slot)
                .collect();
            self.lower.store_where(|slot| fixed.contains(&slot));
        } else {
            self.withdraw();
        }

        let (block, mut arguments) = (self.lower.graph.new_block(), Vec::new());
        for variable in &mut entering {
            let types = self.types_for(variable.initial, plan.varying[&variable.position]);
            arguments.push(carried(&mut self.lower, variable.operand, types));
            let mut facts = self.lower.new_facts(types);
            carry(&mut self.lower, block, &mut facts);
            variable.operand = self.lower.state.add(facts);
        }
        self.replace_with(&entering, plan);
        if let Some(allowance) = self.lower.state.allowance {
            arguments.push(allowance);
            self.lower.state.allowance = Some(self.lower.graph.parameter(block, Type::Word));
        }
        self.lower.graph.finish(self.lower.block, Terminator::Jump(block, arguments));
        self.lower.block = block;
        self.lower.state.enter_loop(plan.has_calls);
        Header { block, state: self.lower.state.clone(), variables: entering }
    }

    /// The places of the virtual objects' fields that vary: an object's index, and the field's position.
    fn varying_fields(&self, plan: &Plan) -> Vec<(usize, usize, Position)> {
        let state = &self.lower.state;
        let fields = state.live_objects().flat_map(|(at, object)| {
            let places =
                object.fields.iter().enumerate().filter(|(_, field)| state[**field].object.is_none());
            places.map(move |(index, _)| (at, index, Position::Field { site: object.site, index }))
        });
        fields.filter(|(.., position)| plan.varying.contains_key(position)).collect()
    }

    /// What enters the loop at each position that varies: the slots, and then the fields.
    fn varying_values(&mut self, plan: &Plan) -> Vec<Variable> {
        let slots =
            (0..self.lower.frame_end()).filter(|&slot| plan.varying.contains_key(&Position::Slot(slot)));
        let mut values: Vec<_> =
            slots.map(|slot| (Position::Slot(slot), self.lower.read_slot(slot))).collect();
        let state = &self.lower.state;
        values.retain(|&(_, operand)| state[operand].object.is_none());
        values.extend(
            self.varying_fields(plan)
                .into_iter()
                .map(|(at, index, position)| (position, state.objects[at].fields[index])),
        );
        values
            .into_iter()
            .map(|(position, operand)| Variable { position, operand, initial: state[operand].types })
            .collect()
    }

    fn replace_with(&mut self, variables: &[Variable], plan: &Plan) {
        let mut fields = self.varying_fields(plan).into_iter();
        for variable in variables {
            if let Position::Slot(slot) = variable.position {
                self.lower.state.set_slot(slot, variable.operand, false);
            } else if let Some((at, index, _)) = fields.next() {
                self.lower.state.objects[at].fields[index] = variable.operand;
            }
        }
    }

    /// Compares a back edge's state with the header's.
    fn fit(&mut self, header: &Header<'s>, path: &mut Path<'s>, plan: &mut Plan) -> Fit {
        let mut holds = header.state.allowance.is_none() || path.state.allowance.is_some();
        plan.has_calls |= !holds;
        let mut queue = Vec::new();
        for slot in 0..header.state.slots.len().max(path.state.slots.len()) as u32 {
            let (position, known) = (Position::Slot(slot), path.state.slot(slot));
            match header.state.slot(slot).map(|expected| expected.operand) {
                Some(expected)
                    if known.is_none()
                        || header.variables.iter().any(|variable| variable.operand == expected) =>
                {
                    queue.push((position, expected, self.on_path(path, |lower| lower.read_slot(slot))));
                }
                Some(expected) => queue.extend(known.map(|known| (position, expected, known.operand))),
                None if known.is_some_and(|known| !known.is_stored) => {
                    plan.varying.entry(position).or_insert(Types::empty());
                    holds = false;
                }
                None => {}
            }
        }
        let (mut values, mut paired) = (alloc::vec![None; header.variables.len()], Vec::new());
        while let Some((position, expected, actual)) = queue.pop() {
            let (wanted, found) = (header.state[expected], path.state[actual]);
            if let Some(object) = header.state.object(expected) {
                let is_paired = |&(left, right): &(Operand, Operand)| left == expected || right == actual;
                let twin = path
                    .state
                    .object(actual)
                    .filter(|twin| twin.layout == object.layout && twin.fields.len() == object.fields.len());
                match twin.filter(|_| !paired.iter().any(is_paired)) {
                    _ if paired.contains(&(expected, actual)) => {}
                    Some(twin) => {
                        paired.push((expected, actual));
                        let fields = object.fields.iter().zip(&twin.fields).enumerate();
                        queue.extend(fields.map(|(index, (&left, &right))| {
                            (Position::Field { site: object.site, index }, left, right)
                        }));
                    }
                    None => {
                        plan.real_objects.push(object.site);
                        holds = false;
                    }
                }
            } else if let Some(index) =
                header.variables.iter().position(|variable| variable.operand == expected)
            {
                if found.object.is_some() {
                    return Fit::MustAllocate(actual);
                }
                *plan.varying.entry(position).or_insert(Types::empty()) |= found.types;
                values[index] = Some(actual);
            } else if wanted.id != found.id
                && (wanted.constant.is_none() || wanted.constant != found.constant)
            {
                *plan.varying.entry(position).or_insert(Types::empty()) |= found.types;
                holds = false;
            }
        }
        values.into_iter().collect::<Option<_>>().filter(|_| holds).map_or(Fit::Disproves, Fit::Fits)
    }

    fn close_loop(&mut self, found: Loop, header: &Header<'s>, values: &[Operand]) {
        let lower = &mut self.lower;
        lower.on_failure(Failure::leaving(ExitReason::Bail));
        let typed = values
            .iter()
            .zip(&header.variables)
            .map(|(&value, variable)| (value, header.state[variable.operand].types));
        let mut arguments: Vec<_> = typed.map(|(value, types)| carried(lower, value, types)).collect();
        lower.store_where(|slot| header.state.slot(slot).is_none_or(|expected| expected.is_stored));
        if header.state.allowance.is_none() {
            lower.return_allowance();
        }
        lower.tick(0, found.header);
        arguments.extend(lower.state.allowance);
        lower.graph.finish(lower.block, Terminator::Jump(header.block, arguments));
    }
}

/// Tells apart the copies of a loop that are entered with different kinds of iterator.
fn signature(state: &State<'_>) -> u32 {
    state.live_slots().fold(0, |hash, (slot, known)| {
        let is_position = state[known.operand].types == Types::EMPTY;
        let kind = state.object(known.operand).map_or(u32::from(is_position), |object| object.site | 2);
        hash.wrapping_add(kind.wrapping_mul(2 * slot + 1))
    })
}
