//! Gives the linker the board's memory map.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let map = match &*env::var("CARGO_CFG_TARGET_ARCH")? {
        "arm" => include_str!("src/board/microbit.x"),
        "riscv32" => include_str!("src/board/virt.x"),
        other => return Err(format!("there is no board for {other}").into()),
    };
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out_dir.join("memory.x"), map)?;
    println!("cargo::rustc-link-search={}", out_dir.display());
    println!("cargo::rustc-link-arg=-Tlink.x");
    Ok(())
}
