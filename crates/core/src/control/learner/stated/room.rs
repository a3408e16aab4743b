//! When a stated quota has room for a call. Any one of four grounds will do.

use super::super::pauses::LONGEST_PAUSE;
use super::super::traffic::Traffic;
use super::super::{Amounts, HANDFUL, MINUTE, TICK, UNITS};
use super::quota::{Quota, Reading};

/// The part of a shared quota that is left free, so that clients which cannot see each other's
/// calls seldom collide, and a newcomer finds room.
const YIELD: f64 = 0.015;

impl Quota {
    /// What this limiter may send in a window.
    pub fn part(&self, traffic: &Traffic) -> f64 {
        let is_shared = self.share.is_shared(traffic.bounds.instances);
        if is_shared { self.size * (1.0 - YIELD) / self.share.crowding() } else { self.size }
    }

    pub fn ready_at(&self, amounts: Amounts, traffic: &Traffic) -> f64 {
        let Reading { sent, heard, left, reset } = self.newest;
        let (instances, part) = (traffic.bounds.instances, self.part(traffic));
        let is_shared = self.share.is_shared(instances);
        let due = if self.unit == UNITS { traffic.settles_to } else { 1.0 };
        let (price, reset) = (
            (due * amounts[self.unit]).min(self.size),
            reset.unwrap_or(TICK.min(HANDFUL * self.jitter)),
        );
        let unseen = due * self.sent_since[self.unit].min(traffic.in_flight[self.unit]);
        let (bite, room) = match is_shared {
            true => (self.share.bite(instances), left - YIELD * self.size),
            false => (1.0, left),
        };
        // A window that is only a guess spaces nothing.
        let span = if self.is_timed() { self.window } else { 0.0 };
        let spaced = |amount: f64| {
            traffic.last_sent + (span * price / amount.max(f64::MIN_POSITIVE)).min(2.0 * MINUTE)
        };

        // Clients that race for scarce room all keep to one speed, and so get equal parts of it.
        let is_race = is_shared && self.share.most_used() > self.size / 2.0;
        let in_turn = if is_race {
            spaced(2.0 * self.size / instances * (span / MINUTE).max(1.0))
        } else {
            0.0
        };

        // The newest answer showed room, or a bucket has refilled since.
        let needed = (unseen + price) / bite;
        if needed <= room {
            return in_turn;
        }
        let refill = self.refill.filter(|_| needed <= self.size).unwrap_or(0.0);
        let refilled = sent + self.jitter + (needed - room) / refill;

        // One window of its own calls fits in its part, which is safe however the API counts.
        let mut slid = f64::INFINITY;
        if price <= part && (!is_shared || room >= price) {
            let window = self.true_window().filter(|_| !is_shared);
            slid = traffic.history.reach(part - price, self.unit)
                + window.unwrap_or(self.window)
                + self.jitter
                + 2.0 * traffic.history.error(self.window);
            if window.is_none() {
                // Resets that are all so near may as well be a bucket's, which has little room then.
                let is_window = self.is_window_stated || self.window > 3.0 * TICK;
                slid = if is_window { slid.max(sent + self.jitter + reset) } else { f64::INFINITY };
            }
        }

        // It goes alone, to fetch news: at once if there is room for every client's, or at the reset.
        let rivals = if is_shared { self.share.crowding().min(HANDFUL) } else { 1.0 };
        let mut alone = if room >= rivals * price {
            0.0
        } else {
            let reset = reset - if is_shared { self.padding() } else { 0.0 };
            heard + reset.min(traffic.bounds.max_pause_secs).min(LONGEST_PAUSE.as_secs_f64())
        };
        if is_shared && alone > 0.0 {
            let early = (spaced((part - price / 2.0).max(0.0)) - alone).max(0.0);
            alone +=
                if reset > TICK { libm::round(early / self.window) * self.window } else { early };
        }
        // After a miss one call goes first. A window has room for it long before it is empty.
        if self.missed_at > sent {
            let is_full_in = self.refill != Some(0.0);
            (alone, slid) = (if is_full_in { alone.min(slid) } else { alone }, f64::INFINITY);
        }
        if unseen > 0.0 {
            // The call that is out may never be answered.
            alone = alone.max(traffic.last_sent + MINUTE);
        }
        refilled.min(slid).min(alone).max(in_turn)
    }
}
