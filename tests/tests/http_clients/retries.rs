//! Calls that are sent again, and calls that are not.

use std::time::Duration;

use bytes::Bytes;
use http::Method;
use http_body_util::{BodyExt, Full};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use quotapace::Priority::{self, Interactive, Normal};
use quotapace::{Limiter, LimiterLayer, LimiterMiddleware, Options};
use tokio::time::Instant;
use tower::{Layer, ServiceBuilder, ServiceExt, service_fn};

use crate::stand_in::{self, answer, statuses};
use crate::support::{client, reply, serve, still_limiter, told_nothing, units_left};

const URL: &str = "http://api.test/path";

#[tokio::test]
async fn a_throttled_post_is_sent_again_and_each_attempt_pays() {
    let limiter = still_limiter();
    let client = client(LimiterMiddleware::new(limiter.clone()));
    let url = serve(["429 No", "429 No", "200 OK"].map(|head| reply(head, head))).await;
    let response = client.post(&url).send().await.unwrap();
    assert_eq!(response.text().await.unwrap(), "200 OK");
    assert_eq!((units_left(&limiter), limiter.status().in_flight), (97.0, 0));
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_sent_again_goes_before_newer_ones() {
    for headers in [&[][..], &[("retry-after", "5")]] {
        let options = Options { limits: "1 in flight".parse().unwrap(), ..Options::default() };
        let middleware = LimiterMiddleware::new(Limiter::new("api", options).unwrap());
        let mut statuses = [429, 200, 200, 200].into_iter();
        let (client, seen) =
            stand_in::client(middleware, move |_| answer(statuses.next().unwrap(), headers, ""));
        let get = async |path| drop(client.get(format!("http://api.test/{path}")).send().await);
        tokio::join!(biased; get("a"), get("b"), get("c"));
        assert_eq!(seen.paths(), ["/a", "/a", "/b", "/c"], "{headers:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_interactive_call_goes_before_those_that_wait() {
    let options = Options { limits: "1 in flight".parse().unwrap(), ..Options::default() };
    let middleware = LimiterMiddleware::new(Limiter::new("api", options).unwrap());
    let (client, seen) = stand_in::client(middleware, statuses(&[200]));
    let get = async |path, priority: Priority| {
        drop(client.get(format!("http://api.test/{path}")).with_extension(priority).send().await);
    };
    tokio::join!(biased; get("a", Normal), get("b", Normal), get("c", Interactive));
    assert_eq!(seen.paths(), ["/a", "/c", "/b"]);
}

#[tokio::test(start_paused = true)]
async fn only_an_idempotent_call_is_sent_again_after_an_unexplained_error() {
    for (method, key, status, attempts) in [
        (Method::GET, "x-other", &[503, 200], 2),
        (Method::PUT, "x-other", &[500, 200], 2),
        (Method::GET, "x-other", &[500, 500], 3),
        (Method::POST, "x-other", &[503, 200], 1),
        (Method::PATCH, "x-other", &[502, 200], 1),
        (Method::POST, "idempotency-key", &[503, 200], 2),
    ] {
        let (client, seen) =
            stand_in::client(LimiterMiddleware::new(told_nothing()), statuses(status));
        client.request(method.clone(), URL).header(key, "1").send().await.unwrap();
        assert_eq!(seen.paths().len(), attempts, "{method} {key} {status:?}");
    }
}

#[tokio::test]
async fn after_a_broken_connection_a_get_is_sent_again_and_a_post_is_not() {
    let client = client(LimiterMiddleware::new(told_nothing()));
    let url = async || serve([String::new(), reply("200 OK", "")]).await;
    assert_eq!(client.get(url().await).send().await.unwrap().status(), 200);
    client.post(url().await).send().await.unwrap_err();
}

#[tokio::test]
async fn a_post_whose_redirect_is_throttled_is_not_sent_again() {
    let client = client(LimiterMiddleware::new(told_nothing()));
    for made in ["303 Made\r\nLocation: /made", "303 Made\r\nLocation: ?made=1"] {
        let url = serve([made, "429 No", "200 OK"].map(|head| reply(head, ""))).await;
        assert_eq!(client.post(url).send().await.unwrap().status(), 429);
    }
}

#[tokio::test(start_paused = true)]
async fn a_partly_served_batch_is_sent_once() {
    let items = r#"{"responses":[{"status":201},{"status":429,"headers":{"Retry-After":"9"}}]}"#;
    let limiter = told_nothing();
    let (client, seen) =
        stand_in::client(LimiterMiddleware::new(limiter.clone()), move |_| answer(200, &[], items));
    let response = client.post("https://graph.microsoft.com/v1.0/$batch").send().await.unwrap();
    assert_eq!((response.text().await.unwrap().as_str(), seen.paths().len()), (items, 1));
    assert!(limiter.paused_for().is_some());
}

#[tokio::test(start_paused = true)]
async fn the_attempts_are_bounded_and_can_be_turned_off() {
    for most in [1, 3] {
        let middleware = LimiterMiddleware::new(told_nothing()).max_attempts(most);
        let (client, seen) = stand_in::client(middleware, statuses(&[429]));
        assert_eq!(client.get(URL).send().await.unwrap().status(), 429);
        assert_eq!(seen.paths().len(), most as usize);
    }
}

#[tokio::test(start_paused = true)]
async fn a_wait_is_kept_in_full_or_the_caller_gets_the_refusal() {
    let deadline = Options { max_wait: Duration::from_secs(60), ..Options::default() };
    for (options, wait, status) in [
        (Options::default(), "600", 200),
        (Options::aimd(), "90", 200),
        (Options::aimd(), "3600", 429),
        (deadline, "3600", 429),
    ] {
        let middleware = LimiterMiddleware::new(Limiter::new("api", options).unwrap());
        let mut statuses = [429, 200].into_iter();
        let (client, seen) = stand_in::client(middleware, move |_| {
            answer(statuses.next().unwrap(), &[("retry-after", wait)], "why")
        });
        let response = client.get(URL).send().await.unwrap();
        assert_eq!(response.status(), status, "{wait}");
        assert_eq!(response.text().await.unwrap(), "why");
        assert!(status == 429 || seen.span().as_secs() >= wait.parse().unwrap());
    }
}

#[tokio::test(start_paused = true)]
async fn with_no_options_a_call_outlasts_a_quota_that_is_spent_for_the_day() {
    let reset = Instant::now() + Duration::from_secs(80_000);
    let (client, _) = stand_in::client(LimiterMiddleware::new(told_nothing()), move |_| {
        let wait = (reset - Instant::now()).as_secs_f64().ceil();
        answer(if wait > 0.0 { 429 } else { 200 }, &[("retry-after", &wait.to_string())], "")
    });
    assert_eq!(client.post(URL).send().await.unwrap().status(), 200);
}

#[tokio::test]
async fn tower_sends_again_only_to_a_ready_service() {
    let hyper = Client::builder(TokioExecutor::new()).build_http();
    let layer = LimiterLayer::new(told_nothing());
    let client = ServiceBuilder::new().layer(layer).concurrency_limit(1).service(hyper);
    let url = serve([reply("429 No\r\nRetry-After: 0.01", "later"), reply("200 OK", "")]).await;
    let request = http::Request::post(url).body(Full::<Bytes>::default()).unwrap();
    assert_eq!(client.oneshot(request).await.unwrap().status(), 200);
}

#[tokio::test(start_paused = true)]
async fn tower_sends_a_body_of_another_type_again_once_it_is_told_how() {
    let plain = LimiterLayer::<Box<str>>::new(told_nothing());
    let told = plain.clone().copy_body(|body| Some(body.clone()));
    for (layer, echo) in [(plain, "429 sent"), (told, "200 sent")] {
        let mut statuses = [429, 200].into_iter();
        let inner = service_fn(move |request: http::Request<Box<str>>| {
            let status = statuses.next().unwrap();
            let echo = format!("{status} {}", request.body());
            std::future::ready(http::Response::builder().status(status).body(echo))
        });
        let response = layer.layer(inner).oneshot(http::Request::new("sent".into())).await.unwrap();
        assert_eq!(response.into_body().collect().await.unwrap().to_bytes(), echo);
    }
}
