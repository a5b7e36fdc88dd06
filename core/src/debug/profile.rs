//! What the profiler gives, and its form as a `.cpuprofile` file.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Write};
use core::time::Duration;

/// Where an engine spent its time: a tree of calls, and the samples that were taken in it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Profile {
    /// The first is the root, and each other follows its parent.
    pub nodes: Vec<ProfileNode>,
    /// In order of time. Each stands for the time until the next.
    pub samples: Vec<Sample>,
    /// When profiling began, on the host's monotonic clock.
    pub start: Duration,
    /// When it ended.
    pub end: Duration,
}

/// A function, as it was called by way of its parent.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ProfileNode {
    /// Empty for top-level code and anonymous functions. `(idle)` is the time between runs or spent waiting, and
    /// `(program)` is work outside any function.
    pub function: String,
    /// The name of its source, or empty for a built-in.
    pub file: String,
    /// Where the function starts, from one; zero for a built-in.
    pub line: u32,
    /// In UTF-16 code units.
    pub column: u32,
    /// An index among the nodes.
    pub parent: Option<usize>,
}

/// What the engine was doing at one time.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Sample {
    /// The index of the innermost call's node.
    pub node: usize,
    /// On the host's monotonic clock.
    pub time: Duration,
}

impl Profile {
    /// The JSON of a `.cpuprofile` file, which Chrome's DevTools, VS Code and speedscope open.
    pub fn json(&self) -> impl fmt::Display {
        fmt::from_fn(|f| self.write_json(f))
    }

    fn write_json(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut children, mut hits) =
            (alloc::vec![Vec::new(); self.nodes.len()], alloc::vec![0u64; self.nodes.len()]);
        for (node, id) in self.nodes.iter().zip(1usize..) {
            node.parent.into_iter().for_each(|parent| children[parent].push(id));
        }
        self.samples.iter().for_each(|sample| hits[sample.node] += 1);
        let nodes = self.nodes.iter().enumerate().map(|(index, node)| {
            let (children, hits) = (list(children[index].iter()), hits[index]);
            let (function, url) = (quoted(&node.function), quoted(&node.file));
            let (id, line, column) = (index + 1, i64::from(node.line) - 1, i64::from(node.column) - 1);
            fmt::from_fn(move |f| {
                write!(f, r#"{{"id":{id},"callFrame":{{"functionName":{function},"scriptId":"0","url":{url},"#)?;
                write!(f, r#""lineNumber":{line},"columnNumber":{column}}},"hitCount":{hits},"children":{children}}}"#)
            })
        });
        let times = self.samples.iter().map(|sample| sample.time.as_micros());
        let (start, end) = (self.start.as_micros(), self.end.as_micros());
        let deltas =
            times.clone().zip([start].into_iter().chain(times)).map(|(time, last)| time.saturating_sub(last));
        let samples = list(self.samples.iter().map(|sample| sample.node + 1));
        write!(f, r#"{{"nodes":{},"startTime":{start},"endTime":{end},"#, list(nodes))?;
        write!(f, r#""samples":{samples},"timeDeltas":{}}}"#, list(deltas))
    }
}

fn list(items: impl Iterator<Item: fmt::Display> + Clone) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        f.write_char('[')?;
        for (index, item) in items.clone().enumerate() {
            write!(f, "{}{item}", if index == 0 { "" } else { "," })?;
        }
        f.write_char(']')
    })
}

fn quoted(text: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        text.chars().try_for_each(|character| match character {
            '"' | '\\' | '\0'..' ' => write!(f, "\\u{:04x}", u32::from(character)),
            _ => f.write_char(character),
        })?;
        f.write_char('"')
    })
}
