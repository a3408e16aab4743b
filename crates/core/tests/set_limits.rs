//! What the limits that the user sets promise, under every controller.

mod spans;

use std::time::Duration;

use quotapace_core::{
    Admission, Call, ControllerKind, Feedback, Limit, LimiterCore, Limits, Options, PauseCause,
    Reason, Source, Time,
};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use spans::{Sent, fullest};

type Limiter = LimiterCore<usize>;

fn at(secs: f64) -> Time {
    Time::ZERO + Duration::from_secs_f64(secs)
}

fn with(limits: &str) -> Options {
    Options { limits: limits.parse().unwrap(), ..Options::aimd() }
}

fn limiter(limits: &str) -> Limiter {
    LimiterCore::new(with(limits), Time::ZERO).unwrap()
}

fn random_limits(rng: &mut ChaCha8Rng) -> Limits {
    let mut window = |from, to| Duration::from_millis(rng.random_range(from..to));
    let (short, long) = (window(50, 2000), window(2000, 20_000));
    let all = [
        Limit::requests(rng.random_range(1..20), short),
        Limit::requests(rng.random_range(1..200), long),
        Limit::units(rng.random_range(10..300), short),
        Limit::units(rng.random_range(20..3000), long),
        Limit::in_flight(rng.random_range(1..12)),
    ];
    Limits::new(all.into_iter().flatten().filter(|_| rng.random_bool(0.6))).unwrap()
}

struct Run {
    limiter: Limiter,
    /// By the order of their grants, each with the number of its arrival.
    granted: Vec<(usize, Sent)>,
    open: Vec<Call>,
}

impl Run {
    fn grant(&mut self, arrival: usize, call: Call) {
        self.granted.push((arrival, Sent::of(&call)));
        self.open.push(call);
    }

    fn fire_timers(&mut self, until: Time) {
        while self.limiter.next_deadline() <= until {
            let now = self.limiter.next_deadline();
            while let Some(release) = self.limiter.poll(now) {
                release.result.into_iter().for_each(|call| self.grant(release.waiter, call));
            }
            assert!(self.limiter.next_deadline() > now, "the timer spins at {now:?}");
        }
    }

    fn finish(&mut self, now: Time, mut call: Call, rng: &mut ChaCha8Rng) {
        let sent = &mut self.granted[call.id as usize - 1].1;
        sent.ended = now;
        match rng.random_range(0..100) {
            0..10 => {
                (sent.requests, sent.units) = (0, 0);
                return self.limiter.withdraw(now, &call);
            }
            10..30 => {
                sent.units = rng.random_range(0..=sent.units);
                self.limiter.settle(now, &mut call, sent.units as u32);
            }
            30..32 => {
                _ = self.limiter.report(
                    now,
                    &call,
                    &Feedback::throttled(Some(at(0.3) - Time::ZERO)),
                )
            }
            32..40 => {}
            _ => _ = self.limiter.report(now, &call, &Feedback::accepted()),
        }
        self.limiter.end(now, &call);
    }
}

fn random_run(seed: u64) -> Run {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut options = Options {
        limits: random_limits(&mut rng),
        initial_units_per_minute: 30_000.0,
        min_units_per_minute: 10_000.0,
        max_units_per_minute: 60_000.0,
        max_wait: Duration::from_secs(5),
        controller: *ControllerKind::ALL.choose(&mut rng).unwrap(),
        ..Options::aimd()
    };
    let limiter = LimiterCore::new(options, Time::ZERO).unwrap();
    let mut run = Run { limiter, granted: Vec::new(), open: Vec::new() };
    let (mut now, mut tickets) = (Time::ZERO, Vec::new());
    for arrival in 0..2000 {
        now = now.plus_nanos(rng.random_range(0..60_000_000));
        run.fire_timers(now);
        match rng.random_range(0..100) {
            0..45 => {
                // A free call passes the queue where no limit counts it.
                let least = u32::from(!run.limiter.holds(0));
                match run.limiter.acquire(now, rng.random_range(least..25), || arrival) {
                    Admission::Granted(call) => run.grant(arrival, call),
                    Admission::Queued(ticket) => tickets.push(ticket),
                    Admission::Rejected(_) => {}
                }
            }
            45..50 => _ = tickets.pop().map(|ticket| run.limiter.cancel(now, ticket)),
            50 => {
                options.controller = *ControllerKind::ALL.choose(&mut rng).unwrap();
                run.limiter.reload(now, options).unwrap();
            }
            _ if run.open.is_empty() => {}
            _ => {
                let call = run.open.swap_remove(rng.random_range(0..run.open.len()));
                run.finish(now, call, &mut rng);
            }
        }
    }
    now = now + Duration::from_secs(100);
    run.fire_timers(now);
    std::mem::take(&mut run.open).into_iter().for_each(|call| run.finish(now, call, &mut rng));
    run
}

