//! What the status and the headers say, whoever sent them.

use std::time::{Duration, SystemTime};

use quotapace_core::{Feedback, Outcome, QuotaHint};

use crate::head::Head;
use crate::{quota, values};

/// Reads a status and headers as [`Provider::Standard`](crate::Provider::Standard) does, for a
/// caller that has no `HeaderMap`. The names must be in lower case. `received` is as in an
/// [`Answer`](crate::Answer::received).
pub fn read_head<'a>(
    status: u16,
    headers: impl IntoIterator<Item = (&'a str, &'a str)>,
    received: Option<SystemTime>,
) -> Feedback {
    read(&Head::new(status, headers, received), None)
}

/// `in_body` is a wait that the body names.
pub(crate) fn read(head: &Head, in_body: Option<Duration>) -> Feedback {
    let mut feedback = Feedback::accepted();
    let in_headers = asked_wait(head);
    let asked = in_headers.filter(|wait| !wait.is_zero()).or(in_body).or(in_headers);
    quota::read(head, asked, &mut feedback);
    let is_spent = feedback.tightest().is_some_and(QuotaHint::is_spent);
    // Here `Retry-After` is about the resource, such as a job that is not done yet.
    if !head.is_refusal() {
        feedback.retry_after = asked.filter(|_| is_spent);
        return feedback;
    }
    feedback.outcome = match head.status {
        // Discord: others are crowding one resource, and our quota may be untouched.
        429 if head.first("x-ratelimit-scope") == Some("shared") => {
            feedback.took_effect = Some(false);
            Outcome::Ignored
        }
        429 => Outcome::Throttled,
        // GitHub.
        403 if is_spent => Outcome::Throttled,
        ..500 if asked.is_some() => Outcome::Throttled,
        ..500 => Outcome::Accepted,
        // Anthropic's 529 is a 503 by another number.
        503 | 529 if asked.is_some() => Outcome::Overloaded,
        503 | 529 => Outcome::Unavailable,
        _ => Outcome::Ignored,
    };
    feedback.is_ban = matches!(head.status, 403 | 418) && asked.is_some();
    let for_room = feedback.wait_for_room();
    let in_right_unit = |wait| match for_room {
        Some(for_room) if values::is_in_millis(wait, for_room) => wait / 1000,
        _ => wait,
    };
    let lone_reset = || (head.status == 429 || is_spent).then(|| quota::lone_reset(head)).flatten();
    feedback.retry_after = asked.map(in_right_unit).or(for_room).or_else(lone_reset);
    feedback
}

/// A wait in milliseconds is more exact than `Retry-After`, so it outranks that. Servers round
/// short waits down, so a zero counts only if there is no other.
#[inline]
pub(crate) fn asked_wait(head: &Head) -> Option<Duration> {
    let in_millis = head.waits_in_millis.into_iter().flatten().filter_map(values::millis);
    let in_any_form = head.retry_after.and_then(|text| values::retry_after(text, &head.clock));
    in_millis.chain(in_any_form).reduce(|first, next| if first.is_zero() { next } else { first })
}
