//! What a controller with limits of its own sees, and can do.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use quotapace_core::{
    Call, Candidate, Context, Controller, ControllerKind, Counts, Decision, Feedback, LimitStatus,
    LimiterCore, Options, Outcome, Pace, Pause, PauseCause, QuotaHint, Rate, Reset, Rule, Source,
    Time,
};

/// Holds nothing back, until a throttle makes it pause and then send single probes.
struct Prober {
    is_probing: bool,
    seen: Sender<String>,
}

impl Prober {
    fn see(&self, event: &str, call: &Call) {
        let Call { id, cost, in_flight, .. } = call;
        self.seen.send(format!("{event} {id}: cost {cost}, {in_flight} in flight")).unwrap();
    }
}

impl Controller for Prober {
    fn on_start(&mut self, limiter: &mut Context) {
        limiter.pace.lift(limiter.now, Rate::per_second(1000.0));
    }

    fn ready_at(&self, call: &Candidate) -> Time {
        if self.is_probing && call.in_flight > 0 { Time::NEVER } else { call.now }
    }

    fn on_hold(&mut self, call: &Candidate) {
        self.seen.send(format!("hold: cost {}", call.cost)).unwrap();
    }

    fn on_grant(&mut self, _: &mut Context, call: &Call) {
        self.see("grant", call);
    }

    fn on_answer(&mut self, limiter: &mut Context, call: &Call, answer: &Feedback) -> Decision {
        self.see("answer", call);
        self.is_probing = answer.outcome != Outcome::Accepted;
        if !self.is_probing {
            return Decision::new(Rule::Hold);
        }
        limiter.explain("one call goes at a time");
        let pause = Pause { asked: Duration::ZERO, applied: Duration::from_secs(1) };
        Decision::new(Rule::Cut).with_pause(pause)
    }

    fn on_withdraw(&mut self, _: &mut Context, call: &Call) {
        self.see("withdraw", call);
    }

    fn on_end(&mut self, _: &mut Context, call: &Call) {
        self.see("end", call);
    }

    fn limits(&self, _: &Pace, call: &Candidate) -> Vec<LimitStatus> {
        let mut probe = LimitStatus::new(Source::Learned, 1.0, Counts::InFlight, None);
        (probe.name, probe.room_at) = (Some("probe".into()), self.ready_at(call));
        self.is_probing.then_some(probe).into_iter().collect()
    }
}

fn prober() -> (LimiterCore<()>, Receiver<String>) {
    let (seen, events) = channel();
    let mut limiter = LimiterCore::new(Options::aimd(), Time::ZERO).unwrap();
    limiter.set_controller(Time::ZERO, Box::new(Prober { is_probing: false, seen }));
    (limiter, events)
}

#[test]
fn a_lifted_pace_forces_no_rate_through_reloads_and_new_counts() {
    let (mut limiter, _events) = prober();
    limiter.reload(Time::ZERO, Options::aimd()).unwrap();
    limiter.set_instance_count(Time::ZERO, 2).unwrap();
    assert!((0..1000).all(|_| limiter.try_acquire(Time::ZERO, 1_000_000).is_some()));
    assert_eq!((limiter.rate(), limiter.status(Time::ZERO).limits), (30_000.0, vec![]));
}

#[test]
fn it_sees_each_call_from_grant_to_end() {
    let (mut limiter, events) = prober();
    let [first, second] = [5, 7].map(|cost| limiter.try_acquire(Time::ZERO, cost).unwrap());
    limiter.report(Time::ZERO, &first, &Feedback::new(Outcome::Ignored));
    limiter.end(Time::ZERO, &first);
    assert_eq!(limiter.try_acquire(Time::ZERO, 9), None);
    limiter.withdraw(Time::ZERO, &second);
    assert_eq!(
        events.try_iter().collect::<Vec<_>>(),
        [
            "grant 1: cost 5, 1 in flight",
            "grant 2: cost 7, 2 in flight",
            "answer 1: cost 5, 1 in flight",
            "end 1: cost 5, 1 in flight",
            "hold: cost 9",
            "withdraw 2: cost 7, 2 in flight",
            "end 2: cost 7, 2 in flight",
        ]
    );
}

#[test]
fn it_pauses_then_probes_singly_and_says_why() {
    let (mut limiter, _events) = prober();
    let call = limiter.try_acquire(Time::ZERO, 1).unwrap();
    let reaction = limiter.report(Time::ZERO, &call, &Feedback::throttled(None));
    limiter.end(Time::ZERO, &call);
    assert_eq!(reaction.why, Some("one call goes at a time"));
    assert_eq!(limiter.status(Time::ZERO).pause.unwrap().cause, PauseCause::Backoff);

    (0..3).for_each(|_| _ = limiter.acquire(Time::ZERO, 1, || ()));
    let now = limiter.next_deadline();
    assert_eq!((now - Time::ZERO).as_millis(), 1000);
    let probe = limiter.poll(now).unwrap().result.unwrap();
    assert_eq!(limiter.poll(now), None);
    assert_eq!(limiter.status(now).binding().unwrap().to_string(), "probe: 1 in flight (learned)");

    let later = Time::from_secs(2);
    limiter.report(later, &probe, &Feedback::accepted());
    assert_eq!(std::iter::from_fn(|| limiter.poll(later)).count(), 2);
}

#[test]
fn a_limiter_says_truly_whether_the_quota_on_a_success_matters() {
    let mut spent = QuotaHint::new("minute", 0.0);
    (spent.limit, spent.reset) = (Some(100.0), Some(Reset::MoreRoomIn(Duration::from_secs(50))));
    let mut told = Feedback::accepted().with_quota(spent);
    told.retry_after = spent.wait();
    for (&controller, reserve) in ControllerKind::ALL.iter().flat_map(|it| [(it, 0.0), (it, 0.2)]) {
        let options = Options { controller, reserve, ..Options::default() };
        let new = || LimiterCore::<()>::new(options, Time::ZERO).unwrap();
        let grants = |answer: &Feedback| {
            let mut limiter = new();
            let send = |tick: u64| {
                let now = Time::from_nanos(tick * 10_000_000);
                let call = limiter.try_acquire(now, 1)?;
                let reaction = limiter.report(now, &call, answer);
                limiter.end(now, &call);
                Some((now, reaction))
            };
            (0..6000).filter_map(send).collect::<Vec<_>>()
        };
        let differs = grants(&told) != grants(&Feedback::accepted());
        assert_eq!(new().heeds_quotas(), differs, "{controller:?} {reserve}");
    }
}
