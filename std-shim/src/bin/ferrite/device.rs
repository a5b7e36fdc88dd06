//! `--precompile`, `--precompiled` and `--profile`: scripts for a device, on the workstation.

use std::path::Path;

use ferrite_js::{Builder, Precompiled, Profile, ReservedMemory, SourceText, save_file};

use crate::input::Input;
use crate::options::{Options, ProfileName};
use crate::report::{self, Status, complain};

/// The arena in which this build has as much room as a device has in `size` bytes. Its shapes and functions have
/// fields for the JIT, and its realm has places for a larger library.
pub fn arena_like(size: usize) -> usize {
    (size + (size / 16).min(16 << 10) + 1280).min(ReservedMemory::MAX_SIZE)
}

/// Gives `builder` the globals that firmware has.
pub fn emulate(builder: Builder, profile: ProfileName) -> Builder {
    let builder = builder.web_globals(false).timers(true);
    match profile {
        ProfileName::Precompiled => builder.emulate(Profile::Precompiled),
        ProfileName::Minimal => builder.emulate(Profile::Minimal),
        ProfileName::Full => builder,
    }
}

pub fn open(file: Vec<u8>) -> ferrite_js::Result<Precompiled> {
    // SAFETY: this process has just made the file, or whoever names it trusts it, as `--help` says.
    unsafe { Precompiled::open(file.leak()) }
}

/// With a profile, syntax that the profile lacks is an error.
fn compile(input: &Input, text: SourceText, options: &Options) -> ferrite_js::Result<Vec<u8>> {
    let builder = ferrite_js::builder();
    let is_narrow = options.profile.is_some_and(|profile| profile != ProfileName::Full);
    let builder = if is_narrow { builder.emulate(Profile::Minimal) } else { builder };
    builder.build()?.precompile(input.source(), text)
}

/// Does what a build script would have done for a device with no compiler.
pub fn precompile_in_memory(inputs: &mut [Input], options: &Options) -> ferrite_js::Result<()> {
    for input in inputs.iter_mut().filter(|input| input.precompiled.is_none()) {
        input.precompiled = Some(open(compile(input, SourceText::Kept, options)?)?);
    }
    Ok(())
}

pub fn save(input: &Input, path: &Path, options: &Options) -> Status {
    if path.canonicalize().is_ok_and(|path| input.is_file(&path)) {
        return complain(
            format_args!("the bytecode would replace its own source, {}", path.display()),
            Status::Usage,
        );
    }
    let text = if options.omit_source { SourceText::Omitted } else { SourceText::Kept };
    let written = match compile(input, text, options) {
        Ok(file) => save_file(&file, path),
        Err(error) => return report::error(&error),
    };
    match written {
        Ok(()) => Status::Success,
        Err(error) => complain(format_args!("cannot write {}: {error}", path.display()), Status::Usage),
    }
}
