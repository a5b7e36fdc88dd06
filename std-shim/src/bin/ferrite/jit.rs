//! Sets the JIT up as the options say.

use std::thread;

use ferrite_js::{
    CodeMemory, CompileJob, Engine, JitSettings, JitTier, ThreadedEmitter, compile_thread, native_emitter_in,
    perf_map,
};

use crate::options::{Dump, EmitterName, Options, Tier};
use crate::report::warn;

const MAX_CODE_SIZE: usize = 256 << 20;
const HAS_MACHINE_CODE: bool = cfg!(any(target_arch = "x86_64", all(target_arch = "aarch64", unix)));

pub fn start(engine: &mut Engine, options: &Options, memory_size: usize) -> Result<(), String> {
    let mut settings = if options.eager { JitSettings::eager() } else { JitSettings::default() };
    settings.highest_tier = match options.jit {
        _ if options.profile.is_some() => return Ok(()),
        Tier::Off => return Ok(()),
        Tier::Lazy => JitTier::Lazy,
        Tier::Full => JitTier::Optimizing,
    };
    settings.dump_ir = options.dump == Some(Dump::Ir);
    settings.dump_asm = options.dump == Some(Dump::Asm);
    let code_size = (memory_size / 8).min(MAX_CODE_SIZE);
    let memory = if options.perf_map { CodeMemory::flipping(code_size) } else { CodeMemory::new(code_size) };
    let wants_machine_code = HAS_MACHINE_CODE && options.emitter != Some(EmitterName::Threaded);
    match wants_machine_code.then(|| native_emitter_in(memory)).flatten() {
        Some(native) => engine.set_emitter(native, settings),
        None => {
            if wants_machine_code {
                warn("the system gives no executable memory, so the slower threaded code is used");
            }
            engine.set_emitter(ThreadedEmitter::new(code_size), settings);
        }
    }
    if options.background_jit {
        let worker =
            compile_thread().map_err(|error| format!("cannot start a thread for the JIT: {error}"))?;
        engine.set_compile_worker(worker);
    } else if is_worker_welcome(options) {
        // A short script should not pay for a thread, and one that cannot be had only costs speed.
        let mut worker = None;
        engine.set_compile_worker(move |job| match worker.get_or_insert_with(start_worker_on_spare_core) {
            Some(worker) => worker(job),
            None => job.run(),
        });
    }
    if options.perf_map {
        engine.on_machine_code(perf_map().map_err(|error| format!("cannot write the perf map: {error}"))?);
    }
    Ok(())
}

/// When a worker's code arrives depends on timing. Fuel, and whatever shows the JIT's work, must be repeatable.
fn is_worker_welcome(options: &Options) -> bool {
    let is_watched = options.eager || options.jit_report || options.dump.is_some() || options.gc_stress;
    !options.no_background_jit && options.fuel.is_none() && !is_watched
}

fn start_worker_on_spare_core() -> Option<impl FnMut(CompileJob) + Send> {
    thread::available_parallelism().ok().filter(|cores| cores.get() > 1).and_then(|_| compile_thread().ok())
}
