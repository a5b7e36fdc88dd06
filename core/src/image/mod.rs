//! Images: an engine's state, from which other engines start. A snapshot is an image file with no
//! sources, which never leaves the process.

#![allow(unsafe_code)]

mod format;
mod instances;
mod rehearse;
mod replay;

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::fmt;
use core::ops::Range;
use core::sync::atomic::Ordering;

use ferrite_js_arena::sync::Arc;
use ferrite_js_vm::{
    FrozenHeap, Parts, RecordedZone, Recording, Root, Saving, SharedCode, SharedFile, Unsavable, Vm,
};

use self::format::{Exchange, Reader, Setting, Steps, Writer};
use self::rehearse::rehearse;
use self::replay::{Replay, record_values};
use crate::plan::{Globals, Plan};
use crate::state::State;
use crate::{Builder, Engine, Error, Result, Source};

/// An engine with no more memory than this is preinitialised in a larger one.
const LARGEST_DEVICE_MEMORY: usize = 1 << 20;
const DEVICE_WORKSHOP_MEMORY: usize = 16 << 20;

/// A state that any number of engines can start from, on any thread. They share its source, its bytecode
/// and a snapshot's compiled code, and nothing that a script can change. A clone is cheap.
///
/// ```
/// use ferrite_js_core::Engine;
///
/// let mut warm = Engine::builder().build()?;
/// warm.run("var served = 0")?;
/// let image = warm.snapshot()?;
///
/// let mut engine = Engine::builder().build_from(&image)?;
/// assert_eq!(engine.eval::<u32>("++served")?, 1);
/// let mut engine = engine.reset(&image)?;
/// assert_eq!(engine.eval::<u32>("++served")?, 1);
/// # Ok::<(), ferrite_js_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Image {
    file: SharedFile,
    /// Where the heap is, if it is to be adopted.
    heap: Option<Range<usize>>,
    /// The same heap as pages, where the system can share those.
    frozen: Option<Arc<FrozenHeap>>,
    /// What the JIT has kept. For a file, the first engine that needs it reads it.
    kept: Arc<spin::Once<Option<SharedCode>>>,
}

/// What [`Engine::preinitialize`] made.
#[derive(Clone)]
#[non_exhaustive]
pub struct Preinitialized {
    /// The image file.
    pub file: Vec<u8>,
    /// A sentence for each thing that the sources read which is now fixed, such as the clock.
    pub warnings: Vec<&'static str>,
}

impl fmt::Debug for Preinitialized {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Preinitialized")
            .field("len", &self.file.len())
            .field("warnings", &self.warnings)
            .finish()
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image").field("len", &self.file.len()).field("has_heap", &self.has_heap()).finish()
    }
}

impl Image {
    /// Opens an image file from anywhere. Each engine that starts from it runs its sources again; to do
    /// that once, take a [snapshot](Engine::snapshot) of the first.
    ///
    /// # Errors
    /// [`Error::Image`] if the file is not an image, or is truncated, corrupt, or of a newer version.
    pub fn open(file: impl Into<Cow<'static, [u8]>>) -> Result<Self> {
        let file = file.into();
        format::check(&file)?;
        Ok(Self::of_file(file))
    }

    fn of_file(file: Cow<'static, [u8]>) -> Self {
        Self { file: Arc::new(file), heap: None, frozen: None, kept: Arc::default() }
    }

    /// As [`open`](Self::open), but if the same version of Ferrite with the same language features made
    /// the file, engines copy its heap and run nothing. A borrowed file stays where it is, in flash for one.
    ///
    /// # Safety
    /// The file must be trusted as an executable is. Its checksum finds damage, but not forgery.
    pub unsafe fn adopt(file: impl Into<Cow<'static, [u8]>>) -> Result<Self> {
        Self::open(file).map(Self::with_heap)
    }

    fn with_heap(self) -> Self {
        Self { heap: format::heap_of(&self.file), ..self }
    }

    /// Whether engines start from it by copying a heap, and not by running its sources.
    pub fn has_heap(&self) -> bool {
        self.heap.is_some()
    }

    fn adopt_heap(&self, parts: Parts, heap: Range<usize>, indices: &[u32]) -> Option<Box<Vm>> {
        // SAFETY: a heap is named only by `snapshot`, or by `adopt` on its caller's promise.
        let mut vm = unsafe { Vm::adopt(parts, &self.file, heap.clone(), self.frozen.as_deref(), indices) }?;
        let read = || {
            #[cfg(feature = "jit")]
            if let bytes @ [_, ..] = Vm::kept_by_jit(&self.file, heap) {
                // SAFETY: as above.
                return Some(erase(unsafe { ferrite_js_jit::Shared::from_bytes(&vm, bytes) }));
            }
            None
        };
        if let Some(kept) = self.kept.call_once(read).clone() {
            // SAFETY: it goes with this heap.
            unsafe { vm.set_shared_code(kept) };
        }
        Some(vm)
    }

