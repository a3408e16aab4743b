//! One limit that headers state, and what they have said of it.

use super::super::history::GRAIN;
use super::super::lesson::taught;
use super::super::traffic::{Answered, Traffic};
use super::super::{Amounts, HANDFUL, MINUTE, REORDER, REQUESTS, SAME, TICK, UNITS};
use super::share::Share;
use crate::{Counts, QuotaHint, QuotaName, Reset};

/// Misses fade over this many windows. Half as many of them show that the headers are not enough.
const MISS_WINDOWS: f64 = 6.0;

/// What one answer said.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub sent: f64,
    pub heard: f64,
    pub left: f64,
    pub reset: Option<f64>,
}

taught!(Reading { left, reset; times: sent, heard });

pub(super) struct Quota {
    pub name: QuotaName,
    /// Which of a call's amounts it seems to count.
    pub unit: usize,
    /// Zero until it has been read.
    pub size: f64,
    /// The stated window, or else the longest reset so far.
    pub window: f64,
    pub is_window_stated: bool,
    /// Whether a window has been seen to begin, so that the longest reset is a whole one.
    has_renewed: bool,
    is_padded: bool,
    /// The longest window that it was taken for, until a call was refused just before a reset.
    too_short: f64,
    pub newest: Reading,
    /// What was sent since the newest reading's call.
    pub sent_since: Amounts,
    /// What it gains in a second, if it is a bucket. `None` once it has proved to be none.
    pub refill: Option<f64>,
    /// What that must be, by all the readings so far.
    refill_range: [f64; 2],
    pub share: Share,
    /// What misses have taught it to allow for uneven delays.
    pub jitter: f64,
    pub missed_at: f64,
    /// A fading count of the times that it was missed.
    misses: f64,
    /// How many answers have shown the same room as the first. `None` once it has moved.
    pub repeats: Option<f64>,
    /// The share of recent answers that stated it.
    pub presence: f64,
    /// When a success last stated no quota at all.
    pub silent_at: f64,
}

taught!(Quota {
    name, unit, size, window, is_window_stated, has_renewed, is_padded, too_short, newest, refill, refill_range, share,
    jitter, misses, repeats, presence;
    times: missed_at, silent_at;
    fresh: sent_since
});

impl Quota {
    pub fn new(hint: &QuotaHint, presence: f64, silent_at: f64) -> Self {
        Self {
            name: hint.name,
            unit: if hint.counts == Some(Counts::Units) { UNITS } else { REQUESTS },
            size: 0.0,
            window: 0.0,
            is_window_stated: false,
            has_renewed: false,
            is_padded: false,
            too_short: 0.0,
            newest: Reading {
                sent: f64::NEG_INFINITY,
                heard: 0.0,
                left: hint.remaining,
                reset: None,
            },
            sent_since: [0.0; 2],
            refill: Some(0.0),
            refill_range: [0.0, f64::INFINITY],
            share: Share::WHOLE,
            jitter: REORDER / 4.0,
            missed_at: f64::NEG_INFINITY,
            misses: 0.0,
            repeats: Some(0.0),
            presence,
            silent_at,
        }
    }

    /// A count that never moves is junk, and a quota that few answers state is other calls' affair.
    #[inline]
    pub fn binds(&self) -> bool {
        let is_steady = self.newest.heard > self.silent_at + 2.0 * self.window.min(MINUTE);
        self.presence > 0.5
            && is_steady
            && !self.is_coarse()
            && self.repeats.is_none_or(|repeats| repeats < HANDFUL / 2.0)
    }

    /// Whether headers have given any clue to its window.
    pub fn is_timed(&self) -> bool {
        self.is_window_stated || self.newest.reset.is_some()
    }

    /// Its window, if that is known closely enough to send by before the reset.
    pub fn true_window(&self) -> Option<f64> {
        match self.is_window_stated || self.refill != Some(0.0) {
            true => Some(self.window),
            false => self.round_window().filter(|_| self.has_renewed),
        }
    }

