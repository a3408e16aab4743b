//! The exports, and which lane they are.

use quotapace_core::{ControllerKind, Options, Settings};
use quotapace_planner::export::Format;
use quotapace_planner::{Setup, import, link};
use quotapace_sim::{Entrant, Race};
use serde_json::json;

use crate::support::{set, setup, standings};

fn text(setup: &Setup, format: Format) -> String {
    setup.export(format, None).text()
}

fn read_back(json: &str, name: &str) -> Options {
    let loaded = Settings::parse(json).unwrap().limiter(name, None).unwrap();
    assert_eq!(loaded.warnings, [""; 0]);
    loaded.options.applied()
}

#[test]
fn the_export_follows_the_winner_until_the_user_chooses() {
    let mut setup = Setup::default();
    let race = standings(&setup);
    let lane = |setup: &Setup, format| setup.export(format, Some(&race)).lane;
    assert_eq!((lane(&setup, Format::Json), lane(&setup, Format::Rust)), ("learner", "learner"));
    assert!(setup.export(Format::Json, Some(&race)).notes()[0].contains(".NET"));
    let csharp = setup.export(Format::CSharp, Some(&race));
    assert!(
        csharp.lane == "aimd" && csharp.label.contains("lacks the Learner"),
        "{}",
        csharp.label
    );

    set(&mut setup, "mode", "fixed");
    assert_eq!(lane(&setup, Format::Json), "learner");
    set(&mut setup, "mode", "cubic");
    assert_eq!(
        setup.export(Format::Json, Some(&race)).label,
        "This is “CUBIC”, as you chose. “Learner” won the race."
    );
    set(&mut setup, "QueueLimit", "9");
    assert_eq!(lane(&setup, Format::Json), "yours");
}

#[test]
fn the_exported_file_runs_as_the_lane_that_it_names() {
    let mut lanes = Vec::new();
    for query in [
        "",
        "n=1&story=free",
        "q=1500&story=free&api=bucket&window=10",
        "provider=openai&q=90000",
        "story=scale",
        "o.burst=3&export=winner",
    ] {
        let setup = setup(query);
        let race = standings(&setup);
        let export = setup.export(Format::Json, Some(&race));
        let lane = race.lanes.iter().position(|(entrant, _)| entrant.key() == export.lane).unwrap();
        let real = Entrant::yours(read_back(&export.text(), "api"));
        assert_eq!(&Race::run(&setup.scenario, &[real])[0], race.results(lane), "{query}");
        lanes.push(export.lane);
    }
    assert!(lanes.contains(&"fixed") && lanes.contains(&"learner"), "{lanes:?}");
}

#[test]
fn a_presets_rates_follow_the_quota_and_its_export_says_what_a_unit_is() {
    for quota in [30_000.0, 1e7] {
        let setup = setup(&format!("provider=openai&mode=aimd&q={quota}"));
        let options = read_back(&text(&setup, Format::Json), "api");
        assert!(
            options.max_units_per_minute == quota && options.min_units_per_minute < quota / 5.0
        );
        assert!(Format::ALL.iter().all(|&format| text(&setup, format).contains("count tokens")));
        assert!(text(&setup, Format::Rust).contains("Cost::from(1850)"));
    }
    // A limit in units has our clients count each call's tokens, which a fixed cost would overrule.
    let limited = setup("provider=openai&mode=learner&o.limits=30000+tokens/min");
    let warns = |format| text(&limited, format).contains("its cost");
    assert_eq!(Format::ALL.map(warns), [false, false, false, false, true, true]);
}

#[test]
fn the_learner_is_told_nothing_at_any_quota_and_exports_only_the_bounds_of_its_queue() {
    for query in ["q=600", "q=9000", "provider=openai"] {
        let exported: serde_json::Value =
            setup(&format!("mode=learner&{query}")).settings_file().parse().unwrap();
        let api = json!({ "InstanceCount": 2, "QueueLimit": 500, "MaxWait": "00:01:40", "Controller": "Learner" });
        assert_eq!(exported, json!({ "AdaptiveRateLimiting": { "Limiters": { "api": api } } }));
    }
    assert!(setup("mode=learner").export(Format::Rust, None).notes()[0].contains("Leave them out"));
    assert_eq!(setup("mode=learner&n=1&backlog=900").options(), Options::default());
}

#[test]
fn a_value_that_equals_a_default_is_stated_where_leaving_it_out_would_change_it() {
    let limited = setup("o.limits=9000+units/min");
    assert_eq!(read_back(&limited.settings_file(), "api"), limited.options());
}

#[test]
fn an_import_says_what_the_race_overrules_and_tells_no_lane_a_wrong_count() {
    let mut scaling = setup("story=scale");
    let said = scaling.import(Options { instance_count: 8, ..Options::default() }).unwrap();
    assert!(said[0].starts_with("InstanceCount is 4") && said[1].starts_with("QueueLimit is 500"));
    assert_eq!((said.len(), scaling.scenario.configured), (3, None));
    assert_eq!(setup("").import(Options::aimd()).unwrap(), [""; 0]);
}

#[test]
fn emptying_an_option_resets_it() {
    let mut edited = setup("o.burst=3&o.queueLimit=9");
    ["Burst", "QueueLimit"].iter().for_each(|name| set(&mut edited, name, " "));
    assert!(!edited.has_own_lane());
}

