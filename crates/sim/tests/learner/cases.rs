//! Cases that have wrecked a limiter.

use std::collections::VecDeque;
use std::time::Duration;

use quotapace_core::Counting::{Bucket, Fixed, Sliding};
use quotapace_core::{ControllerKind, Counts, Feedback, Outcome, QuotaHint, Reset, Time};
use quotapace_sim::Mode;
use quotapace_sim::api::{Api, ApiModel, Dialect, WallClock};
use quotapace_sim::suite::{Family, Trial};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::client::{Client, Server, api, at};

const HOUR: f64 = 3600.0;

fn throttled(secs: u64) -> Feedback {
    Feedback::throttled(Some(Duration::from_secs(secs)))
}

/// `server`, but for the seconds of `span`.
fn except(span: std::ops::Range<f64>, answer: Feedback, mut server: impl Server) -> impl Server {
    move |now: Time| if span.contains(&now.as_secs_f64()) { answer } else { server(now) }
}

#[test]
fn a_cap_of_five_slow_calls_is_kept_full() {
    let mut ends = VecDeque::new();
    let server = &mut |now: Time| {
        ends.retain(|end| *end > now);
        if ends.len() == 5 {
            return Feedback::throttled(None);
        }
        ends.push_back(now + Duration::from_secs(10));
        Feedback::accepted()
    };
    let mut client = Client::new();
    client.latency = 10.0;
    client.work(1200.0, server);
    assert!(client.accepted(0.0..1200.0) / 20.0 > 28.5, "{}", client.accepted(0.0..1200.0));
    assert!(client.refused(120.0..1200.0) < 15, "{}", client.refused(120.0..1200.0));
}

#[test]
fn one_long_wait_at_a_quiet_hour_is_over_in_minutes() {
    for secs in [3600, 86_400] {
        let server = &mut except(600.0..601.0, throttled(secs), api(Sliding, 60.0, 600.0, None));
        let mut client = Client::new();
        client.trickle(1, 60.0, 610.0, server).work(1500.0, server);
        assert_eq!(client.accepted(601.0..900.0), 0.0);
        assert!(client.accepted(901.0..1500.0) > 5700.0, "{}", client.accepted(901.0..1500.0));
    }
}

#[test]
fn a_gateways_bad_night_is_forgotten_by_morning() {
    for lasts in [60.0, 240.0, 600.0] {
        let server = &mut except(
            HOUR..HOUR + lasts,
            Feedback::throttled(None),
            api(Sliding, 60.0, 1200.0, None),
        );
        let mut client = Client::new();
        client.trickle(1, 30.0, 4.0 * HOUR, server).trickle(1, 0.1, 4.2 * HOUR, server);
        let longest = client
            .log
            .iter()
            .filter(|sent| sent.at > 4.0 * HOUR)
            .map(|sent| sent.wait)
            .fold(0.0, f64::max);
        assert!(longest < 2.0, "{lasts}: {longest}");
    }
}

#[test]
fn a_rare_stray_with_a_long_wait_costs_only_its_pause() {
    let (mut api, mut calls) = (api(Sliding, 60.0, 600.0, None), 0);
    let server = &mut |now| {
        calls += 1;
        if calls % 10_000 == 0 { throttled(60) } else { api(now) }
    };
    let accepted = Client::new().work(6.0 * HOUR, server).accepted(0.0..6.0 * HOUR);
    let paused = 60.0 * (accepted / 10_000.0).floor();
    assert!(accepted > 0.97 * 10.0 * (6.0 * HOUR - paused), "{accepted}");
}

#[test]
fn headers_never_make_it_worse() {
    let apis = [
        (Sliding, 1.0),
        (Fixed, 1.0),
        (Bucket, 1.0),
        (Sliding, 60.0),
        (Fixed, 60.0),
        (Bucket, 20.0),
    ];
    for (counting, window) in apis {
        let run = |headers| {
            let mut client = Client::new();
            client.work(600.0, &mut api(counting, window, 600.0, headers));
            (client.accepted(0.0..600.0), client.refused(0.0..600.0))
        };
        let without = run(None);
        for dialect in Dialect::CHOICES.iter().filter_map(|choice| choice.0) {
            // Shopify's header names no time, so it can describe only a bucket.
            // Anthropic's rounds to thousands, which says nothing of a quota of 600.
            if dialect == Dialect::Shopify && counting != Bucket || dialect == Dialect::Anthropic {
                continue;
            }
            let with = run(Some(dialect));
            let is_no_worse = with.0 >= 0.95 * without.0 && with.1 <= without.1 + 10;
            assert!(
                is_no_worse,
                "{counting:?} {window}, {dialect:?}: {with:?} against {without:?}"
            );
        }
    }
}

