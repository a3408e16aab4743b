//! `quotapace suite`.

mod support;

use quotapace_planner::{Setup, link};
use quotapace_sim::suite::FAMILIES;
use serde_json::Value;
use support::{refused, run};

fn json(args: &[&str]) -> Value {
    serde_json::from_str(&run(&[args, &["--json"]].concat()).stdout).unwrap()
}

#[test]
fn a_small_draw_prints_every_family_and_nobody_beats_the_ideal_sender() {
    let printed = run(&["suite", "--seed", "20", "--worlds", "1", "--modes", "none,aimd"]).stdout;
    let (page, mut families) = (include_str!("../../docs/learner.md"), 0);
    for row in printed.lines().skip(2).filter(|row| !row.starts_with("  ")) {
        let mut cells = row.trim().split("  ").map(str::trim).filter(|cell| !cell.is_empty());
        let name = cells.next().unwrap();
        assert!(name == "All" || page.contains(&format!("| {name} |")), "{name}");
        for cell in cells.filter(|cell| !cell.starts_with('(')) {
            assert!(cell.split(' ').next().unwrap().parse::<f64>().unwrap() < 102.0, "{row}");
        }
        families += 1;
    }
    assert_eq!(families, 18, "{printed}");
}

#[test]
fn each_worlds_link_gives_the_same_run_in_a_race() {
    let families = "mixed,light,llm-headers,in-flight";
    let suite = json(&["suite", "--seed", "3", "--seeds", "1", "--families", families]);
    for world in suite["worlds"].as_array().unwrap() {
        for (mode, score) in world["modes"].as_object().unwrap() {
            let link = score["link"].as_str().unwrap();
            let race = json(&["race", "--link", link]);
            let key = if link.contains("&o.") { "yours" } else { mode };
            let lane =
                race["modes"].as_array().unwrap().iter().find(|it| it["mode"] == key).unwrap();
            let same = |ours: &str, theirs: &str| assert_eq!(score[ours], lane[theirs], "{link}");
            same("throttles", "throttled");
            same("p95_wait_s", "p95_wait_s");
        }
    }
}

#[test]
fn every_world_fits_in_a_link() {
    for (family, seed) in FAMILIES.iter().flat_map(|it| (1..=60).map(move |seed| (it, seed))) {
        let mut setup = Setup::default();
        setup.scenario = family.world(seed);
        let opened = link::read(&link::write(&setup)).unwrap();
        assert_eq!((opened.problems, opened.setup), (vec![], setup), "{} {seed}", family.key);
    }
}

#[test]
fn the_stories_have_a_row_for_each_api() {
    let stories = json(&["suite", "--stories", "--seeds", "1", "--modes", "aimd"]);
    let unused = |row: &Value| row["modes"]["aimd"]["unused"].as_f64().unwrap();
    let unused: Vec<_> = stories["apis"].as_array().unwrap().iter().map(unused).collect();
    assert!((unused[..4].iter().sum::<f64>() / 4.0 - unused[4]).abs() < 1e-9 && unused[4] > 0.0);
}

#[test]
fn bad_flags_are_refused_with_their_cause() {
    refused(&["suite", "--families", "hiden"], &["hiden", "hidden"]);
    refused(&["suite", "--modes", "best"], &["best", "learner"]);
    refused(&["suite", "--worlds", "0"], &["--seeds", "1..=1000"]);
}
