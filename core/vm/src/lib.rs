//! Ferrite's virtual machine: values, objects, the collector, the interpreter and its inline caches.
//! It knows the standard library and the JIT only as traits. This crate is internal to Ferrite.
//!
//! Start with [`Scope`], which explains rooting, then [`Value`], [`Object`] and [`library`].

#![no_std]

extern crate alloc;

mod agent;
mod cache;
mod code;
mod compile;
pub mod convert;
mod coroutine;
pub mod digits;
mod env;
mod error;
mod frame;
mod function;
pub mod global_heap;
mod hash;
mod heap;
mod host;
mod host_object;
mod image;
mod interpreter;
mod iterator;
mod key;
pub mod library;
mod limits;
pub mod names;
mod native_stack;
mod object;
pub mod operators;
mod ordered_map;
mod persistent;
mod power;
mod property;
mod realm;
mod rehearsal;
mod scope;
mod shape;
mod shared_memory;
mod string;
mod symbol;
mod tiering;
mod trace;
mod value;
mod vm;
mod watchpoint;

pub use agent::{Broadcast, Test262Agent};
pub use cache::{Access, Cache, GlobalBinding};
pub use code::{Code, FunctionInfo, Script};
pub use compile::{Origin, Precompiled};
pub use convert::Hint;
pub use coroutine::{Coroutine, CoroutineState};
pub use env::Env;
pub use error::{ErrorKind, Result, Termination, Throw};
pub use frame::Frame;
pub use function::{BoundFunction, Call, Closure, NativeFn, NativeFunction};
pub use heap::{Age, Bytes, CellKind, CollectorStats, Handle, List, RawCell, Rootable, Vector, WeakTable};
pub use host::{ConsoleStream, Host, unanswered};
pub use host_object::{HostFunction, HostSignature, HostTarget};
pub use image::{SharedFile, Unsavable};
pub use interpreter::{Outcome, helpers};
pub use iterator::IteratorRecord;
pub use key::{IntoKey, PropertyKey};
pub use limits::EngineJob;
pub use names::WellKnown;
pub use native_stack::NativeStack;
pub use object::{
    ArrayBuffer, Class, ElementType, ElementsKind, Exotic, IntegrityLevel, Keys, Object, TypedArray, Visit,
};
pub use ordered_map::{MapCursor, OrderedMap};
pub use persistent::Persistent;
pub use property::{Attributes, Descriptor, Property};
pub use realm::{Intrinsic, Realm, RealmShape, RealmSlot};
pub use rehearsal::{Readings, RecordedZone, Recording};
pub use scope::{Exit, Local, Scope};
pub use shape::{Capacity, Shape, SlotLocation};
pub use shared_memory::{SharedMemory, WaitTicket};
pub use string::{Chars, FlatString, JsString, StringBuilder, StringFlags, decode_wtf8};
pub use symbol::{BigInt, Symbol, SymbolKind};
pub use tiering::{Handoff, Jit, Start};
pub use trace::{SourcePlace, StackFrame, StackTrace};
pub use value::{Tag, Unpacked, Value};
pub use vm::{Config, Parts, Root, Vm};
pub use watchpoint::{Binding, BindingState, Watchpoint};

/// Whether this build leaves out shortcuts that only save time.
pub const IS_COMPACT: bool = cfg!(feature = "compact");
