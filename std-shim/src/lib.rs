//! The Ferrite JavaScript engine, for programs that have an operating system.

mod code_memory;

pub use code_memory::CodeMemory;
