//! What a heartbeat costs Redis as a fleet grows, with real members that each have a connection.

use std::time::Duration;

use quotapace::{Limiter, Options};
use quotapace_redis::Fleet;
use quotapace_tests::RedisServer;
use tokio::task::JoinSet;
use tokio::time::sleep;

const SIZES: [usize; 3] = [10, 100, 1000];
const SETTLE: Duration = Duration::from_secs(6);
const MEASURE: Duration = Duration::from_secs(6);
const BUDGET: f64 = 60_000.0;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let redis = RedisServer::start();
    let mut members = Vec::new();
    println!("members  µs in Redis per heartbeat  part of one core  sum of rates / maximum");
    for size in SIZES {
        let joins: JoinSet<_> = (members.len()..size).map(|n| join(redis.url(), n)).collect();
        members.extend(joins.join_all().await);
        sleep(SETTLE).await;
        redis.query::<()>(&["CONFIG", "RESETSTAT"]);
        sleep(MEASURE).await;
        let (heartbeats, micros) = redis.script_stats();
        assert!(members.iter().all(|member| member.instance_count() as usize == size));
        println!(
            "{size:7}  {:25.1}  {:15.2}%  {:22.3}",
            micros as f64 / heartbeats as f64,
            micros as f64 / MEASURE.as_micros() as f64 * 100.0,
            members.iter().map(Limiter::rate).sum::<f64>() / BUDGET,
        );
    }
}

/// Every tenth member wants more than it can get, and the others are idle. AIMD's rate shows its
/// share at once, while a Learner's would wait for answers, and there is no API here to give any.
async fn join(url: String, number: usize) -> Limiter {
    let options = Options {
        initial_units_per_minute: BUDGET,
        max_units_per_minute: BUDGET,
        ..Options::aimd()
    };
    let limiter = Limiter::new("api", options).unwrap();
    // Real members do not all beat at one instant.
    sleep(Duration::from_millis(number as u64 * 37 % 1000)).await;
    Fleet::named("api").join(&limiter, &url).await.unwrap();
    if number.is_multiple_of(10) {
        let busy = limiter.clone();
        tokio::spawn(async move {
            loop {
                drop(busy.try_acquire(1000));
                sleep(Duration::from_millis(500)).await;
            }
        });
    }
    limiter
}
