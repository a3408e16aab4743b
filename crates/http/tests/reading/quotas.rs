//! The quotas that headers state.

use quotapace::Counts::{InFlight, Requests, Units};
use quotapace::Reset::{FullIn, MoreRoomIn};
use quotapace::{Counts, Feedback, Provider, QuotaHint, QuotaName, Reset};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{read, secs};

fn quotas(headers: &str) -> Vec<QuotaHint> {
    read(Provider::Standard, 200, headers, "").feedback.quotas().copied().collect()
}

fn quota(
    (name, counts): (&str, Option<Counts>),
    (remaining, limit): (f64, f64),
    window: Option<f64>,
    reset: Option<Reset>,
) -> QuotaHint {
    let mut quota = QuotaHint::new(name, remaining);
    (quota.counts, quota.limit, quota.window) = (counts, Some(limit), window.map(secs));
    quota.reset = reset;
    quota
}

#[test]
#[rustfmt::skip]
fn each_dialect_gives_all_its_quotas_with_their_names() {
    let in_17 = Some(MoreRoomIn(secs(17.0)));
    let ietf = |name| quota((name, None), (41.0, 300.0), Some(60.0), in_17);
    let mut by_epoch = quota(("search", Some(Requests)), (9.0, 30.0), None, in_17);
    by_epoch.is_reset_padded = true;
    for (headers, expected) in [
        ("RateLimit-Limit: 300\nRateLimit-Remaining: 41\nRateLimit-Reset: 17\nRateLimit-Policy: 300;w=60", vec![ietf("ratelimit")]),
        ("RateLimit-Limit: 300, 9000;w=3600, 300;w=60\nRateLimit-Remaining: 41\nRateLimit-Reset: 17", vec![ietf("ratelimit")]),
        ("RateLimit: limit=300, remaining=41, reset=17\nRateLimit-Policy: 300;w=60", vec![ietf("ratelimit")]),
        ("RateLimit: min; r=41; t=17\nRateLimit-Policy: \"min\"; q=300; w=60; pk=:YQ==:", vec![ietf("min")]),
        ("RateLimit: \"min\";a=41;w=17\nRateLimit-Policy: \"min\";q=300;w=60", vec![ietf("min")]),
        (
            "RateLimit: min;r=41;t=17\nRateLimit-Policy: min;q=300;w=60\n\
             X-RateLimit-Limit: 300\nX-RateLimit-Remaining: 41\nX-RateLimit-Reset: 1800000017",
            vec![ietf("min")],
        ),
        (
            "RateLimit: \"day\";r=5000;t=17\nRateLimit: \"min\";r=41;t=17, \"open\";r=2\n\
             RateLimit-Policy: \"day\";q=90000;w=86400;qu=\"requests\", \"min\";q=300;w=60\n\
             RateLimit-Policy: \"open\";q=4;qu=\"concurrent-requests\"",
            vec![
                quota(("day", Some(Requests)), (5000.0, 90_000.0), Some(86_400.0), in_17),
                ietf("min"),
                quota(("open", Some(InFlight)), (2.0, 4.0), None, None),
            ],
        ),
        (
            "x-ratelimit-limit: 30\nx-ratelimit-remaining: 9\nx-ratelimit-reset: 1800000016\nx-ratelimit-resource: search",
            vec![by_epoch],
        ),
        (
            "x-ratelimit-limit: 5000\nx-ratelimit-remaining: 9\nx-ratelimit-resource: graphql",
            vec![quota(("graphql", Some(Units)), (9.0, 5000.0), None, None)],
        ),
        (
            "X-RateLimit-Limit: 5\nX-RateLimit-Remaining: 4\nX-RateLimit-Reset: 1800000002.250\n\
             X-RateLimit-Reset-After: 2.25\nX-RateLimit-Bucket: 9f3c",
            vec![quota(("9f3c", Some(Requests)), (4.0, 5.0), None, Some(MoreRoomIn(secs(2.25))))],
        ),
        (
            "x-ratelimit-limit-requests: 5000\nx-ratelimit-remaining-requests: 4200\n\
             x-ratelimit-limit-tokens: 2000000\nx-ratelimit-remaining-tokens: 9000\n\
             x-ratelimit-reset-tokens: 4m12s",
            vec![
                quota(("tokens", Some(Units)), (9000.0, 2e6), None, Some(FullIn(secs(252.0)))),
                quota(("requests", Some(Requests)), (4200.0, 5000.0), None, None),
            ],
        ),
        (
            "anthropic-ratelimit-requests-limit: 1000\nanthropic-ratelimit-requests-remaining: 10\n\
             anthropic-ratelimit-requests-reset: 2027-01-15T08:00:17Z\n\
             anthropic-ratelimit-output-tokens-limit: 400000\n\
             anthropic-ratelimit-output-tokens-remaining: 37000",
            vec![
                quota(("requests", Some(Requests)), (10.0, 1000.0), None, Some(FullIn(secs(17.0)))),
                quota(("output-tokens", Some(Units)), (37_000.0, 4e5), None, None),
            ],
        ),
        ("ratelimit-limit: 200;w=21600\nratelimit-remaining: 9;w=21600", vec![quota(("ratelimit", None), (9.0, 200.0), Some(21_600.0), None)]),
        (
            "x-ratelimit-limit-req-day: 900\nx-ratelimit-remaining-req-day: 9\nx-ratelimit-reset-req-day: 40000\n\
             x-ratelimit-limit-tokens-minute: 900\nx-ratelimit-remaining-tokens-minute: 90",
            vec![
                quota(("req-day", Some(Requests)), (9.0, 900.0), Some(86_400.0), Some(MoreRoomIn(secs(40_000.0)))),
                quota(("tokens-minute", Some(Units)), (90.0, 900.0), Some(60.0), None),
            ],
        ),
        (
            "X-RateLimit-Requests-Limit: 50\nX-Rate-Limit-Requests-Remaining: 9\nX-RateLimit-Requests-Reset: 17",
            vec![quota(("requests", Some(Requests)), (9.0, 50.0), None, in_17)],
        ),
        ("X-Acme-RateLimit-Max: 50\nX-Acme-RateLimit-Remaining: 9", vec![quota(("x-acme-ratelimit", None), (9.0, 50.0), None, None)]),
        ("Age: 0\nX-Quota-Limit: 50\nX-Quota-Remaining: 9", vec![quota(("x-quota", None), (9.0, 50.0), None, None)]),
        ("X-Shopify-Shop-Api-Call-Limit: 27/40", vec![quota(("calls", Some(Requests)), (13.0, 40.0), None, None)]),
    ] {
        assert_eq!(quotas(headers), expected, "{headers}");
    }
}

