//! How the pace moves between blocks.

use super::Setting;

/// The growth in a second before the first block, and the most at any time but a return.
const FAST: f64 = 0.03;
/// How much the start slows as it leaves the initial pace behind, so that it overshoots less.
const START_EASING: f64 = 0.4;
/// The growth in a second on the way back to a remembered pace.
const RETURNING: f64 = 0.05;
/// The most growth in one step, since rare answers make long steps.
const LARGEST_STEP: f64 = 0.15;

/// The seconds after which a probe turns bold, and how that grows while blocks confirm the quota.
const LEAST_PATIENCE: f64 = 160.0;
const MOST_PATIENCE: f64 = 400.0;
const PATIENCE_GROWTH: f64 = 2.2;
/// The patience for each second of a penalty.
const PENALTY_PATIENCE: f64 = 20.0;
/// Over `x` patiences, a probe adds `CREEP · x + BOLD · x⁴` of the pace.
const CREEP: f64 = 0.003;
const BOLD: f64 = 0.005;
/// How far a measurement may be from the last one and still confirm it, beyond the margin.
const CONFIRMING: f64 = 0.05;

/// A quota below this part of what worked is a drop, which may pass.
const DROP: f64 = 0.85;
/// The seconds from a drop to the first return, of which at least `SOON` follow the pause.
const RETURN_AFTER: f64 = 40.0;
const SOON: f64 = 15.0;
/// How the wait grows with each return that fails.
const RETURN_BACKOFF: f64 = 1.3;
/// The seconds until a higher quota that some models measured is tried, if it is this much higher.
const HOPE_AFTER: f64 = 10.0;
const WORTH_HOPING: f64 = 1.08;

const PRICE_POWER: f64 = 0.3;
const WEALTH_POWER: f64 = 1.0;
const POOREST: f64 = 0.25;
const RICHEST: f64 = 1.5;

/// What the panel made of a block.
pub(super) struct Measurement {
    pub quota: f64,
    /// The part of it to leave unused.
    pub margin: f64,
    /// What the same model measured at the block before.
    pub earlier: Option<f64>,
    /// The highest pace that worked until the block.
    pub worked: f64,
    /// The highest quota that is still likely.
    pub hope: f64,
    pub window: f64,
    pub pause: f64,
    pub is_penalty: bool,
}

/// A milestone of a [`Probe`].
pub(super) enum Turn {
    /// It set out for a remembered or hoped-for pace.
    Returning,
    /// It ran out of patience.
    Bold,
}

#[derive(Clone, Copy)]
pub(super) struct Probe {
    pub pace: f64,
    /// The requests that the last block refused.
    pub refusals: f64,
    /// The pace that it is probing from.
    base: f64,
    /// The seconds for which the limiter has held traffic back since the last block.
    calm: f64,
    /// `None` until the first block.
    patience: Option<f64>,
    goal: Option<Goal>,
}

/// A higher pace to try after some calm.
#[derive(Clone, Copy)]
struct Goal {
    pace: f64,
    after: f64,
    /// Whether to try again after a failure.
    persists: bool,
}

impl Probe {
    pub fn new(pace: f64) -> Self {
        Self { pace, refusals: 0.0, base: pace, calm: 0.0, patience: None, goal: None }
    }

    pub fn rescale(&mut self, factor: f64) {
        self.pace *= factor;
        self.base *= factor;
        self.goal = self.goal.map(|goal| Goal { pace: goal.pace * factor, ..goal });
    }

    /// The probe that starts just under a measured quota.
    pub fn after(&self, measured: &Measurement, setting: Setting) -> Self {
        let pace = measured.quota * (1.0 - measured.margin);
        Self {
            refusals: 1.0,
            patience: Some(self.patience_after(measured)),
            goal: self.goal_after(measured, setting).filter(|_| !measured.is_penalty),
            ..Self::new(pace)
        }
    }

    /// Grows for `secs` in which the limiter held traffic back.
    pub fn advance(&mut self, secs: f64, setting: Setting) -> Option<Turn> {
        let calm_before = self.calm;
        self.calm += secs;
        let grown = |growth: f64| self.pace * (1.0 + (growth * secs).min(LARGEST_STEP));
        let Some(patience) = self.patience else {
            let ease = libm::pow(setting.initial_pace / self.pace, START_EASING);
            self.pace = grown(FAST * ease.clamp(0.5, 1.0));
            return None;
        };
        if let Some(goal) = self.goal.filter(|g| self.calm > g.after && self.pace < g.pace) {
            self.pace = grown(RETURNING).min(goal.pace);
            self.base = self.pace;
            return (calm_before <= goal.after).then_some(Turn::Returning);
        }
        let patience = patience * self.caution(setting);
        let x = self.calm / patience;
        self.pace = grown(((CREEP + 4.0 * BOLD * x * x * x) / patience).min(FAST));
        (calm_before <= patience && patience < self.calm).then_some(Turn::Bold)
    }

    /// What the patience is multiplied by.
    fn caution(&self, setting: Setting) -> f64 {
        // Probe less often where a block costs the fleet more throttles.
        let price = libm::pow(self.refusals * setting.instances / 5.0, PRICE_POWER).min(3.0);
        // Of two clients with like settings, the slower probes sooner, which evens out their parts.
        let wealth = libm::pow(self.base / (2.0 * setting.initial_pace), WEALTH_POWER);
        price * wealth.clamp(POOREST, RICHEST)
    }

    fn patience_after(&self, measured: &Measurement) -> f64 {
        let least = LEAST_PATIENCE.max(measured.window);
        let grown = self.patience.unwrap_or(0.0) * PATIENCE_GROWTH;
        let confirms =
            |earlier: f64| (measured.quota / earlier - 1.0).abs() < CONFIRMING + measured.margin;
        if measured.is_penalty {
            let least = PENALTY_PATIENCE * measured.pause;
            grown.clamp(least, 10.0 * least)
        } else if measured.earlier.is_some_and(confirms) {
            grown.min(MOST_PATIENCE).max(least)
        } else {
            least
        }
    }

    fn goal_after(&self, measured: &Measurement, setting: Setting) -> Option<Goal> {
        let Measurement { quota, margin, worked, hope, .. } = *measured;
        let first_wait = (RETURN_AFTER - measured.pause).max(SOON);
        // A goal that was reached and held for a while belongs to an earlier drop.
        let is_open = |goal: &Goal| goal.persists && self.calm < goal.after + LEAST_PATIENCE;
        if let Some(goal) = self.goal.filter(|goal| is_open(goal) && quota < 0.9 * goal.pace) {
            let has_failed = self.calm > goal.after;
            let later = (goal.after * RETURN_BACKOFF).max(first_wait);
            let after = if has_failed { later } else { goal.after };
            (after < MOST_PATIENCE).then_some(Goal { after, ..goal })
        } else if measured.earlier.is_none() && quota < 0.9 * setting.initial_pace {
            // A newcomer to a busy quota has measured only the crumbs that others left.
            Some(Goal { pace: setting.initial_pace.max(hope), after: SOON, persists: true })
        } else if quota < DROP * worked {
            let pace = (worked * (1.0 - margin)).min(self.pace);
            Some(Goal { pace, after: first_wait, persists: true })
        } else {
            let pace = hope * (1.0 - margin);
            (hope > WORTH_HOPING * quota).then_some(Goal {
                pace,
                after: HOPE_AFTER,
                persists: false,
            })
        }
    }
}
