//! Proxies that meet in Redis.

use futures_util::future::join_all;
use quotapace_tests::{RedisServer, eventually};

use crate::api::{Api, reply};
use crate::user::{User, status};

#[tokio::test]
#[ignore = "needs redis-server or valkey-server"]
async fn two_proxies_share_a_credentials_pause_and_redis_never_sees_the_credential() {
    let redis = RedisServer::start();
    let api = Api::start(|index| async move {
        if index == 0 { reply(429, &[("retry-after", "600")], "") } else { reply(200, &[], "") }
    })
    .await;
    let [first, second] = [(); 2].map(|()| User::start(&api.url, &["--redis", &redis.url()]));
    let _paused = status(first.get("/SECRET").bearer_auth("SECRET"));
    let keys = || redis.query::<Vec<String>>(&["KEYS", "*"]);
    let is_paused = |key: &String| {
        key.ends_with(":news") && redis.query::<u64>(&["HEXISTS", key, "paused_until"]) == 1
    };
    eventually("Redis heard of the pause", || keys().iter().any(is_paused)).await;

    let _also_paused = status(second.get("/?key=SECRET"));
    second.reaches("paused", 1).await;
    assert_eq!(status(second.get("/other").bearer_auth("another")).await, 200);
    assert_eq!(api.targets(), ["/SECRET", "/other"]);

    redis.query::<()>(&["CONFIG", "SET", "rdbcompression", "no"]);
    for key in keys() {
        let value = redis.query::<Option<Vec<u8>>>(&["DUMP", &key]).unwrap_or_default();
        assert!(!(key + &String::from_utf8_lossy(&value)).contains("SECRET"));
    }
}

#[tokio::test]
#[ignore = "needs redis-server or valkey-server"]
async fn two_proxies_keep_to_one_limit_together() {
    let (redis, api) = (RedisServer::start(), Api::willing().await);
    let flags = ["--redis", &redis.url(), "--limit", "20 requests/h"];
    let users = [(); 2].map(|()| User::start(&api.url, &flags));
    let calls =
        users.iter().flat_map(|user| (0..20).map(|_| status(user.get("/").bearer_auth("a"))));
    let _calls: Vec<_> = calls.collect();
    api.has_seen(20).await;
    quotapace_tests::at_last("the other twenty waited", async || {
        let waiting = join_all(users.iter().map(|user| user.metric("quotapace_proxy_waiting")));
        waiting.await.iter().sum::<f64>() == 20.0
    })
    .await;
    assert_eq!(api.seen().len(), 20);
}

#[tokio::test]
#[ignore = "needs redis-server or valkey-server"]
async fn a_new_credential_goes_on_alone_while_redis_is_away() {
    let (mut redis, api) = (RedisServer::start(), Api::willing().await);
    let user = User::start(&api.url, &["--redis", &redis.url()]);
    redis.stop();
    assert_eq!(status(user.get("/").bearer_auth("a")).await, 200);
    let log = user.log();
    assert!(log.contains("going on alone") && !log.contains(&RedisServer::password()), "{log}");
}
