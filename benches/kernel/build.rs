//! Links the kernel with its own script, and builds the programs that it runs into it.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A table of `Program`s, from their files and the line that each must print.
fn table(name: &str, programs: impl Iterator<Item = (PathBuf, String)>) -> Result<String> {
    let mut rows = String::new();
    for (path, expected) in programs {
        let name = path.file_stem().ok_or("a program has no name")?;
        writeln!(
            rows,
            "Program {{ name: {name:?}, source: include_str!({path:?}), expected: {expected:?} }},"
        )?;
    }
    Ok(format!("static {name}: &[Program] = &[\n{rows}];\n"))
}

fn main() -> Result<()> {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (kernels, cases, script) =
        (here.join("../kernels"), here.join("../../tests/js/tiers"), here.join("layout.ld"));
    for input in [&kernels, &cases, &script] {
        println!("cargo::rerun-if-changed={}", input.display());
    }
    println!("cargo::rustc-link-arg=-T{}", script.display());
    println!("cargo::rustc-link-arg=--no-pie");

    let expected = fs::read_to_string(kernels.join("expected.tsv"))?;
    let rows = expected.lines().filter_map(|row| row.split_once('\t'));
    let kernels = table("KERNELS", rows.map(|(file, line)| (kernels.join(file), line.into())))?;
    let mut files = fs::read_dir(cases)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    let cases = table("CASES", files.into_iter().map(|file| (file, "ok".into())))?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("programs.rs"), kernels + &cases)?)
}
