//! Whose turn it is.

use futures_util::future::join_all;
use quotapace_tests::{ModelApi, eventually};
use serde_json::json;
use tokio::io::AsyncReadExt;

use crate::api::{Api, first_streams, reply};
use crate::support::{file, quotapace};
use crate::user::{User, assert_failure, status};

pub fn settings(limiter: &str) -> String {
    format!(
        r#"{{"AdaptiveRateLimiting": {{"Limiters": {{"api": {{"Controller": "Learner", {limiter}}}}}}}}}"#
    )
}

pub fn chat(model: &str, prompt: &str) -> String {
    let messages = [json!({ "role": "user", "content": prompt })];
    json!({ "model": model, "max_tokens": 10, "messages": messages }).to_string()
}

#[tokio::test]
async fn a_batch_over_a_hidden_quota_loses_no_call() {
    let api = ModelApi::start(
        quotapace(),
        "--story free --quota 1500 --api bucket --strays 0.1 --speed 100",
    );
    let user = User::start(&format!("{}/v1", api.url), &[]);
    let call = |_| status(user.post("/chat/completions").body(chat("small", &"word ".repeat(32))));
    assert_eq!(join_all((0..36).map(call)).await, [200; 36]);

    let throttled = user.metric("ratelimit_adaptive_throttled").await;
    assert!(throttled > 0.0);
    assert_eq!(user.metric("ratelimit_adaptive_units").await, (36.0 + throttled) * 50.0);
    assert_eq!(user.metric("quotapace_proxy_done").await, 36.0);
}

#[tokio::test]
async fn a_throttled_call_is_sent_again_whole_and_one_that_may_have_taken_effect_is_not() {
    let answer = |index| async move { reply([429, 200, 500][index], &[("retry-after", "0")], "") };
    let api = Api::start(answer).await;
    let user = User::start(&api.url, &[]);
    let body = "0123456789".repeat(10_000);
    assert_eq!(status(user.post("/").body(body.clone())).await, 200);
    assert_eq!(status(user.post("/").body(body.clone())).await, 500);
    assert!(api.seen().iter().map(|it| *it.body() == body).eq([true; 3]));
}

#[tokio::test]
async fn an_interactive_call_goes_first_and_a_client_that_hangs_up_leaves_the_queue() {
    let (feed, answer) = first_streams();
    let api = Api::start(answer).await;
    let user = User::start(&api.url, &["--limit", "1 in flight"]);
    let stream = status(user.get("/stream"));
    api.has_seen(1).await;
    let gone = user.open("POST /gone HTTP/1.1\nHost: localhost\nContent-Length: 2\n\n{}").await;
    user.reaches("waiting", 1).await;
    let batch = status(user.get("/batch"));
    user.reaches("waiting", 2).await;
    let person = status(user.get("/person").header("quotapace-priority", "interactive"));
    user.reaches("waiting", 3).await;
    drop(gone);
    user.reaches("waiting", 2).await;

    drop(feed);
    assert_eq!((stream.await, batch.await, person.await), (200, 200, 200));
    assert_eq!(api.targets(), ["/stream", "/person", "/batch"]);
    user.reaches("in_flight", 0).await;
}

