//! An engine in the caller's buffer, and the rules for entering it.
//!
//! ```text
//! | FerriteEngine | slots of handles | arena |
//! ```

use alloc::vec::Vec;
use core::alloc::Layout;
use core::cell::{Cell, RefCell, UnsafeCell};
use core::ffi::c_void;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::ptr::NonNull;
use core::slice;

use ferrite_js_core::c_support::HEAP_PER_ENGINE;
use ferrite_js_core::{Buffer, Builder, Context, Engine, Error, InterruptHandle, Precompiled, Value};

use crate::class::KnownClass;
use crate::function::{Caller, HEAP_PER_FUNCTION};
use crate::handles::{FerriteValue, Handles, Slot};
use crate::host::FerriteConfig;
use crate::pointers::{self, Out, required, sized};
use crate::status::{
    FERRITE_BAD_ARGUMENT, FERRITE_BAD_HANDLE, FERRITE_BUFFER_TOO_SMALL, FERRITE_WRONG_STATE, Fallible, Fault,
    FerriteStatus, status_of,
};
use crate::{heap, module, setup};

const ALIVE: u64 = u64::from_be_bytes(*b"Ferrite!");
const DEFAULT_MAX_HANDLES: u32 = 64;

/// A heap and a global scope.
pub struct FerriteEngine {
    mark: u64,
    engine: UnsafeCell<ManuallyDrop<Engine>>,
    state: Cell<State>,
    pub(crate) config: FerriteConfig,
    pub(crate) handles: Handles,
    pub(crate) interrupt: InterruptHandle,
    pub(crate) last_error: RefCell<Option<Error>>,
    /// What the call of `load_module` that is ending has given.
    pub(crate) loaded: Cell<Option<Precompiled>>,
    pub(crate) classes: RefCell<Vec<KnownClass>>,
}

/// Who may use the engine.
#[derive(Clone, Copy)]
enum State {
    Idle,
    /// Nobody: C has control, if at all, in a hook.
    Running,
    /// A C function that a script has called, through this context.
    InCallback(NonNull<Context>),
}

/// Makes an engine, all of whose scripts' data lies in `buffer`. That must stay in place and unused
/// until `ferrite_destroy`, and its size is the memory limit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_create(
    buffer: *mut c_void,
    size: usize,
    config: *const FerriteConfig,
    engine: Option<&mut MaybeUninit<*mut FerriteEngine>>,
) -> FerriteStatus {
    let build = |builder: Builder| builder.build().map_err(|_| FERRITE_BUFFER_TOO_SMALL.into());
    // SAFETY: the header's contract.
    status_of(|| unsafe { create(buffer, size, config, engine, &build) })
}

/// # Safety
/// As for [`ferrite_create`].
pub(crate) unsafe fn create(
    buffer: *mut c_void,
    size: usize,
    config: *const FerriteConfig,
    engine: Out<'_, *mut FerriteEngine>,
    build: &dyn Fn(Builder) -> Fallible<Engine>,
) -> Fallible {
    // SAFETY: the caller's promise; a configuration may be all zeros.
    let (buffer, config) = (required(NonNull::new(buffer))?, unsafe { sized(config) }?);
    let out = required(engine)?;
    if config.native_stack_size == 0 || (config.has_timers && config.monotonic_ns.is_none()) {
        return Err(FERRITE_BAD_ARGUMENT.into());
    }
    setup::get()?;
    // SAFETY: the caller lends the buffer.
    out.write(unsafe { place_engine(buffer.cast(), size, config, build) }?.as_ptr());
    Ok(())
}

/// A builder with all that `config` asks for but the memory. It fails unless the heap has room for its engine.
///
/// # Safety
/// The pointers in `config` are as the header asks.
pub(crate) unsafe fn builder(config: FerriteConfig, engine: *mut FerriteEngine) -> Fallible<Builder> {
    // SAFETY: the caller's promise.
    let functions = unsafe { pointers::items(config.functions, config.function_count) }?;
    heap::check_room(HEAP_PER_ENGINE)?;
    let caller = Caller { engine, user: config.user };
    let builder = Engine::builder().host(config).native_stack_size(config.native_stack_size);
    let builder = builder
        .console(config.write.is_some())
        .timers(config.has_timers)
        .compile_at_start(config.compiles_at_start);
    let mut builder = module::with_loader(builder, &config, caller)?;
    for (function, count) in functions.iter().zip(1..) {
        // SAFETY: the caller's promise.
        let name = unsafe { pointers::name(function.name) }?;
        // The builder's tables may double.
        heap::check_room(count * HEAP_PER_FUNCTION + 2 * name.len())?;
        builder = builder.function(name, caller.function(function.callback, function.parameter_count)?);
    }
    heap::check_room(HEAP_PER_ENGINE).map(|()| builder)
}

