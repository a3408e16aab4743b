//! How a call is granted: at once, from the queue, or not at all.

use std::sync::Arc;
use std::time::Duration;

use super::{Door, LimiterCore};
use crate::queue::{Load, Waiting};
use crate::{Ask, Call, Counts, Priority, Reason, Rejected, Ticket, Time};

/// The shortest timer. It batches grants at rates that no real timer could follow.
const TIMER_FLOOR_NANOS: u64 = 1_000_000;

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

/// A call that has left the queue.
#[derive(Debug, PartialEq, Eq)]
pub struct Release<W> {
    /// What the driver stored.
    pub waiter: W,
    /// What it asked for.
    pub ask: Ask,
    /// When it joined the queue.
    pub arrived: Time,
    /// `Ok` when every limit is paid.
    pub result: Result<Call, Reason>,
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

    /// Takes a call out of the queue, unpaid. `None` if it has already left.
    pub fn cancel(&mut self, now: Time, ticket: Ticket) -> Option<W> {
        let waiting = self.queue.remove(ticket)?;
        self.arm_grant_timer(now);
        Some(waiting.waiter)
    }

    /// When [`poll`](Self::poll) is next due; [`Time::NEVER`] while nobody waits.
    #[inline(always)]
    pub fn next_deadline(&self) -> Time {
        self.grant_timer.min(self.queue.next_timeout())
    }

    /// The next call to leave the queue. Call it until it gives `None`.
    #[inline(always)]
    pub fn poll(&mut self, now: Time) -> Option<Release<W>> {
        if self.grant_timer <= now {
            if let Some(release) = self.serve_head(now) {
                return Some(release);
            }
            if self.has_hopeless_waiter() {
                let waiting = self.queue.pop_first_to_time_out()?;
                return Some(release(waiting, Err(Reason::Paused)));
            }
            self.grant_timer = Time::NEVER;
            self.arm_grant_timer(now);
        }
        if self.queue.next_timeout() > now {
            return None;
        }
        let waiting = self.queue.pop_first_to_time_out()?;
        self.arm_grant_timer(now);
        Some(release(waiting, Err(Reason::Timeout { max_wait: self.patience.max_wait })))
    }

    /// Rejects the queued calls at the next poll, and every later one that a limit counts.
    pub fn close(&mut self, now: Time) {
        self.door = Door::Closed;
        self.arm_grant_timer(now);
    }

    /// Whether [`close`](Self::close) was called.
    pub fn is_closed(&self) -> bool {
        self.door == Door::Closed
    }

