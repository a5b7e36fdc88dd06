//! `--precompile`, `--precompiled` and `--profile`.

use crate::{Sandbox, run};

const APP: &[u8] = b"print(6 * 7);\nif (globalThis.scriptArgs?.[1]) null.field";

#[test]
fn a_precompiled_file_runs_only_when_it_is_named_as_one() {
    let sandbox = Sandbox::with(&[("app.js", APP)]);
    sandbox.run(&["--precompile=app.bin", "--omit-source", "app.js"]).printed("");
    sandbox.run(&["--precompiled", "app.bin"]).printed("42\n");
    sandbox.run(&["--profile=precompiled", "--memory-limit=16K", "--precompiled", "app.bin"]).printed("42\n");
    sandbox.run(&["--precompiled", "app.bin", "fail"]).failed(1, &["TypeError", "app.js:2:"]);
    sandbox.run(&["app.bin"]).failed(2, &["--precompiled"]);
    sandbox.run(&["--precompiled", "app.js"]).failed(2, &["app.js", "does not start as one"]);
}

#[test]
fn precompiling_loses_no_file() {
    let sandbox = Sandbox::with(&[("app.js", APP), ("bad.js", b"() => { 1 +* 2 }")]);
    sandbox.run(&["--precompile=app.js", "app.js"]).failed(2, &["its own source"]);
    sandbox.run(&["--precompile=app.js", "bad.js"]).failed(1, &["SyntaxError", "bad.js:1:"]);
    sandbox.run(&["app.js"]).printed("42\n");
}

#[test]
fn a_profile_has_only_what_its_devices_have() {
    const PROBE: &str = "setTimeout(() => print(typeof Date, typeof fetch, eval('1')))";
    run(&["--profile=full", "-e", PROBE]).printed("function undefined 1\n");
    run(&["--profile=minimal", "-e", PROBE]).printed("undefined undefined 1\n");
    run(&["--profile=precompiled", "-e", PROBE]).failed(1, &["only precompiled scripts"]);
    let sandbox = Sandbox::with(&[]);
    sandbox
        .run(&["--profile=minimal", "--precompile=out", "-e", "/a/"])
        .failed(1, &["RegExp is not included"]);
}

#[test]
fn running_out_of_memory_says_where_and_what_held_it() {
    let hoard = "let all = [];\nfor (;;) all = [all, {}]";
    for profile in ["--profile=precompiled", "--profile=minimal", "--jit=off"] {
        let ended = run(&[profile, "--memory-limit=100K", "-e", hoard]);
        ended.failed(3, &["out of memory", "<command line>:2:", "bytes in objects"]);
    }
}
