//! Regular expressions as machine IR.
//!
//! A program is compiled once for each width of input. Its code sees the input as Heap, and a
//! [`Workspace`] as Context, so it knows nothing of the engine. Whatever it cannot do, the
//! program's own matcher does: see [`translate`] for what is declined, and [`Workspace::search`].

mod classes;
mod input;
mod pairs;
mod repeats;
mod search;
mod translate;
mod workspace;

pub use translate::translate;
pub use workspace::Workspace;

/// The size of the input's code units.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Width {
    Latin1,
    Utf16,
}

impl Width {
    /// Whether a surrogate pair is one character to `program`.
    fn joins_surrogates(self, program: ferrite_js_regexp::Program<'_>) -> bool {
        self == Self::Utf16 && program.flags().either_unicode()
    }
}
