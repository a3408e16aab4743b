//! What the benchmarks share. Each is a plain program that prints its figures.

use std::time::{Duration, Instant};

use quotapace::{ControllerKind, Limiter, Options};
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

/// A limiter whose units are always in stock: a billion come each second.
pub fn never_waiting(controller: ControllerKind) -> Limiter {
    let rate = 60e9;
    let options = Options {
        controller,
        initial_units_per_minute: rate,
        min_units_per_minute: rate,
        max_units_per_minute: rate,
        ..Options::default()
    };
    Limiter::new("api", options).expect("the options are valid")
}