/// # Safety
/// The `size` bytes at `buffer` are ours until the engine is destroyed, and `config` is as the header asks.
unsafe fn place_engine(
    buffer: NonNull<u8>,
    size: usize,
    config: FerriteConfig,
    build: &dyn Fn(Builder) -> Fallible<Engine>,
) -> Fallible<NonNull<FerriteEngine>> {
    let slot_count = if config.max_handles == 0 { DEFAULT_MAX_HANDLES } else { config.max_handles } as usize;
    let layout =
        Layout::array::<Slot>(slot_count).and_then(|slots| Layout::new::<FerriteEngine>().extend(slots));
    let (layout, slots_offset) = layout.map_err(|_| FERRITE_BUFFER_TOO_SMALL)?;
    let (padding, arena_offset) =
        (buffer.align_offset(layout.align().max(8)), layout.size().next_multiple_of(8));
    let arena_size = size.checked_sub(padding + arena_offset).ok_or(FERRITE_BUFFER_TOO_SMALL)?;
    // SAFETY: the three parts are in the buffer, aligned and apart.
    let (place, slots, arena) = unsafe {
        let start = buffer.add(padding);
        (
            start.cast::<FerriteEngine>(),
            slice::from_raw_parts_mut(
                start.add(slots_offset).cast::<MaybeUninit<Slot>>().as_ptr(),
                slot_count,
            ),
            slice::from_raw_parts_mut(start.add(arena_offset).cast().as_ptr(), arena_size / 8),
        )
    };
    // SAFETY: as above. Until there is an engine there, the mark says so.
    let builder = unsafe {
        (&raw mut (*place.as_ptr()).mark).write(0);
        builder(config, place.as_ptr())?
    };
    let engine = build(builder.memory(Buffer::from_static(arena)))?;
    let engine = FerriteEngine {
        mark: ALIVE,
        interrupt: engine.interrupt_handle(),
        engine: UnsafeCell::new(ManuallyDrop::new(engine)),
        state: Cell::new(State::Idle),
        config,
        handles: Handles::new(slots),
        last_error: RefCell::new(None),
        loaded: Cell::new(None),
        classes: RefCell::default(),
    };
    // SAFETY: as above.
    unsafe { place.write(engine) };
    Ok(place)
}

/// Ends an engine and all its values, which finalises them. The buffer is yours again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_destroy(engine: *mut FerriteEngine) -> FerriteStatus {
    // SAFETY: the header's contract. An idle engine has no other user.
    status_of(|| unsafe {
        let alive = FerriteEngine::at(engine)?;
        alive.with_engine(|_| Ok(()))?;
        // Finalisers find the engine busy, and its handles still there.
        alive.in_state(State::Running, || ManuallyDrop::drop(&mut *alive.engine.get()));
        engine.drop_in_place();
        (&raw mut (*engine).mark).write(0);
        Ok(())
    })
}

impl FerriteEngine {
    /// # Safety
    /// Unless it is null, `engine` came from `ferrite_create`, and its buffer has had no other use.
    pub(crate) unsafe fn at<'a>(engine: *const Self) -> Fallible<&'a Self> {
        let engine = required(NonNull::new(engine.cast_mut()))?;
        // SAFETY: the caller's promise; the rest is read only if the mark says that it is alive.
        unsafe {
            let is_alive = engine.is_aligned() && (&raw const (*engine.as_ptr()).mark).read() == ALIVE;
            if is_alive { Ok(engine.as_ref()) } else { Err(FERRITE_BAD_HANDLE.into()) }
        }
    }

    fn in_state<T>(&self, state: State, work: impl FnOnce() -> T) -> T {
        let outer = self.state.replace(state);
        let result = work();
        self.state.set(outer);
        result
    }

    /// For what cannot be done inside a callback.
    pub(crate) fn with_engine<T>(&self, work: impl FnOnce(&mut Engine) -> Fallible<T>) -> Fallible<T> {
        let State::Idle = self.state.get() else { return Err(FERRITE_WRONG_STATE.into()) };
        // SAFETY: the state says that there is no other borrow, and keeps it so.
        self.in_state(State::Running, || work(unsafe { &mut *self.engine.get() }))
    }

    pub(crate) fn with_context<T>(&self, work: impl FnOnce(&mut Context) -> Fallible<T>) -> Fallible<T> {
        match self.state.get() {
            // SAFETY: `lend` has given the borrow up until its callback returns.
            State::InCallback(mut cx) => self.in_state(State::Running, || work(unsafe { cx.as_mut() })),
            _ => self.with_engine(|engine| work(engine)),
        }
    }

    /// Lets `callback` use the engine through `cx`.
    pub(crate) fn lend<T>(&self, cx: &mut Context, callback: impl FnOnce() -> T) -> T {
        self.in_state(State::InCallback(cx.into()), callback)
    }

    /// Gives C a handle to what `make` gives.
    pub(crate) fn produce(
        &self,
        result: Out<'_, FerriteValue>,
        make: impl FnOnce(&mut Context) -> Fallible<Value>,
    ) -> Fallible {
        let result = required(result)?;
        self.handles.check_room()?;
        result.write(self.handles.add(self.with_context(make)?)?);
        Ok(())
    }
}

/// The body of a function that takes an engine: it keeps any error for `ferrite_last_error`.
///
/// # Safety
/// As for [`FerriteEngine::at`].
pub(crate) unsafe fn enter(
    engine: *mut FerriteEngine,
    work: impl FnOnce(&FerriteEngine) -> Fallible,
) -> FerriteStatus {
    status_of(|| {
        // SAFETY: the caller's promise.
        let engine = unsafe { FerriteEngine::at(engine) }?;
        work(engine).map_err(|fault| {
            let status = fault.status();
            engine.last_error.replace(if let Fault::Engine(error) = fault { Some(error) } else { None });
            status.into()
        })
    })
}
