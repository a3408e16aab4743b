//! The pace at a server that allows no burst at all, as nginx does by default.
//!
//! Such a server minds only the gap before each call, so each call is a test of its own and a
//! refusal calls for no pause. Uneven delays make refusals likelier by degrees, so the pace settles
//! where fewer than one call in a hundred is refused.

use super::super::HANDFUL;
use super::super::lesson::taught;
use super::super::traffic::Answered;

/// The least and the most that a refusal takes off the pace. It takes more the sooner it comes.
const CUT: [f64; 2] = [0.02, 0.3];

pub(super) struct Spacing {
    /// The last cut, which the calls since then win back. Zero until the start has met the limit.
    cut: f64,
    passed: f64,
    /// The refusals in a row, and when the last was heard.
    run: f64,
    cut_at: f64,
}

taught!(Spacing { cut, passed, run; times: cut_at });

impl Spacing {
    pub const START: Self = Self { cut: 0.0, passed: 0.0, run: 0.0, cut_at: f64::NEG_INFINITY };

    /// The factor for the pace after it has held a call back. `None` while the start goes on.
    pub fn grow(&mut self) -> Option<f64> {
        self.passed += 1.0;
        // Once the cut is won back and nothing is refused, the limit has risen.
        let laps = (self.passed * self.cut / (HANDFUL / 2.0)).max(1.0);
        let factor = 1.0 + (self.cut * self.cut / (HANDFUL / 2.0) * laps * laps * laps).min(CUT[0]);
        (self.cut > 0.0).then_some(factor)
    }

    /// The factor for the pace after `refusal`. `None` if the gaps do not explain the refusals,
    /// since they go on however wide those get.
    pub fn cut(&mut self, refusal: &Answered) -> Option<f64> {
        if refusal.sent < self.cut_at {
            return Some(1.0);
        }
        self.run = if self.passed > 1.0 { 1.0 } else { self.run + 1.0 };
        self.cut = (0.5 / self.passed).clamp(CUT[0], CUT[1]);
        (self.passed, self.cut_at) = (0.0, refusal.now);
        (self.run <= HANDFUL / 2.0).then_some(1.0 - self.cut)
    }
}
