//! Worlds of the suite with a second hardship, which together have held it to a sliver of the quota.

use quotapace_core::ControllerKind;
use quotapace_sim::suite::{Family, Summary, Trial};
use quotapace_sim::{Mode, Scenario};

/// The first 16 worlds of `family`, each made `harder`.
fn summary(family: &str, harder: impl Fn(&mut Scenario)) -> Summary {
    let score = |seed| {
        let mut world = Family::named(family).unwrap().world(seed);
        harder(&mut world);
        Trial::new(world).score(&Trial::entrant(Mode::Adaptive(ControllerKind::Learner)))
    };
    Summary::of(&(1..=16).map(score).collect::<Vec<_>>())
}

#[test]
fn frequent_strays_that_name_a_long_stock_wait_are_found_out() {
    let run =
        summary("strays", |world| (world.api.strays, world.api.constant_wait) = (0.03, Some(10)));
    assert!(run.mean_use > 0.8 && run.worst_use > 0.5, "{run:?}");
}

#[test]
fn strays_with_a_long_stock_wait_leave_no_measure_of_their_own_behind() {
    // A quota that is low enough for the workers to fill, though each stray holds one for a minute.
    let run = summary("strays", |world| {
        (world.api.strays, world.api.constant_wait) = (0.04, Some(60));
        (world.quota, world.api.window, world.latency) = (600.0, 60.0, 0.1);
    });
    assert!(run.mean_use > 0.85 && run.worst_use > 0.6, "{run:?}");
}

#[test]
fn a_cap_is_learned_behind_a_long_stock_wait_or_a_penalty() {
    let stock = summary("in-flight", |world| world.api.constant_wait = Some(30));
    let penalty = summary("in-flight", |world| world.api.penalty = 60);
    assert!(stock.mean_use > 0.85 && penalty.mean_use > 0.75, "{stock:?}, {penalty:?}");
}

#[test]
fn a_hidden_window_of_an_hour_is_used_in_full() {
    let run = summary("hidden", |world| {
        (world.api.counting, world.api.window) = (quotapace_core::Counting::Fixed, 3600.0);
        (world.quota, world.length) = (10.0, Some(4 * 3600));
    });
    assert!(run.worst_use > 0.95, "{run:?}");
}

#[test]
fn strays_do_not_pull_a_cap_down() {
    let run = summary("in-flight", |world| world.api.strays = 0.01);
    assert!(run.mean_use > 0.95, "{run:?}");
}

#[test]
fn the_probes_of_rivals_do_not_keep_a_quota_spent_where_refusals_count() {
    let run = summary("refusals-count", |world| {
        (world.api.counting, world.api.window) = (quotapace_core::Counting::Sliding, 120.0);
        (world.quota, world.rivals) = (60.0, 7);
    });
    assert!(run.mean_use > 0.7 && run.mean_throttled < 0.2, "{run:?}");
}
