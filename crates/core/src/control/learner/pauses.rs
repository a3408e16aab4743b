//! How much of a wait is waited out.

use super::lesson::taught;
use std::time::Duration;

use super::LONG_WAIT;
use super::traffic::Answered;
use crate::Pause;

/// A longer wait is often a mistake or soon lifted, so it is retested unless something backs it up.
const LONGEST_TRUSTED: Duration = Duration::from_secs(15 * 60);
/// No quota is longer than a day, so a wait beyond that is junk.
pub(super) const LONGEST_PAUSE: Duration = Duration::from_secs(24 * 3600);

#[derive(Default)]
pub(super) struct Pauses {
    /// The seconds to the latest retest, and when they began. Zero once a call has passed.
    interval: f64,
    since: f64,
}

taught!(Pauses { interval; times: since });

impl Pauses {
    #[inline]
    pub fn accept(&mut self, answer: &Answered) {
        if answer.sent > self.since {
            self.interval = 0.0;
        }
    }

    /// The pause of `secs` that a refusal calls for, or the part of it up to the next retest.
    pub fn after(&mut self, refusal: &Answered, mut secs: f64) -> Option<Pause> {
        let (feedback, asked) =
            (refusal.feedback, refusal.feedback.retry_after.unwrap_or_default());
        let is_backed =
            feedback.quotas().any(|quota| quota.wait().is_some_and(|wait| wait >= asked / 2));
        if asked > LONGEST_TRUSTED && !is_backed && !feedback.is_ban {
            if refusal.sent > self.since || self.interval == 0.0 {
                (self.interval, self.since) = ((2.0 * self.interval).max(LONG_WAIT), refusal.now);
            }
            secs = secs.min(self.since + self.interval - refusal.now).max(0.0);
        }
        let wait = Duration::try_from_secs_f64(secs).unwrap_or(Duration::MAX);
        Some(Pause { asked, ..in_full(wait) }).filter(|pause| !pause.applied.is_zero())
    }
}

pub(super) fn in_full(asked: Duration) -> Pause {
    Pause { asked, applied: asked.min(LONGEST_PAUSE) }
}
