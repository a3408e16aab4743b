use std::cmp::Ordering;

use quotapace_core::{ControllerKind, OptionError};
use serde::{Deserialize, Serialize};

use super::Score;
use crate::typing;
use quotapace_sim::Scenario;
use quotapace_sim::typed::number_in;

/// Defaults that stay far below the quota get no throttles, which is no bar to hold others to.
const FEW_THROTTLES: f64 = 0.001;

/// The most throughput within these bounds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    /// The most throttles, as a fraction of the attempts sent. `None` allows as many as the
    /// defaults get, or 0.1% if that is more.
    pub max_throttle_rate: Option<f64>,
    /// The longest p95 wait, in seconds. With a bound, the queue's length is tuned too.
    pub max_wait_s: Option<f64>,
    /// How far the true quota may be from the scenario's either way, as a fraction of it.
    pub quota_range: f64,
    /// Whether to keep to what the .NET library accepts.
    pub dotnet_only: bool,
}

impl Default for Goal {
    fn default() -> Self {
        Self { max_throttle_rate: None, max_wait_s: None, quota_range: 0.1, dotnet_only: false }
    }
}

impl Goal {
    /// Sets the bound on throttles from a percentage; blank text removes it.
    pub fn set_max_throttled(&mut self, percent: &str) -> Result<(), OptionError> {
        self.max_throttle_rate = read("max-throttled", percent, "%", 100.0)?.map(|p| p / 100.0);
        Ok(())
    }

    /// Sets the bound on the p95 wait from seconds; blank text removes it.
    pub fn set_max_wait(&mut self, secs: &str) -> Result<(), OptionError> {
        self.max_wait_s = read("max-wait", secs, "s", 86_400.0)?;
        Ok(())
    }

    /// Sets the range around the quota from a percentage; blank text gives the default.
    pub fn set_quota_range(&mut self, percent: &str) -> Result<(), OptionError> {
        let percent = read("quota-range", percent, "%", 90.0)?;
        self.quota_range = percent.map_or(Self::default().quota_range, |percent| percent / 100.0);
        Ok(())
    }

    pub(super) fn check(&self, scenario: &Scenario) -> Result<(), OptionError> {
        if self.dotnet_only && scenario.fleet.is_some() {
            return Err(OptionError {
                key: "fleet".into(),
                value: "on".into(),
                allowed: "static to tune for the .NET library, which has no fleets".into(),
            });
        }
        Ok(())
    }

    pub(super) fn controllers(self) -> impl Iterator<Item = ControllerKind> {
        let all = ControllerKind::ALL.iter().copied();
        all.filter(move |&kind| !self.dotnet_only || kind != ControllerKind::Learner)
    }

    pub(super) fn is_met(&self, score: &Score, defaults: &Score) -> bool {
        self.shortfall(score, defaults, 1.0) == 0.0
    }

    /// Met with enough to spare that other seeds should agree.
    pub(super) fn is_safely_met(&self, score: &Score, defaults: &Score) -> bool {
        self.shortfall(score, defaults, 0.92) == 0.0
    }

    pub(super) fn allows_wait(&self, score: &Score) -> bool {
        self.max_wait_s.is_none_or(|most| score.p95_wait_s <= most)
    }

    /// The better score first: nearer to `margin` times the bounds, and then faster.
    pub(super) fn compare(&self, a: &Score, b: &Score, defaults: &Score, margin: f64) -> Ordering {
        let shortfall = |score| self.shortfall(score, defaults, margin);
        (shortfall(a).total_cmp(&shortfall(b)))
            .then(b.throughput.total_cmp(&a.throughput))
            .then(a.throttled.total_cmp(&b.throttled))
            .then(a.p95_wait_s.total_cmp(&b.p95_wait_s))
    }

    /// How far past the bounds a score is, each relative to its size.
    fn shortfall(&self, score: &Score, defaults: &Score, margin: f64) -> f64 {
        let excess = |value: f64, most: f64| (value - most * margin).max(0.0) / most.max(1e-6);
        let throttles = match self.max_throttle_rate {
            Some(most) => excess(score.throttle_rate, most),
            None => excess(score.throttled, defaults.throttled)
                .min(excess(score.throttle_rate, FEW_THROTTLES)),
        };
        throttles + self.max_wait_s.map_or(0.0, |most| excess(score.p95_wait_s, most))
    }
}

fn read(key: &str, text: &str, unit: &str, most: f64) -> Result<Option<f64>, OptionError> {
    let typed = Some(text).filter(|text| !text.trim().is_empty());
    let number = typed.map(|typed| number_in(&typing::plain(typed, unit)?, 0.0..=most));
    number.transpose().map_err(|allowed| OptionError::unreadable(key, text, allowed))
}
