//! What reaches the API, and what comes back.

use std::io::Read;
use std::sync::{Arc, OnceLock};

use crate::api::{Api, reply};
use crate::user::{User, status};

#[tokio::test]
async fn the_proxys_address_stands_for_the_whole_base_url() {
    for (base, asked, sent) in [
        ("", "/a%2Fb//c?x=%20&y", "/a%2Fb//c?x=%20&y"),
        ("/", "/", "/"),
        ("/v1", "/chat?x=1", "/v1/chat?x=1"),
        ("/v1/", "/chat/", "/v1/chat/"),
        ("/graphql", "/?x=/", "/graphql?x=/"),
        ("/items/", "/", "/items/"),
        ("/v1", "/compare/a..b", "/v1/compare/a..b"),
    ] {
        let api = Api::willing().await;
        let user = User::start(&format!("{}{base}", api.url), &[]);
        assert_eq!(status(user.get(asked)).await, 200);
        assert_eq!(api.targets(), [sent]);
    }
}

#[tokio::test]
async fn only_the_headers_of_one_connection_and_the_proxys_own_are_dropped() {
    let headers = [
        ("connection", "x-hop"),
        ("x-hop", "1"),
        ("keep-alive", "timeout=5"),
        ("alt-svc", "h3=\":443\""),
        ("set-cookie", "a=1"),
        ("set-cookie", "b=2"),
    ];
    let api = Api::start(move |_| async move { reply(418, &headers, "tea") }).await;
    let user = User::start(&api.url, &[]);
    let answer = user
        .raw(
            "DELETE / HTTP/1.1\nHost: localhost\nConnection: Upgrade, HTTP2-Settings\nUpgrade: h2c\n\
             HTTP2-Settings: x\nProxy-Authorization: Basic x\nKeep-Alive: 5\nTE: gzip\n\
             Quotapace-Priority: Interactive\nQuotapace-Cost: 7\nAuthorization: Bearer x\n\
             X-Twice: 1\nX-Twice: 2\nSec-Fetch-Mode: cors",
        )
        .await;

    let seen = &api.seen()[0];
    let lines = seen.headers().iter().map(|(name, it)| format!("{name}: {}", it.to_str().unwrap()));
    let mut lines: Vec<_> = lines.collect();
    lines.sort();
    let host = api.url.replace("http://", "host: ");
    assert_eq!(
        lines,
        ["authorization: Bearer x", &host, "sec-fetch-mode: cors", "x-twice: 1", "x-twice: 2"]
    );
    assert_eq!(seen.method(), "DELETE");
    assert!(answer.starts_with("HTTP/1.1 418") && answer.ends_with("\r\n\r\ntea"), "{answer}");
    assert!(answer.contains("set-cookie: a=1\r\nset-cookie: b=2"), "{answer}");
    assert!(!["x-hop", "keep-alive", "alt-svc"].iter().any(|it| answer.contains(it)), "{answer}");
    assert_eq!(user.metric("ratelimit_adaptive_units").await, 7.0);
}

#[tokio::test]
async fn old_and_odd_requests_are_served_over_one_kept_connection() {
    let api = Api::willing().await;
    let user = User::start(&api.url, &[]);
    assert!(user.raw("GET /old HTTP/1.0").await.ends_with("done"));
    let absolute = format!("GET {}/absolute HTTP/1.1\nHost: {}", user.url, user.address());
    assert!(user.raw(&absolute).await.ends_with("done"));
    let head = user.raw("HEAD /head HTTP/1.1\nHost: localhost").await;
    assert!(head.contains("content-length: 4\r\n") && head.ends_with("\r\n\r\n"), "{head}");
    assert_eq!(status(user.post("/empty").body("")).await, 200);
    assert_eq!(api.targets(), ["/old", "/absolute", "/head", "/empty"]);
    assert_eq!(api.connections(), 1);
}

#[tokio::test]
async fn a_redirect_is_the_clients_to_follow_and_links_to_the_api_lead_through_the_proxy() {
    let cases = [
        ("location", "API/v1/new?a=1", "PROXY/new?a=1"),
        ("location", "API/v1", "PROXY/"),
        ("location", "/v1/new", "/new"),
        ("location", "/v1//elsewhere.invalid", "PROXY//elsewhere.invalid"),
        ("location", "/files/1", "API/files/1"),
        ("location", "//files.invalid/1", "//files.invalid/1"),
        ("link", "</v1?page=2>; rel=next, </b>; rel=up", "</?page=2>; rel=next, <API/b>; rel=up"),
        ("location", "API/v10/new", "API/v10/new"),
        ("location", "API1/v1/new", "API1/v1/new"),
        ("location", "https://files.invalid/v1/new", "https://files.invalid/v1/new"),
        (
            "link",
            "<API/v1/a?page=2>; rel=\"next\", <API/b>; rel=up",
            "<PROXY/a?page=2>; rel=\"next\", <API/b>; rel=up",
        ),
    ];
    let url = Arc::new(OnceLock::<String>::new());
    let own_url = Arc::clone(&url);
    let api = Api::start(move |index| {
        let (name, sent, _) = cases[index % cases.len()];
        std::future::ready(reply(302, &[(name, &sent.replace("API", own_url.get().unwrap()))], ""))
    })
    .await;
    url.set(api.url.clone()).unwrap();
    let user = User::start(&format!("{}/v1", api.url), &[]);
    for (name, _, expected) in cases {
        let response = user.get("/old").send().await.unwrap();
        assert_eq!(response.status(), 302);
        assert_eq!(
            response.headers()[name],
            expected.replace("API", &api.url).replace("PROXY", &user.url)
        );
    }
    assert_eq!(api.targets(), vec!["/v1/old"; cases.len()]);

    let by_name = user.url.replace("127.0.0.1", "localhost");
    let asked = user.get("/old").header("host", by_name.trim_start_matches("http://"));
    assert_eq!(asked.send().await.unwrap().headers()["location"], format!("{by_name}/new?a=1"));
}

#[tokio::test]
async fn a_compressed_refusal_is_understood_and_passes_unchanged() {
    let mut packed = Vec::new();
    let unpaid = br#"{"error": {"code": "insufficient_quota"}}"#;
    flate2::read::GzEncoder::new(&unpaid[..], Default::default()).read_to_end(&mut packed).unwrap();
    let body = packed.clone();
    let refuse =
        move |_| std::future::ready(reply(429, &[("content-encoding", "gzip")], body.clone()));
    let api = Api::start(refuse).await;
    let user = User::start(&api.url, &[]);
    let offers = [
        ("gzip", "gzip"),
        ("deflate, gzip", "gzip"),
        ("deflate", "identity"),
        ("br, gzip;q=0.5, zstd", "gzip;q=0.5"),
        ("*", "identity"),
    ];
    for (index, (offered, sent)) in offers.into_iter().enumerate() {
        let response = user.get("/").header("accept-encoding", offered).send().await.unwrap();
        assert_eq!(response.headers()["content-encoding"], "gzip");
        assert_eq!(response.bytes().await.unwrap(), packed);
        let seen = api.seen();
        assert_eq!(seen.len(), index + 1, "what cannot pass is not sent again");
        assert_eq!(seen[index].headers()["accept-encoding"], sent);
    }
}
