//! Set limits in a fleet on a real Redis.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use quotapace::{Feedback, Limiter, Options, PauseCause};
use quotapace_redis::{Fleet, Membership, Sharing};
use quotapace_tests::{RedisServer, eventually};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

const HEARTBEAT: Duration = Duration::from_millis(100);

async fn join(redis: &RedisServer, limits: &str, sharing: Sharing) -> (Limiter, Membership) {
    let options = Options { limits: limits.parse().unwrap(), ..Options::aimd() };
    let limiter = Limiter::new("api", options).unwrap();
    let fleet = Fleet::named("api").sharing(sharing).heartbeat(HEARTBEAT);
    let membership = fleet.join(&limiter, &redis.url()).await.unwrap();
    (limiter, membership)
}

#[tokio::test]
#[ignore = "needs redis-server or valkey-server"]
async fn more_members_than_places_take_turns_and_never_pass_the_cap() {
    let redis = RedisServer::start();
    let (in_flight, mut members) = (Arc::new(AtomicU32::new(0)), JoinSet::new());
    for _ in 0..4 {
        let (limiter, in_flight) =
            (join(&redis, "2 in flight", Sharing::Demand).await.0, in_flight.clone());
        members.spawn(async move {
            for _ in 0..6 {
                let _permit = limiter.acquire(1).await.unwrap();
                assert!(in_flight.fetch_add(1, SeqCst) < 2);
                sleep(HEARTBEAT * 3 / 2).await;
                in_flight.fetch_sub(1, SeqCst);
            }
        });
    }
    timeout(Duration::from_secs(60), members.join_all()).await.unwrap();
}

#[tokio::test]
#[ignore = "needs redis-server or valkey-server"]
async fn what_a_member_sent_still_counts_after_it_has_left() {
    let redis = RedisServer::start();
    let mut granted = 0;
    for _ in 0..3 {
        let (limiter, membership) =
            join(&redis, "30 requests/h, 9000 units/day", Sharing::Demand).await;
        for _ in 0..12 {
            let Ok(_permit) = limiter.acquire_within(1, 10 * HEARTBEAT).await else { break };
            granted += 1;
        }
        membership.leave().await;
    }
    assert_eq!(granted, 30);
}

#[tokio::test]
#[ignore = "needs redis-server or valkey-server"]
async fn what_a_member_sent_comes_free_as_the_window_moves_on() {
    let redis = RedisServer::start();
    let (limiter, membership) = join(&redis, "100 units/24s", Sharing::Demand).await;
    drop(limiter.acquire(7).await.unwrap());
    sleep(Duration::from_millis(1100)).await;
    drop(limiter.acquire(2).await.unwrap());
    membership.leave().await;
    let key = |part| format!("quotapace:v1:fleet:{{api}}:limit:units:24000:{part}");
    let by_expiry: Vec<String> = redis.query(&["ZRANGE", &key("expiries"), "0", "-1"]);
    let amount = |name: &String| redis.query::<u32>(&["HGET", &key("claims"), name]);
    assert_eq!(by_expiry.iter().map(amount).take(2).collect::<Vec<_>>(), [7, 2]);
}

/// A member of the first release, which knows no set limits: its script, keys and arguments.
struct OldMember<'a>(&'a RedisServer);

impl OldMember<'_> {
    const HALF: i64 = 1 << 31;

    /// Claims half as a hungry member at 600 a minute. Gives the others' row and the pause.
    fn beat(&self, pause_ms: u64) -> ([i64; 5], u64) {
        let keys =
            ["rows", "expiries", "news"].map(|key| format!("quotapace:v1:fleet:{{api}}:{key}"));
        let (half, rate) = (Self::HALF, (600_f64.log2() * f64::from(1 << 24)).round());
        let arguments = format!("old 60000 3600000 1 {half} 0 1 {rate} {half} 600 {pause_ms}");
        let mut words = vec!["EVAL", include_str!("layout_1.lua"), "3"];
        words.extend(keys.iter().map(String::as_str).chain(arguments.split(' ')));
        let (_, others, _, _, pause): (u64, [i64; 5], bool, f64, u64) = self.0.query(&words);
        (others, pause)
    }
}

#[tokio::test]
#[ignore = "needs redis-server or valkey-server"]
async fn a_member_with_limits_works_beside_one_of_the_first_release() {
    let redis = RedisServer::start();
    let old = OldMember(&redis);
    old.beat(0);
    let (new, _membership) = join(&redis, "5 in flight", Sharing::Equal).await;
    assert_eq!((new.instance_count(), new.rate()), (2, 300.0));
    assert_eq!(old.beat(0).0[..2], [1, OldMember::HALF]);

    new.acquire(1).await.unwrap().report(Feedback::throttled(Some(Duration::from_secs(25))));
    eventually("the old one pauses", || old.beat(0).1 > 0).await;
    old.beat(600_000);
    eventually("the new one waits on", || new.paused_for() >= Some(Duration::from_secs(26))).await;
    assert_eq!(new.status().pause.unwrap().cause, PauseCause::Fleet);
}
