//! Ferrite and its JIT on an x86-64 machine with no operating system. A Multiboot loader starts it, from a
//! BIOS or from UEFI. It runs the loader's first module as a script, or else its own suite, and reports on COM1.

#![no_std]
#![no_main]

extern crate alloc;

#[macro_use]
mod machine;

mod boot;
mod interrupts;
mod memory;
mod options;
mod paging;
mod run;
mod suite;
mod timer;

use alloc::format;
use alloc::string::String;

use ferrite_js_core::{Source, SourceKind};
use x86_64::structures::paging::Size2MiB;

use crate::boot::Handover;
use crate::options::Options;
use crate::paging::Access;
use crate::run::Console;

extern "sysv64" fn kernel_main(loader_tables: u32, loader_magic: u32) -> ! {
    machine::serial().init();
    interrupts::load_tables();
    if loader_magic != multiboot::information::SIGNATURE_EAX {
        fail("the loader is not Multiboot: its magic number is wrong");
    }
    // SAFETY: `boot.s` has just called us, with the loader's address.
    let (handover, script) = unsafe { set_up(loader_tables) }.unwrap_or_else(|message| fail(message));
    run_all(&handover.command_line, script).unwrap_or_else(|message| fail(&message));
    machine::stop(true)
}

fn fail(message: &str) -> ! {
    println!("error: {message}");
    machine::stop(false)
}

/// # Safety
/// As for [`Handover::read`].
unsafe fn set_up(loader_tables: u32) -> Result<(Handover, Option<&'static [u8]>), &'static str> {
    // SAFETY: the handover is a copy, and the free memory shares no large page with the script.
    unsafe {
        let handover = Handover::read(loader_tables.into())?;
        paging::take_over();
        memory::divide(handover.free.clone())?;
        let script = handover.script.clone().map(|script| &*paging::map::<Size2MiB>(script, Access::Read));
        timer::start();
        Ok((handover, script))
    }
}

fn run_all(command_line: &str, script: Option<&[u8]>) -> Result<(), String> {
    println!("Ferrite kernel at {:p}", kernel_main as *const ());
    let options = Options::parse(command_line)?;
    if script.is_none() || options.only.is_some() {
        match suite::run_selected(&options)? {
            0 => {}
            failures => return Err(format!("{failures} checks failed")),
        }
    }
    script.map_or(Ok(()), |script| run_script(script, &options))
}

fn run_script(script: &[u8], options: &Options<'_>) -> Result<(), String> {
    let text = str::from_utf8(script).map_err(|error| format!("the script is not UTF-8 text: {error}"))?;
    let tier = *options.tiers.last().expect("some tier is selected");
    let outcome =
        run::run(Source::new(SourceKind::Detect, "script", text), tier, Console::Serial, options.timeout_ms);
    println!("script at tier {}: {} Mcycles", tier.name(), outcome.cycles / 1_000_000);
    outcome.result.map_err(|error| match error.exception().and_then(|exception| exception.place.as_ref()) {
        Some(place) => format!("{place}: {error}"),
        None => format!("{error}"),
    })
}
