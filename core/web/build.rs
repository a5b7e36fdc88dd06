//! Compiles each file in `js`, and writes the macro `with_scripts!`, which adds their functions to a table.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use ferrite_js_arena::UnlimitedJob;
use ferrite_js_bytecode::{CompileError, Goal, Request, Unit, compile};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=js");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo did not set OUT_DIR")?);
    let mut paths =
        fs::read_dir("js")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "js"));
    paths.sort();
    let (mut units, mut entries) = (String::new(), String::new());
    for (index, path) in paths.iter().enumerate() {
        let unit =
            compile_library(&fs::read(path)?).map_err(|fault| format!("{}:{fault}", path.display()))?;
        fs::write(out_dir.join(format!("{index}.bytecode")), &unit)?;
        writeln!(units, r#"static UNIT_{index}: &[u8] = include_bytes!("{index}.bytecode");"#)?;
        let unit = Unit::new(&unit);
        for declaration in unit.declarations() {
            let name = str::from_utf8(unit.string(declaration.name))?;
            write!(entries, "script!({name:?}, UNIT_{index}), ")?;
        }
    }
    let table = format!("macro_rules! with_scripts {{ ($($own:tt)*) => {{ &[$($own)* {entries}] }} }}");
    Ok(fs::write(out_dir.join("scripts.rs"), units + &table)?)
}

fn compile_library(source: &[u8]) -> Result<Vec<u8>, String> {
    let request = Request {
        source,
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
            Err(format!("{line}: {}", String::from_utf8_lossy(&message)))
        }
        Err(CompileError::Stopped(stop)) => Err(format!(" {stop:?}")),
    }
}
