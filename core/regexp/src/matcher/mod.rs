//! The backtracking matcher: this module picks the start positions, and [`attempt`] runs the
//! bytecode from each.

mod attempt;
mod input;
mod stack;

use ferrite_js_arena::{Job, JobVec, Stop};

use crate::Flags;
use crate::analysis::NextSet;
use crate::bytecode::{Guard, bitmap_has};
use crate::program::{Field, Program, Tables, UNSET};
use crate::tree::UNBOUNDED;

use input::Set;
pub(crate) use input::{Input, Unit};
use stack::Stack;

const INLINE_REGISTERS: usize = 32;

/// A step is an instruction or a scanned character.
const STEPS_PER_UNIT: usize = 4;
const STEPS_PER_CHARGE: usize = 1000 * STEPS_PER_UNIT;

struct Matcher<'a, U> {
    tables: Tables<'a>,
    flags: Flags,
    input: Input<'a, U>,
    registers: &'a mut [u32],
    stack: Stack<'a>,
    /// The steps not yet charged to the job.
    steps: usize,
    job: &'a dyn Job,
}

pub(crate) fn exec<U: Unit>(
    program: &Program<'_>,
    units: &[U],
    start: usize,
    captures: &mut [u32],
    job: &dyn Job,
) -> Result<bool, Stop> {
    if units.len() >= UNSET as usize {
        return Err(Stop::OutOfMemory);
    }
    let flags = program.flags();
    let input = Input { units, unicode: flags.either_unicode() };
    let start = start - usize::from(input.splits_pair(start));
    let tables = program.tables();
    let Some(starts) = Starts::new(program, &tables, units.len(), start) else { return Ok(false) };
    // Most failures end here, before anything is set up.
    let first = if start == 0 && program.favours_start() { Some(0) } else { starts.next(input, start) };
    let Some(first) = first else {
        return charge(job, starts.last - start).map(|()| false);
    };

    let register_count = program.field(Field::RegisterCount) as usize;
    let (mut inline_registers, mut allocated_registers);
    let registers = if register_count <= INLINE_REGISTERS {
        inline_registers = [UNSET; INLINE_REGISTERS];
        &mut inline_registers[..register_count]
    } else {
        allocated_registers = JobVec::new(job.allocator());
        allocated_registers.resize(register_count, UNSET)?;
        &mut allocated_registers[..]
    };
    let steps = first - start + register_count;
    let mut matcher = Matcher { tables, flags, input, registers, stack: Stack::new(job), steps, job };
    let found = matcher.search(program, &starts, first)?;
    charge(job, matcher.steps)?;
    if found {
        let results = &matcher.registers[..2 * program.capture_count()];
        captures.iter_mut().zip(results).for_each(|(capture, &result)| *capture = result);
    }
    Ok(found)
}

#[inline]
fn charge(job: &dyn Job, steps: usize) -> Result<(), Stop> {
    job.charge(u32::try_from(steps / STEPS_PER_UNIT).unwrap_or(u32::MAX))
}

/// The positions at which a match could start.
struct Starts<'a> {
    last: usize,
    guard: &'a Guard,
    landmark_unit: u32,
    landmark_distance: usize,
}

impl<'a> Starts<'a> {
    #[inline(always)]
    fn new(program: &Program<'_>, tables: &Tables<'a>, input_length: usize, start: usize) -> Option<Self> {
        program.last_start(input_length, start).map(|last| Self {
            last,
            guard: &tables.guards[program.field(Field::StartGuard) as usize],
            landmark_unit: program.field(Field::LandmarkUnit),
            landmark_distance: program.field(Field::LandmarkDistance) as usize,
        })
    }

    /// The first one at or after `position`.
    #[inline(always)]
    fn next<U: Unit>(&self, input: Input<'_, U>, mut position: usize) -> Option<usize> {
        while position <= self.last {
            if position == self.last {
                // One candidate is not worth a search.
            } else if self.landmark_unit != UNSET {
                // The landmark lies within the minimum length, so these bounds are inside the input.
                let landmarks = position + self.landmark_distance..=self.last + self.landmark_distance;
                position += U::find(&input.units[landmarks], self.landmark_unit)?;
            } else {
                let fails = |&&unit: &&U| !bitmap_has(self.guard, (unit.into() as usize).min(NextSet::WIDE));
                position += input.units[position..self.last].iter().take_while(fails).count();
            }
            if input.passes(self.guard, position) && !input.splits_pair(position) {
                return Some(position);
            }
            position += 1;
        }
        None
    }
}

impl<'a, U: Unit> Matcher<'a, U> {
    #[inline(always)]
    fn search(&mut self, program: &Program<'_>, starts: &Starts<'_>, mut start: usize) -> Result<bool, Stop> {
        let leading_set = program.field(Field::LeadingSet);
        let group_registers = 2..2 * program.capture_count();
        loop {
            if let Some(end) = self.attempt(start)? {
                self.registers[..2].copy_from_slice(&[start as u32, end as u32]);
                return Ok(true);
            }
            let mut failed_up_to = start;
            if leading_set != UNSET && start < starts.last {
                failed_up_to = self.input.take_run(self.set(leading_set), start, UNBOUNDED).0;
            }
            let next = starts.next(self.input, failed_up_to + 1);
            self.steps += next.unwrap_or(starts.last) - start + group_registers.len();
            let Some(next) = next else { return Ok(false) };
            if !group_registers.is_empty() {
                self.registers[group_registers.clone()].fill(UNSET);
            }
            start = next;
        }
    }

    #[inline(always)]
    fn set(&self, index: u32) -> Set<'a> {
        Set { record: &self.tables.sets[index as usize], all_ranges: self.tables.ranges }
    }

    #[inline(always)]
    fn guard(&self, index: u32) -> &'a Guard {
        &self.tables.guards[index as usize]
    }

    /// Accounts for work, and now and then lets the job stop the match.
    #[inline(always)]
    fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        self.steps += steps;
        if self.steps >= STEPS_PER_CHARGE {
            charge(self.job, core::mem::take(&mut self.steps))
        } else {
            Ok(())
        }
    }
}
