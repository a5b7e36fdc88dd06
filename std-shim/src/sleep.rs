//! A future that is ready after some time, on any executor. One thread in each process wakes them all.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::thread;
use std::time::{Duration, Instant};

use crate::per_process::PerProcess;

static ALARMS: PerProcess<Alarms> = PerProcess::new();

/// When an alarm is due, and a number that tells it from others at that instant.
type AlarmKey = (Instant, usize);

#[derive(Default)]
struct Alarms {
    queue: Mutex<Queue>,
    has_new_first: Condvar,
}

#[derive(Default)]
struct Queue {
    wakers: BTreeMap<AlarmKey, Waker>,
    has_thread: bool,
}

impl Alarms {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns false if there is no thread to ring it.
    fn set(&'static self, key: AlarmKey, waker: Waker) -> bool {
        let mut queue = self.lock();
        queue.has_thread = queue.has_thread
            || thread::Builder::new().name("ferrite-timers".into()).spawn(|| self.ring_forever()).is_ok();
        let replaced = queue.wakers.insert(key, waker);
        if queue.wakers.keys().next() == Some(&key) {
            self.has_new_first.notify_one();
        }
        let has_thread = queue.has_thread;
        // Dropping a waker can drop its task, and so another sleep, which takes the lock.
        drop((queue, replaced));
        has_thread
    }

    fn cancel(&self, key: AlarmKey) {
        let mut queue = self.lock();
        let removed = queue.wakers.remove(&key);
        drop((queue, removed));
    }

    fn ring_forever(&self) {
        loop {
            let mut queue = self.lock();
            let first =
                queue.wakers.keys().next().map(|(due, _)| due.saturating_duration_since(Instant::now()));
            match first {
                None => drop(self.has_new_first.wait(queue)),
                Some(Duration::ZERO) => {
                    let due = queue.wakers.pop_first();
                    drop(queue);
                    due.into_iter().for_each(|(_, waker)| waker.wake());
                }
                Some(wait) => drop(self.has_new_first.wait_timeout(queue, wait)),
            }
        }
    }
}

/// It has no key if it is due later than the clock can count.
pub(crate) struct Sleep(Option<AlarmKey>);

impl Sleep {
    pub fn new(duration: Duration) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        Self(Instant::now().checked_add(duration).map(|due| (due, COUNT.fetch_add(1, Ordering::Relaxed))))
    }
}

impl Future for Sleep {
    type Output = ();

    fn poll(self: Pin<&mut Self>, waiter: &mut Context<'_>) -> Poll<()> {
        match self.0 {
            Some((due, _)) if due <= Instant::now() => return Poll::Ready(()),
            Some(key) if !ALARMS.get().set(key, waiter.waker().clone()) => waiter.waker().wake_by_ref(),
            _ => {}
        }
        Poll::Pending
    }
}

impl Drop for Sleep {
    fn drop(&mut self) {
        self.0.into_iter().for_each(|key| ALARMS.get().cancel(key));
    }
}
