//! The .NET library's steps around a cut and an increase: when to ask for them, and when to pause.

use std::time::Duration;

use super::meter::Meter;
use crate::{Call, Decision, Feedback, Options, Outcome, Pace, Pause, Rate, Rule, Time};

/// What a short [`Controller`](crate::Controller) knows. Rates are one instance's, in units per minute.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Situation {
    /// The current rate.
    pub rate: f64,
    /// This instance's share of `MinUnitsPerMinute`.
    pub min_rate: f64,
    /// This instance's share of `MaxUnitsPerMinute`.
    pub max_rate: f64,
    /// The rate that the last cut found too high.
    pub peak_rate: f64,
    /// The rate at which answers have been arriving.
    pub measured_rate: f64,
    /// The whole budget over this instance's share: the instance count, where shares are equal.
    pub instances: f64,
    /// Whether a request had to wait since the last decision.
    pub waited: bool,
    /// The time since the last decision, throttle or pause.
    pub since_increase: Duration,
    /// The time since the last cut or pause.
    pub since_cut: Duration,
}

pub(super) struct Answered<'a> {
    pub now: Time,
    pub options: &'a Options,
    pub call: &'a Call,
    pub answer: &'a Feedback,
}

/// What the steps remember. It outlives a change of controller.
#[derive(Debug)]
pub(crate) struct Steps {
    meter: Meter,
    peak_rate: f64,
    last_cut: Option<Time>,
    /// Both marks lie in the future during a pause, and move back only if it is cut short.
    increase_mark: Time,
    growth_origin: Time,
}

impl Steps {
    pub fn new(now: Time, rate: Rate) -> Self {
        Self {
            meter: Meter::new(now),
            peak_rate: rate.as_per_minute(),
            last_cut: None,
            increase_mark: now,
            growth_origin: now,
        }
    }

    pub fn measured_rate(&self) -> Rate {
        Rate::per_minute(self.meter.rate)
    }

    pub fn rescale(&mut self, factor: f64) {
        self.peak_rate *= factor;
        self.meter.rate *= factor;
    }

    pub fn hold_growth_until(&mut self, end: Time) {
        self.increase_mark = self.increase_mark.max(end);
        self.growth_origin = self.growth_origin.max(end);
    }

    pub fn allow_growth_from(&mut self, end: Time) {
        self.increase_mark = self.increase_mark.min(end);
        self.growth_origin = self.growth_origin.min(end);
    }

    #[inline(always)]
    pub fn measure(&mut self, now: Time, price: u32) {
        self.meter.record(now, price);
    }

    #[inline(always)]
    pub(super) fn decide(
        &mut self,
        pace: &mut Pace,
        answered: &Answered,
        cut: impl FnOnce(&Situation) -> f64,
        increase: impl FnOnce(&Situation) -> Option<f64>,
    ) -> Decision {
        match answered.answer.outcome {
            Outcome::Accepted => Decision::new(self.on_success(pace, answered.now, increase)),
            Outcome::Throttled | Outcome::Overloaded => self.on_throttle(pace, answered, cut),
            _ => Decision::new(Rule::Hold),
        }
    }

    #[inline(always)]
    fn on_success(
        &mut self,
        pace: &mut Pace,
        now: Time,
        increase: impl FnOnce(&Situation) -> Option<f64>,
    ) -> Rule {
        if now < self.increase_mark {
            return Rule::Hold;
        }
        let Some(wish) = increase(&self.situation(pace, now)) else { return Rule::Hold };
        self.increase_mark = now;
        pace.forget_wait();
        let (before, rate) = (pace.rate(), bounded(wish, pace));
        if rate != before {
            pace.set_rate(now, rate);
        }
        if rate <= before {
            Rule::Hold
        } else if rate < pace.max() {
            Rule::Increase
        } else {
            Rule::ReachedMax
        }
    }

    #[inline(never)]
    fn on_throttle(
        &mut self,
        pace: &mut Pace,
        answered: &Answered,
        cut: impl FnOnce(&Situation) -> f64,
    ) -> Decision {
        let Answered { now, options, call, answer } = *answered;
        self.increase_mark = self.increase_mark.max(now);
        let rule = match self.last_cut {
            Some(last) if call.sent_at < last => Rule::SentBeforeCut,
            Some(last) if now < last + options.decrease_cooldown => Rule::InCooldown,
            _ => {
                self.cut(pace, now, cut);
                Rule::Cut
            }
        };
        pace.forget_wait();
        let longest = options.max_pause().unwrap_or(Options::DOTNET_MAX_PAUSE);
        let pause = answer
            .retry_after
            .map(|asked| Pause { asked, applied: asked.min(longest) })
            .filter(|pause| !pause.applied.is_zero());
        Decision { rule, pause }
    }

    fn cut(&mut self, pace: &mut Pace, now: Time, cut: impl FnOnce(&Situation) -> f64) {
        let (before, measured) = (pace.rate().as_per_minute(), self.meter.rate);
        self.peak_rate = if measured > 0.0 { before.min(measured) } else { before };
        let rate = bounded(cut(&self.situation(pace, now)), pace);
        self.last_cut = Some(now);
        self.growth_origin = self.growth_origin.max(now);
        if rate < pace.rate() {
            pace.set_rate(now, rate);
        }
    }

    #[inline(always)]
    fn situation(&self, pace: &Pace, now: Time) -> Situation {
        Situation {
            rate: pace.rate().as_per_minute(),
            min_rate: pace.min().as_per_minute(),
            max_rate: pace.max().as_per_minute(),
            peak_rate: self.peak_rate,
            measured_rate: self.meter.rate,
            instances: pace.instances(),
            waited: pace.waited(),
            since_increase: now - self.increase_mark,
            since_cut: now - self.growth_origin,
        }
    }
}

#[inline(always)]
fn bounded(per_minute: f64, pace: &Pace) -> Rate {
    if per_minute.is_nan() { pace.rate() } else { pace.clamp(Rate::per_minute(per_minute)) }
}
