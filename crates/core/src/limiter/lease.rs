//! Units that a driver may grant without asking the core, or the clock, each time.

use super::LimiterCore;
use crate::Time;

/// A lease never holds more than the bucket gains in this time. That bounds how much later than
/// without it any grant can come.
const TERM_NANOS: u64 = 1_000_000;
const TERMS_PER_MINUTE: f64 = 60e9 / TERM_NANOS as f64;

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
    /// must do so only if the rate moved.
    ///
    /// [`Feedback::accepted`]: crate::Feedback::accepted
    pub fn lend(&self, now: Time, most: u32) -> Option<Lease> {
        let units = (self.bucket.tokens(now).min(self.rate / TERMS_PER_MINUTE) as u32).min(most);
        let open = self.limits(units) && !self.closed && self.queue.is_empty();
        (open && self.ready_at(units) <= now)
            .then_some(Lease { units, expires: now.plus_nanos(TERM_NANOS) })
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
