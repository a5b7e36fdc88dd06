//! Support for the tests that span Ferrite's crates.

pub mod test262;
