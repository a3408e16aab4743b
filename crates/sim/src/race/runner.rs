use quotapace_core::Time;

use super::Sample;
use super::recovery::Recovery;
use crate::lane::Lane;
use crate::scenario::Timeline;
use crate::world::World;
use crate::{Entrant, Results, Scenario};

/// One lane of a race, and what is measured of it.
pub(super) struct Runner {
    pub entrant: Entrant,
    pub lane: Lane,
    recovery: Recovery,
    /// The backlog, unless it has calls that the API can never accept.
    backlog: Option<u64>,
    window_secs: f64,
    pub samples: Vec<Sample>,
    /// The results of the second in which its backlog was done.
    pub done: Option<Results>,
}

impl Runner {
    pub fn new(scenario: &Scenario, entrant: &Entrant) -> Self {
        Self {
            entrant: *entrant,
            lane: Lane::new(scenario, entrant),
            recovery: Recovery::new(Timeline::of(scenario).disturbance(scenario.length())),
            backlog: (scenario.backlog)
                .filter(|_| scenario.costs.largest() <= scenario.largest_acceptable_cost()),
            window_secs: scenario.api.window,
            samples: Vec::new(),
            done: None,
        }
    }

    /// Runs the second that the world has just begun.
    pub fn run_second(&mut self, world: &World) {
        if self.done.is_some() {
            return;
        }
        self.lane.begin_second(world);
        self.lane.run_until(world.second_end());
        self.recovery.record(world.seconds, self.lane.tally.accepted_units);
        if self.lane.done_at().is_some() {
            self.done = Some(self.results(world));
        }
    }

    pub fn take_sample(&mut self, world: &World, with_fills: bool) {
        let mut sample = Sample { second: world.seconds, rate: self.lane.rate(), ..self.counts() };
        if with_fills {
            let peaks = self.lane.api.take_peaks(world.second_end());
            for (percent, peak) in sample.fills.iter_mut().zip(peaks) {
                *percent = libm::round(100.0 * peak.fraction()) as u8;
            }
        }
        self.samples.push(sample);
    }

    pub fn counts(&self) -> Sample {
        let tally = &self.lane.tally;
        let interactive = tally.interactive.as_ref();
        Sample {
            sent: tally.waits.count(),
            sent_units: tally.sent_units,
            accepted_units: tally.accepted_units,
            throttled: tally.throttled,
            lost: tally.lost(),
            interactive_units: interactive.map_or(0, |it| it.accepted_units),
            interactive_lost: interactive.map_or(0, |it| it.lost),
            ..Sample::default()
        }
    }

    pub fn results(&self, world: &World) -> Results {
        let ratio = |part: f64, whole: f64| (whole > 0.0).then(|| part / whole);
        let tally = &self.lane.tally;
        let (accepted, counts) = (tally.accepted_units as f64, self.counts());
        let served = if self.lane.has_backlog() { counts.normal_units() as f64 } else { accepted };
        Results {
            throughput: ratio(accepted * 60.0, world.seconds.into()).unwrap_or(0.0),
            share: ratio(accepted, world.quota_units).unwrap_or(0.0),
            unused: (1.0 - ratio(accepted, world.available_units).unwrap_or(1.0)).max(0.0),
            quota_used: ratio(accepted, world.room_units).unwrap_or(0.0).min(1.0),
            demand_served: ratio(served, world.asked_units as f64).unwrap_or(0.0),
            sent: tally.waits.count() as f64,
            throttled: tally.throttled as f64,
            throttle_rate: ratio(tally.throttled as f64, tally.waits.count() as f64).unwrap_or(0.0),
            lost: tally.lost() as f64,
            rejected: tally.rejected as f64,
            gave_up: tally.gave_up as f64,
            dropped: tally.dropped as f64,
            waiting: self.lane.waiting() as f64,
            penalties: self.lane.api.penalties().into(),
            p95_wait_s: tally.waits.p95_secs(),
            recovery_s: self.recovery.secs.map(f64::from),
            done_s: (self.lane.done_at().map(Time::as_secs_f64))
                .or_else(|| self.forecast(world))
                .filter(|_| counts.lost == counts.interactive_lost),
            interactive_wait_s: tally.interactive.as_ref().and_then(|it| it.p95_secs()),
        }
    }

    /// When an unfinished backlog will be done, unless nothing got through in the later half, and
    /// that is too long to have been a wait for the next window.
    fn forecast(&self, world: &World) -> Option<f64> {
        let (backlog, accepted) = (self.backlog?, self.counts().normal_units());
        let half = f64::from(world.seconds) / 2.0;
        let halfway = Sample::until(&self.samples, half).last().filter(|_| half > self.window_secs);
        (accepted > halfway.map_or(0, Sample::normal_units))
            .then(|| f64::from(world.seconds) * backlog as f64 / accepted as f64)
    }
}
