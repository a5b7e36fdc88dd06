//! Reaches an image's state by running its sources again.
//!
//! That stands in for copying a heap, so it must not depend on the limits of the engine that opens the image.
//! It takes none of that engine's fuel. If it is short of memory or stack there, it runs in a larger
//! *workshop* engine, whose heap is then copied.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use ferrite_js_arena::sync::Arc;
use ferrite_js_vm::{Parts, Vm};

use super::format::{Setting, Steps};
use super::refuse;
use super::rehearse::rehearse;
use crate::bindings::Holder;
use crate::plan::Plan;
use crate::{Context, Engine, Error, Function, Memory, Result, Source, Value};

/// What sources may take in an engine that has less fuel, so that a file from anywhere still ends.
const SET_UP_FUEL: u64 = 1 << 30;
/// A workshop has at most the defaults of a hosted engine.
const WORKSHOP_MEMORY_SIZE: usize = 256 << 20;
const WORKSHOP_STACK_SIZE: u32 = 2 << 20;

pub(super) struct Replay<'a> {
    pub setting: &'a Setting<'a>,
    pub steps: Steps<'a>,
    /// Gives a new engine the limits that its host has set.
    pub restore: &'a dyn Fn(&mut Engine),
}

impl Replay<'_> {
    pub fn run(&self, parts: Parts, plan: &mut Plan) -> Result<Engine> {
        let (config, mut size) = (parts.config, parts.memory.size());
        let mut engine = self.assemble(plan, Vm::new(parts))?;
        let block_size = engine.vm.cells().blocks().block_size();
        // The opener's memory, while a workshop's is in its place.
        let mut own_memory: Option<Box<dyn Memory>> = None;
        loop {
            let outcome = self.attempt(&mut engine, plan);
            let has_overflowed = engine.vm.has_stack_overflowed();
            let can_grow = size < WORKSHOP_MEMORY_SIZE || (has_overflowed && own_memory.is_none());
            size = size.saturating_mul(4).min(WORKSHOP_MEMORY_SIZE.max(size));
            let is_short = has_overflowed || outcome == Err(Error::OutOfMemory);
            let Some(larger) = (is_short && can_grow).then(|| (plan.platform.allocate)(size)).flatten()
            else {
                outcome?;
                if has_overflowed && self.steps.had_enough_stack {
                    return Err(Error::Image(
                        "the image's sources need more stack than this thread has".into(),
                    ));
                }
                break;
            };
            let mut parts = plan.dismantle(engine);
            own_memory.get_or_insert(core::mem::replace(&mut parts.memory, larger));
            parts.config.stack_size = config.stack_size.max(WORKSHOP_STACK_SIZE);
            parts.config.native_stack = config.native_stack.as_large_as_is_safe();
            engine = self.assemble(plan, Vm::with_block_size(parts, Some(block_size)))?;
        }
        let Some(memory) = own_memory else { return Ok(engine) };

        let mut file = Vec::new();
        let heap = engine.save_heap(&mut file, &[], super::Keeping::Nothing)?.0..file.len();
        let parts = Parts { memory, config, ..plan.dismantle(engine) };
        let indices: Vec<u32> = (0..plan.bindings.functions.len() as u32).collect();
        // SAFETY: this build has just saved the heap, with the same host functions.
        let vm = unsafe { Vm::adopt(parts, &Arc::new(file.into()), heap, None, &indices) };
        self.assemble(plan, vm)
    }

    fn assemble(&self, plan: &mut Plan, vm: Option<Box<Vm>>) -> Result<Engine> {
        let mut engine = plan.assemble(vm)?;
        (self.restore)(&mut engine);
        Ok(engine)
    }

    fn attempt(&self, engine: &mut Engine, plan: &Plan) -> Result<()> {
        let (had, Steps { recording, sources, exchanges, values, .. }) =
            (self.setting.globals(), &self.steps);
        engine.set_up(|cx| {
            [had.console, had.timers, had.web].into_iter().flatten().try_for_each(|install| install(cx))?;
            // A file that did not record its values gets the opener's.
            plan.bindings.define(cx, &|function| {
                function.map_or(values.is_none(), |index| plan.is_among(index, &self.setting.functions))
            })
        })?;
        let fuel = engine.fuel();
        engine.set_fuel(fuel.map(|fuel| fuel.max(SET_UP_FUEL)));
        for [module, name, literal] in values.iter().flatten() {
            let value: Value = engine.eval(Source::script("<value>", literal))?;
            engine.set_up(|cx| {
                let value = value.open(cx)?;
                Ok(Holder::Module(module.clone()).define(cx, name, value)?)
            })?;
        }
        #[cfg(feature = "temporal")]
        if recording.ignores_locales {
            engine.set_up(|cx| Ok(show_newer_globals(cx, false)?))?;
        }
        rehearse(engine, recording, sources, Some(exchanges.clone()))?;
        engine.set_fuel(fuel);
        #[cfg(feature = "temporal")]
        if recording.ignores_locales {
            engine.set_up(|cx| Ok(show_newer_globals(cx, true)?))?;
        }
        #[cfg(feature = "web")]
        if self.setting.has_web_globals && !self.setting.has_common_api {
            engine.set_up(|cx| Ok(cx.extend_global(ferrite_js_vm::Intrinsic::WebGlobals)?))?;
        }
        Ok(())
    }
}

/// The module, the name and the source text of each value that the native modules of a new engine export.
pub(super) fn record_values(engine: &mut Engine, plan: &Plan) -> Result<Vec<[String; 3]>> {
    let record = |cx: &mut Context, module: &str, name: &str| {
        let exports = cx.make(|cx| Holder::Module(module.into()).object(cx).map(Into::into))?;
        let value: Value = exports.get(cx, name)?;
        cx.eval::<Function>(include_str!("literal.js"))?.call(cx, (value,))
    };
    let fuel = engine.fuel();
    engine.set_fuel(None);
    let values = plan.bindings.values().map(|(module, name)| match record(engine, module, name) {
        Ok(literal) => Ok([module.into(), name.into(), literal]),
        Err(cause) => Err(refuse(&format!("{name} of '{module}': {cause}"))),
    });
    let values = values.collect();
    engine.set_fuel(fuel);
    values
}

/// Sources that first ran without `Intl` and `Temporal` must not find them now, and keep any that they define.
#[cfg(feature = "temporal")]
fn show_newer_globals(cx: &mut ferrite_js_vm::Scope<'_>, is_shown: bool) -> ferrite_js_vm::Result<()> {
    use ferrite_js_vm::{Attributes, Intrinsic, Property, PropertyKey};
    const GLOBALS: &[(&str, Intrinsic)] = &[
        #[cfg(feature = "intl")]
        ("Intl", Intrinsic::Intl),
        ("Temporal", Intrinsic::Temporal),
    ];
    let global = cx.intrinsic(Intrinsic::Global)?;
    for &(name, intrinsic) in GLOBALS {
        let key = PropertyKey::from_text(cx, name.as_bytes())?;
        if !is_shown {
            global.delete(cx, key)?;
        } else if !global.has_own_property(cx, key)? {
            let property = Property::data(cx.intrinsic(intrinsic)?, Attributes::HIDDEN);
            global.define_own_property(cx, key, &property.into())?;
        }
    }
    Ok(())
}
