//! Gives the linker the size of the native stack, from the environment.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=FIRMWARE_STACK_KIB");
    println!("cargo::rerun-if-changed=layout.x");
    let stack: u32 = env::var("FIRMWARE_STACK_KIB").map_or(Ok(10), |text| text.parse())?;
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out_dir.join("memory.x"), format!("STACK_SIZE = {stack}K;\n{}", include_str!("layout.x")))?;
    fs::write(out_dir.join("device.x"), "")?;
    println!("cargo::rustc-link-search={}", out_dir.display());
    println!("cargo::rustc-link-arg=-Tlink.x");
    Ok(())
}
