//! What takes minutes, in virtual time. `tests/sdk` has the rest, through both packages.

use std::time::{Duration, SystemTime};

use quotapace_binding::{CallId, Desk, Level, Request, Step, input};
use quotapace_core::{Reason, Time};

fn desk(options: &str) -> Desk {
    Desk::new("api", input::options(options).unwrap(), 0).unwrap()
}

fn headers(lines: &[(&str, &str)]) -> http::HeaderMap {
    lines.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
}

fn get(desk: &mut Desk, lines: &[(&str, &str)]) -> CallId {
    let request = Request {
        method: "get",
        host: "api.test",
        target: "/",
        headers: headers(lines),
        cost: None,
        provider: None,
        most_attempts: 24,
        is_timed: true,
    };
    desk.request(Time::ZERO, request, || panic!("its body is not needed")).unwrap()
}

fn refuse(desk: &mut Desk, now: Time, id: CallId, lines: &[(&str, &str)]) -> Step {
    desk.answer(now, id, input::head(429, &headers(lines), SystemTime::UNIX_EPOCH), Some(b""))
}

/// Follows the deadlines until the wait of `id` is over.
fn woken_at(desk: &mut Desk, id: CallId) -> Time {
    let next = |_| Some(desk.next_deadline()).filter(|now| desk.serve(*now).contains(&id));
    (0..1000).find_map(next).unwrap()
}

#[test]
fn a_call_that_is_always_throttled_has_the_last_word_after_24_attempts() {
    let mut desk = desk(r#"{"controller": "aimd", "max_wait": 3600}"#);
    let (id, mut now, mut steps) = (get(&mut desk, &[]), Time::ZERO, Vec::new());
    while steps.last().is_none_or(|step| *step == Step::Resend) {
        while !desk.claim(now, id).unwrap() {
            now = woken_at(&mut desk, id);
        }
        steps.push(refuse(&mut desk, now, id, &[]));
    }
    assert_eq!((steps.len(), steps.last()), (24, Some(&Step::LastWord)));
    assert!(now > Time::from_secs(900));
    desk.end(now, id);
    assert_eq!(desk.next_deadline(), Time::NEVER);
}

#[test]
fn a_long_wait_and_a_late_abort_are_each_logged_once() {
    let mut desk = desk(r#"{"limits": "1 requests/h"}"#);
    let [_, second, third, fourth] = [(); 4].map(|()| get(&mut desk, &[]));
    desk.end(Time::from_secs(1), second);
    desk.serve(Time::from_secs(30));
    [third, fourth].into_iter().for_each(|id| desk.end(Time::from_secs(600), id));
    let log = desk.take_log();
    assert_eq!(log.iter().map(|line| line.level).collect::<Vec<_>>(), [Level::Warning; 2]);
    assert!(log[0].text.starts_with(r#"limiter "api": a long wait, with 2 in"#), "{log:#?}");
    assert!(log[1].text.contains("aborted after 600s"), "{log:#?}");
}

#[test]
fn no_attempt_begins_in_the_last_tenth_of_a_stated_timeout() {
    let timed = [("x-stainless-timeout", "600")];
    let mut desk = desk(r#"{"limits": "1 requests/h", "controller": "aimd", "max_wait": 9999}"#);
    let [first, second] = [(); 2].map(|()| get(&mut desk, &timed));
    assert!(desk.claim(Time::ZERO, first).unwrap());
    assert_eq!(refuse(&mut desk, Time::ZERO, first, &[("retry-after", "550")]), Step::Deliver);
    let now = woken_at(&mut desk, second);
    let max_wait = Duration::from_secs(540);
    assert_eq!(now, Time::ZERO + max_wait);
    assert_eq!(desk.claim(now, second).unwrap_err().reason(), Reason::Timeout { max_wait });
}
