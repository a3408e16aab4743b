//! The worked examples of the rules that Quotapace shares with `Nall.RateLimiting.Adaptive`.

use std::time::Duration;

use quotapace_core::{
    Admission, Call, ControllerKind, Feedback, LimiterCore, Options, Outcome, Reason, Ticket, Time,
};

/// A limiter in virtual time that records how each request ended.
struct Script {
    limiter: LimiterCore<usize>,
    ends: Vec<Option<(f64, Result<(), Reason>)>>,
}

fn at(secs: f64) -> Time {
    Time::ZERO + Duration::from_secs_f64(secs)
}

fn with(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::dotnet();
    change(&mut options);
    options
}

fn script(change: impl FnOnce(&mut Options)) -> Script {
    Script { limiter: LimiterCore::new(with(change), Time::ZERO).unwrap(), ends: Vec::new() }
}

fn timeout(secs: u64) -> Result<(), Reason> {
    Err(Reason::Timeout { max_wait: Duration::from_secs(secs) })
}

fn aimd() -> Script {
    script(|_| {})
}

fn cubic() -> Script {
    script(|o| o.controller = ControllerKind::Cubic)
}

#[track_caller]
fn close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() < 1e-6, "{actual} is not {expected}");
}

impl Script {
    fn run_to(&mut self, secs: f64) -> Time {
        while self.limiter.next_deadline() <= at(secs) {
            let now = self.limiter.next_deadline();
            while let Some(release) = self.limiter.poll(now) {
                self.ends[release.waiter] = Some((now.as_secs_f64(), release.result.map(drop)));
            }
        }
        at(secs)
    }

    fn ask(&mut self, cost: u32, secs: f64) -> Option<Ticket> {
        let (now, id) = (self.run_to(secs), self.ends.len());
        let (end, ticket) = match self.limiter.acquire(now, cost, || id) {
            Admission::Granted(_) => (Some((secs, Ok(()))), None),
            Admission::Rejected(reason) => (Some((secs, Err(reason))), None),
            Admission::Queued(ticket) => (None, Some(ticket)),
        };
        self.ends.push(end);
        ticket
    }

    fn asks(mut self, costs: &[u32]) -> Self {
        for &cost in costs {
            self.ask(cost, 0.0);
        }
        self
    }

    fn answer(&mut self, secs: f64, sent: f64, cost: u32, feedback: Feedback) -> f64 {
        let now = self.run_to(secs);
        self.limiter.report(now, &Call::unpaced(at(sent), cost), &feedback).rate_after
    }

    fn ok(&mut self, secs: f64, cost: u32) -> f64 {
        self.answer(secs, secs, cost, Feedback::accepted())
    }

    fn throttle(&mut self, secs: f64, retry_after: Option<u64>) -> f64 {
        self.answer(secs, secs, 1, Feedback::throttled(retry_after.map(Duration::from_secs)))
    }

    #[track_caller]
    fn expect_ends(&mut self, expected: &[(f64, Result<(), Reason>)]) {
        self.run_to(1000.0);
        let ends: Vec<_> = self.ends.iter().flatten().collect();
        assert_eq!(ends.len(), expected.len());
        for (&(secs, result), &(due, expected)) in ends.into_iter().zip(expected) {
            assert_eq!(result, expected);
            assert!((due - 1e-9..=due + 1e-3).contains(&secs), "ended at {secs}, not {due}");
        }
    }

    #[track_caller]
    fn expect_grants(&mut self, times: &[f64]) {
        self.expect_ends(&times.iter().map(|&secs| (secs, Ok(()))).collect::<Vec<_>>());
    }
}

#[test]
fn instances_take_equal_shares() {
    let limiter = script(|o| o.instance_count = 4).limiter;
    assert_eq!((limiter.rate(), limiter.rate_bounds()), (150.0, 15.0..=300.0));
    assert_eq!(limiter.capacity(), 25.0);
}

