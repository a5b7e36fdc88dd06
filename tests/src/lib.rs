//! Support for the tests that span Ferrite's crates.

mod backend;
pub mod differential;
pub mod test262;

pub use backend::Backend;

/// The README's program is compiled and run as a test.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

/// So are those of the emitters' page.
#[cfg(doctest)]
#[doc = include_str!("../../docs/emitters.md")]
struct Emitters;

/// And so is the code in the guides.
#[cfg(doctest)]
#[doc = include_str!("../../docs/embedding.md")]
#[doc = include_str!("../../docs/debugging.md")]
#[doc = include_str!("../../docs/images.md")]
#[doc = include_str!("../../docs/precompiled.md")]
#[doc = include_str!("../../docs/web.md")]
struct Guides;
