//! The Learner's rules, one answer at a time. The simulator's tests judge how well it does.

use std::time::Duration;

use quotapace_core::{
    Admission, Aimd, Call, ControllerKind, Feedback, LimiterCore, Options, Outcome, QuotaHint,
    Reaction, Reason, Reset, Rule, Source, Time,
};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

type Limiter = LimiterCore<()>;

fn options() -> Options {
    Options {
        controller: ControllerKind::Learner,
        initial_units_per_minute: 3000.0,
        max_units_per_minute: 6000.0,
        max_pause: Options::UNSET_DURATION,
        ..Options::dotnet()
    }
}

fn learner() -> Limiter {
    Limiter::new(options(), Time::ZERO).unwrap()
}

fn at(secs: f64) -> Time {
    Time::ZERO + Duration::from_secs_f64(secs)
}

fn secs(secs: u64) -> Option<Duration> {
    Some(Duration::from_secs(secs))
}

/// Tries `per_sec` requests a second over these seconds, and accepts those that are granted.
fn offer(limiter: &mut Limiter, seconds: std::ops::Range<u32>, per_sec: u32) {
    for tick in seconds.start * per_sec..seconds.end * per_sec {
        let now = at(f64::from(tick) / f64::from(per_sec));
        if let Some(call) = limiter.try_acquire(now, 1) {
            limiter.report(now, &call, &Feedback::accepted());
            limiter.end(now, &call);
        }
    }
}

/// One that has been sending 6,000 a minute, its maximum, until 200 s.
fn busy_learner() -> Limiter {
    let mut limiter = learner();
    offer(&mut limiter, 0..200, 300);
    limiter
}

/// Sends one call at the second `secs`, and refuses it at once.
fn refuse(limiter: &mut Limiter, secs: f64, feedback: &Feedback) -> Reaction {
    let call = limiter.try_acquire(at(secs), 1).unwrap();
    let reaction = limiter.report(at(secs), &call, feedback);
    limiter.end(at(secs), &call);
    reaction
}

/// Sends 100 calls a second for 36 s, and then hears that the minute is spent.
fn measured_learner() -> Limiter {
    let mut limiter =
        Limiter::new(Options { initial_units_per_minute: 6000.0, ..options() }, Time::ZERO)
            .unwrap();
    offer(&mut limiter, 0..36, 100);
    assert_eq!(refuse(&mut limiter, 36.0, &Feedback::throttled(secs(24))).rule, Rule::Measured);
    limiter
}

fn first_grant(limiter: &mut Limiter, now: Time) -> Time {
    assert!(matches!(limiter.acquire(now, 1, || ()), Admission::Queued(_)));
    let due = limiter.next_deadline();
    assert_eq!(limiter.poll(due).unwrap().result.map(drop), Ok(()));
    due
}

#[test]
fn the_rate_reaches_the_maximum_and_stays() {
    let mut limiter = busy_learner();
    for minute in 4..20 {
        assert_eq!((limiter.rate(), limiter.estimate()), (6000.0, None));
        offer(&mut limiter, minute * 60..minute * 60 + 60, 300);
    }
}

#[test]
fn an_idle_hour_does_not_raise_the_rate() {
    let mut limiter = learner();
    offer(&mut limiter, 0..3600, 2);
    assert_eq!(limiter.rate(), 3000.0);
}

#[test]
fn an_idle_hour_does_not_make_a_test_bold() {
    let mut limiter = measured_learner();
    offer(&mut limiter, 3600..3603, 300);
    assert!(limiter.rate() < 3700.0, "{}", limiter.rate());
}

#[test]
fn a_throttle_measures_the_window_that_ends_with_the_pause() {
    let limiter = measured_learner();
    let estimate = limiter.estimate().unwrap();
    assert!((3550.0..3650.0).contains(&estimate), "36 s of 6,000 a minute, not {estimate}");
    assert!((0.97 * estimate..estimate).contains(&limiter.rate()));
    let status = limiter.status(at(36.0)).to_string();
    assert!(status.contains("units/min (learned)"), "{status}");
}