#[test]
fn the_bucket_holds_at_least_one_unit() {
    let mut s = script(|o| (o.initial_units_per_minute, o.min_units_per_minute) = (3.0, 3.0));
    assert_eq!(s.limiter.capacity(), 1.0);
    s = s.asks(&[1, 1]);
    s.expect_grants(&[0.0, 20.0]);
}

#[test]
fn a_small_request_does_not_overtake() {
    let mut s = aimd().asks(&[100, 50]);
    s.ask(1, 1.0);
    s.expect_grants(&[0.0, 5.0, 5.1]);
}

#[test]
fn an_oversized_request_leaves_a_debt() {
    let mut s = aimd().asks(&[250, 1]);
    close(s.limiter.tokens(Time::ZERO), -150.0);
    s.expect_grants(&[0.0, 15.1]);
}

#[test]
fn a_client_without_a_queue_can_climb() {
    let mut s = script(|o| o.queue_limit = 0).asks(&[100, 1]);
    close(s.ok(10.0, 1), 720.0);
    s.expect_ends(&[(0.0, Ok(())), (0.0, Err(Reason::QueueFull { queue_limit: 0 }))]);
}

#[test]
fn a_request_times_out_after_max_wait() {
    let mut s = script(|o| o.max_wait = Duration::from_secs(15)).asks(&[100, 100, 100]);
    s.expect_ends(&[(0.0, Ok(())), (10.0, Ok(())), (15.0, timeout(15))]);
}

#[test]
fn a_grant_beats_a_timeout() {
    let mut s = script(|o| o.max_wait = Duration::from_secs(20)).asks(&[100, 100, 100]);
    s.expect_grants(&[0.0, 10.0, 20.0]);
}

#[test]
fn a_cancelled_head_frees_the_next() {
    let mut s = aimd().asks(&[100]);
    let ticket = s.ask(100, 0.0).unwrap();
    s.ask(1, 0.0);
    assert_eq!(s.limiter.cancel(at(5.0), ticket), Some(1));
    s.expect_grants(&[0.0, 5.001]);
}

#[test]
fn the_cooldown_spaces_cuts() {
    let mut s = aimd();
    close(s.throttle(0.0, None), 420.0);
    close(s.limiter.tokens(Time::ZERO), 70.0);
    close(s.throttle(4.9, None), 420.0);
    close(s.throttle(5.0, None), 294.0);
}

#[test]
fn a_request_sent_before_the_cut_does_not_cut_again() {
    let mut s = aimd();
    close(s.throttle(1.0, None), 420.0);
    close(s.answer(11.0, 0.5, 1, Feedback::throttled(None)), 420.0);
    close(s.answer(12.0, 1.0, 1, Feedback::throttled(None)), 294.0);
}

#[test]
fn a_cut_stops_at_the_minimum() {
    close(script(|o| o.initial_units_per_minute = 80.0).throttle(0.0, None), 60.0);
}

#[test]
fn a_pause_restarts_from_an_empty_bucket() {
    let mut s = aimd();
    close(s.throttle(0.0, Some(3)), 420.0);
    s.asks(&[7]).expect_grants(&[4.0]);
}

#[test]
fn max_pause_shortens_a_long_retry_after() {
    let mut s = aimd();
    close(s.answer(0.0, 0.0, 1, Feedback::overloaded(Some(Duration::from_secs(300)))), 420.0);
    assert_eq!(s.limiter.paused_until(Time::ZERO), Some(at(30.0)));
    s.asks(&[7]).expect_grants(&[31.0]);
}

#[test]
fn a_retry_after_of_zero_cuts_without_a_pause() {
    let mut s = aimd();
    close(s.answer(0.0, 0.0, 1, Feedback::overloaded(Some(Duration::ZERO))), 420.0);
    assert_eq!(s.limiter.paused_until(Time::ZERO), None);
    close(s.limiter.tokens(Time::ZERO), 70.0);
}

#[test]
fn a_server_error_teaches_nothing() {
    let mut s = aimd().asks(&[100, 1]);
    close(s.answer(10.0, 10.0, 1, Feedback::new(Outcome::Ignored)), 600.0);
    close(s.ok(10.0, 1), 720.0);
}

