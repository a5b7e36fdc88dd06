//! Images: engines that start with their scripts already run.

use core::ffi::{c_char, c_void};
use core::mem::MaybeUninit;

use crate::engine::{FerriteEngine, create, enter};
use crate::handles::FerriteValue;
use crate::host::FerriteConfig;
use crate::pointers;
use crate::run::{FERRITE_MODULE, check_flags, source_of};
use crate::status::{FerriteStatus, status_of};

/// The image is trusted as an executable is. If a library with the same version and language features made it, the engine
/// copies its heap and runs nothing, and its bytecode stays where it is. Its checksum finds damage, but not forgery.
pub const FERRITE_TRUSTED: u32 = 8;

/// As `ferrite_create`, but the engine starts in the state of an image, which has to stay in place and unchanged until
/// `ferrite_destroy`. `config` must have every function that the image was made with.
///
/// `flags` is zero or `FERRITE_TRUSTED`. Unless its heap is copied, the image's sources run again, with no limit on
/// their time. Why it failed, if the status does not say it all, goes to the `write` hook.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_create_from_image(
    buffer: *mut c_void,
    size: usize,
    config: *const FerriteConfig,
    image: *const c_void,
    length: usize,
    flags: u32,
    engine: Option<&mut MaybeUninit<*mut FerriteEngine>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    status_of(|| unsafe {
        check_flags(flags, FERRITE_TRUSTED)?;
        let (file, settings) = (pointers::items(image.cast(), length)?, pointers::sized(config)?);
        let build = |builder| images::build(builder, &settings, file, flags == FERRITE_TRUSTED);
        create(buffer, size, config, engine, &build)
    })
}

/// Makes an image, on the machine that builds your firmware, and gives it as a `Uint8Array`. It runs the source in a new
/// engine with the configuration of `engine`, and takes `memory_limit` bytes of the heap for that. The source may not call a
/// host function, print or set a timer. Warnings go to the `write` hook. `flags` is zero or `FERRITE_MODULE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_preinitialize(
    engine: *mut FerriteEngine,
    name: *const c_char,
    source: *const c_char,
    length: usize,
    flags: u32,
    memory_limit: usize,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe {
        enter(engine, |engine| {
            check_flags(flags, FERRITE_MODULE)?;
            images::make(engine, source_of(name, source, length, flags)?, memory_limit, result)
        })
    }
}

#[cfg(not(feature = "image"))]
mod images {
    use ferrite_js_core::{Builder, Engine, Source};

    use super::{FerriteConfig, FerriteEngine, FerriteValue};
    use crate::pointers::Out;
    use crate::status::{FERRITE_UNSUPPORTED, Fallible};

    pub(super) unsafe fn build(_: Builder, _: &FerriteConfig, _: &[u8], _: bool) -> Fallible<Engine> {
        Err(FERRITE_UNSUPPORTED.into())
    }

    pub(super) unsafe fn make(
        _: &FerriteEngine,
        _: Source<'_>,
        _: usize,
        _: Out<'_, FerriteValue>,
    ) -> Fallible {
        Err(FERRITE_UNSUPPORTED.into())
    }
}

#[cfg(feature = "image")]
mod images {
    use core::fmt::{self, Write};

    use ferrite_js_core::{Builder, Bytes, ConsoleStream, Engine, Error, Host, Image, Source};

    use super::{FerriteConfig, FerriteEngine, FerriteValue};
    use crate::engine::builder;
    use crate::heap;
    use crate::pointers::Out;
    use crate::status::Fallible;

    /// More than opening an image takes from the heap, apart from its engine and its sources.
    const HEAP_PER_IMAGE: usize = 512;

    struct ErrorStream<'a>(&'a FerriteConfig);

    impl Write for ErrorStream<'_> {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0.write_console(ConsoleStream::Error, text);
            Ok(())
        }
    }

    /// # Safety
    /// `file` is trusted if the flag says so, and lasts as long as the engine.
    pub(super) unsafe fn build(
        builder: Builder,
        config: &FerriteConfig,
        file: &'static [u8],
        is_trusted: bool,
    ) -> Fallible<Engine> {
        heap::check_room(ferrite_js_core::c_support::HEAP_PER_ENGINE + HEAP_PER_IMAGE)?;
        // SAFETY: the caller's promise.
        let image = if is_trusted { unsafe { Image::adopt(file) } } else { Image::open(file) };
        let engine = image.and_then(|image| builder.build_from(&image));
        Ok(engine.inspect_err(|error| _ = writeln!(ErrorStream(config), "{error}"))?)
    }

    /// # Safety
    /// The pointers in the engine's configuration are as the header asks.
    pub(super) unsafe fn make(
        engine: &FerriteEngine,
        source: Source<'_>,
        memory_limit: usize,
        result: Out<'_, FerriteValue>,
    ) -> Fallible {
        // SAFETY: the caller's promise.
        let builder = unsafe { builder(engine.config, core::ptr::from_ref(engine).cast_mut()) }?;
        let made =
            builder.memory_limit(memory_limit).build()?.preinitialize(&[source]).map_err(without_value)?;
        made.warnings
            .iter()
            .for_each(|warning| _ = writeln!(ErrorStream(&engine.config), "warning: {warning}"));
        engine.produce(result, |cx| Ok(cx.value(Bytes(made.file))?))
    }

    /// What was thrown has gone with its engine.
    fn without_value(mut error: Error) -> Error {
        if let Error::Syntax(thrown) | Error::Exception(thrown) | Error::UnhandledRejection(thrown) =
            &mut error
        {
            thrown.value = None;
        }
        error
    }
}
