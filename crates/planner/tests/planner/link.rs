//! Settings links.

use std::time::Duration;

use quotapace_planner::{Setup, link};
use quotapace_sim::api::Dialect;
use quotapace_sim::scenario::Story;

const DOTNET_LINK: &str = "#sim?mode=cubic&n=3&q=1800&d=1500&seed=7&story=cut\
                           &o.maxUnitsPerMinute=2700&o.maxWait=90.5&o.aimd.increaseStep=600";

#[test]
fn a_link_of_the_dotnet_simulator_opens_and_is_written_the_same() {
    let opened = link::read(&format!("https://example.org/docs/?a=b{DOTNET_LINK}")).unwrap();
    let (Setup { scenario, mode, .. }, options) = (&opened.setup, opened.setup.options());
    assert_eq!(
        (mode.key(), scenario.story, scenario.instances, scenario.seed),
        ("cubic", Story::Cut, 3, 7)
    );
    assert_eq!((scenario.quota, scenario.demand), (1800.0, 1500.0));
    assert_eq!((options.max_units_per_minute, options.aimd.increase_step), (2700.0, 600.0));
    assert_eq!(options.max_wait, Duration::from_millis(90_500));
    assert_eq!((link::write(&opened.setup).as_str(), opened.problems), (DOTNET_LINK, vec![]));
}

#[test]
fn every_setting_survives_a_link() {
    let mut setup = link::read(
        "#sim?mode=none&seed=18446744073709551615&api=bucket&window=2.5&headers=true&noRetryAfter=1\
         &countRefused=true&penalty=9&latency=1.5&latencySpread=0.5&costs=3:1,9:0.5&hot=0.8&fleet=live\
         &configured=7&length=77&events=3:quota:x0.5:6,9:outage:4&o.enabled=false\
         &apiLimits=5+requests/s+fixed,3+in+flight&retryAfter=4&bare503=1&strays=0.01&delay=0.02\
         &coldStart=0.5&stalls=0.1&fixedWindows=blended&refusalLatency=0.1\
         &o.maxUnitsPerMinute=Infinity&o.burst=0.0000001",
    )
    .inspect(|opened| assert_eq!(opened.problems, Vec::<String>::new()))
    .unwrap()
    .setup;
    setup.set_name("a&b=c #é+%20").unwrap();
    assert_eq!(link::read(&link::write(&setup)).unwrap().setup, setup);
}

#[test]
fn a_link_has_room_for_the_most_events() {
    let events = ["1209600:demand:x0.3333333333333333:1209600"; 500].join(",");
    let opened = link::read(&format!("#sim?events={events}")).unwrap();
    assert_eq!(opened.setup.scenario.events.len(), 500);
    assert_eq!(link::read(&link::write(&opened.setup)).unwrap(), opened);
}

#[test]
fn a_part_that_comes_again_is_judged_once() {
    let opened = link::read(&format!("#sim?{}", "o.burst=0&".repeat(1000))).unwrap();
    assert_eq!(opened.problems.len(), 1);
}

#[test]
fn each_bad_part_is_named_and_the_rest_applies() {
    let opened = link::read(
        "#sim?n=0&q=1800&mode=best&o.brust=3&o.aimd.decreaseFactor=2&o.queueLimit=9&x=1",
    )
    .unwrap();
    assert_eq!(opened.setup, link::read("#sim?q=1800&o.queueLimit=9").unwrap().setup);
    assert_eq!(opened.problems.len(), 5);
    for part in
        ["from 1 to 200", "\"best\"", "o.burst", "is 2, but must be above 0 and below 1", "\"x\""]
    {
        assert!(opened.problems.iter().any(|problem| problem.contains(part)), "{part}: {opened:?}");
    }
}

#[test]
fn parts_that_need_each_other_outlive_an_invalid_one() {
    let rates = "o.minUnitsPerMinute=7000&o.initialUnitsPerMinute=8000&o.maxUnitsPerMinute=9000";
    let opened = link::read(&format!("#sim?{rates}&o.cubic.beta=1")).unwrap();
    assert_eq!(opened.setup, link::read(&format!("#sim?{rates}")).unwrap().setup);
    assert_eq!(opened.problems.len(), 1);
}

#[test]
fn work_past_a_limit_is_left_out() {
    for (part, limit) in [
        ("d=1e9", "50,000"),
        ("n=200&d=5000&length=604800", "500,000,000"),
        ("d=1e6&o.queueLimit=2000000000&o.maxWait=9000", "2,000,000"),
    ] {
        let opened = link::read(&format!("#sim?{part}")).unwrap();
        assert!(opened.problems.iter().any(|problem| problem.contains(limit)), "{opened:?}");
        assert_eq!(opened.setup.validate(), Ok(()));
    }
    assert!(link::read(&format!("#sim?{}", "n=1&".repeat(link::MAX_BYTES))).is_err());
}

#[test]
fn a_link_with_the_old_key_for_a_preset_keeps_its_one_limit_and_ietf_headers() {
    let read = |query: &str| {
        let opened = link::read(&format!("#sim?{query}")).unwrap();
        assert_eq!(opened.problems, [""; 0]);
        assert_eq!(link::read(&link::write(&opened.setup)).unwrap().setup, opened.setup);
        let (s, options) = (&opened.setup.scenario, opened.setup.options());
        (
            s.api.headers,
            s.api_limits.len(),
            s.api.window,
            s.refusal_latency,
            options.burst.as_secs(),
        )
    };
    assert_eq!(read("preset=openai"), (Some(Dialect::Ietf), 0, 10.0, None, 2));
    assert_eq!(read("provider=openai"), (Some(Dialect::OpenAi), 1, 60.0, Some(0.2), 10));
    assert_eq!(read("window=5&headers=false&preset=anthropic"), (None, 0, 5.0, None, 1));
    assert_eq!(read("preset=sharepoint"), read("headers=0"));
    assert_eq!(read("preset=sharepoint&headers=true"), read("headers=ietf"));
    assert_eq!(read("preset=github"), read("headers=1&window=3600"));
}
