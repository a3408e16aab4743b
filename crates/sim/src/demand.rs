//! Random demand: a Poisson stream of requests for each client.

use quotapace_core::Time;
use rand::Rng;
use rand_chacha::ChaCha8Rng;

use crate::random::{DRAWS, Stream};
use crate::request::{Due, NANOS_PER_SEC, Request};
use crate::scenario::{Conditions, CostPicker, Scenario};

const SECOND: f64 = NANOS_PER_SEC as f64;

pub(crate) struct Demand {
    seed: u64,
    hot: Option<f64>,
    /// What each client wants, if this is the interactive demand, which no event changes.
    interactive: Option<f64>,
    mean_cost: f64,
    costs: CostPicker,
    sources: Vec<Source>,
}

struct Source {
    rng: ChaCha8Rng,
    /// Infinite while the client asks for nothing.
    mean_gap_nanos: f64,
    /// From the start of the next second to draw.
    next_offset_nanos: f64,
}

impl Demand {
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            seed: scenario.seed,
            hot: scenario.hot,
            interactive: None,
            mean_cost: scenario.costs.mean(),
            costs: scenario.costs.picker(),
            sources: Vec::new(),
        }
    }

    /// The scenario's interactive calls, if it has any.
    pub fn interactive(scenario: &Scenario) -> Option<Self> {
        let rate = scenario.interactive_demand()?;
        Some(Self { hot: None, interactive: Some(rate), ..Self::new(scenario) })
    }

    /// The units a minute of all clients together.
    pub fn total(&self, conditions: &Conditions) -> f64 {
        self.under(conditions).total_demand()
    }

    fn under(&self, conditions: &Conditions) -> Conditions {
        Conditions { demand: self.interactive.unwrap_or(conditions.demand), ..*conditions }
    }

    /// Redraws the gap of each client whose demand has changed.
    pub fn set_conditions(&mut self, conditions: &Conditions) {
        let conditions = &self.under(conditions);
        for client in self.sources.len()..conditions.clients() as usize {
            let stream = match client.checked_sub(conditions.rivals as usize) {
                _ if self.interactive.is_some() => Stream::InteractiveDemand { client },
                Some(instance) => Stream::Demand { instance },
                None => Stream::RivalDemand { rival: client },
            };
            let rng = stream.open(self.seed);
            let never = f64::INFINITY;
            self.sources.push(Source { rng, mean_gap_nanos: never, next_offset_nanos: never });
        }
        self.costs.scale(conditions.cost_factor);
        let mean_cost = self.mean_cost * conditions.cost_factor;
        for (client, source) in self.sources.iter_mut().enumerate() {
            let demand = demand_of(client as u32, conditions, self.hot);
            let mean_gap_nanos = 60.0 * SECOND * mean_cost / demand.abs();
            if mean_gap_nanos != source.mean_gap_nanos {
                source.mean_gap_nanos = mean_gap_nanos;
                source.next_offset_nanos = mean_gap_nanos * exponential(source.rng.next_u32());
            }
        }
    }

    /// Appends the requests of the second that begins at `start`, client by client.
    pub fn draw_second(&mut self, start: Time, arrivals: &mut Vec<Due>) {
        for (client, source) in self.sources.iter_mut().enumerate() {
            let mut offset = source.next_offset_nanos;
            while offset < SECOND {
                let draw = source.rng.next_u64();
                let mut request = Request::new(client, self.costs.pick(draw as u32));
                if self.interactive.is_some() {
                    request = request.interactive(start.plus_nanos(offset as u64));
                }
                arrivals.push(Due { offset_nanos: offset as u32, request });
                offset += source.mean_gap_nanos * exponential((draw >> 32) as u32);
            }
            source.next_offset_nanos = offset - SECOND;
        }
    }
}

fn demand_of(client: u32, conditions: &Conditions, hot: Option<f64>) -> f64 {
    let Some(instance) = client.checked_sub(conditions.rivals) else { return conditions.demand };
    let of_instances = conditions.demand * f64::from(conditions.instances);
    match hot.filter(|_| conditions.instances > 1) {
        _ if instance >= conditions.instances => 0.0,
        None => conditions.demand,
        Some(hot) if instance == 0 => of_instances * hot,
        Some(hot) => of_instances * (1.0 - hot) / f64::from(conditions.instances - 1),
    }
}

/// A draw from the exponential distribution with mean 1. Never zero.
#[inline]
fn exponential(draw: u32) -> f64 {
    -libm::log((f64::from(draw) + 0.5) / DRAWS)
}
