//! When waiting for an API that accepts nothing stops being of use.

use std::time::Duration;

use crate::reason::LONGEST_OUTAGE;
use crate::{Call, Feedback, Outcome, Time};

/// Nothing is known of the API across a longer time in which no call was sent or paused.
const LONGEST_GAP: Duration = Duration::from_secs(5 * 60);

/// An unbroken run of answers that neither accept a call nor say when one will be.
#[derive(Debug, Default)]
pub(super) struct Outage {
    since: Option<Time>,
    /// The last of those answers, or the end of the pause that it began.
    latest: Time,
}

impl Outage {
    #[inline(always)]
    pub fn end(&mut self) {
        self.since = None;
    }

    /// Whether `answer`, after which calls may go at `resumes`, shows that it has lasted too long.
    pub fn is_too_long(
        &mut self,
        now: Time,
        resumes: Time,
        call: &Call,
        answer: &Feedback,
    ) -> bool {
        let names_time =
            answer.retry_after.or(answer.wait_for_room()).is_some_and(|it| !it.is_zero());
        if answer.outcome == Outcome::Accepted || names_time {
            self.end();
            return false;
        }
        if call.sent_at > self.latest + LONGEST_GAP {
            self.end();
        }
        self.latest = resumes;
        now - *self.since.get_or_insert(now) >= LONGEST_OUTAGE
    }
}
