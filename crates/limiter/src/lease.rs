//! The fast path: a few units in one atomic word, granted without the lock or the clock.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use quotapace_core::Time;

use crate::hook::Core;

/// Leased permits carry the time of the loan, not of the grant. So units are lent only to traffic
/// this dense: that many grants, each before the last one's lease would have expired.
const STREAK_TO_LEND: u32 = 64;
/// Enough to make the lock's share of the cost vanish.
const GRANTS_PER_LEASE: u32 = 1024;
const ONE_GRANT: u64 = 1 << 32;

/// The lent units. It has a cache line to itself, since every grant writes to it.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Purse {
    /// The units left in the low half, and the grants made in the high half.
    word: AtomicU64,
    lent_at: AtomicU64,
}

impl Purse {
    /// Takes `units` if they are there, and gives the permit's send stamp.
    #[inline]
    pub fn take(&self, units: u32) -> Option<Time> {
        let take = |word: u64| {
            (units > 0 && word as u32 >= units).then(|| word + ONE_GRANT - u64::from(units))
        };
        self.word.fetch_update(Acquire, Relaxed, take).ok()?;
        Some(Time::from_nanos(self.lent_at.load(Relaxed)))
    }
}

/// What was granted from a lease.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spent {
    pub units: u32,
    pub grants: u32,
}

/// Fills and empties the [`Purse`], under the limiter's lock.
#[derive(Default)]
pub(crate) struct Lender {
    lent: u32,
    expires: Time,
    streak: u32,
}

impl Lender {
    /// Notes a grant of `units` that took the lock, and lends for more of its kind if they come fast.
    #[inline]
    pub fn lend_if_busy(&mut self, purse: &Purse, core: &Core, now: Time, units: u32) -> bool {
        let Some(lease) = core.lend(now, units.saturating_mul(GRANTS_PER_LEASE)) else {
            return false;
        };
        self.streak = if now < self.expires { self.streak.saturating_add(1) } else { 0 };
        self.expires = lease.expires;
        if self.streak >= STREAK_TO_LEND {
            self.lent = lease.units;
            purse.lent_at.store(now.as_nanos(), Relaxed);
            purse.word.store(u64::from(lease.units), Release);
        }
        self.lent > 0
    }

    /// Whether there is a lease, and it may go on.
    #[inline]
    pub fn holds(&self, core: &Core, now: Time) -> bool {
        self.lent > 0 && now < self.expires && core.can_lend(now, self.lent)
    }

    /// Empties the purse, and pays the core for what was granted from it.
    #[inline]
    pub fn reclaim(&mut self, purse: &Purse, core: &mut Core, now: Time) -> Spent {
        if self.lent == 0 {
            return Spent::default();
        }
        let word = purse.word.swap(0, Relaxed);
        let units = std::mem::take(&mut self.lent) - word as u32;
        core.reclaim(now, units);
        Spent { units, grants: (word / ONE_GRANT) as u32 }
    }
}
