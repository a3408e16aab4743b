//! The controller that measures the quota instead of circling it.
//!
//! A throttle says that the allowance has just run out, and the [`history`] says how much that
//! was, provided that one knows how the API counts. A [`panel`] of guesses at that competes to
//! explain each [`block`]. The Learner resumes just under the quota that they measure, and a
//! [`probe`] looks for more, slowly at first. Where a [`gauge`] finds quota headers, [`steering`]
//! sets the pace from them and no throttle is needed.
//!
//! In this folder times are seconds, and paces and quotas are this instance's units a second.

mod block;
mod gauge;
mod history;
mod measure;
mod mirror;
mod model;
mod panel;
mod probe;
mod reading;
mod refusals;
mod steering;

use std::time::Duration;

use super::{Decision, Report};
use crate::{Counting, Outcome, Pause, Rule, Time};
use gauge::Gauge;
use history::History;
use measure::{Findings, Throttle};
use probe::{Probe, Turn};
use refusals::{News, Refusals};

/// The longest wait that is honoured in full.
const LONGEST_PAUSE: Duration = Duration::from_secs(24 * 3600);
/// The longest window that it can pace by. A longer one is only waited out when it is spent.
const LONGEST_WINDOW: f64 = 3600.0;
/// The least time between two changes of pace that successes bring.
const TICK: f64 = 1.0;
/// The part of a window's allowance that may be sent at once.
const BURST: f64 = 0.1;
/// The most that headers move the pace in one tick, either way.
const STEERING_LOCK: f64 = 4.0;
/// The weight of the newest request in the usual cost.
const NEWEST_COST: f64 = 0.05;

/// The circumstances of one answer.
#[derive(Clone, Copy)]
struct Setting {
    initial_pace: f64,
    /// The whole budget over this instance's share.
    instances: f64,
    /// What a request usually costs.
    cost: f64,
    latency: f64,
}

pub(crate) struct Learner {
    history: History,
    refusals: Refusals,
    /// `None` until a throttle comes that headers do not account for.
    findings: Option<Findings>,
    /// Whether the current spell of refusals has been measured.
    is_measured: bool,
    probe: Probe,
    gauge: Gauge,
    /// Headers that come only with throttles are no help in avoiding them.
    successes_have_headers: bool,
    estimate: Option<f64>,
    window: Option<f64>,
    usual_cost: Option<f64>,
    /// The last change of pace, or the end of a pause if that is later.
    ticked_at: f64,
}

impl Learner {
    pub fn new(now: Time, rate: f64) -> Self {
        Self {
            history: History::default(),
            refusals: Refusals::default(),
            findings: None,
            is_measured: false,
            probe: Probe::new(rate / 60.0),
            gauge: Gauge::default(),
            successes_have_headers: true,
            estimate: None,
            window: None,
            usual_cost: None,
            ticked_at: now.as_secs_f64(),
        }
    }

    /// In units per minute.
    pub fn estimate(&self) -> Option<f64> {
        self.estimate.map(|quota| quota * 60.0)
    }

    /// The most unused time that the bucket may save up.
    pub fn burst_secs(&self) -> f64 {
        self.window.map_or(f64::INFINITY, |window| window * BURST)
    }

    /// Goes on as if its share had always been `factor` times what it was.
    pub fn rescale(&mut self, factor: f64) {
        self.history.rescale(factor);
        self.probe.rescale(factor);
        self.estimate = self.estimate.map(|estimate| estimate * factor);
        if let Some(findings) = &mut self.findings {
            findings.rescale(factor);
        }
    }

    pub fn adopt(&mut self, rate: f64) {
        self.probe.pace = rate / 60.0;
    }

    pub fn hold_growth_until(&mut self, end: Time) {
        self.ticked_at = self.ticked_at.max(end.as_secs_f64());
    }

    pub fn record(&mut self, now: Time, units: f64) {
        self.history.add(now.as_secs_f64(), units);
    }

    #[inline(never)]
    pub fn decide(&mut self, report: &Report) -> Decision {
        let (sent_at, cost) = (report.sent_at.as_secs_f64(), f64::from(report.cost));
        let usual_cost = self.usual_cost.get_or_insert(cost);
        *usual_cost += NEWEST_COST * (cost - *usual_cost);
        let feedback = report.feedback;
        let is_accepted = feedback.outcome == Outcome::Accepted;
        let spent_for = (feedback.quota.as_ref())
            .and_then(|hint| self.gauge.read(hint, sent_at, is_accepted))
            .map(|secs| Duration::from_secs_f64(secs.min(LONGEST_PAUSE.as_secs_f64())));
        match feedback.outcome {
            Outcome::Accepted => {
                self.refusals.on_success(sent_at);
                self.successes_have_headers = feedback.quota.is_some();
                match spent_for {
                    None => self.tick(report),
                    Some(wait) => Decision {
                        rule: Rule::Spent,
                        pause: Some(told(wait)),
                        ..Decision::hold(report.rate)
                    },
                }
            }
            Outcome::Throttled | Outcome::Overloaded => {
                self.history.remove(sent_at, cost);
                let asked = feedback.retry_after.filter(|wait| !wait.is_zero());
                self.on_refusal(report, asked.or(spent_for))
            }
            Outcome::Exhausted | Outcome::Ignored => Decision::hold(report.rate),
        }
    }