#[test]
fn junk_quota_headers_say_nothing() {
    for headers in [
        "x-ratelimit-limit-tokens: -1\nx-ratelimit-remaining-tokens: -1\nx-ratelimit-reset-tokens: 0",
        "x-ratelimit-remaining: NaN",
        "x-items-remaining: 4\nx-page-limit: 20",
        "Age: 30\nx-ratelimit-remaining: 0",
        "RateLimit: \"min\";r=-4;t=17",
        "RateLimit: \"min",
        "X-Shopify-Shop-Api-Call-Limit: 27",
    ] {
        assert_eq!(quotas(headers), [], "{headers}");
    }
}

#[test]
fn a_throttle_waits_for_the_last_spent_quota_and_not_for_a_cap_in_flight() {
    let headers = "RateLimit: open;r=0;t=99, min;r=0;t=17, hour;r=0;t=40, day;r=9;t=900\n\
                   RateLimit-Policy: open;q=4;qu=\"concurrent-requests\"";
    let feedback = read(Provider::Standard, 429, headers, "").feedback;
    assert_eq!(feedback.tightest().unwrap().name.as_str(), "hour");
    assert_eq!(feedback.retry_after, Some(secs(40.0)));
}

#[test]
fn in_any_order_the_tightest_of_each_name_is_kept_up_to_the_cap() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    for _ in 0..500 {
        let mut stated: Vec<_> = (1..rng.random_range(1..12))
            .map(|left| (rng.random_range('a'..='g').to_string(), f64::from(left)))
            .map(|(name, left)| quota((&name, None), (left, 100.0), None, None))
            .collect();
        let mut names = std::collections::HashSet::new();
        let firsts = stated.iter().copied().filter(|quota| names.insert(quota.name));
        let expected: Vec<_> = firsts.take(Feedback::MAX_QUOTAS).collect();
        stated.shuffle(rng);
        let feedback = stated.iter().copied().fold(Feedback::accepted(), Feedback::with_quota);
        assert!(feedback.quotas().eq(&expected), "{stated:?}");
    }
}

#[test]
fn long_names_stay_distinct() {
    let name = |text: &str| QuotaName::from(text);
    assert_eq!(name("code_scanning_autofix").as_str(), "code_scanning_autofix");
    let [a, b] = ["a", "b"].map(|end| name(&format!("{}{end}", "é".repeat(40))));
    assert!(a != b && a.as_str().starts_with("éééééé~"), "{a} {b}");
}

#[test]
fn an_epoch_reset_is_not_padded_where_retry_after_names_the_same_time() {
    let is_padded = |retry_after| {
        let headers =
            format!("X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 1800000002{retry_after}");
        let feedback = read(Provider::Standard, 429, &headers, "").feedback;
        assert_eq!(feedback.wait_for_room(), Some(secs(3.0)));
        feedback.tightest().unwrap().is_reset_padded
    };
    assert_eq!(["", "\nRetry-After: 2", "\nRetry-After: 3"].map(is_padded), [true, true, false]);
}
