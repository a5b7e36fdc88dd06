//! Tests the test262 runner itself. The engine is `/bin/sh` in disguise: it runs the line of a test
//! that starts with `//$`.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use clap::Parser;
use ferrite_js_tests::test262::{self, Options};

const ENGINE: &str = "#!/bin/sh\nfor file; do :; done\neval \"$(sed -n 's|^//\\$||p' \"$file\")\"\n";
const FEATURES: &str = "## Proposed\n# A comment\nfuture # too\n## Standard language features\nclass\n";
const NEGATIVE: &str = "negative:\n  phase: parse\n  type: SyntaxError";

/// A name, its front matter, and what the engine does.
const TESTS: &[(&str, &str, &str)] = &[
    ("good/plain.js", "features: [class]", ""),
    ("good/sloppy.js", "flags: [noStrict]", "case $* in *--strict*) exit 1; esac"),
    ("good/raw.js", "flags: [module, raw]", "case $* in *--stats\\ --module*) ;; *) exit 1; esac"),
    ("good/includes.js", "includes:\n  - x.js", "case $* in *assert.js*sta.js*x.js*) ;; *) exit 1; esac"),
    ("good/async.js", "flags: [async]", "echo Test262:AsyncTestComplete"),
    ("good/negative.js", NEGATIVE, "echo 'SyntaxError: no' >&2; exit 1"),
    ("good/proposal.js", "features: [future]", "exit 1"),
    ("good/a_FIXTURE.js", "flags: []", "exit 1"),
    ("bad/strict.js", "flags: []", "case $* in *--strict*) echo 'TypeError: x' >&2; exit 1; esac"),
    ("bad/async.js", "flags: [async]", ""),
    ("bad/completes.js", NEGATIVE, ""),
    ("bad/other-error.js", NEGATIVE, "echo 'TypeError: x' >&2; exit 1"),
    ("crash/panic.js", "flags: []", "case $* in *--strict*) exit 101; esac; exit 1"),
    ("crash/signal.js", NEGATIVE, "kill -KILL $$"),
];

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[test]
fn results_are_judged_and_compared_with_the_list() {
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path();
    let (engine, list) = (root.join("engine"), root.join("known.txt"));
    write(&engine, ENGINE);
    fs::set_permissions(&engine, fs::Permissions::from_mode(0o755)).unwrap();
    write(&root.join("features.txt"), FEATURES);
    for (name, front_matter, action) in TESTS {
        write(&root.join("test").join(name), &format!("/*---\n{front_matter}\n---*/\n//${action}\n"));
    }
    let run = |arguments: &[&str]| {
        let mut options = Options::parse_from([&["test262", root.to_str().unwrap()], arguments].concat());
        (options.engine, options.known_failures) = (Some(engine.clone()), list.clone());
        let mut out = Vec::new();
        test262::run(&options, &mut out).map(|passed| (passed, String::from_utf8(out).unwrap()))
    };

    write(&list, "crash/panic.js\r\nbad/gone.js\r\n");
    let (passed, report) = run(&["good"]).unwrap();
    assert!(passed && report.contains("good               6       0        0"), "{report}");

    let (passed, report) = run(&["test/bad/", "--verbose"]).unwrap();
    assert!(!passed && report.contains("New failures: 4. Stale entries: 1."), "{report}");
    assert!(report.contains("FAIL bad/strict.js: Strict: TypeError: x"), "{report}");

    assert!(run(&["bad", "--update"]).unwrap().0);
    let updated = "bad/async.js\nbad/completes.js\nbad/other-error.js\nbad/strict.js\ncrash/panic.js\n";
    assert_eq!(fs::read_to_string(&list).unwrap(), updated);
    assert!(run(&["bad", "good"]).unwrap().0);

    let (passed, report) = run(&["crash", "--update"]).unwrap();
    assert!(!passed && report.matches("CRASH").count() == 2, "{report}");
    assert_eq!(fs::read_to_string(&list).unwrap(), updated);

    write(&list, "good/plain.js\n");
    assert!(!run(&["good"]).unwrap().0);
    assert!(run(&["misspelt"]).is_err());
}
