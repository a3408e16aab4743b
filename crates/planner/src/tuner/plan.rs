//! How much is tried at each stage. It follows from the scenario alone, never from a clock.

use quotapace_core::{ControllerKind, OptionError};

use super::Goal;
use super::job::Trial;
use quotapace_sim::Scenario;

/// The most requests in a race that the tuner takes on.
const MAX_REQUESTS: f64 = 2.5e7;
/// Larger races get a smaller search, down to [`LEAST_EFFORT`] of the full one.
const FULL_EFFORT_REQUESTS: f64 = 40_000.0;
const LEAST_EFFORT: f64 = 0.4;
const GENERATIONS: u32 = 9;
/// Far from the seeds that the user races on, so that those stay fresh as well.
const SEED_STRIDE: u32 = 1_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// New candidates on a few trials, the same in every generation.
    Generation(u32),
    /// The best of them on more trials, which decides the pick.
    Final,
    /// The pick on trials that had no part in choosing it.
    Confirmation,
}

pub(super) struct Plan {
    effort: f64,
    goal: Goal,
}

impl Plan {
    pub fn new(scenario: &Scenario, goal: &Goal) -> Result<Self, OptionError> {
        scenario.check_work(MAX_REQUESTS, " to tune")?;
        // Both the candidates and the trials shrink by this.
        let effort = libm::sqrt(FULL_EFFORT_REQUESTS / scenario.work()).clamp(LEAST_EFFORT, 1.0);
        Ok(Self { effort, goal: *goal })
    }

    /// How many of a controller's candidates run in a stage: more where it has more to tune.
    pub fn candidates(&self, stage: Stage, controller: ControllerKind) -> usize {
        let per_generation = match controller {
            ControllerKind::Aimd => 14,
            ControllerKind::Cubic => 6,
            ControllerKind::Learner => 4,
        };
        self.scaled(match stage {
            Stage::Generation(0) => 2 * per_generation,
            Stage::Generation(_) => per_generation,
            Stage::Final => per_generation / 2,
            Stage::Confirmation => 1,
        })
    }

    pub fn after_generation(&self, number: u32) -> Stage {
        if number + 1 < GENERATIONS { Stage::Generation(number + 1) } else { Stage::Final }
    }

    /// Each on its own seed, with quotas evenly over the range from end to end.
    pub fn trials(&self, stage: Stage) -> Vec<Trial> {
        let (block, count) = match stage {
            Stage::Generation(_) => (1, self.scaled(6)),
            Stage::Final => (2, self.scaled(16)),
            Stage::Confirmation => (3, self.scaled(21)),
        };
        let trial = |index: usize| {
            let place = 2.0 * index as f64 / (count - 1) as f64 - 1.0;
            Trial {
                seed_step: block * SEED_STRIDE + index as u32,
                quota_per_mille: libm::round(1000.0 * (1.0 + place * self.goal.quota_range)) as u32,
            }
        };
        (0..count).map(trial).collect()
    }

    /// The part of all the work that is done when `part` of `stage` is.
    pub fn progress(&self, stage: Stage, part: f64) -> f64 {
        let stages =
            || (0..GENERATIONS).map(Stage::Generation).chain([Stage::Final, Stage::Confirmation]);
        let work = |stage| {
            let of = |controller| self.candidates(stage, controller);
            let candidates: usize = self.goal.controllers().map(of).sum();
            (candidates * self.trials(stage).len()) as f64
        };
        let before: f64 = stages().take_while(|&other| other != stage).map(work).sum();
        (before + part * work(stage)) / stages().map(work).sum::<f64>()
    }

    fn scaled(&self, count: u32) -> usize {
        libm::ceil(f64::from(count) * self.effort) as usize
    }
}
