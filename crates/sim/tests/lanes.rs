//! How lanes drive their limiters: set limits, rivals and workers.

#[path = "api/support.rs"]
#[allow(dead_code, reason = "the rest is for tests of the API")]
mod support;

use quotapace_core::{ControllerKind, Options, Time};
use quotapace_sim::live::Live;
use quotapace_sim::{Entrant, Mode, Race, Results};
use support::scenario;

const AIMD: Mode = Mode::Adaptive(ControllerKind::Aimd);

fn race(parts: &str, mode: Mode, limits: &str) -> Results {
    let options = Options { limits: limits.parse().unwrap(), ..Options::sharepoint() };
    Race::run(&scenario(parts), &[Entrant::new(mode, options)])[0]
}

fn limiters() -> impl Iterator<Item = Mode> {
    Mode::all().filter(|mode| mode.has_limiter())
}

#[test]
fn a_set_cap_is_filled_and_never_passed() {
    for work in ["", "backlog=1e9", "fleet=live", "fleet=demand", "delay=0.01&latency-spread=0.5"] {
        for mode in limiters() {
            let parts = format!("costs=1&latency=2&length=300&api-limits=12 in flight&{work}");
            let results = race(&parts, mode, "12 in flight");
            assert_eq!(results.throttled, 0.0, "{work} {mode:?}");
            assert!(results.throughput > 0.95 * 360.0, "{work} {mode:?}: {results:?}");
        }
    }
}

#[test]
fn no_place_leaks_through_refusals_restarts_or_scaling() {
    for story in ["story=deploy", "story=scale", "story=outage", "strays=0.001"] {
        for (mode, fleet) in limiters().flat_map(|mode| [(mode, "static"), (mode, "demand")]) {
            let world = scenario(&format!("costs=1&latency=4&fleet={fleet}&{story}"));
            let limits = "12 in flight".parse().unwrap();
            let entrant = Entrant::new(mode, Options { limits, ..Options::sharepoint() });
            let mut live = Live::new(&world, entrant);
            while live.step_toward(Time::from_secs(900)) {}
            let used = live.figures().used;
            assert!((165.0..=180.0).contains(&used), "{story} {fleet} {mode:?}: {used}");
        }
    }
}

#[test]
fn set_windows_keep_every_mode_inside_the_apis() {
    for mode in limiters() {
        let parts = "quota=900&api-limits=20 requests/s&length=600";
        let results = race(parts, mode, "900 units/min, 20 requests/s");
        assert_eq!(results.throttled, 0.0, "{mode:?}");
        assert!(results.unused < 0.05, "{mode:?}: {results:?}");
    }
}

#[test]
fn a_rival_takes_a_whole_limiters_rate_whatever_the_instances_do() {
    for instances in ["instances=1", "instances=3&fleet=live", "story=scale", "story=deploy"] {
        let parts = format!("quota=1e6&demand=3000&rivals=2&{instances}");
        let throughput = race(&parts, Mode::Fixed, "").throughput;
        assert!((throughput / (3.0 * 1500.0) - 1.0).abs() < 0.04, "{instances}: {throughput}");
    }
}

#[test]
fn the_figures_count_rivals_and_the_live_run_shows_only_instances() {
    let parts = "instances=2&rivals=3&demand=400&hot=0.9";
    let results = race(parts, Mode::NoLimiter, "");
    assert!((results.throughput / 2000.0 - 1.0).abs() < 0.03, "{results:?}");
    assert!(results.unused < 0.03 && results.demand_served == 1.0, "{results:?}");

    let mut live = Live::new(&scenario("rivals=3"), Entrant::new(AIMD, Options::sharepoint()));
    while live.step_toward(Time::from_secs(200)) {}
    assert_eq!((live.instances().len(), live.history()[9].rates.len()), (2, 5));
    assert_eq!(live.marks().iter().filter_map(|mark| mark.instance).max(), Some(1));
}

#[test]
fn a_backlog_goes_no_faster_than_its_workers() {
    let parts = "quota=1e6&costs=1&latency=2&backlog=3000&instances=2&rivals=1&workers=5";
    for mode in [Mode::NoLimiter, AIMD] {
        assert_eq!(race(parts, mode, "").done_s, Some(398.0));
    }
}

#[test]
fn built_in_retries_outlast_what_makes_a_handler_give_up() {
    for manner in ["retry-after=1", "no-retry-after=true", "bare-503=true"] {
        let world = format!("costs=1&demand=30&length=900&events=60:outage:100&{manner}");
        let [outside, built_in] =
            ["resend=false", "resend=true"].map(|how| race(&format!("{world}&{how}"), AIMD, ""));
        assert!(outside.gave_up > 0.0, "{manner}");
        assert_eq!(built_in.gave_up, 0.0, "{manner}");
        assert!(built_in.throughput > outside.throughput, "{manner}");
    }
}

#[test]
fn only_openais_sdk_gives_up_on_a_wait_of_over_two_minutes() {
    let gives_up = |preset, secs| {
        let world = format!("preset={preset}&demand=50000&length=600&events=60:outage:{secs}");
        race(&world, Mode::SdkRetries, "").gave_up > 0.0
    };
    assert!(gives_up("openai", 200));
    assert!(!gives_up("openai", 120) && !gives_up("anthropic", 200));
}
