//! The live run and its transport controls.

use std::time::Duration;

use quotapace_core::{OptionError, Time};
use quotapace_planner::{Key, Setup};
use quotapace_sim::Scenario;
use quotapace_sim::live::Live;
use quotapace_sim::scenario::{Amount, Change, Conditions};

use super::events;

pub const SPEEDS: [u32; 4] = [1, 4, 16, 64];
const QUOTA_DROP_SECS: u32 = 60;
/// How long a kept story runs on after its last event.
const AFTERMATH_SECS: u32 = 120;

pub struct LiveState {
    pub run: Live,
    /// The scenario that the run began with.
    origin: Scenario,
    /// The setup's scenario, which also has what the run's sliders have set since.
    followed: Scenario,
    pub playing: bool,
    /// A run begins only once it is in view, since its first minute shows the most.
    pub is_in_view: bool,
    pub speed: u32,
    pub selected_mark: Option<u64>,
}

impl LiveState {
    pub fn new(setup: &Setup, playing: bool) -> Self {
        let (origin, followed) = (setup.scenario.clone(), setup.scenario.clone());
        Self {
            run: setup.live(),
            origin,
            followed,
            playing,
            is_in_view: true,
            speed: SPEEDS[1],
            selected_mark: None,
        }
    }

    pub fn restart(&mut self, setup: &Setup) {
        *self = Self {
            speed: self.speed,
            is_in_view: self.is_in_view,
            ..Self::new(setup, self.playing)
        };
    }

    /// Another limiter meets this run's changes again, and another world starts a new run. Gives
    /// how many changes that leaves behind.
    pub fn follow(&mut self, setup: &Setup) -> usize {
        let changes = self.run.interventions().to_vec();
        let at_start = self.at_start(setup);
        if setup.scenario != self.followed || at_start.validate().is_err() {
            self.restart(setup);
            return changes.len();
        }
        if at_start.live_entrant() != *self.run.entrant() {
            (self.run, self.selected_mark) = (at_start.live().repeating(changes), None);
        }
        0
    }

    /// Acts on the running simulation, if `key` is one of its sliders and `setup` has its new value.
    pub fn slide(&mut self, key: Key, setup: &Setup) {
        let Scenario { instances, quota, demand, .. } = setup.scenario;
        let change = match key.name() {
            "instances" => Change::Instances(instances),
            "quota" => Change::Quota(Amount::To(quota)),
            "demand" => Change::Demand(Amount::To(demand)),
            _ => return,
        };
        if level(&self.run.levels(), key) != Some(setup.get(key)) {
            self.run.intervene(change, None);
        }
        (self.followed.instances, self.followed.quota, self.followed.demand) =
            (instances, quota, demand);
    }

    pub fn drop_quota(&mut self) {
        self.run.intervene(Change::Quota(Amount::Times(0.5)), Some(QUOTA_DROP_SECS));
    }

    /// The setup whose live run, left alone, is this one.
    pub fn as_setup(&self, setup: &Setup) -> Result<Setup, OptionError> {
        let (mut kept, changes) = (self.at_start(setup), self.run.interventions());
        let scenario = &mut kept.scenario;
        let last = changes.iter().map(|event| event.end().unwrap_or(event.at)).max();
        let end = last.map_or(0, |last| last + AFTERMATH_SECS);
        if end > scenario.length() && scenario.trace.is_none() && scenario.backlog.is_none() {
            scenario.length = Some(end);
        }
        events::set(&mut kept, &[&self.origin.events, changes].concat())?;
        kept.validate().map(|()| kept)
    }

    /// When the simulation cannot keep up it runs slower, and builds up no debt.
    pub fn tick(&mut self, elapsed_secs: f64, has_time: &dyn Fn() -> bool) {
        if self.playing && (self.is_in_view || self.run.now() > Time::ZERO) {
            let end = self.run.now() + Duration::from_secs_f64(elapsed_secs) * self.speed;
            while self.run.step_toward(end) && has_time() {}
        }
    }

    fn at_start(&self, setup: &Setup) -> Setup {
        let mut at_start = setup.clone();
        at_start.scenario = self.origin.clone();
        at_start
    }
}

/// Where the live run's slider for `key` stands, if it has one.
pub fn level(levels: &Conditions, key: Key) -> Option<String> {
    match key.name() {
        "instances" => Some(levels.instances.to_string()),
        "quota" => Some(levels.quota.to_string()),
        "demand" => Some(levels.demand.to_string()),
        _ => None,
    }
}