#[tokio::test]
async fn each_credential_has_a_limiter_however_it_is_sent() {
    let api = Api::willing().await;
    let settings = file(settings(r#""Limits": "1 requests/h", "QueueLimit": 0"#));
    let flags = ["--settings", settings.to_str().unwrap()];
    let user = User::start(&api.url, &flags);
    for (path, headers, expected) in [
        ("/", &[("authorization", "Bearer a")][..], 200),
        ("/", &[("authorization", "token a")], 429),
        ("/", &[("x-api-key", "a"), ("authorization", "bearer a")], 429),
        ("/?page=2&key=a", &[], 429),
        ("/?key=item", &[("x-goog-api-key", "a")], 429),
        ("/", &[("x-api-key", "b")], 200),
        ("/", &[("api-key", "c")], 200),
        ("/", &[("x-goog-api-key", "d")], 200),
        ("/?key=e", &[], 200),
        ("/", &[("x-api-key", "a"), ("api-key", "b")], 200),
        ("/", &[("api-key", "b"), ("x-api-key", "a")], 429),
        ("/?monkey=f", &[], 200),
        ("/", &[], 429),
    ] {
        let request =
            headers.iter().fold(user.get(path), |it, (name, value)| it.header(*name, *value));
        assert_eq!(status(request).await, expected, "{path} {headers:?}");
    }

    let user = User::start(&api.url, &[&flags[..], &["--one-limiter"]].concat());
    assert_eq!(status(user.get("/").bearer_auth("a")).await, 200);
    let rejected = user.get("/").bearer_auth("b").send().await.unwrap();
    assert!(rejected.headers()["retry-after"].to_str().unwrap().parse::<u32>().unwrap() > 3000);
    assert_failure(rejected, 429, "rejected", "queue").await;
}

#[tokio::test]
async fn a_model_that_is_paused_holds_up_no_other() {
    let answer = |index| async move {
        if index == 0 { reply(429, &[("retry-after", "600")], "") } else { reply(200, &[], "") }
    };
    let api = Api::start(answer).await;
    let user = User::start(&api.url, &[]);
    let _paused = status(user.post("/v1/chat/completions").body(chat("large", "Hello")));
    user.reaches("paused", 1).await;
    assert_eq!(status(user.post("/v1/chat/completions").body(chat("small", "Hello"))).await, 200);
    assert_eq!(user.metric("quotapace_proxy_limiters").await, 2.0);
    user.reaches("waiting", 1).await;
}

#[tokio::test]
async fn a_call_that_cannot_pass_in_time_or_at_all_is_told_so() {
    let api = Api::willing().await;
    let user = User::start(&api.url, &["--limit", "1 requests/h", "--limit", "1,000 tokens/min"]);
    let huge = user.get("/").header("quotapace-cost", 1001).send().await.unwrap();
    assert_failure(huge, 413, "rejected", "1000 units/min").await;
    assert_eq!(status(user.get("/")).await, 200);
    let hurried =
        user.get("/").header("x-stainless-retry-count", 0).header("x-stainless-timeout", 1);
    assert_failure(hurried.send().await.unwrap(), 429, "out_of_time", "timeout").await;
    assert_eq!(api.seen().len(), 1);
}

#[tokio::test]
async fn httpx_hears_from_the_proxy_while_its_call_waits_and_an_unknown_client_does_not() {
    let api = Api::willing().await;
    let user = User::start(&api.url, &["--limit", "1 requests/h"]);
    assert_eq!(status(user.get("/")).await, 200);
    let ask = |agent| format!("GET / HTTP/1.1\nHost: localhost\nUser-Agent: {agent}\n\n");
    let unknown = user.open(&ask("Python-urllib/3.11")).await;
    let (mut httpx, mut beats) = (user.open(&ask("python-httpx/0.28.1")).await, [0; 54]);
    httpx.read_exact(&mut beats).await.unwrap();
    assert_eq!(beats[..], b"HTTP/1.1 102 Processing\r\n\r\n".repeat(2));
    assert!(unknown.try_read(&mut beats).is_err());
}

#[tokio::test]
async fn a_changed_settings_file_frees_a_waiting_call_and_a_broken_one_changes_nothing() {
    let api = Api::willing().await;
    let path = file(settings(r#""Limits": "1 requests/h""#));
    let user = User::start(&api.url, &["--settings", path.to_str().unwrap(), "--name", "API"]);
    assert_eq!(status(user.get("/")).await, 200);
    let waiting = status(user.get("/"));
    std::fs::write(&path, "{ broken").unwrap();
    eventually("the fault was logged", || user.log().contains("reloaded settings refused")).await;
    user.reaches("waiting", 1).await;
    assert_eq!(api.seen().len(), 1);
    std::fs::write(&path, settings(r#""Limits": "100 requests/h""#)).unwrap();
    assert_eq!(waiting.await, 200);
}
