//! A million waiting calls, a million keys, and the callers of a server.

use std::alloc::System;
use std::time::Duration;

use futures_util::poll;
use quotapace::{Feedback, Keyed, Limiter, Options};
use quotapace_bench::{median, time};
use quotapace_redis::Allowances;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use tokio::task::unconstrained;
use tokio::time::Instant;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const MILLION: usize = 1_000_000;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    println!(
        "Waiting calls   bytes each   ns to wait and be granted   ns to wait and be cancelled"
    );
    for (count, rounds) in [(1000, 301), (MILLION, 5)] {
        let mut runs = Vec::new();
        for _ in 0..rounds {
            let (bytes, granted) = unconstrained(wait(count, true)).await;
            runs.push([bytes, granted, unconstrained(wait(count, false)).await.1]);
        }
        let [bytes, granted, cancelled] =
            [0, 1, 2].map(|column| median(runs.iter().map(|run| run[column]).collect()));
        println!("{count:13} {bytes:12.0} {granted:27.0} {cancelled:29.0}");
    }
    println!("\nA million keys        held   bytes each   MB   ns a get   longest get, us");
    let family = || Keyed::new("api", Options::default()).unwrap();
    use_keys("the default cap", &family()).await;
    let uncapped = family().max_keys(MILLION);
    use_keys("a cap of a million", &uncapped).await;
    let idle = uncapped.evict_after(Duration::from_secs(1));
    tokio::time::sleep(Duration::from_secs(1)).await;
    let longest = (0..MILLION / 10).map(|_| time(|| drop(idle.get("busy")))).max().unwrap();
    println!("Once idle, 100,000 gets leave {}; the longest takes {longest:.1?}", idle.key_count());

    println!("\nAllowances in memory   bytes each   ns a decision");
    for callers in [100, 100_000] {
        let (region, allowances) = (Region::new(ALLOCATOR), Allowances::default());
        let start = Instant::now();
        for request in 0..MILLION {
            _ = allowances.admit((request % callers).to_le_bytes(), 1).await;
        }
        let nanos = start.elapsed().as_nanos() / MILLION as u128;
        println!("{callers:12} callers {:12.0} {nanos:15}", held(&region) / callers as f64);
    }
}

fn held(region: &Region<System>) -> f64 {
    let change = region.change();
    change.bytes_allocated as f64 - change.bytes_deallocated as f64
}

/// The bytes and the nanoseconds for each of `count` calls that wait together.
async fn wait(count: usize, is_granted: bool) -> (f64, f64) {
    let limits = "1 in flight".parse().unwrap();
    let rate = 60e9;
    let options = Options {
        limits,
        initial_units_per_minute: rate,
        min_units_per_minute: rate,
        ..Options::default()
    };
    let limiter = Limiter::new("api", options).unwrap();
    let first = limiter.acquire(1).await.unwrap();
    let (region, start) = (Region::new(ALLOCATOR), Instant::now());
    let mut calls: Vec<_> = (0..count).map(|_| Box::pin(limiter.acquire(1))).collect();
    for call in &mut calls {
        assert!(poll!(call).is_pending());
    }
    let bytes = held(&region);
    if is_granted {
        drop(first);
        for call in calls {
            call.await.unwrap().report(Feedback::accepted());
        }
    } else {
        // Every other one first, so that most leave from the middle.
        let mut keeps = false;
        calls.retain(|_| {
            keeps = !keeps;
            keeps
        });
        drop(calls);
    }
    (bytes / count as f64, start.elapsed().as_nanos() as f64 / count as f64)
}

async fn use_keys(name: &str, keyed: &Keyed) {
    let (region, mut longest, mut all) = (Region::new(ALLOCATOR), Duration::ZERO, Duration::ZERO);
    for number in 0..MILLION as u64 {
        let key = format!("{:016x}", number.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let start = Instant::now();
        let limiter = keyed.get(&key);
        let took = start.elapsed();
        (longest, all) = (longest.max(took), all + took);
        limiter.acquire(1).await.unwrap().report(Feedback::accepted());
    }
    let (bytes, keys) = (held(&region), keyed.key_count());
    println!(
        "{name:18} {keys:7} {:12.0} {:4.0} {:10} {:17}",
        bytes / keys as f64,
        bytes / 1e6,
        all.as_nanos() / MILLION as u128,
        longest.as_micros()
    );
}