    /// Makes an engine in this state. `restore` gives it its limits, before any source runs.
    fn start(&self, parts: Parts, mut plan: Plan, restore: &dyn Fn(&mut Engine)) -> Result<Engine> {
        let (setting, recipe) = Reader::setting(&self.file)?;
        let indices = plan.indices_of(&setting.functions)?;
        let mut engine = match self.heap.clone() {
            Some(heap) => {
                let mut engine = plan.assemble(self.adopt_heap(parts, heap, &indices))?;
                restore(&mut engine);
                engine
            }
            None => Replay { setting: &setting, steps: recipe.steps(&self.file)?, restore }
                .run(parts, &mut plan)?,
        };
        let (had, wants) = (setting.globals(), plan.globals);
        // What the image lacks is defined last, so that it cannot change what its sources do.
        engine.set_up(|cx| {
            let console = wants.console.filter(|_| had.console.or(had.web).is_none());
            let timers = wants.timers.filter(|_| had.timers.or(had.web).is_none());
            let missing = [console, timers, wants.web.filter(|_| had.web.is_none()), plan.test262];
            missing.into_iter().flatten().try_for_each(|install| install(cx))?;
            plan.bindings.define(cx, &|function| {
                !function.is_some_and(|index| plan.is_among(index, &setting.functions))
            })?;
            instances::restore(cx)
        })?;
        let globals = Globals {
            console: had.console.or(wants.console),
            timers: had.timers.or(wants.timers),
            web: had.web.or(wants.web),
        };
        State::of(&engine.vm).origin.record(globals, plan, false);
        Ok(engine)
    }
}

/// How an engine came to be, as far as images need to know.
#[derive(Default)]
pub(crate) struct Origin {
    plan: RefCell<Option<Plan>>,
    globals: Cell<Globals>,
    /// Whether it is still as its builder left it.
    pub is_fresh: Cell<bool>,
    /// What the loader has said in the rehearsal that is in progress.
    exchanges: RefCell<Vec<Exchange>>,
}

impl Origin {
    pub fn record(&self, globals: Globals, plan: Plan, is_fresh: bool) {
        self.plan.replace(Some(plan));
        self.globals.set(globals);
        self.is_fresh.set(is_fresh);
    }
}

impl Setting<'_> {
    fn globals(&self) -> Globals {
        Globals {
            console: self.has_console.then_some(ferrite_js_builtins::install_console),
            timers: self.has_timers.then_some(ferrite_js_builtins::timers::install),
            #[cfg(feature = "web")]
            web: self.has_web_globals.then_some(if self.has_common_api {
                ferrite_js_web::install
            } else {
                ferrite_js_web::install_for_old_image
            }),
            #[cfg(not(feature = "web"))]
            web: None,
        }
    }
}

impl Plan {
    /// The index in this engine's table of each function that an image names.
    fn indices_of(&self, wanted: &[&str]) -> Result<Vec<u32>> {
        let names = &self.bindings.names;
        let index_of = |(index, name): (usize, &&str)| match names.get(index) {
            _ if name.is_empty() => Ok(0),
            Some(same) if same == name => Ok(index as u32),
            _ => names.iter().rposition(|ours| ours == name).map(|index| index as u32).ok_or_else(|| {
                Error::Image(format!("the image needs the host function {name}, which this engine lacks"))
            }),
        };
        wanted.iter().enumerate().map(index_of).collect()
    }

    /// Whether the function at `index` in this engine's table is one of an image's `functions`.
    fn is_among(&self, index: usize, functions: &[&str]) -> bool {
        let name = &*self.bindings.names[index];
        !name.is_empty() && (functions.get(index) == Some(&name) || functions.contains(&name))
    }

    /// Drops the heap of `engine`, and takes back what `assemble` gave it.
    fn dismantle(&mut self, mut engine: Engine) -> Parts {
        self.bindings.functions = core::mem::take(&mut engine.vm.bound_functions);
        engine.vm.into_box().into_parts()
    }
}

impl Builder {
    /// As [`build`](Self::build), but the engine starts in the state of `image`, with fresh randomness.
    ///
    /// The functions and classes of the builder that the image came from are bound by name to those of
    /// this one. Any others of this one are defined too.
    ///
    /// # Errors
    /// [`Error::Image`] if a host function is missing, and [`Error::OutOfMemory`] if the heap does not
    /// fit. If the image's sources have to run, any error of theirs; to limit their time, build an
    /// engine, set its timeout, and [`reset`](Engine::reset) it.
    pub fn build_from(self, image: &Image) -> Result<Engine> {
        let (parts, plan) = self.into_parts()?;
        image.start(parts, plan, &|_| {})
    }
}

