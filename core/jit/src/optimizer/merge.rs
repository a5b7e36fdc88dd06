//! Joining paths.
//!
//! Paths that reach one instruction are kept apart for a while if joining them would lose something that
//! matters: a virtual object, a callee, or the outcome of the test that comes next. So an object that
//! escapes on one path is allocated on that path alone, and a loop gets a copy for each kind of iterator.

use alloc::vec::Vec;

use ferrite_js_bytecode::{Instruction, Reg};
use smallvec::SmallVec;

use super::build::Builder;
use crate::ir::{Block, ExitReason, Node, Terminator, Type};
use crate::lower::{Facts, Failure, Lowering, Operand, Path, State, VirtualObject};
use crate::types::Types;

const MAX_PATHS_APART: usize = 8;
const MAX_TIME_APART: u32 = 48;
const MAX_DUPLICATED_NODES: usize = 4000;

/// One operand from each of the states that are being joined.
type Column = SmallVec<[Operand; 4]>;

/// The columns of virtual objects, in the order that they are reached, or else one that cannot stay virtual.
fn pair_objects(states: &[&State<'_>]) -> Result<Vec<Column>, Column> {
    let mut objects: Vec<Column> = Vec::new();
    if states.iter().all(|state| state.objects.is_empty()) {
        return Ok(objects);
    }
    let mut queue: Vec<Column> =
        (0..states[0].slots.len() as u32).filter_map(|slot| column_at(states, slot)).collect();
    while let Some(column) = queue.pop() {
        let found: SmallVec<[_; 4]> =
            states.iter().zip(&column).filter_map(|(state, &operand)| state.object(operand)).collect();
        if found.is_empty() || objects.contains(&column) {
            continue;
        }
        let is_alike = |object: &&VirtualObject| {
            object.layout == found[0].layout && object.fields.len() == found[0].fields.len()
        };
        let is_paired = |other: &Column| other.iter().zip(&column).any(|(left, right)| left == right);
        if found.len() < states.len() || !found.iter().all(is_alike) || objects.iter().any(is_paired) {
            return Err(column);
        }
        queue.extend(
            (0..found[0].fields.len()).map(|field| found.iter().map(|object| object.fields[field]).collect()),
        );
        objects.push(column);
    }
    Ok(objects)
}

fn column_at(states: &[&State<'_>], slot: u32) -> Option<Column> {
    states.iter().map(|state| Some(state.slot(slot)?.operand)).collect()
}

/// The register whose type or value decides where an instruction goes.
fn tested_register(instruction: Instruction) -> Option<Reg> {
    use Instruction::*;
    Some(match instruction {
        JumpTruthy(op) => op.src,
        JumpUndefined(op) => op.src,
        JumpNull(op) => op.src,
        JumpNullish(op) => op.src,
        JumpLooselyNull(op) => op.src,
        JumpStrictEqualInt(op) => op.lhs,
        Switch(op) => op.src,
        Not(op) => op.src,
        Return(op) => op.src,
        ArrayIteratorNext(op) => op.iterator.plus(1),
        _ => return None,
    })
}

/// The type of the node that carries a value of `types` from block to block.
pub fn carrier(types: Types) -> Type {
    match types.tag() {
        Some(_) => Type::Word,
        None if types.is_within(Types::NUMBER) => Type::Double,
        None => Type::Tagged,
    }
}

/// An operand as the argument for a parameter of these types.
pub fn carried(lower: &mut Lowering<'_, '_>, operand: Operand, types: Types) -> Node {
    match carrier(types) {
        Type::Word => lower.payload(operand),
        Type::Double => lower.double(operand),
        Type::Tagged => lower.tagged(operand),
    }
}

/// Gives `facts` a new parameter of `block` for its only form.
pub fn carry(lower: &mut Lowering<'_, '_>, block: Block, facts: &mut Facts<'_>) {
    let ty = carrier(facts.types);
    facts.forget_forms();
    *match ty {
        Type::Word => &mut facts.payload,
        Type::Double => &mut facts.double,
        Type::Tagged => &mut facts.tagged,
    } = Some(lower.graph.parameter(block, ty));
}

/// A join that is being built.
struct Join<'s> {
    paths: Vec<Path<'s>>,
    arguments: Vec<Vec<Node>>,
    merged: Vec<(Column, Operand)>,
    result: Path<'s>,
}

impl<'s> Builder<'_, 's> {
    /// Works on a path that is waiting at the current instruction.
    pub(super) fn on_path<T>(
        &mut self,
        path: &mut Path<'s>,
        work: impl FnOnce(&mut Lowering<'_, 's>) -> T,
    ) -> T {
        let mut swap = |lower: &mut Lowering<'_, 's>| {
            core::mem::swap(&mut lower.block, &mut path.block);
            core::mem::swap(&mut lower.state, &mut path.state);
        };
        swap(&mut self.lower);
        self.lower.on_failure(Failure::leaving(ExitReason::Bail));
        let result = work(&mut self.lower);
        swap(&mut self.lower);
        result
    }

    /// Joins those of the paths at `pc` that are not worth keeping apart.
    pub(super) fn gather(&mut self, pc: u32, mut paths: Vec<Path<'s>>) -> Vec<Path<'s>> {
        if paths.len() == 1 {
            paths[0].state.time_apart = 0;
            return paths;
        }
        let tested = self.align(pc, &mut paths).map(|reg| self.lower.slot_of(reg));
        let analysis = &self.lower.frame.analysis;
        let may_stay_apart = self.spent.duplicated_nodes < MAX_DUPLICATED_NODES
            && !self.request.is_conservative
            && paths.iter().all(|path| path.state.time_apart < MAX_TIME_APART)
            && analysis.loop_at(pc).is_none_or(|found| analysis.is_innermost(found));
        let mut groups: Vec<Vec<Path<'s>>> = Vec::new();
        for path in paths {
            match groups
                .iter_mut()
                .find(|group| !may_stay_apart || self.are_alike(&group[0].state, &path.state, tested))
            {
                Some(group) => group.push(path),
                None => groups.push(alloc::vec![path]),
            }
        }
        if groups.len() > MAX_PATHS_APART {
            groups = alloc::vec![groups.into_iter().flatten().collect()];
        }
        let is_split = groups.len() > 1;
        let join = |group: Vec<Path<'s>>| {
            let time_apart = group.iter().map(|path| path.state.time_apart + 1).max().filter(|_| is_split);
            let mut path = self.join(group);
            path.state.time_apart = time_apart.unwrap_or(0);
            path
        };
        groups.into_iter().map(join).collect()
    }

    /// Moves the paths to `pc`, and has each read the slots that another has changed. It gives the register
    /// that the instruction there tests.
    pub(super) fn align(&mut self, pc: u32, paths: &mut [Path<'s>]) -> Option<Reg> {
        let instruction =
            paths.iter_mut().map(|path| self.on_path(path, |lower| lower.move_to(pc))).last()?;
        let mut changed: Vec<u32> = paths
            .iter()
            .flat_map(|path| path.state.live_slots())
            .filter(|(_, known)| !known.is_stored)
            .map(|(slot, _)| slot)
            .collect();
        changed.sort_unstable();
        changed.dedup();
        for path in paths {
            self.on_path(path, |lower| changed.iter().for_each(|&slot| _ = lower.read_slot(slot)));
        }
        tested_register(instruction)
    }

    fn are_alike(&self, one: &State<'s>, other: &State<'s>, tested: Option<u32>) -> bool {
        let Ok(objects) = pair_objects(&[one, other]) else { return false };
        let facts = |column: &[Operand]| (one[column[0]], other[column[1]]);
        let decide_alike = |(left, right): (Facts<'s>, Facts<'s>)| {
            let is_flag = left.types == Types::BOOL || tested.is_some();
            let are_numbers = (left.types | right.types).is_within(Types::NUMBER);
            (left.types == right.types || are_numbers) && (!is_flag || left.constant == right.constant)
        };
        let fields_agree = objects.iter().all(|column| {
            let fields = one
                .object(column[0])
                .zip(other.object(column[1]))
                .map(|(left, right)| left.fields.iter().zip(&right.fields));
            fields.into_iter().flatten().all(|(&left, &right)| decide_alike(facts(&[left, right])))
        });
        let slots_agree = one.live_slots().all(|(slot, known)| {
            let Some((left, right)) = other.slot(slot).map(|its| facts(&[known.operand, its.operand])) else {
                return true;
            };
            let is_function =
                |facts: Facts<'s>| facts.constant.is_some_and(|value| value.is_callable(self.lower.cx));
            let callees_agree = left.id == right.id
                || left.constant == right.constant
                || !(is_function(left) || is_function(right));
            callees_agree && (tested != Some(slot) || decide_alike((left, right)))
        });
        fields_agree && slots_agree
    }

    /// Joins paths that have been aligned.
    pub(super) fn join(&mut self, mut paths: Vec<Path<'s>>) -> Path<'s> {
        if paths.len() == 1 {
            return paths.remove(0);
        }
        while let Err(column) = pair_objects(&paths.iter().map(|path| &path.state).collect::<Vec<_>>()) {
            for (path, operand) in paths.iter_mut().zip(column) {
                self.on_path(path, |lower| lower.materialize(operand));
            }
        }
        let result = Path { block: self.lower.graph.new_block(), state: State::default() };
        let mut join =
            Join { arguments: alloc::vec![Vec::new(); paths.len()], paths, merged: Vec::new(), result };
        self.join_fuel(&mut join);
        for slot in 0..join.paths[0].state.slots.len() as u32 {
            let Some(column) = join.paths.iter().map(|path| Some(path.state.slot(slot)?.operand)).collect()
            else {
                continue;
            };
            let operand = self.join_column(&mut join, column);
            let is_stored =
                join.paths.iter().all(|path| path.state.slot(slot).is_some_and(|known| known.is_stored));
            join.result.state.set_slot(slot, operand, is_stored || !join.result.state[operand].has_form());
        }
        for (path, arguments) in join.paths.iter().zip(join.arguments) {
            self.lower.graph.finish(path.block, Terminator::Jump(join.result.block, arguments));
        }
        join.result
    }

    fn join_fuel(&mut self, join: &mut Join<'s>) {
        let keeps_allowance = join.paths.iter().all(|path| path.state.allowance.is_some());
        let unpaid_fuel = join.paths.iter().map(|path| path.state.unpaid_fuel).min().unwrap_or(0);
        for path in &mut join.paths {
            self.on_path(path, |lower| {
                lower.pay_fuel(unpaid_fuel);
                if !keeps_allowance {
                    lower.return_allowance();
                }
            });
        }
        let first = join.paths[0].state.allowance;
        (join.result.state.unpaid_fuel, join.result.state.allowance) = (unpaid_fuel, first);
        if join.paths.iter().any(|path| path.state.allowance != first) {
            join.result.state.allowance = Some(self.lower.graph.parameter(join.result.block, Type::Word));
            join.arguments
                .iter_mut()
                .zip(&join.paths)
                .for_each(|(arguments, path)| arguments.extend(path.state.allowance));
        }
    }

    fn join_column(&mut self, join: &mut Join<'s>, column: Column) -> Operand {
        if let Some(&(_, operand)) = join.merged.iter().find(|(known, _)| *known == column) {
            return operand;
        }
        let all = || join.paths.iter().zip(&column).map(|(path, &operand)| &path.state[operand]);
        let mut facts = all().skip(1).fold(join.paths[0].state[column[0]], |left, right| left.common(right));
        if all().any(|each| each.id != facts.id) {
            facts.id = self.lower.new_facts(facts.types).id;
        }
        let object = join.paths[0].state.object(column[0]).cloned();
        if object.is_some() {
            facts.object = Some(join.result.state.objects.len());
        } else if !facts.has_form() && all().all(Facts::has_form) {
            carry(&mut self.lower, join.result.block, &mut facts);
            for ((path, arguments), &operand) in join.paths.iter_mut().zip(&mut join.arguments).zip(&column) {
                arguments.push(self.on_path(path, |lower| carried(lower, operand, facts.types)));
            }
        }
        let operand = join.result.state.add(facts);
        join.merged.push((column.clone(), operand));
        if let Some((index, object)) = facts.object.zip(object) {
            join.result.state.objects.push(object.clone());
            for field in 0..object.fields.len() {
                let fields = join
                    .paths
                    .iter()
                    .zip(&column)
                    .filter_map(|(path, &owner)| Some(path.state.object(owner)?.fields[field]));
                let fields = fields.collect();
                join.result.state.objects[index].fields[field] = self.join_column(join, fields);
            }
        }
        operand
    }
}
