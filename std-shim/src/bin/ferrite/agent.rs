//! The agents of `--test262`: engines with the same options, each on a thread of its own. They end
//! with the process.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak};

use ferrite_js::Source;
use ferrite_js::test262::{Broadcast, SharedMemory, Test262Agent};

use crate::options::Options;
use crate::report::{self, Status, complain};
use crate::shared_block::{SharedBlock, lock};

/// The most agents that one run can start.
const MAX_AGENTS: usize = 64;
/// The most bytes of shared buffers and reports in one run, since no engine's limit covers them.
const MAX_SHARED_BYTES: usize = 64 << 20;
/// What a buffer or a report counts for besides its bytes.
const OVERHEAD_BYTES: usize = 128;

type Inbox = Mutex<Option<Broadcast>>;

/// What all the agents of a run have in common.
#[derive(Default)]
struct Cluster {
    /// One for each agent that was started, which goes when that agent ends.
    inboxes: Vec<Weak<Inbox>>,
    reports: VecDeque<String>,
    shared_bytes: usize,
}

impl Cluster {
    fn admit(&mut self, bytes: usize) -> Result<(), String> {
        let total = self.shared_bytes.saturating_add(bytes).saturating_add(OVERHEAD_BYTES);
        if total > MAX_SHARED_BYTES {
            return Err(format!("agents cannot share more than {MAX_SHARED_BYTES} bytes"));
        }
        self.shared_bytes = total;
        Ok(())
    }

    fn live_inboxes(&self) -> impl Iterator<Item = Arc<Inbox>> {
        self.inboxes.iter().filter_map(Weak::upgrade)
    }
}

pub struct Agent {
    options: Arc<Options>,
    cluster: Arc<Mutex<Cluster>>,
    inbox: Arc<Inbox>,
}

impl Agent {
    /// The agent that runs the test itself.
    pub fn main(options: Arc<Options>) -> Self {
        Self { options, cluster: Arc::default(), inbox: Arc::default() }
    }

    fn run(self, source: &str) -> Status {
        let options = Arc::clone(&self.options);
        match crate::build_engine(&options, crate::memory_size(&options), self) {
            Ok(mut engine) => {
                engine.set_fuel(options.fuel);
                engine.set_fuel_slice(None);
                pollster::block_on(engine.run_async(Source::script("agent", source)))
                    .map_or_else(|error| report::error(&error), |()| Status::Success)
            }
            Err(message) => complain(message, Status::Limit),
        }
    }
}

impl Test262Agent for Agent {
    fn start(&self, source: String) -> Result<(), String> {
        let mut cluster = lock(&self.cluster);
        if cluster.inboxes.len() == MAX_AGENTS {
            return Err(format!("cannot start more than {MAX_AGENTS} agents"));
        }
        let agent = Self { cluster: Arc::clone(&self.cluster), ..Self::main(Arc::clone(&self.options)) };
        cluster.inboxes.push(Arc::downgrade(&agent.inbox));
        let started = crate::engine_thread().spawn(move || agent.run(&source));
        started.map(drop).map_err(|error| format!("cannot start an agent: {error}"))
    }

    fn allocate(&self, bytes: &[u8], max_byte_length: Option<u32>) -> Result<Arc<dyn SharedMemory>, String> {
        lock(&self.cluster).admit(max_byte_length.map_or(bytes.len(), |max| max as usize))?;
        Ok(Arc::new(SharedBlock::new(bytes, max_byte_length)))
    }

    fn broadcast(&self, broadcast: Broadcast) {
        lock(&self.cluster).live_inboxes().for_each(|inbox| *lock(&inbox) = Some(broadcast.clone()));
    }

    fn is_broadcast_received(&self) -> bool {
        lock(&self.cluster).live_inboxes().all(|inbox| lock(&inbox).is_none())
    }

    fn take_broadcast(&self) -> Option<Broadcast> {
        lock(&self.inbox).take()
    }

    fn report(&self, report: String) -> Result<(), String> {
        let mut cluster = lock(&self.cluster);
        cluster.admit(report.len()).map(|()| cluster.reports.push_back(report))
    }

    fn take_report(&self) -> Option<String> {
        lock(&self.cluster).reports.pop_front()
    }
}
