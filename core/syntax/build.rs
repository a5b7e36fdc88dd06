//! Packs Unicode's identifier classes into the runs that `identifier.rs` reads.

use std::path::PathBuf;
use std::{env, fs, io};

use unicode_id_start::{is_id_continue, is_id_start};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let class = |c: char| usize::from(is_id_continue(c)) + usize::from(is_id_start(c));
    let classes: Vec<_> = (0..=char::MAX.into()).map(|code| char::from_u32(code).map_or(0, class)).collect();
    let mut bytes = Vec::new();
    for run in classes.chunk_by(PartialEq::eq) {
        let packed = run.len() << 2 | run[0];
        for group in (0..=packed.ilog2() / 7).rev() {
            bytes.push((packed >> (7 * group)) as u8 & 0x7F | u8::from(group > 0) << 7);
        }
    }
    fs::write(
        PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("identifier_runs"),
        bytes,
    )
}
