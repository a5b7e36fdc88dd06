//! ECMAScript regular expressions.
//!
//! ```text
//! pattern ──parser──> tree ──analysis, compiler──> bytes ──Program::exec──> captures
//! ```
//!
//! All memory, recursion depth and time are accounted to a [`Job`].
//!
//! ```
//! use ferrite_js_arena::UnlimitedJob;
//! use ferrite_js_regexp::{Flags, Program, Text, compile};
//!
//! let bytes = compile(Text::Latin1(br"(\d+)px"), Flags::IGNORE_CASE, &UnlimitedJob)?;
//! let program = Program::new(&bytes);
//! let mut captures = [0; 4];
//! assert!(program.exec(Text::Latin1(b"top: 12PX"), 0, &mut captures, &UnlimitedJob)?);
//! assert_eq!(captures, [5, 9, 5, 7]);
//! # Ok::<(), ferrite_js_regexp::Error>(())
//! ```

#![no_std]
#![forbid(unsafe_code)]

mod analysis;
mod bytecode;
mod case;
mod char_set;
mod class_set;
mod compiler;
mod error;
mod flags;
pub mod inspect;
mod matcher;
mod parser;
mod program;
#[cfg(feature = "unicode")]
mod properties;
mod search_plan;
mod text;
mod tree;

use ferrite_js_arena::{Job, JobVec};

pub use bytecode::Instruction;
pub use error::{Error, SyntaxError};
pub use flags::Flags;
pub use program::{GroupName, Program, UNSET};
pub use search_plan::Landmark;
pub use text::Text;
pub use tree::UNBOUNDED;

use parser::Purpose;

/// Reports a pattern's early errors, without the cost of building its character sets.
pub fn validate(pattern: Text<'_>, flags: Flags, job: &dyn Job) -> Result<(), Error> {
    parser::parse(pattern, flags, Purpose::Validate, job).map(drop)
}

/// Compiles a pattern to the bytes of a [`Program`]. They hold no address and need no alignment, so
/// they can be copied anywhere.
pub fn compile<'job>(pattern: Text<'_>, flags: Flags, job: &'job dyn Job) -> Result<JobVec<'job, u8>, Error> {
    compiler::compile(&parser::parse(pattern, flags, Purpose::Compile, job)?, job)
}
