//! Preinitialises `setup.js`.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use ferrite_js_core::{Engine, Source};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=setup.js");
    let setup = fs::read_to_string("setup.js")?;
    let image = Engine::builder().build()?.preinitialize(&[Source::script("setup.js", &setup)])?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("setup.image"), image.file)?)
}
