//! What becomes of a call after its grant: its answer, its true cost and its end.

use super::{Door, LimiterCore};
use crate::{Call, Decision, Feedback, Outcome, PauseCause, Reaction, Rule, Time};

impl<W> LimiterCore<W> {
    /// Learns from the answer to `call`, which stays in flight until its [`end`](Self::end).
    #[inline(always)]
    pub fn report(&mut self, now: Time, call: &Call, feedback: &Feedback) -> Reaction {
        let rate_before = self.rate();
        let teaches = call.cost > 0 && self.options.enabled;
        let Decision { rule, pause } = if teaches {
            self.learn(now, call, feedback, rate_before)
        } else {
            Decision::new(Rule::Hold)
        };
        let why = self.untold.take().or(rule.why());
        self.last_change = why.or(self.last_change);
        Reaction { rule, rate_before, rate_after: self.rate(), pause, why }
    }

    /// Gives the place of `call` back, whether it was answered, failed or was cancelled.
    #[inline(always)]
    pub fn end(&mut self, now: Time, call: &Call) {
        self.in_flight = self.in_flight.saturating_sub(1);
        if !self.is_pace_alone {
            self.follow_end(now, call);
        }
    }

    /// Ends a call that was never sent, and gives back all that it paid.
    pub fn withdraw(&mut self, now: Time, call: &Call) {
        self.set_limits.amend(now, Some(call.sent_at), -1, -i64::from(call.cost));
        self.charge_pace(now, call.cost, 0);
        if call.cost > 0 {
            self.tell(now, |controller, limiter| controller.on_withdraw(limiter, call));
        }
        self.end(now, call);
        self.arm_grant_timer(now);
    }

    /// Corrects the cost of `call` to `actual`. One that had a cost keeps at least one unit under
    /// the set limits, and still has an answer to learn from.
    pub fn settle(&mut self, now: Time, call: &mut Call, actual: u32) {
        let reserved = call.cost;
        call.cost = actual.max(reserved.min(1));
        self.set_limits.amend(
            now,
            Some(call.sent_at),
            0,
            i64::from(call.cost) - i64::from(reserved),
        );
        self.charge_pace(now, reserved, actual);
        self.tell(now, |controller, limiter| match (reserved, actual) {
            (0, 0) => {}
            // It has heard nothing of this call so far.
            (0, _) => controller.on_grant(limiter, call),
            _ => controller.on_settle(limiter, Some(call), reserved, actual),
        });
        self.arm_grant_timer(now);
    }

    /// Corrects some call that was granted `reserved` units and really cost `actual`. The set
    /// limits give nothing back for it, since it may have left their windows.
    pub fn settle_unnamed(&mut self, now: Time, reserved: u32, actual: u32) {
        self.set_limits.amend(now, None, 0, i64::from(actual) - i64::from(reserved));
        self.charge_pace(now, reserved, actual);
        self.tell(now, |controller, limiter| controller.on_settle(limiter, None, reserved, actual));
        self.arm_grant_timer(now);
    }

    #[inline(always)]
    fn learn(&mut self, now: Time, call: &Call, feedback: &Feedback, rate_before: f64) -> Decision {
        self.steps.measure(now, self.pace.price(call.cost));
        let mut decision =
            self.tell(now, |controller, limiter| controller.on_answer(limiter, call, feedback));
        if feedback.outcome == Outcome::Accepted && decision.pause.is_none() {
            self.outage.end();
        } else {
            self.note_bounds(now, rate_before, feedback, decision.pause);
            decision = self.follow_setback(now, call, feedback, decision);
        }
        if let Some(reserve) = &mut self.reserve {
            reserve
                .spacing
                .read(feedback, self.pace.instances(), |name| self.controller.counts_of(name));
            reserve.on_answer(now, call, self.granted.saturating_sub(call.id), feedback);
        }
        if !self.pace.waited
            && let Some(cost) = self.queue.head_cost()
        {
            self.note_wait(now, cost);
        }
        self.look_again(now);
        decision
    }

    /// Begins the pause that `decision` calls for, and gives up on an API that accepts nothing.
    #[cold]
    fn follow_setback(
        &mut self,
        now: Time,
        call: &Call,
        answer: &Feedback,
        mut decision: Decision,
    ) -> Decision {
        let longest = self.patience.max_pause;
        decision.pause = decision.pause.filter(|_| !longest.is_zero());
        if let Some(pause) = &mut decision.pause {
            pause.applied = pause.applied.min(longest);
            let cause = match decision.rule {
                Rule::Spent => PauseCause::Spent,
                _ if pause.asked.is_zero() => PauseCause::Backoff,
                _ => PauseCause::Asked,
            };
            self.pause_until(now, now + pause.applied, cause);
            self.asked_until = self.asked_until.max(now + pause.asked.min(pause.applied));
        }
        let resumes = self.paused_until(now).unwrap_or(now);
        if self.patience.minds_outages
            && self.outage.is_too_long(now, resumes, call, answer)
            && self.door == Door::Open
        {
            self.door = Door::Emptying;
            self.arm_grant_timer(now);
        }
        decision
    }

    #[inline(always)]
    fn follow_end(&mut self, now: Time, call: &Call) {
        if call.cost > 0 {
            self.tell(now, |controller, limiter| controller.on_end(limiter, call));
        }
        self.look_again(now);
    }

    fn charge_pace(&mut self, now: Time, reserved: u32, actual: u32) {
        if let Some(reserve) = &mut self.reserve {
            reserve.spacing.pay(now, &self.set_limits.parts, reserved, actual);
        }
        if self.options.enabled {
            let extra = i64::from(self.pace.price(actual)) - i64::from(self.pace.price(reserved));
            self.asked += extra;
            self.paid += extra;
            self.pace.bucket.take(now, extra as f64);
        }
    }
}
