//! The three ways to ask for a permit.

use std::time::Duration;

use quotapace_core::{Admission, Ticket, Time};
use tokio::sync::oneshot;

use crate::shared::{Shared, State, Verdict, Waiter};
use crate::timer::Timer;
use crate::{Cost, Limiter, Permit, Reason, Rejected};

impl Limiter {
    /// Waits for `cost` units. Requests are served in the order in which they are first polled.
    ///
    /// Dropping the future frees its place in the queue at once, and costs nothing.
    ///
    /// # Errors
    ///
    /// When the queue is full, `MaxWait` passes, the server has asked for a pause that outlasts
    /// `MaxWait`, or the limiter is closed.
    ///
    /// # Panics
    ///
    /// If it has to wait outside a tokio runtime with timers.
    #[inline]
    pub async fn acquire(&self, cost: impl Into<Cost>) -> Result<Permit<'_>, Rejected> {
        let cost = cost.into();
        match self.take_leased(cost) {
            Some(permit) => Ok(permit),
            None => self.acquire_in_turn(cost, None).await,
        }
    }

    /// As [`acquire`](Self::acquire), but waits for `max_wait` at most, and fails at once when the
    /// wait at the current rate would be longer.
    pub async fn acquire_within(
        &self,
        cost: impl Into<Cost>,
        max_wait: Duration,
    ) -> Result<Permit<'_>, Rejected> {
        let cost = cost.into();
        match self.take_leased(cost) {
            Some(permit) => Ok(permit),
            None => self.acquire_in_turn(cost, Some(max_wait)).await,
        }
    }

    /// Takes `cost` units if that needs no wait. It never passes a request that is waiting, and
    /// needs no runtime.
    #[inline]
    pub fn try_acquire(&self, cost: impl Into<Cost>) -> Result<Permit<'_>, Rejected> {
        let cost = cost.into();
        match self.take_leased(cost) {
            Some(permit) => Ok(permit),
            None => self.try_acquire_locked(cost),
        }
    }

    #[inline]
    fn take_leased(&self, cost: Cost) -> Option<Permit<'_>> {
        // A lease counts its grants together, so it cannot tell categories apart.
        if cost.category.is_some() {
            return None;
        }
        self.shared.purse.take(cost.units).map(|sent_at| Permit::new(self, cost, sent_at))
    }

    fn try_acquire_locked(&self, cost: Cost) -> Result<Permit<'_>, Rejected> {
        self.conclude(cost, self.shared.update(|state, now| self.take_now(state, now, cost)))
    }

    async fn acquire_in_turn(
        &self,
        cost: Cost,
        max_wait: Option<Duration>,
    ) -> Result<Permit<'_>, Rejected> {
        let verdict = match self.shared.update(|state, now| self.enter(state, now, cost, max_wait))
        {
            Ok(Entry::Granted(grant)) => Ok(grant),
            // Boxed, so that the futures of requests that never wait stay small.
            Ok(Entry::Queued(place)) => Box::pin(self.wait(place, cost, max_wait)).await,
            Err(rejected) => Err(rejected),
        };
        self.conclude(cost, verdict)
    }

    fn enter(
        &self,
        state: &mut State,
        now: Time,
        cost: Cost,
        max_wait: Option<Duration>,
    ) -> Result<Entry<'_>, Rejected> {
        if max_wait.is_some_and(|most| state.core.expected_wait(now, cost.units) > most) {
            return self.take_now(state, now, cost).map(Entry::Granted);
        }
        let mut receiver = None;
        let waiter = || {
            let (sender, verdict) = oneshot::channel();
            receiver = Some(verdict);
            Waiter(sender)
        };
        match state.core.acquire(now, cost.units, waiter) {
            Admission::Granted => Ok(Entry::Granted(self.grant_now(state, now, cost))),
            Admission::Queued(ticket) => {
                state.timer.get_or_insert_with(Timer::new).run_on_current_runtime(&self.shared);
                Ok(Entry::Queued(Place {
                    shared: &self.shared,
                    ticket: Some(ticket),
                    units: cost.units,
                    arrived: now,
                    verdict: receiver.expect("a queued request has a waiter"),
                }))
            }
            Admission::Refused(refusal) => {
                Err(self.reject(state, now, cost, Reason::of(refusal, &state.core)))
            }
        }
    }

    #[inline]
    fn take_now(&self, state: &mut State, now: Time, cost: Cost) -> Result<Grant, Rejected> {
        if state.core.try_acquire(now, cost.units) {
            return Ok(self.grant_now(state, now, cost));
        }
        Err(self.reject(state, now, cost, Reason::for_not_waiting(&state.core, now)))
    }

    #[inline]
    fn grant_now(&self, state: &mut State, now: Time, cost: Cost) -> Grant {
        if cost.category.is_none() {
            state.lender.after_grant(&self.shared.purse, &state.core, now, cost.units);
        }
        Grant { at: now, waited: state.core.limits(cost.units).then_some(Duration::ZERO) }
    }

    async fn wait(
        &self,
        mut place: Place<'_>,
        cost: Cost,
        max_wait: Option<Duration>,
    ) -> Result<Grant, Rejected> {
        let arrived = place.arrived;
        let verdict = match max_wait {
            None => place.verdict().await,
            Some(max_wait) => match tokio::time::timeout(max_wait, place.verdict()).await {
                Ok(verdict) => verdict,
                Err(_) => self.give_up(place, cost, max_wait),
            },
        };
        verdict.map(|at| Grant { at, waited: Some(at - arrived) })
    }

    fn give_up(&self, mut place: Place<'_>, cost: Cost, max_wait: Duration) -> Verdict {
        // A grant that is due at this very moment beats the timeout.
        self.shared.update(|_, _| ());
        if let Ok(verdict) = place.verdict.try_recv() {
            return verdict;
        }
        drop(place);
        let reason = Reason::Timeout { max_wait };
        Err(self.shared.update(|state, now| self.reject(state, now, cost, reason)))
    }

    fn reject(&self, state: &State, now: Time, cost: Cost, reason: Reason) -> Rejected {
        Rejected::new(&self.shared.name, reason, cost.units, &state.core, now)
    }

    #[inline]
    fn conclude(
        &self,
        cost: Cost,
        verdict: Result<Grant, Rejected>,
    ) -> Result<Permit<'_>, Rejected> {
        let telemetry = &self.shared.telemetry;
        let grant = verdict.inspect_err(|rejected| telemetry.rejected(rejected))?;
        telemetry.granted(cost, grant.waited);
        Ok(Permit::new(self, cost, grant.at))
    }
}

enum Entry<'a> {
    Granted(Grant),
    Queued(Place<'a>),
}

struct Grant {
    at: Time,
    /// `None` for a request that the limiter does not limit.
    waited: Option<Duration>,
}

/// A place in the queue. Dropping it leaves the queue, and returns units that came too late.
struct Place<'a> {
    shared: &'a Shared,
    /// `None` once the verdict is in.
    ticket: Option<Ticket>,
    units: u32,
    arrived: Time,
    verdict: oneshot::Receiver<Verdict>,
}

impl Place<'_> {
    async fn verdict(&mut self) -> Verdict {
        let verdict = (&mut self.verdict).await;
        self.ticket = None;
        verdict.expect("a queued request gets a verdict while its limiter lives")
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let Some(ticket) = self.ticket else { return };
        self.shared.update(|state, now| state.core.cancel(now, ticket));
        self.verdict.close();
        if let Ok(Ok(_)) = self.verdict.try_recv() {
            self.shared.refund(self.units);
        }
    }
}
