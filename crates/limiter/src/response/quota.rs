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
    let gauges = GAUGES.iter().filter_map(|gauge| gauge.read(&headers, answer));
    ietf::quota(&headers).into_iter().chain(gauges).chain(shopify(&headers)).min_by(|a, b| {
        let by_room = share_left(a).total_cmp(&share_left(b));
        by_room.then(a.remaining.total_cmp(&b.remaining)).then(b.wait().cmp(&a.wait()))
    })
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
    fn read(&self, headers: &QuotaHeaders, answer: &Answer) -> Option<QuotaHint> {
        let remaining = values::number(headers.first(self.remaining)?)?;
        let limit = headers.first(self.limit).unwrap_or_default();
        // Early IETF drafts follow the limit with its policies.
        let (limit, policies) = match limit.bytes().position(|byte| matches!(byte, b',' | b';')) {
            Some(end) => (values::number(limit[..end].trim_ascii()), Some(limit.into())),
            None => (values::number(limit), headers.joined("ratelimit-policy")),
        };
        let reset = self.resets.iter().find_map(|name| values::reset(headers.first(name)?, answer));
        Some(QuotaHint {
            remaining,
            limit,
            window: limit.and_then(|limit| ietf::window_in(&policies?, limit)),
            reset: reset.map(self.meaning),
        })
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
    /// Further or longer lines are ignored. Real answers have a dozen short ones.
    const MOST_LINES: usize = 64;
    const LONGEST_LINE: usize = 1024;
    const PREFIXES: [&'static str; 5] =
        ["ratelimit", "x-ratelimit", "x-rate-limit", "anthropic-ratelimit", "x-shopify-shop"];

    fn of(answer: &Answer<'a>) -> Option<Self> {
        let lines = (answer.headers.iter())
            .filter(|(name, _)| Self::PREFIXES.iter().any(|start| name.as_str().starts_with(start)))
            .filter(|(_, value)| value.len() <= Self::LONGEST_LINE)
            .filter_map(|(name, value)| Some((name.as_str(), values::text(value)?)));
        Some(Self(lines.take(Self::MOST_LINES).collect())).filter(|headers| !headers.0.is_empty())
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
