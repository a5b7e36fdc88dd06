//! Has a full build act as a smaller one, so that a workstation can try a device's scripts.

use alloc::vec::Vec;
use std::sync::OnceLock;

use ferrite_js_vm::library::{Library, ObjectSpec, Stepper};
use ferrite_js_vm::{Class, Coroutine, Exotic, Intrinsic, Object, Result, Scope, Value};

use crate::Builder;
use crate::library::{LIBRARY, minimal};

/// A set of features that is smaller than the whole language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Profile {
    /// The basic library, with no parser or compiler.
    Precompiled,
    /// The same with them.
    Minimal,
}

impl Builder {
    /// Leaves out what a build with only that profile lacks, so that a script which needs more fails here as it would
    /// there. This build's cells are a little larger than a device's, so the memory that it needs is only near.
    pub fn emulate(mut self, profile: Profile) -> Self {
        self.library = &MinimalLibrary;
        self.config.compiles_source = profile != Profile::Precompiled;
        self
    }
}

/// The methods that it leaves to their defaults are those of the parts that are absent.
struct MinimalLibrary;

impl Library for MinimalLibrary {
    fn object(&self, intrinsic: Intrinsic) -> &'static ObjectSpec {
        static OBJECTS: OnceLock<Vec<ObjectSpec>> = OnceLock::new();
        let narrow = |&intrinsic: &Intrinsic| {
            let whole = LIBRARY.object(intrinsic);
            let kept = whole.properties.iter().filter(|property| minimal::has(intrinsic, property.key()));
            ObjectSpec { properties: kept.copied().collect::<Vec<_>>().leak(), ..*whole }
        };
        &OBJECTS.get_or_init(|| Intrinsic::ALL.iter().map(narrow).collect())[intrinsic as usize]
    }

    fn exotic(&self, class: Class) -> &'static dyn Exotic {
        LIBRARY.exotic(class)
    }

    fn stepper(&self, _: Intrinsic, _: Class) -> Option<Stepper> {
        None
    }

    fn new_promise<'s>(&self, cx: &mut Scope<'s>) -> Result<Object<'s>> {
        LIBRARY.new_promise(cx)
    }

    fn settle_promise(
        &self,
        cx: &mut Scope<'_>,
        promise: Object<'_>,
        value: Value<'_>,
        is_rejection: bool,
    ) -> Result<()> {
        LIBRARY.settle_promise(cx, promise, value, is_rejection)
    }

    fn await_value(&self, cx: &mut Scope<'_>, coroutine: Coroutine<'_>, value: Value<'_>) -> Result<()> {
        LIBRARY.await_value(cx, coroutine, value)
    }

    fn add_stack_property(&self, cx: &mut Scope<'_>, error: Object<'_>) -> Result<()> {
        LIBRARY.add_stack_property(cx, error)
    }

    fn async_from_sync_iterator<'s>(
        &self,
        cx: &mut Scope<'s>,
        iterator: Object<'_>,
        next: Value<'_>,
    ) -> Result<Object<'s>> {
        LIBRARY.async_from_sync_iterator(cx, iterator, next)
    }

    fn dispose_method<'s>(&self, cx: &mut Scope<'s>, value: Value<'_>, is_async: bool) -> Result<Value<'s>> {
        LIBRARY.dispose_method(cx, value, is_async)
    }
}