#[test]
fn any_mix_of_limits_holds_in_order_and_leaks_no_place() {
    let mut filled = 0;
    for seed in 0..200 {
        let run = random_run(seed);
        let (arrivals, sent): (Vec<_>, Vec<_>) = run.granted.into_iter().unzip();
        for &limit in run.limiter.options().limits.iter() {
            let most = fullest(&sent, limit);
            assert!(most <= limit.amount(), "seed {seed}: {most} under {limit}");
            filled += u32::from(most == limit.amount());
        }
        assert!(arrivals.is_sorted(), "seed {seed}");
        assert_eq!((run.limiter.in_flight(), run.limiter.queue_len()), (0, 0), "seed {seed}");
    }
    assert!(filled > 150, "only {filled} limits were ever full");
}

/// The calls of `cost` that an endless backlog gets granted in `secs`.
fn backlog(limiter: &mut Limiter, cost: u32, secs: f64) -> f64 {
    let mut now = Time::ZERO;
    let mut granted = 0.0;
    while now < at(secs) {
        match limiter.try_acquire(now, cost) {
            Some(call) => {
                limiter.report(now, &call, &Feedback::accepted());
                limiter.end(now, &call);
                granted += 1.0;
            }
            None => now = now + limiter.expected_wait(now, cost).max(Duration::from_millis(1)),
        }
    }
    granted
}

#[test]
fn a_set_limit_is_reached_with_otherwise_default_options() {
    for &controller in ControllerKind::ALL {
        for (limits, cost, calls_a_minute) in [
            ("5000 requests/min", 1, 5000.0),
            ("5000 requests/min", 3000, 5000.0),
            ("50000 requests/min", 1, 50_000.0),
            ("200 requests/s, 500000 requests/day", 1, 12_000.0),
            ("500 requests/min, 200000 units/min", 1000, 200.0),
            ("500 requests/min, 200000 units/min", 10, 500.0),
            ("100 requests/min", 1, 100.0),
        ] {
            let options = Options { controller, ..with(limits) };
            let granted = backlog(&mut LimiterCore::new(options, Time::ZERO).unwrap(), cost, 600.0);
            let used = granted / 10.0 / calls_a_minute;
            assert!((0.99..=1.0).contains(&used), "{used} of {limits} under {controller:?}");
        }
    }
}

#[test]
fn a_rate_that_the_user_gives_is_not_raised() {
    let options = Options { max_units_per_minute: 3000.0, ..with("5000 requests/min") };
    let limiter = Limiter::new(options, Time::ZERO).unwrap();
    assert_eq!((limiter.rate(), *limiter.rate_bounds().end()), (3000.0, 3000.0));
}

#[test]
fn a_limit_that_a_reload_brings_is_reached_at_once() {
    let mut limiter = limiter("");
    limiter.reload(Time::ZERO, with("200000 units/min")).unwrap();
    assert_eq!(limiter.rate(), 200_000.0);
    limiter.reload(Time::ZERO, with("")).unwrap();
    assert_eq!(limiter.rate(), 1200.0);
}

#[test]
fn waiting_for_a_set_limit_does_not_raise_the_pace() {
    let mut limiter = limiter("5 requests/s, 60 requests/min");
    backlog(&mut limiter, 1, 600.0);
    assert_eq!(limiter.rate(), 600.0);
}

