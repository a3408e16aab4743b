//! `appsettings.json` as people write it.

use std::time::Duration;

use quotapace_core::options::Field;
use quotapace_core::{ControllerKind, Loaded, Options, Settings, SettingsError};

fn read(section: &str) -> Result<Loaded, String> {
    let json = format!(r#"{{"AdaptiveRateLimiting":{{"Limiters":{{"api":{{{section}}}}}}}}}"#);
    let loaded = Settings::parse(&json).and_then(|file| file.limiter("api", None));
    loaded.map_err(|error| error.to_string())
}

#[track_caller]
fn refused(section: &str, parts: &[&str]) {
    let message = read(section).unwrap_err();
    for part in parts {
        assert!(message.contains(part), "{message:?} lacks {part:?}");
    }
}

const MESSY: &str = "\u{feff}// tuned in March\r\n{\r\n\
    \"Logging\": { \"LogLevel\": { \"Default\": \"Warning\" }, \"Sinks\": [1, {\"a\": 2}] },\r\n\
    \"adaptiveratelimiting\": { \"LIMITERS\": { \"Api\": {\r\n\
      \"maxUnitsPerMinute\": \" 2700 \", /* quoted */ \"Aimd:IncreaseStep\": 6e2,\r\n\
      \"Aimd\": { \"DecreaseFactor\": \".5\", }, \"Cubic\": {}, \"Burst\": null, \"MaxPause\": \" \",\r\n\
    } } },\r\n\
    \"AdaptiveRateLimiting:Limiters:api\": { \"Controller\": \"CUBIC\", \"Enabled\": \"True\" },\r\n\
}";

#[test]
fn a_messy_file_reads_as_a_clean_one_in_utf8_and_utf16() {
    let mut expected = Options {
        max_units_per_minute: 2700.0,
        controller: ControllerKind::Cubic,
        ..Options::aimd()
    };
    (expected.aimd.increase_step, expected.aimd.decrease_factor) = (600.0, 0.5);
    let utf16: Vec<u8> = MESSY.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [MESSY.as_bytes(), &utf16] {
        let file = Settings::from_bytes(bytes).unwrap();
        let loaded = file.limiter(&file.only_limiter().unwrap(), None).unwrap();
        assert_eq!((loaded.options, loaded.warnings), (expected, vec![]));
    }
}

#[test]
fn durations_read_as_timespans() {
    for (text, secs) in [
        ("1:30", 5400.0),
        ("0:0:5", 5.0),
        ("1.02:03:04", 93784.0),
        ("1:02:03:04", 93784.0),
        ("2.01:00", 176_400.0),
        ("00:00:00.25", 0.25),
        ("0", 0.0),
    ] {
        let options = read(&format!(r#""MaxPause": "{text}""#)).unwrap().options;
        assert_eq!(options.max_pause, Duration::from_secs_f64(secs), "{text}");
    }
    for text in ["00:00:100", "00:00:60", "24:00", "PT5S", "+0:0:5", "-0:0:5", "0:0:0.12345678"] {
        refused(&format!(r#""MaxPause": "{text}""#), &["Limiters:api:MaxPause", text, "hh:mm:ss"]);
    }
}

#[test]
fn text_that_dotnet_misreads_is_refused_with_the_spelling_to_use() {
    refused(r#""MaxWait": 100"#, &["MaxWait", "\"100\"", "00:01:40", "days"]);
    refused(r#""MaxWait": "24:00:00""#, &["1.00:00:00"]);
    refused(r#""MaxUnitsPerMinute": "1,200""#, &["1,200", "no comma"]);
}

#[test]
fn scalars_follow_their_types() {
    assert_eq!(read(r#""Controller": 1"#).unwrap().options.controller, ControllerKind::Cubic);
    assert!(read(r#""MaxUnitsPerMinute": "Infinity""#).is_ok());
    refused(r#""Controller": "fixed""#, &["fixed", "Aimd, Cubic"]);
    refused(r#""QueueLimit": 3.0"#, &["QueueLimit", "3.0", "whole number"]);
    refused(r#""Enabled": "yes""#, &["true or false"]);
    refused(r#""MaxUnitsPerMinute": "NaN""#, &["api:MaxUnitsPerMinute is NaN"]);
}

#[test]
fn a_disabled_limiter_is_checked_less() {
    assert!(read(r#""Enabled": false, "QueueLimit": -1, "MinUnitsPerMinute": 0"#).is_ok());
    refused(r#""Enabled": false, "Aimd:DecreaseFactor": 2"#, &["DecreaseFactor"]);
}

#[test]
fn an_unknown_key_is_named_with_the_nearest_one() {
    let warnings = read(r#""MaxUnitPerMinute": 1, "Aimd.IncreaseStep": 2"#).unwrap().warnings;
    assert_eq!(warnings.len(), 2);
    assert!(warnings[0].contains("Aimd.IncreaseStep") && warnings[0].contains("Aimd:IncreaseStep"));
    assert!(warnings[1].contains("MaxUnitPerMinute") && warnings[1].contains("MaxUnitsPerMinute"));
}

#[test]
fn a_malformed_file_gets_its_cause() {
    refused(r#""Burst": "0:0:1", "burst": "0:0:2""#, &["burst", "twice"]);
    refused(r#""Limits": ["9 rps"], "Limits": ["2 in flight"]"#, &["Limits", "twice"]);
    refused("\n'Burst': 1", &["line 2"]);
    let deep = format!("{}1{}", r#"{"a":"#.repeat(65), "}".repeat(65));
    for (json, cause) in [("", "empty"), ("[]", "object"), (deep.as_str(), "64 levels")] {
        assert!(Settings::parse(json).unwrap_err().to_string().contains(cause), "{cause}");
    }
    assert!(Settings::parse(&"[".repeat(100_000)).is_err());
    assert_eq!(Settings::parse(&" ".repeat(Settings::MAX_BYTES + 1)), Err(SettingsError::TooLarge));
}

#[test]
fn the_name_is_needed_only_among_several_limiters() {
    let file = |limiters: &str| {
        Settings::parse(&format!(r#"{{"AdaptiveRateLimiting:Limiters": {{{limiters}}}}}"#)).unwrap()
    };
    assert_eq!(file("").only_limiter(), Err(SettingsError::NoLimiter));
    assert_eq!(file(r#""a:b": {"Aimd": {"IncreaseStep": 1}}"#).only_limiter().unwrap(), "a:b");
    let two = file(r#""x": {}, "y": {"QueueLimit": 1}"#);
    assert_eq!(
        two.only_limiter(),
        Err(SettingsError::SeveralLimiters(vec!["x".into(), "y".into()]))
    );
    let missing = two.limiter("z", None).unwrap();
    assert_eq!(missing.options, Options::aimd());
    assert!(missing.warnings[0].contains(r#""x", "y""#));
}

#[test]
fn a_small_file_cannot_grow_into_endless_paths_or_warnings() {
    let file = |name: &str| {
        let keys: Vec<_> = (0..10_000).map(|key| format!("\"{key}\":1")).collect();
        format!("{{\"AdaptiveRateLimiting:Limiters:{name}\":{{{}}}}}", keys.join(","))
    };
    let error = Settings::parse(&file(&":".repeat(900))).unwrap_err();
    assert!(error.to_string().contains("keys, in full"), "{error}");

    let loaded = Settings::parse(&file("api")).unwrap().limiter("api", None).unwrap();
    assert_eq!(loaded.warnings[20..], ["9980 more keys are ignored"]);
}

#[test]
fn a_value_of_the_wrong_shape_is_ignored_with_a_true_warning() {
    for (section, cause) in [
        (r#""MaxWait": [1]"#, "MaxWait takes a single value"),
        (r#""MaxWait": {"Seconds": 1}"#, "MaxWait takes a single value"),
        (r#""Aimd": {"IncreaseStep": [1]}"#, "Aimd:IncreaseStep takes a single value"),
        (r#""Aimd": 0.5"#, "a group of options, such as Aimd:DecreaseFactor"),
        (r#""cubic": [0.5]"#, "a group of options, such as Cubic:Beta"),
    ] {
        let Loaded { options, warnings, .. } = read(section).unwrap();
        assert_eq!((options, warnings.len()), (Options::aimd(), 1), "{section}");
        assert!(warnings[0].contains(cause), "{warnings:?}");
    }
}

#[test]
fn an_error_names_the_range_that_is_really_allowed() {
    for (key, range, allows_zero) in [
        ("InstanceCount", "from 1 to", false),
        ("MaxRequestUnits", "from 1 to", false),
        ("QueueLimit", "from 0 to", true),
        ("Burst", "above 0", false),
        ("MaxWait", "above 0", false),
        ("MaxPause", "from 0 to", true),
        ("Cubic:Beta", "above 0 and below 1", false),
        ("Aimd:IncreaseStep", "0 or more", true),
    ] {
        let set = |text| {
            let mut options = Options::aimd();
            Field::named(key).unwrap().set(&mut options, text).and_then(|()| options.validate())
        };
        for text in ["-1", "x"] {
            let error = set(text).unwrap_err();
            assert!(error.allowed.contains(range), "{error}");
        }
        assert_eq!(set("0").is_ok(), allows_zero, "{key}");
    }
}
