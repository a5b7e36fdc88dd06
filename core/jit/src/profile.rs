//! A function's profile: which instructions have run and how often, and the [`Feedback`] that each has given.
//!
//! It holds its cells weakly, and forgets a case when one of them dies.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::cell::OnceCell;
use core::cmp::Reverse;

use ferrite_js_arena::sync::Arc;
use ferrite_js_bytecode::Unit;
use ferrite_js_vm::{Code, Value, Vm};

use crate::analysis::Analysis;
use crate::feedback::{Feedback, Property, Record};
use crate::wire::{Wire, wire};

/// What an instruction is about to do.
#[derive(Clone, Copy)]
pub enum Observed<'a> {
    /// Its code never depends on what it meets.
    Nothing,
    Case(Feedback<'a>),
    /// Only the interpreter's path will do.
    Generic,
    /// Running it once more will tell.
    NotReady,
}

impl<'a> Observed<'a> {
    pub fn case(self) -> Option<Feedback<'a>> {
        if let Self::Case(case) = self { Some(case) } else { None }
    }
}

/// A case, and how many samples have met it.
#[derive(Clone)]
pub struct Counted {
    /// Its cells are alive until the next collection, which looks at it.
    case: Feedback<'static>,
    pub count: u32,
}

impl Counted {
    pub fn case<'v>(&self, _: &'v Vm) -> Feedback<'v> {
        self.case
    }

    fn set_case(&mut self, case: Feedback<'_>) {
        // SAFETY: `case` hands it out only between collections, and `forget_dead_cells` follows each.
        self.case = unsafe { case.extend() };
    }
}

/// How often something runs for each run of a function; `None` if the samples are too few to tell.
#[derive(Clone, Copy)]
pub struct Frequency(pub Option<f32>);

impl Frequency {
    pub const UNKNOWN: Self = Self(None);

    /// Of something in a callee that runs `within` times for each call.
    pub fn then(self, within: Self) -> Self {
        Self(self.0.zip(within.0).map(|(outer, inner)| outer * inner).or(self.0).or(within.0))
    }

    pub fn times(self, share: f32) -> Self {
        Self(self.0.map(|frequency| frequency * share))
    }
}

/// An instruction's cases.
#[derive(Clone, Default)]
pub struct Site {
    /// In the order in which to try them: by rank, and then the most frequent first.
    pub cases: Vec<Counted>,
    /// Its cases may not be all, so its code must end in the interpreter's path.
    pub needs_fallback: bool,
    /// It has met too many cases to tell apart, and keeps none.
    pub is_megamorphic: bool,
    /// It is a load that has called a getter.
    pub calls_getters: bool,
    /// The interpreter's path for it, or the native function that it calls, has called or thrown.
    pub defies_isolation: bool,
    /// Changes whenever it learns something.
    pub revision: u8,
}

impl Site {
    /// The cases to compile, each with its share of the runs. With no case, what is known may still be enough.
    pub fn cases_to_try<'v>(&self, vm: &'v Vm) -> impl Iterator<Item = (Option<Feedback<'v>>, f32)> {
        let known = self.cases.iter().map(move |known| (Some(known.case(vm)), self.share_of(known.count)));
        let getter =
            (self.is_megamorphic && self.calls_getters).then(|| Feedback::Property(Property::any_getter()));
        known.chain(self.cases.is_empty().then_some((None, 1.0))).chain(getter.map(|case| (Some(case), 1.0)))
    }

    /// The part of its runs that a case with `count` samples has. Each case has been met at least once.
    fn share_of(&self, count: u32) -> f32 {
        (count + 1) as f32 / self.cases.iter().map(|known| known.count + 1).sum::<u32>().max(1) as f32
    }

    /// The case that `case` can be merged with, and what that gives.
    fn find<'v>(&self, vm: &'v Vm, case: Feedback<'v>) -> Option<(usize, Feedback<'v>)> {
        self.cases
            .iter()
            .enumerate()
            .find_map(|(index, known)| Some((index, known.case(vm).merge(vm, case)?)))
    }

    /// Joins the cases that are of one sort, and says whether that has made room.
    fn generalize(&mut self, vm: &Vm) -> bool {
        for mut known in core::mem::take(&mut self.cases) {
            known.set_case(known.case(vm).generalized());
            match self.find(vm, known.case(vm)) {
                Some((index, _)) => self.cases[index].count += known.count,
                None => self.cases.push(known),
            }
        }
        self.cases.len() < Profile::MAX_CASES
    }

    /// Says whether that was new.
    fn add(&mut self, vm: &Vm, case: Feedback<'_>) -> bool {
        self.calls_getters |= case.calls_getter();
        match self.find(vm, case) {
            _ if self.is_megamorphic => return false,
            Some((index, merged)) if self.cases[index].case(vm) == merged => return false,
            Some((index, merged)) => self.cases[index].set_case(merged),
            None if self.cases.len() == Profile::MAX_CASES && self.generalize(vm) => _ = self.add(vm, case),
            None if self.cases.len() == Profile::MAX_CASES => {
                self.cases = Vec::new();
                self.needs_fallback = true;
                self.is_megamorphic = true;
            }
            None => {
                let index = self.cases.partition_point(|known| known.case.rank() <= case.rank());
                self.cases.reserve_exact(1);
                self.cases.insert(index, Counted { case: Feedback::Operand(Default::default()), count: 0 });
                self.cases[index].set_case(case);
            }
        }
        true
    }
}

