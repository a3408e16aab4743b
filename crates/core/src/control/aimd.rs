use std::time::Duration;

use super::{Controller, Situation};

/// Additive increase, multiplicative decrease: climb in steps, and fall by a factor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aimd {
    /// What a cut multiplies the rate by.
    pub decrease_factor: f64,
    /// The units per minute that one step adds to the whole budget.
    pub increase_step: f64,
    /// The least time between two steps.
    pub increase_interval: Duration,
}

impl Default for Aimd {
    fn default() -> Self {
        Self {
            decrease_factor: 0.7,
            increase_step: 120.0,
            increase_interval: Duration::from_secs(10),
        }
    }
}

impl Controller for Aimd {
    fn cut(&self, situation: &Situation) -> f64 {
        (situation.rate * self.decrease_factor).max(situation.min_rate)
    }

    #[inline(always)]
    fn increase(&self, situation: &Situation) -> Option<f64> {
        if situation.since_increase < self.increase_interval {
            return None;
        }
        let step = if situation.waited { self.increase_step / situation.instances } else { 0.0 };
        Some((situation.rate + step).min(situation.max_rate))
    }
}
