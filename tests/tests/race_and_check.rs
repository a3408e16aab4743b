//! `quotapace race` and `quotapace check`.

mod support;

use quotapace_planner::link;
use quotapace_sim::Scenario;
use serde_json::{Value, json};
use support::{file, json, refused, run};

const LINK: &str = "http://127.0.0.1/#sim?mode=cubic&n=3&q=1800&d=1500&seed=7&story=cut\
                    &o.maxUnitsPerMinute=2700&o.aimd.increaseStep=600&o.maxWait=86400";

fn lane<'a>(race: &'a Value, mode: &str) -> &'a Value {
    race["modes"].as_array().unwrap().iter().find(|lane| lane["mode"] == mode).unwrap()
}

#[test]
fn the_table_has_a_row_for_every_mode() {
    let table = run(&["race"]).stdout;
    assert!(Scenario::default().modes().all(|mode| table.contains(mode.title())), "{table}");
    assert!(!table.contains("Your settings"));
}

#[test]
fn a_link_a_settings_file_and_flags_describe_the_same_race() {
    let settings = file(link::read(LINK).unwrap().setup.settings_file());
    let flags = ["--quota", "1800", "--demand", "1500", "--seed", "7", "--story", "cut"];
    let by_flags =
        json(&[&["race", "--settings", settings.to_str().unwrap()], &flags[..]].concat());
    let by_link = json(&["race", "--link", LINK]);
    assert_eq!(by_link, by_flags);
    assert_ne!(lane(&by_link, "yours")["throttled"], lane(&by_link, "cubic")["throttled"]);
}

#[test]
fn flags_are_read_as_people_type_them_and_a_senseless_world_is_called_so() {
    assert_eq!(
        json(&["race", "--quota", "1,800", "--length", "2min"]),
        json(&["race", "--quota", "1800", "--length", "120"])
    );
    refused(&["race", "--costs", "1,500"], &["1500 for one cost"]);
    let odd = run(&["race", "--costs", "4000", "--backlog", "8000", "--hot", "0.5"]);
    assert!(odd.stderr.contains("4,000 units can never pass"), "{}", odd.stderr);
    assert!(odd.stderr.contains("--hot has no effect"), "{}", odd.stderr);
    assert!(odd.stdout.contains("No lane finishes"), "{}", odd.stdout);
}

#[test]
fn a_settings_file_with_no_instance_count_means_one() {
    let settings = file(r#"{"AdaptiveRateLimiting:Limiters:api": {"QueueLimit": 9}}"#);
    let race = ["race", "--length", "60", "--settings", settings.to_str().unwrap()];
    assert_eq!(json(&race), json(&[&race[..], &["--instances", "1"]].concat()));
}

#[test]
fn several_seeds_give_medians() {
    let throughput = |args: &[&str]| lane(&json(args), "aimd")["throughput"].as_f64().unwrap();
    let mut singles = ["5", "6", "7"].map(|seed| throughput(&["race", "--seed", seed]));
    singles.sort_by(f64::total_cmp);
    assert_eq!(throughput(&["race", "--seed", "5", "--seeds", "3"]), singles[1]);
}

#[test]
fn a_bad_part_of_a_link_is_a_warning_and_a_bad_flag_an_error() {
    let finished = run(&["race", "--link", "#sim?n=0&q=1800", "--json"]);
    assert!(finished.success && finished.stderr.contains("from 1 to 200"), "{}", finished.stderr);
    assert_eq!(finished.stdout, run(&["race", "--quota", "1800", "--json"]).stdout);
    refused(&["race", "--quota", "-5"], &["quota", "-5", "from 1 to"]);
    refused(&["race", "--length", "604800", "--seeds", "1000"], &["seeds", "at most 20"]);
    refused(&["race", "--story", "nope"], &["nope", "neighbor"]);
    refused(&["race", "--demand", "1e9"], &["demand", "at most 50,000"]);
    refused(&["race", "--link", "http://127.0.0.1/"], &["#sim?"]);
}

#[test]
fn check_prints_the_effective_options() {
    let path = file(
        r#"{"AdaptiveRateLimiting:Limiters:api": {
            "MaxWait": "1:30", "MaxUnitsPerMinute": "Infinity", "Aimd:IncreaseStep": "7.5", "Brust": 1}}"#,
    );
    let options = json(&["check", path.to_str().unwrap()]);
    assert_eq!(options["MaxWait"], 5400);
    assert_eq!(options["MaxUnitsPerMinute"], "Infinity");
    assert_eq!((&options["Controller"], &options["Enabled"]), (&json!("Aimd"), &json!(true)));
    assert_eq!(
        options["Aimd"],
        json!({"DecreaseFactor": 0.7, "IncreaseStep": 7.5, "IncreaseInterval": 10})
    );
    assert!(run(&["check", path.to_str().unwrap()]).stderr.contains("did you mean Burst?"));
}

#[test]
fn check_shows_what_stands_in_for_unset_options() {
    let limiters = file(
        r#"{"AdaptiveRateLimiting:Limiters": {"a": {"MaxUnitsPerMinute": 500}, "b": {"Controller": "Learner"}}}"#,
    );
    let check = |name| ["check", limiters.to_str().unwrap(), "--name", name];
    assert_eq!(json(&check("a"))["InitialUnitsPerMinute"], 500);
    assert!(run(&check("a")).stderr.contains(".NET library would refuse this"));
    assert_eq!(json(&check("b"))["MaxWait"], json!(null));
    assert_eq!(run(&check("b")).stderr, "");
}

#[test]
fn check_names_the_cause_of_a_failure() {
    let two = file(r#"{"AdaptiveRateLimiting": {"Limiters": {"a": {"MaxWait": 100}, "b": {}}}}"#);
    let two = two.to_str().unwrap();
    refused(&["check", two], &[two, r#""a", "b""#]);
    refused(&["check", two, "--name", "a"], &["Limiters:a:MaxWait", "00:01:40"]);
    assert!(run(&["check", two, "--name", "B"]).success);
    refused(&["check", "no-such-file.json"], &["no-such-file.json"]);
    refused(&["check", file(vec![b' '; 2 << 20]).to_str().unwrap()], &["too large"]);
}

#[test]
fn charts_are_written_as_svg() {
    let folder = tempfile::tempdir().unwrap();
    let [chart, out] = ["chart.svg", "out.json"].map(|name| folder.path().join(name));
    let [chart, out] = [&chart, &out].map(|path| path.to_str().unwrap());
    assert!(run(&["race", "--chart", chart]).success);
    let svg = std::fs::read_to_string(chart).unwrap();
    assert!(
        svg.starts_with("<svg")
            && Scenario::default().modes().all(|mode| svg.contains(mode.title()))
    );

    assert!(run(&["tune", "--length", "60", "--out", out, "--chart", chart]).success);
    assert!(std::fs::read_to_string(chart).unwrap().contains("The pick"));
    refused(&["race", "--chart", "no/such/folder.svg"], &["no/such/folder.svg"]);
}
