//! The headers in which servers account for their quotas.

use std::time::Duration;

use quotapace_core::{Counts, Feedback, QuotaHint, Reset};

use crate::gauge::gauges;
use crate::head::Head;
use crate::{ietf, values};

/// Adds every quota that the headers describe. `asked` is the wait that the answer names.
pub(crate) fn read(head: &Head, asked: Option<Duration>, feedback: &mut Feedback) {
    // What a cache has kept tells of another time, and maybe of another caller.
    if head.quota_lines().is_empty() || head.is_cached() {
        return;
    }
    ietf::read(head, feedback);
    feedback.extend(shopify(head));
    for gauge in gauges(head) {
        let Some(mut quota) = gauge.quota(head, asked) else { continue };
        // Azure DevOps asks for a wait on a success, long before its window ends.
        if head.status < 400 && quota.is_spent() {
            quota.reset = asked.map(Reset::MoreRoomIn).or(quota.reset);
        }
        // Servers send one quota in several dialects, for old clients' sake.
        let repeats =
            |other: &QuotaHint| (other.remaining, other.limit) == (quota.remaining, quota.limit);
        if !gauge.is_nameless() || !feedback.quotas().any(repeats) {
            feedback.extend([quota]);
        }
    }
}

/// The earliest reset that is part of no quota. A zero there only fills the place.
pub(crate) fn lone_reset(head: &Head) -> Option<Duration> {
    let resets = gauges(head).into_iter().filter_map(|gauge| gauge.lone_reset(head));
    resets.filter(|reset| !reset.is_zero()).min()
}

/// `27/40` is what is used of the bucket, and its size.
fn shopify(head: &Head) -> Option<QuotaHint> {
    let (used, size) = head.first("x-shopify-shop-api-call-limit")?.split_once('/')?;
    let (used, size) = (values::number(used.trim())?, values::number(size.trim())?);
    let mut quota = QuotaHint::new("calls", (size - used).max(0.0));
    quota.counts = Some(Counts::Requests);
    quota.limit = Some(size);
    Some(quota)
}
