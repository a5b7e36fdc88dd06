//! The standard library: a module for each global, described by static tables.

#![no_std]
#![deny(unsafe_code)]

extern crate alloc;

mod array;
#[cfg(feature = "typed-arrays")]
mod array_buffer;
mod async_generator;
mod async_iterator;
#[cfg(feature = "atomics")]
mod atomics;
#[cfg(feature = "bigint")]
mod bigint;
#[cfg(feature = "typed-arrays")]
mod binary;
mod boolean;
mod collection;
mod console;
#[cfg(feature = "typed-arrays")]
mod data_view;
#[cfg(feature = "date")]
mod date;
mod disposal;
mod error;
mod function;
mod generator;
mod global;
mod iterator;
mod json;
mod library_scope;
mod locale;
mod math;
mod module;
mod number;
mod object;
mod promise;
#[cfg(feature = "reflection")]
mod proxy;
#[cfg(feature = "reflection")]
mod reflect;
#[cfg(feature = "regexp")]
mod regexp;
#[cfg(feature = "source-maps")]
mod source_map;
mod standard_library;
mod string;
mod symbol;
mod test262;
pub mod timers;
#[cfg(feature = "typed-arrays")]
mod typed_array;
pub mod typescript;
#[cfg(feature = "extras")]
mod uri;

#[cfg(feature = "atomics")]
pub use atomics::{next_waiter_ns, pay_for_slice};
#[cfg(feature = "typed-arrays")]
pub use binary::{buffer_of, bytes_of, new_uint8_array, uint8_array_over, window_of};
pub use collection::{collection_entries, new_map};
pub use console::install_console;
pub use error::stack::{shown_frame, supply_trace, trace_of};
#[cfg(feature = "commonjs")]
pub use module::commonjs::runtime as common_js_runtime;
pub use module::{Module, Pausing, without_byte_order_mark};
pub use promise::{
    JobOutcome, Promise, discard_jobs, is_idle, next_job_owner, owner, resume_job, run_next_job,
    take_rejections,
};
#[cfg(feature = "source-maps")]
pub use source_map::{SOURCE_MAP_SHARE, read_comments, source_map_text, source_map_url};
pub use standard_library::StandardLibrary;
pub use test262::install_test262;

/// What `ferrite-js-web` builds on.
#[cfg(feature = "web")]
pub mod for_web {
    pub use crate::console::write_line;
    pub use crate::promise::{enqueue_job, then};
    pub use crate::proxy::target as proxy_target;
}

/// The features of this build. Each changes the library's tables, and so the meaning of a heap.
pub const FEATURES: &str = env!("FERRITE_FEATURES");
