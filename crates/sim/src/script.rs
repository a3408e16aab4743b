//! A scenario's two sides on their own, for runs on a real clock: the API, and the requests.

use std::time::Duration;

use quotapace_core::Time;

use crate::api::{Head, Latencies, Status, WallClock};
use crate::lane::Lane;
use crate::scenario::{Change, Story, Timeline};
use crate::world::World;
use crate::{Entrant, Scenario};

/// The model API, following the story by itself. After the story it stays as that left it.
/// The scenario's rivals are simulated beside it, and take their part of the quota.
pub struct ScriptedApi {
    world: World,
    /// It has the API and the rivals, and no instances.
    lane: Lane,
    latencies: Latencies,
}

/// How a [`ScriptedApi`] answers a call.
#[derive(Clone, Debug)]
pub struct Reply {
    /// What it decided.
    pub status: Status,
    /// Whether a limit on units had no room for the call.
    pub lacked_units: bool,
    /// What it sends.
    pub head: Head,
    /// How long that takes, in the model's time.
    pub latency: Duration,
}

impl ScriptedApi {
    /// The scenario's API at time zero. Each of its rivals runs as `rival` does, on random demand.
    pub fn new(scenario: &Scenario, rival: &Entrant) -> Self {
        let mut events = Timeline::of(scenario).events().to_vec();
        events.retain(|event| !matches!(event.change, Change::Instances(_)));
        let rivals_alone = Scenario {
            story: Story::Free,
            events,
            instances: 0,
            fleet: None,
            trace: None,
            backlog: None,
            ..scenario.clone()
        };
        Self {
            world: World::new(&rivals_alone),
            lane: Lane::new(&rivals_alone, rival),
            latencies: scenario.latencies(),
        }
    }

    /// The most units a minute that the rivals want together.
    pub fn peak_rival_demand(&self) -> f64 {
        self.world.timeline().peak_demand()
    }

    /// Plays the story and the rivals up to `now`, which must never go back. A call does that too,
    /// but after a long silence it would have much to catch up on.
    pub fn advance(&mut self, now: Time) {
        while self.world.second_end() <= now {
            self.lane.run_until(self.world.second_end());
            self.world.begin_second();
            self.lane.begin_second(&self.world);
        }
        self.lane.run_until(now);
    }

    /// How long the next call takes to reach the API.
    pub fn delay(&mut self) -> Duration {
        Duration::from_nanos(self.latencies.delay_nanos())
    }

    /// Decides one call. `now` must never go back.
    pub fn call(&mut self, now: Time, cost: u32, clock: &WallClock) -> Reply {
        self.advance(now);
        let answer = self.lane.api.call(now, cost);
        Reply {
            status: answer.status,
            lacked_units: self.lane.api.lacked_units(),
            head: self.lane.api.head(now, answer, clock),
            latency: Duration::from_nanos(self.latencies.answer_nanos(answer.status)),
        }
    }

    /// Gives back the place in flight of a call that was accepted.
    pub fn end_call(&mut self, now: Time) {
        self.lane.api.end_call_at(now);
    }
}

/// A new request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arrival {
    /// When it comes, from the start of the run.
    pub at: Duration,
    /// The client that it comes to. The rivals are numbered first, and then the instances.
    pub client: usize,
    /// Its units.
    pub cost: u32,
}

/// The very requests that the scenario's race meets, in order.
pub fn arrivals(scenario: &Scenario) -> impl Iterator<Item = Arrival> + use<> {
    let mut world = World::new(scenario);
    (0..scenario.length()).flat_map(move |second| {
        world.begin_second();
        std::mem::take(&mut world.arrivals).into_iter().map(move |due| Arrival {
            at: Duration::from_secs(second.into())
                + Duration::from_nanos(u64::from(due.offset_nanos)),
            client: due.request.client(),
            cost: due.request.cost,
        })
    })
}
