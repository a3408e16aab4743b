//! One Learner with endless work, whose answers a test can tamper with.

use std::collections::VecDeque;
use std::time::Duration;

use quotapace_core::{ControllerKind, Feedback, LimiterCore, Options, Outcome, Rule, Time};
use quotapace_sim::Scenario;
use quotapace_sim::api::{Api, ApiKind, ApiModel};

pub const QUOTA: f64 = 3000.0;
const LATENCY: Duration = Duration::from_millis(200);
const STEP_NANOS: u64 = 10_000_000;
const MINUTES: u64 = 15;

#[derive(Debug)]
pub struct Run {
    /// The part of the quota that was used in the last ten minutes.
    pub used: f64,
    pub throttles: u32,
    pub estimate: Option<f64>,
    pub last_measurement: Option<Rule>,
}

/// `scale` is how many of the caller's units make one of the server's.
pub fn run(kind: ApiKind, window: f64, scale: u32, mut tamper: impl FnMut(&mut Feedback)) -> Run {
    let model = ApiModel { kind, window, headers: true, ..ApiModel::default() };
    let mut api = Api::new(&Scenario { api: model, quota: QUOTA, ..Scenario::default() });
    let options = Options {
        controller: ControllerKind::Learner,
        initial_units_per_minute: 1000.0 * f64::from(scale),
        min_units_per_minute: 100.0 * f64::from(scale),
        max_units_per_minute: f64::INFINITY,
        ..Options::default()
    };
    let mut limiter = LimiterCore::<()>::new(options, Time::ZERO).unwrap();
    let mut run = Run { used: 0.0, throttles: 0, estimate: None, last_measurement: None };
    let mut in_flight = VecDeque::new();
    for now in (0..MINUTES * 6000).map(|step| Time::from_nanos(step * STEP_NANOS)) {
        while let Some((sent_at, feedback)) = in_flight.pop_front_if(|(at, _)| *at + LATENCY <= now)
        {
            let rule = limiter.report(now, sent_at, scale, &feedback).rule;
            if matches!(rule, Rule::Measured { .. }) {
                run.last_measurement = Some(rule);
            }
        }
        while limiter.try_acquire(now, scale) {
            let answer = api.call(now, 1);
            let mut feedback = api.feedback(answer);
            match feedback.outcome {
                Outcome::Accepted if now >= Time::from_secs(300) => run.used += 0.1 / QUOTA,
                Outcome::Accepted => {}
                _ => run.throttles += 1,
            }
            tamper(&mut feedback);
            in_flight.push_back((now, feedback));
        }
    }
    Run { estimate: limiter.estimate().map(|estimate| estimate / f64::from(scale)), ..run }
}
