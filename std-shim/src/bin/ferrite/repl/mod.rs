//! The REPL. The line editor has a thread of its own, so that timers fire while the user types.

mod editor;
mod mailbox;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::thread;
use std::time::Duration;

use ferrite_js::{Async, Engine, Error, FileLoader, Function, Result, Source, Value};
use pollster::block_on;

use crate::input::erase_types;
use crate::options::Options;
use crate::report::{self, Status, complain};
use mailbox::{Mailbox, Request};

const NAME: &str = "<repl>";
/// Completion can run getters, which must not hold up typing.
const COMPLETION_TIMEOUT: Duration = Duration::from_millis(500);

/// The ways to read an input, in the order that they are tried.
#[derive(Clone, Copy)]
enum Reading {
    /// So that `{ a: 1 }` is not a block.
    ObjectLiteral,
    Script,
    AwaitExpression,
    /// For declarations with `await`, and for imports.
    Module,
}

impl Reading {
    fn source(self, input: &str) -> Source<'_> {
        match self {
            Self::ObjectLiteral => Source::script(NAME, input).wrapped("(", ")"),
            Self::Script => Source::script(NAME, input),
            Self::AwaitExpression => {
                Source::script(NAME, input.trim_end().trim_end_matches(';')).wrapped("(async () => (", "))()")
            }
            Self::Module => Source::module(NAME, input).interactive(),
        }
    }

    /// Finds the first reading that is valid, or else the fault of the one that got furthest.
    fn of(engine: &mut Engine, input: &str) -> Result<Self> {
        let mut is_valid = |reading: Self| engine.compile(reading.source(input)).map(|_| reading);
        if input.trim_start().starts_with('{') && is_valid(Self::ObjectLiteral).is_ok() {
            return Ok(Self::ObjectLiteral);
        }
        // In a script, `await (x)` would be a call.
        if input.contains("await")
            && let Ok(reading) = is_valid(Self::AwaitExpression)
        {
            let is_declaration = ["function", "async function", "class"]
                .iter()
                .any(|word| input.trim_start().starts_with(word));
            if !is_declaration {
                return Ok(reading);
            }
        }
        is_valid(Self::Script).or_else(|as_script| {
            is_valid(Self::Module).map_err(|as_module| {
                if position(&as_module) > position(&as_script) { as_module } else { as_script }
            })
        })
    }
}

fn position(error: &Error) -> Option<(u32, u32)> {
    error.exception()?.place.as_ref().map(|place| (place.line, place.column))
}

/// Whether more lines could make `input` valid.
fn is_unfinished(engine: &mut Engine, input: &str) -> bool {
    let is_at_end = |error: &Error| {
        let words = ["end of input", "the input ends", "unterminated template", "unterminated comment"];
        error.exception().is_some_and(|error| words.iter().any(|words| error.message.contains(words)))
    };
    Reading::of(engine, input).is_err_and(|as_javascript| {
        is_at_end(&as_javascript) || engine.erase_types(NAME, input).is_err_and(|error| is_at_end(&error))
    })
}

/// The JavaScript to run for `input`, which is read as TypeScript if it is valid only as that.
fn read(engine: &mut Engine, input: &str) -> Result<(Reading, String)> {
    let as_javascript = match Reading::of(engine, input) {
        Ok(reading) => return Ok((reading, input.into())),
        Err(error) => error,
    };
    let erased = erase_types(engine, NAME, input)?.ok_or(as_javascript)?;
    Ok((Reading::of(engine, &erased)?, erased))
}

struct Repl<'a> {
    engine: &'a mut Engine,
    options: &'a Options,
    /// The words of all inputs. No script can list the global `let` and `const`, but they are among these.
    words: BTreeSet<String>,
}

pub fn run(engine: &mut Engine, options: &Options) -> Status {
    let (mailbox, handle) = (Mailbox::default(), engine.interrupt_handle());
    let on_signal = handle.clone();
    if let Err(error) = ctrlc::set_handler(move || on_signal.interrupt()) {
        return complain(format_args!("cannot catch Ctrl-C: {error}"), Status::Usage);
    }
    if let Err(error) =
        FileLoader::new().require(engine, NAME).and_then(|it| engine.set_global("require", it))
    {
        return report::error(&error);
    }
    let sender = mailbox.clone();
    let editor = thread::spawn(move || {
        let ended = editor::run(&sender, &handle);
        sender.send(Request::Exit);
        // A timer's callback may be running for ever.
        handle.interrupt();
        ended
    });
    Repl { engine, options, words: BTreeSet::new() }.serve(&mailbox);
    match editor.join() {
        Ok(Ok(())) => Status::Success,
        Ok(Err(error)) => complain(format_args!("cannot read the terminal: {error}"), Status::Usage),
        Err(panic) => std::panic::resume_unwind(panic),
    }
}

impl Repl<'_> {
    fn serve(&mut self, mailbox: &Mailbox) {
        loop {
            // The editor stops waiting for an answer that is slow, so sending one may fail.
            let _was_awaited = match self.next_request(mailbox) {
                Request::Evaluate(input, done) => {
                    self.evaluate(&input).unwrap_or_else(show_error);
                    done.send(()).is_ok()
                }
                Request::IsUnfinished(input, answer) => {
                    answer.send(is_unfinished(self.engine, &input)).is_ok()
                }
                Request::Complete(path, answer) => {
                    answer.send(self.complete(&path).unwrap_or_default()).is_ok()
                }
                Request::Exit => return,
            };
        }
    }

    /// Runs timers and jobs until the editor wants something.
    fn next_request(&mut self, mailbox: &Mailbox) -> Request {
        self.engine.set_timeout(None);
        self.engine.set_fuel(None);
        loop {
            if let Some(request) = mailbox.take() {
                return request;
            }
            let Ok(arrival) = self.engine.value(Async(mailbox.arrival())) else {
                block_on(mailbox.arrival());
                continue;
            };
            while let Err(error) = block_on(self.engine.resolve::<()>(&arrival)) {
                if error != Error::Interrupted {
                    report::error(&error);
                }
                // A limit has dropped the future of the arrival with all the others.
                if error.exception().is_none() {
                    break;
                }
            }
        }
    }

    fn evaluate(&mut self, input: &str) -> Result<()> {
        self.words.extend(input.split(|it| !editor::is_in_name(it)).map(String::from));
        let engine = &mut *self.engine;
        let (reading, input) = read(engine, input)?;
        engine.set_timeout(self.options.timeout);
        engine.set_fuel(self.options.fuel);
        let source = reading.source(&input).strict(self.options.strict);
        let result: Value = match reading {
            Reading::ObjectLiteral | Reading::Script => engine.eval(source)?,
            Reading::AwaitExpression => block_on(engine.eval_async(source))?,
            Reading::Module => block_on(engine.eval_async(source)).map(|()| Value::UNDEFINED)?,
        };
        let shown = result.inspect(engine)?;
        writeln!(io::stdout(), "{shown}").unwrap_or_else(crate::end_for_lack_of_output);
        engine.set_global("_", result)
    }

    /// The names that can follow `path`, which is empty or is names with a dot after each.
    fn complete(&mut self, path: &str) -> Result<Vec<String>> {
        self.engine.set_timeout(Some(COMPLETION_TIMEOUT));
        let complete: Function = self.engine.eval(Source::script(NAME, include_str!("complete.js")))?;
        complete.call(self.engine, (path, self.words.iter().collect::<Vec<_>>()))
    }
}

fn show_error(error: Error) {
    match error {
        Error::Interrupted => complain("interrupted", Status::Limit),
        other => report::error(&other),
    };
}
