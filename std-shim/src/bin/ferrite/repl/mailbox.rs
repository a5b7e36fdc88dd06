//! How the editor's thread asks things of the engine's.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use crate::shared_block::lock;

/// Each has the place for its answer.
pub enum Request {
    Evaluate(String, Sender<()>),
    IsUnfinished(String, Sender<bool>),
    Complete(String, Sender<Vec<String>>),
    Exit,
}

#[derive(Clone, Default)]
pub struct Mailbox(Arc<Mutex<(VecDeque<Request>, Option<Waker>)>>);

impl Mailbox {
    pub fn send(&self, request: Request) {
        let (requests, waker) = &mut *lock(&self.0);
        requests.push_back(request);
        waker.take().inspect(|waker| waker.wake_by_ref());
    }

    pub fn take(&self) -> Option<Request> {
        lock(&self.0).0.pop_front()
    }

    /// Is ready once there is a request. It takes none, so dropping it loses none.
    pub fn arrival(&self) -> impl Future<Output = ()> + Send + use<> {
        let mailbox = self.clone();
        poll_fn(move |waiter| {
            let (requests, waker) = &mut *lock(&mailbox.0);
            *waker = Some(waiter.waker().clone());
            if requests.is_empty() { Poll::Pending } else { Poll::Ready(()) }
        })
    }
}
