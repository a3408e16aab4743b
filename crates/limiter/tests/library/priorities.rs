use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use quotapace::Priority::{Interactive, Normal};
use quotapace::{Feedback, Limiter, Options, Priority, QuotaHint, Reason, Reset};
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::api::ModelApi;
use crate::support::{ask, empty, fixed, limiter, secs};

/// Workers that call without end, and the count of their accepted calls.
fn batch(workers: u32, api: &ModelApi, limiter: &Limiter) -> (JoinSet<()>, Arc<AtomicU32>) {
    let (mut tasks, done) = (JoinSet::new(), Arc::new(AtomicU32::new(0)));
    for _ in 0..workers {
        let (api, limiter, done) = (api.clone(), limiter.clone(), Arc::clone(&done));
        tasks.spawn(async move {
            loop {
                api.call(limiter.with_priority(Normal)).await;
                done.fetch_add(1, Relaxed);
            }
        });
    }
    (tasks, done)
}

/// An interactive call's wait at p95, and the batch's share of what is left of 600 a minute.
async fn beside_a_batch(world: &str, options: Options) -> (f64, f64) {
    const CALLS: usize = 900;
    let (api, limiter) = (ModelApi::new(&format!("quota=600&{world}")), limiter(options));
    let (mut workers, done) = batch(500, &api, &limiter);
    let mut calls = JoinSet::new();
    for _ in 0..CALLS {
        sleep(secs(2.003)).await;
        let (api, limiter) = (api.clone(), limiter.clone());
        calls.spawn(async move { api.call(limiter.with_priority(Interactive)).await });
    }
    let mut waits = calls.join_all().await;
    assert!(workers.try_join_next().is_none(), "a worker lost a call");
    waits.sort_by(f64::total_cmp);
    let left = api.secs() * 10.0 - CALLS as f64;
    (waits[CALLS * 95 / 100], f64::from(done.load(Relaxed)) / left)
}

#[tokio::test(start_paused = true)]
async fn an_interactive_call_hardly_waits_beside_a_batch_that_takes_the_rest() {
    let limits = "600 requests/min".parse().unwrap();
    for (world, options) in [
        ("api=sliding&headers=false", Options::default()),
        ("api=fixed&headers=false", Options::default()),
        ("api=fixed&headers=ietf", Options::default()),
        ("api=sliding&headers=ietf", Options::aimd()),
        ("api=fixed&headers=false", Options { limits, ..Options::aimd() }),
    ] {
        let (p95, share) = beside_a_batch(world, options).await;
        assert!(p95 < 1.0 && share >= 0.9, "{world}, {:?}: {p95}, {share}", options.controller);
    }
}

#[tokio::test(start_paused = true)]
async fn a_deadline_and_the_queue_limit_count_only_the_calls_ahead() {
    let limiter = empty(Options { queue_limit: 20, ..fixed(1.0, 1.0) });
    for _ in 0..20 {
        ask(&limiter, 1).await;
    }
    let within = async |priority| {
        limiter.with_priority(priority).acquire_within(1, secs(2.0)).await.map(drop)
    };
    assert_eq!(within(Normal).await.unwrap_err().reason(), Reason::NotInTime);
    assert_eq!(within(Interactive).await, Ok(()));
    assert_eq!(limiter.queue_len(), 20);
}

fn take_all(limiter: &Limiter, priority: Priority, mut answer: impl FnMut() -> Feedback) -> usize {
    let caller = limiter.with_priority(priority);
    std::iter::from_fn(|| Some(caller.try_acquire(1).ok()?.report(answer()))).count()
}

#[tokio::test(start_paused = true)]
async fn a_batch_leaves_the_reserve_of_a_set_limit_and_holds_nobody_up_there() {
    let limits = "100 requests/day".parse().unwrap();
    let limiter = limiter(Options { limits, reserve: 0.3, max_wait: secs(1e6), ..fixed(1e3, 1e3) });
    assert_eq!(take_all(&limiter, Normal, Feedback::accepted), 70);
    let waiting = ask(&limiter, 1).await;
    assert!(limiter.status().is_at_reserve);
    let start = tokio::time::Instant::now();
    for _ in 0..30 {
        drop(limiter.with_priority(Interactive).acquire(1).await.unwrap());
    }
    assert!(start.elapsed() < secs(0.1));
    assert_eq!(take_all(&limiter, Interactive, Feedback::accepted), 0);
    assert!((86_400.0..86_401.0).contains(&waiting.await.unwrap().unwrap()));
}

#[tokio::test(start_paused = true)]
async fn a_batch_leaves_the_reserve_of_a_stated_quota_until_its_reset() {
    let limiter = limiter(Options { reserve: 0.2, max_wait: secs(1e6), ..fixed(1e3, 1e3) });
    let mut left = 100.0;
    let answer = || {
        left -= 1.0;
        let mut quota = QuotaHint::new("day", left);
        (quota.limit, quota.reset) = (Some(100.0), Some(Reset::MoreRoomIn(secs(5000.0))));
        Feedback::accepted().with_quota(quota)
    };
    assert_eq!(take_all(&limiter, Normal, answer), 80);
    assert!(limiter.with_priority(Interactive).try_acquire(1).is_ok());
    assert!((5000.0..5001.0).contains(&ask(&limiter, 1).await.await.unwrap().unwrap()));
}

#[tokio::test(start_paused = true)]
async fn once_a_hidden_quota_has_run_out_a_batch_leaves_its_reserve() {
    for (reserve, is_prompt) in [(0.2, true), (0.0, false)] {
        let api = ModelApi::new("quota=10&window=3600&api=fixed&headers=false");
        let limiter = limiter(Options { reserve, ..Options::default() });
        let (_workers, done) = batch(4, &api, &limiter);
        sleep(secs(3700.0)).await;
        let mut waits = Vec::new();
        while api.secs() < 4.0 * 3600.0 {
            waits.push(api.call(limiter.with_priority(Interactive)).await);
            sleep(secs(200.0)).await;
        }
        let slow = waits.iter().filter(|&&wait| wait > 60.0).count();
        assert_eq!(slow == 0, is_prompt, "{waits:.0?}");
        assert!(done.load(Relaxed) > 2200, "{done:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_long_wait_that_was_no_quota_holds_a_batch_for_one_period_only() {
    let limiter = limiter(Options {
        reserve: 0.2,
        max_wait: secs(1e6),
        max_pause: secs(1e6),
        ..fixed(10.0, 10.0)
    });
    let send = async |answer| limiter.acquire(1).await.unwrap().report(answer);
    for _ in 0..100 {
        send(Feedback::accepted()).await;
    }
    send(Feedback::throttled(Some(secs(600.0)))).await;
    let start = tokio::time::Instant::now();
    for _ in 0..1000 {
        send(Feedback::accepted()).await;
    }
    assert!((4200.0..4300.0).contains(&start.elapsed().as_secs_f64()), "{:?}", start.elapsed());
}
