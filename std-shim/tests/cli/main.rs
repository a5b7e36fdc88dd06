//! The `ferrite` command: its options, messages and exit statuses.

#![cfg(feature = "cli")]

mod devices;
mod diagnostics;
mod files;
#[cfg(target_os = "linux")]
mod packages;
mod process;

use std::fs;
use std::io::{Read, Write};
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// A directory to run the command in.
struct Sandbox(TempDir);

#[derive(Debug, PartialEq, Eq)]
struct Ended {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Sandbox {
    fn with(files: &[(&str, &[u8])]) -> Self {
        let directory = TempDir::new().unwrap();
        for (name, bytes) in files {
            let path = directory.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        Self(directory)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ferrite"));
        command.args(arguments).current_dir(&self.0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, arguments: &[&str]) -> Ended {
        finish(self.command(arguments), b"")
    }
}

fn finish(mut command: Command, input: &[u8]) -> Ended {
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ended { status: output.status.code().expect("no signal ended it"), stdout, stderr }
}

fn run(arguments: &[&str]) -> Ended {
    Sandbox::with(&[]).run(arguments)
}

impl Ended {
    #[track_caller]
    fn printed(self, stdout: &str) {
        assert_eq!(self, Ended { status: 0, stdout: stdout.into(), stderr: String::new() });
    }

    #[track_caller]
    fn failed(self, status: i32, words: &[&str]) {
        assert!(self.status == status && words.iter().all(|word| self.stderr.contains(word)), "{self:?}");
    }
}

#[test]
fn runs_code_from_an_option_a_file_or_standard_input() {
    let sandbox = Sandbox::with(&[("a b é.js", b"print('file')")]);
    sandbox.run(&["-e", "console.log(1, 'two')"]).printed("1 two\n");
    sandbox.run(&["a b é.js", "--help"]).printed("file\n");
    finish(sandbox.command(&[]), b"print('piped')").printed("piped\n");
    finish(sandbox.command(&["-"]), b"print('piped')").printed("piped\n");
}

#[test]
fn includes_run_first_in_order_and_stay_sloppy() {
    let sandbox = Sandbox::with(&[("a.js", b"order = 'a'"), ("b.js", b"order += 'b'")]);
    let main = "print(order, (function () { return typeof this })())";
    sandbox.run(&["-I", "a.js", "-I", "b.js", "-e", main]).printed("ab object\n");
    sandbox.run(&["-I", "a.js", "--strict", "-e", main]).printed("a undefined\n");
}

#[test]
fn tells_modules_from_scripts() {
    let (plain, exporting) = (b"print(typeof this)", b"print(typeof this); export {}");
    let sandbox =
        Sandbox::with(&[("p.js", plain), ("p.mjs", plain), ("e.js", exporting), ("e.cjs", exporting)]);
    sandbox.run(&["p.js"]).printed("object\n");
    sandbox.run(&["--script", "p.mjs"]).printed("object\n");
    for arguments in [&["p.mjs"][..], &["e.js"], &["--module", "p.js"]] {
        sandbox.run(arguments).printed("undefined\n");
    }
    sandbox.run(&["--script", "e.js"]).failed(1, &["SyntaxError"]);
    sandbox.run(&["e.cjs"]).failed(1, &["SyntaxError"]);
}

#[test]
fn an_uncaught_error_shows_its_place_and_stack() {
    let sandbox =
        Sandbox::with(&[("t.js", "print('before');\nfunction f() {\n\t'漢'; missing;\n}\nf();".as_bytes())]);
    let stderr = "ReferenceError: missing is not defined\nt.js:3:7\n\t'漢'; missing;\n\t      ^\n    at f (t.js:3:7)\n    at t.js:5:1\n";
    assert_eq!(sandbox.run(&["t.js"]), Ended { status: 1, stdout: "before\n".into(), stderr: stderr.into() });
}

#[test]
fn other_failures_of_a_script_have_status_1() {
    run(&["-e", "let x = ;"]).failed(1, &["SyntaxError: ", ":1:9\nlet x = ;\n        ^\n"]);
    run(&["-e", "function Odd() {}; throw new Odd"]).failed(1, &["Odd\n"]);
    run(&["-e", "Promise.reject(new TypeError('lost'))"]).failed(1, &["TypeError: lost", "nothing handled"]);
    run(&["-e", "import './absent.js'"]).failed(1, &["cannot load './absent.js'"]);
    run(&["-e", "await new Promise(() => {})"]).failed(1, &["never settle"]);
    run(&["-e", "(function f() { f() })()"]).failed(1, &["RangeError"]);
}

#[test]
fn a_file_as_editors_save_it_runs_as_the_clean_one() {
    let clean = "// first\nprint(`a\nb`.length);\nnull.x;\n";
    let saved = format!("\u{FEFF}#!/usr/bin/env ferrite{}", clean.replace('\n', "\r\n"));
    for name in ["t.js", "t.mjs"] {
        let [clean, saved] = [clean, &saved].map(|text| {
            let sandbox = Sandbox::with(&[(name, text.as_bytes())]);
            let ended = sandbox.run(&[name]);
            let directory = sandbox.0.path().file_name().unwrap().to_str().unwrap();
            Ended { stderr: ended.stderr.replace(directory, ""), ..ended }
        });
        assert_eq!(clean.stdout, "3\n");
        assert_eq!(clean, saved);
    }
    let sandbox = Sandbox::with(&[("m.js", b"\xEF\xBB\xBF#!x\r\nprint(1)"), ("d.json", b"\xEF\xBB\xBF[2]")]);
    sandbox
        .run(&["-e", "import './m.js'; import d from './d.json' with { type: 'json' }; print(d)"])
        .printed("1\n2\n");
}

#[test]
fn an_unreadable_file_is_named_with_the_cause_and_nothing_runs() {
    let sandbox =
        Sandbox::with(&[("latin1.js", b"'\xE9'"), ("utf16.js", b"\xFF\xFE1\0"), ("ok.js", b"print(1)")]);
    sandbox.run(&["latin1.js"]).failed(2, &["latin1.js", "UTF-8"]);
    sandbox.run(&["utf16.js"]).failed(2, &["utf16.js", "UTF-8"]);
    sandbox.run(&["-e", "import './latin1.js'"]).failed(1, &["latin1.js", "UTF-8"]);
    let ended = sandbox.run(&["-I", "ok.js", "absent.js"]);
    assert_eq!(ended.stdout, "");
    ended.failed(2, &["absent.js"]);
}

#[test]
fn wrong_usage_has_status_2() {
    for option in
        ["--nonsense", "--jit=maybe", "--timeout=soon", "--timeout=-1s", "--memory-limit=9G", "--fuel=-1"]
    {
        run(&[option, "-e", "1"]).failed(2, &[option.split('=').next().unwrap()]);
    }
    run(&["--script", "--module", "-e", "1"]).failed(2, &["--module"]);
}

#[test]
fn each_limit_has_status_3_and_keeps_the_output() {
    for (option, code, word) in [
        ("--timeout=500ms", "for (;;);", "time"),
        ("--fuel=10000", "for (;;);", "fuel"),
        ("--memory-limit=4M", "for (let list; ; ) list = [list];", "memory"),
    ] {
        let ended = run(&[option, "-e", &format!("print('kept'); {code}")]);
        assert_eq!(ended.stdout, "kept\n");
        ended.failed(3, &[word]);
    }
    run(&["--memory-limit=1K", "-e", "1"]).failed(3, &["memory"]);
}

#[test]
fn the_stack_size_sets_the_depth() {
    let depth = |size| {
        let code = "let depth = 0; try { (function f() { depth++; f() })() } catch { print(depth) }";
        run(&["--stack-size", size, "-e", code]).stdout.trim().parse::<u32>().unwrap()
    };
    assert!(depth("1M") > 3 * depth("256K"));
}

#[test]
fn stats_come_last_even_after_an_error() {
    let ended = run(&["--stats", "--gc-stress", "-e", "[{}, {}].missing()"]);
    let stats = ended.stderr.lines().last().unwrap();
    let check =
        "for (const name of ['allocated_bytes', 'peak_heap_bytes', 'collections']) print(stats[name] > 0)";
    run(&["-e", &format!("const stats = JSON.parse('{stats}'); {check}")]).printed("true\ntrue\ntrue\n");
    ended.failed(1, &["TypeError"]);
}

#[test]
fn dumps_bytecode() {
    let ended = run(&["--dump=bytecode", "-e", "(function named() {})()"]);
    assert!(ended.stdout.contains("function \"named\"") && ended.stdout.contains("Return"), "{ended:?}");
}

#[test]
fn test262_mode_has_its_hooks_and_ignores_rejections() {
    let code = "Promise.reject(); const other = $262.createRealm(); other.evalScript('var x = []');
        print(other.global.x instanceof Array, typeof x, typeof $262.IsHTMLDDA)";
    run(&["--test262", "-e", code]).printed("false undefined undefined\n");
}

#[test]
fn test262_mode_keeps_the_fast_paths_of_arrays() {
    let code = "const queue = Array(2000).fill(1); while (queue.shift());
        print(queue.length, $262.IsHTMLDDA === $262.IsHTMLDDA)";
    run(&["--test262", "--fuel=50000", "-e", code]).printed("0 true\n");
}

#[test]
fn an_error_belongs_to_the_realm_of_the_function_that_refused() {
    let code = "const { global } = $262.createRealm();
        for (const refuse of [global.eval('(class {})'), () => global.Function().apply(null, 1)])
            try { refuse() } catch (error) { print(error instanceof global.TypeError) }";
    run(&["--test262", "-e", code]).printed("true\ntrue\n");
}

#[test]
fn dates_follow_the_time_zone() {
    let sandbox = Sandbox::with(&[]);
    let mut command =
        sandbox.command(&["-e", "print([0, 6].map((month) => new Date(2020, month).getTimezoneOffset()))"]);
    command.env("TZ", "EST5EDT,M3.2.0,M11.1.0");
    finish(command, b"").printed("300,240\n");
}

#[test]
fn ends_quietly_when_its_reader_does() {
    let sandbox = Sandbox::with(&[]);
    let mut child = sandbox.command(&["-e", "for (;;) print('y')"]).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 2]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &[][..]));
}

