//! Dense traffic is granted from a lease. The plain path is the core, asked for every grant.

use std::time::Duration;

use quotapace::{ControllerKind, Feedback, Options};
use quotapace_core::{LimiterCore, Time};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tokio::time::{Instant, advance};

use crate::support::{drain, fixed, limiter, secs};

const PER_SEC: f64 = 100_000.0;
const DEPTH: f64 = 20_000.0;
/// The most that a lease holds: a thousandth of the bucket.
const LEASE: usize = 20;

#[tokio::test(start_paused = true)]
async fn a_lease_grants_what_the_plain_path_does() {
    for seed in 0..30 {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let controller = ControllerKind::ALL[seed as usize % ControllerKind::ALL.len()];
        let options = Options {
            controller,
            min_units_per_minute: PER_SEC * 30.0,
            decrease_cooldown: Duration::ZERO,
            ..fixed(PER_SEC, DEPTH)
        };
        let (fast, start) = (limiter(options), Instant::now());
        let mut plain = LimiterCore::<()>::new(options, Time::ZERO).unwrap();
        plain.seed_stagger(7);
        fast.hook().with_core(|core, _| core.seed_stagger(7)).unwrap();
        for _ in 0..60 {
            let now = Time::ZERO + start.elapsed();
            for _ in 0..rng.random_range(0..3000) {
                let cost = rng.random_range(0..4);
                let permit = fast.try_acquire(cost);
                assert_eq!(permit.is_ok(), plain.try_acquire(now, cost), "seed {seed}");
                let feedback = match rng.random_range(0..10_000) {
                    0 => Feedback::throttled(None),
                    1 => Feedback::throttled(Some(secs(0.01))),
                    2..5000 => Feedback::accepted(),
                    _ => continue,
                };
                if let Ok(permit) = permit {
                    let reaction = plain.report(now, now, cost, &feedback);
                    assert_eq!(permit.report(feedback), reaction, "seed {seed}");
                }
            }
            // Looking ends the lease. The next test leaves one open while time passes.
            let tokens = fast.hook().with_core(|core, now| core.tokens(now)).unwrap();
            assert!((tokens - plain.tokens(now)).abs() < 1e-6, "seed {seed}");
            advance(Duration::from_micros(rng.random_range(0..30_000))).await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_lease_left_open_never_adds_to_a_burst_and_withholds_no_more_than_it_held() {
    let mut shortfalls = Vec::new();
    for before_idling in (0..600).step_by(37) {
        let limiter = limiter(fixed(PER_SEC, DEPTH));
        (0..before_idling).for_each(|_| drop(limiter.try_acquire(1).unwrap()));
        advance(secs(10.0)).await;
        let shortfall = (DEPTH as usize).checked_sub(drain(&limiter));
        shortfalls.push(shortfall.expect("more than the bucket holds"));
    }
    let worst = shortfalls.into_iter().max().unwrap();
    assert!(worst > 0, "no lease was lent");
    assert!(worst <= LEASE);
}

#[tokio::test(start_paused = true)]
async fn a_pause_or_closing_ends_a_lease_at_once() {
    let leasing = || {
        let limiter = limiter(fixed(PER_SEC, DEPTH));
        (0..100).for_each(|_| drop(limiter.try_acquire(1).unwrap()));
        limiter
    };
    let (paused, closed) = (leasing(), leasing());
    paused.try_acquire(1).unwrap().report(Feedback::throttled(Some(secs(1.0))));
    closed.close();
    assert_eq!((drain(&paused), drain(&closed)), (0, 0));
}

#[test]
fn threads_that_share_a_lease_never_pass_the_rate() {
    let start = std::time::Instant::now();
    let limiter = limiter(fixed(PER_SEC, 100_000.0));
    let tries = || (0..50_000).filter(|_| limiter.try_acquire(1).is_ok()).count();
    let granted: usize = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(tries)).map(|thread| thread.join().unwrap()).iter().sum()
    });
    let allowed = 100_000.0 + start.elapsed().as_secs_f64() * PER_SEC;
    assert!((100_000.0..=allowed).contains(&(granted as f64)), "{granted} of {allowed}");
}
