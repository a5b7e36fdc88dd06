//! Reports of errors, TypeScript, source maps and profiles.

use std::fs;

use super::{Sandbox, run};

#[test]
fn an_uncaught_error_shows_its_code_and_causes() {
    let code =
        "throw Object.assign(new AggregateError([{ status: 404 }], 'all', { cause: 'why' }), { code: 7 })";
    run(&["-e", code]).failed(1, &["\n  code: 7\n  cause: why\n  errors[0]: Object: { status: 404 }\n"]);
}

#[test]
fn typescript_runs_from_files_of_each_kind_and_from_an_option() {
    let sandbox = Sandbox::with(&[
        ("main.ts", b"\xEF\xBB\xBFimport { type N, one } from './a.mts';\r\nimport two from './b.cts';\r\nprint((one as N) + two)"),
        ("a.mts", b"export type N = number; export const one: N = 1"),
        ("b.cts", b"#!/usr/bin/env ferrite\nimport type { N } from './a.mts'; module.exports = require('./c.ts') as N"),
        ("c.ts", b"export interface A {}\nmodule.exports = 2 satisfies number"),
        ("enum.ts", b"import './colour.ts'"),
        ("colour.ts", b"export enum Colour {}"),
    ]);
    sandbox.run(&["main.ts"]).printed("3\n");
    sandbox.run(&["b.cts"]).printed("");
    sandbox.run(&["enum.ts"]).failed(1, &["an enum cannot be erased", "colour.ts:1:8"]);
    run(&["-e", "let a: number = 2; print(a)"]).printed("2\n");
    run(&["-e", "let a = 1; print(a < a > (a))"]).printed("false\n");
    run(&["-e", "enum A {}"]).failed(1, &["cannot be erased"]);
}

#[test]
fn errors_follow_a_map_beside_the_file() {
    let map = |source: &str| format!(r#"{{"version":3,"sources":["../{source}"],"mappings":"AACE"}}"#);
    let (of_source, of_secret) = (map("src/a.ts"), map("secret.txt"));
    let sandbox = Sandbox::with(&[
        ("dist/a.cjs", b"throw new Error\n//# sourceMappingURL=a%20b.map\n"),
        ("dist/a b.map", of_source.as_bytes()),
        ("src/a.ts", b"\n  original();"),
        ("dist/b.js", b"throw new Error\n//# sourceMappingURL=b.map"),
        ("dist/b.map", of_secret.as_bytes()),
        ("secret.txt", b"\n  hidden"),
        ("dist/c.js", b"throw new Error\n//# sourceMappingURL=missing.map"),
        // The map is `{"sources":["inline.ts"],"mappings":"AACE"}`.
        ("d.js", b"throw new Error\n//# sourceMappingURL=data:application/json;base64,eyJzb3VyY2VzIjpbImlubGluZS50cyJdLCJtYXBwaW5ncyI6IkFBQ0UifQ=="),
    ]);
    sandbox.run(&["dist/a.cjs"]).failed(1, &["src/a.ts:2:3\n  original();\n  ^"]);
    let ended = sandbox.run(&["dist/b.js"]);
    assert!(ended.stderr.contains("secret.txt:2:3") && !ended.stderr.contains("hidden"), "{ended:?}");
    sandbox.run(&["dist/c.js"]).failed(1, &["dist/c.js:1:7"]);
    sandbox.run(&["d.js"]).failed(1, &["at inline.ts:2:3"]);
}

#[test]
fn a_profile_is_written_however_the_script_ends() {
    let sandbox = Sandbox::with(&[("a.js", b"(function spin() { for (;;); })()")]);
    let arguments = ["--cpu-prof=out.cpuprofile", "--cpu-prof-interval=1us", "--fuel=1000000", "a.js"];
    sandbox.run(&arguments).failed(3, &["fuel"]);
    assert!(
        fs::read_to_string(sandbox.0.path().join("out.cpuprofile"))
            .unwrap()
            .contains(r#""functionName":"spin""#)
    );
    sandbox.run(&["--cpu-prof=missing/out", "a.js"]).failed(2, &["cannot write missing/out"]);
}