#[derive(Clone, Default)]
pub struct Profile {
    analysis: OnceCell<Arc<Analysis>>,
    /// A bit for each code offset.
    visited: Vec<u64>,
    sites: BTreeMap<u32, Site>,
    /// How many samples have run each code offset, and how many there have been.
    samples: Vec<u16>,
    sample_count: u32,
    has_young_cells: bool,
    /// A loop was once entered with a value of another type than its turns make.
    pub has_mixed_loop_entry: bool,
    /// Work in isolation has had to be abandoned. Where that happens once, it is likely at other sites too.
    pub defies_isolation: bool,
}

wire! { struct Counted { case, count } }
wire! { struct Site { cases, needs_fallback, is_megamorphic, calls_getters, defies_isolation, revision } }
wire! {
    struct Profile { analysis, visited, sites, samples, sample_count, has_young_cells, has_mixed_loop_entry, defies_isolation }
}

/// It is worked out again when it is needed.
impl Wire for OnceCell<Arc<Analysis>> {
    fn write(&self, _: &mut Vec<u8>) {}

    unsafe fn read(_: &mut &[u8]) -> Self {
        Self::new()
    }
}

/// Where each function's profile is: an engine's own, or else its snapshot's.
#[derive(Clone, Copy)]
pub struct Profiles<'a> {
    /// By `jit_id`, less one.
    pub own: &'a [Profile],
    /// By `shared_id`, less one.
    pub shared: &'a [Profile],
}

impl<'a> Profiles<'a> {
    pub fn of(self, vm: &Vm, code: Code<'_>) -> Option<&'a Profile> {
        let find = |profiles: &'a [Profile], id: u32| profiles.get((id as usize).checked_sub(1)?);
        find(self.own, code.jit_id(vm)).or_else(|| find(self.shared, code.shared_id(vm).into()))
    }
}

impl Profile {
    pub const MAX_CASES: usize = 8;

    /// `unit` is the function's own.
    pub fn analysis(&self, unit: Unit<'_>) -> Arc<Analysis> {
        self.analysis.get_or_init(|| Arc::new(Analysis::new(unit))).clone()
    }

    pub fn has_visited(&self, pc: u32) -> bool {
        self.visited.get(pc as usize / 64).is_some_and(|bits| bits >> (pc % 64) & 1 == 1)
    }

    /// The instruction at `pc` is about to run.
    pub fn record(&mut self, vm: &Vm, pc: u32, observed: Observed<'_>) {
        self.visited.resize(self.visited.len().max(pc as usize / 64 + 1), 0);
        self.visited[pc as usize / 64] |= 1 << (pc % 64);
        if matches!(observed, Observed::Nothing | Observed::NotReady) {
            return;
        }
        let site = self.sites.entry(pc).or_default();
        let has_learned = match observed.case() {
            Some(case) => site.add(vm, case),
            None => !core::mem::replace(&mut site.needs_fallback, true),
        };
        site.revision = site.revision.wrapping_add(has_learned.into());
        self.has_young_cells |= has_learned;
    }

    pub fn begin_sample(&mut self, code_len: usize) {
        self.samples.resize(code_len, 0);
        self.sample_count += 1;
    }

    /// A sample has run the instruction at `pc`, which met `case` if it has cases.
    pub fn count(&mut self, vm: &Vm, pc: u32, case: Option<Feedback<'_>>) {
        if self.samples[pc as usize] == u16::MAX {
            return;
        }
        self.samples[pc as usize] += 1;
        let Some((site, case)) = self.sites.get_mut(&pc).zip(case) else { return };
        let Some((mut index, _)) = site.find(vm, case) else { return };
        site.cases[index].count += 1;
        let order = |known: &Counted| (known.case.rank(), Reverse(known.count));
        while index > 0 && order(&site.cases[index]) < order(&site.cases[index - 1]) {
            site.cases.swap(index - 1, index);
            index -= 1;
        }
    }

    pub fn samples_at(&self, pc: u32) -> u32 {
        self.samples.get(pc as usize).map_or(0, |&count| count.into())
    }

    /// Calls and loop turns are sampled equally often, so the counts stand for frequencies.
    pub fn frequency_at(&self, pc: u32, telling_samples: u32) -> Frequency {
        let frequency = self.samples_at(pc) as f32 / self.samples_at(0).max(1) as f32;
        Frequency((self.sample_count >= telling_samples).then_some(frequency))
    }

    pub fn site(&self, pc: u32) -> Option<&Site> {
        self.sites.get(&pc)
    }

    /// `case`, widened to cover the one that it would be merged with.
    pub fn widened<'v>(&self, vm: &'v Vm, pc: u32, case: Feedback<'v>) -> Feedback<'v> {
        self.site(pc).and_then(|site| site.find(vm, case)).map_or(case, |(_, merged)| merged)
    }

    pub fn note_call_from_slow_path(&mut self, pc: u32) {
        self.sites.entry(pc).or_default().defies_isolation = true;
    }

    /// After a guard has failed and the instruction has been observed: if that has taught nothing since
    /// `revision`, its cases cannot tell what the guard can.
    pub fn note_failure(&mut self, pc: u32, revision: u8) {
        let site = self.sites.entry(pc).or_default();
        site.needs_fallback |= site.revision == revision;
    }

    pub fn for_each_cell<'v>(&self, vm: &'v Vm, visit: &mut dyn FnMut(Value<'v>)) {
        self.sites
            .values()
            .flat_map(|site| &site.cases)
            .for_each(|known| known.case(vm).for_each_cell(visit));
    }

    /// After a collection's marking.
    pub fn forget_dead_cells(&mut self, vm: &Vm, is_full: bool) {
        if !core::mem::take(&mut self.has_young_cells) && !is_full {
            return;
        }
        for site in self.sites.values_mut() {
            site.cases.retain_mut(|known| {
                known.case = known.case.weakened(vm);
                let mut is_live = true;
                known.case.for_each_cell(&mut |cell| is_live &= vm.is_live(cell.payload()));
                is_live
            });
        }
    }
}
