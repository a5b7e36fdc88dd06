//! Ferrite's virtual machine: values, objects, the collector, the interpreter and its inline caches.
//! It knows the standard library and the JIT only as traits. This crate is internal to Ferrite.
//!
//! Its folders are its layers. Each builds on those before it in this list.
//!
//! - `heap`: cells, their layouts, rooting and the collector
//! - `values`: primitives, conversions and operators
//! - `objects`: shapes, properties, functions and realms
//! - `code`: compiled functions, frames, environments and caches
//! - `interpreter`: the meaning of each opcode, and calls
//! - `engine`: the [`Vm`] that holds it all, with its limits and errors
//! - `embedding`: what it has of its host
//!
//! Start with [`Scope`], which explains rooting, then [`Value`], [`Object`] and [`library`].

#![no_std]

extern crate alloc;

mod code;
mod embedding;
mod engine;
mod heap;
mod interpreter;
mod objects;
mod values;

pub use code::cache::{Access, Cache, GlobalBinding};
pub use code::compile::{Origin, OwnedUnit, StaticUnit};
pub use code::env::Env;
pub use code::frame::Frame;
pub use code::text::{line_table, utf16_len};
pub use code::{Code, FunctionInfo, Script, ScriptNote};
pub use embedding::agent::{Broadcast, Test262Agent};
#[cfg(feature = "temporal")]
pub use embedding::ascii_order::AsciiOrder;
pub use embedding::host::{ConsoleStream, Host, unanswered};
pub use embedding::host_object::{HostData, HostFunction, HostSignature, HostTarget, LentBytes};
pub use embedding::image::{FrozenHeap, Saving, SharedFile, Unsavable};
pub use embedding::persistent::Persistent;
pub use embedding::rehearsal::{Readings, RecordedZone, Recording};
pub use embedding::shared_memory::{SharedMemory, WaitTicket};
pub use engine::error::{ErrorKind, Result, Termination, Throw};
pub use engine::limits::EngineJob;
pub use engine::native_stack::NativeStack;
pub use engine::tiering::{Handoff, Jit, SharedCode, Start};
pub use engine::trace::{SourcePlace, StackFrame, StackTrace};
pub use engine::yielding::Yielder;
pub use engine::{Config, Parts, Root, Vm};
#[cfg(feature = "debug")]
pub use engine::{debug, sampling};
pub use heap::global_heap;
pub use heap::scope::{Exit, Local, Scope};
pub use heap::{
    Age, Bytes, CellKind, CollectorStats, Handle, List, MemoryUse, RawCell, Rootable, Vector, WeakTable,
};
pub use interpreter::{Continuation, Outcome, helpers};
pub use objects::bound_function::BoundFunction;
pub use objects::coroutine::{Coroutine, CoroutineState};
pub use objects::function::Closure;
pub use objects::internal_slots::{self, IterationKind};
pub use objects::iterator::IteratorRecord;
pub use objects::library;
pub use objects::native_function::{Call, NativeFn, NativeFunction};
pub use objects::object::{
    ArrayBuffer, Class, ElementType, ElementsKind, Exotic, IntegrityLevel, Keys, NO_ELEMENTS, Object,
    TypedArray, Visit,
};
pub use objects::ordered_map::{MapCursor, OrderedMap, probing};
pub use objects::property::{Attributes, Descriptor, Property};
pub use objects::realm::{Intrinsic, Realm, RealmShape, RealmSlot};
pub use objects::shape::{Capacity, FieldType, Shape, SlotLocation};
pub use objects::watchpoint::{Binding, BindingState, Watchpoint};
pub use values::convert::Hint;
pub use values::key::{IntoKey, PropertyKey};
pub use values::names::WellKnown;
pub use values::string::{Chars, FlatString, JsString, Room, StringBuilder, StringFlags, decode_wtf8};
pub use values::symbol::{BigInt, Symbol, SymbolKind};
pub use values::value::{Tag, Unpacked, Value};
pub use values::{convert, digits, names, operators};

/// Whether this build leaves out shortcuts that only save time.
pub const IS_COMPACT: bool = cfg!(feature = "compact");

/// Whether this build has the parser and the compiler. Without them it runs only precompiled scripts.
pub const HAS_COMPILER: bool = cfg!(feature = "compiler") || !cfg!(feature = "precompiled");

/// Whether a JIT can be registered. If not, nothing is counted or kept for one.
pub const HAS_JIT: bool = cfg!(feature = "jit") || !IS_COMPACT;
