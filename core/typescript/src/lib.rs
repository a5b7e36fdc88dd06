//! Turns TypeScript into JavaScript by writing spaces over its types. This crate is internal to Ferrite.
//!
//! Every byte offset, line and column stays as it was, so no source map is needed. Syntax that would need code to be
//! generated, such as an `enum`, is refused.
//!
//! The grammar here is only as exact as finding the types needs, and builds no tree. What it lets through is checked
//! by the JavaScript parser afterwards.

#![no_std]
#![forbid(unsafe_code)]

mod blanks;
mod classes;
mod declarations;
mod eraser;
mod expressions;
mod functions;
mod statements;
mod types;

use ferrite_js_arena::{Job, JobVec};
pub use ferrite_js_syntax::Error;
use ferrite_js_syntax::{MAX_SOURCE_LEN, SyntaxError};

use crate::eraser::Eraser;

/// Gives `source`, which is WTF-8, without its types.
pub fn erase<'job>(source: &[u8], job: &'job dyn Job) -> Result<JobVec<'job, u8>, Error> {
    if source.len() > MAX_SOURCE_LEN {
        return Err(Error::Syntax(SyntaxError::new(0, "the source is larger than 1 GiB", &[])));
    }
    let mut eraser = Eraser::new(source, job)?;
    eraser.program().map_err(|failure| failure.explain(source))?;
    let mut text = JobVec::new(job.allocator());
    text.extend_from_slice(source)?;
    eraser.blanks.apply(&mut text);
    Ok(text)
}
