//! How a request gets its units: at once, from the queue, or not at all.

use std::time::Duration;

use super::LimiterCore;
use crate::queue::Waiting;
use crate::{Ticket, Time};

/// The shortest timer. It batches grants at rates that no real timer could follow.
const TIMER_FLOOR_NANOS: u64 = 1_000_000;

/// What happens to a new request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    /// The units are paid: send now.
    Granted,
    /// It waits, and will come out of [`LimiterCore::poll`] unless it is cancelled.
    Queued(Ticket),
    /// It has paid nothing and will not be sent.
    Refused(Refusal),
}

/// Why a request gets no units. [`LimiterCore::expected_wait`] says when to try again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The queue held `QueueLimit` requests.
    QueueFull,
    /// It was still queued `MaxWait` after it arrived.
    Timeout,
    /// The server asked for a pause that outlasts `MaxWait`. Only the Learner refuses for this.
    Paused,
    /// The limiter was shut down.
    Closed,
}

/// A request that has left the queue.
#[derive(Debug, PartialEq, Eq)]
pub struct Release<W> {
    /// What the driver stored.
    pub waiter: W,
    /// The units it asked for.
    pub cost: u32,
    /// When it joined the queue.
    pub arrived: Time,
    /// `Ok` when the units are paid.
    pub result: Result<(), Refusal>,
}

impl<W> LimiterCore<W> {
    /// Asks for `cost` units. `waiter` is called only if the request has to queue.
    #[inline(always)]
    pub fn acquire(&mut self, now: Time, cost: u32, waiter: impl FnOnce() -> W) -> Admission {
        if self.try_acquire(now, cost) {
            return Admission::Granted;
        }
        if self.closed {
            return Admission::Refused(Refusal::Closed);
        }
        if self.control.learner().is_some() && self.pause_outlasts(now + self.options.max_wait) {
            return Admission::Refused(Refusal::Paused);
        }
        if self.queue.len() >= self.options.queue_limit {
            return Admission::Refused(Refusal::QueueFull);
        }
        let waiting = Waiting { waiter: waiter(), cost, arrived: now };
        let ticket = self.queue.push(waiting, now + self.options.max_wait);
        if self.queue.len() == 1 {
            self.arm_grant_timer(now);
        }
        Admission::Queued(ticket)
    }

    /// Pays `cost` units if that needs no wait. A failure counts as demand, so that a client that
    /// never queues can still climb.
    #[inline(always)]
    pub fn try_acquire(&mut self, now: Time, cost: u32) -> bool {
        if !self.limits(cost) {
            return true;
        }
        self.units_asked += i64::from(cost);
        let granted = self.queue.is_empty() && !self.closed && self.ready_at(cost) <= now;
        if granted {
            self.pay(now, cost);
        } else {
            self.waited = true;
        }
        granted
    }

    /// How long a new request would wait if the rate stayed as it is.
    pub fn expected_wait(&self, now: Time, cost: u32) -> Duration {
        if !self.limits(cost) {
            return Duration::ZERO;
        }
        // A full bucket gains nothing from the time that it stood full.
        let mut bucket = self.bucket.clone();
        bucket.take(now, 0.0);
        bucket.ready_behind(self.queue.units() as f64, cost) - now
    }

    /// Takes a request out of the queue, unpaid. `None` if it has already left.
    pub fn cancel(&mut self, now: Time, ticket: Ticket) -> Option<W> {
        let waiting = self.queue.remove(ticket)?;
        self.arm_grant_timer(now);
        Some(waiting.waiter)
    }

    /// What the driver stored for a request that is still queued.
    pub fn waiter_mut(&mut self, ticket: Ticket) -> Option<&mut W> {
        self.queue.waiter_mut(ticket)
    }

    /// When [`poll`](Self::poll) is next due; [`Time::NEVER`] while nobody waits.
    #[inline(always)]
    pub fn next_deadline(&self) -> Time {
        self.grant_timer.min(self.queue.next_timeout())
    }

    /// The next request to leave the queue. Call it until it gives `None`.
    #[inline(always)]
    pub fn poll(&mut self, now: Time) -> Option<Release<W>> {
        if self.grant_timer <= now {
            if let Some(result) = self.serve_head(now) {
                return self.queue.pop_head().map(|waiting| release(waiting, result));
            }
            if self.has_hopeless_waiter() {
                let waiting = self.queue.pop_first_to_time_out()?;
                return Some(release(waiting, Err(Refusal::Paused)));
            }
            self.grant_timer = Time::NEVER;
            self.arm_grant_timer(now);
        }
        if self.queue.next_timeout() > now {
            return None;
        }
        let waiting = self.queue.pop_first_to_time_out()?;
        self.arm_grant_timer(now);
        Some(release(waiting, Err(Refusal::Timeout)))
    }

    /// Refuses the queued requests at the next poll, and every later one that needs units.
    pub fn close(&mut self, now: Time) {
        self.closed = true;
        self.arm_grant_timer(now);
    }

    /// Whether [`close`](Self::close) was called.
    pub fn is_closed(&self) -> bool {
        self.closed
    }

    /// Whether a request of this cost waits for units and teaches the controller.
    #[inline]
    pub fn limits(&self, cost: u32) -> bool {
        cost > 0 && self.options.enabled
    }

    #[inline]
    pub(super) fn arm_grant_timer(&mut self, now: Time) {
        self.grant_timer = match self.queue.head_cost() {
            None => Time::NEVER,
            Some(_) if self.closed || !self.options.enabled => now,
            Some(_) if self.has_hopeless_waiter() => now,
            // The floor never delays a timer that is already running: a controller that moves
            // the rate every millisecond would otherwise starve the queue.
            Some(cost) => {
                let floor = self.grant_timer.min(now.plus_nanos(TIMER_FLOOR_NANOS));
                self.ready_at(cost).max(floor)
            }
        };
    }

    /// The Learner's pauses can last a day, so it tells waiters at once. .NET lets them time out.
    #[inline(always)]
    fn has_hopeless_waiter(&self) -> bool {
        self.control.learner().is_some() && self.pause_outlasts(self.queue.next_timeout())
    }

    #[inline]
    fn pause_outlasts(&self, timeout: Time) -> bool {
        self.bucket.paused_until(timeout).is_some()
    }

    #[inline(always)]
    fn serve_head(&mut self, now: Time) -> Option<Result<(), Refusal>> {
        let cost = self.queue.head_cost()?;
        if self.closed {
            return Some(Err(Refusal::Closed));
        }
        if self.options.enabled {
            if self.ready_at(cost) > now {
                return None;
            }
            self.pay(now, cost);
        }
        Some(Ok(()))
    }

    #[inline(always)]
    fn ready_at(&self, cost: u32) -> Time {
        self.bucket.ready_at(cost)
    }

    #[inline(always)]
    pub(super) fn pay(&mut self, now: Time, cost: u32) {
        self.bucket.take(now, f64::from(cost));
        self.control.record(now, f64::from(cost));
    }
}

#[inline]
fn release<W>(waiting: Waiting<W>, result: Result<(), Refusal>) -> Release<W> {
    Release { waiter: waiting.waiter, cost: waiting.cost, arrived: waiting.arrived, result }
}
