//! `quotapace race` with presets, traces, backlogs and spread, and `quotapace tune`.

mod support;

use std::fs;

use quotapace_planner::link;
use quotapace_planner::tuner::{Goal, Tuner};
use serde_json::json;
use support::{file, json, refused, run};

const SMALL_WORLD: &str = "#sim?q=600&d=400&story=free&length=120";

fn tune<'a>(out: &'a std::path::Path, more: &[&'a str]) -> Vec<&'a str> {
    [&["tune", "--link", SMALL_WORLD, "--out", out.to_str().unwrap()], more].concat()
}

#[test]
fn a_trace_is_replayed_and_described_in_any_unicode_encoding() {
    let text = "\u{feff}Time\tCost\tPod\r\n1800000059500\t5\tb\r\n1800000000000\t2\ta\r\n";
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for path in [file(text), file(utf16)] {
        let args = ["race", "--trace", path.to_str().unwrap()];
        let race = json(&args);
        assert_eq!(race["trace"], json!({"requests": 2, "units": 7, "span_s": 59.5}));
        assert_eq!(race["modes"][0]["throughput"], 7.0);
        assert!(run(&args).stderr.contains("as epoch milliseconds"));
    }
}

#[test]
fn a_bad_trace_is_refused_with_its_file_and_row() {
    let path = file("time\n1\n\u{1b}[31m\n");
    let path = path.to_str().unwrap();
    refused(&["race", "--trace", path], &[path, "row 3", r"\u{1b}[31m"]);
    refused(&["race", "--trace", path, "--demand", "5"], &["--demand"]);
}

#[test]
fn a_settings_file_outranks_a_presets_options() {
    let settings = file(
        r#"{"AdaptiveRateLimiting:Limiters:api": {"InitialUnitsPerMinute": 60, "MaxUnitsPerMinute": 60}}"#,
    );
    let race = json(&["race", "--preset", "shopify", "--settings", settings.to_str().unwrap()]);
    let yours = race["modes"].as_array().unwrap().last().unwrap();
    assert!((yours["throughput"].as_f64().unwrap() - 60.0).abs() < 2.0, "{yours}");
}

#[test]
fn the_table_the_csv_and_the_json_say_when_a_backlog_is_done() {
    let args = ["race", "--backlog", "1750"];
    let fixed = json(&args)["modes"][2]["done_s"].as_f64().unwrap();
    assert!((fixed - 60.0).abs() < 1.0, "{fixed}");
    assert!(run(&args).stdout.contains("Done in"));
    let csv = run(&[&args[..], &["--csv"]].concat()).stdout;
    let cell = csv.lines().nth(3).unwrap().split(',').nth(1).unwrap();
    assert!(csv.starts_with("mode,done_s,") && (cell.parse::<f64>().unwrap() - fixed).abs() < 1e-5);
}

#[test]
fn spread_adds_percentiles_around_the_median() {
    let args = ["race", "--length", "200", "--seeds", "9", "--spread"];
    let aimd = &json(&args)["modes"][2];
    let rejected = [&aimd["p5"], aimd, &aimd["p95"]].map(|part| part["rejected"].as_f64().unwrap());
    assert!(rejected.is_sorted_by(|a, b| a < b), "{rejected:?}");
    assert!(run(&args).stdout.contains("5% to 95%"));
}

#[test]
fn tune_writes_the_pick_that_one_thread_finds() {
    let setup = link::read(SMALL_WORLD).unwrap().setup;
    let goal = Goal { max_throttle_rate: Some(0.01), dotnet_only: true, ..Goal::default() };
    let mut tuner = Tuner::new(&setup, goal).unwrap();
    while let Some(job) = tuner.next_job() {
        tuner.accept(job.run(&setup.scenario));
    }
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("appsettings.json");
    assert_eq!(json(&tune(&out, &["--dotnet", "--max-throttled", "1"]))["verdict"], "met");
    let written = quotapace_core::Settings::parse(&fs::read_to_string(&out).unwrap()).unwrap();
    let written = written.limiter("api", Default::default()).unwrap().options.applied();
    assert_eq!(written, tuner.outcome().unwrap().pick.options);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn tune_keeps_the_rest_of_an_existing_file() {
    let kept = [
        "\u{feff}{\r\n  // Ours.\r\n  \"Logging\": { \"Level\": 1.50 },\r\n",
        "  \"adaptiveRateLimiting:limiters\": {\r\n    \"other\": { \"Burst\": \"00:00:03\" },\r\n",
        "    \"API\": {\r\n      \"maxWait\": \"00:02:00\", // Agreed with support.\r\n",
    ];
    let rest =
        "      \"Cubic:Beta\": 0.5,\r\n      \"maxUnitsPerMinute\": 9000\r\n    }\r\n  }\r\n}\r\n";
    let out = file(kept.concat() + rest);
    let path = out.to_str().unwrap();
    refused(&tune(&out, &[]), &["MaxWait to 120 s", "--settings", "--force"]);

    let tuned = json(&tune(&out, &["--settings", path, "--name", "api", "--max-wait", "9"]));
    let text = fs::read_to_string(&out).unwrap();
    assert!(text.starts_with(&kept.concat()), "{text}");
    let written = json(&["check", path, "--name", "api"]);
    let max = |options: &serde_json::Value| options["MaxUnitsPerMinute"].as_f64().unwrap();
    assert!(max(&written) == max(&tuned["options"]) && max(&written) < 9000.0, "{text}");

    assert!(run(&tune(&out, &["--force"])).success);
    assert_eq!(json(&["check", path, "--name", "api"])["MaxWait"], 100);
}

#[test]
fn tune_keeps_the_limits_and_the_reserve_of_a_file() {
    for (key, value) in [("Limits", r#""90000 requests/day""#), ("Reserve", "0.1")] {
        let entry = format!(r#""AdaptiveRateLimiting:Limiters:api:{key}": {value}"#);
        let out = file(format!("{{ {entry} }}"));
        refused(&tune(&out, &[]), &[key, "--settings"]);
        assert!(run(&tune(&out, &["--settings", out.to_str().unwrap()])).success);
        assert!(fs::read_to_string(&out).unwrap().contains(&entry));
    }
}

#[test]
fn tune_writes_nothing_over_a_broken_file_or_for_a_goal_that_it_missed() {
    let broken = file("{ \"Logging\": ");
    refused(&tune(&broken, &[]), &["not valid JSON"]);
    assert_eq!(fs::read_to_string(&broken).unwrap(), "{ \"Logging\": ");

    let out = file("{}");
    let finished = run(&tune(&out, &["--events", "30:outage:30", "--max-throttled", "0"]));
    assert!(!finished.success && finished.stdout.contains("cannot be met"), "{}", finished.stderr);
    assert_eq!(fs::read_to_string(&out).unwrap(), "{}");
}
