//! What takes minutes, in virtual time. `tests/sdk` has the rest, through both packages.

use std::time::SystemTime;

use quotapace_binding::{CallId, Desk, Level, Request, Step, Turn, input};
use quotapace_core::Time;

fn desk(options: &str) -> Desk {
    Desk::new("api", input::options(options).unwrap(), 0).unwrap()
}

fn headers(lines: &[(&str, &str)]) -> http::HeaderMap {
    lines.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
}

fn get(desk: &mut Desk, now: Time, lines: &[(&str, &str)]) -> CallId {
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
    desk.request(now, request, || panic!("its body is not needed")).unwrap()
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
    let (id, mut now, mut steps) = (get(&mut desk, Time::ZERO, &[]), Time::ZERO, Vec::new());
    while steps.last().is_none_or(|step| *step == Step::Resend) {
        while desk.claim(now, id) != Ok(Turn::Now) {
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
fn a_long_wait_is_logged_once() {
    let mut desk = desk(r#"{"limits": "1 requests/h"}"#);
    _ = [(); 3].map(|()| get(&mut desk, Time::ZERO, &[]));
    _ = [30, 600].map(|secs| desk.serve(Time::from_secs(secs)));
    let [line] = &desk.take_log()[..] else { panic!("not one line") };
    assert_eq!(line.level, Level::Warning);
    assert!(line.text.starts_with(r#"limiter "api": a long wait, with 2 in"#), "{line:?}");
}

#[test]
fn a_turn_whose_sdk_never_comes_back_goes_to_the_next_call() {
    let mut desk = desk(r#"{"limits": "1 requests/h"}"#);
    let of_sdk = [("x-stainless-retry-count", "0"), ("x-stainless-timeout", "60")];
    let [_, deferred, next] = [&[][..], &of_sdk, &[]].map(|it| get(&mut desk, Time::ZERO, it));
    assert_eq!(woken_at(&mut desk, deferred), Time::from_secs(30));
    assert_eq!(desk.claim(Time::from_secs(30), deferred), Ok(Turn::Deferred));
    let now = woken_at(&mut desk, next);
    assert!(now < Time::from_secs(3700), "{now:?}");
    assert_eq!(desk.claim(now, next), Ok(Turn::Now));
    assert_eq!(desk.next_deadline(), Time::NEVER);
}