#[test]
fn openais_headers_on_a_sliding_window_fill_it_from_the_first_minute() {
    let mut client = Client::new();
    client.work(240.0, &mut api(Sliding, 60.0, 500.0, Some(Dialect::OpenAi)));
    for start in [0.0, 60.0, 120.0, 180.0] {
        assert!(
            client.accepted(start..start + 60.0) >= 480.0,
            "{start}: {}",
            client.accepted(start..start + 60.0)
        );
    }
}

#[test]
fn headers_may_count_tokens_of_which_the_caller_says_nothing() {
    let model =
        ApiModel { counting: Bucket, headers: Some(Dialect::OpenAi), ..ApiModel::default() };
    let (mut api, mut calls) = (Api::new(model, 200_000.0, &[], 1), 0);
    let server = &mut |now| {
        calls += 1;
        let answer = api.call(now, [200, 1500, 400, 1100][calls % 4]);
        api.head(now, answer, &WallClock::SIMULATED).read()
    };
    let mut client = Client::new();
    client.latency = 3.0;
    client.work(900.0, server);
    assert!(
        client.accepted(0.0..900.0) * 800.0 > 0.95 * 15.0 * 200_000.0,
        "{}",
        client.accepted(0.0..900.0)
    );
    assert!(client.refused(0.0..900.0) < 30, "{}", client.refused(0.0..900.0));
}

#[test]
fn each_quota_of_one_host_binds_only_the_calls_that_it_counts() {
    let (mut core, mut calls) = (api(Fixed, 60.0, 3000.0, Some(Dialect::GitHub)), 0);
    let mut search = api(Fixed, 60.0, 10.0, Some(Dialect::GitHub));
    let server = &mut |now| {
        calls += 1;
        if calls % 200 != 0 {
            return core(now);
        }
        let read = search(now);
        let mut quota = *read.tightest().unwrap();
        quota.name = "search".into();
        let mut renamed = Feedback::new(read.outcome).with_quota(quota);
        renamed.retry_after = read.retry_after;
        renamed
    };
    let accepted = Client::new().work(900.0, server).accepted(0.0..900.0);
    assert!(accepted > 15.0 * 3000.0, "{accepted}");
}

#[test]
fn a_burst_that_shopifys_bucket_holds_does_not_wait() {
    let mut client = Client::new();
    client.trickle(40, 120.0, 1200.0, &mut api(Bucket, 20.0, 120.0, Some(Dialect::Shopify)));
    assert_eq!((client.accepted(0.0..1200.0), client.refused(0.0..1200.0)), (400.0, 0));
    let waits: Vec<_> =
        client.log[40..].iter().map(|sent| sent.wait).filter(|wait| *wait > 0.0).collect();
    assert_eq!(waits, [0.0; 0]);
}

#[test]
fn an_hourly_quota_is_used_up_and_resumed_at_its_reset() {
    let mut client = Client::new();
    let server = &mut api(Fixed, HOUR, 5000.0 / 60.0, Some(Dialect::GitHub));
    client.work(3.0 * HOUR, server);
    assert_eq!(client.refused(0.0..3.0 * HOUR), 0);
    assert!(
        client.accepted(0.0..3.0 * HOUR) >= 4.0 * 4999.0,
        "{}",
        client.accepted(0.0..3.0 * HOUR)
    );
}

