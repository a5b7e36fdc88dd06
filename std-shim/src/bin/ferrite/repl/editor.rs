//! The REPL's line editor: history, inputs of several lines, and completion.

use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;
use std::{env, fs};

use ferrite_js::InterruptHandle;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Editor, Helper, Result};

use super::mailbox::{Mailbox, Request};
use crate::report::say;

/// The terminal sends no signal while a line is edited, so the editor must not wait long for a busy engine.
const PATIENCE: Duration = Duration::from_secs(2);
const HISTORY_SIZE: usize = 1000;
const HELP: &str = "\
.exit        Leave, as Ctrl-D does
.help        Show this
.load FILE   Run a file's text as if it had been entered

Enter JavaScript or TypeScript, with `await` and `import` if you like. `_` is the last result.
Tab completes a name. Ctrl-C stops running code and timers.";

struct Assistant(Mailbox);

pub fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || "_$".contains(character)
}

impl Assistant {
    fn ask<T: Default>(&self, request: fn(String, Sender<T>) -> Request, text: &str) -> T {
        let (sender, answer) = mpsc::channel();
        self.0.send(request(text.into(), sender));
        answer.recv_timeout(PATIENCE).unwrap_or_default()
    }
}

impl Completer for Assistant {
    type Candidate = String;

    fn complete(&self, line: &str, end: usize, _: &rustyline::Context<'_>) -> Result<(usize, Vec<String>)> {
        let path_start = line[..end].trim_end_matches(|it| is_in_name(it) || it == '.').len();
        let start = line[..end].trim_end_matches(is_in_name).len();
        let mut names = self.ask(Request::Complete, &line[path_start..start]);
        let is_name = |name: &str| name.chars().all(is_in_name) && !name.starts_with(char::is_numeric);
        names.retain(|name| name.starts_with(&line[start..end]) && is_name(name));
        Ok((start, names))
    }
}

impl Validator for Assistant {
    fn validate(&self, context: &mut ValidationContext<'_>) -> Result<ValidationResult> {
        let input = context.input();
        let is_unfinished = command(input).is_none() && self.ask(Request::IsUnfinished, input);
        Ok(if is_unfinished { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

impl Hinter for Assistant {
    type Hint = String;
}

impl Highlighter for Assistant {}

impl Helper for Assistant {}

fn history_path() -> Option<PathBuf> {
    let chosen = env::var_os("FERRITE_HISTORY").map(PathBuf::from);
    chosen.or_else(|| Some(env::home_dir()?.join(".ferrite_history"))).filter(|path| path != "")
}

/// The name and the argument of an input such as `.load a.js`.
fn command(input: &str) -> Option<(&str, &str)> {
    let rest = input.trim().strip_prefix('.').filter(|rest| rest.starts_with(char::is_alphabetic))?;
    Some(rest.split_once(char::is_whitespace).map_or((rest, ""), |(name, argument)| (name, argument.trim())))
}

fn evaluate(mailbox: &Mailbox, input: String) {
    let (sender, done) = mpsc::channel();
    mailbox.send(Request::Evaluate(input, sender));
    done.recv().ok();
}

/// Reads inputs, and has each evaluated, until the user leaves.
pub fn run(mailbox: &Mailbox, engine: &InterruptHandle) -> Result<()> {
    let config = Config::builder().completion_type(CompletionType::List).max_history_size(HISTORY_SIZE)?;
    let mut editor = Editor::<Assistant, FileHistory>::with_config(config.auto_add_history(true).build())?;
    editor.set_helper(Some(Assistant(mailbox.clone())));
    let history = history_path();
    // The REPL is of use without its history.
    history.as_ref().map(|path| editor.load_history(path));
    println!(
        "Ferrite {}. Enter .help for help. Ctrl-C stops running code, and Ctrl-D leaves.",
        env!("CARGO_PKG_VERSION")
    );
    loop {
        match editor.readline("> ") {
            Ok(input) if input.trim().is_empty() => {}
            Ok(input) => {
                history.as_ref().map(|path| editor.append_history(path));
                match command(&input) {
                    None => evaluate(mailbox, input),
                    Some(("exit", _)) => return Ok(()),
                    Some(("help", _)) => println!("{HELP}"),
                    Some(("load", "")) => say("ferrite: .load needs a file's name"),
                    Some(("load", path)) => match fs::read_to_string(path) {
                        Ok(text) => evaluate(mailbox, text),
                        Err(error) => say(format_args!("ferrite: cannot read {path}: {error}")),
                    },
                    Some((name, _)) => say(format_args!("ferrite: there is no command .{name}; try .help")),
                }
            }
            Err(ReadlineError::Interrupted) => engine.interrupt(),
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(error),
        }
    }
}
