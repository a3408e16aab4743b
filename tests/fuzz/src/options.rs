//! Options, in each form that people write them in.

use quotapace_core::options::Field;
use quotapace_core::{Limits, Options, Settings};

use crate::calls::{Caller, usual_answers};

pub fn limits(text: &str) {
    let Ok(limits) = text.parse::<Limits>() else { return };
    assert_eq!(limits.to_string().parse(), Ok(limits));
    check(Options { limits, ..Options::default() });
}

pub fn timespan(text: &str) {
    let read = |text: &str| {
        let mut settings = Settings::default();
        settings.set("s:DecreaseCooldown", text);
        settings.section("s", None).map(|loaded| loaded.options)
    };
    let Ok(options) = read(text) else { return };
    let written = Field::named("DecreaseCooldown").unwrap().get(&options).settings_text();
    assert_eq!(read(&written), Ok(options));
}

pub fn settings(bytes: &[u8]) {
    let Ok(settings) = Settings::from_bytes(bytes) else { return };
    for name in settings.limiter_names() {
        assert!(settings.find_limiter(&name).is_some());
        settings.limiter(&name, None).into_iter().for_each(|loaded| check(loaded.options));
    }
}

pub fn serde(bytes: &[u8]) {
    serde_json::from_slice(bytes).into_iter().for_each(check);
}

/// They run a limiter, and what serde writes of them is a section of a settings file.
fn check(options: Options) {
    Caller::new(options).call(usual_answers());
    let section = serde_json::to_string(&options).unwrap();
    let file = Settings::parse(&format!("{{\"s\": {section}}}")).unwrap();
    let loaded = file.section("s", None).unwrap();
    // As text, since a limiter that is off may hold what is no number.
    assert_eq!(serde_json::to_string(&loaded.options).unwrap(), section);
    assert_eq!(loaded.warnings, [""; 0]);
}
