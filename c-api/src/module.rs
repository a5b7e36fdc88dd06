//! Modules, from the host's hooks.

use alloc::string::String;
use alloc::vec::Vec;
use core::ffi::{CStr, c_char};
use core::mem::MaybeUninit;

use ferrite_js_core::{Builder, Context, Error, ModuleLoader, ModuleSource, Result, Source, Type};

use crate::engine::{FerriteEngine, enter};
use crate::error::HEAP_PER_ERROR;
use crate::function::{Caller, HEAP_PER_FUNCTION};
use crate::handles::FerriteValue;
use crate::host::FerriteConfig;
use crate::run::{FERRITE_PAUSABLE, check_flags};
use crate::status::{FERRITE_BAD_ARGUMENT, FERRITE_UNSUPPORTED, Fallible, FerriteStatus};
use crate::{heap, pointers};

/// The `capacity` that `resolve_module` gets.
pub const FERRITE_MODULE_NAME_CAPACITY: usize = 256;

/// How many functions a loader is, to an engine.
const LOADER_FUNCTIONS: usize = 5;

struct Loader(FerriteConfig, Caller);

// SAFETY: only its engine uses it.
unsafe impl Sync for Loader {}

pub(crate) fn with_loader(builder: Builder, config: &FerriteConfig, caller: Caller) -> Fallible<Builder> {
    match (config.load_module, config.resolve_module) {
        (None, None) => Ok(builder),
        (None, Some(_)) => Err(FERRITE_BAD_ARGUMENT.into()),
        _ if !cfg!(feature = "modules") => Err(FERRITE_UNSUPPORTED.into()),
        _ => {
            heap::check_room(2 * LOADER_FUNCTIONS * HEAP_PER_FUNCTION)?;
            Ok(builder.module_loader(Loader(*config, caller)))
        }
    }
}

fn failure(message: &str) -> Error {
    heap::check_room(HEAP_PER_ERROR).map_or(Error::OutOfMemory, |()| Error::new(message))
}

/// C would take a NUL inside the text for its end, and so for another name.
fn with_nul(text: &str) -> Result<Vec<u8>> {
    if text.contains('\0') {
        return Err(failure("a module's name cannot have a NUL"));
    }
    let mut bytes = heap::with_capacity(text.len() + 1)?;
    bytes.extend(text.bytes().chain([0]));
    Ok(bytes)
}

fn copy(text: &str) -> Result<String> {
    let mut copy = String::new();
    copy.try_reserve_exact(text.len()).map_err(|_| Error::OutOfMemory)?;
    Ok(copy + text)
}

impl ModuleLoader for Loader {
    fn resolve(&self, specifier: &str, referrer: &str) -> Result<String> {
        let Some(hook) = self.0.resolve_module else { return copy(specifier) };
        let (specifier, referrer) = (with_nul(specifier)?, with_nul(referrer)?);
        let mut name = [0u8; FERRITE_MODULE_NAME_CAPACITY];
        let (specifier, referrer) = (specifier.as_ptr().cast(), referrer.as_ptr().cast());
        // SAFETY: the host gave the hook and `user` together.
        if !unsafe { hook(self.0.user, specifier, referrer, name.as_mut_ptr().cast(), name.len()) } {
            return Err(failure("there is no such module"));
        }
        let name = CStr::from_bytes_until_nul(&name).ok().and_then(|name| name.to_str().ok());
        copy(name.ok_or_else(|| failure("the host's name for it is not UTF-8 text that ends with a NUL"))?)
    }

    fn load(&self, cx: &mut Context, name: &str) -> Result<ModuleSource> {
        let (&Self(config, caller), name) = (self, with_nul(name)?);
        let hook = config.load_module.expect("there is a loader only with this hook");
        // SAFETY: the host gave the hook and `user` together.
        let load = |result: &mut _| unsafe { hook(caller.engine, caller.user, name.as_ptr().cast(), result) };
        let loaded = &caller.engine()?.loaded;
        loaded.set(None);
        let (module, file) = (caller.call(cx, load), loaded.take());
        let module = module?;
        match module.type_of() {
            Type::String => Ok(ModuleSource::String(module)),
            Type::Object => cx.function("", move || module.clone()).map(ModuleSource::Factory),
            _ => file.map(ModuleSource::Precompiled).ok_or_else(|| failure("there is no such module")),
        }
    }
}

/// Runs the module that `specifier` names, unless it has been imported before, and gives its namespace. In all else it is
/// as `ferrite_eval`. `flags` is zero or `FERRITE_PAUSABLE`.
///
/// If a top-level `await` is still waiting when no job is left, that is `FERRITE_EXCEPTION`. To wait for such a module,
/// evaluate `import(specifier)`, which gives a promise.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_import(
    engine: *mut FerriteEngine,
    specifier: *const c_char,
    flags: u32,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe {
        enter(engine, |engine| {
            check_flags(flags, FERRITE_PAUSABLE)?;
            if !cfg!(feature = "modules") {
                return Err(FERRITE_UNSUPPORTED.into());
            }
            engine.evaluate(Source::import(pointers::name(specifier)?), flags, result)
        })
    }
}
