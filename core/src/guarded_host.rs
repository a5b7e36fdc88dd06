//! Keeps a panic in a [`Host`]'s method from meeting the engine's frames. Those methods cannot fail, so
//! the engine goes on with a default answer, and the interrupt flag ends the run.

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::pin::Pin;
use core::sync::atomic::{AtomicBool, Ordering};
use core::task::Waker;
use std::sync::{Mutex, PoisonError};

use ferrite_js_vm::{Parts, Test262Agent};

use crate::panic::{Contained, contain};
use crate::{ConsoleStream, Error, Host};

pub(crate) struct HostPanic {
    has_happened: AtomicBool,
    first: Mutex<Option<Error>>,
    interrupt_flag: Arc<AtomicBool>,
}

impl HostPanic {
    /// Puts a guard around the host in `parts`, and gives where that records its panics.
    pub fn guard(parts: Parts) -> (Parts, Arc<Self>) {
        let interrupt_flag = Arc::clone(&parts.interrupt);
        let panic = Arc::new(Self { has_happened: false.into(), first: Mutex::default(), interrupt_flag });
        let host = Box::new(GuardedHost { host: Contained::new(parts.host), panic: Arc::clone(&panic) });
        (Parts { host, ..parts }, panic)
    }

    /// Runs the host's code where no error can be returned. Its panic ends the run at the next check.
    #[inline]
    pub fn contain<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        contain(work).map_err(|error| self.record(error)).ok()
    }

    #[cold]
    fn record(&self, error: Error) {
        self.first.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
        self.signal(true);
    }

    fn signal(&self, has_happened: bool) {
        self.has_happened.store(has_happened, Ordering::Relaxed);
        self.interrupt_flag.store(has_happened, Ordering::Relaxed);
    }

    #[inline]
    pub fn has_happened(&self) -> bool {
        self.has_happened.load(Ordering::Relaxed)
    }

    pub fn take(&self) -> Option<Error> {
        if !self.has_happened() {
            return None;
        }
        self.signal(false);
        self.first.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

struct GuardedHost {
    host: Contained<Box<dyn Host>>,
    panic: Arc<HostPanic>,
}

macro_rules! guarded {
    ($($(#[$gate:meta])? fn $name:ident($($parameter:ident: $type:ty),*) -> $result:ty = $default:expr;)*) => {
        #[deny(clippy::missing_trait_methods)]
        impl Host for GuardedHost {$(
            $(#[$gate])?
            fn $name(&self, $($parameter: $type),*) -> $result {
                self.panic.contain(|| self.host.get().$name($($parameter),*)).unwrap_or_else(|| $default)
            }
        )*}
    };
}

guarded! {
    fn monotonic_ns() -> u64 = 0;
    fn now_ms() -> f64 = 0.0;
    fn time_zone_offset_ms(utc_ms: f64) -> f64 = 0.0;
    #[cfg(feature = "temporal")]
    fn time_zone_name() -> Option<&str> = None;
    #[cfg(feature = "temporal")]
    fn time_zone_rules(name: &str) -> Option<alloc::vec::Vec<u8>> = None;
    #[cfg(feature = "intl")]
    fn locale() -> Option<&str> = None;
    fn random_seed() -> u64 = 0;
    fn fill_secure_random(bytes: &mut [u8]) -> bool = false;
    fn can_block() -> bool = false;
    fn wait(timeout_ns: u64) -> () = {};
    fn waker() -> Waker = Waker::noop().clone();
    fn sleep(duration_ns: u64) -> Option<Pin<Box<dyn Future<Output = ()> + Send>>> = None;
    fn test262_agent() -> Option<&dyn Test262Agent> = None;
    fn write_console(stream: ConsoleStream, text: &str) -> () = {};
    fn flush_console() -> () = {};
    fn write_dump(text: core::fmt::Arguments<'_>) -> () = {};
}
