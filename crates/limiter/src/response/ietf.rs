//! The `RateLimit` and `RateLimit-Policy` fields of the IETF drafts.

use std::time::Duration;

use super::quota::QuotaHeaders;
use super::structured::{self, Member};
use super::values;
use crate::{QuotaHint, Reset};

/// What `RateLimit` says of the policy with the least room.
pub(super) fn quota(headers: &QuotaHeaders) -> Option<QuotaHint> {
    let field = headers.joined("ratelimit")?;
    match structured::list(&field) {
        Some(list) => named_policies(headers, &list),
        None => draft_07(headers, &structured::dictionary(&field)?),
    }
}

/// `"min";r=41;t=17`, with the policy `"min";q=300;w=60`.
fn named_policies(headers: &QuotaHeaders, list: &[Member]) -> Option<QuotaHint> {
    let field = headers.joined("ratelimit-policy").unwrap_or_default();
    let policies = structured::list(&field).unwrap_or_default();
    let hints = list.iter().filter_map(|item| {
        let policy = policies.iter().find(|policy| policy.name == item.name);
        // Room among the requests in flight says nothing about a rate.
        if policy.is_some_and(|policy| policy.is_concurrency) {
            return None;
        }
        Some(QuotaHint {
            remaining: item.remaining?,
            limit: policy.and_then(|policy| policy.quota),
            window: policy.and_then(window),
            // A later draft would rename `t` to `w`.
            reset: item.reset.or(item.window).and_then(more_room_in),
        })
    });
    hints.min_by(|a, b| a.remaining.total_cmp(&b.remaining).then(b.wait().cmp(&a.wait())))
}

/// `limit=300, remaining=41, reset=17`.
fn draft_07(headers: &QuotaHeaders, dictionary: &[Member]) -> Option<QuotaHint> {
    let amount = |key| dictionary.iter().rfind(|member| member.name == key)?.amount;
    let limit = amount("limit");
    Some(QuotaHint {
        remaining: amount("remaining")?,
        limit,
        window: limit.and_then(|limit| window_in(&headers.joined("ratelimit-policy")?, limit)),
        reset: amount("reset").and_then(more_room_in),
    })
}

/// The window of the quota `limit`, among unnamed policies such as `300;w=60`.
pub(super) fn window_in(policies: &str, limit: f64) -> Option<Duration> {
    structured::list(policies)?
        .iter()
        .filter(|policy| policy.amount == Some(limit))
        .find_map(window)
}

fn window(policy: &Member) -> Option<Duration> {
    values::from_secs(policy.window?).filter(|window| !window.is_zero())
}

fn more_room_in(secs: f64) -> Option<Reset> {
    values::from_secs(secs).map(Reset::MoreRoomIn)
}
