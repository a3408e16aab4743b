//! The controller that is told nothing. `docs/learner.md` describes what it does.
//!
//! A call goes when the limits that headers have [`stated`] and the [`hidden`] ones that refusals
//! have shown all have room. Both read one record of the [`traffic`]. A refusal goes to the first
//! explanation that fits: a stated limit, a stray, a cap in flight, an outage, a rate.
//!
//! In this folder times are seconds, and rates are this instance's, a second.

mod bounds;
mod crowding;
mod hidden;
mod history;
mod lesson;
mod pauses;
mod stated;
mod traffic;

use std::time::Duration;

use crate::{
    Call, Candidate, Context, Controller, Counts, Decision, Feedback, LimitStatus, Outcome, Pace,
    Policy, QuotaName, Rate, Rule, Time,
};
use bounds::Bounds;
use crowding::Crowding;
use hidden::Hidden;
use lesson::{Taught, taught};
use pauses::Pauses;
use stated::{Blame, Stated};
use traffic::{Answered, Traffic, amounts};

/// What a call counts for, by [`REQUESTS`] and [`UNITS`].
type Amounts = [f64; 2];
const REQUESTS: usize = 0;
const UNITS: usize = 1;

/// The shortest wait that `Retry-After` can name. Such a wait says nothing of the limit.
const TICK: f64 = 1.0;
/// The commonest window, and so the span to go by where none is known.
const MINUTE: f64 = 60.0;
/// A handful of calls: as many as may go before anything is known, and too few to measure by.
const HANDFUL: f64 = 8.0;
/// Two amounts that differ by less than this part are taken for the same.
const SAME: f64 = 0.07;
/// Calls that are sent within this many seconds of each other may reach the API in either order.
const REORDER: f64 = 0.05;
/// A wait of more seconds than this makes tests rare, so a wrong measure would last.
const DEAR_WAIT: f64 = 15.0;
/// A wait of more seconds than this says nothing of a rate.
const LONG_WAIT: f64 = 300.0;

#[derive(Default)]
pub(crate) struct Learner {
    traffic: Traffic,
    hidden: Hidden,
    stated: Stated,
    pauses: Pauses,
    crowding: Crowding,
    /// What the fleet has found, for the share that is about to change.
    fleet_rate: Option<Rate>,
    /// When the rate that it shows is next brought up to date.
    shows_at: f64,
    /// Its share when it last measured a rate, until a larger one has led to a test.
    refused_share: f64,
}

taught!(Learner { traffic, hidden, stated, pauses; fresh: crowding, fleet_rate, shows_at, refused_share });

impl Controller for Learner {
    /// Its pauses can last a day, and all instances hear of them together.
    fn policy(&self) -> Policy {
        Policy { rejects_hopeless_calls: true, staggers_resumes: true }
    }

    fn on_start(&mut self, limiter: &mut Context) {
        self.traffic.bounds = Bounds::of(limiter);
        self.hidden = Hidden::new(&self.traffic.bounds);
        if limiter.pace.rate() != limiter.pace.initial() {
            // Another controller has been at work.
            self.hidden.adopt(limiter.pace.rate().as_per_second(), &self.traffic);
        }
        self.show(limiter);
    }

    #[inline]
    fn ready_at(&self, call: &Candidate) -> Time {
        let by_limits = self
            .hidden
            .ready_at(call, &self.traffic)
            .max(self.stated.ready_at(call, &self.traffic));
        time(by_limits.max(self.crowding.ready_at(call, &self.traffic)))
    }

    fn on_hold(&mut self, call: &Candidate) {
        // The pace is not what holds a call back while too many are in flight.
        if self.crowding.ready_at(call, &self.traffic) == 0.0 && !self.outruns_fitful_headers() {
            self.hidden.hold(call, &self.traffic);
        }
    }

    #[inline]
    fn on_grant(&mut self, limiter: &mut Context, call: &Call) {
        let (now, amounts) = (limiter.now.as_secs_f64(), amounts(call.cost));
        if self.hidden.conclude(now, &self.traffic) {
            self.show(limiter);
        }
        self.traffic.send(now, amounts);
        self.traffic.is_interactive = limiter.expects_interactive_calls();
        if limiter.options.enabled {
            self.hidden.grant(now, call, &self.traffic);
            self.stated.grant(amounts);
        }
    }

