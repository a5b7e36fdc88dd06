//! What the loader refuses to read or to run.

use std::fs::File;

use crate::Sandbox;

#[test]
fn a_file_that_is_not_code_is_refused_unread() {
    for name in ["settings.env", ".env", "id_rsa"] {
        let sandbox = Sandbox::with(&[
            (name, b"KEY=made_up_secret"),
            ("imports.mjs", format!("import './{name}'").as_bytes()),
            ("requires.cjs", format!("require('./{name}')").as_bytes()),
        ]);
        for main in ["imports.mjs", "requires.cjs"] {
            let ended = sandbox.run(&[main]);
            assert!(!ended.stderr.contains("made_up"), "{ended:?}");
            ended.failed(1, &[name, "only .js, .mjs, .cjs, .ts, .mts, .cts and .json files"]);
        }
    }
}

#[test]
fn commonjs_cannot_close_its_wrapper() {
    for text in ["}); print('escaped'); (function () {", "}, print('escaped'), function () {", "} /*"] {
        for name in ["open.cjs", "open.js"] {
            let ended =
                Sandbox::with(&[(name, text.as_bytes())]).run(&["-e", &format!("import('./{name}')")]);
            assert_eq!(ended.stdout, "");
            ended.failed(1, &["SyntaxError", &format!("{name}:1:")]);
        }
    }
}

#[test]
fn a_file_that_cannot_fit_is_not_read() {
    // Reading it would find that it is not UTF-8.
    let sandbox = Sandbox::with(&[("huge.js", b"\xFF")]);
    File::options().write(true).open(sandbox.0.path().join("huge.js")).unwrap().set_len(150 << 20).unwrap();
    sandbox.run(&["--memory-limit=1M", "-e", "import('./huge.js')"]).failed(3, &["out of memory"]);
}
