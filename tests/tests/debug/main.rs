//! Seeing what a script is doing: reports, TypeScript, source maps, the debugger's hooks and the profiler.

mod debugger;
mod profiler;
mod reports;
mod source_maps;
