//! Derives the tables that the crate needs in another shape than their sources offer.

mod case_cycles;
#[cfg(feature = "unicode")]
mod emoji_sequences;

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("case_cycles.rs"), case_cycles::source())?;
    #[cfg(feature = "unicode")]
    fs::write(out.join("emoji_sequences.rs"), emoji_sequences::source())?;
    Ok(())
}
