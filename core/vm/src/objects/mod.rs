//! Objects of every class, their shapes, and the realms and tables that built-in ones come from.

pub(crate) mod bound_function;
pub(crate) mod coroutine;
pub(crate) mod function;
pub mod internal_slots;
pub(crate) mod iterator;
pub mod library;
pub(crate) mod native_function;
pub(crate) mod object;
pub(crate) mod ordered_map;
pub(crate) mod property;
pub(crate) mod prototypes;
pub(crate) mod realm;
pub(crate) mod shape;
pub(crate) mod watchpoint;
