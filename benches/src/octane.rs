//! Octane's programs. Each runs unmodified in a process of its own, and checks its own results.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::workload::{Measure, Part, Workload, shipped};

/// Each program's name and files.
const PROGRAMS: &[(&str, &[&str])] = &[
    ("richards", &["richards.js"]),
    ("deltablue", &["deltablue.js"]),
    ("crypto", &["crypto.js"]),
    ("raytrace", &["raytrace.js"]),
    ("earley-boyer", &["earley-boyer.js"]),
    ("regexp", &["regexp.js"]),
    ("splay", &["splay.js"]),
    ("navier-stokes", &["navier-stokes.js"]),
    ("pdfjs", &["pdfjs.js"]),
    ("gbemu", &["gbemu-part1.js", "gbemu-part2.js"]),
    ("code-load", &["code-load.js"]),
    ("box2d", &["box2d.js"]),
    ("zlib", &["zlib.js", "zlib-data.js"]),
    ("typescript", &["typescript.js", "typescript-input.js", "typescript-compiler.js"]),
];

/// It takes minutes in an interpreter.
const ONLY_WHEN_NAMED: &str = "zlib";

pub fn workloads(checkout: &Path, check_only: bool) -> Result<Vec<Workload>> {
    ensure!(checkout.join("base.js").is_file(), "{} is not an Octane checkout", checkout.display());
    let mut workloads = Vec::new();
    for &(name, files) in PROGRAMS {
        let files: Vec<_> = ["base.js"].iter().chain(files).map(|file| checkout.join(file)).collect();
        if let Some(missing) = files.iter().find(|file| !file.is_file()) {
            println!("{name}: left out, since {} is missing", missing.display());
            continue;
        }
        let own = |file| shipped("octane").join(file);
        let files = [own("shell.js")].into_iter().chain(files).chain([own(if check_only {
            "check.js"
        } else {
            "score.js"
        })]);
        let workload =
            Workload::new("octane", name, files.map(Part::File).collect(), "passed", Measure::Score);
        workloads.push(Workload { only_when_named: name == ONLY_WHEN_NAMED, ..workload });
    }
    Ok(workloads)
}
