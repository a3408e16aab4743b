//! The live run and its marks.

use quotapace_core::Time;
use quotapace_sim::live::HISTORY_SECS;
use quotapace_sim::scenario::Change;
use quotapace_sim::{Mode, Race};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{run_to, setup};

fn explanations(query: &str, second: u32) -> Vec<String> {
    let live = run_to(setup(query).live(), second);
    let options = &live.entrant().options;
    live.marks().iter().map(|mark| format!("{}: {}", mark.title(), mark.explain(options))).collect()
}

#[track_caller]
fn assert_one_has(texts: &[String], parts: &[&str]) {
    assert!(
        texts.iter().any(|text| parts.iter().all(|part| text.contains(part))),
        "{parts:?} in {texts:#?}"
    );
}

#[test]
fn however_frames_slice_it_the_live_run_is_the_race() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for query in ["story=scale", "story=outage&api=bucket&window=10&latencySpread=1&noRetryAfter=1"]
    {
        for mode in Mode::all() {
            let setup = setup(&format!("{query}&mode={}", mode.key()));
            let end = Time::from_secs(setup.scenario.length());
            let mut sliced = setup.live();
            while sliced.now() < end {
                sliced.step_toward(
                    end.min(sliced.now().plus_nanos(rng.random_range(0..700_000_000))),
                );
                sliced.fills();
            }
            let whole = run_to(setup.live(), setup.scenario.length());
            assert_eq!((sliced.history(), sliced.marks()), (whole.history(), whole.marks()));

            let race = Race::run(&setup.scenario, &[setup.live_entrant()])[0];
            let live = sliced.figures();
            assert_eq!((live.throttled as f64, live.p95_wait_s), (race.throttled, race.p95_wait_s));
            assert_eq!(live.lost as f64, race.lost);
        }
    }
}

#[test]
fn marks_explain_cuts_pauses_the_maximum_and_the_story() {
    let outage = explanations("mode=aimd&story=outage", 280);
    assert_one_has(
        &outage,
        &["Cut · instance 1", "DecreaseFactor (0.7)", "from", "sent before the cut"],
    );
    assert_one_has(
        &outage,
        &["Pause", "Retry-After: 90 s", "MaxPause shortened the pause to 30 s"],
    );
    assert_one_has(&outage, &["Story · 3:00", "down for 90 s"]);
    assert_one_has(&outage, &["Story · 4:30", "up again"]);
    assert_one_has(
        &explanations("mode=aimd&o.maxUnitsPerMinute=1800", 60),
        &["Maximum reached", "900 units"],
    );
}

#[test]
fn what_a_removed_instance_had_queued_counts_as_lost() {
    let mut live = run_to(setup("mode=fixed&story=free").live(), 20);
    let doomed = live.instances().last().unwrap().queued;
    assert_eq!((doomed > 50, live.figures().lost), (true, 0));
    live.intervene(Change::Instances(1), None);
    let live = run_to(live, 21);
    assert_eq!((live.instances().len(), live.figures().rate), (1, Some(1500.0)));
    assert!(live.figures().lost.abs_diff(doomed.into()) < 30, "{:?}", live.figures());
}

#[test]
fn history_and_marks_keep_to_the_last_minutes() {
    let live = run_to(setup("mode=cubic").live(), 3000);
    assert_eq!(live.history().len(), HISTORY_SECS as usize + 1);
    assert!(live.marks()[0].time >= Time::from_secs(3000 - HISTORY_SECS));
}