#[test]
fn a_stated_cap_in_flight_is_never_passed() {
    let mut ends = VecDeque::new();
    let server = &mut |now: Time| {
        ends.retain(|end| *end > now);
        assert!(ends.len() < 20);
        ends.push_back(now + Duration::from_secs(1));
        let mut quota = QuotaHint::new("at-once", 20.0 - ends.len() as f64);
        (quota.counts, quota.limit) = (Some(Counts::InFlight), Some(20.0));
        Feedback::accepted().with_quota(quota)
    };
    let mut client = Client::new();
    client.latency = 1.0;
    client.trickle(1, 2.0, 2.0, server).work(102.0, server);
    assert!(client.accepted(2.0..102.0) > 1950.0, "{}", client.accepted(2.0..102.0));
}

#[test]
fn an_outage_gets_single_probes_and_the_old_pace_is_back_within_seconds() {
    let down = Feedback::new(Outcome::Unavailable);
    let server = &mut except(400.0..490.0, down, api(Sliding, 60.0, 3000.0, None));
    let mut client = Client::new();
    client.work(520.0, server);
    assert!(client.refused(400.0..490.0) < 30, "{}", client.refused(400.0..490.0));
    assert!(
        client.accepted(496.0..506.0) > 0.98 * client.accepted(390.0..400.0),
        "{}",
        client.accepted(496.0..506.0)
    );
    assert!(client.limiter.status(at(520.0)).pause.is_none());
}

#[test]
fn an_outage_that_begins_during_a_wait_is_not_taken_for_a_penalty() {
    let down = Feedback::new(Outcome::Unavailable);
    let server = &mut except(30.0..150.0, down, api(Sliding, 60.0, 600.0, None));
    assert!(Client::new().work(160.0, server).accepted(150.0..160.0) > 30.0);
}

#[test]
fn a_server_that_allows_no_burst_at_all_is_paced_evenly() {
    let run = |(rate, jitter): (f64, f64)| {
        let (mut last, mut rng) = (f64::MIN, ChaCha8Rng::seed_from_u64(1));
        let server = &mut |now: Time| {
            let arrives = now.as_secs_f64() + jitter * rng.random::<f64>().powi(8);
            if arrives - last < 1.0 / rate {
                return Feedback::new(Outcome::Unavailable);
            }
            last = arrives;
            Feedback::accepted()
        };
        let mut client = Client::new();
        (client.latency, client.refusal_latency) = (0.002, 0.001);
        client.work(120.0, server);
        let accepted = client.accepted(0.0..120.0);
        (accepted / rate / 120.0, client.refused(0.0..120.0) as f64 / accepted)
    };
    let runs = [(70.0, 0.0), (5.0, 0.003), (70.0, 0.003), (5.0, 0.03), (70.0, 0.01)].map(run);
    let is_good = |(&(used, refused), least): (&(f64, f64), f64)| used > least && refused < 0.03;
    assert!(runs.iter().zip([0.93, 0.9, 0.8, 0.8, 0.55]).all(is_good), "{runs:?}");
}

#[test]
fn no_burst_is_found_without_a_first_burst() {
    let mut last = f64::MIN;
    let server = &mut |now: Time| {
        if now.as_secs_f64() - last < 1.0 / 70.0 {
            return Feedback::new(Outcome::Unavailable);
        }
        last = now.as_secs_f64();
        Feedback::accepted()
    };
    let mut client = Client::new();
    (client.latency, client.refusal_latency) = (0.05, 0.002);
    client.trickle(1, 0.125, 3.0, server).work(120.0, server);
    let (accepted, refused) = (client.accepted(20.0..120.0), client.refused(20.0..120.0));
    assert!(accepted > 0.9 * 7000.0 && refused < 140, "{accepted}, {refused}");
}

#[test]
fn a_cap_on_slow_calls_is_not_kept_to_as_a_low_rate() {
    let trial = Trial::new(Family::named("in-flight").unwrap().world(2071));
    let score = trial.score(&Trial::entrant(Mode::Adaptive(ControllerKind::Learner)));
    assert!(score.used > 0.9 && score.throttled < 0.02, "{score:?}");
}

/// Each of these once held the Learner at a small part of its quota, or drew a flood of refusals.
#[test]
fn strays_are_not_taken_for_a_limit_nor_a_limit_for_strays() {
    for seed in [7, 35, 45, 2041, 20_006, 30_002] {
        let trial = Trial::new(Family::named("strays").unwrap().world(seed));
        let score = trial.score(&Trial::entrant(Mode::Adaptive(ControllerKind::Learner)));
        assert!(score.used > 0.9 && score.throttled < 0.02, "{seed}: {score:?}");
    }
}

