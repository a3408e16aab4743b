//! One limit on a rate, however it counts.

use std::time::Duration;

use quotapace_core::{Counting, Counts, Time};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::bucket::LeakyBucket;
use super::counter::Counter;
use super::dialect::Gauge;
use super::fill::Fill;
use super::fixed::FixedWindow;
use super::model::FixedKind;
use super::sliding::SlidingWindow;
use crate::request::NANOS_PER_SEC;

enum AnyCounter {
    Sliding(SlidingWindow),
    Fixed(FixedWindow),
    Bucket(LeakyBucket),
}

macro_rules! with_counter {
    ($any:expr, $counter:ident => $call:expr) => {
        match $any {
            AnyCounter::Sliding($counter) => $call,
            AnyCounter::Fixed($counter) => $call,
            AnyCounter::Bucket($counter) => $call,
        }
    };
}

/// All but [`has_room`](Self::has_room) speak of the time at which that was last asked.
pub(super) struct Meter {
    counts: Counts,
    window_nanos: u64,
    /// What the headers say that a window holds, whatever the story does.
    nominal_capacity: f64,
    capacity: f64,
    counter: AnyCounter,
    used: f64,
    had_room: bool,
    /// The most that it has held since that was last taken.
    peak: f64,
}

impl Meter {
    pub fn new(
        counting: Counting,
        fixed_kind: FixedKind,
        counts: Counts,
        capacity: f64,
        window_secs: f64,
        phases: &mut ChaCha8Rng,
    ) -> Self {
        let window_nanos = libm::round(window_secs * NANOS_PER_SEC as f64) as u64;
        let counter = match counting {
            Counting::Sliding => AnyCounter::Sliding(SlidingWindow::new(window_nanos)),
            Counting::Bucket => AnyCounter::Bucket(LeakyBucket::new(window_nanos)),
            Counting::Fixed => {
                let phase = phases.random_range(0..window_nanos);
                AnyCounter::Fixed(FixedWindow::new(fixed_kind, window_nanos, phase))
            }
        };
        let nominal_capacity = capacity;
        Self {
            counts,
            window_nanos,
            nominal_capacity,
            capacity,
            counter,
            used: 0.0,
            had_room: true,
            peak: 0.0,
        }
    }

    pub fn resize(&mut self, now: Time, capacity: f64) {
        if let AnyCounter::Bucket(bucket) = &mut self.counter {
            bucket.resize(now, self.capacity, capacity);
        }
        self.capacity = capacity;
    }

    /// Looking changes no later answer, not by a rounding.
    pub fn peek_used(&self, now: Time) -> f64 {
        with_counter!(&self.counter, counter => counter.clone().used(now, self.capacity))
    }

    pub fn fill(&self, now: Time) -> Fill {
        let counting = match self.counter {
            AnyCounter::Sliding(_) => Counting::Sliding,
            AnyCounter::Fixed(_) => Counting::Fixed,
            AnyCounter::Bucket(_) => Counting::Bucket,
        };
        let window = Some((counting, Duration::from_nanos(self.window_nanos)));
        Fill { counts: self.counts, window, capacity: self.capacity, used: self.peek_used(now) }
    }

    pub fn take_peak(&mut self, now: Time) -> Fill {
        let fill = self.fill(now);
        Fill { used: std::mem::replace(&mut self.peak, fill.used), ..fill }
    }

    #[inline(always)]
    pub fn has_room(&mut self, now: Time, cost: u32) -> bool {
        self.used = with_counter!(&mut self.counter, counter => counter.used(now, self.capacity));
        self.had_room = self.used + f64::from(self.price(cost)) <= self.capacity;
        self.had_room
    }

    #[inline(always)]
    pub fn pay(&mut self, cost: u32) {
        let price = self.price(cost);
        self.used = with_counter!(&mut self.counter, counter => counter.add(price, self.capacity));
        if self.used > self.peak {
            self.peak = self.used;
        }
    }

    pub fn lacked_units(&self) -> bool {
        self.counts == Counts::Units && !self.had_room
    }

    /// When a call of `cost` will fit, if it ever does.
    #[inline(always)]
    pub fn room_at(&self, now: Time, cost: u32) -> Option<Time> {
        self.fits_at(now, f64::from(self.price(cost)))
    }

    /// The same as the API tells it: a call that never fits is sent away for a window.
    #[inline(always)]
    pub fn stated_room_at(&self, now: Time, cost: u32) -> Time {
        self.room_at(now, cost).unwrap_or(now.plus_nanos(self.window_nanos))
    }

    /// What headers may say of it, when no call is let in before `shut_until`.
    pub fn gauge(&self, now: Time, shut_until: Time) -> Gauge {
        let remaining = if now < shut_until { 0 } else { (self.capacity - self.used) as u64 };
        let wait = |until: Option<Time>| {
            until.unwrap_or(now.plus_nanos(self.window_nanos)).max(shut_until).nanos_since(now)
        };
        Gauge {
            counts: self.counts,
            limit: self.nominal_capacity as u64,
            window_nanos: self.window_nanos,
            remaining,
            more_in_nanos: wait(self.fits_at(now, remaining as f64 + 1.0)),
            full_in_nanos: wait(self.frees_at(now, self.used)),
            had_room: self.had_room && now >= shut_until,
        }
    }

    #[inline(always)]
    fn price(&self, cost: u32) -> u32 {
        self.counts.price(cost) as u32
    }

    #[inline(always)]
    fn fits_at(&self, now: Time, amount: f64) -> Option<Time> {
        // In this order, a call that takes the whole capacity needs no more freed than is used.
        self.frees_at(now, self.used - (self.capacity - amount))
    }

    #[inline(always)]
    fn frees_at(&self, now: Time, excess: f64) -> Option<Time> {
        if excess <= 0.0 {
            return Some(now);
        }
        with_counter!(&self.counter, counter => counter.frees_at(excess, self.capacity))
    }
}
