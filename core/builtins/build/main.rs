//! Compiles the library's JavaScript: `src/a/b.js` becomes `a/b.js.bytecode` in `OUT_DIR`. Also
//! packs the tables of letter case.

mod case_tables;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use ferrite_js_arena::UnlimitedJob;
use ferrite_js_bytecode::{CompileError, Goal, Request, compile};

const SOURCES: &[&str] = &[
    "array/callbacks.js",
    "array/from.js",
    "array/from_async.js",
    "array/sort.js",
    "collection/map.js",
    "collection/set.js",
    "disposal/dispose.js",
    "library_scope.js",
    "module/commonjs.js",
    "typed_array/callbacks.js",
];

fn main() -> Result<(), Box<dyn Error>> {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo did not set OUT_DIR")?);
    fs::write(out_dir.join("case_tables.rs"), case_tables::source())?;
    let features = env::var("CARGO_CFG_FEATURE")?;
    let features: Vec<_> = features.split(',').filter(|&feature| feature != "default").collect();
    println!("cargo::rustc-env=FERRITE_FEATURES={}", features.join(","));
    for name in SOURCES {
        println!("cargo::rerun-if-changed=src/{name}");
        let unit = compile_library(&Path::new("src").join(name))?;
        let output = out_dir.join(format!("{name}.bytecode"));
        fs::create_dir_all(output.parent().unwrap_or(&out_dir))?;
        fs::write(output, unit)?;
    }
    Ok(())
}

fn compile_library(path: &Path) -> Result<Vec<u8>, Box<dyn Error>> {
    let source = fs::read(path)?;
    let request = Request {
        source: &source,
        goal: Goal::Library,
        enclosing: &[],
        check_regexp: &|_, _| Ok(Err("library code cannot use regular expressions")),
        is_eager: true,
        digests: ferrite_js_bytecode::Digests::Unused,
        hash_seed: 0,
    };
    match compile(&request, &UnlimitedJob) {
        Ok(unit) => Ok(unit.to_vec()),
        Err(CompileError::Syntax { message, offset }) => {
            let line = source[..offset as usize].split(|&byte| byte == b'\n').count();
            Err(format!("{}:{line}: {}", path.display(), String::from_utf8_lossy(&message)).into())
        }
        Err(CompileError::Stopped(stop)) => Err(format!("{}: {stop:?}", path.display()).into()),
    }
}
