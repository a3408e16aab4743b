//! How waiting calls leave the queue, and when it is next looked at.

use super::{Door, LimiterCore};
use crate::queue::Waiting;
use crate::{Ask, Call, Reason, Ticket, Time};

/// The shortest timer. It batches grants at rates that no real timer could follow.
const TIMER_FLOOR_NANOS: u64 = 1_000_000;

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

    #[inline(always)]
    fn has_hopeless_waiter(&self) -> bool {
        self.policy.rejects_hopeless_calls && self.is_hopeless(self.queue.next_timeout())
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
}

#[inline]
fn release<W>(waiting: Waiting<W>, result: Result<Call, Reason>) -> Release<W> {
    Release { waiter: waiting.waiter, ask: waiting.ask, arrived: waiting.arrived, result }
}
