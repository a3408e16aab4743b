//! The first two minutes against the limiters that web servers come with.

use quotapace_core::ControllerKind;
use quotapace_core::Counting::{Bucket, Fixed};
use quotapace_sim::api::{ApiModel, Dialect, FixedKind};
use quotapace_sim::scenario::{Change, Event, Story};
use quotapace_sim::suite::{Summary, Trial};
use quotapace_sim::{Mode, Scenario};

/// A backlog of quick calls, for two minutes.
fn short_run() -> Scenario {
    let (backlog, workers, length) = (Some(1_000_000), Some(64), Some(120));
    let (story, costs, instances) = (Story::Free, "1".parse().unwrap(), 1);
    let (delay, latency, latency_spread, refusal_latency) = (0.0007, 0.05, 0.5, Some(0.002));
    let world =
        Scenario { backlog, workers, length, story, costs, instances, ..Scenario::default() };
    Scenario { delay, latency, latency_spread, refusal_latency, ..world }
}

fn nginx(limit: &str) -> Scenario {
    let api = ApiModel { bare_503: true, ..ApiModel::default() };
    Scenario { api, api_limits: vec![limit.parse().unwrap()], quota: 1e6, ..short_run() }
}

fn express(calls_per_sec: f64, window: f64, headers: Option<Dialect>) -> Scenario {
    let (counting, fixed_kind) = (Fixed, FixedKind::FirstCall);
    let api = ApiModel { counting, fixed_kind, window, headers, ..ApiModel::default() };
    Scenario { api, quota: 60.0 * calls_per_sec, ..short_run() }
}

/// On each of the seeds 1 to 8.
#[track_caller]
fn assert_good(world: &Scenario, least_used: f64, most_throttled: f64) -> Summary {
    let learner = Trial::entrant(Mode::Adaptive(ControllerKind::Learner));
    let scores: Vec<_> = (1..=8)
        .map(|seed| Trial::new(Scenario { seed, ..world.clone() }).score(&learner))
        .collect();
    let summary = Summary::of(&scores);
    assert!(
        summary.worst_use > least_used && summary.worst_throttled < most_throttled,
        "{summary:?} in {world:?}"
    );
    summary
}

#[test]
fn no_burst_is_seen_whichever_call_of_the_first_burst_passes() {
    assert_good(&nginx("1 requests/15ms bucket"), 0.88, 0.02);
}

#[test]
fn a_cap_on_quick_calls_is_taken_neither_for_a_rate_nor_for_no_burst() {
    for cap in [1, 2, 4, 6, 10] {
        assert_good(
            &Scenario { cold_start: 0.1, ..nginx(&format!("{cap} in flight")) },
            0.85,
            0.02,
        );
    }
}

#[test]
fn a_shallow_bucket_that_the_start_overshoots_is_soon_measured_again() {
    assert_good(&Scenario { latency: 0.005, ..nginx("20 requests/200ms bucket") }, 0.92, 0.02);
}

#[test]
fn first_calls_that_a_new_connection_holds_up_teach_no_low_rate() {
    let api = ApiModel { counting: Fixed, window: 1.0, ..ApiModel::default() };
    let rate = Scenario { api, quota: 600.0, cold_start: 2.0, ..short_run() };
    let api_limits = vec!["2 in flight".parse().unwrap()];
    let cap = Scenario { api_limits, quota: 1e6, ..rate.clone() };
    for world in [rate, cap] {
        assert_good(&world, 0.8, 0.05);
    }
}

#[test]
fn a_probe_that_is_refused_slowly_does_not_split_a_block() {
    let world = express(20.0, 15.0, None);
    let (api, refusal_latency) = (ApiModel { retry_after: false, ..world.api }, Some(0.1));
    let uneven = Scenario { api, refusal_latency, latency_spread: 1.0, delay: 0.02, ..world };
    assert!(assert_good(&uneven, 0.94, 0.02).mean_throttled < 0.012);
}

/// HAProxy's estimate opens late, so the probe that passes comes long after the window's end.
#[test]
fn a_first_measure_that_late_probes_gave_is_soon_tested() {
    let world = express(20.0, 10.0, None);
    let (retry_after, counts_refused, fixed_kind) = (false, true, FixedKind::Blended);
    let api = ApiModel { retry_after, counts_refused, fixed_kind, ..world.api };
    let (latency, delay, refusal_latency, latency_spread) = (0.005, 0.005, Some(0.02), 1.0);
    let world = Scenario { api, latency, delay, refusal_latency, latency_spread, ..world };
    assert_good(&world, 0.8, 0.02);
}

#[test]
fn a_slow_server_with_no_burst_refuses_few_calls_at_the_start() {
    // Ten refusals in a run are forgiven.
    assert_good(&nginx("1 requests/200ms bucket"), 0.95, 0.003);
}

#[test]
fn strays_do_not_widen_the_gaps_for_good() {
    for strays in [0.02, 0.05] {
        let mut world = Scenario { length: Some(900), ..nginx("1 requests/20ms bucket") };
        world.api.strays = strays;
        assert!(assert_good(&world, 0.3, 0.05).mean_use > 0.6);
    }
}

#[test]
fn clients_that_collide_where_there_is_no_burst_do_not_slow_down_for_good() {
    let world = Scenario { rivals: 1, length: Some(900), ..nginx("1 requests/50ms bucket") };
    assert_good(&world, 0.5, 0.1);
}

