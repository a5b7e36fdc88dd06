//! What a sampling profiler needs of the engine. Samples are taken at polls, which every tier makes many times a
//! millisecond, so running code does nothing more for them, and no thread or signal is needed.

use alloc::boxed::Box;
use core::any::Any;
use core::cell::{Cell, RefCell};

use crate::library::StaticKey;
use crate::{Closure, Frame, FunctionInfo, NativeFunction, Vm};

/// The most by which a slice of fuel is cut short, so that polls do not keep in step with a loop.
const MAX_JITTER: u64 = 4093;

/// A call that was in progress.
#[derive(Clone, Copy)]
pub enum Sampled<'h> {
    Script(FunctionInfo<'h>),
    Native(NativeFunction<'h>),
}

/// Keeps samples. It cannot allocate in the engine's heap.
pub trait Sampler: Any + Send {
    /// The calls come innermost first.
    fn add_sample<'h>(&mut self, vm: &'h Vm, time_ns: u64, calls: &mut dyn Iterator<Item = Sampled<'h>>);

    /// The engine has had nothing to do since about `time_ns`.
    fn add_idleness(&mut self, time_ns: u64);
}

#[derive(Default)]
pub(crate) struct Sampling {
    /// Zero unless there is a sampler.
    interval_ns: Cell<u64>,
    due_ns: Cell<u64>,
    /// When the engine was last seen at work.
    seen_ns: Cell<u64>,
    /// The time before that.
    seen_before_ns: Cell<u64>,
    sampler: RefCell<Option<Box<dyn Sampler>>>,
}

impl Sampling {
    pub fn jitter(&self) -> i64 {
        (self.seen_ns.get() % MAX_JITTER) as i64
    }
}

impl Vm {
    /// Starts or stops sampling, and gives the sampler that was at work.
    pub fn set_sampler(
        &self,
        sampler: Option<Box<dyn Sampler>>,
        interval_ns: u64,
    ) -> Option<Box<dyn Sampler>> {
        let sampling = &self.sampling;
        sampling.interval_ns.set(if sampler.is_some() { interval_ns.max(1) } else { 0 });
        sampling.seen_ns.set(if sampler.is_some() { self.host.monotonic_ns() } else { 0 });
        sampling.due_ns.set(0);
        sampling.sampler.replace(sampler)
    }

    #[inline]
    pub fn is_sample_due(&self) -> bool {
        let sampling = &self.sampling;
        // Work that is held off has no frames.
        if sampling.interval_ns.get() == 0 || self.collector.is_held_off.get() {
            return false;
        }
        let now_ns = self.host.monotonic_ns();
        sampling.seen_before_ns.set(sampling.seen_ns.replace(now_ns));
        now_ns >= sampling.due_ns.get()
    }

    /// Takes a sample of the running frame, if one is due.
    #[inline]
    pub(crate) fn offer_sample(&self) {
        if self.is_sample_due() {
            self.take_sample(&mut core::iter::empty(), Frame::running(self));
        }
    }

    /// Records the `inlined` calls, and then `frame` and its callers.
    #[cold]
    pub fn take_sample<'h>(
        &'h self,
        inlined: &mut dyn Iterator<Item = FunctionInfo<'h>>,
        frame: Option<Frame>,
    ) {
        let sampling = &self.sampling;
        // A sample that comes late stands for the long piece of work that has just ended.
        let due_ns =
            sampling.due_ns.replace(sampling.seen_ns.get().saturating_add(sampling.interval_ns.get()));
        let time_ns = due_ns.max(sampling.seen_before_ns.get());
        // Between the tiers, the engine's running frame can be one that has ended. Its slots are still values.
        let caller = |frame: &Frame| {
            let distance = frame.distance(self) & !Frame::DISCARD_RESULT;
            let is_plausible = distance.is_multiple_of(8) && distance <= frame.offset() - self.stack.start;
            is_plausible.then(|| frame.caller(self)).flatten()
        };
        let first = frame.filter(|frame| frame.offset() + Frame::HEADER_SIZE <= self.stack_limit.get());
        let callees =
            core::iter::successors(first, caller).filter_map(|frame| frame.callee(self).as_object());
        let calls = callees.filter_map(|callee| match Closure::of(self, callee) {
            Some(closure) => Some(Sampled::Script(closure.info(self))),
            None => NativeFunction::of(self, callee).map(Sampled::Native),
        });
        if let Some(sampler) = &mut *sampling.sampler.borrow_mut() {
            sampler.add_sample(self, time_ns, &mut inlined.map(Sampled::Script).chain(calls));
        }
    }

    /// The time between two calls from outside is no script's.
    #[inline]
    pub(crate) fn note_entry(&self) {
        if self.sampling.interval_ns.get() != 0 {
            self.end_idleness();
        }
    }

    #[cold]
    fn end_idleness(&self) {
        let (sampling, now_ns) = (&self.sampling, self.host.monotonic_ns());
        let seen_ns = sampling.seen_ns.replace(now_ns);
        if let Some(sampler) = &mut *sampling.sampler.borrow_mut()
            && now_ns.saturating_sub(seen_ns) > sampling.interval_ns.get()
        {
            sampler.add_idleness(seen_ns);
            self.check_clock_soon();
        }
    }
}

impl Sampled<'_> {
    /// Writes the function's name, without allocating.
    pub fn write_name(self, vm: &Vm, out: &mut dyn core::fmt::Write) -> core::fmt::Result {
        let stored = match self {
            Self::Script(info) => match info.summary(vm).zip(info.enclosing(vm)) {
                Some((summary, enclosing)) => {
                    let mut chunks = enclosing.unit(vm).string(summary.name).utf8_chunks();
                    return chunks.try_for_each(|chunk| out.write_str(chunk.valid()));
                }
                None => info.stored_name(vm),
            },
            Self::Native(native) if native.is_hosts(vm) => Some(native.host_name(vm)),
            Self::Native(native) => {
                out.write_str(native.spec(vm).name)?;
                return match native.place_in_library(vm) {
                    Some((_, Some(StaticKey::Name(name)))) => out.write_str(name),
                    Some((_, Some(StaticKey::Symbol(symbol)))) => write!(out, "[{}]", symbol.description()),
                    _ => Ok(()),
                };
            }
        };
        stored.and_then(|name| name.try_chars(vm)).map_or(Ok(()), |name| write!(out, "{name}"))
    }
}
