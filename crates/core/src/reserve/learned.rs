//! An hour's or a day's quota that no header states, measured by the long wait at its end.
//!
//! Its reserve shrinks with the time that is left, so that normal calls meet the quota again at the
//! very end of each period. That confirms the measurement, or shows that the wait had another cause.

use std::time::Duration;

use crate::{Call, Candidate, Feedback, Outcome, Time};

/// A shorter wait is a matter of pace, where going first is enough.
const LONG_WAIT: Duration = Duration::from_secs(300);
/// Waits are rounded up, so a period may begin this much before one ends.
const ROUNDING: Duration = Duration::from_secs(1);
/// An hour and a day, in nanoseconds.
const PERIODS: [u64; 2] = [3_600_000_000_000, 86_400_000_000_000];
/// Nothing is kept in this last part of a period.
const LAST_PART: f64 = 0.01;

#[derive(Debug, Default)]
pub(super) struct Learned {
    /// When the count began.
    began: Option<Time>,
    /// The units that the API has accepted since.
    used: u64,
    quota: Option<Quota>,
}

#[derive(Clone, Copy, Debug)]
struct Quota {
    units: u64,
    period_nanos: u64,
}

impl Learned {
    pub fn ready_at(&self, call: &Candidate, share: f64) -> Time {
        let Some((quota, began)) = self.quota.zip(self.began) else { return Time::ZERO };
        let unanswered = u64::from(call.cost) * (u64::from(call.in_flight) + 1);
        let left = 1.0 - self.used.saturating_add(unanswered) as f64 / quota.units as f64;
        if left >= share {
            return Time::ZERO;
        }
        let part_gone = (1.0 - left / share).min(1.0 - LAST_PART);
        began.plus_nanos((quota.period_nanos as f64 * part_gone) as u64)
    }

    pub fn read(&mut self, now: Time, call: &Call, answer: &Feedback) {
        let began = self.begin_period(call.sent_at);
        let early = if answer.outcome == Outcome::Accepted { ROUNDING } else { Duration::ZERO };
        if call.sent_at + early < began {
            return;
        }
        match (answer.outcome, answer.retry_after) {
            (Outcome::Accepted, _) => self.used += u64::from(call.cost),
            (Outcome::Throttled, Some(wait))
                if !answer.is_ban && answer.wait_for_room().is_none() =>
            {
                self.measure(began, now + wait, wait);
            }
            _ => {}
        }
    }

    /// Moves on to the period that holds `time`, and gives its start.
    fn begin_period(&mut self, time: Time) -> Time {
        let began = self.began.get_or_insert(time);
        let period = self.quota.map_or(PERIODS[1], |quota| quota.period_nanos);
        let periods = time.nanos_since(*began) / period;
        if periods > 0 {
            *began = began.plus_nanos(periods * period);
            self.quota = self.quota.filter(|quota| self.used <= quota.units);
            self.used = 0;
        }
        *began
    }

    fn measure(&mut self, began: Time, reopens: Time, wait: Duration) {
        let span = reopens.nanos_since(began) as f64;
        let is_due = |quota: Quota| (span / quota.period_nanos as f64 - 1.0).abs() < LAST_PART;
        let confirms = self.quota.is_some_and(|quota| is_due(quota) && self.used >= quota.units);
        if self.used == 0 || wait < LONG_WAIT && !confirms {
            return;
        }
        // The count may have begun in the middle of a period.
        let holds_span = |period: &u64| span < *period as f64 * (1.0 + LAST_PART);
        let period_nanos = PERIODS.into_iter().find(holds_span).unwrap_or(PERIODS[1]);
        *self = Self {
            began: Some(reopens),
            used: 0,
            quota: Some(Quota { units: self.used, period_nanos }),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_that_passes_just_before_the_wait_ends_counts_in_the_new_period() {
        let mut learned = Learned::default();
        let mut read = |millis, answer| {
            let now = Time::ZERO + Duration::from_millis(millis);
            learned.read(now, &Call::unpaced(now, 1), &answer);
        };
        read(0, Feedback::accepted());
        read(1000, Feedback::throttled(Some(Duration::from_secs(2000))));
        read(2_000_500, Feedback::accepted());
        assert_eq!((learned.began, learned.used), (Some(Time::from_secs(2001)), 1));
    }
}
