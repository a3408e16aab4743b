//! Presets, stories of one's own, backlogs and spread.

use quotapace_core::Time;
use quotapace_planner::{Setup, Standings, link, table};
use quotapace_sim::live::Live;
use quotapace_sim::scenario::{Amount, Change, Preset};
use quotapace_sim::{Entrant, Mode, Race, Results, Spread};

use crate::support::{set, setup};

/// The lanes of every race. That of SDK retries, which gives work up, has tests of its own.
fn entrants(setup: &Setup) -> Vec<Entrant> {
    setup.entrants().into_iter().filter(|entrant| entrant.mode != Mode::SdkRetries).collect()
}

fn race(setup: &Setup) -> Vec<Results> {
    Race::run(&setup.scenario, &entrants(setup))
}

#[test]
fn under_every_preset_the_limiter_finds_the_quota() {
    for &(preset, key, _) in Preset::CHOICES {
        let setup = setup(&format!("provider={key}"));
        let [unlimited, _, aimd, ..] = race(&setup)[..] else { panic!("too few lanes") };
        assert!(aimd.unused < 0.15 && aimd.throttled * 50.0 < unlimited.throttled, "{key}");
        assert!(!setup.has_own_lane(), "{key}");
        assert_eq!(preset.published().and(preset.assumed()).is_none(), key == "generic");
    }
    assert_eq!(setup("preset=generic"), Setup::default());
}

#[test]
fn presets_hold_the_published_figures() {
    let window_holds = |key: &str| {
        let scenario = setup(&format!("provider={key}")).scenario;
        (scenario.quota * scenario.api.window / 60.0) as u32
    };
    assert_eq!(["github", "shopify", "stripe", "discord"].map(window_holds), [5000, 40, 100, 50]);
}

#[test]
fn an_edited_preset_survives_its_link() {
    for &(_, key, _) in Preset::CHOICES {
        let mut edited = setup(&format!("provider={key}"));
        // Back to the values that a link without a preset leaves out.
        for (name, text) in [("api", "sliding"), ("headers", "false"), ("latency", "0.2")] {
            set(&mut edited, name, text);
        }
        set(&mut edited, "Burst", "10");
        let opened = link::read(&link::write(&edited)).unwrap();
        assert_eq!((opened.setup, opened.problems.len()), (edited, 0), "{key}");
    }
}

#[test]
fn a_new_preset_keeps_the_users_options_and_fits_the_other_rates_to_them() {
    let mut setup = setup("o.maxUnitsPerMinute=2700&o.queueLimit=7");
    set(&mut setup, "preset", "openai");
    let options = setup.options();
    assert_eq!((options.max_units_per_minute, options.queue_limit), (2700.0, 7));
    assert_eq!(setup.validate(), Ok(()));
}

#[test]
fn no_world_is_refused_for_an_option_that_the_user_never_touched() {
    for &(_, key, _) in Preset::CHOICES {
        for more in ["n=20", "n=200&d=1", "q=1", "q=1&n=200&d=1", "q=1e8"] {
            setup(&format!("provider={key}&{more}"));
        }
    }
}

#[test]
fn interventions_kept_in_a_link_repeat_the_live_run() {
    let run_to = |live: &mut Live, millis: u64| {
        while live.step_toward(Time::from_nanos(millis * 1_000_000)) {}
    };
    let mut setup = setup("events=20:outage:5,40:demand:x2:30");
    let mut live = setup.live();
    for (millis, change, lasts) in [
        (0, Change::Demand(Amount::To(2500.0)), None),
        (39_300, Change::Quota(Amount::To(2000.0)), None),
        (39_800, Change::Quota(Amount::To(2400.0)), None),
        (70_000, Change::Instances(5), None),
        (100_500, Change::Quota(Amount::Times(0.5)), Some(60)),
    ] {
        run_to(&mut live, millis);
        live.intervene(change, lasts);
    }
    run_to(&mut live, 250_000);

    let replay = |setup: &Setup| {
        let mut live = link::read(&link::write(setup)).unwrap().setup.live();
        run_to(&mut live, 250_000);
        (live.history().clone(), live.figures())
    };
    let seen = (live.history().clone(), live.figures());
    assert_ne!(replay(&setup), seen);
    setup.scenario.events.extend(live.interventions());
    assert_eq!(replay(&setup), seen);
}

#[test]
fn a_backlog_is_done_when_the_rate_says() {
    let results = race(&setup("story=free&backlog=30250"));
    let done: Vec<_> = results.iter().map(|lane| lane.done_s.unwrap()).collect();
    // Ten windows hold 30,000. At the fixed 1,500 a minute, the bucket's 250 come first.
    assert!((600.0..615.0).contains(&done[0]) && (done[1] - 1200.0).abs() < 3.0, "{done:?}");
    assert!(done[2..].iter().all(|&secs| 600.0 < secs && secs < done[1]), "{done:?}");
}

#[test]
fn no_unit_of_a_backlog_is_lost_or_sent_twice() {
    for query in [
        "story=outage&noRetryAfter=1",
        "story=free&events=30:instances:5,60:instances:1,90:instances:3,100:deploy:10",
        "latency=0",
        "latencySpread=1&penalty=20",
    ] {
        let setup = setup(&format!("backlog=20011&{query}"));
        let race = Race::new(&setup.scenario, &entrants(&setup)).finish();
        for ((entrant, samples), results) in race.lanes().zip(race.results()) {
            let last = samples.last().unwrap();
            assert_eq!((last.accepted_units, last.lost), (20_011, 0), "{query}: {}", entrant.key());
            assert!(results.done_s.unwrap() <= race.length().into() && samples.len() <= 901);
        }
        assert_eq!(race.progress(), 1.0);
    }
}

#[test]
fn what_a_limiter_rejects_of_a_backlog_is_lost_as_it_is_for_a_real_client() {
    let results = race(&setup("backlog=20011&o.queueLimit=0"));
    let (yours, standard) = results.split_last().unwrap();
    assert!(yours.lost > 0.0 && yours.done_s.is_none() && yours.demand_served < 1.0, "{yours:?}");
    assert!(standard.iter().all(|lane| lane.lost == 0.0 && lane.done_s.is_some()));
}

#[test]
fn a_backlog_that_the_api_cannot_take_is_never_done() {
    let setup = setup("backlog=8000&costs=4000");
    let done = table::columns(&setup.scenario)[0];
    assert!(race(&setup).iter().all(|lane| done.text(lane).starts_with("never")));
}

#[test]
fn spread_and_csv_give_the_percentiles_over_seeds() {
    let setup = setup("length=400");
    let lane = race(&setup)[2];
    let run = |n: u32| Results {
        throughput: f64::from(1000 + n * 100),
        recovery_s: (n < 15).then_some(n.into()),
        ..lane
    };
    let races: Vec<_> = (0..=20).rev().map(|n| vec![run(n)]).collect();
    let spread = Spread::per_lane(&races)[0];
    let columns = table::columns(&setup.scenario);
    assert_eq!(columns[0].text(&spread.median), "2,000");
    assert_eq!(columns[0].range_text(&spread), "1,100 – 2,900");
    assert_eq!(columns.last().unwrap().range_text(&spread), "1.0 s – never");

    let csv = table::csv(&Standings::new(&setup.scenario, &setup.entrants()[2..3], &races));
    assert!(csv.starts_with("mode,throughput,throughput_p5,throughput_p95,share,"), "{csv}");
    assert!(csv.contains("_p95\naimd,2000,1100,2900,") && csv.contains(",10,1,,"), "{csv}");
}