    /// By how much its resets are later than rounding alone would make them. Clients that share a
    /// short window would only collide if they cut that off.
    pub fn padding(&self) -> f64 {
        let window = self.true_window().filter(|window| *window > 3.0 * TICK);
        window.map_or(0.0, |window| (self.window - window - TICK).max(0.0))
    }

    /// Whether following it has lately been enough to avoid refusals.
    pub fn is_enough(&self) -> bool {
        self.binds() && self.misses < MISS_WINDOWS / 2.0
    }

    pub fn read(&mut self, answer: &Answered, hint: &QuotaHint, traffic: &Traffic) {
        let (old, left) = (self.newest, hint.remaining);
        self.repeats = self.repeats.filter(|_| left == old.left).map(|repeats| repeats + 1.0);
        let size = hint.limit.filter(|size| *size >= 1.0);
        self.size = size.unwrap_or(self.size.max(left + 1.0));
        let reset =
            hint.reset.map(|(Reset::MoreRoomIn(wait) | Reset::FullIn(wait))| wait.as_secs_f64());
        self.is_window_stated = hint.window.is_some();
        self.is_padded |= hint.is_reset_padded;
        self.window = hint
            .window
            .map_or(self.window.max(reset.unwrap_or(MINUTE)), |window| window.as_secs_f64())
            .max(GRAIN);

        // No room comes back before such a reset, in whatever order the calls arrive.
        let is_shut_till_reset = matches!(hint.reset, Some(Reset::MoreRoomIn(_)));
        let lateness = (1.0 + f64::from(self.is_padded)) * TICK;
        let sure_for =
            |reset: Option<f64>| reset.filter(|_| is_shut_till_reset).map(|it| it - lateness);
        let has_not_reset =
            |sent: f64, reset| sure_for(reset).is_some_and(|it| answer.now <= sent + it);
        // Of calls too close to order, the one that left the least room came last.
        let unordered = sure_for(old.reset).filter(|_| old.left < 1.0).unwrap_or(0.0).max(REORDER);
        if answer.sent > old.sent + unordered
            || answer.sent >= old.sent - REORDER && left <= old.left
        {
            let is_same_window = left < old.left && is_shut_till_reset;
            let reset =
                reset.map(|reset| if is_same_window { self.sooner(reset, answer) } else { reset });
            let reading = Reading { sent: answer.sent, heard: answer.now, left, reset };
            self.go_by(reading, has_not_reset(old.sent, old.reset), answer, traffic);
            if let Some(Reset::FullIn(wait)) = hint.reset {
                self.read_refill(wait.as_secs_f64(), old.reset.unwrap_or(0.0));
            }
            self.read_share(answer, hint, traffic);
        } else if has_not_reset(answer.sent, reset) {
            self.newest.left = old.left.min(left);
        }
    }

    /// Learns from `refusal`, and says whether want of this room explains it.
    pub fn explains(&mut self, refusal: &Answered, hint: &QuotaHint, traffic: &Traffic) -> bool {
        let is_shared = self.share.is_shared(traffic.bounds.instances);
        let price = refusal.amounts()[self.unit]
            * if is_shared { 2.0 * self.share.crowding() } else { 1.0 };
        if hint.remaining >= price {
            return false;
        }
        if refusal.sent >= self.missed_at {
            // Where the reset is known to be late, uneven delays are the likelier cause at first.
            let is_early = hint.wait().is_none_or(|wait| wait.as_secs_f64() <= 3.0 * TICK);
            if is_early && (!self.is_padded || self.jitter > 2.0 * REORDER) {
                self.too_short = self.round_window().unwrap_or(self.too_short);
            }
            self.misses = 1.0
                + self.misses
                    * libm::exp(
                        (self.missed_at - refusal.now)
                            / (MISS_WINDOWS * self.window.clamp(MINUTE / 4.0, MINUTE)),
                    );
            self.missed_at = refusal.now;
            self.jitter = (4.0 * self.jitter).min(SAME * self.window.max(TICK));
        }
        true
    }

