//! The headers in which servers account for the quota.

use std::borrow::Cow;
use std::time::Duration;

use super::{Answer, ietf, values};
use crate::{QuotaHint, Reset};

/// Headers that describe one quota together.
struct Gauge {
    remaining: &'static str,
    limit: &'static str,
    /// The first one that can be read counts.
    resets: &'static [&'static str],
    meaning: fn(Duration) -> Reset,
}

macro_rules! window {
    ($prefix:literal) => {
        Gauge {
            remaining: concat!($prefix, "remaining"),
            limit: concat!($prefix, "limit"),
            resets: &[concat!($prefix, "reset-after"), concat!($prefix, "reset")],
            meaning: Reset::MoreRoomIn,
        }
    };
}

macro_rules! bucket {
    ($prefix:literal, $suffix:literal) => {
        Gauge {
            remaining: concat!($prefix, "remaining", $suffix),
            limit: concat!($prefix, "limit", $suffix),
            resets: &[concat!($prefix, "reset", $suffix)],
            meaning: Reset::FullIn,
        }
    };
}

const GAUGES: &[Gauge] = &[
    // The IETF drafts up to 06.
    window!("ratelimit-"),
    // GitHub, Discord and many more.
    window!("x-ratelimit-"),
    window!("x-rate-limit-"),
    // OpenAI and Azure OpenAI.
    bucket!("x-ratelimit-", "-requests"),
    bucket!("x-ratelimit-", "-tokens"),
    bucket!("x-ratelimit-", "-project-tokens"),
    bucket!("anthropic-ratelimit-requests-", ""),
    bucket!("anthropic-ratelimit-tokens-", ""),
    bucket!("anthropic-ratelimit-input-tokens-", ""),
    bucket!("anthropic-ratelimit-output-tokens-", ""),
];

/// The tightest of the quotas that the headers describe.
pub(super) fn read(answer: &Answer) -> Option<QuotaHint> {
    let headers = QuotaHeaders::of(answer)?;
    let mut tightest = ietf::quota(&headers).or_else(|| shopify(&headers));
    for gauge in GAUGES {
        if let Some(remaining) = headers.first(gauge.remaining).and_then(values::number) {
            let hint = gauge.read(remaining, &headers, answer);
            if tightest.as_ref().is_none_or(|other| is_tighter(&hint, other)) {
                tightest = Some(hint);
            }
        }
    }
    tightest
}

/// The earliest reset among the quotas of which the headers give no remaining count.
pub(super) fn lone_reset(answer: &Answer) -> Option<Duration> {
    let headers = QuotaHeaders::of(answer)?;
    let uncounted = GAUGES.iter().filter(|gauge| headers.first(gauge.remaining).is_none());
    uncounted.filter_map(|gauge| gauge.reset(&headers, answer)).min()
}

fn is_tighter(a: &QuotaHint, b: &QuotaHint) -> bool {
    // Of two that are spent, the one with the longer wait binds.
    (share_left(a), a.remaining, b.wait()) < (share_left(b), b.remaining, a.wait())
}

/// Quotas count in different units, so only their shares compare.
fn share_left(hint: &QuotaHint) -> f64 {
    match hint.limit {
        _ if hint.is_spent() => 0.0,
        Some(limit) => (hint.remaining / limit).min(1.0),
        None => 1.0,
    }
}

impl Gauge {
    fn read(&self, remaining: f64, headers: &QuotaHeaders, answer: &Answer) -> QuotaHint {
        let limit = headers.first(self.limit).unwrap_or_default();
        // Early IETF drafts follow the limit with its policies.
        let (limit, policies) = match limit.bytes().position(|byte| matches!(byte, b',' | b';')) {
            Some(end) => (values::number(limit[..end].trim_ascii()), Some(limit.into())),
            None => (values::number(limit), headers.joined("ratelimit-policy")),
        };
        QuotaHint {
            remaining,
            limit,
            window: limit.and_then(|limit| ietf::window_in(&policies?, limit)),
            reset: self.reset(headers, answer).map(self.meaning),
        }
    }

    fn reset(&self, headers: &QuotaHeaders, answer: &Answer) -> Option<Duration> {
        self.resets.iter().find_map(|name| values::reset(headers.first(name)?, answer))
    }
}

/// `27/40` is what is used of the bucket, and its size.
fn shopify(headers: &QuotaHeaders) -> Option<QuotaHint> {
    let (used, size) = headers.first("x-shopify-shop-api-call-limit")?.split_once('/')?;
    let (used, size) = (values::number(used.trim())?, values::number(size.trim())?);
    let remaining = (size - used).max(0.0);
    Some(QuotaHint { remaining, limit: Some(size), window: None, reset: None })
}

/// The few lines that may be about a quota. Searching them is cheaper than a dozen look-ups.
pub(super) struct QuotaHeaders<'a>(Vec<(&'a str, &'a str)>);

impl<'a> QuotaHeaders<'a> {
    const USUAL_LINES: usize = 16;
    /// Further or longer lines are ignored.
    const MOST_LINES: usize = 64;
    const LONGEST_LINE: usize = 1024;
    const PREFIXES: [&'static str; 5] =
        ["ratelimit", "x-ratelimit", "x-rate-limit", "anthropic-ratelimit", "x-shopify-shop"];

    fn of(answer: &Answer<'a>) -> Option<Self> {
        let mut lines = Vec::new();
        for (name, value) in answer.headers {
            let name = name.as_str();
            if Self::PREFIXES.iter().any(|start| name.starts_with(start))
                && value.len() <= Self::LONGEST_LINE
                && lines.len() < Self::MOST_LINES
                && let Some(text) = values::text(value)
            {
                lines.reserve(Self::USUAL_LINES.saturating_sub(lines.len()));
                lines.push((name, text));
            }
        }
        (!lines.is_empty()).then_some(Self(lines))
    }

    #[inline]
    fn lines(&self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |line| line.0 == name).map(|line| line.1)
    }

    #[inline]
    fn first(&self, name: &str) -> Option<&'a str> {
        self.lines(name).next()
    }

    /// All lines of a field, as one.
    pub fn joined(&self, name: &str) -> Option<Cow<'a, str>> {
        self.lines(name).map(Cow::from).reduce(|joined, line| joined + "," + line)
    }
}
