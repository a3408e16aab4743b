//! The pace at a server that allows no burst at all, as nginx does by default.
//!
//! Such a server minds only the gap before each call, so each call is a test of its own and a
//! refusal calls for no pause. Uneven delays make refusals likelier by degrees, so the pace settles
//! where one call in two hundred is refused, besides those that no gap would save.

use super::super::history::GRAIN;
use super::super::lesson::taught;
use super::super::traffic::Answered;
use super::super::{HANDFUL, SAME};

/// The least and the most that a refusal takes off the pace. It takes more the sooner it comes.
const CUT: [f64; 2] = [0.02, 0.3];

pub(super) struct Spacing {
    /// The last cut, which the calls since then win back. Zero until the start has met the limit.
    cut: f64,
    passed: f64,
    /// The cuts in all and in a row, and when the last was made.
    cuts: f64,
    run: f64,
    cut_at: f64,
    /// The pace, as a part of the highest that has lasted.
    part: f64,
    /// The share of the calls that strays and other clients seem to take, and how many refusals
    /// that excuses now.
    strays: f64,
    excuses: f64,
    /// The seconds that a prompt refusal takes.
    prompt: f64,
}

taught!(Spacing { cut, passed, cuts, run, part, strays, excuses, prompt; times: cut_at });

impl Spacing {
    pub const START: Self = Self {
        cut: 0.0,
        passed: 0.0,
        cuts: 0.0,
        run: 0.0,
        cut_at: f64::NEG_INFINITY,
        part: f64::INFINITY,
        strays: 0.0,
        excuses: 0.0,
        prompt: f64::INFINITY,
    };

    /// Whether a cap may still be the cause. Later on, strays would look like one by chance.
    pub fn is_new(&self) -> bool {
        self.cuts < HANDFUL
    }

    /// The factor for the pace after it has held a call back. `None` while the start goes on.
    pub fn grow(&mut self) -> Option<f64> {
        self.passed += 1.0;
        // Once the cut is won back and nothing is refused, the limit has risen.
        let laps = (self.passed * self.cut / (HANDFUL / 2.0)).max(1.0);
        let factor = 1.0 + (self.cut * self.cut / (HANDFUL / 2.0) * laps * laps * laps).min(CUT[0]);
        if self.passed > HANDFUL {
            self.part = (self.part * factor).min(1.0);
        }
        self.excuses = (self.excuses + self.strays).min(HANDFUL / 2.0);
        (self.cut > 0.0).then_some(factor)
    }

    /// The part that `refusal` takes off the pace. `None` if the gaps do not explain the refusals,
    /// since they come in a row however wide those get.
    pub fn cut(&mut self, refusal: &Answered) -> Option<f64> {
        // A slow refusal was held up by a stall, and arrived in a bunch that no gap would prevent.
        let took = refusal.now - refusal.sent;
        self.prompt = took.min(self.prompt * (1.0 + SAME)).max(GRAIN / 2.0);
        if refusal.sent < self.cut_at || took > 3.0 * self.prompt {
            return Some(0.0);
        }
        if self.excuses >= 1.0 {
            self.excuses -= 1.0;
            return Some(0.0);
        }
        // The start soon overshoots a true limit, so a lone refusal does not end it.
        if self.cut == 0.0 && self.passed > HANDFUL {
            self.passed = 0.0;
            return Some(0.0);
        }
        self.count_strays();
        self.run = if self.passed > 1.0 { 1.0 } else { self.run + 1.0 };
        // Once a pace has lasted, refusals that are not in a row come close together only by chance.
        let most = if self.part.is_finite() && self.run == 1.0 { SAME } else { CUT[1] };
        self.cut = (0.5 / self.passed).clamp(CUT[0], most);
        (self.passed, self.cuts, self.cut_at) = (0.0, self.cuts + 1.0, refusal.now);
        self.part *= 1.0 - self.cut;
        (self.run <= HANDFUL / 2.0).then_some(self.cut)
    }

    /// A refusal far under a pace that has lasted is no gap's fault, or the pace would sink for good.
    fn count_strays(&mut self) {
        if self.part > 0.5 {
            self.strays *= 0.9;
        } else if self.strays < SAME {
            self.strays += 0.02;
        } else {
            // They are too many for strays, so the limit has fallen.
            self.part = 1.0;
        }
    }
}
