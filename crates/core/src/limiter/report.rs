//! What the limiter does when an answer comes back.

use super::LimiterCore;
use crate::control::Report;
use crate::{Feedback, Reaction, Rule, Time};

/// Learners that were paused together resume over this part of the pause, up to this long.
const STAGGER_PART: f64 = 0.15;
const LONGEST_STAGGER_SECS: f64 = 1.5;

impl<W> LimiterCore<W> {
    /// Learns from the answer to a request of `cost` units that was granted at `sent_at`.
    #[inline(always)]
    pub fn report(&mut self, now: Time, sent_at: Time, cost: u32, feedback: &Feedback) -> Reaction {
        let rate_before = self.rate;
        if !self.limits(cost) {
            return Reaction {
                rule: Rule::Hold,
                rate_before,
                rate_after: rate_before,
                pause: None,
            };
        }
        let decision = self.control.decide(&Report {
            now,
            sent_at,
            cost,
            feedback,
            options: &self.options,
            share: self.share,
            rate: self.rate,
            waited: self.waited,
        });
        if decision.clears_waited {
            self.waited = !self.queue.is_empty();
        }
        // The Learner may change the burst and keep the rate.
        let has_learned = decision.clears_waited && self.control.learner().is_some();
        if decision.rate != self.rate || has_learned {
            self.set_rate(now, decision.rate);
        }
        if let Some(pause) = decision.pause {
            self.pause_until(now, now + pause.applied);
        }
        if decision.withheld > 0.0 {
            self.bucket.take(now, decision.withheld);
            self.arm_grant_timer(now);
        }
        Reaction { rule: decision.rule, rate_before, rate_after: self.rate, pause: decision.pause }
    }

    /// Corrects a grant of `reserved` units that really cost `actual`.
    pub fn settle(&mut self, now: Time, reserved: u32, actual: u32) {
        if self.options.enabled {
            self.units_asked += i64::from(actual) - i64::from(reserved);
            let correction = f64::from(actual) - f64::from(reserved);
            self.bucket.take(now, correction);
            self.control.record(now, correction);
            self.arm_grant_timer(now);
        }
    }

    /// Grants nothing before `end`, and restarts from an empty bucket. A longer pause stays.
    pub fn pause_until(&mut self, now: Time, end: Time) {
        if self.control.learner().is_some() {
            let spread = (end.secs_since(now) * STAGGER_PART).min(LONGEST_STAGGER_SECS);
            self.bucket.pause_staggered(now, end, self.stagger * spread);
        } else {
            self.bucket.pause(now, end);
        }
        self.control.hold_growth_until(end);
        self.arm_grant_timer(now);
    }
}
