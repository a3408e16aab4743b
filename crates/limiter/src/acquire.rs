//! The three ways to ask for a permit, at any priority.

use std::time::Duration;

use quotapace_core::{Admission, Ask, Call, Time};
use tokio::sync::oneshot;

use crate::place::Place;
use crate::shared::{State, Turn};
use crate::{Cost, Limiter, Permit, Priority, Reason, Rejected};

impl Limiter {
    /// Waits until every limit has room for a call of `cost` units. Calls of one priority are served
    /// in the order in which they are first polled.
    ///
    /// Dropping the future frees its place in the queue at once, and costs nothing.
    ///
    /// # Errors
    ///
    /// With default options, only when the API has accepted nothing for 15 minutes and has named no
    /// time, or the limiter is closed. [`Reason`] has those that options add.
    ///
    /// # Panics
    ///
    /// If it has to wait outside a tokio runtime with timers.
    #[inline]
    pub fn acquire(
        &self,
        cost: impl Into<Cost>,
    ) -> impl Future<Output = Result<Permit<'_>, Rejected>> + Send {
        self.with_priority(Priority::Normal).acquire(cost)
    }

    /// As [`acquire`](Self::acquire), but waits for `max_wait` at most, and fails at once when the
    /// wait under the current limits would be longer.
    #[inline]
    pub fn acquire_within(
        &self,
        cost: impl Into<Cost>,
        max_wait: Duration,
    ) -> impl Future<Output = Result<Permit<'_>, Rejected>> + Send {
        self.with_priority(Priority::Normal).acquire_within(cost, max_wait)
    }

    /// Takes a permit if that needs no wait. It never passes a call that is waiting, and needs no
    /// runtime.
    #[inline]
    pub fn try_acquire(&self, cost: impl Into<Cost>) -> Result<Permit<'_>, Rejected> {
        self.with_priority(Priority::Normal).try_acquire(cost)
    }

    /// Asks for permits at `priority`.
    ///
    /// ```
    /// use quotapace::{Limiter, Options, Priority};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let limiter = Limiter::new("api", Options::default())?;
    /// let permit = limiter.with_priority(Priority::Interactive).acquire(1).await?;
    /// # Ok(()) }
    /// ```
    #[inline]
    pub fn with_priority(&self, priority: Priority) -> Caller<'_> {
        Caller { limiter: self, priority, is_retry: false }
    }
}

/// A limiter as calls of one priority meet it. See [`Limiter::with_priority`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Caller<'a> {
    limiter: &'a Limiter,
    priority: Priority,
    is_retry: bool,
}

impl<'a> Caller<'a> {
    /// For a call that is sent again, which goes ahead of the first attempts of its priority.
    #[inline]
    pub fn again(self) -> Self {
        Self { is_retry: true, ..self }
    }

