//! What is read with no set-up.

use std::time::UNIX_EPOCH;

use quotapace::Outcome::{Accepted, Ignored, Overloaded, Throttled, Unavailable};
use quotapace::{Feedback, Provider};
use quotapace_core::{LimiterCore, Options, Time};
use quotapace_http::read_head;

use crate::support::{self, secs};

fn read(status: u16, headers: &str) -> Feedback {
    support::read(Provider::Standard, status, headers, "").feedback
}

#[test]
fn the_status_and_headers_decide_the_outcome() {
    for (status, headers, outcome, wait) in [
        (200, "", Accepted, None),
        (202, "Retry-After: 5", Accepted, None),
        (200, "Retry-After: 5\nx-ms-ratelimit-remaining-subscription-reads: 249", Accepted, None),
        (404, "", Accepted, None),
        (404, "Retry-After: 5", Accepted, None),
        (420, "Retry-After: 5", Throttled, Some(5.0)),
        (502, "Retry-After: 5", Ignored, Some(5.0)),
        (403, "", Accepted, None),
        (403, "x-ratelimit-remaining: 12\nx-ratelimit-reset: 1800000917", Accepted, None),
        (403, "x-ratelimit-remaining: 0\nx-ratelimit-reset: 1800000917", Throttled, Some(918.0)),
        (403, "retry-after: 45", Throttled, Some(45.0)),
        (429, "", Throttled, None),
        (429, "Retry-After: 3\nRateLimit: \"min\";r=0;t=17", Throttled, Some(3.0)),
        (429, "RateLimit: \"min\";r=0;t=17", Throttled, Some(17.0)),
        (429, "RateLimit: \"min\";r=40;t=17", Throttled, None),
        (429, "RateLimit-Reset: 17", Throttled, Some(17.0)),
        (429, "Retry-After: 3\nRateLimit-Reset: 17", Throttled, Some(3.0)),
        (429, "RateLimit-Remaining: -1\nRateLimit-Reset: 0", Throttled, None),
        (429, "RateLimit-Remaining: -1\nRateLimit-Reset: 17", Throttled, Some(17.0)),
        (429, "X-RateLimit-Remaining: 0, 900\nX-RateLimit-Reset: 1, 86400", Throttled, Some(1.0)),
        (403, "X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 45000", Throttled, Some(45_000.0)),
        (429, "X-RateLimit-Remaining: 9\nX-RateLimit-Reset: 45000", Throttled, None),
        (429, "gw-ratelimit-remaining: 0\ngw-ratelimit-reset: 1500", Throttled, Some(1.5)),
        (403, "RateLimit-Reset: 17", Accepted, None),
        (429, "Retry-After: 3\nX-RateLimit-Scope: shared", Ignored, Some(3.0)),
        (429, "Retry-After: 3\nX-RateLimit-Scope: global", Throttled, Some(3.0)),
        (500, "", Ignored, None),
        (503, "", Unavailable, None),
        (503, "Retry-After: soon", Unavailable, None),
        (503, "Retry-After: 0", Overloaded, Some(0.0)),
        (529, "Retry-After: 9", Overloaded, Some(9.0)),
    ] {
        let read = read(status, headers);
        assert_eq!(
            (read.outcome, read.retry_after),
            (outcome, wait.map(secs)),
            "{status} {headers}"
        );
    }
}

#[test]
fn every_form_of_a_wait_is_read_in_its_own_unit() {
    for (headers, wait) in [
        ("Retry-After: 120", 120.0),
        ("Retry-After: 007", 7.0),
        ("Retry-After: 2.0", 2.0),
        ("Retry-After: 0.249", 0.249),
        ("Retry-After: 4\nRetry-After: 9", 4.0),
        ("Retry-After: 4, 9", 4.0),
        ("retry-after-ms: 120, 120", 0.12),
        ("Retry-After: Fri, 15 Jan 2027 08:00:17 GMT, Fri, 15 Jan 2027 08:00:19 GMT", 17.0),
        ("Retry-After: 99999999999999999999", 2_147_483_647.0),
        ("Retry-After: 2147483647", 2_147_483_647.0),
        ("Retry-After: 1800000030", 31.0),
        ("Retry-After: 1800000030000", 31.0),
        ("Retry-After: 1m30s", 90.0),
        ("retry-after-ms: 120", 0.12),
        ("retry-after-ms: 0", 0.0),
        ("retry-after: 2\nretry-after-ms: 1750", 1.75),
        ("retry-after: 2\nretry-after-ms: junk", 2.0),
        ("x-ms-retry-after-ms: 1750", 1.75),
        ("x-amz-retry-after: 1750", 1.75),
        ("Retry-After: Fri, 15 Jan 2027 08:00:17 GMT", 17.0),
        ("Retry-After: Friday, 15-Jan-27 08:00:17 GMT", 17.0),
        ("Retry-After: Fri Jan 15 08:00:17 2027", 17.0),
        ("Date: Mon Feb  1 08:00:00 2027\nRetry-After: Mon Feb  1 08:00:17 2027", 17.0),
        ("Retry-After: Fri, 15 Jan 2027 08:00:17 UTC", 17.0),
        ("Retry-After: Fri, 15 Jan 2027 09:00:17 +0100", 17.0),
        ("Retry-After: Fri, 15 Jan 2027 08:00:17", 17.0),
        ("Retry-After: Fri, 15 Jan 2027 8:00:17 GMT", 17.0),
        ("Date: Mon, 1 Feb 2027 08:00:00 GMT\nRetry-After: Mon, 1 Feb 2027 08:00:17 GMT", 17.0),
        ("Retry-After: Fri, 15 Jan 2027 07:00:00 GMT", 0.0),
    ] {
        assert_eq!(read(429, headers).retry_after, Some(secs(wait)), "{headers}");
    }
    for junk in ["-1", "NaN", "inf", "", "1e3", "+5", "5x", "1,2", "Sat, 15 Jan 2027 08:00:17 GMT"]
    {
        assert_eq!(read(429, &format!("Retry-After: {junk}")).retry_after, None, "{junk}");
    }
}

