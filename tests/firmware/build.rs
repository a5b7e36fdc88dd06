//! Gives the linker the sizes of the RAM and of its parts, from the environment.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn kibibytes(variable: &str, default: u32) -> Result<u32, Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed={variable}");
    env::var(variable).map_or(Ok(default), |text| Ok(text.parse().map_err(|e| format!("{variable}: {e}"))?))
}

fn main() -> Result<(), Box<dyn Error>> {
    let ram = kibibytes("FIRMWARE_RAM_KIB", 64)?;
    let stack = kibibytes("FIRMWARE_STACK_KIB", 11)?;
    let heap = kibibytes("FIRMWARE_HEAP_KIB", 4)?;
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    let sizes = format!("RAM_SIZE = {ram}K;\nSTACK_SIZE = {stack}K;\nHEAP_SIZE = {heap}K;\n");
    fs::write(out_dir.join("memory.x"), sizes + include_str!("layout.x"))?;
    fs::write(out_dir.join("device.x"), "")?;
    println!("cargo::rustc-link-search={}", out_dir.display());
    println!("cargo::rustc-link-arg=-Tlink.x");
    Ok(())
}
