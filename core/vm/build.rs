//! Decides whether the interpreter's handlers call each other, which needs the optimiser to turn those
//! calls into jumps.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(ferrite_tail_calls)");
    let is_optimised =
        env::var("OPT_LEVEL").is_ok_and(|level| ["2", "3", "s", "z"].contains(&level.as_str()));
    let has_assertions = env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some();
    let is_known_good =
        env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| ["aarch64", "x86_64"].contains(&arch.as_str()));
    if is_optimised && !has_assertions && is_known_good {
        println!("cargo::rustc-cfg=ferrite_tail_calls");
    }
}