#[test]
fn a_quota_that_has_risen_is_found_within_minutes() {
    let mut limiter = measured_learner();
    offer(&mut limiter, 36..120, 300);
    assert!(limiter.rate() < 3700.0);
    offer(&mut limiter, 120..300, 300);
    assert_eq!(limiter.rate(), 6000.0);
}

#[test]
fn it_never_goes_under_a_minimum_that_is_set() {
    let mut limiter = measured_learner();
    limiter
        .reload(
            at(36.0),
            Options { min_units_per_minute: 4200.0, initial_units_per_minute: 4200.0, ..options() },
        )
        .unwrap();
    let is_sent = |tick: &u32| {
        let now = at(f64::from(*tick) / 100.0);
        limiter.try_acquire(now, 1).map(|call| limiter.end(now, &call)).is_some()
    };
    assert!((6000..12_000).filter(is_sent).count() >= 4100);
}

/// Whether it pauses at each of six lone refusals that come amid steady traffic. No call is sent
/// during their waits, as with a caller who sends one at a time.
fn pauses_for_lone(refusal: &Feedback) -> [bool; 6] {
    let mut limiter = learner();
    [0, 100, 200, 300, 400, 500].map(|second| {
        offer(&mut limiter, second..second + 20, 2);
        let now = f64::from(second + 30);
        refuse(&mut limiter, now, refusal);
        limiter.status(at(now)).pause.is_some()
    })
}

#[test]
fn a_stock_wait_is_doubted_only_once_unless_a_call_passes_and_a_ban_never() {
    let mut refusal = Feedback::throttled(secs(60));
    let pauses = pauses_for_lone(&refusal);
    assert!(pauses.contains(&false) && !pauses.windows(2).any(|it| it == [false; 2]), "{pauses:?}");
    refusal.is_ban = true;
    assert_eq!(pauses_for_lone(&refusal), [true; 6]);
}

#[test]
fn a_volley_cuts_once() {
    let (mut limiter, throttle) = (busy_learner(), Feedback::throttled(secs(10)));
    let rate = limiter.report(at(200.2), &Call::unpaced(at(200.0), 1), &throttle).rate_after;
    for late in 1..=20 {
        let reaction =
            limiter.report(at(200.2 + f64::from(late)), &Call::unpaced(at(200.1), 1), &throttle);
        assert_eq!((reaction.rule, reaction.rate_after), (Rule::SentBeforeCut, rate));
    }
}

#[test]
fn an_outage_pauses_and_is_no_measurement() {
    let mut limiter = busy_learner();
    limiter.report(at(200.0), &Call::unpaced(at(200.0), 1), &Feedback::overloaded(secs(90)));
    assert_eq!(limiter.paused_until(at(200.0)), Some(at(290.0)));
    assert_eq!((limiter.rate(), limiter.estimate()), (6000.0, None));
}

fn spent_for(wait: u64) -> QuotaHint {
    let mut quota = QuotaHint::new("quota", 0.0);
    (quota.limit, quota.reset) = (Some(100.0), secs(wait).map(Reset::MoreRoomIn));
    quota
}

#[test]
fn a_ban_or_a_spent_quota_is_waited_out_up_to_a_day_and_callers_hear_of_it_at_once() {
    let spent = |wait| Feedback::throttled(secs(wait)).with_quota(spent_for(wait));
    let mut ban = Feedback::throttled(secs(3600));
    ban.is_ban = true;
    for (feedback, applied) in [(spent(3600), 3600), (ban, 3600), (spent(u64::MAX), 86_400)] {
        let (mut limiter, end) = (learner(), Time::from_secs(applied));
        let call = limiter.try_acquire(Time::ZERO, 1000).unwrap();
        assert!(matches!(limiter.acquire(Time::ZERO, 1, || ()), Admission::Queued(_)));
        limiter.report(Time::ZERO, &call, &feedback);
        limiter.end(Time::ZERO, &call);
        assert_eq!(limiter.next_deadline(), Time::ZERO);
        assert_eq!(limiter.poll(Time::ZERO).unwrap().result, Err(Reason::Paused));
        assert_eq!(limiter.acquire(at(1.0), 1, || ()), Admission::Rejected(Reason::Paused));

        let resumes = at(1.0) + limiter.expected_wait(at(1.0), 1);
        assert!((end..end + Duration::from_secs(2)).contains(&resumes));
        assert_eq!(first_grant(&mut limiter, Time::from_secs(applied - 50)), resumes);
    }
}

