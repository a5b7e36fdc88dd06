//! The debugger and the profiler, as the options ask for them.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process;
use std::time::UNIX_EPOCH;

use ferrite_js::{Engine, Inspector};

use crate::options::Options;
use crate::report::{Status, complain, say};

pub struct Observers {
    inspector: Option<Inspector>,
    /// It is made at the start, so that a long run is not lost to a bad path.
    profile: Option<(PathBuf, File)>,
}

impl Observers {
    pub fn start(engine: &mut Engine, options: &Options) -> Result<Self, String> {
        let inspector =
            options.inspect_brk.or(options.inspect).map(|port| listen(engine, port, options)).transpose()?;
        let Some(path) = &options.cpu_prof else { return Ok(Self { inspector, profile: None }) };
        let seconds = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let default = || format!("CPU.{seconds}.{}.cpuprofile", process::id()).into();
        let path = path.clone().unwrap_or_else(default);
        let file =
            File::create(&path).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        engine.start_profiling(options.cpu_prof_interval).map_err(|error| error.to_string())?;
        Ok(Self { inspector, profile: Some((path, file)) })
    }

    /// Gives the status to end with, which is `status` unless the profile cannot be written.
    pub fn finish(self, engine: &mut Engine, mut status: Status) -> Status {
        if let Some((path, file)) = self.profile
            && let Some(profile) = engine.stop_profiling()
        {
            let mut writer = BufWriter::new(file);
            if let Err(error) = write!(writer, "{}", profile.json()).and_then(|()| writer.flush()) {
                status = complain(format_args!("cannot write {}: {error}", path.display()), Status::Usage);
            }
        }
        if let Some(inspector) = self.inspector.filter(Inspector::has_client) {
            say("Waiting for the debugger to disconnect...");
            engine.set_timeout(None);
            engine.set_fuel(None);
            // The program's own outcome is what matters.
            inspector.wait_for_disconnection(engine).ok();
        }
        status
    }
}

/// Clients that start the command look for this message, which is as node has it.
fn listen(engine: &mut Engine, port: u16, options: &Options) -> Result<Inspector, String> {
    let inspector =
        Inspector::listen(engine, port).map_err(|error| format!("cannot listen on port {port}: {error}"))?;
    say(format_args!("Debugger listening on {}", inspector.url()));
    if options.inspect_brk.is_some() {
        inspector.wait_for_client(engine).map_err(|error| error.to_string())?;
        // A client that only profiles has not attached.
        engine.debugging().pause().ok();
    }
    Ok(inspector)
}
