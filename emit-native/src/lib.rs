//! All of an emitter of machine code that does not depend on the processor. It uses only the machine IR's
//! public interface.
//!
//! A function goes through four stages. An [`Architecture`] *selects* instructions and describes them to the
//! register allocator; the allocator runs; the architecture *lowers* each instruction to its [`Assembler`], and
//! leaves blocks, edges and exits to [`Control`]; and the [`NativeEmitter`] places the bytes in its code space,
//! where it later patches them.
//!
//! A native frame is the same on every processor. Compiled code preserves only its pinned registers, and never
//! touches memory below the stack pointer.
//!
//! ```text
//! | return address | caller's Frame | spill slots ... | <- the stack pointer, a multiple of 16
//! ```

#![no_std]
#![deny(missing_docs)]

extern crate alloc;

mod architecture;
mod blinder;
mod code_space;
mod control;
mod emitter;
mod exits;
mod frame;
mod gates;
mod runtime;
mod sections;
pub mod selection;

pub use architecture::{Architecture, Assembler, Job, MoveContext};
pub use blinder::Blinder;
pub use control::{Control, Edge, Input, Layout, Test};
pub use emitter::NativeEmitter;
pub use frame::{LAZY_FRAME_BYTES, MAX_FRAME_BYTES, SLOT_BYTES};
pub use runtime::Runtime;
pub use sections::{Fill, Label, Placement, Position, Reference, Section, Sections};
