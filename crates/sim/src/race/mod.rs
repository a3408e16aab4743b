//! Several entrants through the same story and the same requests.

mod recovery;
mod runner;

use quotapace_core::{Limits, Time};

use crate::api::Fill;
use crate::scenario::Timeline;
use crate::world::World;
use crate::{Entrant, Results, Scenario};
use runner::Runner;

/// A long race is sampled less often, so that its memory does not grow.
const MAX_SAMPLES: u32 = 900;

/// A race that can be run a second at a time.
pub struct Race {
    world: World,
    length: u32,
    backlog: Option<u64>,
    units: &'static str,
    limits: Vec<Fill>,
    sample_every: u32,
    runners: Vec<Runner>,
}

/// One lane at one moment of a race. Counts run from the start.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    /// Seconds since the start.
    pub second: u32,
    /// The sum of the limiters' rates; `None` where nothing limits.
    pub rate: Option<f64>,
    /// Attempts that reached the API.
    pub sent: u64,
    /// Units sent, refused ones included.
    pub sent_units: u64,
    /// Units that the API accepted.
    pub accepted_units: u64,
    /// Answers 429 and 503.
    pub throttled: u64,
    /// Requests that will never be accepted.
    pub lost: u64,
    /// The interactive calls' part of the accepted units.
    pub interactive_units: u64,
    /// Their part of the lost requests.
    pub interactive_lost: u64,
    /// How full each of the race's [limits](Race::limits) has been since the sample before, at
    /// most, in percent.
    pub fills: [u8; 1 + Limits::MAX],
}

impl Sample {
    /// The accepted units without the interactive calls', which are no part of a backlog.
    pub fn normal_units(&self) -> u64 {
        self.accepted_units - self.interactive_units
    }

    /// Those of a lane's `samples` that were taken by the second `secs`.
    pub fn until(samples: &[Self], secs: f64) -> &[Self] {
        &samples[..samples.partition_point(|sample| f64::from(sample.second) <= secs)]
    }
}

impl Race {
    /// A race at its start.
    pub fn new(scenario: &Scenario, entrants: &[Entrant]) -> Self {
        let world = World::new(scenario);
        let runners = entrants.iter().map(|entrant| Runner::new(scenario, entrant)).collect();
        let length = scenario.length();
        let backlog = scenario.backlog;
        let sample_every = if backlog.is_some() { 1 } else { length.div_ceil(MAX_SAMPLES) };
        let mut limits = scenario.start_api().fills(Time::ZERO);
        if limits.len() == 1 {
            limits.clear();
        }
        Self { world, length, backlog, units: scenario.units(), limits, sample_every, runners }
    }

    /// The results of a whole race, in the order of `entrants`.
    pub fn run(scenario: &Scenario, entrants: &[Entrant]) -> Vec<Results> {
        Self::new(scenario, entrants).finish().results()
    }

    /// Runs to the end.
    pub fn finish(mut self) -> Self {
        while !self.is_finished() {
            self.step();
        }
        self
    }

    /// Runs one more simulated second, if there is one.
    pub fn step(&mut self) {
        if self.is_finished() {
            return;
        }
        self.world.begin_second();
        let second = self.world.seconds;
        for runner in &mut self.runners {
            runner.run_second(&self.world);
        }
        if self.backlog.is_some() && self.runners.iter().all(|runner| runner.done.is_some()) {
            self.length = second;
        }
        if second > self.sample_every * MAX_SAMPLES {
            self.sample_every *= 2;
            for runner in &mut self.runners {
                runner.samples.retain(|sample| sample.second.is_multiple_of(self.sample_every));
            }
        }
        if second.is_multiple_of(self.sample_every) || second == self.length {
            for runner in &mut self.runners {
                runner.take_sample(&self.world, !self.limits.is_empty());
            }
        }
    }

    /// Whether the race has reached its end.
    pub fn is_finished(&self) -> bool {
        self.world.seconds >= self.length
    }

    /// The part of the race that has been run.
    pub fn progress(&self) -> f64 {
        let slowest = self.runners.iter().map(|runner| runner.counts().normal_units()).min();
        let of_work = slowest.zip(self.backlog).map_or(0.0, |(done, all)| done as f64 / all as f64);
        of_work.max(f64::from(self.world.seconds) / f64::from(self.length))
    }

    /// Its length in seconds. With a backlog that is an upper bound until it is finished.
    pub fn length(&self) -> u32 {
        self.length
    }

    /// The API's limits at the start, where it has several.
    pub fn limits(&self) -> &[Fill] {
        &self.limits
    }

    /// What its quota counts, for people.
    pub fn units(&self) -> &'static str {
        self.units
    }

    /// What happens in it.
    pub fn timeline(&self) -> &Timeline {
        self.world.timeline()
    }

    /// Each lane's entrant, with its samples so far.
    pub fn lanes(&self) -> impl ExactSizeIterator<Item = (&Entrant, &[Sample])> + Clone {
        self.runners.iter().map(|runner| (&runner.entrant, &runner.samples[..]))
    }

    /// Each lane's results so far.
    pub fn results(&self) -> Vec<Results> {
        let of = |runner: &Runner| runner.done.unwrap_or_else(|| runner.results(&self.world));
        self.runners.iter().map(of).collect()
    }
}