    /// Takes `reading` for the newest. Until a reset, what is missing from it has been overtaken.
    fn go_by(
        &mut self,
        reading: Reading,
        has_not_reset: bool,
        answer: &Answered,
        traffic: &Traffic,
    ) {
        let gain = reading.left - std::mem::replace(&mut self.newest, reading).left;
        self.has_renewed |= gain > self.size / 2.0;
        let overtaken = if has_not_reset { self.sent_since[self.unit] + gain } else { 0.0 };
        let since =
            |unit| traffic.history.since(answer.sent - REORDER, unit) - answer.amounts()[unit];
        self.sent_since = [REQUESTS, UNITS].map(|unit| since(unit).max(0.0));
        self.sent_since[self.unit] = self.sent_since[self.unit].max(overtaken);
    }

    /// A reset in whole ticks is too coarse for a short window, unless its own calls can time that.
    #[inline]
    fn is_coarse(&self) -> bool {
        let is_short = self.window <= (3.0 + f64::from(self.is_padded)) * TICK;
        let has_rivals = || self.share.is_shared(1.0) && (self.has_renewed || self.misses > 0.0);
        !self.is_window_stated
            && is_short
            && self.refill == Some(0.0)
            && (self.round_window().is_none() || has_rivals())
    }

    /// Resets are late by as much as two ticks, and the windows that people choose are round. A padded
    /// one is always late, so any whole number is worth a try.
    fn round_window(&self) -> Option<f64> {
        let (round, least) = (libm::floor(self.window / 5.0) * 5.0, self.window - 2.0 * TICK);
        let padded = [1.0, 2.0, 3.0, round, libm::ceil(least), libm::ceil(least) + TICK];
        let windows: &[f64] = if self.is_padded { &padded } else { &[round] };
        let fits =
            |window: &f64| *window > self.too_short && (least..=self.window).contains(window);
        windows.iter().copied().find(fits)
    }

    /// Resets are rounded up, so of two that may name one moment the sooner is nearer the truth. A
    /// long sliding window names a tick again and again, and another moment each time.
    fn sooner(&self, reset: f64, answer: &Answered) -> f64 {
        let before = self.newest.reset.map(|before| before + self.newest.sent - answer.sent);
        let may_be_same = |before: &f64| {
            *before > (reset - TICK).max(0.0) && (reset > TICK || self.window <= 2.0 * TICK)
        };
        before.filter(may_be_same).map_or(reset, |before| before.min(reset))
    }

    /// A bucket that is `full_in` so many seconds gains at one rate, however full it is. What a
    /// window seems to gain varies. Short resets are too coarse to tell by.
    fn read_refill(&mut self, full_in: f64, was_full_in: f64) {
        let refill = (self.size - self.newest.left) / full_in.max(GRAIN);
        let coarseness = 1.0 + SAME + 2.0 * TICK / full_in.min(was_full_in);
        let [least, most] = self.refill_range;
        let [least, most] = [least.max(refill / coarseness), most.min(refill * coarseness)];
        self.refill_range = [least, most];
        self.refill = self.refill.filter(|_| least <= most).map(|_| refill);
    }

    fn read_share(&mut self, answer: &Answered, hint: &QuotaHint, traffic: &Traffic) {
        let (used, window) = (self.size - hint.remaining, self.window);
        // The oldest call that it still counts leaves at the reset.
        let gone = match hint.reset {
            Some(Reset::MoreRoomIn(wait)) if self.is_window_stated => {
                (wait.as_secs_f64() - TICK).clamp(0.0, window)
            }
            _ => 0.0,
        };
        let own = |unit| {
            let [from, to] = [gone - window - REORDER, self.jitter + GRAIN]
                .map(|offset| traffic.history.since(answer.sent + offset, unit));
            (from - to).max(answer.amounts()[unit])
        };
        if hint.counts.is_none() {
            // It counts requests, unless it has counted all the units and could hold them.
            let units = own(UNITS) / (1.0 + SAME);
            let counts_units = used >= units || self.unit == UNITS && units <= 2.0 * self.size;
            self.unit = if counts_units { UNITS } else { REQUESTS };
        }
        let least = if used < self.size / 2.0 { traffic.bounds.instances } else { 1.0 };
        self.share.read(answer.now, window, used, (used / own(self.unit)).max(least));
    }
}
