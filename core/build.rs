//! Hashes what the layout of a heap depends on, for the fingerprint of images, and what bytecode does, for that of
//! precompiled scripts. Also sets `cfg(has_fibers)`.
//!
//! In a checkout, that is the source of the crates below. A published crate has none of those beside it,
//! but depends on exactly its own version of each, so there the version is enough.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const DIRECTORIES: &[&str] = &[
    "../alloc-arena/src",
    "builtins/build",
    "builtins/src",
    "bytecode/src",
    "intl/src",
    "jit/src",
    "regexp/src",
    "src",
    "syntax/src",
    "temporal/src",
    "vm/src",
    "web/js",
    "web/src",
];

const BYTECODE_SOURCES: &[&str] = &["bytecode/src", "src/precompiled.rs", "syntax/src/literal_data.rs"];

/// FNV-1a, without the carriage returns that a checkout on Windows may add.
fn mix(hash: u64, bytes: &[u8]) -> u64 {
    let bytes = bytes.iter().filter(|&&byte| byte != b'\r');
    bytes.fold(hash, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3))
}

fn mix_tree(hash: u64, path: &Path) -> io::Result<u64> {
    if path.is_file() {
        return Ok(mix(hash, &fs::read(path)?));
    }
    let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_fold(hash, |hash, entry| mix_tree(hash, entry))
}

/// Whether asynchronous runs get stacks of their own. The manifest has corosensei for the same targets.
fn has_fibers() -> bool {
    let is_set = |name: &str| env::var_os(name).is_some();
    let is_supported = match env::var("CARGO_CFG_TARGET_ARCH").as_deref() {
        Ok("x86_64") => is_set("CARGO_CFG_UNIX") || is_set("CARGO_CFG_WINDOWS"),
        Ok("aarch64" | "arm" | "riscv64" | "x86") => is_set("CARGO_CFG_UNIX"),
        _ => false,
    };
    is_supported
        && is_set("CARGO_FEATURE_STD")
        && is_set("CARGO_FEATURE_ASYNC")
        && !is_set("CARGO_FEATURE_COMPACT")
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(has_fibers)");
    if has_fibers() {
        println!("cargo::rustc-cfg=has_fibers");
    }
    write_hash(DIRECTORIES, "source_hash.rs")?;
    write_hash(BYTECODE_SOURCES, "bytecode_hash.rs")
}

fn write_hash(paths: &[&str], name: &str) -> io::Result<()> {
    let mut hash = mix(0xCBF2_9CE4_8422_2325, env!("CARGO_PKG_VERSION").as_bytes());
    for path in paths.iter().filter(|path| Path::new(path).exists()) {
        println!("cargo::rerun-if-changed={path}");
        hash = mix_tree(hash, Path::new(path))?;
    }
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    fs::write(out_dir.join(name), format!("{hash:#x}"))
}
