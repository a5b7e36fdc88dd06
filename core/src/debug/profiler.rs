//! Builds a [`Profile`] from the engine's samples. Cells move and die, so it knows a function by its name and its
//! place in its source.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::Any;
use core::fmt::{self, Write};
use core::time::Duration;

use ferrite_js_vm::global_heap::{self, Exhausted, Reserved};
use ferrite_js_vm::sampling::{Sampled, Sampler};
use ferrite_js_vm::{Script, Vm, unanswered};

use super::lines::Lines;
use super::{Profile, ProfileNode, Sample};
use crate::{Context, Error, Result};

/// The outer calls of a deeper stack are left out.
const MAX_DEPTH: usize = 255;
const MAX_NAME_LEN: usize = 1024;
/// About what a node takes, besides its names.
const NODE_SIZE: usize = 160;
const ROOT: usize = 0;
const IDLE: usize = 1;
const PROGRAM: usize = 2;

/// FNV-1a.
#[derive(Clone, Copy)]
struct Hash(u64);

impl Hash {
    const START: Self = Self(0xCBF2_9CE4_8422_2325);

    fn add(self, word: u32) -> Self {
        Self((self.0 ^ u64::from(word)).wrapping_mul(0x100_0000_01B3))
    }

    fn of_script(vm: &Vm, script: Script<'_>) -> Self {
        let name =
            script.name(vm).try_chars(vm).into_iter().flat_map(|name| name.prefix(MAX_NAME_LEN).units());
        name.fold(Self::START.add(script.text(vm).len() as u32), |hash, unit| hash.add(unit.into()))
    }
}

impl Write for Hash {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        *self = text.bytes().take(MAX_NAME_LEN).fold(*self, |hash, byte| hash.add(byte.into()));
        Ok(())
    }
}

struct Profiler {
    profile: Profile,
    /// By the parent's index and the function's hash.
    children: BTreeMap<(usize, u64), usize>,
    /// By the script's hash.
    lines: BTreeMap<u64, Lines>,
    /// How many more bytes the profile may take. It starts as the engine's memory limit.
    budget: usize,
}

fn script_of<'h>(vm: &'h Vm, call: Sampled<'h>) -> Option<(Script<'h>, u32)> {
    let Sampled::Script(info) = call else { return None };
    (!info.is_builtin(vm)).then(|| (info.script(vm), info.source_range(vm).map_or(0, |range| range.start)))
}

impl Profiler {
    fn spend(&mut self, bytes: usize) -> Reserved<()> {
        self.budget = self.budget.checked_sub(bytes).ok_or(Exhausted)?;
        Ok(())
    }

    fn child(&mut self, vm: &Vm, parent: usize, call: Sampled<'_>) -> Reserved<usize> {
        let source = script_of(vm, call).map(|(script, start)| (script, start, Hash::of_script(vm, script)));
        let mut hash = source.map_or(Hash::START, |(_, start, hash)| hash.add(start));
        call.write_name(vm, &mut hash).ok();
        if let Some(&index) = self.children.get(&(parent, hash.0)) {
            return Ok(index);
        }
        let name = fmt::from_fn(|f| call.write_name(vm, f));
        let function = global_heap::format(format_args!("{name}"), MAX_NAME_LEN)?;
        let mut node = ProfileNode { function, parent: Some(parent), ..ProfileNode::default() };
        if let Some((script, start, Hash(key))) = source {
            if !self.lines.contains_key(&key) {
                self.spend(NODE_SIZE + script.text(vm).len() / 8)?;
                self.lines.insert(key, Lines::of(script.text(vm))?);
            }
            (node.line, node.column) = self.lines[&key].place_of(script.text(vm), start);
            let name = script.name(vm).try_chars(vm);
            node.file = name.map_or(Ok(String::new()), |name| name.prefix(MAX_NAME_LEN).to_utf8())?;
            node.file += if script.is_dynamic(vm) { " > eval" } else { "" };
        }
        self.spend(NODE_SIZE + node.function.len() + node.file.len())?;
        global_heap::probe(4 * NODE_SIZE)?;
        global_heap::push(&mut self.profile.nodes, node)?;
        self.children.insert((parent, hash.0), self.profile.nodes.len() - 1);
        Ok(self.profile.nodes.len() - 1)
    }

    fn record(&mut self, node: usize, time_ns: u64) -> Reserved<()> {
        self.spend(size_of::<Sample>())?;
        global_heap::push(&mut self.profile.samples, Sample { node, time: Duration::from_nanos(time_ns) })
    }
}

/// A sample that there is no room for is dropped.
impl Sampler for Profiler {
    fn add_sample<'h>(&mut self, vm: &'h Vm, time_ns: u64, calls: &mut dyn Iterator<Item = Sampled<'h>>) {
        let mut stack = Vec::new();
        let node =
            calls.take(MAX_DEPTH).try_for_each(|call| global_heap::push(&mut stack, call)).and_then(|()| {
                let top = if stack.is_empty() { PROGRAM } else { ROOT };
                stack.into_iter().rev().try_fold(top, |parent, call| self.child(vm, parent, call))
            });
        node.and_then(|node| self.record(node, time_ns)).ok();
    }

    fn add_idleness(&mut self, time_ns: u64) {
        self.record(IDLE, time_ns).ok();
    }
}

impl Context {
    /// Begins to note what the engine is doing, about once in each `interval`, in place of any profile in progress. It
    /// changes neither what is compiled nor the fuel that is used. A profile is in the global heap, and stops growing
    /// at about the size of the engine's memory limit.
    ///
    /// # Errors
    /// If the host has no [monotonic clock](crate::Host::monotonic_ns).
    pub fn start_profiling(&mut self, interval: Duration) -> Result<()> {
        let now_ns = Some(self.vm().host.monotonic_ns()).filter(|&now| now != unanswered::CLOCK);
        let start =
            Duration::from_nanos(now_ns.ok_or_else(|| Error::new("the host has no monotonic clock"))?);
        let nodes = [("(root)", None), ("(idle)", Some(ROOT)), ("(program)", Some(ROOT))]
            .map(|(name, parent)| ProfileNode { function: name.into(), parent, ..ProfileNode::default() });
        let profiler = Profiler {
            profile: Profile { nodes: nodes.into(), start, ..Profile::default() },
            children: BTreeMap::new(),
            lines: BTreeMap::new(),
            budget: self.memory_limit(),
        };
        self.vm().set_sampler(Some(Box::new(profiler)), interval.as_nanos().try_into().unwrap_or(u64::MAX));
        Ok(())
    }

    /// Ends the profile that is in progress, if one is.
    pub fn stop_profiling(&mut self) -> Option<Profile> {
        if self.is_outermost() {
            self.vm().begin_entry();
        }
        let sampler: Box<dyn Any> = self.vm().set_sampler(None, 0)?;
        let profile = sampler.downcast::<Profiler>().ok()?.profile;
        Some(Profile { end: Duration::from_nanos(self.vm().host.monotonic_ns()), ..profile })
    }
}