    fn on_settle(&mut self, _: &mut Context, call: Option<&Call>, reserved: u32, actual: u32) {
        let change = f64::from(actual.max(1)) - f64::from(reserved);
        self.traffic.settle(call, reserved.into(), change);
        self.hidden.amend([0.0, change], &self.traffic);
    }

    fn on_withdraw(&mut self, _: &mut Context, call: &Call) {
        let refund = amounts(call.cost).map(|amount| -amount);
        self.traffic.history.amend(call.sent_at.as_secs_f64(), refund);
        self.hidden.amend(refund, &self.traffic);
    }

    #[inline]
    fn on_end(&mut self, _: &mut Context, call: &Call) {
        self.traffic.end(amounts(call.cost));
    }

    #[inline]
    fn on_answer(&mut self, limiter: &mut Context, call: &Call, feedback: &Feedback) -> Decision {
        let answer = Answered::new(limiter.now, call, feedback);
        match feedback.outcome {
            Outcome::Accepted => self.on_success(limiter, &answer),
            Outcome::Throttled | Outcome::Overloaded | Outcome::Unavailable => {
                self.on_refusal(limiter, &answer)
            }
            Outcome::Exhausted | Outcome::Ignored => Decision::new(Rule::Hold),
        }
    }

    fn on_resume(&mut self, _: &mut Context) {
        self.hidden.resume();
        (self.stated, self.pauses) = Default::default();
    }

    /// Goes on as if there had always been this many instances. A share that follows demand moves
    /// only the user's bounds: what was measured is what this instance really got.
    fn on_share(&mut self, limiter: &mut Context, share_factor: f64) {
        let old = std::mem::replace(&mut self.traffic.bounds, Bounds::of(limiter));
        let factor = old.instance_count / self.traffic.bounds.instance_count;
        self.traffic.history.rescale(factor);
        let share = self.traffic.bounds.share_of_equal();
        if self.refused_share > 0.0
            && share > self.refused_share * (1.0 + SAME)
            && self.hidden.test_now()
        {
            self.refused_share = 0.0;
        }
        if let Some(rate) = self.fleet_rate.take() {
            self.hidden.adopt(rate.as_per_second() * share_factor / factor, &self.traffic);
        }
        self.hidden.rescale(limiter.now.as_secs_f64(), factor, &self.traffic);
        self.shows_at = 0.0;
    }

    fn on_fleet_rate(&mut self, rate: Rate) {
        self.fleet_rate = Some(rate);
    }

    fn lesson(&self, now: Time) -> Option<Vec<u8>> {
        Some(lesson::write(now.as_secs_f64(), |out| {
            self.traffic.bounds.instances.write(out);
            self.write(out);
        }))
    }

    /// Goes on as the teacher would have, had its share changed to this one.
    fn inherit(&mut self, limiter: &mut Context, lesson: &[u8], age: Duration) {
        let now = limiter.now.as_secs_f64();
        let parts = |from: &mut lesson::Reader| Some((f64::read(from)?, Self::read(from)?));
        let Some((instances, teacher)) = lesson::read(lesson, now - age.as_secs_f64(), parts)
        else {
            return;
        };
        *self = teacher;
        // Its figures are those of one in so many equal instances.
        self.traffic.bounds.instance_count = instances;
        self.on_share(limiter, 1.0);
        self.hidden.forget_savings(now);
        self.show(limiter);
    }

    fn limits(&self, _: &Pace, call: &Candidate) -> Vec<LimitStatus> {
        let hidden = self.hidden.limits(call, &self.traffic);
        let crowding = self.crowding.limit(call, &self.traffic);
        self.stated.limits(call, &self.traffic).chain(hidden).chain(crowding).collect()
    }

    fn counts_of(&self, name: QuotaName) -> Option<Counts> {
        self.stated.counts_of(name)
    }

    fn estimate(&self) -> Option<Rate> {
        let rates = [self.hidden.estimate(&self.traffic), self.stated.rate(&self.traffic)];
        rates.into_iter().flatten().reduce(f64::min).map(Rate::per_second)
    }
}

