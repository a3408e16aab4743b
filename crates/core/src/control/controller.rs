use std::time::Duration;

use super::context::{Context, Policy};
use super::steps::{Answered, Situation};
use crate::{
    Call, Candidate, Counts, Decision, Feedback, LimitStatus, Pace, QuotaName, Rate, Source, Time,
};

/// Decides how fast calls go, within the set limits. Every method has a default.
///
/// The shortest controller gives [`cut`](Self::cut) and [`increase`](Self::increase), as AIMD and
/// CUBIC do, and the limiter decides when to ask them. One that takes over
/// [`on_answer`](Self::on_answer) steers the [`Pace`] as it likes. One with limits of its own holds
/// calls in [`ready_at`](Self::ready_at), and may [lift](Pace::lift) the pace altogether.
///
/// It hears nothing of calls that cost nothing. While the limiter is turned off it hears of grants
/// and ends, but is asked nothing and told no answers.
///
/// ```
/// use quotapace_core::{Call, Candidate, Context, Controller, Decision, Feedback, Rule, Time};
///
/// /// Allows one call fewer in flight than were there when one was turned away.
/// struct Cap(u32);
///
/// impl Controller for Cap {
///     fn on_start(&mut self, limiter: &mut Context) {
///         limiter.pace.lift(limiter.now, limiter.pace.rate());
///     }
///
///     fn ready_at(&self, call: &Candidate) -> Time {
///         if call.in_flight < self.0 { call.now } else { Time::NEVER }
///     }
///
///     fn on_answer(&mut self, limiter: &mut Context, call: &Call, answer: &Feedback) -> Decision {
///         if !answer.outcome.is_throttle() {
///             return Decision::new(Rule::Hold);
///         }
///         self.0 = self.0.min(call.in_flight - 1).max(1);
///         limiter.explain("the API turned a call away, so fewer go at once");
///         Decision::new(Rule::Cut)
///     }
/// }
/// ```
pub trait Controller: Send {
    /// The rate after a throttle. The limiter never lets a cut raise it, and a NaN keeps it.
    fn cut(&self, situation: &Situation) -> f64 {
        situation.rate
    }

    /// The rate after a success, or `None` for no decision yet. Any number, even the current rate,
    /// restarts [`Situation::since_increase`] and clears [`Situation::waited`].
    fn increase(&self, _situation: &Situation) -> Option<f64> {
        None
    }

    /// Learns from the answer to `call`, whatever its outcome.
    ///
    /// By default it follows the .NET library: it asks [`cut`](Self::cut) once for each volley of
    /// throttles and [`increase`](Self::increase) after successes, and pauses for a `Retry-After`.
    #[inline]
    fn on_answer(&mut self, limiter: &mut Context, call: &Call, answer: &Feedback) -> Decision {
        let answered = Answered { now: limiter.now, options: limiter.options, call, answer };
        limiter.steps.decide(limiter.pace, &answered, |s| self.cut(s), |s| self.increase(s))
    }

    /// How the limiter treats pauses. It is asked once, at the start.
    fn policy(&self) -> Policy {
        Policy::default()
    }

    /// It takes charge. Calls that it never saw granted may be in flight.
    fn on_start(&mut self, _limiter: &mut Context) {}

    /// When its own limits have room for `call`: any time up to `call.now` lets it go. The limiter
    /// asks again at that time and after each event, so [`Time::NEVER`] waits for an answer or an end.
    fn ready_at(&self, _call: &Candidate) -> Time {
        Time::ZERO
    }

    /// The call that is next in turn has had to wait, for whatever cause. This may repeat.
    fn on_hold(&mut self, _call: &Candidate) {}

    /// `call` has been granted.
    fn on_grant(&mut self, _limiter: &mut Context, _call: &Call) {}

    /// A call that was granted `reserved` units really cost `actual`. The caller may not say which.
    fn on_settle(&mut self, _: &mut Context, _call: Option<&Call>, _reserved: u32, _actual: u32) {}

    /// `call` was never sent, and its cost is given back. Its end follows.
    fn on_withdraw(&mut self, _limiter: &mut Context, _call: &Call) {}

    /// `call` is no longer in flight. If it had no answer, it failed or was cancelled.
    fn on_end(&mut self, _limiter: &mut Context, _call: &Call) {}

    /// The user has ended or shortened any pause. It should no longer hold calls for a wait that
    /// the API named, or for a quota that the API called spent.
    fn on_resume(&mut self, _limiter: &mut Context) {}

    /// This instance's share of the budget is now `factor` times what it was, or the options were
    /// reloaded. The limiter rescales the pace afterwards.
    fn on_share(&mut self, _limiter: &mut Context, _factor: f64) {}

    /// The fleet has learned that this instance can go at `rate`.
    fn on_fleet_rate(&mut self, _rate: Rate) {}

    /// What it knows beyond its rate, for the members that join its fleet later.
    fn lesson(&self, _now: Time) -> Option<Vec<u8>> {
        None
    }

    /// Goes on from another member's [`lesson`](Self::lesson), which is `age` old. That member may
    /// have had another share, controller or release.
    fn inherit(&mut self, _limiter: &mut Context, _lesson: &[u8], _age: Duration) {}

    /// The limits that it holds calls by, for a [`Status`](crate::Status).
    fn limits(&self, pace: &Pace, call: &Candidate) -> Vec<LimitStatus> {
        pace.status(Source::Learned, call).into_iter().collect()
    }

    /// What it has found the quota `name` to count, where the headers do not say.
    fn counts_of(&self, _name: QuotaName) -> Option<Counts> {
        None
    }

    /// Its estimate of this instance's part of the quota.
    fn estimate(&self) -> Option<Rate> {
        None
    }
}