#[test]
fn a_quota_that_successes_spend_holds_calls_for_a_day_at_most() {
    let mut limiter = Limiter::new(Options::default(), Time::ZERO).unwrap();
    let mut quota = QuotaHint::new("quota", 0.0);
    quota.reset = secs(1 << 30).map(Reset::MoreRoomIn);
    let call = limiter.try_acquire(Time::ZERO, 1).unwrap();
    limiter.report(at(0.2), &call, &Feedback::accepted().with_quota(quota));
    limiter.end(at(0.2), &call);
    assert_eq!(first_grant(&mut limiter, at(1.0)).as_secs_f64() as u32 / 3600, 24);
}

#[test]
fn a_long_wait_that_nothing_backs_up_is_retested_at_doubling_intervals() {
    let (mut limiter, mut now) = (learner(), 0.0);
    for minutes in [5, 10, 20, 40, 60, 60] {
        let pause = refuse(&mut limiter, now, &Feedback::throttled(secs(3600))).pause.unwrap();
        assert_eq!(Some(pause.applied), secs(60 * minutes));
        now += pause.applied.as_secs_f64() + 0.001;
    }
}

#[test]
fn a_spent_quota_gives_way_to_resume_and_to_a_max_pause_that_is_set() {
    let spend = |options| {
        let mut limiter = Limiter::new(options, Time::ZERO).unwrap();
        let mut last_but_one = spent_for(3600);
        last_but_one.remaining = 50.0;
        refuse(&mut limiter, 0.0, &Feedback::accepted().with_quota(last_but_one));
        let reaction = refuse(&mut limiter, 1.0, &Feedback::accepted().with_quota(spent_for(3600)));
        assert_eq!(
            (reaction.rule, limiter.status(at(1.0)).limits[0].source),
            (Rule::Spent, Source::Stated)
        );
        limiter
    };
    let mut limiter = spend(Options::default());
    assert!(limiter.try_acquire(at(100.0), 1).is_none());
    limiter.resume(at(100.0));
    assert!(limiter.try_acquire(at(100.1), 1).is_some());
    let mut limiter = spend(Options { max_pause: Duration::from_secs(30), ..Options::default() });
    assert_eq!(first_grant(&mut limiter, at(1.0)).as_secs_f64().round(), 31.0);
}

#[test]
fn without_retry_after_it_backs_off_further_while_refusals_last() {
    for (outcome, longest) in [(Outcome::Throttled, 60.0), (Outcome::Unavailable, 5.0)] {
        let (mut limiter, mut now) = (busy_learner(), 200.0);
        let mut next_wait = || {
            let pause = refuse(&mut limiter, now, &Feedback::new(outcome)).pause;
            let wait = pause.map_or(0.0, |pause| pause.applied.as_secs_f64());
            now += wait + limiter.expected_wait(at(now + wait), 1).as_secs_f64() + 0.001;
            wait
        };
        let waits: Vec<_> = (0..16).map(|_| next_wait()).collect();
        assert!(waits.is_sorted() && waits[1] <= 1.0 && waits[15] == longest, "{waits:?}");
    }
}

#[test]
fn instances_that_are_paused_together_resume_one_after_another() {
    let first_send = |seed| {
        let mut limiter = learner();
        limiter.seed_stagger(seed);
        limiter.report(Time::ZERO, &Call::unpaced(Time::ZERO, 1), &Feedback::throttled(secs(10)));
        first_grant(&mut limiter, Time::ZERO).as_secs_f64()
    };
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let random: Vec<u32> = (0..50).map(|_| rng.random()).collect();
    for seeds in [(0..50).collect(), random] {
        let sends: Vec<_> = seeds.into_iter().map(first_send).collect();
        for &send in &sends {
            let crowd = sends.iter().filter(|other| (send..=send + 0.1).contains(other)).count();
            assert!((10.0..12.0).contains(&send) && crowd <= 15, "{sends:?}");
        }
    }
}