    /// Whether any limit counts a call of this cost, so that it waits its turn.
    #[inline]
    pub fn holds(&self, cost: u32) -> bool {
        self.options.enabled && (cost > 0 || self.set_limits.count_calls())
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

    /// Follows an event that may have made room. A head that time alone could not free goes at once.
    #[inline(always)]
    pub(super) fn look_again(&mut self, now: Time) {
        if self.is_gated || self.pace.is_changed {
            if self.grant_timer == Time::NEVER {
                self.grant_timer = now;
            }
            self.arm_grant_timer(now);
        }
    }

    #[inline]
    pub(super) fn arm_grant_timer(&mut self, now: Time) {
        (self.is_gated, self.pace.is_changed) = (false, false);
        self.grant_timer = match self.queue.head() {
            None => {
                if self.door == Door::Emptying {
                    self.door = Door::Open;
                }
                Time::NEVER
            }
            Some(_)
                if self.door != Door::Open
                    || !self.options.enabled
                    || self.has_hopeless_waiter() =>
            {
                now
            }
            // The floor never delays a timer that is already running: a controller that moves
            // the rate every millisecond would otherwise starve the queue.
            Some(head) => {
                let floor = self.grant_timer.min(now.plus_nanos(TIMER_FLOOR_NANOS));
                if self.is_pace_alone {
                    self.paced_at(head.cost).max(floor)
                } else {
                    self.hold_head(now, head, floor)
                }
            }
        };
    }

    /// When to look at `head`, which is at `floor` or later if it has to wait.
    #[inline(never)]
    fn hold_head(&mut self, now: Time, head: Ask, floor: Time) -> Time {
        if self.set_limits.too_small_for(head.cost).is_some() {
            return now;
        }
        // A call that the reserve holds must not hold those for which the reserve is kept.
        if self.queue.owes_turn() && self.is_held_by_reserve(now, head) {
            self.queue.forfeit_turn();
            return self.hold_head(now, self.queue.head().unwrap_or(head), floor);
        }
        let (paced, gated) = (self.paced_at(head.cost).max(floor), self.gated_until(now, head));
        self.is_gated = gated > paced;
        self.note_wait(now, head.cost);
        self.tell_of_hold(now, head.cost);
        paced.max(gated)
    }

    /// A wait for a set limit or the reserve is no reason for the pace to grow.
    #[inline(always)]
    pub(super) fn note_wait(&mut self, now: Time, cost: u32) {
        if !self.pace.waited {
            let is_only_limit = self.set_limits.parts.is_empty() && self.reserve.is_none();
            self.pace.waited = is_only_limit || self.paced_at(cost) > now;
        }
    }

    fn tell_of_hold(&mut self, now: Time, cost: u32) {
        if cost > 0 {
            let call = self.candidate(now, cost);
            self.controller.on_hold(&call);
        }
    }

    /// Why no wait would help a call of `cost`.
    #[inline(always)]
    fn lasting_reason(&self, cost: u32) -> Option<Reason> {
        if self.door != Door::Open {
            return Some(if self.is_closed() { Reason::Closed } else { Reason::Outage });
        }
        if self.set_limits.parts.is_empty() || !self.options.enabled {
            return None;
        }
        self.set_limits.too_small_for(cost).map(|part| Reason::TooLarge { limit: part.limit })
    }

    #[inline(always)]
    fn has_hopeless_waiter(&self) -> bool {
        self.policy.rejects_hopeless_calls && self.is_hopeless(self.queue.next_timeout())
    }

    #[inline(always)]
    fn is_hopeless(&self, timeout: Time) -> bool {
        self.policy.rejects_hopeless_calls && self.paused_until(timeout).is_some()
    }

    #[inline(always)]
    fn serve_head(&mut self, now: Time) -> Option<Release<W>> {
        let head = self.queue.head()?;
        if let Some(reason) = self.lasting_reason(head.cost) {
            return Some(release(self.queue.pop_head()?, Err(reason)));
        }
        if self.options.enabled && !self.has_room(now, head) {
            return None;
        }
        let waiting = self.queue.pop_head()?;
        self.queue.count_grant(head.priority);
        let call = self.grant(now, head.cost);
        if self.is_pace_alone && self.options.enabled {
            self.time_next_head(now);
        }
        Some(release(waiting, Ok(call)))
    }

    /// Spares the next poll a look at a head that the pace is sure to hold.
    #[inline(always)]
    fn time_next_head(&mut self, now: Time) {
        let paced = self.queue.head_cost().map_or(Time::NEVER, |cost| self.paced_at(cost));
        if paced > now {
            self.grant_timer = paced.max(now.plus_nanos(TIMER_FLOOR_NANOS));
        }
    }

    #[inline(always)]
    fn has_room(&self, now: Time, ask: Ask) -> bool {
        self.paced_at(ask.cost) <= now && (self.is_pace_alone || self.gated_until(now, ask) <= now)
    }

    #[inline(always)]
    pub(super) fn paced_at(&self, cost: u32) -> Time {
        if cost == 0 { Time::ZERO } else { self.pace.ready_at(cost) }
    }

    /// When the set limits, the reserve and the controller's own limits all have room.
    #[inline]
    pub(super) fn gated_until(&self, now: Time, ask: Ask) -> Time {
        let call = self.candidate(now, ask.cost);
        let own = if ask.cost == 0 { Time::ZERO } else { self.controller.ready_at(&call) };
        if self.set_limits.parts.is_empty() && self.reserve.is_none() {
            own
        } else {
            own.max(self.set_until(now, ask)).max(self.spaced_until(ask))
        }
    }

    #[inline(always)]
    fn grant(&mut self, now: Time, cost: u32) -> Call {
        self.granted += 1;
        self.in_flight = self.in_flight.saturating_add(1);
        let call = Call { id: self.granted, sent_at: now, cost, in_flight: self.in_flight };
        if self.options.enabled {
            self.pace.bucket.take(now, self.pace.price(cost).into());
            self.paid += i64::from(self.pace.price(cost));
        }
        if !self.is_pace_alone {
            self.record_grant(&call);
        }
        call
    }

    #[inline]
    fn record_grant(&mut self, call: &Call) {
        self.set_limits.pay(call.sent_at, call.cost);
        if let Some(reserve) = &mut self.reserve {
            reserve.on_grant(call);
            reserve.spacing.pay(call.sent_at, &self.set_limits.parts, 0, call.cost);
        }
        if call.cost > 0 {
            self.tell(call.sent_at, |controller, limiter| controller.on_grant(limiter, call));
        }
    }
}

#[inline]
fn release<W>(waiting: Waiting<W>, result: Result<Call, Reason>) -> Release<W> {
    Release { waiter: waiting.waiter, ask: waiting.ask, arrived: waiting.arrived, result }
}
