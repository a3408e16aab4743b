//! Wrong URLs, passwords and settings.

use std::time::Duration;

use quotapace::{Limiter, Options};
use quotapace_redis::{AllowanceOptions, Allowances, Fleet};
use quotapace_tests::RedisServer;

const PASSWORD: &str = "hunter2";

fn limiter() -> Limiter {
    Limiter::new("api", Options { instance_count: 4, ..Options::aimd() }).unwrap()
}

/// Checks that both ways into Redis refuse `url`, say `cause`, and keep the password to themselves.
async fn refused(url: &str, cause: &str) {
    let limiter = limiter();
    let of_fleet = Fleet::named("api").join(&limiter, url).await.unwrap_err();
    let of_server =
        Allowances::in_redis(url, "api", AllowanceOptions::default()).await.unwrap_err();
    for error in [of_fleet, of_server] {
        assert!(error.to_string().contains(cause), "{url} gave: {error}");
        assert!(!format!("{error} {error:?}").contains(PASSWORD), "{error:?}");
    }
    assert_eq!(limiter.rate(), 150.0);
}

#[tokio::test]
async fn a_malformed_url_is_explained() {
    let form = "redis://[[user]:password@]host";
    for url in ["", "127.0.0.1:1", "http://:hunter2@127.0.0.1:1", "redis://:hunter2@127.0.0.1:port"]
    {
        refused(url, form).await;
    }
    refused("redis://:hunter2@127.0.0.1:1/one", "database number").await;
    for password in ["hunter2/x", "1#hunter2", "1?hunter2"] {
        refused(&format!("redis://127.0.0.1:{password}@127.0.0.1:1"), "%2F").await;
    }
}

#[tokio::test]
async fn a_malformed_url_of_a_cluster_or_of_sentinels_is_explained() {
    for (url, form) in [
        ("redis+cluster://", "redis+cluster://["),
        ("redis+cluster://:hunter2@127.0.0.1:port,127.0.0.1:1", "redis+cluster://["),
        ("redis+sentinel://:hunter2@127.0.0.1:1", "the primary's name"),
        ("redis+sentinel://127.0.0.1:1,/main?sentinel_password=hunter2", "redis+sentinel://["),
        ("redis+sentinel://:hunter2@127.0.0.1:1/main/one", "database number"),
    ] {
        refused(url, form).await;
    }
}

#[tokio::test]
async fn a_server_that_hangs_up_is_named() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move { while listener.accept().await.is_ok() {} });
    let cause = format!("Redis at {address} cannot be used");
    refused(&format!("redis://:{PASSWORD}@{address}"), &cause).await;
}

#[tokio::test]
async fn a_bad_name_or_heartbeat_is_refused() {
    for (fleet, key) in [
        (Fleet::named(" "), "Name"),
        (Fleet::named("n".repeat(201)), "Name"),
        (Fleet::named("api").heartbeat(Duration::ZERO), "Heartbeat"),
    ] {
        let error = fleet.join(&limiter(), "redis://127.0.0.1:1").await.unwrap_err();
        assert!(error.to_string().starts_with(key), "{error}");
    }
}

#[tokio::test]
#[ignore = "needs redis-server or valkey-server"]
async fn a_wrong_login_is_named_without_the_password() {
    let mut redis = RedisServer::start();
    let address = redis.address();
    for login in ["", ":hunter2@", "nobody:hunter2@"] {
        for protocol in ["resp2", "resp3"] {
            let url = format!("redis://{login}{address}/?protocol={protocol}");
            refused(&url, "refused the login").await;
        }
    }
    refused(&format!("{}/99", redis.url()), "database").await;
    for url in [format!("{}\r\n", redis.url()), format!("{}/1?protocol=resp3", redis.url())] {
        Fleet::named("api").join(&limiter(), &url).await.unwrap();
    }
    redis.stop();
    refused(&format!("redis://:{PASSWORD}@{address}"), "refused").await;
}

#[tokio::test]
#[ignore = "needs redis-server or valkey-server"]
async fn a_server_that_repeats_the_login_does_not_leak_it() {
    let redis = RedisServer::start_with(&["--rename-command", "HELLO", ""]);
    redis.query::<()>(&["CONFIG", "SET", "requirepass", ""]);
    let url = format!("redis://:{PASSWORD}@{}/?protocol=resp3", redis.address());
    refused(&url, "HELLO").await;
}
