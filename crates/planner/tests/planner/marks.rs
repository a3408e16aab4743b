//! How the live run shows it.

use quotapace_core::Time;
use quotapace_planner::link;
use quotapace_sim::live::{Live, MarkShape};

fn live(query: &str, secs: u32) -> Live {
    let mut live = link::read(&format!("#sim?mode=learner&{query}")).unwrap().setup.live();
    while live.step_toward(Time::from_secs(secs)) {}
    live
}

/// The first mark whose explanation has these words.
fn shape_of(live: &Live, words: &str) -> MarkShape {
    let options = live.entrant().options;
    let mark = live.marks().iter().find(|mark| mark.explain(&options).contains(words));
    mark.unwrap_or_else(|| panic!("no mark says {words:?}: {:?}", live.marks())).kind.shape()
}

#[test]
fn the_estimate_follows_the_hidden_quota() {
    let live = live("story=neighbor", 480);
    for (second, quota) in [(290, 3000.0), (320, 1500.0), (470, 3000.0)] {
        let moment = live.history().iter().find(|moment| moment.second == second).unwrap();
        assert!((moment.estimate.unwrap() / quota - 1.0).abs() < 0.06, "{moment:?}");
    }
}

#[test]
fn marks_explain_its_decisions() {
    let neighbor = live("story=neighbor", 590);
    assert!(matches!(shape_of(&neighbor, "measured the quota"), MarkShape::Down(_)));
    assert!(matches!(shape_of(&neighbor, "waits that out in full"), MarkShape::Pause(_)));
    let alone = live("story=free&n=1&d=4000", 600);
    assert!(matches!(shape_of(&alone, "may have grown"), MarkShape::Up(_)));
    shape_of(&live("case=two-limits", 290), "followed the quota headers");
    let untold = live("noRetryAfter=1", 100);
    assert!(matches!(shape_of(&untold, "without saying for how long"), MarkShape::Pause(_)));
}