#[test]
fn openais_headers_on_a_window_are_not_taken_for_a_buckets() {
    for counting in [Sliding, Fixed] {
        let mut client = Client::new();
        client.latency = 5.0;
        client.work(600.0, &mut api(counting, 60.0, 1000.0, Some(Dialect::OpenAi)));
        let (accepted, refused) = (client.accepted(0.0..600.0), client.refused(0.0..600.0));
        assert!(accepted > 9900.0 && refused == 0, "{counting:?}: {accepted}, {refused}");
    }
}

/// As express-rate-limit does, with an epoch reset that reads as up to two seconds too late.
#[test]
fn a_window_that_begins_with_its_first_call_is_not_stretched_by_rounding() {
    let (mut ends, mut left) = (0.0, 0.0);
    let server = &mut |now: Time| {
        let now = now.as_secs_f64();
        if now >= ends {
            (ends, left) = (now + 10.0, 200.0);
        }
        left -= 1.0;
        let reset = Duration::from_secs_f64(f64::ceil(ends) - now.floor() + 1.0);
        let mut quota = QuotaHint::new("quota", f64::max(left, 0.0));
        (quota.limit, quota.reset) = (Some(200.0), Some(Reset::MoreRoomIn(reset)));
        if left < 0.0 { Feedback::throttled(Some(reset)) } else { Feedback::accepted() }
            .with_quota(quota)
    };
    let mut client = Client::new();
    client.work(300.0, server);
    let (accepted, refused) = (client.accepted(0.0..300.0), client.refused(0.0..300.0));
    assert!(accepted > 0.96 * 6000.0 && refused == 0, "{accepted}, {refused}");
}

#[test]
fn a_minute_that_names_no_wait_is_probed_as_it_ends() {
    let mut api = api(Sliding, 60.0, 600.0, None);
    let mut client = Client::new();
    client.work(70.0, &mut |now| Feedback::new(api(now).outcome));
    assert!(client.accepted(60.0..62.0) > 0.0, "{}", client.refused(0.0..70.0));
}

#[test]
fn a_stated_quota_goes_on_at_once_after_a_few_misses() {
    for counting in [Bucket, Sliding] {
        let mut api = api(counting, 60.0, 600.0, Some(Dialect::OpenAi));
        let mut surprises = vec![200.0, 190.0, 180.0];
        let server = &mut |now: Time| {
            // As if calls that were delayed on their way had just taken the room.
            if surprises.pop_if(|at| now.as_secs_f64() > *at).is_some() {
                while api(now).outcome == Outcome::Accepted {}
            }
            api(now)
        };
        let accepted = Client::new().work(360.0, server).accepted(240.0..360.0);
        assert!(accepted > 0.95 * 1200.0, "{counting:?}: {accepted}");
    }
}

#[test]
fn after_any_one_wait_it_is_back_at_full_pace_and_finds_a_rise_within_minutes() {
    let mut runs = Vec::new();
    for counting in [Sliding, Fixed, Bucket] {
        for (from, wait) in
            [2.0, 700.0].into_iter().flat_map(|from| [30.0, 130.0, 280.0].map(|wait| (from, wait)))
        {
            let (end, rise) = (from + wait, from + wait + 600.0);
            let [mut before, mut after] =
                [300.0, 900.0].map(|quota| api(counting, 60.0, quota, None));
            let server = &mut |now: Time| match now.as_secs_f64() {
                secs if (from..end).contains(&secs) => throttled((end - secs).ceil() as u64),
                secs if secs < rise => before(now),
                _ => after(now),
            };
            let mut client = Client::new();
            client.work(rise + 900.0, server);
            let [back, risen] =
                [rise - 180.0, rise + 720.0].map(|from| client.accepted(from..from + 180.0));
            runs.push((counting, from, wait, back / 900.0, risen / 2700.0));
        }
    }
    assert!(runs.iter().all(|run| run.3 > 0.85 && run.4 > 0.9), "{runs:.2?}");
}
