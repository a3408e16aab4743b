//! A refused call under the HTTP clients' own rule.

use std::time::Duration;

use quotapace_core::{Feedback, Time};
use quotapace_http::{Attempts, Ending, Next, Patience};

use super::Lane;
use crate::api::{Answer, Status};
use crate::request::{Due, NANOS_PER_SEC, Request};

/// Every call is idempotent, so a bare 503 is sent again too.
const ATTEMPTS: Attempts = Attempts::new(Attempts::USUAL, true);

impl Lane {
    /// Gives the next attempt if it is due at once, and otherwise schedules it or gives the call up.
    #[inline(never)]
    pub(super) fn resend(
        &mut self,
        now: Time,
        request: Request,
        answer: Answer,
        feedback: &Feedback,
    ) -> Option<Request> {
        self.tally.count_throttle(answer.status);
        let status = if answer.status == Status::Down { 503 } else { 429 };
        let patience = || Patience::of(&self.limiters[request.client()], now);
        let mut attempts = ATTEMPTS.after(request.retries_made.into());
        let Next::Resend(wait) = attempts.next(Ending::Answered(status, feedback), patience) else {
            self.give_up(now, request);
            return None;
        };
        let request = request.again();
        if wait.is_zero() {
            return Some(request);
        }
        self.schedule(now, wait, request);
        None
    }

    /// Has `request` come due after `wait`, which may end within the current second.
    pub(super) fn schedule(&mut self, now: Time, wait: Duration, request: Request) {
        let nanos = (now + wait).nanos_since(self.second_start);
        let due = Due { offset_nanos: (nanos % NANOS_PER_SEC) as u32, request };
        match nanos / NANOS_PER_SEC {
            0 => {
                let is_earlier = |other: &Due| other.offset_nanos <= due.offset_nanos;
                let place = self.handled + self.due[self.handled..].partition_point(is_earlier);
                self.due.insert(place, due);
            }
            secs => self.retries.add_at(secs as usize, due),
        }
    }
}
