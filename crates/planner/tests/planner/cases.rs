//! The named cases, the lane of SDK retries, and interactive calls.

use quotapace_planner::{CASES, Case, Standings, link};
use quotapace_sim::{Mode, Results};

use crate::support::{set, setup, standings};

fn lane<'a>(race: &'a Standings, key: &str) -> Option<&'a Results> {
    race.lanes.iter().find(|(entrant, _)| entrant.key() == key).map(|(_, lane)| &lane.median)
}

#[test]
fn a_case_has_a_short_link_and_lasts_while_only_the_first_screen_changes() {
    let keys = CASES.each_ref().map(|case| case.key);
    assert_eq!(keys, ["two-limits", "in-flight", "strays", "interactive", "workers"]);
    for case in &CASES {
        let mut opened = setup(&format!("case={}", case.key));
        assert_eq!((link::write(&opened), Case::of(&opened.scenario)), (case.link(), Some(case)));
        set(&mut opened, "seed", "7");
        assert_eq!(link::write(&opened), case.link() + "&seed=7");
        assert_eq!(setup(&format!("seed=7&case={}", case.key)), opened);
        set(&mut opened, "latency", "0.7");
        assert_eq!(Case::of(&opened.scenario), None);
        assert_eq!(link::read(&link::write(&opened)).unwrap().setup, opened);
    }
    assert!(link::read("#sim?case=best").unwrap().problems[0].contains("one of two-limits"));
}

#[test]
fn what_a_guide_says_of_its_world_is_so() {
    for (key, words, part) in [
        ("two-limits", "from 4:00 this job’s calls are four times", "events=240:costs:x4"),
        ("two-limits", "Anthropic", "provider=anthropic"),
        ("in-flight", "only 20 calls at a time", "apiLimits=20%20in%20flight"),
        ("in-flight", "60 workers", "workers=60"),
        ("strays", "One call in 200", "strays=0.005"),
        ("interactive", "200 workers", "workers=200"),
        ("interactive", "the headers state", "headers=ietf"),
        ("workers", "three of them", "rivals=3"),
        ("workers", "Anthropic", "provider=anthropic"),
    ] {
        // One more setting, so that the link spells the case out.
        let spelled = link::write(&setup(&format!("case={key}&delay=0.01")));
        assert!(Case::named(key).unwrap().guide.contains(words), "{words}");
        assert!(spelled.split('&').any(|it| it.ends_with(part)), "{spelled} lacks {part}");
    }
    assert!(CASES.iter().all(|case| !case.guide.contains(['%']) && !case.guide.contains("win")));
}

#[test]
fn a_link_with_no_mode_watches_the_learner_or_else_its_own_limiter() {
    let mode = |query| setup(query).mode.key();
    assert_eq!(
        ["q=900", "o.burst=3", "mode=aimd&export=winner"].map(mode),
        ["learner", "aimd", "aimd"]
    );
    assert_eq!(link::write(&setup("")), "#sim?n=2&q=3000&d=2000&seed=42&story=neighbor");
}

#[test]
fn sdk_retries_race_where_no_limiter_does_not_show_them() {
    let races = |query| setup(query).entrants().iter().any(|it| it.mode == Mode::SdkRetries);
    let queries = ["", "provider=github", "provider=openai", "provider=anthropic", "backlog=9"];
    assert_eq!(queries.map(races), [false, false, true, true, true]);
}

#[test]
fn an_sdk_makes_three_attempts_and_waits_as_it_is_told_or_backs_off() {
    let one_call = |more: &str| {
        let race =
            standings(&setup(&format!("story=free&n=1&backlog=1&latency=0&length=60&{more}")));
        let sdk = *lane(&race, "sdk").unwrap();
        (sdk.sent, sdk.gave_up, sdk.done_s)
    };
    assert_eq!(one_call("events=0:outage:20"), (2.0, 0.0, Some(20.0)));
    assert_eq!(one_call("events=0:outage:20&retryAfter=3"), (3.0, 1.0, None));
    let (sent, _, done) = one_call("events=0:outage:1&noRetryAfter=1");
    assert!(sent == 3.0 && (1.125..1.5).contains(&done.unwrap()), "{done:?}");
}

#[test]
fn interactive_calls_pass_a_limiters_queue_and_are_no_part_of_the_backlog() {
    let race = standings(&setup("story=free&n=1&backlog=9000&workers=300&interactive=120"));
    let [none, fixed] = ["none", "fixed"].map(|key| lane(&race, key).unwrap());
    assert!(fixed.p95_wait_s > 15.0 && fixed.interactive_wait_s.unwrap() < 0.5, "{fixed:?}");
    assert!(none.interactive_wait_s.is_none_or(|wait| wait > 15.0), "{none:?}");
    // The fixed rate is 1,500 a minute, with ten seconds' worth saved up.
    let expected = (9000.0 - 250.0) / (1500.0 - 120.0) * 60.0;
    assert!((fixed.done_s.unwrap() / expected - 1.0).abs() < 0.03, "{fixed:?}");
    assert_eq!(fixed.demand_served, 1.0);
}

#[test]
fn an_interactive_wait_runs_through_the_retries_and_a_lost_calls_never_ends() {
    let wait = |more: &str| {
        let query = format!("story=free&d=1&interactive=600&length=100&events=20:outage:40&{more}");
        lane(&standings(&setup(&query)), "none").unwrap().interactive_wait_s
    };
    // Calls come evenly over 100 s, so one in twenty came in the outage's first 5 s.
    assert!((wait("").unwrap() - 35.7).abs() < 1.5, "{:?}", wait(""));
    assert_eq!(wait("retryAfter=1"), None);
}

#[test]
fn a_batch_of_mixed_costs_is_spread_under_headers_that_name_no_unit() {
    for api in ["sliding", "fixed"] {
        let world = "story=free&n=1&headers=ietf&backlog=90000&workers=200&interactive=60";
        let setup = setup(&format!("{world}&api={api}&mode=learner"));
        let results = quotapace_sim::Race::run(&setup.scenario, &[setup.live_entrant()])[0];
        assert!(results.interactive_wait_s.unwrap() < 1.0, "{api}: {results:?}");
    }
}
