//! A scenario's two sides on their own, for runs on a real clock: the API, and the requests.

use std::time::Duration;

use quotapace_core::Time;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::Scenario;
use crate::api::{Answer, Api};
use crate::random::Stream;
use crate::scenario::Timeline;
use crate::world::World;

/// The model API, following the story by itself. After the story it stays as that left it.
pub struct ScriptedApi {
    api: Api,
    timeline: Timeline,
    next_change: Option<u32>,
    latency: f64,
    latency_spread: f64,
    latencies: ChaCha8Rng,
}

impl ScriptedApi {
    /// The scenario's API at time zero.
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            api: Api::new(scenario),
            timeline: Timeline::of(scenario),
            next_change: Some(0),
            latency: scenario.latency,
            latency_spread: scenario.latency_spread,
            latencies: Stream::Latency.open(scenario.seed),
        }
    }

    /// Decides one call, and says how long the answer takes. `now` must never go back.
    pub fn call(&mut self, now: Time, cost: u32) -> (Answer, Duration) {
        while let Some(second) = self.next_change.filter(|&at| Time::from_secs(at) <= now) {
            self.api.set_conditions(Time::from_secs(second), &self.timeline.at(second));
            self.next_change = self.timeline.next_change(second);
        }
        let stray = self.latency_spread * self.latencies.random_range(-1.0..=1.0);
        (self.api.call(now, cost), Duration::from_secs_f64(self.latency * (1.0 + stray)))
    }

    /// What one window holds according to `RateLimit-Policy`.
    pub fn nominal_capacity(&self) -> f64 {
        self.api.nominal_capacity()
    }
}

/// A new request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arrival {
    /// When it comes, from the start of the run.
    pub at: Duration,
    /// The instance that it comes to.
    pub instance: usize,
    /// Its units.
    pub cost: u32,
}

/// The very requests that the scenario's race meets, in order.
pub fn arrivals(scenario: &Scenario) -> impl Iterator<Item = Arrival> + use<> {
    let mut world = World::new(scenario);
    (0..scenario.length()).flat_map(move |second| {
        world.begin_second();
        std::mem::take(&mut world.arrivals).into_iter().map(move |due| Arrival {
            at: Duration::from_secs(second.into()) + Duration::from_nanos(due.offset_nanos()),
            instance: due.request().instance(),
            cost: due.request().cost(),
        })
    })
}