#[test]
fn agents_share_a_buffer() {
    let ended = run(&["--test262", "-e", include_str!("../scripts/agents.js")]);
    let expected = "ok 5 32 1\nok 5 32 2\nok 5 32 3\n1500,1500,77\n01010105070809 8,9,0\n1\nok\n";
    assert_eq!(ended, Ended { status: 0, stdout: expected.into(), stderr: String::new() });
}

#[test]
fn a_wait_ends_at_its_timeout_or_at_a_limit() {
    let cell = "new Int32Array(new SharedArrayBuffer(4)), 0, 0";
    let both = format!("print(Atomics.wait({cell}, 1)); Atomics.waitAsync({cell}, 1).value.then(print)");
    assert_eq!(run(&["-e", &both]).stdout, "timed-out\ntimed-out\n");
    for endless in [format!("Atomics.wait({cell})"), format!("Atomics.waitAsync({cell}, 1e9)")] {
        assert_eq!(run(&["--timeout=50ms", "-e", &endless]).status, 3);
        assert_eq!(run(&["--fuel=1000000", "-e", &endless]).status, 3);
    }
}

#[test]
fn summer_time_holds_at_its_changes_and_in_far_years() {
    let script = "
        print(new Date(2021, 2, 14, 2, 30).toTimeString().slice(0, 17));
        print(new Date(2021, 10, 7, 1, 30).toTimeString().slice(0, 17));
        print(new Date(200000, 0).getTimezoneOffset(), new Date(200000, 6).getTimezoneOffset());";
    let sandbox = Sandbox::with(&[]);
    let mut command = sandbox.command(&["-e", script]);
    command.env("TZ", "EST5EDT,M3.2.0,M11.1.0");
    assert_eq!(finish(command, b"").stdout, "03:30:00 GMT-0400\n01:30:00 GMT-0400\n300 240\n");
}

