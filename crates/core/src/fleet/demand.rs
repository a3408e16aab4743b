use crate::{LimiterCore, Time};

/// The mean spans about this many heartbeats in which something was asked for, so that a member
/// with few requests is not taken for busy at each one and for idle in between.
const BUSY_BEATS_IN_MEAN: f64 = 10.0;
const MOST_BEATS_IN_MEAN: f64 = 100.0;

/// Arrivals are uneven, so a rate that only equals their mean would let the queue grow.
const HEADROOM: f64 = 1.25;

/// A member asks for enough to work off its queue in this time.
const MINUTES_TO_DRAIN: f64 = 0.5;

/// Callers that wait for their turn ask no faster than they are served, which hides their demand.
/// When a queue outlasts this many busy heartbeats, the member asks for twice its rate, then for
/// three times, and so on.
const STANDING_QUEUE_BEATS: u32 = 3;

/// Estimates the rate that a member would use if it could.
#[derive(Debug)]
pub(super) struct Demand {
    mean_rate: f64,
    /// The part of the recent heartbeats that were busy.
    busy_part: f64,
    beats: f64,
    measured_at: Time,
    units_asked: f64,
    /// The busy heartbeats since the queue was last empty.
    queue_beats: u32,
    catch_up_rate: f64,
}

impl Demand {
    /// Until it has been measured, a member is taken to need the rate that it has.
    pub fn new<W>(limiter: &LimiterCore<W>, now: Time) -> Self {
        Self {
            mean_rate: limiter.rate() / HEADROOM,
            busy_part: 1.0,
            beats: 0.0,
            measured_at: now,
            units_asked: limiter.units_asked(),
            queue_beats: 0,
            catch_up_rate: 0.0,
        }
    }

    /// The units per minute that the member needs. Called once for each heartbeat.
    pub fn measure<W>(&mut self, limiter: &LimiterCore<W>, now: Time) -> f64 {
        let asked = limiter.units_asked() - self.units_asked;
        let minutes = now.secs_since(self.measured_at) / 60.0;
        if minutes > 0.0 {
            self.record(asked / minutes);
            self.measured_at = now;
            self.units_asked += asked;
        }
        if limiter.queue_len() == 0 || limiter.paused_until(now).is_some() {
            // A single caller's queue is empty for a moment after each grant, so one such heartbeat
            // only stops the growth.
            let was_standing = self.queue_beats > STANDING_QUEUE_BEATS;
            self.catch_up_rate = if was_standing { limiter.rate() } else { 0.0 };
            self.queue_beats = if was_standing { STANDING_QUEUE_BEATS } else { 0 };
        } else if asked > 0.0 {
            self.queue_beats += 1;
            if self.queue_beats > STANDING_QUEUE_BEATS {
                let factor = 1 + self.queue_beats - STANDING_QUEUE_BEATS;
                self.catch_up_rate = f64::from(factor) * limiter.rate();
            }
        }
        let draining = limiter.queued_units() / MINUTES_TO_DRAIN;
        (self.mean_rate * HEADROOM + draining).max(self.catch_up_rate)
    }

    fn record(&mut self, rate: f64) {
        self.beats += 1.0;
        let span = (BUSY_BEATS_IN_MEAN / self.busy_part).min(MOST_BEATS_IN_MEAN).min(self.beats);
        self.mean_rate += (rate - self.mean_rate) / span;
        self.busy_part += (f64::from(rate > 0.0) - self.busy_part) / BUSY_BEATS_IN_MEAN;
    }
}