#[test]
fn a_late_answer_does_not_undo_a_spent_quota() {
    let mut roomy = spent_for(30);
    roomy.remaining = 3.0;
    for sent_at in [[0.2, 0.1], [0.1, 0.2]] {
        let mut limiter = learner();
        for (heard, sent, quota) in [(1.0, sent_at[0], spent_for(30)), (2.0, sent_at[1], roomy)] {
            limiter.report(
                at(heard),
                &Call::unpaced(at(sent), 1),
                &Feedback::accepted().with_quota(quota),
            );
        }
        assert!(first_grant(&mut limiter, at(2.0)) >= at(31.0));
    }
}

#[test]
fn a_call_that_overtakes_others_does_not_give_their_room_away() {
    let mut limiter = Limiter::new(Options::default(), Time::ZERO).unwrap();
    let answer = |limiter: &mut Limiter, now, call: &Call, remaining| {
        let mut quota = spent_for(30);
        (quota.limit, quota.remaining) = (Some(20.0), remaining);
        limiter.report(now, call, &Feedback::accepted().with_quota(quota));
        limiter.end(now, call);
    };
    let first = limiter.try_acquire(Time::ZERO, 1).unwrap();
    answer(&mut limiter, at(0.01), &first, 19.0);
    let (mut sent, mut overtaken) = (1, Vec::new());
    for now in (2..2000).map(|tick| at(f64::from(tick) / 100.0)) {
        let Some(call) = limiter.try_acquire(now, 1) else { continue };
        sent += 1;
        match sent {
            12 => answer(&mut limiter, now, &call, 18.0),
            15 => {
                for (call, remaining) in overtaken.iter().zip((0..18).rev()) {
                    answer(&mut limiter, now, call, f64::from(remaining));
                }
            }
            _ if sent < 12 => overtaken.push(call),
            _ => {}
        }
    }
    assert!((18..=20).contains(&sent), "{sent} calls in a window with room for 20");
}

#[test]
fn a_new_window_is_believed_though_a_padded_reset_is_not_yet_due() {
    let mut limiter = Limiter::new(Options::default(), Time::ZERO).unwrap();
    for (secs, remaining) in [(0.0, 0.0), (10.2, 99.0)] {
        let mut quota = spent_for(12);
        (quota.remaining, quota.is_reset_padded) = (remaining, true);
        let feedback = Feedback::accepted().with_quota(quota);
        limiter.report(at(secs), &Call::unpaced(at(secs), 1), &feedback);
    }
    assert!(limiter.try_acquire(at(10.3), 1).is_some());
}

#[test]
fn it_counts_what_requests_really_cost() {
    let options = Options { initial_units_per_minute: 6000.0, ..options() };
    let mut limiter = Limiter::new(options, Time::ZERO).unwrap();
    for now in (0..30).map(Time::from_secs) {
        let call = limiter.try_acquire(now, 100).unwrap();
        limiter.settle_unnamed(now, 100, 80);
        limiter.report(now, &call, &Feedback::accepted());
        limiter.end(now, &call);
    }
    refuse(&mut limiter, 30.0, &Feedback::throttled(secs(30)));
    assert!((2350.0..2550.0).contains(&limiter.estimate().unwrap()), "{:?}", limiter.estimate());
}

#[test]
fn a_call_that_is_withdrawn_or_never_answered_holds_up_nothing() {
    let mut limiter = measured_learner();
    let probe = limiter.try_acquire(at(60.1), 1).unwrap();
    limiter.end(at(60.1), &probe);
    let large = limiter.try_acquire(at(61.0), 100_000).unwrap();
    limiter.withdraw(at(61.0), &large);
    assert!(limiter.expected_wait(at(61.0), 1) < Duration::from_secs(1));
}

