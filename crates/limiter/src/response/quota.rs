//! The headers in which servers account for the quota.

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
    // One pass spares most answers a dozen look-ups.
    if !answer.headers.keys().any(|name| name.as_str().contains("limit")) {
        return None;
    }
    let gauges = GAUGES.iter().filter_map(|gauge| gauge.read(answer));
    ietf::quota(answer).into_iter().chain(gauges).chain(shopify(answer)).min_by(|a, b| {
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
    fn read(&self, answer: &Answer) -> Option<QuotaHint> {
        let remaining = values::number(answer.header(self.remaining)?)?;
        // Early IETF drafts follow the limit with its policies.
        let limit = answer.header(self.limit).and_then(|text| text.split([',', ';']).next());
        let limit = limit.and_then(|text| values::number(text.trim()));
        let reset = self.resets.iter().find_map(|name| values::reset(answer.header(name)?, answer));
        Some(QuotaHint {
            remaining,
            limit,
            window: limit.and_then(|limit| ietf::window_of(answer, limit)),
            reset: reset.map(self.meaning),
        })
    }
}

/// `27/40` is what is used of the bucket, and its size.
fn shopify(answer: &Answer) -> Option<QuotaHint> {
    let (used, size) = answer.header("x-shopify-shop-api-call-limit")?.split_once('/')?;
    let (used, size) = (values::number(used.trim())?, values::number(size.trim())?);
    let remaining = (size - used).max(0.0);
    Some(QuotaHint { remaining, limit: Some(size), window: None, reset: None })
}
