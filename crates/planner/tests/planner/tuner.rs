//! The search for options.

use quotapace_core::{ControllerKind, Options};
use quotapace_planner::tuner::{Goal, Job, Outcome, Tuner, Verdict};
use quotapace_planner::{Setup, link};
use quotapace_sim::{Entrant, Race, Results};

use crate::support::setup;

const SMALL_WORLD: &str = "q=600&d=400&story=free&length=240";

fn tune(setup: &Setup, goal: Goal) -> Outcome {
    let mut tuner = Tuner::new(setup, goal).unwrap();
    while let Some(job) = tuner.next_job() {
        tuner.accept(job.run(&setup.scenario));
    }
    tuner.outcome().unwrap().clone()
}

#[test]
fn for_dotnet_it_leaves_a_quarter_of_aimds_unused_quota_with_no_more_throttles() {
    let setup = Setup::default();
    let outcome = tune(&setup, Goal { dotnet_only: true, ..Goal::default() });
    assert_eq!(outcome.verdict, Verdict::Met);
    assert!(outcome.candidates.iter().all(|c| c.options.controller != ControllerKind::Learner));
    let (pick, defaults) = (outcome.pick.score, outcome.defaults.score);
    assert!(pick.unused <= defaults.unused / 4.0, "{pick:?} {defaults:?}");
    assert!(pick.throttled <= defaults.throttled, "{pick:?} {defaults:?}");

    // Once more outside the tuner, on seeds that it has never seen.
    let [pick, aimd] = [outcome.pick.options, setup.options()].map(|options| {
        let race = |step| Race::run(&setup.scenario.reseeded(step), &[Entrant::yours(options)])[0];
        Results::median(&(0..15).map(race).collect::<Vec<_>>())
    });
    assert!(pick.unused <= aimd.unused / 4.0 && pick.throttled <= aimd.throttled, "{pick:?}");
}

#[test]
fn workers_that_get_a_link_and_answer_in_any_order_give_the_same_outcome() {
    let setup = setup(SMALL_WORLD);
    let workers_world = link::read(&link::write(&setup)).unwrap().setup.scenario;
    let mut tuner = Tuner::new(&setup, Goal::default()).unwrap();
    let mut progress = vec![tuner.progress()];
    while tuner.outcome().is_none() {
        let jobs = std::iter::from_fn(|| tuner.next_job());
        let jobs: Vec<_> = jobs.map(|job| serde_json::to_string(&job).unwrap()).collect();
        for job in jobs.iter().rev() {
            let report = serde_json::from_str::<Job>(job).unwrap().run(&workers_world);
            let report = serde_json::to_string(&report).unwrap();
            (0..2).for_each(|_| tuner.accept(serde_json::from_str(&report).unwrap()));
            progress.push(tuner.progress());
        }
    }
    assert_eq!(tuner.outcome(), Some(&tune(&setup, Goal::default())));
    assert!(progress.is_sorted() && progress[0] == 0.0 && progress.last() == Some(&1.0));
}

#[test]
fn a_stated_goal_is_kept_and_the_best_trade_offs_are_marked() {
    let mut goal = Goal::default();
    goal.set_max_throttled("0.5 %").unwrap();
    goal.set_max_wait("5s").unwrap();
    let outcome = tune(&setup(SMALL_WORLD), goal);
    let (pick, defaults) = (outcome.pick.score, outcome.defaults.score);
    // A short wait under overload takes a short queue, which turns more requests away.
    assert!(outcome.verdict == Verdict::MetByLosingWork && pick.lost > defaults.lost);
    assert!(outcome.sentence.contains("only by losing more"), "{}", outcome.sentence);
    assert!(
        pick.throttle_rate <= 0.005 && pick.p95_wait_s <= 5.0 && pick.unused < 0.15,
        "{pick:?}"
    );
    assert!(defaults.throttle_rate > 0.005);
    assert_eq!(outcome.candidates[outcome.pick_index].options, outcome.pick.options);

    let best = outcome.candidates.iter().filter(|c| c.best_trade_off);
    let mut best: Vec<_> = best.map(|c| c.score).collect();
    best.sort_by(|a, b| a.throttle_rate.total_cmp(&b.throttle_rate));
    assert!(best.len() > 1 && best.is_sorted_by_key(|score| score.throughput));
    for candidate in outcome.candidates.iter().filter(|c| c.score.p95_wait_s <= 5.0) {
        let within = best.iter().rfind(|b| b.throttle_rate <= candidate.score.throttle_rate);
        assert!(within.unwrap().throughput >= candidate.score.throughput);
    }
}

#[test]
fn it_says_when_the_goal_cannot_be_met() {
    let goal = Goal { max_throttle_rate: Some(0.0), ..Goal::default() };
    let outcome = tune(&setup(&format!("{SMALL_WORLD}&events=60:outage:60")), goal);
    assert_eq!(outcome.verdict, Verdict::NotMet);
    assert!(outcome.sentence.contains("cannot be met"), "{}", outcome.sentence);
}

#[test]
fn it_says_when_the_defaults_are_as_good() {
    let setup = setup("d=200&story=free&length=240");
    let outcome = tune(&setup, Goal::default());
    assert_eq!((outcome.verdict, outcome.pick_index), (Verdict::DefaultsAsGood, 0));
    assert_eq!(outcome.pick.options, setup.options());
}

#[test]
fn what_is_not_tuned_stays_the_users_even_if_the_defaults_win() {
    // The second wait is too short for the default rates.
    for wait in ["o.maxWait=200", "o.maxWait=2&o.minUnitsPerMinute=1000&o.maxRequestUnits=5"] {
        let setup =
            setup(&format!("d=20&length=60&o.limits=90000+requests/day&o.reserve=0.1&{wait}"));
        let outcome = tune(&setup, Goal::default());
        assert_eq!(outcome.verdict, Verdict::DefaultsAsGood);
        let untuned = |it: Options| (it.limits, it.reserve, it.max_wait);
        assert!(
            outcome.candidates.iter().all(|it| untuned(it.options) == untuned(setup.options()))
        );
        assert_eq!(untuned(outcome.pick.options), untuned(setup.options()));
    }
}

#[test]
fn a_bad_goal_or_too_large_a_world_is_refused() {
    let error = Goal::default().set_max_throttled("101").unwrap_err().to_string();
    assert!(error.contains("max-throttled") && error.contains("0 to 100"), "{error}");
    let refusal = |query, goal| Tuner::new(&setup(query), goal).err().unwrap().to_string();
    assert!(refusal("d=2000000", Goal::default()).contains("25,000,000 requests"));
    assert!(refusal("fleet=live", Goal { dotnet_only: true, ..Goal::default() }).contains(".NET"));
}