#[test]
fn stalls_do_not_widen_the_gaps() {
    let run = assert_good(&Scenario { stalls: 0.01, ..nginx("1 requests/15ms bucket") }, 0.7, 0.03);
    assert!(run.mean_use > 0.85, "{run:?}");
}

/// A pool of threads lets calls overtake each other by far more than a network does.
#[test]
fn calls_that_were_overtaken_still_count_against_stated_room() {
    let world = express(20.0, 10.0, Some(Dialect::GitHub));
    assert_good(&Scenario { delay: 0.2, latency_spread: 1.0, ..world }, 0.75, 0.015);
}

/// The LLM job: slow calls fill a window, and are refused in small crowds as it reopens.
#[test]
fn a_window_that_reopens_is_not_taken_for_a_small_cap() {
    let learner = Trial::entrant(Mode::Adaptive(ControllerKind::Learner));
    for seed in 2001..=2100 {
        let at = 70 + 10 * (seed % 4) as u32;
        let world = Scenario {
            seed,
            length: Some(300),
            workers: Some(128),
            backlog: Some(100_000_000),
            quota: 500_000.0,
            costs: "65".parse().unwrap(),
            events: vec![Event { at, change: Change::Costs(14), lasts: None }],
            api_limits: vec!["1000 requests/min".parse().unwrap()],
            latency: 5.0,
            latency_spread: 0.6,
            refusal_latency: Some(0.05),
            delay: 0.005,
            stalls: 0.03,
            cold_start: 0.3,
            ..short_run()
        };
        let score = Trial::new(world).score(&learner);
        assert!(score.used > 0.85, "{seed}: {score:?}");
    }
}

#[test]
fn first_calls_that_overtake_each_other_do_not_halve_a_cap() {
    let world = Scenario { cold_start: 0.1, latency: 0.2, ..nginx("2 in flight") };
    let learner = Trial::entrant(Mode::Adaptive(ControllerKind::Learner));
    for seed in (1..=40).chain([2016, 2041]) {
        let score = Trial::new(Scenario { seed, ..world.clone() }).score(&learner);
        assert!(score.used > 0.9, "{seed}: {score:?}");
    }
}

#[test]
fn workers_that_are_all_busy_do_not_pass_for_a_cap_again_and_again() {
    let (latency, refusal_latency, latency_spread) = (0.5, None, 0.0);
    let api = ApiModel { counting: Fixed, window: 1.0, ..ApiModel::default() };
    let world =
        Scenario { api, quota: 6000.0, latency, refusal_latency, latency_spread, ..short_run() };
    let learner = Trial::entrant(Mode::Adaptive(ControllerKind::Learner));
    for seed in (1..=40).chain([2185, 2248]) {
        let score = Trial::new(Scenario { seed, ..world.clone() }).score(&learner);
        assert!(score.throttled < 0.03, "{seed}: {score:?}");
    }
}

/// Its first wait fits the end of a much longer window as well.
#[test]
fn a_short_window_that_is_taken_for_a_long_one_is_tested_while_it_is_filled() {
    assert_good(&Scenario { latency: 0.01, ..express(4.0, 3.0, None) }, 0.55, 0.03);
}

/// Such a reset reads as two seconds too late.
#[test]
fn an_epoch_reset_does_not_stretch_a_short_window() {
    for (calls_per_sec, window) in [(15.0, 1.0), (15.0, 2.0), (15.0, 3.0), (100.0, 1.0), (4.0, 1.0)]
    {
        for latency in [0.05, 0.6] {
            let world = express(calls_per_sec, window, Some(Dialect::GitHub));
            assert_good(&Scenario { latency, cold_start: 0.1, ..world }, 0.9, 0.001);
        }
    }
}

#[test]
fn an_epoch_reset_does_not_stretch_a_window_that_is_not_round() {
    for window in [6.0, 7.0, 11.0, 12.0] {
        let world = express(10.0, window, Some(Dialect::GitHub));
        assert_good(&Scenario { length: Some(600), ..world }, 0.95, 0.001);
    }
}

#[test]
fn a_buckets_epoch_reset_is_not_taken_for_a_short_windows() {
    let api = ApiModel {
        counting: Bucket,
        window: 10.0,
        headers: Some(Dialect::GitHub),
        ..ApiModel::default()
    };
    assert_good(&Scenario { api, quota: 1200.0, ..short_run() }, 0.95, 0.001);
}

#[test]
fn rivals_lose_no_time_to_the_rounding_of_a_short_windows_reset() {
    for window in [2.0, 5.0] {
        assert_good(
            &Scenario { rivals: 3, ..express(15.0, window, Some(Dialect::Ietf)) },
            0.92,
            0.02,
        );
    }
}

#[test]
fn rivals_lose_only_a_second_to_an_epoch_reset_and_stay_equal() {
    let world = express(20.0, 10.0, Some(Dialect::GitHub));
    let summary = assert_good(&Scenario { rivals: 3, length: Some(900), ..world }, 0.88, 0.005);
    assert!(summary.worst_fairness > 0.9, "{summary:?}");
}

#[test]
fn rivals_on_a_short_window_go_by_refusals_where_its_reset_is_an_epoch() {
    for window in [1.0, 2.0] {
        let world = express(15.0, window, Some(Dialect::GitHub));
        assert_good(&Scenario { rivals: 3, ..world }, 0.8, 0.1);
    }
}

#[test]
fn uneven_delays_do_not_stretch_a_short_window_either() {
    let world = express(15.0, 1.0, Some(Dialect::GitHub));
    assert_good(&Scenario { delay: 0.02, ..world }, 0.85, 0.02);
}
