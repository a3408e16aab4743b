//! Single header values. Each is parsed whole, and junk gives `None`.

use std::cell::OnceCell;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::fmt::rfc2822;
use jiff::{SignedDuration, Timestamp};

/// Longer waits saturate here, at 68 years, which any clock can still add.
const LONGEST_WAIT: Duration = Duration::from_secs(i32::MAX as u64);
/// A reset this large is an instant: as a delay it would be 31 years, and in epoch seconds
/// the second one would be 31,000 years away.
const FIRST_EPOCH_SECS: f64 = 1e9;
const FIRST_EPOCH_MILLIS: f64 = 1e12;
/// In 2038. From here on lie the largest integers, with which servers say "never".
const LAST_EPOCH_SECS: f64 = i32::MAX as f64;
/// A thousand, less what rounding a short wait up to a second takes from it.
const LEAST_UNIT_RATIO: u32 = 200;
/// Servers have been seen to refuse calls in the very second of an epoch reset.
const EPOCH_MARGIN: Duration = Duration::from_secs(1);
/// The forms of RFC 9110, section 5.6.7, each with an offset. The usual one then also passes with
/// no zone, or unpadded, as it does in .NET.
const DATE_FORMS: [&str; 3] =
    ["%a, %d %b %Y %H:%M:%S %z", "%A, %d-%b-%y %H:%M:%S %z", "%a %b %e %H:%M:%S %Y %z"];

/// What instants are measured from: the answer's own `Date` where it has one, since clocks differ.
#[derive(Default)]
pub(crate) struct Clock<'a> {
    pub date: Option<&'a str>,
    pub received: Option<SystemTime>,
    /// Since the epoch.
    now: OnceCell<Option<Duration>>,
}

impl Clock<'_> {
    /// The time left until `since_epoch` and a `margin` more, or zero if that instant has passed.
    fn until(&self, since_epoch: Duration, margin: Duration) -> Option<Duration> {
        let dated = || http_date(first_line(self.date?));
        let received = || self.received?.duration_since(UNIX_EPOCH).ok();
        let now = (*self.now.get_or_init(|| dated().or_else(received)))?;
        let wait = since_epoch.checked_sub(now).map(|wait| wait.saturating_add(margin));
        Some(wait.unwrap_or_default().min(LONGEST_WAIT))
    }
}

/// The first of several lines that `fetch` or a gateway has joined. A weekday's comma parts none.
pub(crate) fn first_line(text: &str) -> &str {
    let start = text.bytes().position(|byte| byte.is_ascii_digit()).unwrap_or_default();
    let end = text.as_bytes()[start..].windows(2).position(|pair| pair == b", ");
    end.map_or(text, |end| &text[..start + end])
}

/// Digits with an optional fraction: no sign, exponent or word.
pub(crate) fn number(text: &str) -> Option<f64> {
    // Most are whole, and integers parse faster.
    if !text.starts_with('+')
        && let Ok(whole) = text.parse::<u64>()
    {
        return Some(whole as f64);
    }
    let plain = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    Some(plain.then_some(text)?.parse::<f64>().ok()?.min(f64::MAX))
}

pub(crate) fn from_secs(secs: f64) -> Option<Duration> {
    (secs >= 0.0).then(|| Duration::from_secs_f64(secs.min(LONGEST_WAIT.as_secs_f64())))
}

pub(crate) fn millis(text: &str) -> Option<Duration> {
    from_secs(number(first_line(text))? / 1e3)
}

/// Any form of a [`reset`]. RFC 9110 allows a huge number of seconds, so only a number that could
/// be an epoch of our time is taken for one.
pub(crate) fn retry_after(text: &str, clock: &Clock) -> Option<Duration> {
    let text = first_line(text);
    let is_epoch = |secs: f64| (FIRST_EPOCH_SECS..LAST_EPOCH_SECS).contains(&secs);
    match number(text) {
        Some(secs) if !is_epoch(secs) && !is_epoch(secs / 1e3) => from_secs(secs),
        _ => reset(text, clock),
    }
}

/// A number that is no epoch, as seconds.
pub(crate) fn bare_delay(text: &str) -> Option<Duration> {
    from_secs(number(text).filter(|secs| *secs < FIRST_EPOCH_SECS)?)
}

/// Whether a wait that was read as seconds is `other` in milliseconds, but for rounding.
pub(crate) fn is_in_millis(wait: Duration, other: Duration) -> bool {
    let agrees = (wait / 1000).abs_diff(other) < Duration::from_secs(1);
    agrees && !other.is_zero() && wait >= other.saturating_mul(LEAST_UNIT_RATIO)
}

/// With units, as in `1m2.5s` or `6 seconds`.
pub(crate) fn span(text: &str) -> Option<Duration> {
    let span = Duration::try_from(text.parse::<SignedDuration>().ok()?).ok()?;
    Some(span.min(LONGEST_WAIT))
}

/// Seconds from now, an epoch, a span with units such as `1m2.5s`, or a date.
pub(crate) fn reset(text: &str, clock: &Clock) -> Option<Duration> {
    match number(text) {
        Some(secs) if secs < FIRST_EPOCH_SECS => from_secs(secs),
        Some(epoch) => {
            let secs = if epoch < FIRST_EPOCH_MILLIS { epoch } else { epoch / 1e3 };
            clock.until(Duration::try_from_secs_f64(secs).ok()?, EPOCH_MARGIN)
        }
        // Only a date has both, and a parser that fails is slow.
        None if text.contains(':') && text.contains(['-', ' ']) => {
            let rfc_3339 = text.parse().ok().map(since_epoch);
            clock.until(rfc_3339.or_else(|| http_date(text))?, Duration::ZERO)
        }
        None => span(text),
    }
}

fn http_date(text: &str) -> Option<Duration> {
    let usual = rfc2822::DateTimeParser::new().parse_timestamp(text).ok();
    let in_form = |text: &str| DATE_FORMS.iter().find_map(|f| Timestamp::strptime(f, text).ok());
    let in_utc = || {
        let without_zone = text.trim_end_matches("GMT").trim_end_matches("UTC").trim_end();
        in_form(&format!("{without_zone} +0000"))
    };
    usual.or_else(|| in_form(text)).or_else(in_utc).map(since_epoch)
}

fn since_epoch(instant: Timestamp) -> Duration {
    instant.as_duration().try_into().unwrap_or_default()
}
