use super::meter::Meter;
use super::{Controller, Decision, Report, Situation};
use crate::{ControllerKind, Outcome, Pause, Rule, Time};

/// The throttle and success steps around a [`Controller`]: when to ask it, and when to pause.
pub(crate) struct CurveControl {
    /// Takes the place of the built-in controller, and survives reloads.
    pub custom: Option<Box<dyn Controller>>,
    meter: Meter,
    peak_rate: f64,
    last_cut: Option<Time>,
    /// Both marks lie in the future during a pause, and never move back.
    increase_mark: Time,
    growth_origin: Time,
}

impl CurveControl {
    pub fn new(now: Time, rate: f64) -> Self {
        Self {
            custom: None,
            meter: Meter::new(now),
            peak_rate: rate,
            last_cut: None,
            increase_mark: now,
            growth_origin: now,
        }
    }

    pub fn measured_rate(&self) -> f64 {
        self.meter.rate
    }

    pub fn rescale(&mut self, factor: f64) {
        self.peak_rate *= factor;
        self.meter.rate *= factor;
    }

    pub fn hold_growth_until(&mut self, end: Time) {
        self.increase_mark = self.increase_mark.max(end);
        self.growth_origin = self.growth_origin.max(end);
    }

    #[inline(always)]
    pub fn measure(&mut self, report: &Report) {
        self.meter.record(report.now, report.cost);
    }

    #[inline(always)]
    pub fn decide(&mut self, report: &Report) -> Decision {
        match report.feedback.outcome {
            Outcome::Accepted => self.on_success(report),
            Outcome::Throttled | Outcome::Overloaded => self.on_throttle(report),
            Outcome::Exhausted | Outcome::Ignored => Decision::hold(report.rate),
        }
    }

    #[inline(always)]
    fn on_success(&mut self, report: &Report) -> Decision {
        if report.now < self.increase_mark {
            return Decision::hold(report.rate);
        }
        let situation = self.situation(report);
        // Dispatched statically, because this runs for every answer.
        let answer = match (&self.custom, report.options.controller) {
            (Some(custom), _) => custom.increase(&situation),
            (None, ControllerKind::Cubic) => report.options.cubic.increase(&situation),
            (None, _) => report.options.aimd.increase(&situation),
        };
        let Some(answer) = answer else {
            return Decision::hold(report.rate);
        };
        self.increase_mark = report.now;
        let rate = bounded(answer, report);
        let rule = if rate <= report.rate {
            Rule::Hold
        } else if rate < report.share.max_rate {
            Rule::Increase
        } else {
            Rule::ReachedMax
        };
        Decision { rule, clears_waited: true, ..Decision::hold(rate) }
    }

    fn on_throttle(&mut self, report: &Report) -> Decision {
        self.increase_mark = self.increase_mark.max(report.now);
        let (rule, rate) = match self.last_cut {
            Some(cut) if report.sent_at < cut => (Rule::SentBeforeCut, report.rate),
            Some(cut) if report.now < cut + report.options.decrease_cooldown => {
                (Rule::InCooldown, report.rate)
            }
            _ => (Rule::Cut, self.cut(report)),
        };
        let pause = report
            .feedback
            .retry_after
            .map(|asked| Pause { asked, applied: asked.min(report.options.max_pause) })
            .filter(|pause| !pause.applied.is_zero());
        Decision { rule, pause, clears_waited: true, ..Decision::hold(rate) }
    }

    fn cut(&mut self, report: &Report) -> f64 {
        let measured = self.meter.rate;
        self.peak_rate = if measured > 0.0 { report.rate.min(measured) } else { report.rate };
        let situation = self.situation(report);
        let answer = match (&self.custom, report.options.controller) {
            (Some(custom), _) => custom.cut(&situation),
            (None, ControllerKind::Cubic) => report.options.cubic.cut(&situation),
            (None, _) => report.options.aimd.cut(&situation),
        };
        self.last_cut = Some(report.now);
        self.growth_origin = self.growth_origin.max(report.now);
        bounded(answer, report).min(report.rate)
    }

    #[inline(always)]
    fn situation(&self, report: &Report) -> Situation {
        Situation {
            rate: report.rate,
            min_rate: report.share.min_rate,
            max_rate: report.share.max_rate,
            peak_rate: self.peak_rate,
            measured_rate: self.meter.rate,
            instances: report.share.divisor,
            waited: report.waited,
            since_increase: report.now - self.increase_mark,
            since_cut: report.now - self.growth_origin,
        }
    }
}

#[inline]
fn bounded(answer: f64, report: &Report) -> f64 {
    if answer.is_nan() { report.rate } else { report.share.clamp(answer) }
}
