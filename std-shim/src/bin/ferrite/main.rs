//! The `ferrite` command.

mod agent;
mod device;
mod image;
mod input;
mod jit;
mod observe;
mod options;
mod repl;
mod report;
mod shared_block;

use std::io::{self, IsTerminal};
use std::process::{self, ExitCode};
use std::sync::Arc;
use std::time::Instant;
use std::{panic, thread};

use clap::Parser;
use ferrite_js::{Engine, Error, FileLoader, ReservedMemory, StdHost};

use agent::Agent;
use input::Input;
use observe::Observers;
use options::{Dump, Options, ProfileName};
use report::{Status, complain};

const THREAD_STACK_SIZE: usize = 9 << 20;
/// The default memory limit is never lowered past this.
const LEAST_DEFAULT_MEMORY: usize = 1 << 20;

fn main() -> ExitCode {
    let options = Arc::new(Options::parse());
    let shared = Arc::clone(&options);
    let status = match engine_thread().spawn(move || run(&shared)) {
        Ok(worker) => worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload)),
        // A limit on threads or on address space. This thread's stack may be smaller, but it will do.
        Err(_) => run(&options),
    };
    ExitCode::from(status as u8)
}

/// The size of the main thread's stack depends on the system, so each engine gets a thread of its own.
fn engine_thread() -> thread::Builder {
    thread::Builder::new().stack_size(THREAD_STACK_SIZE)
}

fn run(options: &Arc<Options>) -> Status {
    let is_interactive = options.command.is_empty()
        && options.code.is_none()
        && options.save_image.is_none()
        && options.precompile.is_none()
        && io::stdin().is_terminal();
    let mut inputs = match Input::read_all(options, is_interactive) {
        Ok(inputs) => inputs,
        Err(message) => return complain(message, Status::Usage),
    };
    if let Some(path) = &options.precompile {
        return device::save(&inputs[0], path, options);
    }
    if options.profile == Some(ProfileName::Precompiled)
        && let Err(error) = device::precompile_in_memory(&mut inputs, options)
    {
        return report::error(&error);
    }
    warn_of_unknown_time_zone();
    let memory_size = memory_size(options);
    let mut engine = match build_engine(options, memory_size, Agent::main(Arc::clone(options))) {
        Ok(engine) => engine,
        Err(message) => return complain(message, Status::Limit),
    };
    let start = Instant::now();
    engine.set_fuel(options.fuel);
    engine.set_timeout(options.timeout);
    if let Some(path) = &options.image {
        engine = match image::start(engine, path) {
            Ok(engine) => engine,
            Err(status) => return status,
        };
    }
    if let Err(message) = jit::start(&mut engine, options, memory_size) {
        return complain(message, Status::Usage);
    }
    if let Some(path) = &options.save_image {
        return image::save(engine, &inputs, path);
    }
    let observers = match Observers::start(&mut engine, options) {
        Ok(observers) => observers,
        Err(message) => return complain(message, Status::Usage),
    };
    let status = match run_inputs(&mut engine, &inputs, options, is_interactive, start) {
        Ok(()) if is_interactive => repl::run(&mut engine, options),
        Ok(()) => Status::Success,
        Err(error) => report::ending(&engine, &error),
    };
    let status = observers.finish(&mut engine, status);
    if options.jit_report {
        engine.jit_report().iter().for_each(report::say);
    }
    if options.stats {
        report::stats(&engine.stats());
    }
    status
}

fn warn_of_unknown_time_zone() {
    if let Some(name) = StdHost::unknown_time_zone() {
        report::warn(format_args!("TZ={} is not a known time zone, so local time is UTC", name.display()));
    }
}

/// The size of an engine's memory. The default is halved until it fits the address space that the process
/// may have, with as much again for compiled code and for everything else.
fn memory_size(options: &Options) -> usize {
    options.memory_limit.unwrap_or_else(|| {
        let mut size = ReservedMemory::DEFAULT_SIZE;
        while size > LEAST_DEFAULT_MEMORY && region::alloc(2 * size, region::Protection::NONE).is_err() {
            size /= 2;
        }
        size
    })
}

fn build_engine(options: &Options, size: usize, agent: Agent) -> Result<Engine, String> {
    let memory = ReservedMemory::new(if options.profile.is_some() { device::arena_like(size) } else { size })
        .map_err(|error| format!("cannot reserve {size} bytes of memory; lower --memory-limit: {error}"))?;
    let variables = options.env.iter().filter_map(|setting| match setting.split_once('=') {
        Some((name, value)) => Some((name, value.into())),
        None => Some((&**setting, std::env::var_os(setting)?.to_string_lossy().into_owned())),
    });
    let builder = variables
        .fold(Engine::builder(), |builder, (name, value)| builder.env(name, &value))
        .memory(memory)
        .host(StdHost::new().blocking(true).agent(agent).on_output_error(end_for_lack_of_output))
        .stack_size(options.stack_size)
        .console(true)
        .web_globals(!options.test262)
        .module_loader(FileLoader::new().conditions(&options.conditions).common_js(!options.test262))
        .gc_stress(options.gc_stress)
        .test262(options.test262)
        .dump_bytecode(options.dump == Some(Dump::Bytecode));
    options
        .profile
        .into_iter()
        .fold(builder, device::emulate)
        .build()
        .map_err(|_| format!("{size} bytes of memory are too few for an engine"))
}

fn run_inputs(
    engine: &mut Engine,
    inputs: &[Input],
    options: &Options,
    is_interactive: bool,
    start: Instant,
) -> Result<(), Error> {
    if !options.test262 && options.profile.is_none() {
        let arguments: Vec<String> =
            options.command.iter().map(|text| text.to_string_lossy().into()).collect();
        // The arguments are no work of the script's.
        let fuel = engine.fuel();
        engine.set_fuel(None);
        engine.set_global("scriptArgs", arguments)?;
        engine.set_fuel(fuel);
    }
    engine.set_fuel_slice(None);
    inputs.iter().enumerate().try_for_each(|(index, input)| {
        engine.set_timeout(options.timeout.map(|timeout| timeout.saturating_sub(start.elapsed())));
        input.import.as_ref().map_or(Ok(()), |path| FileLoader::new().set_main(engine, path))?;
        // Timers wait for the last input.
        if is_interactive || index + 1 < inputs.len() {
            input.run(engine, |engine, source| engine.run(source))
        } else {
            input.run(engine, |engine, source| pollster::block_on(engine.run_async(source)))
        }
    })
}

fn end_for_lack_of_output(error: io::Error) {
    let status = match error.kind() {
        // The reader has all that it wants.
        io::ErrorKind::BrokenPipe => Status::Success,
        _ => complain(format_args!("cannot write to standard output: {error}"), Status::Usage),
    };
    process::exit(status as i32);
}
