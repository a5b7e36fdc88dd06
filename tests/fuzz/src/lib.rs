//! The properties that the fuzz targets check. `cargo test` checks the same ones on seeded input.

#[path = "../../tests/properties/targets.rs"]
mod targets;

pub use targets::{json, regexp, source};
