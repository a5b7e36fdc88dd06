//! The hosted side of the JIT: a thread for its jobs, and a map of its code for `perf`.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::mpsc;
use std::{process, thread};

use ferrite_js_core::CompileJob;

/// Starts a thread, and gives a worker for [`Engine::set_compile_worker`](crate::Engine::set_compile_worker)
/// that sends jobs to it. Its clones share the thread, which ends when they have all been dropped. In a
/// child of `fork`, which lacks that thread, the worker runs each job itself.
pub fn compile_thread() -> io::Result<impl FnMut(CompileJob) + Clone + Send + 'static> {
    let (sender, jobs) = mpsc::channel();
    thread::Builder::new()
        .name("ferrite-jit".into())
        .spawn(move || jobs.into_iter().for_each(CompileJob::run))?;
    let parent = process::id();
    Ok(move |job: CompileJob| if process::id() == parent { drop(sender.send(job)) } else { job.run() })
}

/// Gives a listener for [`Engine::on_machine_code`](crate::Engine::on_machine_code) that appends to
/// `/tmp/perf-PID.map`, where Linux's `perf` looks for the names of generated code. It looks there only for
/// code in private memory, so use [`CodeMemory::flipping`](crate::CodeMemory::flipping).
pub fn perf_map() -> io::Result<impl FnMut(&str, Range<usize>) + Send + 'static> {
    let mut file =
        OpenOptions::new().create(true).append(true).open(format!("/tmp/perf-{}.map", process::id()))?;
    Ok(move |name: &str, code: Range<usize>| {
        // A script chose the name, so it is kept to one line.
        _ = file.write_all(format!("{:x} {:x} {}\n", code.start, code.len(), name.escape_debug()).as_bytes());
    })
}
