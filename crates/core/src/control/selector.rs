use super::curve::CurveControl;
use super::learner::Learner;
use super::{Controller, Decision, Report};
use crate::{ControllerKind, Options, Time};

/// Hands each answer to the controller in charge.
pub(crate) struct Control {
    curve: CurveControl,
    /// Present while it is in charge. Boxed, so that its history costs the others nothing.
    learner: Option<Box<Learner>>,
}

impl Control {
    pub fn new(now: Time, rate: f64, kind: ControllerKind) -> Self {
        let mut control = Self { curve: CurveControl::new(now, rate), learner: None };
        control.select(now, rate, kind);
        control
    }

    /// Follows the options' choice, unless there is a custom controller.
    pub fn select(&mut self, now: Time, rate: f64, kind: ControllerKind) {
        if kind == ControllerKind::Learner && self.curve.custom.is_none() {
            self.learner.get_or_insert_with(|| Box::new(Learner::new(now, rate)));
        } else {
            self.learner = None;
        }
    }

    pub fn set_custom(&mut self, controller: Box<dyn Controller>) {
        self.curve.custom = Some(controller);
        self.learner = None;
    }

    #[inline]
    pub fn learner(&self) -> Option<&Learner> {
        self.learner.as_deref()
    }

    /// Notes units that were paid, or given back if negative.
    #[inline]
    pub fn record(&mut self, now: Time, units: f64) {
        if let Some(learner) = &mut self.learner {
            learner.record(now, units);
        }
    }

    /// How much unused time the bucket may save up.
    #[inline]
    pub fn burst_secs(&self, options: &Options) -> f64 {
        let burst = options.burst.as_secs_f64();
        self.learner().map_or(burst, |learner| learner.burst_secs().min(burst))
    }

    pub fn measured_rate(&self) -> f64 {
        self.curve.measured_rate()
    }

    pub fn rescale(&mut self, factor: f64) {
        self.curve.rescale(factor);
        if let Some(learner) = &mut self.learner {
            learner.rescale(factor);
        }
    }

    /// Goes on from a rate that others have learned.
    pub fn adopt(&mut self, old_rate: f64, rate: f64) {
        self.curve.rescale(rate / old_rate);
        if let Some(learner) = &mut self.learner {
            learner.adopt(rate);
        }
    }

    pub fn hold_growth_until(&mut self, end: Time) {
        self.curve.hold_growth_until(end);
        if let Some(learner) = &mut self.learner {
            learner.hold_growth_until(end);
        }
    }

    #[inline(always)]
    pub fn decide(&mut self, report: &Report) -> Decision {
        self.curve.measure(report);
        match &mut self.learner {
            None => self.curve.decide(report),
            Some(learner) => learner.decide(report),
        }
    }
}
