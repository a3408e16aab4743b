//! How far under a measure to stay, and for how long before it is tested.

use super::super::lesson::taught;
use super::super::{DEAR_WAIT, HANDFUL, LONG_WAIT, MINUTE, SAME, TICK};
use super::model::NOISE;
use super::panel::Verdict;

/// The share of the calls that tests of a sure measure may lose to refusals.
const REFUSAL_BUDGET: f64 = 0.003;
/// The share of the time that they may lose to penalties, or hold interactive calls up.
const PENALTY_BUDGET: f64 = 0.03;
/// The least and the most seconds between such tests, penalties aside. A quota that has risen
/// should be found within minutes.
const PATIENCE: [f64; 2] = [90.0, 420.0];
/// No measure is kept to for longer, whatever a test may cost.
const LONGEST_HOLD: f64 = 120.0 * MINUTE;

/// How a block came about, and what it cost.
pub(super) struct Outcome {
    pub verdict: Verdict,
    /// Whether it came while the pace was under the last measure.
    pub is_surprise: bool,
    /// Whether it was the first, and too brief to show the window.
    pub is_sketchy: bool,
    /// Whether it was the first, and only probes found its end. They overshoot as they back off.
    pub is_timed_by_probes: bool,
    /// Whether it named a long wait that no block had named before.
    pub is_new_wait: bool,
    /// The new measure over the last one.
    pub change: f64,
    /// The seconds that one call takes of the new pace, and the calls that a test may have refused.
    pub call_secs: f64,
    pub refusals: f64,
    pub resumes: f64,
    pub instances: f64,
    /// The seconds for which it held up interactive calls, as the next test may.
    pub stall: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Schedule {
    /// A fading count of its surprises. Many of them mean that other clients share the quota.
    surprises: f64,
    /// When the quota last fell, or was first measured on little evidence.
    unsure_from: f64,
}

taught!(Schedule { surprises; times: unsure_from });

impl Schedule {
    pub const START: Self = Self { surprises: 0.0, unsure_from: f64::NEG_INFINITY };

    pub fn next(self, block: &Outcome) -> Self {
        let Outcome { is_surprise, change, resumes, .. } = *block;
        let has_fallen = is_surprise && change < 1.0 - 2.0 * SAME;
        Self {
            surprises: if is_surprise { self.surprises + 1.0 } else { self.surprises * 0.75 },
            unsure_from: if has_fallen || block.is_sketchy { resumes } else { self.unsure_from },
        }
    }

    pub fn suspects_rivals(self) -> bool {
        self.surprises >= 2.0
    }

    pub fn margin(self, block: &Outcome) -> f64 {
        // A miss is dear where other instances feel it, or it brings a penalty.
        let dearness = (block.instances - 1.0).min(1.0) + (block.verdict.fee / DEAR_WAIT).min(1.0);
        // Calls come whole.
        let coarseness = (block.call_secs / MINUTE * (1.0 + self.surprises)).min(1.0) / 4.0;
        NOISE * (1.0 + 2.0 * dearness) + coarseness
    }

    /// The seconds until the next test.
    pub fn hold(self, block: &Outcome) -> f64 {
        let Outcome { verdict: Verdict { model, upside, fee, .. }, call_secs, instances, .. } =
            *block;
        // Every instance pays for the tests of each, and an unsure measure is kept to only for as
        // long as it has held: a quota that has fallen often comes back soon.
        let shared = (PATIENCE[0] * instances * instances).min(LONG_WAIT);
        let sure = patience(block.refusals * call_secs).max(shared);
        let sure = sure.max((block.stall / PENALTY_BUDGET).min(2.0 * LONG_WAIT));
        let held = if block.is_timed_by_probes { 0.0 } else { block.resumes - self.unsure_from };
        let sure = sure.min(held.max(MINUTE / 4.0)).max(fee * instances / PENALTY_BUDGET);
        // Putting off a test that is likely to pay only loses more.
        let doubt = (upside / SAME) * (upside / SAME);
        // Slow clients, above all those that share a quota, would do little else than test.
        let calls = 2.0 * HANDFUL * (1.0 + 2.0 * self.surprises);
        let least = (calls * call_secs).max(HANDFUL * TICK * instances).min(4.0 * LONG_WAIT);
        (sure / (1.0 + doubt * doubt))
            .min(if block.is_new_wait { 2.0 * LONG_WAIT } else { LONGEST_HOLD })
            .max(model.lag().min(2.0 * MINUTE))
            .max(least)
    }
}

/// For how long to keep to a sure measure, if a test is refused `refused` seconds' worth of calls.
fn patience(refused: f64) -> f64 {
    (refused / REFUSAL_BUDGET).clamp(PATIENCE[0], PATIENCE[1])
}

/// The same for a cap, whose test also brings a `pause`.
pub(super) fn patience_with_cap(refused: f64, pause: f64) -> f64 {
    patience(refused).max(pause / PENALTY_BUDGET).min(LONGEST_HOLD)
}
