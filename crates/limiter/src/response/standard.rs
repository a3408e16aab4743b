//! What the status and the headers say, whoever sent them.

use std::time::Duration;

use super::{Answer, quota, values};
use crate::{Feedback, Outcome};

/// These are more exact than `Retry-After`, so they outrank it.
const WAITS_IN_MILLIS: [&str; 3] = ["retry-after-ms", "x-ms-retry-after-ms", "x-amz-retry-after"];

pub(super) fn read(answer: &Answer) -> Feedback {
    let quota = quota::read(answer);
    // On a success or a redirect, `Retry-After` is about the resource, not the quota.
    let asked = (answer.status.as_u16() >= 400).then(|| asked_wait(answer)).flatten();
    let outcome = match answer.status.as_u16() {
        // Discord: others are crowding one resource, and our quota may be untouched.
        429 if answer.header("x-ratelimit-scope") == Some("shared") => Outcome::Ignored,
        429 => Outcome::Throttled,
        // GitHub.
        403 if asked.is_some() || quota.is_some_and(|quota| quota.is_spent()) => Outcome::Throttled,
        // Anthropic's 529 is a 503 by another number.
        503 | 529 if asked.is_some() => Outcome::Overloaded,
        500.. => Outcome::Ignored,
        _ => Outcome::Accepted,
    };
    let feedback = Feedback { outcome, retry_after: asked, quota }.or_wait_for_room();
    let lone_reset = || (answer.status == 429).then(|| quota::lone_reset(answer)).flatten();
    Feedback { retry_after: feedback.retry_after.or_else(lone_reset), ..feedback }
}

fn asked_wait(answer: &Answer) -> Option<Duration> {
    let in_millis =
        WAITS_IN_MILLIS.into_iter().find_map(|name| values::millis(answer.header(name)?));
    in_millis.or_else(|| values::retry_after(answer.header("retry-after")?, answer))
}
