use crate::{LimiterCore, Time};

/// The weight of the newest heartbeat in the mean.
const NEWEST_WEIGHT: f64 = 0.1;

/// Arrivals are uneven, so a rate that only equals their mean would let the queue grow.
const HEADROOM: f64 = 1.25;

/// Callers that wait for their turn ask no faster than they are served, so a standing queue hides
/// its demand. The rate is multiplied by this until the queue goes.
const CATCH_UP: f64 = 2.0;

/// Estimates the rate that a member would use if it could.
#[derive(Debug)]
pub(super) struct Demand {
    mean_rate: f64,
    measured_at: Time,
    units_asked: f64,
    was_queueing: bool,
}

impl Demand {
    /// Until it has been measured, a member is taken to need the rate that it has.
    pub fn new<W>(limiter: &LimiterCore<W>, now: Time) -> Self {
        Self {
            mean_rate: limiter.rate() / HEADROOM,
            measured_at: now,
            units_asked: limiter.units_asked(),
            was_queueing: false,
        }
    }

    /// The units per minute that the member needs. Called once for each heartbeat.
    pub fn measure<W>(&mut self, limiter: &LimiterCore<W>, now: Time) -> f64 {
        let minutes = now.secs_since(self.measured_at) / 60.0;
        if minutes > 0.0 {
            let newest = (limiter.units_asked() - self.units_asked) / minutes;
            self.mean_rate += NEWEST_WEIGHT * (newest - self.mean_rate);
            self.measured_at = now;
            self.units_asked = limiter.units_asked();
        }
        let queueing = limiter.queue_len() > 0 && limiter.paused_until(now).is_none();
        let standing_queue = queueing && self.was_queueing;
        self.was_queueing = queueing;
        let catching_up = if standing_queue { limiter.rate() * CATCH_UP } else { 0.0 };
        (self.mean_rate * HEADROOM).max(catching_up)
    }
}
