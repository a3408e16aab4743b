//! What has been sent, and what is usual.

use super::bounds::Bounds;
use super::history::History;
use super::lesson::taught;
use super::{Amounts, HANDFUL, REQUESTS, TICK, UNITS};
use crate::{Call, Feedback, QuotaHint, Time};

pub(super) struct Traffic {
    pub bounds: Bounds,
    pub history: History,
    /// What a call usually counts for, and how long a success takes.
    pub usual: Amounts,
    pub latency: Option<f64>,
    pub in_flight: Amounts,
    pub last_sent: f64,
    /// The part of what calls reserve that they prove to cost.
    pub settles_to: f64,
    /// Whether interactive calls were about at the last grant or refusal.
    pub is_interactive: bool,
    /// The calls that the usual cost is a mean of.
    averaged: f64,
}

taught!(Traffic {
    history, usual, latency, settles_to, averaged;
    times: last_sent;
    fresh: bounds, in_flight, is_interactive
});

/// A call and its answer.
pub(super) struct Answered<'a> {
    pub now: f64,
    pub sent: f64,
    pub call: &'a Call,
    pub feedback: &'a Feedback,
}

impl Default for Traffic {
    fn default() -> Self {
        Self {
            bounds: Bounds::default(),
            history: History::default(),
            usual: [1.0; 2],
            latency: None,
            in_flight: [0.0; 2],
            last_sent: f64::NEG_INFINITY,
            settles_to: 1.0,
            is_interactive: false,
            averaged: 0.0,
        }
    }
}

impl Traffic {
    #[inline]
    pub fn send(&mut self, now: f64, amounts: Amounts) {
        self.averaged = (self.averaged + 1.0).min(HANDFUL * HANDFUL);
        self.usual[UNITS] += (amounts[UNITS] - self.usual[UNITS]) / self.averaged;
        self.in_flight = [REQUESTS, UNITS].map(|unit| self.in_flight[unit] + amounts[unit]);
        self.history.add(now, amounts);
        self.last_sent = now;
    }

    /// Adds `change` to the cost of `call`, or of the latest call if the caller does not say which.
    pub fn settle(&mut self, call: Option<&Call>, reserved: f64, change: f64) {
        self.settles_to += ((1.0 + change / reserved).min(1.0) - self.settles_to) / HANDFUL;
        self.usual[UNITS] = (self.usual[UNITS] + change / self.averaged.max(1.0)).max(1.0);
        self.in_flight[UNITS] += if call.is_some() { change } else { 0.0 };
        let sent = call.map_or(self.last_sent, |call| call.sent_at.as_secs_f64());
        self.history.amend(sent, [0.0, change]);
    }

    #[inline]
    pub fn accept(&mut self, answer: &Answered) {
        let took = answer.now - answer.sent;
        let latency = self.latency.get_or_insert(took);
        *latency += (took - *latency) / HANDFUL;
    }

    #[inline]
    pub fn end(&mut self, amounts: Amounts) {
        let left = [REQUESTS, UNITS].map(|unit| self.in_flight[unit] - amounts[unit]);
        self.in_flight = if left[REQUESTS] > 0.0 { left } else { [0.0; 2] };
    }

    /// Whether it knows of no other instance, and no interactive call, that may need room.
    #[inline]
    pub fn has_quota_to_itself(&self) -> bool {
        self.bounds.instances == 1.0 && !self.is_interactive
    }

    /// A rate of `unit`, kept within the user's bounds.
    #[inline]
    pub fn within_bounds(&self, rate: f64, unit: usize) -> f64 {
        let bounds = &self.bounds;
        if unit == bounds.unit {
            rate.max(bounds.min).min(bounds.max)
        } else if bounds.min > 0.0 {
            rate.max(bounds.min / self.in_user_units(1.0, unit))
        } else {
            rate
        }
    }

    /// A rate of `unit`, in what the user's rates count.
    pub fn in_user_units(&self, rate: f64, unit: usize) -> f64 {
        rate * (self.usual[self.bounds.unit] / self.usual[unit])
    }
}

impl<'a> Answered<'a> {
    #[inline]
    pub fn new(now: Time, call: &'a Call, feedback: &'a Feedback) -> Self {
        Self { now: now.as_secs_f64(), sent: call.sent_at.as_secs_f64(), call, feedback }
    }

    pub fn amounts(&self) -> Amounts {
        amounts(self.call.cost)
    }

    /// The wait that it names, or zero. A padded reset that is nearly all padding says only "soon".
    pub fn told(&self) -> f64 {
        let wait = self.feedback.retry_after;
        let is_padded = |quota: &QuotaHint| quota.is_reset_padded && quota.wait() == wait;
        let secs = wait.unwrap_or_default().as_secs_f64();
        let is_soon = secs <= 4.0 * TICK && self.feedback.tightest().is_some_and(is_padded);
        if is_soon { secs.min(TICK) } else { secs }
    }
}

#[inline]
pub(super) fn amounts(cost: u32) -> Amounts {
    [1.0, cost.into()]
}
