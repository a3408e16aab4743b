use quotapace_core::Options;
use serde::{Deserialize, Serialize};

use super::score::Run;
use quotapace_sim::scenario::{Amount, Change};
use quotapace_sim::{Entrant, Race, Scenario};

/// One race of a few candidates. It needs only the scenario that the search began with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    id: usize,
    trial: Trial,
    lanes: Vec<Lane>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Lane(#[serde(with = "crate::option_texts")] Options);

/// What a [`Job`] measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub(super) id: usize,
    pub(super) runs: Vec<Run>,
}

/// One way that the world might be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Trial {
    pub seed_step: u32,
    pub quota_per_mille: u32,
}

impl Job {
    pub(super) fn new(id: usize, trial: Trial, lanes: &[Options]) -> Self {
        Self { id, trial, lanes: lanes.iter().copied().map(Lane).collect() }
    }

    /// Does the work.
    pub fn run(&self, scenario: &Scenario) -> Report {
        let entrants: Vec<_> = self.lanes.iter().map(|lane| Entrant::yours(lane.0)).collect();
        let results = Race::run(&self.trial.of(scenario), &entrants);
        Report { id: self.id, runs: results.into_iter().map(Run::from).collect() }
    }
}

impl Trial {
    fn of(self, scenario: &Scenario) -> Scenario {
        let factor = f64::from(self.quota_per_mille) / 1000.0;
        let mut scenario = scenario.reseeded(self.seed_step.into());
        scenario.quota *= factor;
        for event in &mut scenario.events {
            if let Change::Quota(Amount::To(rate)) = &mut event.change {
                *rate *= factor;
            }
        }
        scenario
    }
}
