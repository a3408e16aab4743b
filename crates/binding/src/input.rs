//! A host's texts and numbers as the core's types. An error names what is wrong.

use std::time::{Duration, SystemTime};

use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use quotapace_core::{
    Ask, Feedback, Loaded, OptionError, Options, Outcome, Settings, SettingsError,
};
use quotapace_http::Answer;
use serde::Deserialize;
use serde::de::value::MapDeserializer;
use serde_json::{Map, Value};

/// Options from a JSON object in their serde form. As in Rust code, the default is the Learner.
pub fn options(json: &str) -> Result<Loaded, serde_json::Error> {
    let given: Map<String, Value> = serde_json::from_str(json)?;
    let entries = [("controller".to_owned(), "learner".into())].into_iter().chain(given);
    let options = Options::deserialize(MapDeserializer::new(entries))?;
    Ok(Loaded { options, states_instance_count: false, warnings: Vec::new() })
}

/// The name and the options of a limiter in a settings file, with the environment's variables on
/// top. With no `name` it is the only one there.
pub fn settings<'a>(
    file: &[u8],
    name: Option<String>,
    variables: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Result<(String, Loaded), SettingsError> {
    let mut settings = Settings::from_bytes(file)?;
    let name = name.map_or_else(|| settings.only_limiter(), Ok)?;
    variables.into_iter().for_each(|(variable, text)| settings.set_variable(variable, text));
    let loaded = settings.limiter(&name, None)?;
    Ok((name, loaded))
}

/// A cost, rounded up.
pub fn cost(units: f64) -> Result<u32, OptionError> {
    let whole = (0.0..=u32::MAX.into()).contains(&units).then(|| units.ceil() as u32);
    whole.ok_or_else(|| not_allowed("the cost", units, format!("from 0 to {}", u32::MAX)))
}

/// The most attempts of a call.
pub fn attempts(most: f64) -> Result<u32, OptionError> {
    let whole = (most >= 1.0 && most.floor() == most).then_some(most as u32);
    whole.ok_or_else(|| not_allowed("the number of attempts", most, "a whole number from 1 on"))
}

/// The span `what`, if it is given. It may be infinite.
pub fn seconds(what: &str, secs: Option<f64>) -> Result<Option<Duration>, OptionError> {
    let span = |secs: f64| {
        let span =
            (secs >= 0.0).then(|| Duration::try_from_secs_f64(secs).unwrap_or(Duration::MAX));
        span.ok_or_else(|| not_allowed(what, secs, "a number of seconds from 0 on"))
    };
    secs.map(span).transpose()
}

/// What a plain call asks for.
pub fn ask(units: f64, priority: &str) -> Result<Ask, OptionError> {
    Ok(Ask { priority: priority.parse()?, ..cost(units)?.into() })
}

/// What a user reports of a plain call.
pub fn feedback(outcome: &str, retry_after: Option<f64>) -> Result<Feedback, OptionError> {
    let mut feedback = Feedback::new(match outcome {
        "accepted" => Outcome::Accepted,
        "throttled" => Outcome::Throttled,
        "overloaded" => Outcome::Overloaded,
        "ignored" => Outcome::Ignored,
        _ => {
            let allowed = "accepted, throttled, overloaded or ignored";
            return Err(OptionError::unreadable("the outcome", outcome, allowed));
        }
    });
    feedback.retry_after = seconds("the wait", retry_after)?;
    Ok(feedback)
}

/// An empty map with room for the usual number of headers.
pub fn no_headers() -> HeaderMap {
    HeaderMap::with_capacity(24)
}

/// Adds a line to `headers`, unless it is no valid header. That is for the client to refuse.
pub fn add_header(headers: &mut HeaderMap, name: &[u8], value: &[u8]) {
    if let (Ok(name), Ok(value)) = (HeaderName::from_bytes(name), HeaderValue::from_bytes(value)) {
        _ = headers.try_append(name, value);
    }
}

/// A response's head. A browser gives a response that it hides the status 0, which reads as a success.
pub fn head(status: u16, headers: &HeaderMap, received: SystemTime) -> Answer<'_> {
    Answer::new(StatusCode::from_u16(status).unwrap_or_default(), headers).received_at(received)
}

fn not_allowed(key: &str, value: f64, allowed: impl Into<String>) -> OptionError {
    OptionError { key: key.into(), value: value.to_string(), allowed: allowed.into() }
}