#[test]
fn the_web_globals_print_what_node_prints() {
    run(&["-e", include_str!("../web/console.js")]).printed(include_str!("../web/console.out"));
    run(&["-e", include_str!("../web/globals.js")]).printed(include_str!("../web/globals.out"));
}

#[test]
fn a_script_has_its_arguments_and_waits_for_its_timers() {
    let sandbox = Sandbox::with(&[("t.js", b"setTimeout(() => console.log(scriptArgs), 5)")]);
    sandbox.run(&["t.js", "--flag", "é b"]).printed("[ 't.js', '--flag', 'é b' ]\n");
    run(&["-e", "setTimeout(() => missing)"]).failed(1, &["missing is not defined"]);
    run(&["--timeout=50ms", "-e", "setInterval(() => {}, 1e6)"]).failed(3, &["time"]);
}

#[test]
fn an_error_cannot_send_commands_to_the_terminal() {
    run(&["-e", r"throw new Error('\x1b[2J')"]).failed(1, &["Error: \u{FFFD}[2J\n"]);
}

#[test]
fn packages_are_found_by_name() {
    let dual = br##"{ "exports": { ".": { "import": "./i.mjs", "require": "./r.js" }, "./x/*": "./*.js" }, "imports": { "#own": "./r.js" } }"##;
    let sandbox = Sandbox::with(&[
        ("node_modules/dual/package.json", dual),
        ("node_modules/dual/i.mjs", b"import own from '#own'; export default `import ${own}`"),
        ("node_modules/dual/r.js", b"module.exports = 'require'"),
        ("node_modules/old/package.json", b"\xEF\xBB\xBF{ \"main\": \"lib\" }"),
        ("node_modules/old/lib/index.js", b"print('old'); exports.both = [require('dual'), require('./d').n, require('../m.mjs').m]"),
        ("node_modules/old/lib/d.json", b"\xEF\xBB\xBF{ \"n\": 1 }"),
        ("node_modules/old/m.mjs", b"export const m = 2"),
        ("s é/first.mjs", b"print('first', import.meta.url.endsWith('/s%20%C3%A9/first.mjs'))"),
        ("s é/main.mjs", b"import './first.mjs'; import old, { both } from 'old'; import dual from 'dual'; import r from 'dual/x/r';
            print(both, old.both === both, dual, r)"),
    ]);
    sandbox.run(&["s é/main.mjs"]).printed("first true\nold\nrequire,1,2 true import require require\n");
    sandbox.run(&["-e", "import 'dual/r.js'"]).failed(1, &["dual/r.js", "not exported"]);
    sandbox.run(&["-e", "import { absent } from 'old'"]).failed(1, &["no export named 'absent'"]);
}

#[test]
fn common_js_has_cycles_and_true_places() {
    let sandbox = Sandbox::with(&[
        ("a.cjs", b"#!/usr/bin/env ferrite\nexports.early = 1; print(require('./b.cjs'), this === exports, require.main === module); return"),
        ("b.cjs", b"module.exports = require('./a.cjs').early"),
        ("bad.cjs", b"null.x"),
        ("lost.cjs", b"try { require('absent') } catch (error) { print(error.code) }"),
    ]);
    sandbox.run(&["a.cjs"]).printed("1 true true\n");
    sandbox.run(&["bad.cjs"]).failed(1, &["bad.cjs:1:6\nnull.x\n     ^\n"]);
    sandbox.run(&["lost.cjs"]).printed("MODULE_NOT_FOUND\n");
}

#[test]
fn an_image_is_saved_whole_or_not_at_all() {
    let sandbox = Sandbox::with(&[
        ("count.mjs", b"import { start } from './start.mjs'; let n = start; globalThis.next = () => ++n"),
        ("start.mjs", b"export const start = 41"),
        ("loud.js", b"\nconsole.log(1)"),
    ]);
    sandbox.run(&["--save-image=s é.img", "count.mjs"]).printed("");
    fs::remove_file(sandbox.0.path().join("start.mjs")).unwrap();
    sandbox.run(&["--save-image=s é.img", "loud.js"]).failed(1, &["'log'", "loud.js:2:"]);
    sandbox.run(&["--save-image=s é.img", "--fuel=1000", "-e", "for (;;);"]).failed(3, &["fuel"]);
    sandbox.run(&["--image=s é.img", "-e", "console.log([next()])"]).printed("[ 42 ]\n");
    sandbox.run(&["--save-image=loud.js", "loud.js"]).failed(2, &["its own source"]);
    sandbox.run(&["--save-image=absent/x", "-e", "1"]).failed(2, &["cannot write absent/x"]);
    sandbox.run(&["--save-image=r", "-e", "Math.random()"]).failed(0, &["warning", "randomness"]);
    sandbox.run(&["--image=loud.js", "-e", "1"]).failed(2, &["loud.js", "not a Ferrite image"]);
}
