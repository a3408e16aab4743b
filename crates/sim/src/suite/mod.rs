//! The worlds in which controllers are compared.

mod rivals;

pub use rivals::Rivals;

use quotapace_core::{ControllerKind, Options};

use crate::api::{ApiKind, ApiModel};
use crate::scenario::Story;
use crate::{Entrant, Mode, Race, Results, Scenario};

/// The suite's APIs, each with its window or depth in seconds.
pub const APIS: [(ApiKind, f64); 4] = [
    (ApiKind::Sliding, 60.0),
    (ApiKind::Fixed, 60.0),
    (ApiKind::Bucket, 10.0),
    (ApiKind::Sliding, 10.0),
];

const STORIES: [Story; 6] =
    [Story::Free, Story::Neighbor, Story::Cut, Story::Scale, Story::Burst, Story::Outage];

/// Instances, quota and demand.
const WORLDS: [(u32, f64, f64); 3] =
    [(2, 3000.0, 2000.0), (3, 1800.0, 1500.0), (2, 5000.0, 4000.0)];

/// Some worlds, each of which is run through six stories.
#[derive(Clone, Debug)]
pub struct Trial {
    worlds: Vec<Scenario>,
    options: Options,
}

/// A controller's means over a trial's cells, each of which is a median over seeds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Score {
    /// See [`Results::unused`].
    pub unused: f64,
    /// See [`Results::throttled`].
    pub throttled: f64,
}

impl Trial {
    /// The suite's three worlds with the default options, and the API and latency of `base`.
    pub fn standard(base: &Scenario) -> Self {
        let world =
            |(instances, quota, demand)| Scenario { instances, quota, demand, ..base.clone() };
        Self { worlds: WORLDS.map(world).into(), options: base.base_options() }
    }

    /// One world whose demand is one and a half times its quota. The default rates are scaled
    /// with the quota.
    pub fn scaled(api: ApiModel, instances: u32, quota: f64) -> Self {
        let usual = Scenario::default();
        let (options, scale) = (usual.base_options(), quota / usual.quota);
        let demand = 1.5 * quota / f64::from(instances);
        Self {
            worlds: vec![Scenario { api, instances, quota, demand, ..usual }],
            options: Options {
                initial_units_per_minute: options.initial_units_per_minute * scale,
                min_units_per_minute: options.min_units_per_minute * scale,
                max_units_per_minute: options.max_units_per_minute * scale,
                ..options
            },
        }
    }

    /// Runs every cell on each of `seeds`, of which there must be at least one.
    pub fn score(&self, controller: ControllerKind, seeds: &[u64]) -> Score {
        let entrant = [Entrant::new(Mode::Adaptive(controller), self.options)];
        let cell = |world: &Scenario, story| {
            let run = |&seed| Race::run(&Scenario { story, seed, ..world.clone() }, &entrant)[0];
            let median = Results::median(&seeds.iter().map(run).collect::<Vec<_>>());
            Score { unused: median.unused, throttled: median.throttled }
        };
        Score::mean(self.worlds.iter().flat_map(|world| STORIES.map(|story| cell(world, story))))
    }
}

impl Score {
    /// The mean of one or more scores.
    pub fn mean(scores: impl IntoIterator<Item = Self>) -> Self {
        let scores: Vec<_> = scores.into_iter().collect();
        let mean = |of: fn(&Self) -> f64| scores.iter().map(of).sum::<f64>() / scores.len() as f64;
        Self { unused: mean(|score| score.unused), throttled: mean(|score| score.throttled) }
    }
}
