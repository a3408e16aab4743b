//! What a fleet's [`Member`](crate::fleet::Member) reads from its limiter and does to it.

use std::time::Duration;

use super::{CountedBy, LimiterCore};
use crate::{Counts, Limit, Rate, Time};

/// How this instance stands under one set limit, in what that limit counts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Standing {
    pub limit: Limit,
    pub allowed: u64,
    pub used: u64,
    /// What the waiting calls need, and the first of them.
    pub queued: u64,
    pub next: u64,
}

/// The rate that an instance's pace keeps to.
pub(crate) struct KeptRate {
    pub fleet_rate: Rate,
    /// What its bucket holds.
    pub tokens: f64,
    pub burst_secs: f64,
}

/// Changes whenever the controller may have learned something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Activity {
    granted: u64,
    in_flight: u32,
    resumes: u32,
}

impl<W> LimiterCore<W> {
    /// Whether it has joined a fleet.
    pub fn is_in_fleet(&self) -> bool {
        self.counted_by == CountedBy::Fleet
    }

    pub(crate) fn activity(&self) -> Activity {
        Activity { granted: self.granted, in_flight: self.in_flight, resumes: self.resumes }
    }

    /// The end of the part of its pause that the API asked for.
    pub(crate) fn asked_until(&self, now: Time) -> Option<Time> {
        self.paused_until(now).map(|end| end.min(self.asked_until))
    }

    /// How often its user has ended a pause.
    pub(crate) fn resumes(&self) -> u32 {
        self.resumes
    }

    pub(crate) fn lesson(&self, now: Time) -> Option<Vec<u8>> {
        self.controller.lesson(now)
    }

    /// Has the controller go on from `lesson`, unless it has calls of its own to go by.
    pub(crate) fn inherit(&mut self, now: Time, lesson: &[u8], age: Duration) {
        if self.granted == 0 {
            self.tell(now, |controller, limiter| controller.inherit(limiter, lesson, age));
        }
    }

    /// Whether the pace holds its calls, and not only limits of the controller's own.
    pub(crate) fn is_paced(&self) -> bool {
        !self.pace.is_lifted()
    }

    /// Its fraction of the budget.
    pub(crate) fn share(&self) -> f64 {
        1.0 / self.pace.instances()
    }

    /// All that was paid to the pace so far, with estimates settled.
    pub(crate) fn paid(&self) -> f64 {
        self.paid as f64
    }

    /// The pace's rate, or the maximum under a controller that has lifted it.
    pub(crate) fn kept_rate(&self, now: Time) -> Option<KeptRate> {
        let (rate, tokens) = match self.pace.is_lifted() {
            true => (self.pace.share_of_max(&self.options)?, 0.0),
            false => (self.pace.rate(), self.pace.bucket.tokens(now)),
        };
        let (fleet_rate, burst_secs) =
            (rate * self.pace.instances(), self.options.burst.as_secs_f64());
        self.options.enabled.then_some(KeptRate { fleet_rate, tokens, burst_secs })
    }

    /// Leaves no more than `secs` of its rate in the bucket, so that less than none is a wait.
    pub(crate) fn start_with_savings(&mut self, now: Time, secs: f64) {
        self.pace.bucket.keep_at_most(now, secs);
        self.arm_grant_timer(now);
    }

    /// All that was asked of the pace so far, granted or not, with estimates settled.
    pub(crate) fn asked(&self) -> f64 {
        self.asked as f64
    }

    /// The whole fleet's rate, if every member had learned what this one has.
    pub(crate) fn fleet_rate(&self) -> Rate {
        self.pace.rate() * self.pace.instances()
    }

    /// Takes the fraction `share` of the pace, and of `fleet_rate` in place of what it has learned.
    /// On joining, it gives up its part of each set limit until it is [allowed](Self::allow) one.
    pub(crate) fn take_share(
        &mut self,
        now: Time,
        members: u32,
        share: f64,
        fleet_rate: Option<Rate>,
    ) {
        self.instance_count = members;
        if !self.is_in_fleet() {
            self.counted_by = CountedBy::Fleet;
            self.set_limits.parts.clear();
            self.divide_limits();
        }
        let instances = 1.0 / share;
        let is_usable = |rate: &Rate| rate.as_per_minute().is_finite() && self.options.enabled;
        let is_new =
            |rate: &Rate| (*rate / self.fleet_rate() - 1.0).abs() > f64::from(f32::EPSILON);
        // The bucket meets only the final rate, or a passing low one would trim it.
        if let Some(fleet_rate) = fleet_rate.filter(is_usable).filter(is_new) {
            let rate = fleet_rate / self.pace.instances();
            let is_free = self.pace.is_lifted() && rate > Rate::default();
            let rate = self.adopt(if is_free { rate } else { self.pace.clamp(rate) });
            self.divide_pace(now, instances, rate);
        } else if instances != self.pace.instances() {
            self.divide_pace(now, instances, self.pace.rate());
        }
    }

    /// What it has in flight, or in the window of `limit` that ends at `at`.
    pub(crate) fn used(&self, limit: Limit, at: Time) -> u64 {
        self.set_limits.used(limit, at, self.in_flight)
    }

    pub(crate) fn standings(&self, now: Time) -> Vec<Standing> {
        let standings = self.set_limits.parts.iter().map(|part| {
            let (limit, counts) = (part.limit, part.limit.counts());
            Standing {
                limit,
                allowed: part.allowed,
                used: self.used(limit, now),
                queued: match counts {
                    Counts::Units => self.queue.units(),
                    _ => self.queue.len().into(),
                },
                next: self.queue.head_cost().map_or(0, |cost| counts.price(cost)),
            }
        });
        standings.collect()
    }

    /// Makes `amount` this instance's part of the set limit that counts as `limit` does.
    pub(crate) fn allow(&mut self, now: Time, limit: Limit, amount: u64) {
        if let Some(part) =
            self.set_limits.parts.iter_mut().find(|part| part.limit.counts_as(limit))
        {
            part.allowed = amount.min(part.ceiling);
            self.look_again(now);
        }
    }
}
