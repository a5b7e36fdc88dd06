//! What an engine asks of its surroundings. By default a script can reach nothing.

use alloc::boxed::Box;
use core::pin::Pin;
use core::task::Waker;

/// What the default methods of [`Host`] give, to say that the host has no answer of its own. For the date
/// and the time zone that is NaN.
pub mod unanswered {
    pub const CLOCK: u64 = u64::MAX;
    pub const SEED: u64 = 0x2545_F491_4F6C_DD1D;
}

/// The services that a host supplies. Implement only those that you want to change: the clocks, the time
/// zone, the locale, randomness and sleeping otherwise stay as the builder had them.
pub trait Host: Send {
    /// Nanoseconds on a clock that never goes back. Deadlines are measured on it.
    fn monotonic_ns(&self) -> u64 {
        unanswered::CLOCK
    }

    /// Milliseconds since 1970 in UTC, for `Date`.
    fn now_ms(&self) -> f64 {
        f64::NAN
    }

    /// How many milliseconds local time is ahead of UTC at the instant `utc_ms`.
    fn time_zone_offset_ms(&self, _utc_ms: f64) -> f64 {
        f64::NAN
    }

    /// The IANA name of the zone whose offsets those are, such as `Europe/Paris`. With none, scripts know
    /// the zone only by its offset.
    #[cfg(feature = "temporal")]
    fn time_zone_name(&self) -> Option<&str> {
        None
    }

    /// The TZif file of the zone with this IANA name, to use in place of the engine's own copy.
    #[cfg(feature = "temporal")]
    fn time_zone_rules(&self, _name: &str) -> Option<alloc::vec::Vec<u8>> {
        None
    }

    /// The default locale, as a language tag such as `de-CH`. With none it is `en-US`. An engine asks once.
    #[cfg(feature = "intl")]
    fn locale(&self) -> Option<&str> {
        None
    }

    /// Unpredictable bits, which seed `Math.random` and the hashes of keys that scripts control.
    fn random_seed(&self) -> u64 {
        unanswered::SEED
    }

    /// Fills `_bytes` from a source that is fit for cryptography, and says whether it did. It is all the randomness
    /// that `crypto` has; without it, what needs some throws.
    fn fill_secure_random(&self, _bytes: &mut [u8]) -> bool {
        false
    }

    /// Whether `Atomics.wait` may hold up the engine's thread. If so, [`Host::wait`] and
    /// [`Host::monotonic_ns`] must work.
    fn can_block(&self) -> bool {
        false
    }

    /// Suspends the engine's thread for at most `timeout_ns`. It returns early if a waker has been
    /// woken since it last returned, and may do so for no reason.
    fn wait(&self, _timeout_ns: u64) {}

    /// What another thread uses to end a [`Host::wait`] on this one.
    fn waker(&self) -> Waker {
        Waker::noop().clone()
    }

    /// A future that is ready after `_duration_ns`, for timers and for the timeout of an asynchronous run.
    /// With none, such a run asks to be polled again at once.
    fn sleep(&self, _duration_ns: u64) -> Option<Pin<Box<dyn Future<Output = ()> + Send>>> {
        None
    }

    /// The other agents of a test262 test.
    #[doc(hidden)]
    fn test262_agent(&self) -> Option<&dyn crate::Test262Agent> {
        None
    }

    /// Shows a piece of what `print` or `console` wrote. A line ends with `\n`.
    fn write_console(&self, _stream: ConsoleStream, _text: &str) {}

    /// Called at the end of each run, for a console that buffers.
    fn flush_console(&self) {}

    /// Shows what was compiled, when that was asked for.
    fn write_dump(&self, _text: core::fmt::Arguments<'_>) {}
}

/// Where console output belongs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ConsoleStream {
    /// `print`, `console.log` and their kin.
    Output,
    /// `console.error` and `console.warn`.
    Error,
}