#[test]
fn aimd_steps_once_an_interval_and_only_after_a_wait() {
    let mut s = aimd().asks(&[100, 1]);
    assert_eq!([s.ok(9.9, 1), s.ok(10.0, 1), s.ok(20.0, 1)], [600.0, 720.0, 720.0]);
}

#[test]
fn a_decision_without_a_step_restarts_the_interval() {
    let mut s = aimd();
    close(s.ok(10.0, 1), 600.0);
    s.ask(100, 11.0);
    s.ask(1, 11.0);
    assert_eq!([s.ok(19.0, 1), s.ok(20.0, 1)], [600.0, 720.0]);
}

#[test]
fn the_interval_runs_from_the_end_of_a_pause() {
    let mut s = aimd();
    close(s.throttle(0.0, Some(20)), 420.0);
    s.ask(1, 0.0);
    close(s.ok(29.9, 1), 420.0);
    close(s.ok(30.0, 1), 540.0);
}

#[test]
fn the_rate_does_not_rise_during_a_pause() {
    let mut s = aimd();
    s.throttle(0.0, Some(30));
    s.ask(1, 0.0);
    close(s.throttle(6.0, Some(1)), 294.0);
    close(s.ok(17.0, 1), 294.0);
    assert_eq!(s.limiter.paused_until(at(17.0)), Some(at(30.0)));
}

#[test]
fn instances_share_the_step() {
    close(script(|o| o.instance_count = 2).asks(&[50, 1]).ok(10.0, 1), 360.0);
}

#[test]
fn the_measured_rate_follows_half_second_slots() {
    let mut s = aimd();
    for (secs, cost, expected) in [(0.2, 5, 0.0), (0.6, 5, 960.0), (2.7, 10, 432.0)] {
        s.ok(secs, cost);
        close(s.limiter.measured_rate(), expected);
    }
}

#[test]
fn cubic_cuts_from_the_measured_rate() {
    close(cubic().answer(0.5, 0.5, 2, Feedback::throttled(None)), 134.4);
    close(aimd().answer(0.5, 0.5, 2, Feedback::throttled(None)), 420.0);
}

#[test]
fn cubic_follows_its_curve() {
    let mut s = cubic();
    close(s.throttle(0.0, None), 420.0);
    s = s.asks(&[70, 70]);
    for (secs, cost, expected) in
        [(1.0, 19, 578.936161), (2.0, 20, 600.001851), (4.0, 40, 804.521821), (6.0, 40, 1200.0)]
    {
        close(s.ok(secs, cost), expected);
    }
}

#[test]
fn cubic_stays_within_twice_the_measured_rate() {
    let mut s = cubic();
    s.throttle(0.0, None);
    close(s.asks(&[70, 70]).ok(4.0, 19), 480.0);
}

#[test]
fn cubic_grows_from_the_end_of_a_pause() {
    let mut s = cubic();
    s.throttle(0.0, Some(10));
    close(s.asks(&[70]).ok(11.0, 199), 578.936161);
}

#[test]
fn cubic_grows_before_any_throttle_but_only_under_demand() {
    close(cubic().asks(&[100, 100]).ok(4.0, 80), 804.521821);
    close(cubic().ok(4.0, 80), 600.0);
}

#[test]
fn a_count_change_rescales_and_never_adds_tokens() {
    let mut s = aimd();
    s.throttle(0.0, None);
    for (count, rate) in [(2, 210.0), (1, 420.0)] {
        assert_eq!(s.limiter.set_instance_count(Time::ZERO, count), Ok(None));
        close(s.limiter.rate(), rate);
        close(s.limiter.tokens(Time::ZERO), 35.0);
    }
}

#[test]
fn a_free_request_teaches_nothing() {
    let mut s = aimd();
    close(s.answer(0.0, 0.0, 0, Feedback::throttled(Some(Duration::from_secs(10)))), 600.0);
    assert_eq!(s.limiter.paused_until(Time::ZERO), None);
}

