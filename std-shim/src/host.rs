//! The host that an operating system provides.

use std::cell::{Cell, OnceCell};
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Stdout, Write};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use ferrite_js_core::test262::Test262Agent;
use ferrite_js_core::{ConsoleStream, Host};
use jiff::Timestamp;
use jiff::tz::{TimeZone, TimeZoneDatabase};

use crate::sleep::Sleep;

/// Gives scripts the system's clock, time zone, locale and randomness, and the standard streams for their
/// console.
///
/// Each line is written as soon as it is whole, so none is lost if the process is killed.
pub struct StdHost {
    epoch: Instant,
    time_zone: OnceCell<TimeZone>,
    #[cfg(feature = "intl")]
    locale: OnceCell<Option<String>>,
    /// Whether standard output may hold part of a line of ours.
    is_flush_due: Cell<bool>,
    on_output_error: Box<dyn Fn(io::Error) + Send>,
    can_block: bool,
    agent: Option<Box<dyn Test262Agent>>,
}

struct Unparker(Thread);

impl Wake for Unparker {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// The system's rules are the newer, but it may have few or none. So the program carries a copy of them all.
fn system_time_zone() -> Option<TimeZone> {
    let bundled = || TimeZoneDatabase::bundled().get(std::env::var("TZ").ok()?.trim_start_matches(':')).ok();
    TimeZone::try_system().ok().or_else(bundled)
}

impl Default for StdHost {
    fn default() -> Self {
        Self::new()
    }
}

impl StdHost {
    /// A host that ignores failures to write.
    pub fn new() -> Self {
        Self {
            epoch: Instant::now(),
            time_zone: OnceCell::new(),
            #[cfg(feature = "intl")]
            locale: OnceCell::new(),
            is_flush_due: Cell::new(false),
            on_output_error: Box::new(drop),
            can_block: false,
            agent: None,
        }
    }

    /// Calls `handler` whenever standard output cannot be written, as when its pipe has been closed.
    #[must_use]
    pub fn on_output_error(self, handler: impl Fn(io::Error) + Send + 'static) -> Self {
        Self { on_output_error: Box::new(handler), ..self }
    }

    /// Lets `Atomics.wait` hold up the engine's thread, within the engine's limits. By default it throws, as it does
    /// on a browser's main thread.
    #[must_use]
    pub fn blocking(self, can_block: bool) -> Self {
        Self { can_block, ..self }
    }

    /// The value of `TZ`, if that names no known time zone. Local time is then UTC.
    pub fn unknown_time_zone() -> Option<std::ffi::OsString> {
        std::env::var_os("TZ").filter(|_| system_time_zone().is_none())
    }

    /// Links the engine to the other agents of a test262 test.
    #[doc(hidden)]
    #[must_use]
    pub fn agent(self, agent: impl Test262Agent + 'static) -> Self {
        Self { agent: Some(Box::new(agent)), ..self }
    }

    fn time_zone(&self) -> &TimeZone {
        self.time_zone.get_or_init(|| system_time_zone().unwrap_or(TimeZone::UTC))
    }

    /// The standard library buffers that stream by lines, whatever it is connected to.
    fn write_to_stdout(&self, write: impl FnOnce(&mut Stdout) -> io::Result<()>) {
        self.is_flush_due.set(true);
        write(&mut io::stdout()).unwrap_or_else(&self.on_output_error);
    }
}

impl Host for StdHost {
    fn monotonic_ns(&self) -> u64 {
        self.epoch.elapsed().as_nanos() as u64
    }

    fn now_ms(&self) -> f64 {
        Timestamp::now().as_millisecond() as f64
    }

    fn time_zone_offset_ms(&self, utc_ms: f64) -> f64 {
        // jiff stops at the year 9999. The calendar, and so the rules for summer, repeat every 400 years.
        const CYCLE_MS: i64 = 146_097 * 86_400_000;
        let utc_ms = utc_ms as i64;
        let folded_ms = if utc_ms > 2 * CYCLE_MS { CYCLE_MS + utc_ms % CYCLE_MS } else { utc_ms };
        let instant = Timestamp::from_millisecond(folded_ms).unwrap_or(Timestamp::MIN);
        f64::from(self.time_zone().to_offset(instant).seconds()) * 1000.0
    }

    #[cfg(feature = "temporal")]
    fn time_zone_name(&self) -> Option<&str> {
        self.time_zone().iana_name()
    }

    #[cfg(feature = "temporal")]
    fn time_zone_rules(&self, name: &str) -> Option<Vec<u8>> {
        let directory = std::env::var_os("TZDIR").unwrap_or_else(|| "/usr/share/zoneinfo".into());
        std::fs::read(std::path::Path::new(&directory).join(name)).ok()
    }

    #[cfg(feature = "intl")]
    fn locale(&self) -> Option<&str> {
        self.locale.get_or_init(sys_locale::get_locale).as_deref()
    }

    fn random_seed(&self) -> u64 {
        RandomState::new().hash_one(())
    }

    fn fill_secure_random(&self, bytes: &mut [u8]) -> bool {
        getrandom::fill(bytes).is_ok()
    }

    fn can_block(&self) -> bool {
        self.can_block
    }

    fn wait(&self, timeout_ns: u64) {
        self.flush_console();
        thread::park_timeout(Duration::from_nanos(timeout_ns));
    }

    fn waker(&self) -> Waker {
        Arc::new(Unparker(thread::current())).into()
    }

    fn sleep(&self, duration_ns: u64) -> Option<Pin<Box<dyn Future<Output = ()> + Send>>> {
        Some(Box::pin(Sleep::new(Duration::from_nanos(duration_ns))))
    }

    fn test262_agent(&self) -> Option<&dyn Test262Agent> {
        self.agent.as_deref()
    }

    fn write_console(&self, stream: ConsoleStream, text: &str) {
        if stream == ConsoleStream::Error {
            self.flush_console();
            // There is nowhere left to report a failure.
            let _ = io::stderr().write_all(text.as_bytes());
            return;
        }
        self.write_to_stdout(|stdout| stdout.write_all(text.as_bytes()));
    }

    fn flush_console(&self) {
        if self.is_flush_due.take() {
            io::stdout().flush().unwrap_or_else(&self.on_output_error);
        }
    }

    fn write_dump(&self, text: fmt::Arguments<'_>) {
        self.write_to_stdout(|stdout| stdout.write_fmt(text));
    }
}
