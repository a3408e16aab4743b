//! Units that a driver may grant without asking the core, or the clock, each time.

use super::LimiterCore;
use crate::Time;

/// The part of the bucket that a lease may hold. That bounds what it can withhold from a burst.
const LARGEST_PART: f64 = 0.001;
const TERM_NANOS: u64 = 1_000_000;

/// Units that are in stock, and not yet paid for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lease {
    /// How many units the driver may grant.
    pub units: u32,
    /// From then on, the driver reclaims the lease as soon as it knows the time.
    pub expires: Time,
}

impl<W> LimiterCore<W> {
    /// Lends up to `most` units, if nobody waits and requests for them would all pass now.
    ///
    /// The driver must [`reclaim`](Self::reclaim) the lease before any other call that takes
    /// `&mut self`. The exception is the report of a bare [`Feedback::accepted`], after which it
    /// must do so only if [`can_lend`](Self::can_lend) no longer holds.
    ///
    /// [`Feedback::accepted`]: crate::Feedback::accepted
    pub fn lend(&self, now: Time, most: u32) -> Option<Lease> {
        let units = (self.lendable(now) as u32).min(most);
        let open = self.limits(units) && !self.closed && self.queue.is_empty();
        open.then_some(Lease { units, expires: now.plus_nanos(TERM_NANOS) })
    }

    /// Whether the bucket still covers a lease of `units`.
    #[inline]
    pub fn can_lend(&self, now: Time, units: u32) -> bool {
        self.lendable(now) >= f64::from(units)
    }

    #[inline]
    fn lendable(&self, now: Time) -> f64 {
        match self.bucket.paused_until(now) {
            Some(_) => 0.0,
            None => self.bucket.tokens(now).min(self.bucket.capacity() * LARGEST_PART),
        }
    }

    /// Ends a lease of which `spent` units were granted.
    ///
    /// They are paid as of `now`, the latest that they can have been granted. Paying as of the
    /// loan would let a lease that sat through an idle spell add to a full bucket's burst.
    pub fn reclaim(&mut self, now: Time, spent: u32) {
        if spent > 0 {
            self.units_asked += i64::from(spent);
            self.pay(now, spent);
        }
    }
}
