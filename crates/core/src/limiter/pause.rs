//! How a pause begins, and how it ends early.

use std::time::Duration;

use super::LimiterCore;
use crate::{PauseCause, Time};

/// Instances that were paused together resume over this part of the pause, up to this long.
const STAGGER_PART: f64 = 0.15;
const LONGEST_STAGGER_SECS: f64 = 1.5;

impl<W> LimiterCore<W> {
    /// Ends the pause, and whatever else the API's past answers hold calls back by. The set limits
    /// and the learned rate stay.
    pub fn resume(&mut self, now: Time) {
        self.resumes = self.resumes.wrapping_add(1);
        self.lift_holds(now);
    }

    /// Grants nothing before `end`, or for `MaxPause`, and restarts from an empty bucket. A longer
    /// pause stays.
    pub(crate) fn pause_until(&mut self, now: Time, end: Time, cause: PauseCause) {
        if self.patience.max_pause.is_zero() || !self.options.enabled {
            return;
        }
        let end = end.min(now + self.patience.max_pause);
        if self.paused_until(now).is_none_or(|earlier| earlier < end) {
            (self.pause_cause, self.paused_at) = (cause, now);
        }
        if self.policy.staggers_resumes {
            let spread = (end.secs_since(now) * STAGGER_PART).min(LONGEST_STAGGER_SECS);
            self.pace.bucket.pause_staggered(now, end, self.stagger * spread);
        } else {
            self.pace.bucket.pause(now, end);
        }
        self.steps.hold_growth_until(end);
        self.arm_grant_timer(now);
    }

    /// Brings a running pause under new options, where `MaxPause` was `old_max`.
    pub(super) fn refit_pause(&mut self, now: Time, old_max: Duration) {
        if !self.options.enabled {
            self.lift_holds(now);
        } else if self.patience.max_pause < old_max {
            self.end_pause_by(now, now.max(self.paused_at + self.patience.max_pause));
        }
    }

    pub(crate) fn lift_holds(&mut self, now: Time) {
        self.outage.end();
        self.asked_until = Time::ZERO;
        if let Some(reserve) = &mut self.reserve {
            reserve.forget_quotas();
        }
        self.end_pause_by(now, now);
    }

    fn end_pause_by(&mut self, now: Time, end: Time) {
        self.pace.bucket.end_pause_by(end, self.policy.staggers_resumes);
        self.steps.allow_growth_from(end);
        self.tell(now, |controller, limiter| controller.on_resume(limiter));
        self.arm_grant_timer(now);
    }
}
