//! A host's own services over those of its platform. What the host leaves out is still supplied, so
//! capturing the console costs neither the clock nor the timeout.

use alloc::boxed::Box;
use core::pin::Pin;
use core::task::Waker;

use ferrite_js_vm::{Test262Agent, unanswered};

use crate::{ConsoleStream, Host};

/// The platform of [`Engine::builder`](crate::Engine::builder), which has at most a clock for timeouts.
pub(crate) struct BareHost;

impl Host for BareHost {
    #[cfg(feature = "std")]
    fn monotonic_ns(&self) -> u64 {
        static EPOCH: std::sync::LazyLock<std::time::Instant> =
            std::sync::LazyLock::new(std::time::Instant::now);
        EPOCH.elapsed().as_nanos() as u64
    }

    fn now_ms(&self) -> f64 {
        0.0
    }

    fn time_zone_offset_ms(&self, _utc_ms: f64) -> f64 {
        0.0
    }
}

pub(crate) struct LayeredHost {
    pub own: Box<dyn Host>,
    pub platform: Box<dyn Host>,
}

#[deny(clippy::missing_trait_methods)]
impl Host for LayeredHost {
    fn monotonic_ns(&self) -> u64 {
        match self.own.monotonic_ns() {
            unanswered::CLOCK => self.platform.monotonic_ns(),
            now => now,
        }
    }

    fn now_ms(&self) -> f64 {
        let now = self.own.now_ms();
        if now.is_nan() { self.platform.now_ms() } else { now }
    }

    fn time_zone_offset_ms(&self, utc_ms: f64) -> f64 {
        let offset = self.own.time_zone_offset_ms(utc_ms);
        if offset.is_nan() { self.platform.time_zone_offset_ms(utc_ms) } else { offset }
    }

    #[cfg(feature = "temporal")]
    fn time_zone_name(&self) -> Option<&str> {
        // The platform's name is for the platform's offsets, and no others.
        let has_own_zone = || !self.own.time_zone_offset_ms(0.0).is_nan();
        self.own
            .time_zone_name()
            .or_else(|| if has_own_zone() { None } else { self.platform.time_zone_name() })
    }

    #[cfg(feature = "temporal")]
    fn time_zone_rules(&self, name: &str) -> Option<alloc::vec::Vec<u8>> {
        self.own.time_zone_rules(name).or_else(|| self.platform.time_zone_rules(name))
    }

    #[cfg(feature = "intl")]
    fn locale(&self) -> Option<&str> {
        self.own.locale().or_else(|| self.platform.locale())
    }

    fn random_seed(&self) -> u64 {
        match self.own.random_seed() {
            unanswered::SEED => self.platform.random_seed(),
            seed => seed,
        }
    }

    fn fill_secure_random(&self, bytes: &mut [u8]) -> bool {
        self.own.fill_secure_random(bytes) || self.platform.fill_secure_random(bytes)
    }

    fn sleep(&self, duration_ns: u64) -> Option<Pin<Box<dyn Future<Output = ()> + Send>>> {
        // The platform's sleep measures the platform's clock, and no other.
        let has_own_clock = || self.own.monotonic_ns() != unanswered::CLOCK;
        self.own
            .sleep(duration_ns)
            .or_else(|| if has_own_clock() { None } else { self.platform.sleep(duration_ns) })
    }

    // Blocking and output are effects, which only the host itself can grant.

    fn can_block(&self) -> bool {
        self.own.can_block()
    }

    fn wait(&self, timeout_ns: u64) {
        self.own.wait(timeout_ns);
    }

    fn waker(&self) -> Waker {
        self.own.waker()
    }

    fn test262_agent(&self) -> Option<&dyn Test262Agent> {
        self.own.test262_agent()
    }

    fn write_console(&self, stream: ConsoleStream, text: &str) {
        self.own.write_console(stream, text);
    }

    fn flush_console(&self) {
        self.own.flush_console();
    }

    fn write_dump(&self, text: core::fmt::Arguments<'_>) {
        self.own.write_dump(text);
    }
}