impl Engine {
    /// Copies this engine's state, which is left as it is. Every function that is warm is optimised for it, so engines
    /// start from it at full speed: warm it up first with some typical requests.
    ///
    /// # Errors
    /// [`Error::Image`], with the way to the value, if a script can reach an instance of a host class that is not
    /// [copied](crate::Class::copied), or a function that [`Context::function`](crate::Context::function) made. Also if a
    /// paused run, a future or a timer is waiting.
    pub fn snapshot(&mut self) -> Result<Image> {
        let (file, kept) = self.save(&Steps::default(), Keeping::Code)?;
        let image = Image::of_file(file.into()).with_heap();
        // SAFETY: it has just been saved.
        let frozen = image.heap.clone().and_then(|heap| unsafe { self.vm.freeze(&image.file, heap) });
        Ok(Image { frozen: frozen.map(Arc::new), kept: Arc::new(kept.into()), ..image })
    }

    /// Puts this engine in the state of `image`, as [`Builder::build_from`] would a new one. It keeps its
    /// memory, host, host functions, limits and interrupt handles. All its values become foreign. An
    /// emitter that [`set_emitter`](Self::set_emitter) gave it has to be set again.
    pub fn reset(mut self, image: &Image) -> Result<Self> {
        let (fuel, old) = (self.fuel(), self.take_state());
        let mut plan = old.origin.plan.take().expect("an engine keeps its plan");
        // An interrupt that came too late for its run is not meant for the next.
        self.vm.interrupt_flag().store(false, Ordering::Relaxed);
        image.start(plan.dismantle(self), plan, &|engine| {
            engine.set_fuel(fuel);
            State::of(&engine.vm).copy_settings(&old);
        })
    }

