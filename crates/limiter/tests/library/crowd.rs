//! 10,000 tasks on one limiter, of which many give up at random.

use std::time::Duration;

use quotapace::{Limiter, Options};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tokio::time::{Instant, sleep, timeout};

use crate::support::{fixed, secs};

const TASKS: u32 = 10_000;
const DEPTH: f64 = 50.0;

struct Grant {
    asked: f64,
    got: f64,
    cost: u32,
}

/// The grants. Every task that does not give up must get one, long before `MaxWait`.
async fn run(seed: u64, per_sec: f64) -> Vec<Grant> {
    let start = Instant::now();
    let options = Options { queue_limit: TASKS, max_wait: secs(3600.0), ..fixed(per_sec, DEPTH) };
    let limiter = Limiter::new("api", options).unwrap();
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let span = f64::from(TASKS) / per_sec;
    let mut task = |_| {
        let (limiter, cost) = (limiter.clone(), rng.random_range(1..=5));
        let arrival = secs(rng.random_range(0.0..span));
        let patience = if rng.random() { secs(rng.random_range(0.0..span)) } else { Duration::MAX };
        tokio::spawn(async move {
            sleep(arrival).await;
            let asked = start.elapsed().as_secs_f64();
            let _permit = timeout(patience, limiter.acquire(cost)).await.ok()?.unwrap();
            Some(Grant { asked, got: start.elapsed().as_secs_f64(), cost })
        })
    };
    let tasks: Vec<_> = (0..TASKS).map(&mut task).collect();
    let mut grants = Vec::new();
    for task in tasks {
        grants.extend(timeout(secs(600.0), task).await.expect("a lost wake-up").unwrap());
    }
    assert_eq!(limiter.queue_len(), 0, "seed {seed}");
    assert!((4800..9900).contains(&grants.len()), "seed {seed}: {} grants", grants.len());
    grants.sort_by(|a, b| a.got.total_cmp(&b.got).then(a.asked.total_cmp(&b.asked)));
    grants
}

#[tokio::test(start_paused = true)]
async fn the_crowd_is_served_in_order_at_the_rate() {
    for seed in 0..3 {
        let grants = run(seed, 100.0).await;
        assert!(grants.is_sorted_by(|a, b| a.asked <= b.asked), "seed {seed}");
        let (mut tokens, mut then) = (DEPTH, 0.0);
        for grant in &grants {
            tokens = DEPTH.min(tokens + (grant.got - then) * 100.0) - f64::from(grant.cost);
            then = grant.got;
            assert!(tokens > -1e-6, "seed {seed}: past the rate at {then} s");
        }
        let units: u32 = grants.iter().map(|grant| grant.cost).sum();
        assert!(f64::from(units) > 0.99 * then * 100.0, "seed {seed}: the queue stood still");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn on_real_threads_it_loses_no_wake_up_and_never_passes_the_rate() {
    let per_sec = 20_000.0;
    let mut units = 0.0;
    for grant in run(7, per_sec).await {
        units += f64::from(grant.cost);
        assert!(units <= DEPTH + grant.got * per_sec, "past the rate at {} s", grant.got);
    }
}
