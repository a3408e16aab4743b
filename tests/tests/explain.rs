//! `quotapace explain`.

mod support;

use std::fs::File;

use serde_json::{Value, json};
use support::{file, quotapace, refused, run};

const BILL: &str = "HTTP/2 429 \r\ncontent-type: application/json\r\n\r\n\
                    {\"error\": {\"type\": \"insufficient_quota\"}}";

fn explain(transcript: impl AsRef<[u8]>, flags: &[&str]) -> Value {
    support::json(&[&["explain", file(transcript).to_str().unwrap()], flags].concat())
}

#[test]
fn each_verdict_comes_with_its_wait_and_what_remains() {
    for (transcript, verdict, wait, remaining) in [
        ("HTTP/1.1 200 OK\r\nRateLimit: a;r=41;t=9\r\n\r\n", "accepted", json!(null), json!(41)),
        ("HTTP/1.1 200 OK\r\nRateLimit: a;r=0;t=9\r\n\r\n", "accepted", json!(9), json!(0)),
        ("HTTP/1.1 404\r\nRetry-After: 5\r\n\r\n", "accepted", json!(null), json!(null)),
        ("HTTP/1.1 429\r\nRetry-After: 0.249\r\n\r\n", "throttled", json!(0.249), json!(null)),
        ("HTTP/3 503\r\nretry-after: 17\r\n\r\n", "throttled", json!(17), json!(null)),
        ("HTTP/1.0 500 Oops\r\n\r\n", "ignored", json!(null), json!(null)),
    ] {
        let said = explain(transcript, &[]);
        let said = json!([said["verdict"], said["wait_s"], said["remaining"]]);
        assert_eq!(said, json!([verdict, wait, remaining]));
    }
    assert_eq!(explain(BILL, &[])["verdict"], "exhausted");
}

