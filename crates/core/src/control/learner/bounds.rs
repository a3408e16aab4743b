//! What the user has set of the Learner's pace.

use super::{REQUESTS, UNITS};
use crate::{Context, Counts, Rate};

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    /// What the rates count.
    pub unit: usize,
    pub initial: Option<f64>,
    pub min: f64,
    pub max: f64,
    pub burst_secs: f64,
    pub max_pause_secs: f64,
    /// The whole budget over this instance's share.
    pub instances: f64,
    pub instance_count: f64,
}

impl Default for Bounds {
    fn default() -> Self {
        Self {
            unit: UNITS,
            initial: None,
            min: 0.0,
            max: f64::INFINITY,
            burst_secs: f64::INFINITY,
            max_pause_secs: f64::INFINITY,
            instances: 1.0,
            instance_count: 1.0,
        }
    }
}

impl Bounds {
    /// This instance's share, as a multiple of an equal one.
    pub fn share_of_equal(&self) -> f64 {
        self.instance_count / self.instances
    }

    pub fn of(limiter: &Context) -> Self {
        // The options of a limiter that is turned off are unchecked.
        if !limiter.options.enabled {
            return Self::default();
        }
        let (pace, set) = (&*limiter.pace, limiter.options);
        let share = |rate| pace.share_of(rate).as_per_second();
        Self {
            unit: if pace.counts() == Counts::Units { UNITS } else { REQUESTS },
            initial: set.initial_units_per_minute().map(share),
            min: set.min_units_per_minute().map_or(0.0, share),
            max: pace.share_of_max(set).map_or(f64::INFINITY, Rate::as_per_second),
            burst_secs: limiter.options.burst.as_secs_f64(),
            max_pause_secs: limiter
                .options
                .max_pause()
                .map_or(f64::INFINITY, |most| most.as_secs_f64()),
            instances: pace.instances(),
            instance_count: limiter.instance_count.into(),
        }
    }
}