    /// Moves the pace on, once a tick has passed.
    fn tick(&mut self, report: &Report) -> Decision {
        let now = report.now.as_secs_f64();
        let secs = now - self.ticked_at;
        if secs < TICK {
            return Decision::hold(report.rate);
        }
        self.ticked_at = now;
        let setting = self.setting(report);
        let turn = if report.waited { self.probe.advance(secs, setting) } else { None };
        let ceiling = self.steer(report, setting);
        self.probe.pace = report.share.clamp(self.probe.pace * 60.0) / 60.0;
        let pace = self.probe.pace.min(ceiling.unwrap_or(f64::INFINITY));
        if let Some(Findings { model, .. }) = &self.findings {
            let proven = self.history.pace(model.window, now).min(pace);
            self.estimate = self.estimate.map(|estimate| estimate.max(proven));
        }
        let rate =
            if pace == report.rate / 60.0 { report.rate } else { report.share.clamp(pace * 60.0) };
        let rule = match turn {
            _ if rate == report.rate => Rule::Hold,
            _ if ceiling.is_some() => Rule::Steered,
            _ if rate == report.share.max_rate => Rule::ReachedMax,
            Some(Turn::Returning) => Rule::Restored,
            Some(Turn::Bold) => Rule::Probed,
            None => Rule::Increase,
        };
        let withheld = self.shortfall(now, setting) * secs.min(3.0 * TICK);
        Decision { rule, rate, pause: None, clears_waited: true, withheld }
    }

    /// Follows the headers, and gives the most that they allow. Once throttles have shown a limit
    /// that the headers do not describe, they may only slow the probe.
    fn steer(&mut self, report: &Report, setting: Setting) -> Option<f64> {
        let level = self.gauge.level()?;
        let course = steering::steer(&level, &self.history, self.probe.pace, setting);
        let pace =
            course.pace.max(self.probe.pace / STEERING_LOCK).min(self.probe.pace * STEERING_LOCK);
        if self.findings.is_none() {
            self.probe.pace = pace;
            self.estimate = Some(course.quota);
            self.window = Some(level.window);
        }
        Some(pace.min(course.ceiling.max(report.rate / 60.0 / STEERING_LOCK)))
    }

    fn on_refusal(&mut self, report: &Report, asked: Option<Duration>) -> Decision {
        let (now, sent_at) = (report.now.as_secs_f64(), report.sent_at.as_secs_f64());
        let setting = self.setting(report);
        let lapses_at = self.ticked_at + 5.0 * (setting.cost / self.probe.pace).max(TICK);
        let news = self.refusals.on_refusal(now, sent_at, lapses_at);
        self.is_measured &= news != News::Begins;
        let is_throttle = report.feedback.outcome == Outcome::Throttled;
        if news == News::Stale {
            self.probe.refusals += f64::from(u8::from(is_throttle));
            let rule =
                if is_throttle && self.is_measured { Rule::SentBeforeCut } else { Rule::Hold };
            return Decision { rule, pause: asked.map(told), ..Decision::hold(report.rate) };
        }
        let backoff = Pause { asked: Duration::ZERO, applied: self.refusals.backoff(sent_at) };
        let pause = asked.map_or(backoff, told);
        // An outage is not a quota.
        if !is_throttle || self.headers_account_for(report) {
            return Decision { pause: Some(pause), ..Decision::hold(report.rate) };
        }
        let throttle = Throttle {
            sent_at,
            cost: report.cost.into(),
            wait: pause.applied,
            is_told: asked.is_some(),
        };
        Decision { pause: Some(pause), ..self.measure(report, &throttle, setting) }
    }

    fn measure(&mut self, report: &Report, throttle: &Throttle, setting: Setting) -> Decision {
        let is_new = !std::mem::replace(&mut self.is_measured, true);
        self.probe.pace = report.rate / 60.0;
        let findings = Findings::after(
            self.findings.take(),
            is_new,
            throttle,
            &self.history,
            self.probe,
            setting,
        );
        let (quota, probe) =
            findings.conclude(&self.history, self.estimate.unwrap_or(0.0), setting);
        let model = findings.model;
        self.findings = Some(findings);
        self.probe = probe;
        self.estimate = Some(quota);
        self.window = Some(model.window);
        Decision {
            rule: Rule::Measured { counting: model.counting, window_secs: model.window as u16 },
            rate: report.share.clamp(probe.pace * 60.0),
            pause: None,
            clears_waited: true,
            withheld: self.shortfall((report.now + throttle.wait).as_secs_f64(), setting) * TICK,
        }
    }

    /// Whether a throttle is the end of the room that the headers have been counting down.
    fn headers_account_for(&self, report: &Report) -> bool {
        let is_low = |hint: &crate::QuotaHint| {
            let little = f64::from(report.cost).max(0.02 * hint.limit.unwrap_or(0.0));
            (0.0..little).contains(&hint.remaining)
        };
        self.successes_have_headers
            && !self.gauge.is_stuck()
            && report.feedback.quota.as_ref().is_some_and(is_low)
    }

    fn shortfall(&self, now: f64, setting: Setting) -> f64 {
        match &self.findings {
            Some(Findings { model, .. }) if model.counting == Counting::Sliding => {
                mirror::shortfall(&self.history, now, model.window, self.probe.pace, setting.cost)
            }
            _ => 0.0,
        }
    }

    fn setting(&self, report: &Report) -> Setting {
        Setting {
            initial_pace: report.options.initial_units_per_minute / 60.0 / report.share.divisor,
            instances: report.share.divisor,
            cost: self.usual_cost.unwrap_or(1.0),
            latency: report.now.secs_since(report.sent_at),
        }
    }
}

/// The pause for a wait that the server has named.
fn told(asked: Duration) -> Pause {
    Pause { asked, applied: asked.min(LONGEST_PAUSE) }
}
