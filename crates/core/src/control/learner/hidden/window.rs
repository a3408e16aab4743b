//! A hidden window reopens only as it was filled, so a pace alone is not enough after a burst.

use super::super::traffic::Traffic;
use super::super::{Amounts, HANDFUL, REORDER, TICK, UNITS};
use super::Hidden;
use crate::Counting;

/// The window that the belief has, with the margins that it is kept to.
struct Window {
    unit: usize,
    holds: f64,
    /// For how long a call counts in it.
    secs: f64,
    /// When it began afresh, if it is known to have.
    began: f64,
}

impl Hidden {
    /// When the window lets a call of `amounts` go. A test that is due goes into a full one.
    #[inline]
    pub(super) fn window_ready_at(&self, amounts: Amounts, traffic: &Traffic) -> f64 {
        let Some(opens) = self.window_opens(amounts, traffic) else { return 0.0 };
        // Some way into the wait, it finds a shorter window as well as a larger one.
        let some_way = traffic.last_sent + (opens - traffic.last_sent) / 4.0;
        let mut test_at = self.belief.filling.test_at(traffic).max(some_way);
        // To draw the last block's wait again would look like a penalty.
        if (opens - test_at - self.block.told).abs() < 3.0 * TICK {
            test_at = opens - self.block.told + 4.0 * TICK;
        }
        if opens > test_at + 2.0 * TICK { test_at } else { opens }
    }

    /// Whether the latest call has gone into a full window, as a test.
    #[inline]
    pub(super) fn is_window_overrun(&self, now: f64, traffic: &Traffic) -> bool {
        now + REORDER >= self.belief.filling.test_at(traffic)
            && self.window_opens([0.0; 2], traffic) > Some(now + TICK / 2.0)
    }

    /// Counts the window's room once that is used up, which spares most calls a search of history.
    #[inline]
    pub(super) fn count_room(&mut self, now: f64, traffic: &Traffic) {
        if !self.surely_fits(traffic.usual, traffic)
            && let Some(Window { unit, holds, secs, began }) = self.window(traffic)
        {
            let room = holds - traffic.history.since((now - secs).max(began), unit);
            self.belief.fits_up_to = traffic.history.total(unit) + room;
        }
    }

    #[inline]
    fn surely_fits(&self, amounts: Amounts, traffic: &Traffic) -> bool {
        let unit = self.belief.blamed;
        traffic.history.total(unit) + amounts[unit] < self.belief.fits_up_to
    }

    /// When the window has room for a call of `amounts`, unless that is sure.
    #[inline]
    fn window_opens(&self, amounts: Amounts, traffic: &Traffic) -> Option<f64> {
        if self.surely_fits(amounts, traffic) || self.block.awaits_probe() {
            return None;
        }
        let Window { unit, holds, secs, began } = self.window(traffic)?;
        // This call and those in flight may prove to cost less than they reserve.
        let due = if unit == UNITS { traffic.settles_to } else { 1.0 };
        let price =
            due * self.charge(amounts[unit], traffic) - (1.0 - due) * traffic.in_flight[unit];
        let oldest = traffic.history.reach(holds - price, unit);
        (oldest >= began).then_some(oldest + secs)
    }

    /// What a call of `amount` must find room for. Only a sure window holds a large call back.
    #[inline]
    fn charge(&self, amount: f64, traffic: &Traffic) -> f64 {
        let usual = traffic.usual[self.belief.blamed] / traffic.settles_to;
        match (self.belief.filling.is_on(traffic), self.belief.is_doubtful) {
            (true, false) => amount,
            (true, true) => amount.min(usual),
            (false, _) => amount.min(usual) / 2.0,
        }
    }

    #[inline]
    fn window(&self, traffic: &Traffic) -> Option<Window> {
        let guess = self.belief.guess();
        let model = self.belief.model.filter(|_| !guess.is_on_test())?;
        let (unit, secs) = (self.belief.blamed, model.lag());
        let (pace, blur) = (self.pace(unit, traffic), traffic.history.error(secs));
        let window = if self.belief.filling.was_on_within(secs, traffic) {
            // Only the window holds calls back, so it keeps the margin: half in size, half in time.
            let margin = (1.0 - pace / guess.level).max(0.0) / 2.0;
            Window {
                unit,
                holds: pace.max(guess.level * (1.0 - margin)) * secs,
                secs: secs * (1.0 + margin) + blur + REORDER,
                began: f64::MIN,
            }
        } else {
            let began =
                if model.counting == Counting::Fixed { self.block.opened } else { f64::MIN };
            Window { unit, holds: pace.max(guess.level) * secs, secs: secs - blur, began }
        };
        (window.holds >= HANDFUL * traffic.usual[unit]).then_some(window)
    }
}