    /// Runs `sources` in order, under this engine's limits, and makes an image file of the result. The
    /// engine must be as its builder left it. All functions are compiled, so starting needs no parser.
    ///
    /// The run has to be repeatable. The clock stands still and randomness has a recorded seed, each with
    /// a warning if it is read. Calling a host function, writing to the console or setting a timer ends
    /// the run with an [`Error::Exception`] that names the call and its place. Modules are recorded as the
    /// loader gives them, which has to be as [text](crate::ModuleSource::Text).
    ///
    /// An engine with 1 MiB of memory or less stands for a device. The sources may take 16 MiB while they are compiled
    /// and run, and only the state that they leave has to fit the engine's own memory.
    pub fn preinitialize(mut self, sources: &[Source<'_>]) -> Result<Preinitialized> {
        if !State::of(&self.vm).origin.is_fresh.get() {
            return Err(Error::Image("only a new engine can be preinitialised".into()));
        }
        sources.iter().try_for_each(|source| source.with_text().map(drop))?;
        let block_size = self.vm.cells().blocks().block_size();
        let mut plan = State::of(&self.vm).origin.plan.take().expect("an engine keeps its plan");
        let is_device = plan.memory_size <= LARGEST_DEVICE_MEMORY;
        let Some(larger) = is_device.then(|| (plan.platform.allocate)(DEVICE_WORKSHOP_MEMORY)).flatten()
        else {
            return self.run_ahead(plan, sources);
        };
        let (fuel, settings) = (self.fuel(), self.take_state());
        let mut parts = plan.dismantle(self);
        let (memory, config) = (core::mem::replace(&mut parts.memory, larger), parts.config);
        let mut workshop = plan.new_engine(Vm::with_block_size(parts, Some(block_size)))?;
        workshop.set_fuel(fuel);
        State::of(&workshop.vm).copy_settings(&settings);
        State::of(&workshop.vm).origin.globals.set(plan.globals);
        let made = workshop.run_ahead(plan, sources)?;

        let mut plan = State::of(&workshop.vm).origin.plan.take().expect("an engine keeps its plan");
        let parts = Parts { memory, config, ..plan.dismantle(workshop) };
        Image::of_file(made.file.clone().into()).with_heap().start(parts, plan, &|_| {})?;
        Ok(made)
    }

    /// Leaves the engine unusable, but for taking it apart.
    fn take_state(&mut self) -> Box<State> {
        let state = core::mem::replace(&mut self.vm.embedder, Box::new(()));
        state.downcast().expect("the builder gives each engine its state")
    }

    fn run_ahead(&mut self, plan: Plan, sources: &[Source<'_>]) -> Result<Preinitialized> {
        let values = Some(record_values(self, &plan)?);
        State::of(&self.vm).origin.plan.replace(Some(plan));
        let (host, now_ms) = (&self.vm.host, self.vm.host.now_ms());
        let time_zone = RecordedZone { first_offset: host.time_zone_offset_ms(now_ms), changes: Vec::new() };
        let recording =
            Recording { now_ms, time_zone, random_seed: host.random_seed(), ignores_locales: false };
        self.vm.compile_eagerly();
        let (readings, exchanges) = rehearse(self, &recording, sources, None)?;
        let had_enough_stack = !self.vm.has_stack_overflowed();
        let warnings = [
            (
                readings.clock,
                "the sources read the clock or the time zone, so the image has the recorded values",
            ),
            (
                readings.randomness,
                "the sources used randomness, so every engine from the image has what they drew",
            ),
            (
                !had_enough_stack,
                "the sources caught a stack overflow, which another build may meet at another depth",
            ),
        ];
        let warnings =
            warnings.into_iter().filter_map(|(applies, warning)| applies.then_some(warning)).collect();
        let recording = readings.recording.ok_or(Error::OutOfMemory)?;
        let steps = Steps { recording, sources: sources.to_vec(), exchanges, values, had_enough_stack };
        Ok(Preinitialized { file: self.save(&steps, Keeping::Profiles)?.0, warnings })
    }

    fn save(&mut self, steps: &Steps<'_>, keeping: Keeping) -> Result<(Vec<u8>, Option<SharedCode>)> {
        let state = State::of(&self.vm);
        let is_waiting = state.paused.get().is_some() || !self.vm.root_value(Root::Timers).is_undefined();
        #[cfg(feature = "async")]
        let is_waiting = is_waiting || state.event_loop.has_futures();
        if is_waiting {
            return Err(refuse("a paused run, a future or a timer"));
        }
        let names: Vec<String> =
            state.origin.plan.borrow().iter().flat_map(|plan| plan.bindings.names.clone()).collect();
        let Globals { console, timers, web } = state.origin.globals.get();
        let (has_console, has_web_globals) = (console.is_some(), web.is_some());
        let setting = Setting {
            has_console,
            has_timers: timers.is_some(),
            has_web_globals,
            has_common_api: has_web_globals,
            functions: names.iter().map(|name| &**name).collect(),
        };
        let mut writer = Writer::begin(&setting, steps)?;
        let (heap_start, kept) = self.save_heap(&mut writer.file, &writer.texts, keeping)?;
        Ok((writer.finish(heap_start)?, kept))
    }

    /// Appends the heap to `file`, which has `texts` already. Gives where it starts, and what the JIT has kept apart.
    fn save_heap(
        &mut self,
        file: &mut Vec<u8>,
        texts: &[Range<usize>],
        keeping: Keeping,
    ) -> Result<(usize, Option<SharedCode>)> {
        let mut kept = None;
        let keep_jit = &mut |vm: &Vm, copy: &mut Vm| {
            let bytes;
            (bytes, kept) = keeping.seal(vm, copy);
            bytes
        };
        let saved = self.with_instances_copied(|engine| engine.vm.save(file, Saving { texts, keep_jit }))?;
        let start = saved.map_err(|reason| match reason {
            Unsavable::OutOfMemory => Error::OutOfMemory,
            Unsavable::HostObject(it) => {
                refuse(&format!("an instance of a host class that is not copied: {it}"))
            }
            Unsavable::UnboundFunction(it) => {
                refuse(&format!("a host function that its builder did not define: {it}"))
            }
            Unsavable::SharedMemory => refuse("a buffer that is shared with another agent"),
        })?;
        Ok((start, kept))
    }
}

/// What an image keeps for the JIT.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Keeping {
    Nothing,
    /// In its file.
    Profiles,
    /// Beside its file, with the profiles.
    Code,
}

impl Keeping {
    #[cfg(feature = "jit")]
    fn seal(self, vm: &Vm, copy: &mut Vm) -> (Vec<u8>, Option<SharedCode>) {
        // SAFETY: `Vm::save` gives a copy that has the same cells and no JIT.
        let seal = || unsafe { ferrite_js_jit::Tiers::seal(vm, copy, self == Self::Code) };
        match (self != Self::Nothing).then(seal).flatten() {
            Some(shared) if self == Self::Profiles => (shared.to_bytes(), None),
            shared => (Vec::new(), shared.map(erase)),
        }
    }

    #[cfg(not(feature = "jit"))]
    fn seal(self, _: &Vm, _: &mut Vm) -> (Vec<u8>, Option<SharedCode>) {
        (Vec::new(), None)
    }
}

#[cfg(feature = "jit")]
fn erase(shared: ferrite_js_jit::Shared) -> SharedCode {
    let shared: Box<dyn core::any::Any + Send + Sync> = Box::new(shared);
    shared.into()
}

fn refuse(what: &str) -> Error {
    Error::Image(format!("an image cannot have {what}"))
}
