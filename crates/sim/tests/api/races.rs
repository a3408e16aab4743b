//! The API's features in whole races.

use quotapace_sim::{Entrant, Mode, Race, Results};

use crate::support::scenario;

fn unlimited(parts: &str) -> Results {
    let scenario = scenario(parts);
    Race::run(&scenario, &[Entrant::new(Mode::NoLimiter, scenario.base_options())])[0]
}

#[test]
fn a_flood_gets_what_the_tightest_limit_sustains_and_that_counts_as_all_there_is() {
    for parts in [
        "api-limits=600 units/min fixed",
        "costs=3&api-limits=4 requests/s bucket",
        "latency=5&api-limits=10 in flight",
        "latency=5&latency-spread=0.5&refusal-latency=0.02&delay=0.03&api-limits=10 in flight",
    ] {
        let (results, rate) = (unlimited(parts), scenario(parts).sustainable_rate());
        assert!((results.throughput / rate - 1.0).abs() < 0.08, "{parts}: {results:?}");
        assert!(results.unused < 0.05 && results.quota_used > 0.95, "{parts}: {results:?}");
    }
}

#[test]
fn a_limit_for_a_day_may_be_spent_in_a_race() {
    let ample = unlimited("demand=1000&api-limits=100000 units/day");
    assert_eq!(ample, unlimited("demand=1000"));
    let spent = unlimited("api-limits=9000 units/day");
    assert_eq!((spent.throughput, spent.unused < 1e-9), (600.0, true));
}

#[test]
fn larger_requests_move_the_limit_that_binds() {
    let parts = "quota=3000&costs=1&api-limits=1000 requests/min&events=300:costs:x10";
    for work in ["length=600", "length=600&backlog=1e9"] {
        let results = unlimited(&format!("{parts}&{work}"));
        assert!((results.throughput / 2000.0 - 1.0).abs() < 0.02, "{results:?}");
        assert!(results.unused < 0.02, "{results:?}");
    }
}

#[test]
fn a_refusal_has_a_latency_of_its_own_and_a_delay_comes_on_top() {
    let throttled = |parts: &str| {
        unlimited(&format!("events=0:quota:0&latency=30&length=10&{parts}")).throttled
    };
    assert_eq!(throttled(""), 0.0);
    assert_eq!(throttled("refusal-latency=6&delay=4"), 0.0);
    assert!(throttled("refusal-latency=6&delay=3") > 20.0);
}

#[test]
fn a_delayed_call_is_decided_when_it_arrives() {
    let parts = "demand=600&length=20&events=0:outage:5";
    assert!(unlimited(parts).throttled > 20.0);
    assert_eq!(unlimited(&format!("{parts}&delay=5")).throttled, 0.0);
}

#[test]
fn a_cold_start_bunches_only_the_first_calls() {
    let throttled =
        |parts: &str| unlimited(&format!("demand=300&api-limits=50 requests/s&{parts}")).throttled;
    assert_eq!(throttled("length=60"), 0.0);
    assert!(throttled("length=60&cold-start=30") > 50.0);
    assert_eq!(throttled("length=60&cold-start=30"), throttled("length=120&cold-start=30"));
}

#[test]
fn stalls_bunch_calls_throughout_and_the_more_of_them_the_more() {
    let parts = "demand=3000&costs=1&quota=100000&length=300&api-limits=5 requests/10ms bucket";
    let throttled = |share| unlimited(&format!("{parts}&stalls={share}")).throttled;
    let [none, few, many] = [0.0, 0.03, 0.3].map(throttled);
    assert!(few > none + 50.0 && many > 5.0 * few, "{none} {few} {many}");
}

#[test]
fn a_backlog_is_done_though_instances_go_while_calls_are_on_their_way() {
    let results = unlimited("story=deploy&backlog=20000&delay=2&api-limits=50 in flight");
    assert!(results.demand_served == 1.0 && results.done_s.is_some(), "{results:?}");
}