    /// As [`Limiter::acquire`].
    #[inline]
    pub fn acquire(
        self,
        cost: impl Into<Cost>,
    ) -> impl Future<Output = Result<Permit<'a>, Rejected>> + Send {
        self.take_turn(cost.into(), None)
    }

    /// As [`Limiter::acquire_within`]. Only the calls that go before it count towards its wait.
    #[inline]
    pub fn acquire_within(
        self,
        cost: impl Into<Cost>,
        max_wait: Duration,
    ) -> impl Future<Output = Result<Permit<'a>, Rejected>> + Send {
        self.take_turn(cost.into(), Some(max_wait))
    }

    /// As [`Limiter::try_acquire`]. It passes the waiting calls that it goes before.
    #[inline]
    pub fn try_acquire(self, cost: impl Into<Cost>) -> Result<Permit<'a>, Rejected> {
        let cost = cost.into();
        self.permit(cost, self.limiter.shared.update(|state, now| self.take_now(state, now, cost)))
    }

    #[inline(always)]
    fn ask(self, cost: Cost) -> Ask {
        Ask { cost: cost.units, priority: self.priority, is_retry: self.is_retry }
    }

    #[inline]
    async fn take_turn(
        self,
        cost: Cost,
        max_wait: Option<Duration>,
    ) -> Result<Permit<'a>, Rejected> {
        // Boxed, so that the futures of calls that never wait stay small.
        let wait =
            match self.limiter.shared.update(|state, now| self.enter(state, now, cost, max_wait)) {
                Entry::Decided(grant) => return self.permit(cost, grant),
                Entry::Queued(place) => Box::pin(self.wait(place, cost, max_wait)),
            };
        self.permit(cost, wait.await)
    }

    #[inline(always)]
    fn enter(
        self,
        state: &mut State,
        now: Time,
        cost: Cost,
        max_wait: Option<Duration>,
    ) -> Entry<'a> {
        let mut receiver = None;
        let waiter = || {
            let (waiter, turn) = oneshot::channel();
            receiver = Some(turn);
            waiter
        };
        match state.core.acquire_within(now, self.ask(cost), max_wait, waiter) {
            Admission::Granted(call) => Entry::Decided(Ok(Grant::at_once(state, call))),
            Admission::Queued(ticket) => Entry::Queued(Place {
                shared: &self.limiter.shared,
                ticket: Some(ticket),
                arrived: now,
                runtime: self.limiter.shared.serve_queue_here(state),
                turn: receiver.expect("a queued call has a waiter"),
            }),
            Admission::Rejected(reason) => {
                Entry::Decided(Err(self.reject(state, now, cost, reason)))
            }
        }
    }

    #[inline]
    fn take_now(self, state: &mut State, now: Time, cost: Cost) -> Result<Grant, Rejected> {
        match state.core.try_acquire(now, self.ask(cost)) {
            Some(call) => Ok(Grant::at_once(state, call)),
            None => Err(self.reject(state, now, cost, state.core.reason_to_miss(now, cost.units))),
        }
    }

    async fn wait(
        self,
        mut place: Place<'a>,
        cost: Cost,
        max_wait: Option<Duration>,
    ) -> Result<Grant, Rejected> {
        let arrived = place.arrived;
        let turn = match max_wait {
            None => place.turn().await,
            Some(max_wait) => match tokio::time::timeout(max_wait, place.turn()).await {
                Ok(turn) => turn,
                Err(_) => self.give_up(place, cost, max_wait),
            },
        };
        turn.map(|call| Grant { call, waited: Some(call.sent_at - arrived) })
    }

    fn give_up(self, mut place: Place<'a>, cost: Cost, max_wait: Duration) -> Turn {
        // A grant that is due at this very moment beats the timeout.
        self.limiter.shared.update(|_, _| ());
        if let Ok(turn) = place.turn.try_recv() {
            return turn;
        }
        drop(place);
        let reason = Reason::Timeout { max_wait };
        Err(self.limiter.shared.update(|state, now| self.reject(state, now, cost, reason)))
    }

    fn reject(self, state: &State, now: Time, cost: Cost, reason: Reason) -> Rejected {
        let reason = if reason == Reason::Closed { state.closed_for } else { reason };
        state.core.rejection(now, &self.limiter.shared.name, self.ask(cost), reason)
    }

    #[inline(always)]
    fn permit(self, cost: Cost, grant: Result<Grant, Rejected>) -> Result<Permit<'a>, Rejected> {
        let telemetry = &self.limiter.shared.telemetry;
        let Grant { call, waited } = grant.inspect_err(|rejected| telemetry.rejected(rejected))?;
        telemetry.granted(cost, waited);
        Ok(Permit::new(self.limiter, call, cost.category))
    }
}

enum Entry<'a> {
    Decided(Result<Grant, Rejected>),
    Queued(Place<'a>),
}

struct Grant {
    call: Call,
    /// `None` for a call that no limit counts.
    waited: Option<Duration>,
}

impl Grant {
    #[inline]
    fn at_once(state: &State, call: Call) -> Self {
        Self { call, waited: state.core.holds(call.cost).then_some(Duration::ZERO) }
    }
}
