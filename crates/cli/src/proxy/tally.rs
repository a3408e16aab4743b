//! How far each call has come, and the counts of all.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

#[derive(Default)]
pub struct Tally {
    open: AtomicU64,
    in_flight: AtomicU64,
    done: AtomicU64,
    failed: AtomicU64,
    /// The limiters count into this, as a metric.
    pub throttled: Arc<AtomicU64>,
}

#[derive(Clone, Copy)]
pub struct Counts {
    /// Calls that the API answered.
    pub done: u64,
    /// Calls that the proxy answered itself.
    pub failed: u64,
    pub waiting: u64,
    pub in_flight: u64,
    /// Attempts that the API turned away.
    pub throttled: u64,
}

/// One call, from its request's head to its answer's end.
pub struct Progress {
    tally: &'static Tally,
    attempts: AtomicU32,
    is_in_flight: AtomicBool,
    /// Whether more of its body has gone out since anyone last asked.
    has_uploaded: AtomicBool,
    /// Whether its client left in the middle of a streamed body, which is no fault of the API.
    has_broken_off: AtomicBool,
    has_had_last_attempt: AtomicBool,
}

/// An attempt that the API is working on.
pub struct Flight(Arc<Progress>);

impl Tally {
    pub fn begin_call(&'static self) -> Arc<Progress> {
        self.open.fetch_add(1, Relaxed);
        Arc::new(Progress {
            tally: self,
            attempts: 0.into(),
            is_in_flight: false.into(),
            has_uploaded: false.into(),
            has_broken_off: false.into(),
            has_had_last_attempt: false.into(),
        })
    }

    pub fn count_done(&self) {
        self.done.fetch_add(1, Relaxed);
    }

    pub fn count_failed(&self) {
        self.failed.fetch_add(1, Relaxed);
    }

    pub fn counts(&self) -> Counts {
        let in_flight = self.in_flight.load(Relaxed);
        Counts {
            done: self.done.load(Relaxed),
            failed: self.failed.load(Relaxed),
            waiting: self.open.load(Relaxed).saturating_sub(in_flight),
            in_flight,
            throttled: self.throttled.load(Relaxed),
        }
    }
}

impl Progress {
    pub fn take_off(self: Arc<Self>) -> Flight {
        self.attempts.fetch_add(1, Relaxed);
        self.is_in_flight.store(true, Relaxed);
        self.tally.in_flight.fetch_add(1, Relaxed);
        Flight(self)
    }

    pub fn attempts(&self) -> u32 {
        self.attempts.load(Relaxed)
    }

    pub fn is_in_flight(&self) -> bool {
        self.is_in_flight.load(Relaxed)
    }

    pub fn note_upload(&self) {
        self.has_uploaded.store(true, Relaxed);
    }

    pub fn take_upload(&self) -> bool {
        self.has_uploaded.swap(false, Relaxed)
    }

    pub fn note_breaking_off(&self) {
        self.has_broken_off.store(true, Relaxed);
        self.note_last_attempt();
    }

    pub fn has_broken_off(&self) -> bool {
        self.has_broken_off.load(Relaxed)
    }

    pub fn note_last_attempt(&self) {
        self.has_had_last_attempt.store(true, Relaxed);
    }

    pub fn has_had_last_attempt(&self) -> bool {
        self.has_had_last_attempt.load(Relaxed)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.tally.open.fetch_sub(1, Relaxed);
    }
}

impl Drop for Flight {
    fn drop(&mut self) {
        self.0.is_in_flight.store(false, Relaxed);
        self.0.tally.in_flight.fetch_sub(1, Relaxed);
    }
}
