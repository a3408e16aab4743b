//! What a fleet's [`Member`](crate::fleet::Member) reads from its limiter and does to it.

use super::LimiterCore;
use crate::Time;

impl<W> LimiterCore<W> {
    /// All units asked for so far, granted or not, with estimates settled.
    pub(crate) fn units_asked(&self) -> f64 {
        self.units_asked as f64
    }

    pub(crate) fn queued_units(&self) -> f64 {
        self.queue.units() as f64
    }

    /// The whole fleet's rate, if every member had learned what this one has.
    pub(crate) fn fleet_rate(&self) -> f64 {
        self.rate * self.share.divisor
    }

    /// Takes the fraction `share` of the budget, and of `fleet_rate` in place of what it has learned.
    pub(crate) fn take_share(
        &mut self,
        now: Time,
        members: u32,
        share: f64,
        fleet_rate: Option<f64>,
    ) {
        self.live_count = Some(members);
        let divisor = 1.0 / share;
        let fleet_rate = fleet_rate.filter(|rate| rate.is_finite() && self.options.enabled);
        if let Some(fleet_rate) = fleet_rate {
            // The bucket meets only the final rate, or a passing low one would trim it.
            let rate = self.share.clamp(fleet_rate / self.share.divisor);
            self.control.adopt(self.rate, rate);
            self.rate = rate;
        }
        if fleet_rate.is_some() || divisor != self.share.divisor {
            self.divide_budget(now, divisor);
        }
    }
}
