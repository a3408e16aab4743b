//! Whether to fill a hidden window as soon as it has room, how fast, and for how long.
//!
//! An even pace does as much in the long run, but ends a job up to a window later. Only an even pace
//! shows whether the window is right, though, so filling is for the first few.

use super::super::lesson::taught;
use super::super::traffic::Traffic;
use super::super::{HANDFUL, LONG_WAIT, SAME, TICK};
use super::block::Block;
use super::panel::Verdict;

/// The windows that are filled, counted from the first block.
const WINDOWS: f64 = 7.0;
/// The seconds that filling must save. More where refusals name no wait, since a miss costs more.
const LEAST_GAIN: [f64; 2] = [4.0, 15.0];

#[derive(Clone, Copy)]
pub(super) struct Filling {
    /// How many times its measure it sends while there is room.
    pub haste: f64,
    /// When the first block began.
    from: f64,
    pub until: f64,
    test_at: f64,
}

taught!(Filling { haste; times: from, until, test_at });

impl Filling {
    pub const START: Self =
        Self { haste: 1.0, from: f64::INFINITY, until: f64::NEG_INFINITY, test_at: f64::INFINITY };

    /// Bursts would leave no room for other instances, or for interactive calls.
    #[inline]
    pub fn is_on(self, traffic: &Traffic) -> bool {
        self.was_on_within(0.0, traffic)
    }

    #[inline]
    pub fn was_on_within(self, secs: f64, traffic: &Traffic) -> bool {
        traffic.last_sent < self.until + secs && traffic.has_quota_to_itself()
    }

    /// From when a test may go into a full window.
    #[inline]
    pub fn test_at(self, traffic: &Traffic) -> f64 {
        if self.is_on(traffic) { self.test_at } else { f64::INFINITY }
    }

    /// Makes way for a test that is `due`. Only a named wait makes sense of one in a full window.
    /// One that finds no moment in two `window`s ends the filling too.
    pub fn plan_test(&mut self, due: f64, window: f64, block: &Block) {
        if block.told > 0.0 {
            (self.test_at, self.until) = (due, self.until.min(due + 2.0 * window));
        } else {
            self.until = self.until.min(due);
        }
    }

    /// It goes no faster than the API has taken calls, and not at all where a breach has a fee or
    /// rivals bring long blocks about.
    pub fn after(
        self,
        block: &Block,
        verdict: &Verdict,
        has_rivals: bool,
        traffic: &Traffic,
    ) -> Self {
        let (window, from) = (verdict.model.lag(), self.from.min(block.began));
        let haste = peak_rate(block, verdict, traffic) / verdict.rate;
        let gain = window * (1.0 - 1.0 / haste);
        let is_worth_it = haste > 1.0 + 3.0 * SAME
            && gain > LEAST_GAIN[usize::from(block.told == 0.0)]
            && verdict.fee == 0.0
            && !(has_rivals && block.lasted() > TICK);
        let filling =
            Self { haste, from, until: from + (WINDOWS * window).min(LONG_WAIT), ..Self::START };
        if is_worth_it && filling.is_on(traffic) { filling } else { Self { from, ..Self::START } }
    }
}

/// The highest rate in a slice of the window that led up to `block`.
fn peak_rate(block: &Block, verdict: &Verdict, traffic: &Traffic) -> f64 {
    let slice = verdict.model.window / HANDFUL;
    let since = |back| traffic.history.since(block.began - f64::from(back) * slice, verdict.blamed);
    (0..HANDFUL as u32).map(|back| since(back + 1) - since(back)).fold(0.0, f64::max) / slice
}
