//! Reading the server's quota headers, which are late, out of order and sometimes junk.

use crate::{QuotaHint, Reset};

/// A count that stays put through this many successes measures nothing. One that has moved before
/// gets longer, since servers round.
const STUCK_AFTER: u32 = 5;
const STUCK_AGAIN_AFTER: u32 = 50;
/// How much of a miss is remembered from one stretch to the next.
const MISS_KEPT: f64 = 0.997;
/// Figures beyond these are junk.
const LARGEST_LIMIT: f64 = 1e15;
const SHORTEST_WINDOW: f64 = 0.01;

/// What the headers said over a stretch of answers. Room is a part of the limit, so that the
/// server's units need not be the caller's.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    /// The least room. Servers add room in steps, so only the troughs can be compared.
    pub trough: f64,
    pub trough_at: f64,
    /// Whether room kept coming back all through it.
    pub is_flowing: bool,
}

/// What the headers have said lately.
#[derive(Clone, Copy)]
pub(super) struct Level {
    /// In the server's units.
    pub limit: f64,
    pub window: f64,
    /// The room that the newest request met.
    pub room: f64,
    /// When that request was sent.
    pub at: f64,
    /// No room is added for this long after it.
    pub dry_for: Option<f64>,
    pub stretch: Stretch,
    pub last_stretch: Option<Stretch>,
    /// How often steering has lately ended in a throttle.
    pub misses: f64,
}

#[derive(Default)]
pub(super) struct Gauge {
    limit: f64,
    window: Option<f64>,
    remaining: Option<f64>,
    room: f64,
    read_at: f64,
    repeats: u32,
    has_moved: bool,
    misses: f64,
    dry_until: f64,
    /// Some servers' reset is when all room is back. It gives itself away by moving off.
    reset_recedes: bool,
    stretch: Option<Stretch>,
    last_stretch: Option<Stretch>,
}

impl Gauge {
    /// Takes in one answer's headers. Gives the seconds to wait if they say that the quota is spent.
    pub fn read(&mut self, hint: &QuotaHint, sent_at: f64, accepted: bool) -> Option<f64> {
        let limit = hint.limit.unwrap_or(self.limit.max(hint.remaining + 1.0));
        if !((1.0..=LARGEST_LIMIT).contains(&limit) && (0.0..=limit).contains(&hint.remaining)) {
            return None;
        }
        if limit != self.limit {
            *self = Self { limit, ..Self::default() };
        }
        if self.remaining.replace(hint.remaining).is_some_and(|last| last != hint.remaining) {
            (self.repeats, self.has_moved) = (0, true);
        }
        self.repeats = self.repeats.saturating_add(accepted.into());
        if self.is_stuck() {
            return None;
        }
        let wait = self.read_reset(hint);
        if sent_at >= self.read_at {
            self.note(hint.remaining / limit, sent_at, wait, hint.is_spent());
        }
        let wait = hint.wait()?.as_secs_f64();
        let wait = if self.reset_recedes { wait.min(1.0) } else { wait };
        (wait > 0.0 && sent_at + wait > self.read_at).then_some(wait)
    }

    /// Notes that the room ran out although it was being watched.
    pub fn miss(&mut self) {
        self.misses += 1.0;
    }

    /// Ends a stretch. `None` if it had no headers to steer by.
    pub fn level(&mut self) -> Option<Level> {
        let stretch = self.stretch.take();
        let last_stretch = std::mem::replace(&mut self.last_stretch, stretch);
        self.misses *= MISS_KEPT;
        let dry_for = self.dry_until - self.read_at;
        Some(Level {
            stretch: stretch.filter(|_| !self.is_stuck())?,
            last_stretch,
            misses: self.misses,
            limit: self.limit,
            window: self.window.unwrap_or(60.0),
            room: self.room,
            at: self.read_at,
            dry_for: self.is_dry(dry_for).then_some(dry_for),
        })
    }

    /// The seconds for which no room is added. The reset also hints at a window that is not stated.
    fn read_reset(&mut self, hint: &QuotaHint) -> f64 {
        let used = 1.0 - hint.remaining / self.limit;
        let (wait, implied) = match hint.reset {
            Some(Reset::MoreRoomIn(wait)) => {
                let wait = wait.as_secs_f64();
                (wait, Some(wait.max(self.window.unwrap_or(0.0))).filter(|window| *window > 1.0))
            }
            // A nearly full bucket's reset is mostly rounding.
            Some(Reset::FullIn(wait)) if used >= 0.1 => (0.0, Some(wait.as_secs_f64() / used)),
            _ => (0.0, None),
        };
        let stated = hint.window.map(|window| window.as_secs_f64());
        self.window =
            stated.or(implied).filter(|window| *window >= SHORTEST_WINDOW).or(self.window);
        wait
    }

    fn note(&mut self, room: f64, sent_at: f64, wait: f64, is_spent: bool) {
        (self.room, self.read_at) = (room, sent_at);
        // Resets are rounded up to seconds, so the earliest one heard of is the truest.
        let until = sent_at + wait;
        if is_spent || sent_at >= self.dry_until - 1.0 || until < self.dry_until {
            self.dry_until = until;
        } else if until > self.dry_until + 2.0 {
            self.reset_recedes = true;
        }
        let is_flowing = !self.is_dry(wait);
        let fresh = Stretch { trough: room, trough_at: sent_at, is_flowing };
        let stretch = self.stretch.get_or_insert(fresh);
        stretch.is_flowing &= is_flowing;
        if room <= stretch.trough {
            (stretch.trough, stretch.trough_at) = (room, sent_at);
        }
    }

    fn is_stuck(&self) -> bool {
        if !self.has_moved {
            return self.repeats > STUCK_AFTER;
        }
        // An even pace can match a steady refill exactly.
        let should_move = self.room == 0.0 || self.is_dry(self.dry_until - self.read_at);
        should_move && self.repeats > STUCK_AGAIN_AFTER
    }

    fn is_dry(&self, wait: f64) -> bool {
        wait > 1.0 && !self.reset_recedes
    }
}
