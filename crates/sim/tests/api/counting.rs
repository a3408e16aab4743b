//! The model API's ways of counting and answering.

use quotapace_core::Counting::{self, Bucket, Fixed, Sliding};
use quotapace_sim::api::{Api, ApiModel, FixedKind};
use quotapace_sim::scenario::Story;
use quotapace_sim::{Entrant, Mode, Race, Scenario};

use crate::support::{at, wait};

/// An API that allows 10 units a second.
fn api(counting: Counting, window: f64, change: impl FnOnce(&mut Scenario)) -> Api {
    let api = ApiModel { counting, window, ..ApiModel::default() };
    let mut scenario = Scenario { quota: 600.0, api, ..Scenario::default() };
    change(&mut scenario);
    scenario.start_api()
}

#[test]
fn a_sliding_window_frees_each_second_one_window_later() {
    let mut api = api(Sliding, 10.0, |_| {});
    assert_eq!([wait(&mut api, 0.9, 30), wait(&mut api, 4.5, 70)], [None, None]);
    assert_eq!([wait(&mut api, 5.2, 30), wait(&mut api, 5.2, 31)], [Some(5), Some(9)]);
    assert_eq!([wait(&mut api, 9.99, 1), wait(&mut api, 10.0, 30)], [Some(1), None]);
    assert_eq!(wait(&mut api, 10.0, 101), Some(10), "no wait makes room for it");
}

#[test]
fn a_short_sliding_window_has_finer_slots() {
    let mut api = api(Sliding, 1.0, |_| {});
    assert_eq!(wait(&mut api, 0.55, 10), None);
    assert_eq!([wait(&mut api, 1.45, 1), wait(&mut api, 1.5, 10)], [Some(1), None]);
}

#[test]
fn a_fixed_window_empties_all_at_once_at_a_phase_that_the_seed_picks() {
    let first_reset = |seed| {
        let mut api = api(Fixed, 60.0, |scenario| scenario.seed = seed);
        assert_eq!(wait(&mut api, 0.0, 600), None);
        let reset = f64::from(wait(&mut api, 0.0, 1).unwrap());
        assert_eq!(wait(&mut api, reset - 1.0, 1), Some(1));
        assert_eq!([wait(&mut api, reset, 600), wait(&mut api, reset, 1)], [None, Some(60)]);
        reset
    };
    let resets: Vec<_> = (0..400).map(first_reset).collect();
    for quarter in [0.0, 15.0, 30.0, 45.0] {
        let count = resets.iter().filter(|&&reset| reset > quarter && reset <= quarter + 15.0);
        assert!((70..130).contains(&count.count()), "from {quarter} s");
    }
}

#[test]
fn a_fixed_window_can_begin_with_a_call() {
    let mut api = api(Fixed, 10.0, |s| s.api.fixed_kind = FixedKind::FirstCall);
    for start in [3.0, 17.0] {
        assert_eq!([wait(&mut api, start, 100), wait(&mut api, start + 1.0, 1)], [None, Some(9)]);
    }
}

#[test]
fn a_blended_window_begins_with_a_call_and_frees_the_last_ones_units_evenly() {
    let mut api = api(Fixed, 10.0, |s| s.api.fixed_kind = FixedKind::Blended);
    assert_eq!(wait(&mut api, 3.0, 100), None);
    let end = 13.0;
    for secs in [2.5, 5.0, 7.5] {
        let room = api.accepts_at(at(end + secs - 2.0), 25).as_secs_f64();
        assert!((room - end - secs).abs() < 1e-3, "{room} is not {secs} s after {end}");
        assert_eq!(wait(&mut api, room + 1e-6, 25), None);
    }
    assert_eq!(wait(&mut api, 100.0, 100), None);
}

#[test]
fn a_bucket_starts_full_refills_steadily_and_is_trimmed_by_a_cut() {
    let mut api = api(Bucket, 10.0, |_| {});
    assert_eq!([wait(&mut api, 0.0, 100), wait(&mut api, 0.0, 25)], [None, Some(3)]);
    assert_eq!(wait(&mut api, 2.5, 25), None);
    api.set_quota(at(100.0), 300.0);
    assert_eq!([wait(&mut api, 100.0, 50), wait(&mut api, 100.0, 10)], [None, Some(2)]);
}

#[test]
fn refused_calls_can_count() {
    for (counts_refused, expected) in [(false, None), (true, Some(5))] {
        let mut api = api(Sliding, 10.0, |s| s.api.counts_refused = counts_refused);
        assert_eq!([wait(&mut api, 0.0, 100), wait(&mut api, 5.0, 40)], [None, Some(5)]);
        assert_eq!(wait(&mut api, 10.0, 61), expected.map(|secs: u32| secs + 5));
    }
}

#[test]
fn a_breach_can_shut_everyone_out_and_calls_during_the_penalty_do_not_extend_it() {
    let mut api = api(Bucket, 1.0, |scenario| scenario.api.penalty = 200);
    assert_eq!([wait(&mut api, 0.0, 10), wait(&mut api, 0.0, 1)], [None, Some(200)]);
    assert_eq!([wait(&mut api, 150.0, 1), wait(&mut api, 200.0, 1)], [Some(50), None]);
    assert_eq!(api.penalties(), 1);
}

/// Every call is refused, and demand stops after a second.
fn throttles_by_second(change: impl FnOnce(&mut Scenario)) -> Vec<u64> {
    let mut scenario = Scenario {
        story: Story::Free,
        events: vec!["0:quota:0".parse().unwrap(), "1:demand:0".parse().unwrap()],
        length: Some(30),
        demand: 30_000.0,
        ..Scenario::default()
    };
    change(&mut scenario);
    let race = Race::new(&scenario, &[Entrant::new(Mode::NoLimiter, scenario.base_options())]);
    let race = race.finish();
    race.lanes().next().unwrap().1.iter().map(|sample| sample.throttled).collect()
}

#[test]
fn without_retry_after_retries_back_off_exponentially_with_jitter() {
    let throttles = throttles_by_second(|scenario| {
        scenario.api.retry_after = false;
        scenario.latency = 0.0;
    });
    let requests = throttles[0];
    // The three waits are 1 to 2, 2 to 4 and 4 to 8 s.
    assert_eq!(throttles[2], 2 * requests);
    assert_eq!(throttles[6], 3 * requests);
    assert!((3 * requests + 50..4 * requests - 50).contains(&throttles[10]), "{throttles:?}");
    assert_eq!((throttles[14], throttles[29]), (4 * requests, 4 * requests));
}

#[test]
fn latency_spreads_evenly_around_its_mean() {
    let throttles = throttles_by_second(|scenario| {
        (scenario.latency, scenario.latency_spread) = (10.0, 0.5);
    });
    let requests = throttles[29] as f64;
    assert_eq!((throttles[4], throttles[15]), (0, throttles[29]));
    assert!((0.35..0.55).contains(&(throttles[9] as f64 / requests)), "{throttles:?}");
}
