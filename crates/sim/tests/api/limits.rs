//! Further limits, the cap in flight, and unhelpful refusals.

use quotapace_core::Time;
use quotapace_sim::api::{COUNTINGS, Status};
use quotapace_sim::scenario::Param;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{at, scenario, wait};

#[test]
fn a_call_must_fit_every_limit_and_pays_all_or_none() {
    let mut api = scenario("quota=100&api-limits=2 requests/s bucket, 150 units/day").start_api();
    assert_eq!([0, 1, 2].map(|_| wait(&mut api, 0.0, 40)), [None, None, Some(60)]);
    assert_eq!(wait(&mut api, 0.0, 1), Some(1), "only the requests are spent");
    assert_eq!([wait(&mut api, 1.0, 20), wait(&mut api, 1.0, 1)], [None, Some(59)]);
    assert_eq!([wait(&mut api, 100.0, 51), wait(&mut api, 100.0, 50)], [Some(86_300), None]);
}

#[test]
fn a_refused_call_that_counts_pays_every_limit() {
    let mut api = scenario("quota=10&api-limits=3 requests/day&count-refused=1").start_api();
    assert_eq!([0, 1, 2].map(|_| wait(&mut api, 0.0, 6).is_none()), [true, false, false]);
    assert_eq!(wait(&mut api, 400.0, 1), Some(86_000));
}

#[test]
fn a_place_in_flight_is_held_until_its_call_ends() {
    let mut api = scenario("api-limits=2 in flight").start_api();
    assert_eq!([0, 1, 2].map(|_| wait(&mut api, 0.0, 1)), [None, None, Some(1)]);
    assert_eq!(api.accepts_at(at(0.0), 1), Time::NEVER);
    api.end_call_at(at(7.0));
    assert_eq!(api.accepts_at(at(1.0), 1), at(7.0));
    assert_eq!([6.9, 7.0, 99.0].map(|secs| wait(&mut api, secs, 1)), [Some(1), None, Some(1)]);
}

#[test]
fn strays_follow_the_seed_use_no_quota_and_bring_no_penalty() {
    let strays = |seed: u64| {
        let parts = format!("quota=10000&strays=0.05&penalty=60&seed={seed}");
        let mut api = scenario(&parts).start_api();
        let strays: Vec<_> =
            (0..10_000).filter(|_| api.call(at(0.0), 1).status == Status::Stray).collect();
        assert_eq!((api.peek_used(at(0.0)) as usize + strays.len(), api.penalties()), (10_000, 0));
        strays
    };
    assert!((430..570).contains(&strays(1).len()));
    assert_eq!(strays(1), strays(1));
    assert_ne!(strays(1), strays(2));
    let mut full = scenario("quota=1&strays=1").start_api();
    assert_eq!(
        [2, 1].map(|cost| full.call(at(0.0), cost).status),
        [Status::OverQuota, Status::Stray]
    );
}

#[test]
fn a_constant_retry_after_hides_the_true_wait() {
    let mut api = scenario("quota=1&retry-after=7").start_api();
    assert_eq!([0.0, 0.0, 59.5].map(|secs| wait(&mut api, secs, 1)), [None, Some(7), Some(7)]);
}

#[test]
fn a_sender_who_sees_inside_is_never_refused_and_could_not_have_been_sooner() {
    for seed in 0..60 {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let [first, second, third] = [0; 3].map(|_| COUNTINGS[rng.random_range(0..3)].1);
        let parts = format!(
            "seed={seed}&quota={}&window={}&api={first}&api-limits={} requests/s {second},\
             {} units/min {third},{} in flight",
            rng.random_range(600.0..3000.0),
            rng.random_range(2.0..90.0),
            rng.random_range(1..20),
            rng.random_range(300..3000),
            rng.random_range(1..30),
        );
        let (mut api, mut now) = (scenario(&parts).start_api(), Time::ZERO);
        for _ in 0..2000 {
            let cost = rng.random_range(1..20);
            let due = api.accepts_at(now, cost);
            let sooner = Time::from_nanos(due.as_nanos().saturating_sub(10));
            if sooner > now {
                assert_eq!(api.call(sooner, cost).status, Status::OverQuota, "{parts}");
            }
            now = due;
            assert_eq!(api.call(now, cost).status, Status::Accepted, "{parts}");
            api.end_call_at(now.plus_nanos(rng.random_range(0..3_000_000_000)));
        }
        assert_eq!(api.accepts_at(now, 5000), Time::NEVER, "{parts}");
    }
}

#[test]
fn a_scenario_knows_what_its_api_can_take() {
    for (parts, largest_cost, rate) in [
        ("", 3000, 3000.0),
        ("window=10&events=60:quota:x2:5", 1000, 3000.0),
        ("costs=4&api-limits=100 requests/min", 3000, 400.0),
        ("api-limits=20 units/s bucket,2880000 units/day", 20, 1200.0),
        ("api-limits=144000 units/day", 3000, 100.0),
        ("costs=2&latency=10&api-limits=5 in flight", 3000, 60.0),
        ("api-limits=1 requests/25ms bucket&costs=1", 3000, 2400.0),
        ("latency=0&api-limits=5 in flight", 3000, 3000.0),
    ] {
        let scenario = scenario(parts);
        assert_eq!(scenario.largest_acceptable_cost(), largest_cost, "{parts}");
        assert!((scenario.sustainable_rate() - rate).abs() < 1e-9, "{parts}");
    }
}

#[test]
fn limits_read_back_their_text_and_bad_ones_are_named() {
    let param = Param::named("api-limits").unwrap();
    let text = "500 requests/min bucket, 10000 units/day fixed, 9 requests/s, 20 in flight";
    let mut scenario = scenario(&format!(
        "api-limits= {} ,",
        text.replace("bucket", " Bucket").replace("10000", "10,000")
    ));
    assert_eq!(param.get(&scenario), text);
    for (text, cause) in [
        ("500", "requests, units or calls in flight"),
        ("5 in flight bucket", "no way of counting"),
        ("10,000 requests/week", "from 0.1 s to a day"),
        ("1 requests/15ms", "shorter for a bucket"),
        (&"1 requests/s,".repeat(9), "at most 8"),
    ] {
        let error = param.set(&mut scenario, text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