#[test]
fn a_reset_is_parsed_whole_in_any_encoding() {
    for (text, wait) in [
        ("17", Some(17.0)),
        ("1m2.5s", Some(62.5)),
        ("20ms", Some(0.02)),
        ("3h5m9.2s", Some(11_109.2)),
        ("1800000917", Some(918.0)),
        ("1800000917000", Some(918.0)),
        ("1700000000", Some(0.0)),
        ("2027-01-15T08:00:17Z", Some(17.0)),
        ("2027-01-15T09:00:17.5+01:00", Some(17.5)),
        ("Fri, 15 Jan 2027 08:00:17 GMT", Some(17.0)),
        ("12abc", None),
        ("-5s", None),
        ("-1", None),
    ] {
        let headers = format!("x-ratelimit-remaining-tokens: 0\nx-ratelimit-reset-tokens: {text}");
        assert_eq!(read(429, &headers).retry_after, wait.map(secs), "{text}");
    }
}

#[test]
fn a_bucket_is_not_waited_for_until_it_is_full() {
    let headers = "x-ratelimit-limit-requests: 60\nx-ratelimit-remaining-requests: 0\n\
                   x-ratelimit-reset-requests: 1m";
    assert_eq!(read(429, headers).retry_after, Some(secs(1.0)));
}

#[test]
fn without_a_date_an_instant_is_measured_from_the_time_that_is_told() {
    let told = Some(UNIX_EPOCH + secs(1_800_000_007.0));
    let wait = ("retry-after", "Fri, 15 Jan 2027 08:00:17 GMT");
    let date = ("date", "Fri, 15 Jan 2027 08:00:00 GMT");
    assert_eq!(read_head(429, [wait], told).retry_after, Some(secs(10.0)));
    assert_eq!(read_head(429, [wait, date], told).retry_after, Some(secs(17.0)));
    assert_eq!(read_head(429, [wait], None).retry_after, None);
}

#[test]
fn a_number_is_taken_for_milliseconds_only_where_something_speaks_for_it() {
    for (status, headers, wait) in [
        (200, "X-RateLimit-Reset: 45000", 45.0),
        (200, "X-RateLimit-Reset: 1800000045000", 46.0),
        (200, "X-RateLimit-Reset: 3600", 3600.0),
        (200, "X-RateLimit-Reset: 45000\nX-RateLimit-Limit: 900;w=86400", 45_000.0),
        (200, "X-RateLimit-Reset: 900\nX-RateLimit-Limit: 900;w=60", 0.9),
        (200, "X-RateLimit-Reset-Ms: 250", 0.25),
        (200, "X-RateLimit-Reset: 12h", 43_200.0),
        (429, "X-RateLimit-Reset: 45000\nRetry-After: 45000", 45_000.0),
        (429, "X-RateLimit-Reset: 2400\nRetry-After: 3", 2.4),
        (429, "X-RateLimit-Reset: 2400\nRetry-After: 60", 2400.0),
    ] {
        let read = read(status, &format!("X-RateLimit-Remaining: 0\n{headers}"));
        assert_eq!(read.tightest().unwrap().wait(), Some(secs(wait)), "{status} {headers}");
    }
    let long_ban = "Retry-After: 7200\nX-RateLimit-Remaining: 0\nX-RateLimit-Reset: 3";
    assert_eq!(read(429, long_ban).retry_after, Some(secs(7200.0)));
}

#[test]
fn a_refusals_reset_that_may_be_in_milliseconds_is_retested_within_minutes() {
    for (limit, is_retested) in [("900", true), ("900;w=86400", false)] {
        let quota = "X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 45000\nX-RateLimit-Limit";
        let refusal = read(429, &format!("{quota}: {limit}"));
        let mut limiter = LimiterCore::<()>::new(Options::default(), Time::ZERO).unwrap();
        let call = limiter.try_acquire(Time::ZERO, 1).unwrap();
        limiter.report(Time::ZERO, &call, &refusal);
        limiter.end(Time::ZERO, &call);
        assert_eq!(refusal.retry_after, Some(secs(45_000.0)));
        assert_eq!(limiter.try_acquire(Time::from_secs(600), 1).is_some(), is_retested, "{limit}");
    }
}

#[test]
fn a_wait_under_a_forbidding_status_is_a_ban() {
    let is_ban = |status| read(status, "Retry-After: 9").is_ban;
    assert_eq!([403, 418, 429, 503].map(is_ban), [true, true, false, false]);
}
