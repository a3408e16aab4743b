//! Single header values. Each is parsed whole, and junk gives `None`.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use http::HeaderValue;
use http::header::DATE;
use jiff::{SignedDuration, Timestamp};

use super::Answer;

/// Longer waits saturate here, at 68 years, which any clock can still add.
const LONGEST_WAIT: Duration = Duration::from_secs(i32::MAX as u64);
/// A reset this large is an instant: as a delay it would be 31 years, and in epoch seconds
/// the second one would be 31,000 years away.
const FIRST_EPOCH_SECS: f64 = 1e9;
const FIRST_EPOCH_MILLIS: f64 = 1e12;
/// Servers have been seen to refuse calls in the very second of an epoch reset.
const EPOCH_MARGIN: Duration = Duration::from_secs(1);

pub(super) fn text(value: &HeaderValue) -> Option<&str> {
    str::from_utf8(value.as_bytes().trim_ascii()).ok()
}

/// Digits with an optional fraction: no sign, exponent or word.
pub(super) fn number(text: &str) -> Option<f64> {
    // Most are whole, and integers parse faster.
    if !text.starts_with('+')
        && let Ok(whole) = text.parse::<u64>()
    {
        return Some(whole as f64);
    }
    let plain = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    Some(plain.then_some(text)?.parse::<f64>().ok()?.min(f64::MAX))
}

pub(super) fn from_secs(secs: f64) -> Option<Duration> {
    (secs >= 0.0).then(|| Duration::from_secs_f64(secs.min(LONGEST_WAIT.as_secs_f64())))
}

pub(super) fn millis(text: &str) -> Option<Duration> {
    from_secs(number(text)? / 1e3)
}

/// Seconds, or an HTTP date.
pub(super) fn retry_after(text: &str, answer: &Answer) -> Option<Duration> {
    match number(text) {
        Some(secs) => from_secs(secs),
        None => Some(until(http_date(text)?, answer).unwrap_or_default()),
    }
}

/// Seconds from now, an epoch, a span with units such as `1m2.5s`, or a date.
pub(super) fn reset(text: &str, answer: &Answer) -> Option<Duration> {
    match number(text) {
        Some(secs) if secs < FIRST_EPOCH_SECS => from_secs(secs),
        Some(epoch) => {
            let secs = if epoch < FIRST_EPOCH_MILLIS { epoch } else { epoch / 1e3 };
            let instant = UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(secs).ok()?)?;
            let with_margin = |wait| LONGEST_WAIT.min(wait + EPOCH_MARGIN);
            Some(until(instant, answer).map_or(Duration::ZERO, with_margin))
        }
        None => match text.parse::<SignedDuration>() {
            Ok(span) => Some(Duration::try_from(span).ok()?.min(LONGEST_WAIT)),
            Err(_) => {
                let rfc_3339 = text.parse().ok().and_then(system_time);
                Some(until(rfc_3339.or_else(|| http_date(text))?, answer).unwrap_or_default())
            }
        },
    }
}

/// The time from the answer's own `Date`, since clocks differ. `None` for the past.
fn until(instant: SystemTime, answer: &Answer) -> Option<Duration> {
    let now = answer.header(DATE).and_then(http_date).unwrap_or_else(SystemTime::now);
    Some(instant.duration_since(now).ok()?.min(LONGEST_WAIT))
}

/// The three forms of RFC 9110, section 5.6.7. The usual one also passes with a numeric offset,
/// with no zone, or unpadded, as it does in .NET.
fn http_date(text: &str) -> Option<SystemTime> {
    httpdate::parse_http_date(text).ok().or_else(|| {
        let in_utc = text.trim_end_matches("GMT").trim_end_matches("UTC").trim_end();
        let loose = |text: &str| Timestamp::strptime("%a, %d %b %Y %H:%M:%S %z", text).ok();
        system_time(loose(text).or_else(|| loose(&format!("{in_utc} +0000")))?)
    })
}

fn system_time(timestamp: Timestamp) -> Option<SystemTime> {
    UNIX_EPOCH.checked_add(timestamp.as_duration().try_into().unwrap_or_default())
}
