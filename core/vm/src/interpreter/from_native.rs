//! Calls that native code makes. Each starts a run of its own, on top of the running frame.

use ferrite_js_bytecode::Reg;

use super::Action;
use super::call::ArgumentSource;
use super::run::{finish_run, is_debugged, run};
use crate::{
    Code, Frame, Handoff, IS_COMPACT, Jit, Object, Result, Scope, Start, Value, Vector, Vm, type_error,
};

/// How a call that may pause came back.
pub enum Outcome<'s> {
    Returned(Value<'s>),
    /// The fuel is spent; [`Scope::resume_paused`] goes on.
    Paused,
}

/// Where the engine was before native code made a call.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub frame: u32,
    pub pc: u32,
    pub top: u32,
}

impl Place {
    #[inline]
    pub fn of(vm: &Vm) -> Self {
        Self { frame: vm.running.frame.get(), pc: vm.running.pc.get(), top: vm.running.top.get() }
    }

    #[inline]
    pub fn restore(self, vm: &Vm) {
        vm.running.frame.set(self.frame);
        vm.running.pc.set(self.pc);
        vm.running.top.set(self.top);
    }
}

impl<'s> Scope<'s> {
    /// Writes a frame, but for its arguments, above the running one.
    #[inline]
    pub(super) fn push_frame(
        &mut self,
        callee: Value<'_>,
        this: Value<'_>,
        argument_count: u32,
        new_target: Option<Object<'_>>,
    ) -> Result<Frame> {
        // SAFETY: the stack is reserved before the frame is used.
        let frame = unsafe { Frame::at(self.running.top.get()) };
        self.reserve_stack(frame, Frame::HEADER_SIZE + 8 * argument_count)?;
        let distance = Frame::running(self).map_or(0, |caller| frame.offset() - caller.offset());
        frame.set_link(self, self.running.pc.get(), distance);
        frame.set_call(self, argument_count, new_target);
        frame.set(self, Reg::CALLEE, callee);
        frame.set(self, Reg::THIS, this);
        Ok(frame)
    }

    /// Runs what `prepare` puts on the stack, from native code.
    #[inline]
    pub(super) fn run_from_native(
        &mut self,
        can_pause: bool,
        prepare: impl FnOnce(&mut Self) -> Result<(Frame, Action)>,
    ) -> Result<Outcome<'s>> {
        self.check_depth()?;
        if self.running.isolated_until.get().is_some() {
            return Err(self.terminate(crate::Termination::Interrupted));
        }
        let (place, could_pause) = (Place::of(self), self.running.can_pause.replace(can_pause));
        let result = prepare(self).and_then(|(entry, action)| Ok((entry, run(self, entry, action)?)));
        self.running.can_pause.set(could_pause);
        self.come_back(place, result)
    }

    /// The JIT, if nothing needs looking after before a compiled function is given a frame with so many arguments.
    #[inline(always)]
    pub(super) fn ready_jit(&self, argument_count: usize) -> Option<&'s dyn Jit> {
        let end = u64::from(self.running.top.get() + Frame::HEADER_SIZE) + 8 * argument_count as u64;
        let is_ready = !IS_COMPACT
            && end <= self.stack_limit.get().into()
            && argument_count <= Value::MAX_ARGUMENTS as usize
            && !(self.is_native_stack_short() || self.roots.is_nearly_full())
            && !(self.collector.is_waiting.get() || is_debugged(self))
            && self.running.isolated_until.get().is_none();
        self.registered_jit().filter(|_| is_ready)
    }

    /// As `run_from_native`, once [`Self::ready_jit`] has given `jit`, for a closure whose `code` has an entry. With a
    /// `coroutine` for `this`, it is a resumption.
    #[inline(always)]
    pub(super) fn run_compiled(
        &mut self,
        jit: &dyn Jit,
        code: Code<'_>,
        [closure, this]: [Value<'_>; 2],
        arguments: &[Value<'_>],
        coroutine: Option<Object<'_>>,
        can_pause: bool,
    ) -> Result<Outcome<'s>> {
        let (running, place, count) = (&self.vm().running, Place::of(self), arguments.len() as u32);
        // SAFETY: the stack has room for it.
        let frame = unsafe { Frame::at(place.top) };
        frame.set_link(self, place.pc, if place.frame == 0 { 0 } else { place.top - place.frame });
        frame.set_call(self, count, coroutine);
        frame.set(self, Reg::CALLEE, closure);
        frame.set(self, Reg::THIS, this);
        arguments.iter().zip(0..).for_each(|(&value, index)| frame.set_argument(self, index, value));
        running.top.set(place.top + Frame::HEADER_SIZE + 8 * count);
        running.call_count.update(|count| count.wrapping_add(1));
        let (could_pause, outer_entry) =
            (running.can_pause.replace(can_pause), running.entry_frame.replace(place.top));
        let leave = || {
            running.can_pause.set(could_pause);
            running.entry_frame.set(outer_entry);
        };
        let start = if coroutine.is_some() { Start::Resumption } else { Start::Call };
        let handoff = jit.run(&mut self.nested(), frame, code, start);
        match handoff {
            Handoff::Returned(returning, bits) if returning == frame => {
                leave();
                place.restore(self);
                // SAFETY: nothing has been collected since the frame returned it.
                Ok(Outcome::Returned(self.root(unsafe { Value::from_bits(bits) })))
            }
            handoff => {
                let result = finish_run(self, frame, handoff);
                leave();
                self.come_back(place, result.map(|bits| (frame, bits)))
            }
        }
    }

    /// After the run of a frame has ended, or with no bits has paused.
    #[inline]
    fn come_back(&mut self, place: Place, result: Result<(Frame, Option<u64>)>) -> Result<Outcome<'s>> {
        if let Ok((entry, None)) = result {
            self.running.paused_entry.set(Some(entry));
            return Ok(Outcome::Paused);
        }
        place.restore(self);
        let (entry, bits) = result?;
        // SAFETY: nothing has been collected since the frame returned it.
        let value = unsafe { Value::from_bits(bits.unwrap_or_default()) };
        let is_this_the_result = !value.is_object() && entry.new_target(self).is_some();
        Ok(Outcome::Returned(self.root(if is_this_the_result { entry.get(self, Reg::THIS) } else { value })))
    }

    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn call_plainly(
        &mut self,
        callee: Value<'_>,
        this: Value<'_>,
        arguments: &[Value<'_>],
        can_pause: bool,
    ) -> Result<Outcome<'s>> {
        let vm = self.vm();
        let closure = callee.as_object().and_then(|object| crate::Closure::of(vm, object));
        if let Some(code) = closure.filter(|_| !IS_COMPACT).and_then(|closure| closure.code(vm))
            && code.entry(vm) != 0
            && let Some(jit) = self.ready_jit(arguments.len())
        {
            return self.run_compiled(jit, code, [callee, this], arguments, None, can_pause);
        }
        self.call_with(callee, this, Arguments::Slice(arguments), None, can_pause)
    }

    #[inline(never)]
    fn call_with(
        &mut self,
        callee: Value<'_>,
        this: Value<'_>,
        arguments: Arguments<'_>,
        new_target: Option<Object<'_>>,
        can_pause: bool,
    ) -> Result<Outcome<'s>> {
        callee.require_callable(self)?;
        self.run_from_native(can_pause, |cx| {
            let values = if let Arguments::Slice(values) = arguments { values } else { &[] };
            let count = Value::check_argument_count(cx, values.len() as u64)?;
            let frame = cx.push_frame(callee, this, count, new_target)?;
            values.iter().zip(0..).for_each(|(&value, index)| frame.set_argument(cx, index, value));
            if let Arguments::Spread(source) = arguments {
                source.spread_into(cx, frame)?;
            }
            Ok((frame, Action::Call(frame)))
        })
    }
}

