//! What the command says on standard error, and the status that it ends with.

use std::fmt::{self, Display};
use std::io::{self, Write};

use ferrite_js::{Engine, Error, Exception, Place, Stats};

#[derive(Clone, Copy)]
pub enum Status {
    Success = 0,
    Uncaught = 1,
    Usage = 2,
    Limit = 3,
}

/// Unlike `eprintln!`, it does not panic when standard error is closed.
pub fn say(text: impl Display) {
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

const BOLD_RED: &str = "1;31";
const DIM: &str = "2";

/// `text` in a style, if standard error is a terminal that wants colour.
fn styled(style: &str, text: impl Display) -> impl Display {
    let has_colour = anstream::AutoStream::choice(&io::stderr()) != anstream::ColorChoice::Never;
    fmt::from_fn(move |f| if has_colour { write!(f, "\x1b[{style}m{text}\x1b[0m") } else { text.fmt(f) })
}

/// What a script supplies is shown as text, so it cannot send commands to the terminal.
fn as_text(text: impl Display) -> String {
    text.to_string()
        .replace(|character: char| character.is_control() && !"\t\n".contains(character), "\u{FFFD}")
}

pub fn warn(message: impl Display) {
    say(format_args!("ferrite: warning: {message}"));
}

pub fn complain(message: impl Display, status: Status) -> Status {
    say(format_args!("ferrite: {message}"));
    status
}

pub fn error(error: &Error) -> Status {
    let Some(exception) = error.exception() else {
        return match error {
            Error::Interrupted => complain("out of time", Status::Limit),
            Error::OutOfMemory | Error::OutOfFuel => complain(error, Status::Limit),
            _ => complain(error, Status::Uncaught),
        };
    };
    say(fmt::from_fn(|f| write_exception(f, exception, !matches!(error, Error::Syntax(_)))));
    if let Error::UnhandledRejection(_) = error {
        complain("a promise was rejected with this, and nothing handled it", Status::Uncaught);
    }
    Status::Uncaught
}

/// As [`error`]. For a lack of memory, it goes on to say where the script was and what held the memory.
pub fn ending(engine: &Engine, error: &Error) -> Status {
    let status = self::error(error);
    if let Some(stop) = engine.last_stop().filter(|_| *error == Error::OutOfMemory) {
        for frame in &stop.frames {
            say(format_args!("    {}", styled(DIM, as_text(format_args!("at {frame}")))));
        }
        stop.memory.iter().for_each(say);
    }
    status
}

fn write_exception(f: &mut fmt::Formatter<'_>, exception: &Exception, shows_frames: bool) -> fmt::Result {
    styled(BOLD_RED, as_text(exception)).fmt(f)?;
    if let Some(place) = &exception.place {
        write_place(f, place)?;
    }
    write_details(f, exception, shows_frames, "")
}

/// Writes the frames, the properties and the causes, each on a new line after `indent`.
fn write_details(
    f: &mut fmt::Formatter<'_>,
    exception: &Exception,
    shows_frames: bool,
    indent: &str,
) -> fmt::Result {
    for frame in exception.frames.iter().filter(|_| shows_frames) {
        write!(f, "\n{indent}    {}", styled(DIM, as_text(format_args!("at {frame}"))))?;
    }
    let indent = format!("{indent}  ");
    let indented = |text: String| text.replace('\n', &format!("\n{indent}"));
    for (name, value) in &exception.properties {
        write!(f, "\n{indent}{}", indented(as_text(format_args!("{name}: {value}"))))?;
    }
    for (label, cause) in &exception.causes {
        let headline = if cause.name.is_empty() { as_text(&cause.message) } else { as_text(cause) };
        write!(f, "\n{indent}{label}: {}", styled(BOLD_RED, indented(headline)))?;
        write_details(f, cause, true, &indent)?;
    }
    Ok(())
}

fn write_place(f: &mut fmt::Formatter<'_>, place: &Place) -> fmt::Result {
    let [before, after] = [&place.text_before, &place.text_after].map(as_text);
    let width = |text| unicode_width::UnicodeWidthStr::width(text);
    let indent: Vec<_> = before.split('\t').map(|text| " ".repeat(width(text))).collect();
    write!(f, "\n{}\n{before}{after}\n{}{}", as_text(place), indent.join("\t"), styled(BOLD_RED, '^'))
}

pub fn stats(stats: &Stats) {
    let counters = [
        ("allocated_bytes", stats.allocated_bytes),
        ("peak_heap_bytes", stats.peak_heap_bytes),
        ("live_bytes", stats.live_bytes),
        ("free_bytes", stats.free_bytes),
        ("collections", stats.collections),
        ("full_collections", stats.full_collections),
        ("longest_pause_us", stats.longest_pause.as_micros() as u64),
        ("lazy_blocks", stats.lazy_blocks),
        ("optimized_functions", stats.optimized_functions),
        ("compiled_regexps", stats.compiled_regexps),
        ("optimized_entries", stats.optimized_entries),
        ("deopts", stats.deopts),
        ("osr_entries", stats.osr_entries),
        ("side_exits", stats.side_exits),
        ("invalidations", stats.invalidations),
        ("code_bytes", stats.code_bytes),
        ("compile_us", stats.compile_time.as_micros() as u64),
        ("longest_compile_us", stats.longest_compile.as_micros() as u64),
    ];
    let members = counters.map(|(name, count)| format!("\"{name}\":{count}"));
    say(format_args!("{{{}}}", members.join(",")));
}
