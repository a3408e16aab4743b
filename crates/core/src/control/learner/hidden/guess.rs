//! A guess at a hidden limit, which is kept to for a while and then tested.

use super::super::lesson::taught;
use super::super::{MINUTE, SAME, TICK};
use super::panel::Verdict;

/// A test begins this far over the guess. That is soon felt, and costs few refusals.
const FIRST_LIFT: f64 = 0.015;
/// A test speeds up until it grows e-fold in this many seconds, so that a limit has time to answer it.
const FASTEST_RAMP: f64 = 8.0;

#[derive(Clone, Copy)]
pub(super) struct Guess {
    /// What was measured. Zero if nothing has been.
    pub level: f64,
    /// What it allows now.
    pub allowed: f64,
    /// How far past its level it may be without that being a test.
    spare: f64,
    pub test_at: f64,
    /// The seconds in which its test grows e-fold, at first.
    pub ramp: f64,
    /// The part by which its test begins over its level.
    first: f64,
    /// For how long its test has held calls back.
    tested: f64,
}

taught!(Guess { level, allowed, spare, ramp, first, tested; times: test_at });

impl Guess {
    pub const OPEN: Self = Self::new(0.0, f64::INFINITY, 0.0);

    pub const fn new(level: f64, allowed: f64, test_at: f64) -> Self {
        let spare = 2.0 * (allowed - level).max(0.0);
        Self { level, allowed, spare, test_at, ramp: FASTEST_RAMP, first: FIRST_LIFT, tested: 0.0 }
    }

    /// A test that is `hold` seconds off begins with what it expects to gain. It goes slowly enough
    /// for the window to answer it, and slower where a breach costs a fee, so that one is enough.
    pub fn plan_test(&mut self, hold: f64, verdict: &Verdict) {
        let Verdict { model, upside, fee, .. } = *verdict;
        self.first = FIRST_LIFT.max(upside);
        self.ramp = (hold.min(2.0 * MINUTE) / 2.5).min(FASTEST_RAMP + model.lag() / 4.0 + fee);
    }

    /// Tests it at once and briskly.
    pub fn test_now(&mut self) {
        self.test_at = f64::NEG_INFINITY;
        (self.first, self.ramp) = (self.first.max(SAME), self.ramp.min(TICK));
    }

    /// Whether its evidence still stands: calls have not passed at twice what was measured.
    pub fn stands(&self) -> bool {
        self.allowed < 2.0 * self.level
    }

    /// Whether it has grown past what was measured, so that a refusal is no surprise.
    pub fn is_on_test(&self) -> bool {
        self.level > 0.0 && self.allowed > self.level + self.spare
    }

    /// Follows a call that it held back for `held` seconds. Once its test is due, it steps past its
    /// level, and what it allows beyond that grows ever faster.
    pub fn grow(&mut self, now: f64, held: f64) {
        if now >= self.test_at {
            self.tested += held;
            let ramp = (self.ramp * self.ramp / self.tested).max(FASTEST_RAMP).min(self.ramp);
            let lift = (self.allowed - self.level) * (1.0 + (held / ramp).min(1.0));
            self.allowed = self.level + lift.max(self.first * self.level);
        }
    }

    pub fn rescale(&mut self, factor: f64) {
        self.level *= factor;
        self.allowed *= factor;
        self.spare *= factor;
    }
}
