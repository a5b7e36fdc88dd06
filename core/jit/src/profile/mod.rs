//! Feedback: which instructions have run, and the [`Case`]s that each has met.
//!
//! The lazy tier meets every case through a stub, so keeping a profile costs running code nothing. The
//! lowering specialises on one case at a time, in both tiers. Cases only choose what to compile; guards
//! make it right. A profile holds its cells weakly, and forgets a case when one of them dies.

mod observe;

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::cell::OnceCell;
use core::cmp::Reverse;

use ferrite_js_bytecode::Unit;
use ferrite_js_vm::{Closure, ElementType, ElementsKind, Handle, Vm};

pub use observe::{Observed, observe};

use crate::analysis::Analysis;
use crate::types::Types;

/// What is known of an operand besides its type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    None,
    /// The cell is its shape.
    Shape,
    /// The cell is the object itself, whose shape says too little without it.
    Holder,
    /// The cell is the value itself.
    Exact,
    /// The cell is the closure, which was the only one of its function.
    OnlyClosure,
    /// The cell is the closure's code.
    Code,
    Dense(ElementsKind),
    Typed(ElementType),
    Text {
        is_wide: bool,
    },
    /// It describes what the instruction loaded, so any types can share a case.
    Loaded,
}

/// What one operand was. With no types, nothing is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hint {
    pub types: Types,
    pub detail: Detail,
    pub cell: u32,
}

impl Default for Hint {
    fn default() -> Self {
        Self { types: Types::empty(), detail: Detail::None, cell: 0 }
    }
}

/// Which of an instruction's paths was taken. Cases are tried in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    #[default]
    Plain,
    Append,
    OutOfBounds,
    Hole,
    Done,
    /// One that a leaf takes care of.
    Leaf,
    /// The instruction's shortcut does not apply.
    Other,
    /// Only the interpreter's path will do.
    Generic,
}

/// One way in which an instruction has run. What each hint is about is up to [`observe`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Case {
    pub hints: [Hint; 3],
    pub way: Way,
    /// A small number that the code depends on: a count, an iterator's kind, or where a generator goes on.
    pub variant: u16,
    /// The instruction needed its wider form: an int32 overflowed, say. That form serves for both.
    pub is_unusual: bool,
}

impl Hint {
    /// The same, for any closure of its function.
    fn for_any_closure(self, vm: &Vm) -> Self {
        if self.detail != Detail::OnlyClosure {
            return self;
        }
        // SAFETY: the closure is alive, or is being collected and has not been swept.
        let code = unsafe { Closure::from_offset(self.cell) }.code(vm);
        Self { detail: Detail::Code, cell: code.map_or(0, Handle::offset), ..self }
    }

    /// A hint that covers both, if code for it is about as good.
    fn merge(self, vm: &Vm, other: Self, is_load: bool) -> Option<Self> {
        let types = self.types | other.types;
        match (self.detail, other.detail) {
            _ if self == other => Some(self),
            (Detail::None, Detail::None) if !self.types.is_empty() && !other.types.is_empty() => {
                types.is_within(Types::NUMBER).then_some(Self { types, ..self })
            }
            (Detail::Loaded, Detail::Loaded) => Some(Self { types, ..self }),
            (Detail::Dense(_), Detail::Dense(_)) if is_load => {
                Some(Self { detail: Detail::Dense(ElementsKind::ANY), ..self })
            }
            _ => Some(self.for_any_closure(vm)).filter(|&general| general == other.for_any_closure(vm)),
        }
    }
}

impl Case {
    fn merge(self, vm: &Vm, other: Self) -> Option<Self> {
        let mut merged = Self { is_unusual: self.is_unusual | other.is_unusual, ..self };
        let is_load = self.hints[2].detail == Detail::Loaded;
        for (hint, other) in merged.hints.iter_mut().zip(other.hints) {
            *hint = hint.merge(vm, other, is_load)?;
        }
        ((self.way, self.variant) == (other.way, other.variant)).then_some(merged)
    }
}

