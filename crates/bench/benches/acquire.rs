//! A grant and its report while no call waits, against other limiters.

use std::hint::black_box;
use std::num::NonZeroU32;

use quotapace::{Keyed, Options};
use quotapace_bench::{grant_and_report, nanos_per_call, repeat_async, warmed_up};
use request_rate_limiter::{DefaultRateLimiter, RateLimiter, RequestOutcome};
use tokio::runtime::Runtime;
use tower::{Layer, Service, ServiceExt};
use tower_resilience_adaptive::AdaptiveLimiterLayer;

const ROUNDS: usize = 31;
const CALLS: u64 = 100_000;

fn main() {
    let runtime = &new_runtime();
    let (limiter, keyed) = (warmed_up(runtime), Keyed::new("api", Options::default()).unwrap());
    let ours = async || grant_and_report(&limiter).await;
    let of_key = async || grant_and_report(&keyed.get("north")).await;
    repeat_async(runtime, of_key)(20 * CALLS);

    let rate = 1_000_000_000;
    let governor = governor::Quota::per_second(NonZeroU32::new(rate as u32).unwrap());
    let governor = governor::RateLimiter::direct(governor);
    let governor = async || black_box(&governor).until_ready().await;
    let by_rate =
        DefaultRateLimiter::new(request_rate_limiter::algorithms::Aimd::new(rate, 1..=rate));
    let by_rate =
        async || by_rate.release(by_rate.acquire().await, Some(RequestOutcome::Success)).await;
    let algorithm = tower_resilience_adaptive::Aimd::builder().build().unwrap();
    let nothing = tower::service_fn(|()| std::future::ready(Ok::<_, std::io::Error>(())));
    let mut service = AdaptiveLimiterLayer::new(algorithm).layer(nothing);
    let service = async || service.ready().await.unwrap().call(()).await.unwrap();
    let net = throttle_net::AdaptiveLimiter::builder().build(throttle_net::Aimd::default());
    let net = async || black_box(&net).acquire().await.success();

    let rows: [(&str, &mut dyn FnMut(u64)); _] = [
        ("throttle-net", &mut repeat_async(runtime, net)),
        ("request-rate-limiter", &mut repeat_async(runtime, by_rate)),
        ("tower-resilience-adaptive", &mut repeat_async(runtime, service)),
        ("governor, which has no report", &mut repeat_async(runtime, governor)),
        ("Quotapace", &mut repeat_async(runtime, ours)),
        ("Quotapace, looked up in a Keyed", &mut repeat_async(runtime, of_key)),
        ("governor, on each of two threads", &mut on_two_threads(governor)),
        ("Quotapace, on each of two threads", &mut on_two_threads(ours)),
    ];
    let names = rows.each_ref().map(|row| row.0);
    let times = nanos_per_call(ROUNDS, CALLS, rows.map(|row| row.1));
    println!("A grant and its report                   ns   Times throttle-net's");
    for (name, nanos) in names.into_iter().zip(times) {
        println!("{name:36} {nanos:6.1} {:22.2}", nanos / times[0]);
    }
}

fn new_runtime() -> Runtime {
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap()
}

fn on_two_threads(call: impl AsyncFn() + Copy + Sync) -> impl Fn(u64) {
    move |calls| {
        let run = || repeat_async(&new_runtime(), call)(calls);
        std::thread::scope(|scope| drop([scope.spawn(run), scope.spawn(run)]));
    }
}
