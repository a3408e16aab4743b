//! The three ways to ask for a permit.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use quotapace_core::{Admission, Time};
use tokio::sync::oneshot;

use crate::place::Place;
use crate::shared::{State, Verdict, Waiter};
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
    pub fn acquire(
        &self,
        cost: impl Into<Cost>,
    ) -> impl Future<Output = Result<Permit<'_>, Rejected>> + Send {
        Acquire { limiter: self, cost: cost.into(), max_wait: None, waiting: None }
    }

    /// As [`acquire`](Self::acquire), but waits for `max_wait` at most, and fails at once when the
    /// wait at the current rate would be longer.
    #[inline]
    pub fn acquire_within(
        &self,
        cost: impl Into<Cost>,
        max_wait: Duration,
    ) -> impl Future<Output = Result<Permit<'_>, Rejected>> + Send {
        Acquire { limiter: self, cost: cost.into(), max_wait: Some(max_wait), waiting: None }
    }

    /// Takes `cost` units if that needs no wait. It never passes a request that is waiting, and
    /// needs no runtime.
    #[inline]
    pub fn try_acquire(&self, cost: impl Into<Cost>) -> Result<Permit<'_>, Rejected> {
        let cost = cost.into();
        match self.take_leased(cost) {
            Some(permit) => Ok(permit),
            None => Ok(Permit::new(self, cost, self.take_or_reject(cost)?)),
        }
    }

    #[inline]
    fn take_leased(&self, cost: Cost) -> Option<Permit<'_>> {
        // A lease counts its grants together, so it cannot tell categories apart.
        let Cost { units, category: None } = cost else { return None };
        self.shared.purse.take(units).map(|sent_at| Permit::new(self, units.into(), sent_at))
    }

    fn take_or_reject(&self, cost: Cost) -> Verdict {
        self.record(cost, self.shared.update(|state, now| self.take_now(state, now, cost, now)))
    }

    fn enter(
        &self,
        state: &mut State,
        now: Time,
        cost: Cost,
        max_wait: Option<Duration>,
    ) -> Result<Entry<'_>, Rejected> {
        if let Some(most) = max_wait
            && state.core.expected_wait(now, cost.units) > most
        {
            return self.take_now(state, now, cost, now + most).map(Entry::Granted);
        }
        let mut receiver = None;
        let waiter = || {
            let (sender, verdict) = oneshot::channel();
            receiver = Some(verdict);
            Waiter(sender)
        };
        match state.core.acquire(now, cost.units, waiter) {
            Admission::Granted => Ok(Entry::Granted(self.grant_now(state, now, cost))),
            Admission::Queued(ticket) => Ok(Entry::Queued(Place {
                shared: &self.shared,
                ticket: Some(ticket),
                units: cost.units,
                arrived: now,
                runtime: state.serve_queue_here(&self.shared),
                verdict: receiver.expect("a queued request has a waiter"),
            })),
            Admission::Refused(refusal) => {
                Err(self.reject(state, now, cost, Reason::of(refusal, &state.core)))
            }
        }
    }

    #[inline]
    fn take_now(
        &self,
        state: &mut State,
        now: Time,
        cost: Cost,
        deadline: Time,
    ) -> Result<Grant, Rejected> {
        if state.core.try_acquire(now, cost.units) {
            return Ok(self.grant_now(state, now, cost));
        }
        Err(self.reject(state, now, cost, Reason::for_missing(deadline, &state.core)))
    }

    #[inline]
    fn grant_now(&self, state: &mut State, now: Time, cost: Cost) -> Grant {
        if cost.category.is_none()
            && state.lender.lend_if_busy(&self.shared.purse, &state.core, now, cost.units)
        {
            state.clock.expect_many_readings();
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
    fn record(&self, cost: Cost, grant: Result<Grant, Rejected>) -> Verdict {
        let telemetry = &self.shared.telemetry;
        let grant = grant.inspect_err(|rejected| telemetry.rejected(rejected))?;
        telemetry.granted(cost, grant.waited);
        Ok(grant.at)
    }
}

/// Written out, since the state machine of an `async fn` would cost more than a leased grant does.
struct Acquire<'a> {
    limiter: &'a Limiter,
    cost: Cost,
    max_wait: Option<Duration>,
    waiting: Option<Waiting<'a>>,
}

/// Boxed, so that the futures of requests that never wait stay small.
type Waiting<'a> = Pin<Box<dyn Future<Output = Result<Grant, Rejected>> + Send + 'a>>;

impl<'a> Future for Acquire<'a> {
    type Output = Result<Permit<'a>, Rejected>;

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        if self.waiting.is_none()
            && let Some(permit) = self.limiter.take_leased(self.cost)
        {
            return Poll::Ready(Ok(permit));
        }
        let sent_at = ready!(self.poll_turn(context))?;
        Poll::Ready(Ok(Permit::new(self.limiter, self.cost, sent_at)))
    }
}

impl Acquire<'_> {
    fn poll_turn(&mut self, context: &mut Context<'_>) -> Poll<Verdict> {
        let Self { limiter, cost, max_wait, .. } = *self;
        let enter = |state: &mut State, now| limiter.enter(state, now, cost, max_wait);
        let grant = match &mut self.waiting {
            Some(wait) => ready!(wait.as_mut().poll(context)),
            None => match limiter.shared.update(enter) {
                Ok(Entry::Queued(place)) => {
                    let wait = self.waiting.insert(Box::pin(limiter.wait(place, cost, max_wait)));
                    ready!(wait.as_mut().poll(context))
                }
                Ok(Entry::Granted(grant)) => Ok(grant),
                Err(rejected) => Err(rejected),
            },
        };
        Poll::Ready(limiter.record(cost, grant))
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
