//! The controller that measures the quota instead of circling it.

use std::time::Duration;

use super::{Decision, Report};
use crate::{Outcome, Pause, Rule, Time};

/// The longest `Retry-After` that is honoured in full.
const LONGEST_PAUSE: Duration = Duration::from_secs(24 * 3600);
const WINDOW_SECS: usize = 60;

pub(crate) struct Learner {
    /// The units accepted in each of the last seconds.
    accepted: [f64; WINDOW_SECS],
    second: u64,
    estimate: Option<f64>,
    last_throttle: Time,
    last_growth: Time,
}

impl Learner {
    pub fn new(now: Time) -> Self {
        Self {
            accepted: [0.0; WINDOW_SECS],
            second: now.as_secs_f64() as u64,
            estimate: None,
            last_throttle: now,
            last_growth: now,
        }
    }

    pub fn estimate(&self) -> Option<f64> {
        self.estimate
    }

    pub fn rescale(&mut self, factor: f64) {
        self.estimate = self.estimate.map(|estimate| estimate * factor);
        self.accepted.iter_mut().for_each(|units| *units *= factor);
    }

    pub fn hold_growth_until(&mut self, end: Time) {
        self.last_growth = self.last_growth.max(end);
    }

    pub fn decide(&mut self, report: &Report) -> Decision {
        let second = report.now.as_secs_f64() as u64;
        for passed in (self.second + 1..=second).take(WINDOW_SECS) {
            self.accepted[passed as usize % WINDOW_SECS] = 0.0;
        }
        self.second = second;
        let pause = report
            .feedback
            .retry_after
            .map(|asked| Pause { asked, applied: asked.min(LONGEST_PAUSE) });
        match report.feedback.outcome {
            Outcome::Accepted => self.on_success(report),
            Outcome::Throttled => Decision { pause, ..self.on_throttle(report) },
            Outcome::Overloaded => Decision { pause, ..Decision::hold(report.rate) },
            Outcome::Exhausted | Outcome::Ignored => Decision::hold(report.rate),
        }
    }

    fn on_success(&mut self, report: &Report) -> Decision {
        self.accepted[self.second as usize % WINDOW_SECS] += f64::from(report.cost);
        if report.now.secs_since(self.last_growth) < 1.0 {
            return Decision::hold(report.rate);
        }
        self.last_growth = report.now;
        let calm = report.now.secs_since(self.last_throttle) / 300.0;
        let growth = if self.estimate.is_some() { (calm * calm * 0.01).min(0.03) } else { 0.03 };
        let rate = report.share.clamp(report.rate * if report.waited { 1.0 + growth } else { 1.0 });
        let rule = if rate > report.rate { Rule::Increase } else { Rule::Hold };
        Decision { rule, rate, pause: None, clears_waited: true }
    }

    fn on_throttle(&mut self, report: &Report) -> Decision {
        if report.sent_at < self.last_throttle {
            return Decision { rule: Rule::SentBeforeCut, ..Decision::hold(report.rate) };
        }
        self.last_throttle = report.now;
        let measured = self.accepted.iter().sum::<f64>().clamp(0.45 * report.rate, report.rate);
        self.estimate = Some(measured);
        let rate = report.share.clamp(0.985 * measured);
        Decision { rule: Rule::Measured, rate, pause: None, clears_waited: true }
    }
}
