//! What a member passes on of what it has learned. One that has learned nothing says nothing, or it
//! would undo what another has learned.

use crate::limiter::Activity;
use crate::{LimiterCore, Rate, Time};

/// Rates that differ by a smaller part are the same, rounding aside.
const SAME_RATE: f64 = 1e-6;

#[derive(Debug)]
pub(super) struct Learning {
    /// The fleet's rate, as far as the store knows this member's, and as the last heartbeat told it.
    known_rate: Option<Rate>,
    told_rate: Option<Rate>,
    /// How the limiter stood at the last lesson that the store answered, and at the one on its way.
    taught_at: Activity,
    told_at: Option<Activity>,
    /// The heartbeats since it last sent a lesson.
    beats_since: u32,
}

impl Learning {
    pub fn new<W>(limiter: &LimiterCore<W>) -> Self {
        let taught_at = limiter.activity();
        Self { known_rate: None, told_rate: None, taught_at, told_at: None, beats_since: 0 }
    }

    /// The fleet's rate, if that is news. Each heartbeat asks this first.
    pub fn rate<W>(&mut self, limiter: &LimiterCore<W>) -> Option<Rate> {
        (self.told_rate, self.told_at) = (Some(limiter.fleet_rate()), None);
        self.told_rate.filter(|_| self.has_new_rate(limiter))
    }

    /// The controller's lesson, if it may be news and the last is `beats_apart` heartbeats ago.
    pub fn lesson<W>(
        &mut self,
        limiter: &LimiterCore<W>,
        now: Time,
        beats_apart: u32,
    ) -> Option<Vec<u8>> {
        self.beats_since = self.beats_since.saturating_add(1);
        if self.beats_since < beats_apart || limiter.activity() == self.taught_at {
            return None;
        }
        (self.told_at, self.beats_since) = (Some(limiter.activity()), 0);
        limiter.lesson(now)
    }

    pub fn has_new_rate<W>(&self, limiter: &LimiterCore<W>) -> bool {
        self.known_rate.is_none_or(|known| (limiter.fleet_rate() / known - 1.0).abs() > SAME_RATE)
    }

    /// The store has answered the last heartbeat.
    pub fn confirm(&mut self) {
        self.known_rate = self.told_rate;
        self.taught_at = self.told_at.take().unwrap_or(self.taught_at);
    }

    /// The limiter has taken its rate from the fleet.
    pub fn adopt_rate<W>(&mut self, limiter: &LimiterCore<W>) {
        self.known_rate = Some(limiter.fleet_rate());
    }

    /// The store may have lost the rate.
    pub fn forget_rate(&mut self) {
        self.known_rate = None;
    }
}