/// A case, and how many samples have met it.
#[derive(Clone, Copy, Default)]
pub struct Counted {
    pub case: Case,
    pub count: u32,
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
    /// In the order in which to try them: by way, and then the most frequent first.
    pub cases: Vec<Counted>,
    /// Its cases may not be all, so its code must end in the interpreter's path.
    pub is_open: bool,
    /// It has met too many cases to tell apart, and keeps none.
    pub is_megamorphic: bool,
    /// Changes whenever it learns something.
    pub revision: u8,
}

impl Site {
    /// The part of its runs that a case with `count` samples has. Each case has been met at least once.
    pub fn share_of(&self, count: u32) -> f32 {
        (count + 1) as f32 / self.cases.iter().map(|known| known.count + 1).sum::<u32>().max(1) as f32
    }
}

#[derive(Default)]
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

    pub fn visit(&mut self, pc: u32) {
        self.visited.resize(self.visited.len().max(pc as usize / 64 + 1), 0);
        self.visited[pc as usize / 64] |= 1 << (pc % 64);
    }

    pub fn begin_sample(&mut self, code_len: usize) {
        self.samples.resize(code_len, 0);
        self.sample_count += 1;
    }

    /// A sample has run the instruction at `pc`, which met `case` if it has cases.
    pub fn count(&mut self, vm: &Vm, pc: u32, case: Option<Case>) {
        if self.samples[pc as usize] == u16::MAX {
            return;
        }
        self.samples[pc as usize] += 1;
        let Some((site, case)) = self.sites.get_mut(&pc).zip(case) else { return };
        let Some(mut index) = site.cases.iter().position(|known| known.case.merge(vm, case).is_some()) else {
            return;
        };
        site.cases[index].count += 1;
        let rank = |known: Counted| (known.case.way, Reverse(known.count));
        while index > 0 && rank(site.cases[index]) < rank(site.cases[index - 1]) {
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
    pub fn widened(&self, vm: &Vm, pc: u32, case: Case) -> Case {
        self.site(pc)
            .and_then(|site| site.cases.iter().find_map(|known| known.case.merge(vm, case)))
            .unwrap_or(case)
    }

    pub fn record(&mut self, vm: &Vm, pc: u32, case: Case) {
        let site = self.sites.entry(pc).or_default();
        let merged = site
            .cases
            .iter()
            .enumerate()
            .find_map(|(index, known)| Some((index, known.case.merge(vm, case)?)));
        match merged {
            _ if case.way == Way::Generic && site.is_open => return,
            _ if case.way == Way::Generic => site.is_open = true,
            _ if site.is_megamorphic => return,
            Some((index, merged)) if site.cases[index].case == merged => return,
            Some((index, merged)) => site.cases[index].case = merged,
            None if site.cases.len() == Self::MAX_CASES => return self.note_megamorphic(pc),
            None => {
                site.cases.reserve_exact(1);
                site.cases.insert(
                    site.cases.partition_point(|known| known.case.way <= case.way),
                    Counted { case, count: 0 },
                );
            }
        }
        site.revision = site.revision.wrapping_add(1);
        self.has_young_cells = true;
    }

    pub fn note_megamorphic(&mut self, pc: u32) {
        let site = self.sites.entry(pc).or_default();
        *site = Site {
            cases: Vec::new(),
            is_open: true,
            is_megamorphic: true,
            revision: site.revision.wrapping_add(1),
        };
    }

    /// After a guard has failed and the instruction has been observed: if that has taught nothing since
    /// `revision`, its cases cannot tell what the guard can.
    pub fn note_failure(&mut self, pc: u32, revision: u8) {
        let site = self.sites.entry(pc).or_default();
        site.is_open |= site.revision == revision;
    }

    /// After a collection's marking.
    pub fn forget_dead_cells(&mut self, vm: &Vm, is_full: bool) {
        if !core::mem::take(&mut self.has_young_cells) && !is_full {
            return;
        }
        for site in self.sites.values_mut() {
            site.cases.retain_mut(|Counted { case, .. }| {
                case.hints.iter_mut().all(|hint| {
                    if !vm.is_live(hint.cell) {
                        *hint = hint.for_any_closure(vm);
                    }
                    vm.is_live(hint.cell)
                })
            });
        }
    }
}