#[test]
fn a_reload_keeps_what_it_knows_or_hands_the_rate_to_another_controller() {
    let mut limiter = measured_learner();
    let (rate, estimate) = (limiter.rate(), limiter.estimate().unwrap());
    limiter.reload(at(37.0), Options { instance_count: 2, ..options() }).unwrap();
    assert_eq!((limiter.rate(), limiter.estimate()), (rate / 2.0, Some(estimate / 2.0)));

    limiter.reload(at(38.0), Options { controller: ControllerKind::Aimd, ..options() }).unwrap();
    assert_eq!((limiter.rate(), limiter.estimate()), (rate, None));
    assert_eq!(limiter.paused_until(at(38.0)), Some(at(60.0)));
    assert_eq!(refuse(&mut limiter, 70.0, &Feedback::throttled(None)).rule, Rule::Cut);

    limiter.reload(at(71.0), options()).unwrap();
    offer(&mut limiter, 71..72, 300);
    assert!((0.7 * rate..1.5 * rate).contains(&limiter.rate()), "{}", limiter.rate());
}

#[test]
fn a_custom_controller_overrides_it_through_reloads() {
    let mut limiter = learner();
    limiter.set_controller(Time::ZERO, Box::new(Aimd { decrease_factor: 0.5, ..Aimd::default() }));
    limiter.reload(Time::ZERO, options()).unwrap();
    limiter.report(Time::ZERO, &Call::unpaced(Time::ZERO, 1), &Feedback::throttled(secs(3600)));
    assert_eq!((limiter.rate(), limiter.paused_until(Time::ZERO)), (1500.0, Some(at(30.0))));
}

#[test]
fn no_answers_can_break_it() {
    let numbers = [f64::NAN, f64::INFINITY, -1.0, 0.0, 1e-300, 0.5, 3.0, 50.0, 100.0, 1e300];
    let spans = [0.0, 1e-9, 0.001, 0.25, 1.0, 7.0, 60.0, 5000.0, 1e19].map(Duration::from_secs_f64);
    let outcomes =
        [Outcome::Throttled, Outcome::Overloaded, Outcome::Unavailable, Outcome::Ignored];
    for seed in 0..300 {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let max_units_per_minute = *[3000.0, 1e6, f64::INFINITY].choose(rng).unwrap();
        let mut limiter =
            Limiter::new(Options { max_units_per_minute, ..options() }, Time::ZERO).unwrap();
        let (mut now, mut limit, trouble) = (Time::ZERO, None, rng.random_range(0.0..0.5));
        for _ in 0..400 {
            let (sent_at, cost) = (now, *[1, 1, 5, 1000, u32::MAX].choose(rng).unwrap());
            let call = limiter.try_acquire(now, cost);
            now = now + *spans[..8].choose(rng).unwrap();
            let span = |rng: &mut ChaCha8Rng| spans.choose(rng).copied().filter(|_| rng.random());
            if rng.random_bool(0.1) {
                limit = numbers.choose(rng).copied().filter(|_| rng.random());
                limiter.settle_unnamed(now, cost, rng.random_range(0..10));
                limiter.set_instance_count(now, rng.random_range(1..1000)).unwrap();
            }
            let mut hint = QuotaHint::new("quota", *numbers.choose(rng).unwrap());
            (hint.limit, hint.window, hint.is_reset_padded) = (limit, span(rng), seed % 4 == 0);
            hint.reset = span(rng).map(*[Reset::FullIn, Reset::MoreRoomIn].choose(rng).unwrap());
            let outcome = outcomes.choose(rng).copied().filter(|_| rng.random_bool(trouble));
            let mut feedback = Feedback::new(outcome.unwrap_or(Outcome::Accepted));
            feedback.retry_after = span(rng);
            if seed % 2 == 0 {
                feedback = feedback.with_quota(hint);
            }
            limiter.report(now, &call.unwrap_or(Call::unpaced(sent_at, cost)), &feedback);
            call.inspect(|call| limiter.end(now, call));
            assert!(!limiter.status(now).to_string().contains("NaN"), "seed {seed}");
            let (min, max) = limiter.rate_bounds().into_inner();
            assert!((min * 0.999..=max * 1.001).contains(&limiter.rate()), "seed {seed}");
            assert!(limiter.tokens(now).is_finite(), "seed {seed}");
            assert!(limiter.estimate().is_none_or(|e| e.is_finite() && e >= 0.0), "seed {seed}");
        }
    }
}