impl Learner {
    #[inline]
    fn on_success(&mut self, limiter: &mut Context, answer: &Answered) -> Decision {
        self.traffic.accept(answer);
        self.hidden.accept(answer, &self.traffic);
        self.pauses.accept(answer);
        self.crowding.accept(answer);
        self.stated.read(answer, &self.traffic);
        if let Some(wait) = self.stated.long_wait(answer) {
            return Decision::new(Rule::Spent).with_pause(pauses::in_full(wait));
        }
        Decision::new(if answer.now < self.shows_at {
            Rule::Hold
        } else {
            self.tell(limiter, answer)
        })
    }

    #[cold]
    fn on_refusal(&mut self, limiter: &mut Context, answer: &Answered) -> Decision {
        self.traffic.history.amend(answer.sent, answer.amounts().map(|amount| -amount));
        self.traffic.is_interactive = limiter.expects_interactive_calls();
        let (rule, secs) = match self.stated.read(answer, &self.traffic) {
            Blame::Stated => (Rule::Spent, answer.told()),
            Blame::OtherCalls => {
                limiter.explain("a quota that counts only a few calls is spent, so the rest go on");
                (Rule::Excused, 0.0)
            }
            Blame::Hidden => {
                let finding = self.hidden.refuse(answer, &self.traffic);
                if let Some(why) = finding.why {
                    limiter.explain(why);
                }
                (finding.rule, finding.pause)
            }
        };
        if rule == Rule::Measured {
            self.refused_share = self.traffic.bounds.share_of_equal();
        }
        if matches!(rule, Rule::Measured | Rule::Excused) {
            self.show(limiter);
        }
        let decision = Decision::new(rule);
        let pause = self.pauses.after(answer, secs);
        pause.map_or(decision, |pause| decision.with_pause(pause))
    }

    /// Shows a rate that has moved, and names the rule that moved it.
    #[cold]
    fn tell(&mut self, limiter: &mut Context, answer: &Answered) -> Rule {
        self.shows_at = answer.now + TICK;
        let has_begun_test = self.hidden.take_news_of_test();
        let (shown, rate) = (limiter.pace.rate(), self.rate());
        let is_at_max = rate.as_per_second() >= self.traffic.bounds.max;
        if !has_begun_test && (rate == shown || !is_at_max && (rate / shown - 1.0).abs() < SAME) {
            return Rule::Hold;
        }
        self.show(limiter);
        if has_begun_test {
            Rule::Probed
        } else if rate < Rate::per_second(self.hidden.rate(&self.traffic)) {
            Rule::Steered
        } else if rate < shown {
            limiter.explain("calls cost less, so as many calls come to fewer units");
            Rule::Steered
        } else if is_at_max {
            Rule::ReachedMax
        } else {
            Rule::Increase
        }
    }

    /// Headers that come and go keep a test from being refused. It must not climb meanwhile, or it
    /// would flood the API once they go.
    fn outruns_fitful_headers(&self) -> bool {
        let stated = self.stated.has_been_silent().then(|| self.stated.rate(&self.traffic));
        stated.flatten().is_some_and(|stated| {
            self.hidden.estimate(&self.traffic).is_some()
                && self.hidden.rate(&self.traffic) > stated * (1.0 + SAME)
        })
    }

    /// The tightest of its limits, in what the user's rates count.
    fn rate(&self) -> Rate {
        let (hidden, stated) = (self.hidden.rate(&self.traffic), self.stated.rate(&self.traffic));
        Rate::per_second(hidden.min(stated.unwrap_or(hidden)).max(self.traffic.bounds.min))
    }

    /// It holds calls itself. The limiter's own pace only shows a rate to gauges and the fleet.
    fn show(&self, limiter: &mut Context) {
        limiter.pace.lift(limiter.now, self.rate());
    }
}

fn counts(unit: usize) -> Counts {
    if unit == UNITS { Counts::Units } else { Counts::Requests }
}

/// The cast saturates, so infinity is never.
#[inline]
fn time(secs: f64) -> Time {
    Time::from_nanos((secs * 1e9) as u64)
}

#[cfg(test)]
mod tests {
    use super::Learner;
    use crate::LimiterCore;

    #[test]
    fn an_idle_limiter_takes_under_two_kilobytes() {
        let bytes = size_of::<LimiterCore<()>>() + size_of::<Learner>();
        assert!(bytes < 2000, "{bytes}");
    }
}
