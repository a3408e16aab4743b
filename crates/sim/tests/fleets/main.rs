//! Fleets against model APIs, with members that stay and members that live for seconds.
//! `--nocapture` shows the figures.

mod jobs;

use jobs::Jobs;
use quotapace_core::fleet::Sharing;
use quotapace_core::{ControllerKind, Counting, Options, Time};
use quotapace_sim::api::{Api, ApiModel, Dialect};
use quotapace_sim::suite::{Family, Summary, Trial};
use quotapace_sim::{Mode, Scenario};

const RATE: f64 = 1200.0;

fn short_jobs() -> impl Iterator<Item = Jobs> {
    let sizes = [1, 8].into_iter().flat_map(|at_once| [2, 15, 100].map(|calls| (at_once, calls)));
    sizes.flat_map(|(at_once, calls)| {
        [false, true].map(|is_killed| Jobs { at_once, calls, is_killed })
    })
}

fn ample_api() -> Api {
    Api::new(ApiModel::default(), 1e9, &[], 1)
}

#[test]
fn short_jobs_keep_to_the_maximum_and_use_it() {
    let learner = Options { max_units_per_minute: RATE, ..Options::default() };
    let aimd =
        Options { initial_units_per_minute: RATE, max_units_per_minute: RATE, ..Options::aimd() };
    for (jobs, options) in short_jobs().flat_map(|jobs| [(jobs, aimd), (jobs, learner)]) {
        let served = jobs.run(options, ample_api(), 3);
        // One limiter alone may also begin with a burst of ten seconds.
        let first = served.fullest_minute(Time::ZERO) - RATE / 6.0;
        let most = first.max(served.fullest_minute(Time::from_secs(30)));
        let mean = served.accepted.len() as f64 / 3.0;
        println!("{:?}, {jobs:?}: at most {most}, mean {mean:.0}", options.controller);
        assert!(most <= 1.1 * RATE && (jobs.is_killed || mean >= 0.9 * RATE));
    }
}

#[test]
fn short_jobs_never_pass_a_set_limit_and_use_most_of_it() {
    let limits = "1200 requests/min".parse().unwrap();
    for (jobs, base) in
        short_jobs().flat_map(|jobs| [(jobs, Options::aimd()), (jobs, Options::default())])
    {
        let served = jobs.run(Options { limits, ..base }, ample_api(), 3);
        let (most, mean) = (served.fullest_minute(Time::ZERO), served.accepted.len() as f64 / 3.0);
        println!("{:?}, {jobs:?}: at most {most}, mean {mean:.0}", base.controller);
        assert!(most <= RATE && (jobs.is_killed || mean >= 0.9 * RATE));
    }
}

#[test]
fn short_jobs_that_are_told_nothing_learn_as_one() {
    const MINUTES: u32 = 20;
    let hidden = |counting| ApiModel { counting, ..ApiModel::default() };
    let apis = [
        hidden(Counting::Sliding),
        hidden(Counting::Fixed),
        ApiModel { window: 5.0, ..hidden(Counting::Bucket) },
        ApiModel { retry_after: false, window: 10.0, ..hidden(Counting::Sliding) },
        ApiModel { headers: Some(Dialect::Ietf), ..hidden(Counting::Sliding) },
    ];
    for model in apis {
        let [alone, one_by_one, by_eights] =
            [(1, u32::MAX), (1, 15), (8, 15)].map(|(at_once, calls)| {
                let jobs = Jobs { at_once, calls, is_killed: false };
                let served = jobs.run(Options::default(), Api::new(model, RATE, &[], 1), MINUTES);
                let accepted = served.accepted.len() as f64;
                let (used, refused) =
                    (accepted / RATE / f64::from(MINUTES), f64::from(served.refused) / accepted);
                println!(
                    "{:?}, {at_once} of {calls}: {used:.3} used, {refused:.4} refused",
                    model.counting
                );
                assert!(refused < 0.02);
                used
            });
        assert!(one_by_one > alone - 0.03 && by_eights > alone - 0.1, "{model:?}");
    }
}

#[test]
fn a_fleet_of_learners_uses_the_quota_nearly_as_well_as_one() {
    for key in ["hidden", "no-wait", "two-windows", "llm-headers", "light"] {
        let [one, four] = [(1, None), (4, Some(Sharing::Demand))].map(|(instances, fleet)| {
            let score = |seed| {
                let scenario =
                    Scenario { instances, fleet, ..Family::named(key).unwrap().world(seed) };
                Trial::new(scenario).score(&Trial::entrant(Mode::Adaptive(ControllerKind::Learner)))
            };
            let Summary { mean_use, mean_throttled, .. } = Summary::of(&[1, 2, 3].map(score));
            println!("{key}, {instances}: {mean_use:.3} used, {mean_throttled:.4} throttled");
            mean_use
        });
        assert!(four > one - 0.05, "{key}");
    }
}
