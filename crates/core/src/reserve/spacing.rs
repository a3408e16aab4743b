//! Spreads a batch over each short window while interactive calls are about.
//!
//! Going first is no help to a call that finds the whole window spent in its first seconds.

use std::time::Duration;

use crate::set_limits::Part;
use crate::{Counts, Feedback, QuotaHint, QuotaName, Reset, Time};

/// For how long after an interactive call more of them are expected.
const MEMORY: Duration = Duration::from_secs(600);
/// A longer window is not worth spreading a batch over. That is what a reserve is for.
const LONGEST_WINDOW: Duration = Duration::from_secs(120);
/// The unused time that it saves up, so that late timers and answers cost nothing.
const SLACK_NANOS: u64 = 500_000_000;

#[derive(Debug, Default)]
pub(crate) struct Spacing {
    ends: Time,
    /// When the calls so far are paid for.
    due: Time,
    /// By the quotas of the latest answer.
    stated: Pitch,
    /// The longest short reset so far, which stands in for a window that is not stated.
    longest_reset: Duration,
}

/// The seconds of its window that the tightest quota gives to a call, and to a unit.
#[derive(Clone, Copy, Debug, Default)]
struct Pitch {
    call: f64,
    unit: f64,
}

impl Pitch {
    fn with(mut self, (counts, amount, window): (Counts, f64, Duration)) -> Self {
        let secs = if counts == Counts::Units { &mut self.unit } else { &mut self.call };
        if window <= LONGEST_WINDOW && amount >= 1.0 {
            *secs = secs.max(window.as_secs_f64() / amount);
        }
        self
    }

    fn nanos(self, cost: u32) -> u64 {
        let call = if cost == 0 { 0.0 } else { self.call };
        (call.max(self.unit * f64::from(cost)) * 1e9) as u64
    }
}

impl Spacing {
    pub fn expect_more(&mut self, now: Time) {
        self.ends = now + MEMORY;
    }

    pub fn expects_more(&self, now: Time) -> bool {
        now < self.ends
    }

    pub fn ready_at(&self) -> Time {
        self.due.min(self.ends)
    }

    /// Pays for a call that now costs `new`, and has paid for `old`.
    pub fn pay(&mut self, now: Time, set: &[Part], old: u32, new: u32) {
        let quota =
            |part: &Part| Some((part.limit.counts(), part.allowed as f64, part.limit.window()?));
        let pitch = set.iter().filter_map(quota).fold(self.stated, Pitch::with);
        let from = self.due.as_nanos().max(now.as_nanos().saturating_sub(SLACK_NANOS));
        let due = from.saturating_add(pitch.nanos(new)).saturating_sub(pitch.nanos(old));
        self.due = Time::from_nanos(due).min(now + LONGEST_WINDOW);
    }

    /// Takes one `instances`th of each quota that `answer` states. A bucket refills evenly anyway.
    pub fn read(
        &mut self,
        answer: &Feedback,
        instances: f64,
        counts_of: impl Fn(QuotaName) -> Option<Counts>,
    ) {
        let quota = |hint: &QuotaHint| {
            let Reset::MoreRoomIn(reset) = hint.reset? else { return None };
            if reset <= LONGEST_WINDOW {
                self.longest_reset = self.longest_reset.max(reset);
            }
            let window = hint.window.unwrap_or(self.longest_reset.max(reset));
            let counts = hint.counts.or_else(|| counts_of(hint.name)).unwrap_or(Counts::Requests);
            Some((counts, hint.limit? / instances, window)).filter(|_| counts != Counts::InFlight)
        };
        self.stated = answer.quotas().filter_map(quota).fold(Pitch::default(), Pitch::with);
    }
}
