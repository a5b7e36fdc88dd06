//! The REPL, on a terminal.

#![cfg(all(feature = "cli", unix))]

use std::path::Path;
use std::process::Command;

use rexpect::session::{PtySession, spawn_command};
use tempfile::TempDir;

/// Only so that a test that hangs ends.
const PATIENCE_MS: u64 = 120_000;

struct Repl(PtySession);

impl Repl {
    fn start(directory: &Path) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ferrite"));
        command
            .current_dir(directory)
            .env("FERRITE_HISTORY", "history")
            .env("TERM", "xterm")
            .env_remove("NO_COLOR");
        Self(spawn_command(command, Some(PATIENCE_MS)).unwrap())
    }

    /// Types at the next prompt, and waits for `shown`.
    #[track_caller]
    fn enter(&mut self, keys: &str, shown: &str) {
        // The editor turns on bracketed paste once it has the terminal.
        self.0.exp_string("\x1b[?2004h").unwrap();
        self.press(keys, shown);
    }

    #[track_caller]
    fn press(&mut self, keys: &str, shown: &str) {
        self.0.send(keys).and_then(|_| self.0.flush()).unwrap();
        self.0.exp_string(shown).unwrap();
    }

    fn leave(mut self) {
        self.enter("\x04", "\n");
        self.0.exp_eof().unwrap();
    }
}

#[test]
fn it_has_commands_and_takes_typescript() {
    let directory = TempDir::new().unwrap();
    std::fs::write(directory.path().join("a b.ts"), "function half(n: number) {\n  return n / 2\n}").unwrap();
    let mut repl = Repl::start(directory.path());
    repl.enter(".help\r", ".load FILE");
    repl.enter(".load a b.ts\r", "undefined");
    repl.enter("interface Pair {\ra: number\r}\r", "undefined");
    repl.enter("half(.5 * 888 as number)\r", "222");
    repl.enter(".load missing\r", "cannot read missing");
    repl.enter(".save\r", "no command .save");
    repl.leave();
}

#[test]
fn a_session_keeps_its_state() {
    let directory = TempDir::new().unwrap();
    let mut repl = Repl::start(directory.path());
    repl.enter("let counter = { hits: 40 + 1 }\r", "undefined");
    repl.enter("{ a: [counter] }\r", "{ a: [ { hits: 41 } ] }");
    repl.enter("function triple(n) {\rreturn `${n *\r3}`\r}\r", "undefined");
    repl.enter("triple(coun\t.hi\t)\r", "'123'");
    repl.enter("const later = await new Promise(done => setTimeout(done, 1, 6))\r", "undefined");
    repl.enter("await (later * 111);\r", "666");
    repl.enter("missing\r", "\x1b[1;31mReferenceError");
    repl.enter("setTimeout(() => console.log(_ + 777), 1)\r", "779");
    repl.press("counter.hits++; console.log(5 * 111); for (;;);\r", "555");
    repl.press("\x03", "interrupted");
    repl.enter("counter.hits * 1000\r", "42000");
    repl.leave();

    let mut repl = Repl::start(directory.path());
    repl.enter("\x1b[A", "counter.hits * 1000");
    repl.press("\r", "counter is not defined");
    repl.leave();
}

#[test]
fn an_input_with_await_shares_its_variables() {
    let directory = TempDir::new().unwrap();
    std::fs::write(
        directory.path().join("tally.mjs"),
        "export let tally = 500; export const add = () => tally++",
    )
    .unwrap();
    let mut repl = Repl::start(directory.path());
    repl.enter("let c = 1, peek = () => c\r", "undefined");
    repl.enter("peek() + 110\r", "111");
    repl.enter("let c = 0, inc = () => ++c; await 1\r", "undefined");
    repl.enter("inc(); inc(); c * 1000 + peek()\r", "2002");
    repl.enter("c = 40; inc() * 3\r", "123");
    repl.enter("import { tally, add } from './tally.mjs'; const kept = 6; await null.x\r", "TypeError");
    repl.enter("add(); tally + kept\r", "507");
    repl.enter("kept = 1\r", "constant");
    repl.leave();
}
