//! A verdict, in the IETF's `RateLimit` fields.

use http::header::RETRY_AFTER;
use http::{HeaderMap, HeaderValue};
use quotapace_core::allowance::AllowanceOptions;

use super::Verdict;

/// The largest integer that a structured field may hold.
const LARGEST: f64 = 999_999_999_999_999.0;

pub(super) fn write(headers: &mut HeaderMap, verdict: &Verdict, options: &AllowanceOptions) {
    let secs_per_unit = 60.0 / verdict.rate;
    // The policy is the bucket: what it holds, and how long it takes to fill.
    let window = options.burst.as_secs_f64().max(secs_per_unit).ceil();
    let quota = (window * verdict.rate / 60.0).max(1.0);
    let more_in = verdict.retry_after.map_or(secs_per_unit, |wait| wait.as_secs_f64()).ceil();
    let [quota, window, remaining, more_in] =
        [quota, window, verdict.remaining.min(quota), more_in].map(|n| n.min(LARGEST) as u64);

    let field = |text: String| HeaderValue::try_from(text).expect("digits make a valid header");
    headers.append("ratelimit-policy", field(format!("\"allowance\";q={quota};w={window}")));
    headers.append("ratelimit", field(format!("\"allowance\";r={remaining};t={more_in}")));
    if verdict.retry_after.is_some() {
        headers.insert(RETRY_AFTER, more_in.into());
    }
}
