//! What bodies say, and what a provider adds.

use quotapace::Outcome::{Accepted, Exhausted, Ignored, Overloaded, Throttled, Unavailable};
use quotapace::Provider::{
    self, Anthropic, Aws, Azure, Discord, Gemini, GitHub, Google, Graph, OpenAi, SharePoint,
    Shopify, Slack, Standard, Stripe,
};
use quotapace::{ControllerKind, Counts, Options, Reset};

use crate::support::{limiter, read, secs};

const BILL: &str = r#"{"error":{"type":"insufficient_quota","code":"credit_balance_exhausted"}}"#;
const SECONDARY: &str = r#"{"message":"You have exceeded a secondary rate limit."}"#;
const SPEND: &str = r#"{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}"#;
const BATCH: &str = r#"{"responses":[{"status":200},{"status":429,"headers":{"Retry-After":"7"}},
    {"status":429,"headers":{"retry-after":30}}]}"#;
const QUERY: &str = r#"{"errors":[{"extensions":{"code":"THROTTLED"}}],"extensions":{"cost":{
    "requestedQueryCost":752,"actualQueryCost":null,
    "throttleStatus":{"maximumAvailable":1000.0,"currentlyAvailable":52,"restoreRate":50.0}}}}"#;

#[test]
#[rustfmt::skip]
fn a_provider_tells_a_throttle_from_what_looks_like_one() {
    for (provider, status, headers, body, outcome, wait) in [
        (OpenAi, 429, "", BILL, Exhausted, None),
        (OpenAi, 429, "retry-after: 2", r#"{"error":{"code":"rate_limit_exceeded"}}"#, Throttled, Some(2.0)),
        (OpenAi, 429, "", "<html>", Throttled, None),
        (OpenAi, 503, "", r#"{"error":{"code":"server_is_overloaded"}}"#, Ignored, None),
        (Azure, 429, "retry-after: 2", r#"{"error":{"code":"insufficient_quota"}}"#, Exhausted, None),
        (Anthropic, 429, "", SPEND, Exhausted, None),
        (Anthropic, 429, "retry-after: 3", r#"{"error":{"type":"rate_limit_error"}}"#, Throttled, Some(3.0)),
        (Anthropic, 529, "", r#"{"error":{"type":"overloaded_error"}}"#, Ignored, None),
        (GitHub, 403, "x-ratelimit-remaining: 4000\nx-ratelimit-reset: 1800003000", SECONDARY, Throttled, Some(60.0)),
        (GitHub, 403, "retry-after: 45", SECONDARY, Throttled, Some(45.0)),
        (GitHub, 403, "x-ratelimit-remaining: 0\nx-ratelimit-reset: 1800000009", "", Throttled, Some(10.0)),
        (GitHub, 429, "", "", Throttled, Some(60.0)),
        (GitHub, 403, "", r#"{"message":"Resource not accessible"}"#, Exhausted, None),
        (GitHub, 200, "", SECONDARY, Accepted, None),
        (Graph, 200, "content-type: application/json", BATCH, Throttled, Some(30.0)),
        (Graph, 200, "content-type: Application/JSON", BATCH, Throttled, Some(30.0)),
        (Graph, 200, "content-type: application/octet-stream", BATCH, Accepted, None),
        (SharePoint, 503, "Retry-After: 140", "", Overloaded, Some(140.0)),
        (Shopify, 200, "", QUERY, Throttled, Some(14.0)),
        (Shopify, 200, "", r#"{"errors":[{"extensions":{"code":"MAX_COST_EXCEEDED"}}]}"#, Exhausted, None),
        (Shopify, 200, "", r#"{"data":{"title":"THROTTLED"}}"#, Accepted, None),
        (Stripe, 429, "", r#"{"error":{"code":"lock_timeout"}}"#, Ignored, None),
        (Stripe, 429, "Stripe-Rate-Limited-Reason: endpoint-rate", "{}", Throttled, None),
        (Discord, 429, "Retry-After: 3", r#"{"retry_after":2.25}"#, Throttled, Some(2.25)),
        (Discord, 401, "", "", Exhausted, None),
        (Discord, 403, "X-RateLimit-Remaining: 0\nX-RateLimit-Reset-After: 2", "", Exhausted, None),
        (Slack, 429, "Retry-After: 22", r#"{"error":"ratelimited"}"#, Throttled, Some(22.0)),
        (Aws, 400, "", r#"{"__type":"com.amazonaws.ecs#ThrottlingException"}"#, Throttled, None),
        (Aws, 400, "x-amzn-ErrorType: ThrottlingException:detail", "", Throttled, None),
        (Aws, 503, "", "<Error><Code>SlowDown</Code></Error>", Throttled, None),
        (Aws, 400, "", r#"{"__type":"ValidationException","message":"Throttling"}"#, Accepted, None),
        (Aws, 400, "", r#"{"__type":"LimitExceededException","message":"Rate exceeded for stream s"}"#, Throttled, None),
        (Aws, 400, "", r#"{"__type":"LimitExceededException","Message":"Too many tables"}"#, Accepted, None),
        (Standard, 403, "", "Rate Limit Exceeded\n", Throttled, None),
        (Standard, 403, "", r#"{"errors":["Rate limit exceeded"]}"#, Throttled, None),
        (Standard, 403, "", "<p>Sign in. Is your rate limit exceeded?", Accepted, None),
        (Standard, 429, "", "Too many requests. Try again in 30 seconds.", Throttled, Some(30.0)),
        (Standard, 429, "", r#""Retry after 2s""#, Throttled, Some(2.0)),
        (Aws, 503, "", "<Error><Code>ServiceUnavailable</Code></Error>", Unavailable, None),
        (Google, 403, "", r#"{"error":{"errors":[{"reason":"quotaExceeded"}]}}"#, Throttled, None),
        (Standard, 403, "", r#"{"error":{"errors":[{"reason":"quotaExceeded"}]}}"#, Accepted, None),
        (Standard, 403, "", r#"{"error":{"errors":[{"reason":"rateLimitExceeded"}]}}"#, Throttled, None),
        (Standard, 403, "", SECONDARY, Throttled, None),
        (Standard, 429, "", BILL, Exhausted, None),
        (Standard, 429, "", r#"{"error":{"message":"Please retry after 6 seconds."}}"#, Throttled, Some(6.0)),
        (Standard, 429, "", r#"{"error":{"message":"Try again in 1m2.5s. Visit us"}}"#, Throttled, Some(62.5)),
        (Standard, 429, "", r#"{"error":{"message":"Please try again in 20ms."}}"#, Throttled, Some(0.02)),
        (Standard, 429, "", r#"{"parameters":{"retry_after":8}}"#, Throttled, Some(8.0)),
        (Standard, 429, "Retry-After: 0", r#"{"retry_after_ms":1500}"#, Throttled, Some(1.5)),
        (Standard, 400, "", r#"{"message":"The export is not ready. Try again in 5 minutes."}"#, Accepted, None),
        (Standard, 400, "", r#"{"message":"no such field: rate limit exceeded"}"#, Accepted, None),
        (Standard, 200, "", QUERY, Accepted, None),
        (Gemini, 429, "", r#"[{"error":{"details":[{"x":1},{"retryDelay":"9s"}]}}]"#, Throttled, Some(9.0)),
        (Gemini, 429, "", r#"{"error":{"message":"Quota exceeded for metric: m, limit: 0, model: x"}}"#, Exhausted, None),
        (Graph, 200, "", r#"{"responses":[{"status":429},{"status":"200"}]}"#, Throttled, None),
        (Graph, 200, "", r#"{"responses":[{"status":503},{}]}"#, Accepted, None),
    ] {
        let read = read(provider, status, headers, body).feedback;
        assert_eq!((read.outcome, read.retry_after), (outcome, wait.map(secs)), "{provider} {status} {body}");
    }
}

#[test]
fn a_bill_does_not_cut_the_rate() {
    let limiter = limiter(Options::aimd());
    limiter.try_acquire(1).unwrap().report(read(OpenAi, 429, "retry-after: 9", BILL).feedback);
    assert_eq!((limiter.rate(), limiter.paused_for()), (600.0, None));
}

#[test]
fn the_real_cost_and_the_bucket_are_read_where_they_are_given() {
    assert_eq!(read(Graph, 200, "x-ms-resource-unit: 2", "").actual_cost, Some(2));
    assert_eq!(read(Graph, 200, "x-ms-resource-unit: 4294967295", "").actual_cost, None);
    let reading = read(Shopify, 200, "", &QUERY.replace("null", "46"));
    assert_eq!(reading.actual_cost, Some(46));
    let (window, reset) = (Some(secs(20.0)), Some(Reset::FullIn(secs(18.96))));
    let quota = reading.feedback.tightest().unwrap();
    assert_eq!((quota.name.as_str(), quota.counts), ("points", Some(Counts::Units)));
    assert_eq!((quota.remaining, quota.limit), (52.0, Some(1000.0)));
    assert_eq!((quota.window, quota.reset), (window, reset));
}

#[test]
fn a_provider_is_named_in_lower_case() {
    assert_eq!((OpenAi.to_string().as_str(), "GitHub".parse()), ("openai", Ok(GitHub)));
    assert!("gitlab".parse::<Provider>().unwrap_err().to_string().contains("github, google"));
}

#[test]
fn a_host_chooses_its_provider_by_whole_labels() {
    for (host, provider) in [
        ("api.openai.com", OpenAi),
        ("EU.API.OpenAI.com.", OpenAi),
        ("generativelanguage.googleapis.com", Gemini),
        ("www.googleapis.com", Google),
        ("north-my.sharepoint.com", SharePoint),
        ("notstripe.com", Standard),
        ("api.github.com.example", Standard),
        ("", Standard),
    ] {
        assert_eq!(Provider::of_host(host), provider, "{host}");
    }
}

#[test]
fn a_batch_has_the_longest_wait_of_its_throttled_items_and_may_have_taken_effect() {
    let items = r#"{"responses":[{"status":429,"headers":{"Retry-After":"8"}},{"status":503},
        {"status":503,"headers":{"RETRY-AFTER":2}},{"status":200}]}"#;
    let feedback = read(SharePoint, 200, "", items).feedback;
    assert_eq!((feedback.retry_after, feedback.took_effect), (Some(secs(8.0)), Some(true)));
    let limiter = limiter(Options { controller: ControllerKind::Aimd, ..Options::default() });
    limiter.try_acquire(1).unwrap().report(feedback);
    assert_eq!(limiter.rate(), 420.0);
}

#[test]
fn a_batch_that_is_cut_short_is_judged_by_the_items_that_are_whole() {
    let throttle = r#"{"status":429,"headers":{"Retry-After":"8"}}"#;
    let long = format!(r#"{{"status":200,"body":{{"responses":[{throttle}],"text":"so far"#);
    for (body, wait) in [
        (format!(r#"{{ "responses" : [ {{"status":200}} , {throttle}, {long}"#), Some(secs(8.0))),
        (format!(r#"{{"responses":[{throttle}"#), Some(secs(8.0))),
        (format!(r#"{{"responses":[{long}"#), None),
        (long.clone(), None),
    ] {
        let feedback = read(Graph, 200, "", &body).feedback;
        assert_eq!((feedback.outcome == Throttled, feedback.retry_after), (wait.is_some(), wait));
    }
}
