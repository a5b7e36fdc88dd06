//! What an engine has of its host: services, functions, handles, shared memory and images.

pub(crate) mod agent;
#[cfg(feature = "temporal")]
pub(crate) mod ascii_order;
mod copied;
pub(crate) mod host;
pub(crate) mod host_object;
pub(crate) mod image;
#[cfg(feature = "temporal")]
pub(crate) mod library_cache;
pub(crate) mod persistent;
pub(crate) mod rehearsal;
pub(crate) mod shared_memory;

/// The part of an engine that refers to things outside it.
#[derive(Default)]
pub(crate) struct Embedding {
    pub persistents: persistent::Persistents,
    pub host_parts: host_object::HostParts,
    pub shared_memories: shared_memory::SharedMemories,
    /// The source and bytecode of the image that it started from.
    pub shared_file: Option<crate::SharedFile>,
    #[cfg(feature = "temporal")]
    pub library_caches: library_cache::LibraryCaches,
    #[cfg(feature = "temporal")]
    pub default_ascii_order: core::cell::OnceCell<alloc::boxed::Box<ascii_order::AsciiOrder>>,
    pub rehearsal: rehearsal::Rehearsal,
}
