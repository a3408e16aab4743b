//! What the benchmarks share. Each is a plain program that prints its figures.

use std::hint::black_box;
use std::time::{Duration, Instant};

use quotapace::{Feedback, Limiter, Options};
use tokio::runtime::Runtime;

/// Something to time: it does its work the given number of times.
pub type Contender<'a> = &'a mut dyn FnMut(u64);

/// The median nanoseconds per call of each contender, over `rounds` rounds of `calls` calls.
///
/// They take turns, so that a busy spell on the machine hits them all alike.
pub fn nanos_per_call<const N: usize>(
    rounds: usize,
    calls: u64,
    mut contenders: [Contender; N],
) -> [f64; N] {
    let mut times = [(); N].map(|()| Vec::with_capacity(rounds));
    for _ in 0..rounds {
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            times.push(time(|| contender(calls)).as_nanos() as f64 / calls as f64);
        }
    }
    times.map(median)
}

/// How long `work` takes.
pub fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// The middle one of some figures.
pub fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// A [`Contender`] that awaits `call` again and again.
pub fn repeat_async(runtime: &Runtime, mut call: impl AsyncFnMut()) -> impl FnMut(u64) {
    move |calls| {
        runtime.block_on(async {
            for _ in 0..calls {
                call().await;
            }
        })
    }
}

/// A limiter with default options, which has seen enough calls accepted to hold none back.
pub fn warmed_up(runtime: &Runtime) -> Limiter {
    let limiter = Limiter::new("api", Options::default()).expect("the defaults are valid");
    repeat_async(runtime, async || grant_and_report(&limiter).await)(2_000_000);
    limiter
}

/// One call that the API accepts at once.
#[inline]
pub async fn grant_and_report(limiter: &Limiter) {
    let permit = black_box(limiter).acquire(1).await.expect("nothing rejects it");
    permit.report(Feedback::accepted());
}
