//! tokio's clock as the core's time.

use std::sync::{Once, OnceLock};
use std::time::Duration;

use quotapace_core::Time;
use tokio::time::Instant;

/// How long a stopwatch stands in for tokio's clock. Its drift in that time is nanoseconds.
const STOPWATCH_SPAN: Duration = Duration::from_millis(1);

static COUNTER: OnceLock<quanta::Clock> = OnceLock::new();

pub(crate) struct Clock {
    /// When the time was [`Time::ZERO`].
    pub origin: Instant,
    /// A stopwatch may run a little ahead, but the core's time must not go back.
    latest: Time,
    stopwatch: Option<Stopwatch>,
}

/// The processor's own counter, which is several times cheaper to read than the system's clock.
struct Stopwatch {
    counter: &'static quanta::Clock,
    ticks: u64,
    started: Time,
}

impl Clock {
    pub fn starting_now() -> Self {
        Self { origin: Instant::now(), latest: Time::ZERO, stopwatch: None }
    }

    #[inline]
    pub fn now(&mut self) -> Time {
        let now = self.stopwatch.as_ref().and_then(Stopwatch::read).unwrap_or_else(|| {
            self.stopwatch = None;
            self.read()
        });
        self.latest = self.latest.max(now);
        self.latest
    }

    /// Makes the next millisecond's readings cheap, unless tokio's clock is paused.
    pub fn expect_many_readings(&mut self) {
        if self.stopwatch.is_some() {
            return;
        }
        let started = self.read();
        // A paused clock has not moved since the last reading.
        if started > self.latest {
            self.stopwatch =
                counter().map(|counter| Stopwatch { counter, ticks: counter.raw(), started });
        }
    }

    fn read(&self) -> Time {
        Time::ZERO + self.origin.elapsed()
    }
}

impl Stopwatch {
    #[inline]
    fn read(&self) -> Option<Time> {
        // Another processor's counter may be behind.
        let ticks = Some(self.counter.raw()).filter(|&ticks| ticks > self.ticks)?;
        let nanos = self.counter.delta_as_nanos(self.ticks, ticks);
        (u128::from(nanos) < STOPWATCH_SPAN.as_nanos()).then(|| self.started.plus_nanos(nanos))
    }
}

/// Calibrating takes up to 200 ms, so it happens on a thread of its own, and only once it is needed.
fn counter() -> Option<&'static quanta::Clock> {
    static CALIBRATE: Once = Once::new();
    CALIBRATE.call_once(|| {
        // Without the thread there is no stopwatch, which only costs speed.
        let _ = std::thread::Builder::new().spawn(|| COUNTER.get_or_init(quanta::Clock::new));
    });
    COUNTER.get()
}