/// The last column is the verdict, the wait and what remains.
#[test]
#[rustfmt::skip]
fn the_ways_in_which_real_servers_speak_are_understood() {
    for (provider, head, body, expected) in [
        ("github", "200\nx-ratelimit-remaining: 2\nx-ratelimit-reset: 1800000600\nx-ratelimit-resource: graphql", r#"{"errors":[{"type":"RATE_LIMITED"}]}"#, json!(["throttled", 601, 2])),
        ("standard", "403", r#"{"error":{"errors":[{"reason":"userRateLimitExceeded"}]}}"#, json!(["throttled", null, null])),
        ("standard", "429", r#"{"error":{"details":[{"retryDelay":"21.5s"}]}}"#, json!(["throttled", 21.5, null])),
        ("standard", "418\nRetry-After: 120", "", json!(["throttled", 120, null])),
        ("standard", "503", "", json!(["throttled", null, null])),
        ("sharepoint", "200", r#"{"responses":[{"status":429,"headers":{"Retry-After":"11"}}]}"#, json!(["throttled", 11, null])),
        ("graph", "200", r#"{"responses":[{"status":503,"headers":{"Retry-After":"12"}}]}"#, json!(["throttled", 12, null])),
        ("standard", "429\nRetry-After: 4200\nx-ratelimit-remaining: 0\nx-ratelimit-reset-after: 5", "", json!(["throttled", 4.2, 0])),
        ("standard", "429\nRetry-After: 2027-01-15T09:00:00Z", "", json!(["throttled", 3600, null])),
        ("openai", "429\nx-ratelimit-remaining-tokens: 700\nx-ratelimit-reset-tokens: 50s", r#"{"error":{"message":"Please try again in 8.25s."}}"#, json!(["throttled", 8.25, 700])),
        ("openai", "429", r#"{"error":{"message":"Request too large for a model","code":"rate_limit_exceeded"}}"#, json!(["exhausted", null, null])),
        ("anthropic", "400", r#"{"error":{"message":"Your credit balance is too low to go on"}}"#, json!(["exhausted", null, null])),
        ("azure", "429\nretry-after: 2\nretry-after-ms: 0", "", json!(["throttled", 2, null])),
        ("azure", "429\nx-rate-limit-reset-tokens: 33", "", json!(["throttled", 33, null])),
        ("standard", "200\nRetry-After: 9\nX-RateLimit-Remaining: 0\nX-RateLimit-Reset: 1800000250", "", json!(["accepted", 9, 0])),
        ("standard", "200\nratelimit-remaining: 5;w=21600", "", json!(["accepted", null, 5])),
        ("standard", "200\nx-ratelimit-remaining-req-minute: 44", "", json!(["accepted", null, 44])),
        ("standard", "200\nAge: 90\nRateLimit: a;r=0;t=60", "", json!(["accepted", null, null])),
        ("standard", "200\nX-RateLimit-Remaining: 0\nX-RateLimit-Reset: 59000", "", json!(["accepted", 59, 0])),
    ] {
        let transcript = format!("HTTP/2 {head}\nDate: Fri, 15 Jan 2027 08:00:00 GMT\n\n{body}");
        let said = explain(transcript, &["--provider", provider]);
        assert_eq!(json!([said["verdict"], said["wait_s"], said["remaining"]]), expected, "{head}");
    }
}

#[test]
fn it_reads_the_last_response_however_it_was_saved() {
    let before = "HTTP/1.1 200 Connection established\r\n\r\nHTTP/1.1 100 Continue\r\n\r\n\
                  HTTP/1.1 302 Found\r\nRetry-After: 1\r\n\r\n";
    let utf_16 = format!("\u{feff}{BILL}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [
        format!("{before}{BILL}").into_bytes(),
        format!("\u{feff}\n{}\n\n", BILL.replace("\r\n", " \n")).into_bytes(),
        BILL.replace("\r\n", "\r").into_bytes(),
        BILL.replace("content-type", "\x1b[1mcontent-type\x1b[0m").into_bytes(),
        BILL.replace("content-type", "x-owner: Zoë\r\ncontent-type").into_bytes(),
        utf_16,
    ] {
        assert_eq!(explain(saved, &["--provider", "openai"])["verdict"], "exhausted");
    }
    assert_eq!(explain("HTTP/1.1 429\nRetry-After: 5", &[])["wait_s"], 5);
}

#[test]
fn it_reads_standard_input_and_answers_in_sentences() {
    let path = file("HTTP/2 429\nRateLimit: a;r=0;t=17\nRateLimit-Policy: a;q=300;w=60\n\n");
    let output = quotapace().arg("explain").stdin(File::open(&path).unwrap()).output().unwrap();
    assert_eq!(
        String::from_utf8(output.stdout).unwrap(),
        "Verdict: throttled. Over the quota: the limiter slows down.\n\
         Wait:    17 s\n\
         Quota:   0 left of 300 per 60 s, more in 17 s (a)\n"
    );
}

#[test]
fn it_gives_every_quota_from_the_tightest_on() {
    let transcript = "HTTP/2 200\n\
        x-ratelimit-limit-requests: 500\nx-ratelimit-remaining-requests: 499\n\
        x-ratelimit-limit-tokens: 30000\nx-ratelimit-remaining-tokens: 9000\n\
        x-ratelimit-reset-tokens: 42s\n\n";
    let said = explain(transcript, &[]);
    let tokens = json!({
        "name": "tokens", "counts": "units", "remaining": 9000, "limit": 30000,
        "window_s": null, "more_in_s": null, "full_in_s": 42,
    });
    assert_eq!((&said["remaining"], &said["quotas"][0]), (&json!(9000), &tokens));
    assert_eq!(said["quotas"][1]["name"], "requests");
    assert!(run(&["explain", file(transcript).to_str().unwrap()]).stdout.ends_with(
        "Quota:   9000 left of 30000 units, full in 42 s (tokens)\n\
         Quota:   499 left of 500 requests (requests)\n"
    ));
}

#[test]
fn what_is_no_response_is_refused_with_the_cause() {
    let endless = format!("HTTP/2 200\n{}", "a: b\n".repeat(5000));
    for (transcript, cause) in [
        ("", "found nothing"),
        ("{\"error\": 1}", "curl -i"),
        ("HTTP/1.1 429\n{\"error\": 1}", "an empty line must come before the body"),
        (&endless, "more than 1000 headers"),
    ] {
        refused(&["explain", file(transcript).to_str().unwrap()], &[cause]);
    }
    refused(&["explain", "--provider", "gitlab"], &["\"gitlab\"", "github"]);
    assert!(run(&["explain", "no-such-file"]).stderr.contains("no-such-file"));
}
