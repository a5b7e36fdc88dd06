//! What test262's `$262.agent` needs from a host: other engines, on threads of their own.

use alloc::string::String;

use ferrite_js_arena::sync::Arc;

use crate::SharedMemory;

/// What the main agent sends to all the others.
#[derive(Clone)]
pub struct Broadcast {
    pub memory: Arc<dyn SharedMemory>,
    pub number: i64,
    pub is_bigint: bool,
}

/// One engine's link to the other agents of a test. No method blocks, so the engine's limits hold.
/// An error is the message for a `RangeError`.
pub trait Test262Agent: Send {
    /// Runs a script in a new agent.
    fn start(&self, source: String) -> Result<(), String>;

    /// A memory with these bytes and, if it is growable, this maximum length.
    fn allocate(&self, bytes: &[u8], max_byte_length: Option<u32>) -> Result<Arc<dyn SharedMemory>, String>;

    /// Sends to every agent that was started.
    fn broadcast(&self, broadcast: Broadcast);

    /// Whether every agent that still runs has taken what was sent to it.
    fn is_broadcast_received(&self) -> bool;

    fn take_broadcast(&self) -> Option<Broadcast>;

    /// Adds to the one queue of reports that all the agents share.
    fn report(&self, report: String) -> Result<(), String>;

    fn take_report(&self) -> Option<String>;
}
