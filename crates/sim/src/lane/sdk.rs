//! A refused call under the default rule of OpenAI's and Anthropic's SDKs.

use std::time::Duration;

use quotapace_core::{Feedback, Time};
use rand::RngExt;

use super::Lane;
use crate::api::{Answer, WallClock};
use crate::request::Request;

const RETRIES: u8 = 2;
/// Where the API names no wait. It doubles, and chance takes up to a quarter off.
const FIRST_BACKOFF_NANOS: u64 = 500_000_000;
/// OpenAI's SDK gives a call up if it is told to wait for longer. Anthropic's obeys any wait.
const OPENAI_LONGEST_WAIT: Duration = Duration::from_secs(120);

impl Lane {
    /// An SDK reads the wait, and no other header.
    #[inline(never)]
    pub(super) fn read_as_sdk(&self, now: Time, answer: Answer) -> Box<Feedback> {
        let head = self.api.head(now, answer, &WallClock::SIMULATED);
        let number = |wanted| head.lines().find(|line| line.0 == wanted)?.1.parse::<f64>().ok();
        let secs = number("retry-after-ms").map(|millis| millis / 1e3).or(number("retry-after"));
        Box::new(Feedback::throttled(secs.map(Duration::from_secs_f64)))
    }

    #[inline(never)]
    pub(super) fn retry_as_sdk(
        &mut self,
        now: Time,
        request: Request,
        answer: Answer,
        told: Option<Duration>,
    ) {
        self.tally.count_throttle(answer.status);
        let is_too_long = self.calls_openai && told.is_some_and(|wait| wait > OPENAI_LONGEST_WAIT);
        if request.retries_made == RETRIES || is_too_long {
            return self.give_up(now, request);
        }
        let most = FIRST_BACKOFF_NANOS << request.retries_made;
        let backoff = || Duration::from_nanos(self.retries.jitter.random_range(most / 4 * 3..most));
        let wait = told.unwrap_or_else(backoff);
        self.schedule(now, wait, request.again());
    }
}