#[test]
fn limits_reach_rust_and_json_and_an_export_for_dotnet_names_those_that_it_cannot_carry() {
    let limited = setup("o.limits=500+requests/min,20+in+flight");
    let limits = "500 requests/min, 20 in flight";
    assert_eq!(read_back(&text(&limited, Format::Json), "api").limits.to_string(), limits);
    assert!(Format::ALL.iter().all(|&format| text(&limited, format).contains(limits)));
    let warns = |format| limited.export(format, None).notes().concat().contains(limits);
    assert_eq!(Format::ALL.map(warns), [false, false, false, false, true, true]);
    assert!(
        text(&setup("o.reserve=0.1"), Format::CSharp)
            .contains("// The .NET library has no Reserve")
    );
}

#[test]
fn json_has_the_five_basics_and_what_differs() {
    let exported =
        setup("n=3&o.maxWait=86400&o.burst=0.25&o.aimd.increaseStep=600").settings_file();
    let api = json!({
        "InstanceCount": 3, "InitialUnitsPerMinute": 1500, "MinUnitsPerMinute": 200,
        "MaxUnitsPerMinute": 5625, "Burst": "00:00:00.250", "MaxWait": "1.00:00:00",
        "Controller": "Aimd", "Aimd": { "IncreaseStep": 600 },
    });
    let parsed: serde_json::Value = exported.parse().unwrap();
    assert_eq!(parsed, json!({ "AdaptiveRateLimiting": { "Limiters": { "api": api } } }));
}

#[test]
fn an_export_imports_to_equal_options_under_any_name() {
    let mut exported = setup(
        "mode=cubic&n=7&o.enabled=false&o.initialUnitsPerMinute=1e21&o.minUnitsPerMinute=1e-7\
         &o.maxUnitsPerMinute=Infinity&o.decreaseCooldown=0&o.burst=1.0000001&o.queueLimit=0\
         &o.maxWait=93784.5&o.maxPause=86400&o.maxRequestUnits=1&o.aimd.decreaseFactor=0.123456789\
         &o.aimd.increaseStep=0&o.aimd.increaseInterval=1.118&o.cubic.beta=0.9&o.cubic.scaleConstant=3",
    );
    for name in ["api", "a\"b\\c\n</script>", "graph:beta", "Ünï 😀"] {
        exported.set_name(name).unwrap();
        let file = exported.settings_file();
        assert_eq!(Settings::parse(&file).unwrap().only_limiter().unwrap(), name);
        assert_eq!(read_back(&file, name), exported.options());
        let sent = postcard::to_allocvec(&import::read(&file, "other").unwrap()).unwrap();
        let received: import::Imported = postcard::from_bytes(&sent).unwrap();
        assert_eq!(received.options.applied(), exported.options());
    }
}

#[test]
fn what_a_disabled_limiter_may_hold_is_still_valid_code() {
    let odd = setup(
        "o.enabled=false&o.minUnitsPerMinute=NaN&o.maxUnitsPerMinute=-inf&o.initialUnitsPerMinute=-5",
    );
    let [python, javascript, rust, _, csharp, json] = Format::ALL.map(|format| text(&odd, format));
    assert_eq!(read_back(&json, "api").max_units_per_minute, f64::NEG_INFINITY);
    assert!(rust.contains(": f64::NAN,") && rust.contains(": f64::NEG_INFINITY,"), "{rust}");
    assert!(python.contains("enabled=False,") && python.contains(r#"=float("nan"),"#), "{python}");
    assert!(javascript.contains(": NaN,") && javascript.contains(": -Infinity,"), "{javascript}");
    assert!(csharp.contains("= double.NaN;") && csharp.contains("= double.NegativeInfinity;"));
}

#[test]
fn csharp_assigns_each_option_and_keeps_the_name_in_its_string() {
    let mut exported =
        setup("mode=cubic&o.maxUnitsPerMinute=Infinity&o.maxPause=1.5&o.cubic.beta=0.8");
    exported.set_name("x\");\u{2028}Evil(\"").unwrap();
    let code = text(&exported, Format::CSharp);
    assert_eq!(code.matches("Evil").count(), code.matches(r#""x\");\u2028Evil(\"""#).count());
    assert_eq!(
        &code[code.find("builder.Services").unwrap()
            ..code.find("builder.Services.AddHttp").unwrap()],
        r#"builder.Services.AddAdaptiveRateLimiter("x\");\u2028Evil(\"", o =>
{
    o.InstanceCount = 2;
    o.InitialUnitsPerMinute = 1500;
    o.MinUnitsPerMinute = 200;
    o.MaxUnitsPerMinute = double.PositiveInfinity;
    o.MaxPause = TimeSpan.FromSeconds(1.5);
    o.Controller = RateControllerType.Cubic;
    o.Cubic.Beta = 0.8;
});
"#
    );
}

#[test]
fn a_link_carries_the_choice_of_export() {
    for query in ["", "mode=cubic", "mode=fixed", "o.burst=3", "case=strays"] {
        for &controller in ControllerKind::ALL {
            for exports_winner in [false, true] {
                let mut chosen = setup(query);
                (chosen.controller, chosen.exports_winner) = (controller, exports_winner);
                assert_eq!(link::read(&link::write(&chosen)).unwrap().setup, chosen);
                // A value that only another controller's lane has anyway.
                set(&mut chosen, "MaxUnitsPerMinute", "5625");
                assert_eq!(link::read(&link::write(&chosen)).unwrap().setup, chosen);
            }
        }
    }
}
