//! What the proxy refuses.

use crate::api::Api;
use crate::user::{User, status};

#[tokio::test]
async fn nothing_from_a_page_or_for_another_site_reaches_the_api() {
    let (api, other) = (Api::willing().await, Api::willing().await);
    let user = User::start(&format!("{}/v1", api.url), &[]);
    for (head, status, part) in [
        ("POST / HTTP/1.1\nHost: localhost\nOrigin: https://page.invalid", 403, "browsers"),
        ("OPTIONS / HTTP/1.1\nHost: localhost\nOrigin: null", 403, "browsers"),
        ("GET / HTTP/1.1\nHost: localhost\nSec-Fetch-Site: cross-site", 403, "browsers"),
        ("GET / HTTP/1.1\nHost: rebound.invalid:8787", 403, "Host"),
        ("GET / HTTP/1.1\nHost: localhost.rebound.invalid", 403, "Host"),
        ("GET / HTTP/1.1\nHost: 0.0.0.0:8787", 403, "Host"),
        ("GET http://other.invalid/ HTTP/1.1\nHost: localhost", 403, "HTTP_PROXY"),
        ("CONNECT other.invalid:443 HTTP/1.1\nHost: localhost", 403, "HTTP_PROXY"),
        ("OPTIONS * HTTP/1.1\nHost: localhost", 400, "begin with /"),
        ("GET /../admin HTTP/1.1\nHost: localhost", 400, "base path"),
        ("GET /a/%2E%2e%2F..;/admin HTTP/1.1\nHost: localhost", 400, "base path"),
        ("GET / HTTP/1.1\nHost: localhost\nUpgrade: WebSocket", 501, "WebSockets"),
        ("POST / HTTP/1.1\nHost: localhost\nTransfer-Encoding: gzip, chunked", 501, "chunked"),
        ("GET / HTTP/1.1\nHost: localhost\nQuotapace-Cost: lots", 400, "quotapace-cost"),
        ("GET / HTTP/1.1\nHost: localhost\nQuotapace-Priority: high", 400, "interactive"),
        ("GET / HTTP/1.1\nHost: localhost\nQuotapace-Costs: 1", 400, "quotapace-cost"),
    ] {
        let answer = user.raw(head).await;
        let is_refused = answer.starts_with(&format!("HTTP/1.1 {status}"));
        assert!(is_refused && answer.contains(part), "{head}\n{answer}");
        assert!(!answer.contains("access-control"));
    }
    assert!(api.seen().is_empty());

    // As HTTP_PROXY, it would be asked this for another server on this machine.
    let answer = user.raw(&format!("GET {}/a HTTP/1.1\nHost: localhost", other.url)).await;
    assert!(answer.starts_with("HTTP/1.1 403"), "{answer}");
    let like_a_host = other.url.replace("http:", "");
    assert_eq!(status(user.get(&like_a_host)).await, 200);
    assert_eq!(api.targets(), [format!("/v1{like_a_host}")]);
    assert_eq!(other.connections(), 0);
}

#[tokio::test]
async fn a_page_cannot_read_the_metrics() {
    let user = User::start(&Api::willing().await.url, &[]);
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let metrics = || client.get(user.metrics_url.as_ref().unwrap());
    assert_eq!(status(metrics().header("host", "rebound.invalid")).await, 403);
    assert_eq!(status(metrics()).await, 200);
}
