//! Members whose runtime ends while a heartbeat or a sign-off is still on its way to Redis.

use std::collections::BTreeMap;
use std::time::Duration;

use quotapace::{Feedback, Limiter, Options};
use quotapace_redis::Fleet;
use quotapace_tests::{RedisServer, eventually};
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Builder;
use tokio::sync::oneshot;

/// Relays the member's connection until a command has the argument `stage`. Gives that command,
/// unsent, and the way to Redis.
async fn intercept(listener: &TcpListener, redis: &RedisServer, stage: &str) -> Late {
    let (mut member, _) = listener.accept().await.unwrap();
    let mut server = TcpStream::connect(redis.address()).await.unwrap();
    let ((mut commands, mut to_member), (mut answers, mut to_redis)) =
        (member.split(), server.split());
    let (argument, mut command) = (format!("\r\n{stage}\r\n"), Vec::new());
    let forwarding = async {
        loop {
            commands.read_buf(&mut command).await.unwrap();
            if String::from_utf8_lossy(&command).contains(&argument) {
                return;
            }
            to_redis.write_all(&std::mem::take(&mut command)).await.unwrap();
        }
    };
    tokio::select! {
        () = forwarding => Late { member, server, command },
        ended = copy(&mut answers, &mut to_member) => panic!("Redis hung up: {ended:?}"),
    }
}

/// A connection that is held up, and what has been read from it.
struct Late {
    member: TcpStream,
    server: TcpStream,
    command: Vec<u8>,
}

impl Late {
    async fn arrive(mut self, redis: &RedisServer) {
        let ran = redis.script_stats().0;
        self.member.read_to_end(&mut self.command).await.unwrap();
        self.server.write_all(&self.command).await.unwrap();
        eventually("Redis has run it", || redis.script_stats().0 > ran).await;
    }
}

fn hash(redis: &RedisServer, part: &str) -> BTreeMap<String, String> {
    redis.query(&["HGETALL", &format!("quotapace:v1:fleet:{{api}}:{part}")])
}

/// A member makes three calls, of which the last is throttled. Its runtime ends when it has sent a
/// command of that `stage`. That is lost, or reaches Redis only after the ending process's sign-off.
async fn ends_after_sending(stage: &'static str, is_lost: bool) {
    let redis = RedisServer::start();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = redis.url().replace(&redis.address(), &listener.local_addr().unwrap().to_string());
    let (end, ending) = oneshot::channel();
    let job = async move {
        let options = Options { limits: "1000 requests/h".parse().unwrap(), ..Options::aimd() };
        let limiter = Limiter::new("api", options).unwrap();
        Fleet::named("api").heartbeat(Duration::from_secs(60)).join(&limiter, &url).await.unwrap();
        for _ in 0..2 {
            limiter.acquire(1).await.unwrap().report(Feedback::accepted());
        }
        let last = limiter.acquire(1).await.unwrap();
        last.report(Feedback::throttled(Some(Duration::from_secs(25))));
        if stage == "leaving" {
            limiter.close();
        }
        ending.await.unwrap()
    };
    // With one thread, the member hears of the throttle and the closing together.
    let runtime = || Builder::new_current_thread().enable_all().build().unwrap();
    let process = tokio::task::spawn_blocking(move || runtime().block_on(job));
    let late = Some(intercept(&listener, &redis, stage).await).filter(|_| !is_lost);
    if is_lost {
        // For the member to hear that its connection has broken.
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    end.send(()).unwrap();
    let signing_off = tokio::time::timeout(Duration::from_secs(60), listener.accept());
    let (mut member, _) = signing_off.await.expect("it signs off").unwrap();
    let mut server = TcpStream::connect(redis.address()).await.unwrap();
    copy_bidirectional(&mut member, &mut server).await.unwrap();
    process.await.unwrap();

    let stored = || ["rows", "news", "limit:requests:3600000:claims"].map(|key| hash(&redis, key));
    let signed_off = stored();
    let [rows, news, claims] = &signed_off;
    assert!(rows.is_empty() && news.contains_key("paused_until"), "{signed_off:?}");
    assert_eq!(claims["sum"], "3");

    if let Some(late) = late {
        late.arrive(&redis).await;
    }
    assert_eq!(stored(), signed_off);
    let marks: Vec<String> = redis.query(&["KEYS", "*:left:*"]);
    assert!(redis.query::<i64>(&["TTL", &marks[0]]) > 0);
}

#[tokio::test]
#[ignore = "needs redis-server or valkey-server"]
async fn a_sign_off_is_repeated_in_full_and_counts_once() {
    ends_after_sending("leaving", false).await;
}

#[tokio::test]
#[ignore = "needs redis-server or valkey-server"]
async fn a_heartbeat_that_arrives_after_the_sign_off_takes_no_seat() {
    ends_after_sending("staying", false).await;
}

#[tokio::test]
#[ignore = "needs redis-server or valkey-server"]
async fn a_member_whose_last_heartbeat_has_just_failed_still_signs_off() {
    ends_after_sending("staying", true).await;
}