#[test]
fn the_wait_rule_counts_instances_and_request_size() {
    let failing_key = |options: Options| options.validate().err().map(|error| error.key);
    let broken = Some("MaxWait".to_owned());
    assert_eq!(failing_key(with(|o| o.instance_count = 99)), None);
    assert_eq!(failing_key(with(|o| o.instance_count = 100)), broken);
    assert_eq!(
        failing_key(Options { instance_count: 333, ..Options::sharepoint().applied() }),
        None
    );
    assert_eq!(
        failing_key(Options { instance_count: 334, ..Options::sharepoint().applied() }),
        broken
    );
    let short = with(|o| o.max_wait = Duration::from_secs(10));
    assert_eq!(failing_key(short), broken);
    assert_eq!(failing_key(Options { max_request_units: 5, ..short }), None);
}

#[test]
fn only_the_maximum_may_be_infinite() {
    let with_max = |max| with(|o| o.max_units_per_minute = max).validate().map_err(|e| e.key);
    assert_eq!(with_max(500.0), Err("InitialUnitsPerMinute".into()));
    assert_eq!(with_max(f64::INFINITY), Ok(()));
    assert_eq!(with_max(f64::NAN), Err("MaxUnitsPerMinute".into()));
    assert!(with(|o| o.aimd.increase_step = f64::INFINITY).validate().is_err());
}

#[test]
fn a_bad_reload_changes_nothing_and_a_good_one_clamps() {
    let mut s = aimd();
    s.throttle(0.0, None);
    let low_max = with(|o| o.max_units_per_minute = 300.0);
    assert!(s.limiter.reload(Time::ZERO, low_max).is_err());
    close(s.limiter.rate(), 420.0);
    s.limiter.reload(Time::ZERO, Options { initial_units_per_minute: 300.0, ..low_max }).unwrap();
    close(s.limiter.rate(), 300.0);
    close(s.limiter.tokens(Time::ZERO), 50.0);
}

#[test]
fn a_disabled_limiter_neither_waits_nor_learns() {
    let mut s = script(|o| o.enabled = false).asks(&[1000, 1000]);
    close(s.throttle(0.0, Some(31)), 600.0);
    s.expect_grants(&[0.0, 0.0]);
}

#[test]
fn disabling_releases_the_queue() {
    let mut s = aimd().asks(&[100, 100, 100]);
    s.limiter.reload(at(1.0), with(|o| o.enabled = false)).unwrap();
    s.expect_grants(&[0.0, 1.0, 1.0]);
}

#[test]
fn closing_refuses_waiters_and_newcomers() {
    let mut s = aimd().asks(&[100, 100]);
    s.limiter.close(at(1.0));
    s.ask(1, 50.0);
    s.ask(0, 50.0);
    let closed = Err(Reason::Closed);
    s.expect_ends(&[(0.0, Ok(())), (1.0, closed), (50.0, closed), (50.0, Ok(()))]);
}

#[test]
fn a_live_count_outranks_reloads_and_may_break_the_wait_rule() {
    let mut limiter = aimd().limiter;
    assert!(limiter.set_instance_count(Time::ZERO, 0).is_err());
    assert_eq!(limiter.set_instance_count(Time::ZERO, 100).unwrap().unwrap().key, "MaxWait");
    close(limiter.rate(), 6.0);
    limiter.set_instance_count(Time::ZERO, 2).unwrap();
    limiter.reload(Time::ZERO, with(|o| o.instance_count = 5)).unwrap();
    close(limiter.rate(), 300.0);
}

#[test]
fn each_request_keeps_the_max_wait_of_its_arrival() {
    let mut s = aimd();
    s.throttle(0.0, Some(30));
    s.ask(7, 0.0);
    s.limiter.reload(at(1.0), with(|o| o.max_wait = Duration::from_secs(11))).unwrap();
    s.ask(1, 1.0);
    s.ask(1, 2.0);
    s.expect_ends(&[(31.0, Ok(())), (12.0, timeout(11)), (13.0, timeout(11))]);
}
