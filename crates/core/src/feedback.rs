use std::time::Duration;

use crate::{Counts, QuotaHint};

/// What an answer says about the request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The quota had room.
    Accepted,
    /// Over the quota: slow down.
    Throttled,
    /// The service is busy or down and asks for a wait, as a 503 with `Retry-After` does. AIMD and
    /// CUBIC treat it as a throttle.
    Overloaded,
    /// The service turned the call away and gave no cause and no wait, as a bare 503 does. That may
    /// be an outage or a limit. The Learner finds out which, and AIMD and CUBIC ignore it.
    Unavailable,
    /// Waiting will not help, as with an unpaid bill.
    Exhausted,
    /// The answer teaches nothing.
    Ignored,
}

impl Outcome {
    /// Whether the server turned the request away and wants it sent later.
    #[inline]
    pub fn is_throttle(self) -> bool {
        matches!(self, Self::Throttled | Self::Overloaded)
    }
}

/// What one answer teaches the limiter. It holds its quotas inline, and never allocates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Feedback {
    /// What became of the request.
    pub outcome: Outcome,
    /// How long the server asked us to wait.
    pub retry_after: Option<Duration>,
    /// Whether the wait is a ban, which a call before its end could prolong.
    pub is_ban: bool,
    /// Whether any of the call took effect, where the answer says more than its outcome does: a
    /// throttled batch may be partly served, and a busy server may have turned the call away.
    pub took_effect: Option<bool>,
    /// From the tightest on.
    quotas: [Option<QuotaHint>; Self::MAX_QUOTAS],
}

impl Feedback {
    /// How many quotas it holds; Anthropic states as many. Of more, the tightest are kept.
    pub const MAX_QUOTAS: usize = 4;

    /// An outcome with no further hint.
    #[inline]
    pub const fn new(outcome: Outcome) -> Self {
        Self {
            outcome,
            retry_after: None,
            is_ban: false,
            took_effect: None,
            quotas: [None; Self::MAX_QUOTAS],
        }
    }

    /// An accepted request.
    #[inline]
    pub const fn accepted() -> Self {
        Self::new(Outcome::Accepted)
    }

    /// A request refused for being over the quota.
    #[inline]
    pub const fn throttled(retry_after: Option<Duration>) -> Self {
        Self { retry_after, ..Self::new(Outcome::Throttled) }
    }

    /// A request refused by a service that is busy or down.
    #[inline]
    pub const fn overloaded(retry_after: Option<Duration>) -> Self {
        Self { retry_after, ..Self::new(Outcome::Overloaded) }
    }

    /// The same, with one more quota that the answer stated. Of two with one name, the tighter stays.
    #[must_use]
    pub fn with_quota(mut self, quota: QuotaHint) -> Self {
        self.add(quota);
        self
    }

    /// Every quota that the answer stated, from the smallest share left to the largest.
    #[inline]
    pub fn quotas(&self) -> impl Iterator<Item = &QuotaHint> {
        self.quotas.iter().map_while(Option::as_ref)
    }

    /// The first of [`quotas`](Self::quotas) that limits a rate, and not the calls in flight.
    #[inline]
    pub fn tightest(&self) -> Option<&QuotaHint> {
        self.quotas().find(|quota| quota.counts != Some(Counts::InFlight))
    }

    /// For a throttle, the time until its spent quotas have room again.
    #[inline]
    pub fn wait_for_room(&self) -> Option<Duration> {
        self.tightest().filter(|_| self.outcome == Outcome::Throttled)?.wait()
    }

    fn add(&mut self, quota: QuotaHint) {
        let place = self.quotas().take_while(|other| !quota.is_tighter_than(other)).count();
        let namesake = self.quotas().position(|other| other.name == quota.name);
        let given_up = namesake.unwrap_or(self.quotas().count().min(Self::MAX_QUOTAS - 1));
        if place <= given_up {
            self.quotas.copy_within(place..given_up, place + 1);
            self.quotas[place] = Some(quota);
        }
    }
}

/// Adds quotas as [`Feedback::with_quota`] does.
impl Extend<QuotaHint> for Feedback {
    fn extend<I: IntoIterator<Item = QuotaHint>>(&mut self, quotas: I) {
        quotas.into_iter().for_each(|quota| self.add(quota));
    }
}
