//! What a limiter says of itself.

use std::ops::RangeInclusive;

use super::LimiterCore;
use super::notices::Told;
use crate::{Ask, Options, PauseStatus, Rate, Status, Time};

impl<W> LimiterCore<W> {
    /// Its limits, its queue and its pause. The next call is the queue's head, or one of cost 1.
    pub fn status(&self, now: Time) -> Status {
        let head = self.queue.head().unwrap_or(Ask::from(1));
        let next = self.candidate(now, head.cost);
        let limits = self.set_limits.status(&next).chain(self.controller.limits(&self.pace, &next));
        let pause = |end| PauseStatus { left: end - now, cause: self.pause_cause };
        Status {
            now,
            limits: limits.filter(|_| self.options.enabled).collect(),
            queued: self.queue.len(),
            in_flight: self.in_flight,
            pause: self.paused_until(now).filter(|_| self.options.enabled).map(pause),
            last_change: self.untold.or(self.last_change),
            is_at_reserve: self.options.enabled && self.is_held_by_reserve(now, head),
            bound: self.next_bound(now, &mut Told::default()),
            is_closed: self.is_closed(),
        }
    }

    /// The options in force.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// This instance's pace, per minute.
    pub fn rate(&self) -> f64 {
        self.pace.rate().as_per_minute()
    }

    /// The controller's estimate of this instance's part of the quota, per minute, if it has one.
    pub fn estimate(&self) -> Option<f64> {
        self.controller.estimate().map(Rate::as_per_minute)
    }

    /// The lowest and highest pace that this instance's share allows, per minute.
    pub fn rate_bounds(&self) -> RangeInclusive<f64> {
        self.pace.min().as_per_minute()..=self.pace.max().as_per_minute()
    }

    /// The rate at which answers have been arriving, per minute.
    pub fn measured_rate(&self) -> f64 {
        self.steps.measured_rate().as_per_minute()
    }

    /// What the pace's bucket holds; negative for a debt.
    pub fn tokens(&self, now: Time) -> f64 {
        self.pace.bucket.tokens(now)
    }

    /// The most that the pace's bucket holds.
    pub fn capacity(&self) -> f64 {
        self.pace.bucket.capacity()
    }

    /// The number of waiting calls.
    pub fn queue_len(&self) -> u32 {
        self.queue.len()
    }

    /// The number of calls that have been granted and have not ended.
    pub fn in_flight(&self) -> u32 {
        self.in_flight
    }

    /// The end of the current pause.
    pub fn paused_until(&self, now: Time) -> Option<Time> {
        self.pace.bucket.paused_until(now)
    }

    /// Whether a new limiter in its place would let nothing through that this one holds back.
    pub fn is_at_rest(&self, now: Time) -> bool {
        let is_clear = |limit| self.set_limits.used(limit, now, self.in_flight) == 0;
        self.tokens(now) >= self.capacity()
            && self.expected_wait(now, 1).is_zero()
            && self.options.limits.iter().copied().all(is_clear)
    }
}
