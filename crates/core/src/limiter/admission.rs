//! What becomes of a new call: a grant, a place in the queue, or a rejection.

use std::sync::Arc;
use std::time::Duration;

use super::{Door, LimiterCore};
use crate::queue::{Load, Waiting};
use crate::{Ask, Call, Counts, Priority, Reason, Rejected, Ticket, Time};

/// What happens to a new call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    /// Every limit is paid: send now.
    Granted(Call),
    /// It waits, and will come out of [`LimiterCore::poll`] unless it is cancelled.
    Queued(Ticket),
    /// It has paid nothing and will not be sent.
    Rejected(Reason),
}

impl<W> LimiterCore<W> {
    /// Asks for a call. `waiter` is called only if it has to queue.
    #[inline(always)]
    pub fn acquire(
        &mut self,
        now: Time,
        ask: impl Into<Ask>,
        waiter: impl FnOnce() -> W,
    ) -> Admission {
        let ask = ask.into();
        if let Some(call) = self.try_acquire(now, ask) {
            return Admission::Granted(call);
        }
        if let Some(reason) = self.lasting_reason(ask.cost) {
            return Admission::Rejected(reason);
        }
        let timeout = now + self.patience.max_wait;
        if self.is_hopeless(timeout) {
            return Admission::Rejected(Reason::Paused);
        }
        // A batch must not keep out the calls that go before it, nor they the batch.
        let queue_limit = self.patience.queue_limit;
        if self.queue.len() >= queue_limit && self.queue.peers_ahead_of(ask) >= queue_limit {
            return Admission::Rejected(Reason::QueueFull { queue_limit });
        }
        let ticket = self.queue.push(Waiting { waiter: waiter(), ask, arrived: now }, timeout);
        if self.queue.len() == 1 || ask != ask.cost.into() {
            self.arm_grant_timer(now);
        }
        Admission::Queued(ticket)
    }

    /// As [`acquire`](Self::acquire), but rejects a call that would wait for longer than `most`
    /// under the current limits. The driver cancels one that is still queued after that time.
    #[inline(always)]
    pub fn acquire_within(
        &mut self,
        now: Time,
        ask: Ask,
        most: Option<Duration>,
        waiter: impl FnOnce() -> W,
    ) -> Admission {
        match most.filter(|most| self.expected_wait(now, ask) > *most) {
            None => self.acquire(now, ask, waiter),
            Some(most) => self.try_acquire(now, ask).map_or_else(
                || Admission::Rejected(self.reason_to_miss(now + most, ask.cost)),
                Admission::Granted,
            ),
        }
    }

    /// Grants a call if that needs no wait. A failure counts as demand, so that a client that never
    /// queues can still climb.
    #[inline(always)]
    pub fn try_acquire(&mut self, now: Time, ask: impl Into<Ask>) -> Option<Call> {
        let ask @ Ask { cost, .. } = ask.into();
        if !self.holds(cost) {
            return Some(self.grant(now, cost));
        }
        self.asked += i64::from(self.pace.price(cost));
        if ask.priority == Priority::Interactive {
            self.expect_interactive_calls(now);
        }
        if self.queue.lets_pass(ask) && self.door == Door::Open && self.has_room(now, ask) {
            let call = self.grant(now, cost);
            if !self.queue.is_empty() {
                self.follow_pass(now, ask.priority);
            }
            return Some(call);
        }
        self.note_wait(now, cost);
        if !self.is_pace_alone && self.queue.is_empty() {
            self.tell_of_hold(now, cost);
        }
        None
    }

    /// Why a call of `cost` that cannot go now is rejected, if it will wait only until `deadline`.
    pub fn reason_to_miss(&self, deadline: Time, cost: u32) -> Reason {
        let passing = self.paused_until(deadline).map_or(Reason::NotInTime, |_| Reason::Paused);
        self.lasting_reason(cost).unwrap_or(passing)
    }

    /// What the caller of the limiter `name` is told when `ask` is rejected for `reason`.
    pub fn rejection(&self, now: Time, name: &Arc<str>, ask: Ask, reason: Reason) -> Rejected {
        let retry_after = match (reason, self.paused_until(now)) {
            (
                Reason::Closed
                | Reason::TooLarge { .. }
                | Reason::Outage
                | Reason::TooManyKeys { .. },
                _,
            ) => None,
            (Reason::Paused, Some(end)) => Some(end - now),
            _ => Some(self.expected_wait(now, ask)),
        };
        Rejected::new(Arc::clone(name), reason, ask.cost, retry_after)
    }

    /// How long a new call would wait behind those that go before it, if the limits stayed as they
    /// are. Nobody knows when calls in flight will end, so a cap on them adds nothing.
    pub fn expected_wait(&self, now: Time, ask: impl Into<Ask>) -> Duration {
        let ask @ Ask { cost, .. } = ask.into();
        if !self.holds(cost) {
            return Duration::ZERO;
        }
        let ahead = self.queue.ahead_of(ask);
        // A full bucket gains nothing from the time that it stood full.
        let mut bucket = self.pace.bucket.clone();
        bucket.take(now, 0.0);
        let paced = bucket.ready_behind(self.price_of(ahead), self.pace.price(cost));
        let set = self.set_limits.soonest(now, cost, ahead, self.kept_from(ask));
        let own = self.controller.ready_at(&self.candidate(now, cost));
        let mut own = if own < Time::NEVER { own } else { now }.max(self.reserve_until(now, ask));
        if self.pace.is_lifted() {
            let secs = self.price_of(ahead) / self.pace.rate().as_per_second();
            own = own.max(paced).plus_nanos((secs * 1e9) as u64);
        }
        paced.max(set).max(own) - now
    }

    /// What the waiting calls will take from the pace.
    pub(crate) fn queued_price(&self) -> f64 {
        self.price_of(self.queue.ahead_of(0.into()))
    }

    fn price_of(&self, load: Load) -> f64 {
        match self.pace.counts() {
            Counts::Units => load.units as f64,
            _ => load.calls.into(),
        }
    }

    /// Why no wait would help a call of `cost`.
    #[inline(always)]
    pub(super) fn lasting_reason(&self, cost: u32) -> Option<Reason> {
        if self.door != Door::Open {
            return Some(if self.is_closed() { Reason::Closed } else { Reason::Outage });
        }
        if self.set_limits.parts.is_empty() || !self.options.enabled {
            return None;
        }
        self.set_limits.too_small_for(cost).map(|part| Reason::TooLarge { limit: part.limit })
    }

    #[inline(always)]
    pub(super) fn is_hopeless(&self, timeout: Time) -> bool {
        self.policy.rejects_hopeless_calls && self.paused_until(timeout).is_some()
    }
}
