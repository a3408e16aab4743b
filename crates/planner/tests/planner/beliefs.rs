//! What the live run shows of the API's limits, and of what the Learner takes them for.

use quotapace_core::Source;
use quotapace_sim::live::{Live, Moment};

use crate::support::{run_to, setup};

fn live(query: &str, second: u32) -> Live {
    run_to(setup(query).live(), second)
}

fn at(live: &Live, second: u32) -> &Moment {
    live.history().iter().find(|moment| moment.second == second).unwrap()
}

#[test]
fn stated_limits_stand_beside_the_true_ones_and_the_full_one_binds() {
    let live = live("case=two-limits", 480);
    for (second, full) in [(200, 1), (470, 0)] {
        let moment = at(&live, second);
        for (limit, truth) in moment.peaks.iter().enumerate() {
            let belief = moment.belief_about(limit).unwrap();
            assert_eq!((belief.source, belief.amount), (Source::Stated, truth.capacity));
            assert_eq!((belief.binds, truth.fraction() > 0.9), (limit == full, limit == full));
        }
    }
}

#[test]
fn what_each_instance_has_learned_is_added_up_and_what_is_stated_or_set_is_not() {
    for (query, source) in [
        ("n=4&d=1000", Source::Learned),
        ("n=4&d=1000&headers=ietf", Source::Stated),
        ("n=4&d=1000&o.limits=2900+units/min&mode=learner", Source::Set),
        ("provider=discord", Source::Learned),
        ("provider=github&d=9000", Source::Stated),
    ] {
        let live = live(&format!("story=free&{query}"), 200);
        let belief = at(&live, 200).belief_about(0).unwrap_or_else(|| panic!("{query}"));
        let (_, size) = belief.about.unwrap();
        assert!(belief.source == source && (0.8..1.2).contains(&size), "{query}: {belief:?}");
    }
}

#[test]
fn a_window_of_a_second_is_not_kept_as_a_cap_where_all_calls_take_equally_long() {
    for seed in 1..=20 {
        let live = live(&format!("story=free&provider=discord&seed={seed}"), 200);
        let size = at(&live, 200).belief_about(0).and_then(|belief| belief.about);
        assert!(size.is_some_and(|(_, size)| (0.8..1.2).contains(&size)), "{seed}: {size:?}");
    }
}

#[test]
fn a_pace_that_nothing_has_measured_is_no_belief_about_a_limit() {
    let live = live("", 5);
    let start = at(&live, 5);
    assert!(start.belief_about(0).is_none(), "{start:?}");
    assert!(start.beliefs[0].origin().contains("no throttle has measured"), "{start:?}");
}

#[test]
fn a_cap_is_found_and_each_test_that_is_marked_is_shown() {
    let capped = live("case=in-flight", 200);
    assert!(at(&capped, 200).belief_about(1).is_some_and(|cap| (cap.amount - 20.0).abs() <= 2.0));

    let tests: Vec<_> = [300, 600, 900].map(|second| live("story=free&n=1&d=4000", second)).into();
    let shown = tests.iter().flat_map(|live| {
        let marks = live.marks().iter().filter(|it| it.title().starts_with("Testing"));
        // Beliefs are kept once a second, and a full window refuses a test sooner than that.
        let marks = marks.filter(|test| {
            let mut later = live.marks().iter().filter(|it| it.time > test.time);
            later.next().is_none_or(|next| next.time.secs_since(test.time) > 1.0)
        });
        marks.map(|mark| {
            let second = mark.time.as_secs_f64() as u32;
            let near = live.history().iter().filter(move |it| it.second.abs_diff(second) <= 1);
            near.flat_map(|moment| &moment.beliefs).any(|belief| belief.is_on_test)
        })
    });
    let shown: Vec<_> = shown.collect();
    assert!(!shown.is_empty() && shown.iter().all(|&it| it), "{shown:?}");
}

#[test]
fn a_short_window_shows_as_full_wherever_in_it_a_second_ends() {
    let live = live("mode=none&provider=discord&d=4000&story=free", 30);
    assert!(live.history().iter().skip(3).all(|moment| moment.peaks[0].fraction() == 1.0));
    assert!(live.history().iter().all(|moment| moment.beliefs.is_empty()));
}
