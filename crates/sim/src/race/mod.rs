//! Several entrants through the same story and the same requests.

mod recovery;

use quotapace_core::Time;

use crate::lane::Lane;
use crate::scenario::Timeline;
use crate::world::World;
use crate::{Entrant, Results, Scenario};
use recovery::Recovery;

/// A long race is sampled less often, so that its memory does not grow.
const MAX_SAMPLES: u32 = 900;

/// A race that can be run a second at a time.
pub struct Race {
    world: World,
    length: u32,
    sample_every: u32,
    runners: Vec<Runner>,
}

struct Runner {
    entrant: Entrant,
    lane: Lane<()>,
    recovery: Recovery,
    samples: Vec<Sample>,
}

/// One lane at one moment of a race. Counts run from the start.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    /// Seconds since the start.
    pub second: u32,
    /// The sum of the limiters' rates; `None` where nothing limits.
    pub rate: Option<f64>,
    /// Units sent, refused ones included.
    pub sent_units: u64,
    /// Units that the API accepted.
    pub accepted_units: u64,
    /// Units that the API would have accepted and that there was demand for.
    pub available_units: f64,
    /// Answers 429 and 503.
    pub throttled: u64,
    /// Requests that were rejected or gave up.
    pub lost: u64,
}

impl Race {
    /// A race at its start.
    pub fn new(scenario: &Scenario, entrants: &[Entrant]) -> Self {
        let world = World::new(scenario);
        let runner = |entrant: &Entrant| Runner {
            entrant: *entrant,
            lane: Lane::new(scenario, entrant, ()),
            recovery: Recovery::new(world.timeline().disturbance()),
            samples: Vec::new(),
        };
        let runners = entrants.iter().map(runner).collect();
        let length = scenario.length();
        Self { world, length, sample_every: length.div_ceil(MAX_SAMPLES), runners }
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
        let sampled = second.is_multiple_of(self.sample_every) || second == self.length;
        for Runner { lane, recovery, samples, .. } in &mut self.runners {
            lane.begin_second(&self.world);
            lane.run_until(Time::from_secs(second));
            recovery.record(second, lane.tally.accepted_units);
            if sampled {
                samples.push(Sample {
                    second,
                    rate: lane.rate(),
                    sent_units: lane.tally.sent_units,
                    accepted_units: lane.tally.accepted_units,
                    available_units: self.world.available_units,
                    throttled: lane.tally.throttled,
                    lost: lane.tally.lost(),
                });
            }
        }
    }

    /// Whether the race has reached its end.
    pub fn is_finished(&self) -> bool {
        self.world.seconds >= self.length
    }

    /// The part of the race that has been run.
    pub fn progress(&self) -> f64 {
        f64::from(self.world.seconds) / f64::from(self.length)
    }

    /// Its length in seconds.
    pub fn length(&self) -> u32 {
        self.length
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
        let ratio = |part: f64, whole: f64| (whole > 0.0).then(|| part / whole);
        let of = |Runner { lane, recovery, .. }: &Runner| {
            let accepted = lane.tally.accepted_units as f64;
            Results {
                throughput: ratio(accepted * 60.0, self.world.seconds.into()).unwrap_or(0.0),
                share: ratio(accepted, self.world.limit_units).unwrap_or(0.0),
                unused: (1.0 - ratio(accepted, self.world.available_units).unwrap_or(1.0)).max(0.0),
                sent: lane.tally.waits.count() as f64,
                throttled: lane.tally.throttled as f64,
                rejected: lane.tally.rejected as f64,
                gave_up: lane.tally.gave_up as f64,
                penalties: lane.api.penalties().into(),
                p95_wait_s: lane.tally.waits.p95_secs(),
                recovery_s: recovery.secs.map(f64::from),
            }
        };
        self.runners.iter().map(of).collect()
    }
}
