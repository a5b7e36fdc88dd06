//! Preinitialises `setup.js`.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use ferrite_js_core::{Engine, Source};

/// About the firmware's arena.
const MEMORY_LIMIT: usize = 48 << 10;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=setup.js");
    // Only the function's name is kept.
    let engine =
        Engine::builder().memory_limit(MEMORY_LIMIT).console(true).function("setLed", || ()).build()?;
    let image = engine.preinitialize(&[Source::script("setup.js", &fs::read_to_string("setup.js")?)])?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("setup.image"), image.file)?)
}