#[derive(Clone, Copy)]
enum Arguments<'a> {
    Slice(&'a [Value<'a>]),
    Spread(ArgumentSource<'a>),
}

impl<'s> Outcome<'s> {
    /// The result of a run that could not pause.
    pub(super) fn value(self) -> Value<'s> {
        match self {
            Self::Returned(value) => value,
            Self::Paused => Value::UNDEFINED,
        }
    }
}

impl Value<'_> {
    /// Call.
    pub fn call<'s>(self, cx: &mut Scope<'s>, this: Value<'_>, arguments: &[Value<'_>]) -> Result<Value<'s>> {
        cx.call_plainly(self, this, arguments, false).map(Outcome::value)
    }

    pub fn call_with_list<'s>(
        self,
        cx: &mut Scope<'s>,
        this: Value<'_>,
        arguments: Vector<'_>,
    ) -> Result<Value<'s>> {
        cx.call_with(self, this, Arguments::Spread(ArgumentSource::List(arguments)), None, false)
            .map(Outcome::value)
    }

    /// Call, after CreateListFromArrayLike.
    pub fn apply<'s>(self, cx: &mut Scope<'s>, this: Value<'_>, arguments: Value<'s>) -> Result<Value<'s>> {
        self.require_callable(cx)?;
        let arguments = Arguments::Spread(ArgumentSource::of(cx, arguments)?);
        cx.call_with(self, this, arguments, None, false).map(Outcome::value)
    }

    /// As `call`, but where the caller's own run can pause, a pause [passes through](Scope::continue_with) the caller.
    pub fn call_pausably<'s>(self, cx: &mut Scope<'s>) -> Result<Value<'s>> {
        let outcome =
            cx.call_with(self, Value::UNDEFINED, Arguments::Slice(&[]), None, cx.running.can_pause.get())?;
        cx.pass_on_pause(outcome)
    }

    /// A call from the host that may pause when its fuel is spent. It drops any run that is paused.
    pub fn start<'s>(
        self,
        cx: &mut Scope<'s>,
        this: Value<'_>,
        arguments: &[Value<'_>],
    ) -> Result<Outcome<'s>> {
        cx.abandon_paused();
        cx.call_plainly(self, this, arguments, true)
    }
}

impl Object<'_> {
    /// Construct.
    pub fn construct<'s>(
        self,
        cx: &mut Scope<'s>,
        arguments: &[Value<'_>],
        new_target: Object<'_>,
    ) -> Result<Object<'s>> {
        self.construct_with(cx, Arguments::Slice(arguments), new_target)
    }

    /// Construct, after CreateListFromArrayLike.
    pub fn construct_with_array_like<'s>(
        self,
        cx: &mut Scope<'s>,
        arguments: Value<'s>,
        new_target: Object<'_>,
    ) -> Result<Object<'s>> {
        let arguments = Arguments::Spread(ArgumentSource::of(cx, arguments)?);
        self.construct_with(cx, arguments, new_target)
    }

    fn construct_with<'s>(
        self,
        cx: &mut Scope<'s>,
        arguments: Arguments<'_>,
        new_target: Object<'_>,
    ) -> Result<Object<'s>> {
        if !self.is_constructor(cx) {
            return Err(type_error!(cx, "{} is not a constructor", Value::from(self).show(cx)));
        }
        cx.call_with(self.into(), Value::EMPTY, arguments, Some(new_target), false)?.value().to_object(cx)
    }
}
