//! What describes an API.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use quotapace_core::{Counting, Limit, OptionError};

use super::dialect::Dialect;

/// The longest window or penalty, in seconds.
pub const MAX_WINDOW: f64 = 86_400.0;
/// The lengths of window that the model can count, in seconds.
pub const WINDOWS: RangeInclusive<f64> = 0.1..=MAX_WINDOW;

/// Each way of counting, with its key and its title.
pub const COUNTINGS: &[(Counting, &str, &str)] = &[
    (Counting::Sliding, "sliding", "Sliding window"),
    (Counting::Fixed, "fixed", "Fixed window"),
    (Counting::Bucket, "bucket", "Token bucket"),
];

/// How an API's fixed windows run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixedKind {
    /// Each begins as the last ends.
    Clock,
    /// Each begins with the first call after the last has ended, as express-rate-limit's do.
    FirstCall,
    /// The first begins with a call, and the last one still counts, less and less. HAProxy
    /// estimates a sliding window so.
    Blended,
}

/// How an API counts its quota, and how it answers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ApiModel {
    /// How it counts.
    pub counting: Counting,
    /// The window's length or the bucket's depth, in seconds.
    pub window: f64,
    /// For each of its limits that has a fixed window.
    pub fixed_kind: FixedKind,
    /// Whose quota headers its answers carry.
    pub headers: Option<Dialect>,
    /// Whether refusals carry `Retry-After`.
    pub retry_after: bool,
    /// The seconds that `Retry-After` always says, whatever the true wait.
    pub constant_wait: Option<u32>,
    /// Whether it refuses as nginx does: with a 503, and no header that says why.
    pub bare_503: bool,
    /// Whether a refused call uses up quota.
    pub counts_refused: bool,
    /// For how many seconds a breach shuts everyone out.
    pub penalty: u32,
    /// The chance that a call which fits gets a 429 all the same.
    pub strays: f64,
}

impl Default for ApiModel {
    fn default() -> Self {
        Self {
            counting: Counting::Sliding,
            window: 60.0,
            fixed_kind: FixedKind::Clock,
            headers: None,
            retry_after: true,
            constant_wait: None,
            bare_503: false,
            counts_refused: false,
            penalty: 0,
            strays: 0.0,
        }
    }
}

/// A limit that an API has besides its quota: `500 requests/min bucket`, or `20 in flight`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ApiLimit {
    /// What it allows.
    pub limit: Limit,
    /// How it counts; sliding unless its text says otherwise. A cap in flight takes no notice.
    pub counting: Counting,
}

impl FromStr for ApiLimit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = text.trim().rsplit_once(char::is_whitespace).and_then(|(limit, word)| {
            let choice = COUNTINGS.iter().find(|choice| choice.1.eq_ignore_ascii_case(word))?;
            Some((limit, choice.0))
        });
        let (limit, counting) = named.unwrap_or((text, Counting::Sliding));
        let limit: Limit = limit.parse().map_err(|error: OptionError| error.allowed)?;
        // nginx's 70 a second with no burst is a bucket of one call in 15 ms.
        let windows = if counting == Counting::Bucket { 0.0..=MAX_WINDOW } else { WINDOWS };
        match limit.window() {
            None if named.is_some() => Err(format!("{limit}, with no way of counting")),
            Some(window) if !windows.contains(&window.as_secs_f64()) => {
                Err("given windows from 0.1 s to a day, or shorter for a bucket".into())
            }
            _ => Ok(Self { limit, counting }),
        }
    }
}

impl fmt::Display for ApiLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.limit)?;
        let named = COUNTINGS.iter().find(|choice| choice.0 == self.counting);
        let named = named.filter(|choice| choice.0 != Counting::Sliding);
        named.map_or(Ok(()), |choice| write!(f, " {}", choice.1))
    }
}