#[test]
fn a_reload_does_not_forget_what_was_sent() {
    for (reloads, room) in [
        (&["7 requests/min"][..], 2),
        (&["6 requests/h"], 1),
        (&["6 requests/30s"], 1),
        (&["13 units/min"], 1),
        (&["", "5 requests/min"], 0),
    ] {
        let mut limiter = limiter("5 requests/min");
        (0..5).for_each(|_| _ = limiter.try_acquire(at(1.0), 2).unwrap());
        reloads.iter().for_each(|limits| limiter.reload(at(2.0), with(limits)).unwrap());
        let granted = std::iter::from_fn(|| limiter.try_acquire(at(20.0), 2)).count();
        assert_eq!(granted, room, "{reloads:?}");
    }
}

#[test]
fn a_call_larger_than_a_limit_is_rejected_even_if_it_was_waiting() {
    let mut limiter = limiter("50 units/min");
    let too_large = |limit: &str| Reason::TooLarge { limit: limit.parse().unwrap() };
    assert_eq!(
        limiter.acquire(Time::ZERO, 51, || 0),
        Admission::Rejected(too_large("50 units/min"))
    );
    limiter.try_acquire(Time::ZERO, 50).unwrap();
    limiter.acquire(Time::ZERO, 40, || 1);
    limiter.reload(at(1.0), with("30 units/min")).unwrap();
    assert_eq!(limiter.poll(at(1.0)).unwrap().result, Err(too_large("30 units/min")));
}

#[test]
fn a_refund_never_frees_what_another_call_has_used() {
    let mut limiter = limiter("50 units/min");
    let mut old = limiter.try_acquire(Time::ZERO, 50).unwrap();
    limiter.try_acquire(at(60.0), 50).unwrap();
    limiter.settle(at(61.0), &mut old, 1);
    limiter.settle_unnamed(at(61.0), 50, 1);
    assert_eq!(limiter.expected_wait(at(61.0), 1), Duration::from_secs(59));
}

#[test]
fn an_end_hands_its_place_on_at_once() {
    let mut limiter = limiter("1 in flight");
    let first = limiter.try_acquire(Time::ZERO, 1).unwrap();
    limiter.acquire(Time::ZERO, 0, || 1);
    limiter.report(at(1.0), &first, &Feedback::accepted());
    assert_eq!(limiter.poll(at(1.0)), None);
    limiter.end(at(2.0), &first);
    assert_eq!(limiter.next_deadline(), at(2.0));
}

#[test]
fn instances_take_equal_parts_that_add_up_to_no_more() {
    let mut limiter =
        Limiter::new(Options { instance_count: 3, ..with("8 in flight") }, Time::ZERO).unwrap();
    assert_eq!(std::iter::from_fn(|| limiter.try_acquire(Time::ZERO, 1)).count(), 2);
    assert_eq!(limiter.set_instance_count(Time::ZERO, 9).unwrap().unwrap().key, "Limits");
    assert!(Options { instance_count: 9, ..with("8 in flight") }.validate().is_err());
}

#[test]
fn the_status_says_what_binds_and_why_it_pauses() {
    let mut limiter = limiter("2 requests/min, 1000 units/min, 5 in flight");
    assert_eq!(limiter.status(Time::ZERO).binding(), None);
    let call = limiter.try_acquire(Time::ZERO, 30).unwrap();
    limiter.try_acquire(at(1.0), 30).unwrap();
    limiter.acquire(at(1.0), 30, || 0);
    limiter.report(at(2.0), &call, &Feedback::throttled(Some(Duration::from_secs(20))));
    limiter.end(at(2.0), &call);

    let status = limiter.status(at(10.0));
    assert_eq!(status.binding().unwrap().source, Source::Set);
    assert_eq!(status.pause.unwrap().cause, PauseCause::Asked);
    assert_eq!(
        status.to_string(),
        "1 waiting, 1 in flight
paused for 12.0s: the API asked for a wait
2 requests/min (set), 2 used; binds for 50.0s
1000 units/min (set), 60 used
5 in flight (set), 1 used
pace: 700 units/min (learned)
last change: the API turned a call away, so the pace was cut"
    );
}
