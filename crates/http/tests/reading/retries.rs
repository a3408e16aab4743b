//! Which calls are sent again, and when.

use std::time::Duration;

use quotapace::Feedback;
use quotapace::Provider::{Anthropic, GitHub, Graph, Standard};
use quotapace_http::{Attempts, Ending, Next, Patience};

use crate::support::{read, secs};

/// The waits between a call's attempts if each ends alike, and how the call ends.
fn waits(mut attempts: Attempts, ending: Ending, limiter: Patience) -> (Vec<Duration>, Next) {
    let mut waits = Vec::new();
    loop {
        match attempts.next(ending, || limiter) {
            Next::Resend(wait) => waits.push(wait),
            end => return (waits, end),
        }
    }
}

/// For a GET and for a POST.
fn attempts(ending: Ending) -> [usize; 2] {
    let call = |is_idempotent| Attempts::new(Attempts::USUAL, is_idempotent);
    [true, false].map(|it| waits(call(it), ending, Patience::default()).0.len() + 1)
}

#[test]
#[rustfmt::skip]
fn only_what_can_pass_and_cannot_have_taken_effect_is_sent_again() {
    for (provider, status, headers, body, expected) in [
        (Standard, 200, "", "", [1, 1]),
        (Standard, 400, "", "", [1, 1]),
        (Standard, 429, "", "", [24, 24]),
        (Standard, 429, "x-ratelimit-scope: shared", "", [24, 24]),
        (Standard, 429, "", r#"{"error":{"code":"lock_timeout"}}"#, [24, 24]),
        (Standard, 429, "", r#"{"error":{"code":"insufficient_quota"}}"#, [1, 1]),
        (Standard, 503, "Retry-After: 1", "", [24, 24]),
        (Standard, 503, "", "", [24, 1]),
        (Standard, 500, "", "", [3, 1]),
        (Standard, 504, "Retry-After: 1", "", [3, 1]),
        (Standard, 501, "", "", [1, 1]),
        (Anthropic, 529, "", r#"{"error":{"type":"overloaded_error"}}"#, [24, 24]),
        (Graph, 200, "", r#"{"responses":[{"status":201},{"status":429}]}"#, [1, 1]),
        (GitHub, 200, "", r#"{"data":null,"errors":[{"type":"RATE_LIMITED"}]}"#, [24, 24]),
        (GitHub, 200, "", r#"{"data":{"a":1},"errors":[{"type":"RATE_LIMITED"}]}"#, [1, 1]),
    ] {
        let feedback = read(provider, status, headers, body).feedback;
        assert_eq!(attempts(Ending::Answered(status, &feedback)), expected, "{status} {headers} {body}");
    }
    assert_eq!(attempts(Ending::Broken), [3, 1]);
    assert_eq!(attempts(Ending::Unsent), [3, 3]);
}

#[test]
fn a_call_is_given_up_only_after_a_quarter_of_an_hour_whatever_wait_is_named() {
    for asked in [None, Some(0.0), Some(1.0)] {
        let throttle = Feedback::throttled(asked.map(secs));
        let call = Attempts::new(Attempts::USUAL, false);
        let (waits, end) = waits(call, Ending::Answered(429, &throttle), Patience::default());
        assert_eq!((waits[0], end), (secs(asked.unwrap_or(0.0)), Next::GiveUp));
        assert!(waits.iter().sum::<Duration>() >= secs(900.0));
    }
}

#[test]
fn a_call_waits_by_itself_only_for_what_the_pause_leaves_and_its_patience_allows() {
    for (asked, paused_for, max_wait, max_pause, expected) in [
        (86_400.0, Some(86_399.99), None, None, Next::Resend(Duration::ZERO)),
        (86_400.0, Some(60.0), None, None, Next::Resend(Duration::ZERO)),
        (3600.0, None, None, None, Next::Resend(secs(3600.0))),
        (1e9, None, None, None, Next::Finish),
        (120.0, Some(30.0), None, Some(30.0), Next::Resend(secs(120.0))),
        (120.0, Some(30.0), Some(60.0), Some(30.0), Next::Finish),
        (86_400.0, Some(30.0), None, Some(30.0), Next::Finish),
    ] {
        let [paused_for, max_wait, max_pause] =
            [paused_for, max_wait, max_pause].map(|it| it.map(secs));
        let limiter = Patience { paused_for, max_wait, max_pause };
        let throttle = Feedback::throttled(Some(secs(asked)));
        assert_eq!(
            Attempts::new(2, true).next(Ending::Answered(429, &throttle), || limiter),
            expected
        );
    }
}

#[test]
fn a_single_attempt_leaves_the_retries_to_the_caller() {
    let feedback = Feedback::throttled(None);
    let throttle = Ending::Answered(429, &feedback);
    assert_eq!(Attempts::new(1, true).next(throttle, Patience::default), Next::Finish);
}
