//! How members that come and go keep to one rate.
//!
//! Shares bound the rate, but a newcomer would bring a full bucket, and goes ahead on credit. So the
//! store keeps one bucket for the fleet, in seconds of its rate. Members draw from it what they
//! spend or hold, and a newcomer starts from what is left, or waits out the debt.

use std::time::Duration;

use super::{BEATS_TO_EXPIRE, Draw, MEMORY, Stage};
use crate::{LimiterCore, Time};

/// A newcomer starts with this part of the savings, and leaves the rest to the next.
const NEWCOMERS_PART: f64 = 0.5;

/// A member's account with the fleet's savings.
#[derive(Debug, Default)]
pub(super) struct Account {
    /// What it has drawn and not spent: its bucket, and its share until the next heartbeat. That is
    /// drawn ahead, since a member that is killed never says what it spent.
    held_secs: f64,
    paid: f64,
    /// A draw that may not have reached the store.
    unconfirmed_secs: f64,
}

impl Account {
    /// Starts `limiter` with what the store drew for it.
    pub fn open<W>(limiter: &mut LimiterCore<W>, now: Time, secs: f64, period: Duration) -> Self {
        // A deeper debt comes of a store whose clock was set back.
        let secs = secs.max(-MEMORY.as_secs_f64());
        limiter.start_with_savings(now, secs);
        let held_secs = (secs + period.as_secs_f64()) * limiter.share();
        Self { held_secs, paid: limiter.paid(), unconfirmed_secs: 0.0 }
    }

    pub fn draw<W>(
        &mut self,
        limiter: &LimiterCore<W>,
        now: Time,
        stage: Stage,
        period: Duration,
    ) -> Option<Draw> {
        let paid = limiter.paid() - std::mem::replace(&mut self.paid, limiter.paid());
        let kept = limiter.kept_rate(now)?;
        let secs_a_unit = 1.0 / kept.fleet_rate.as_per_second();
        let held_secs = match stage {
            Stage::Staying => kept.tokens * secs_a_unit + period.as_secs_f64() * limiter.share(),
            Stage::Joining | Stage::Leaving => 0.0,
        };
        let secs = paid * secs_a_unit + held_secs - self.held_secs + self.unconfirmed_secs;
        (self.held_secs, self.unconfirmed_secs) = (held_secs, secs.max(0.0));
        // However low the rate, the first call in a rested fleet passes at once.
        Some(Draw { secs, most_saved_secs: kept.burst_secs.max(secs_a_unit / NEWCOMERS_PART) })
    }

    /// The last draw was answered, or failed. Draws that pile up in an outage would be a false debt.
    pub fn settle(&mut self) {
        self.unconfirmed_secs = 0.0;
    }
}

/// The fleet's savings, in memory.
#[derive(Debug)]
pub(super) struct Savings {
    /// When they were last empty, or will be again after a debt.
    empty_at_secs: f64,
}

impl Savings {
    pub const FULL: Self = Self { empty_at_secs: f64::NEG_INFINITY };

    /// Makes the draw of one of `members`. Gives the seconds of its rate that a newcomer starts with.
    pub fn draw(
        &mut self,
        now: Time,
        stage: Stage,
        draw: Draw,
        members: u32,
        period: Duration,
    ) -> f64 {
        let (now, period) = (now.as_secs_f64(), period.as_secs_f64());
        let empty_at = self.empty_at_secs.max(now - draw.most_saved_secs);
        let saved = (now - empty_at).min((now - empty_at) * NEWCOMERS_PART);
        // Members that stay pay their debts themselves, and their clocks' drift must not add up.
        let deepest = empty_at.max(now + period * f64::from(BEATS_TO_EXPIRE));
        self.empty_at_secs = match stage {
            Stage::Joining => empty_at + (saved + period) / f64::from(members),
            Stage::Staying => (empty_at + draw.secs).min(deepest),
            Stage::Leaving => empty_at + draw.secs,
        };
        saved
    }
}
