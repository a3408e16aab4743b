use std::ops::Range;

use quotapace_core::Time;

use super::{Amount, Change, Event, Scenario};
use crate::api::Api;

/// The state of the world during one second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conditions {
    /// The API's quota, in units per minute.
    pub quota: f64,
    /// The mean demand per instance, in units per minute.
    pub demand: f64,
    /// What requests cost, as a multiple of the scenario's costs.
    pub cost_factor: f64,
    /// The number of instances.
    pub instances: u32,
    /// The number of rivals, which no event changes.
    pub rivals: u32,
    /// The second at which the current outage ends.
    pub down_until: Option<u32>,
}

impl Conditions {
    /// The rate that the API accepts: its quota, or nothing during an outage.
    pub fn accepting(&self) -> f64 {
        if self.down_until.is_some() { 0.0 } else { self.quota }
    }

    /// Gives `api` this quota and outage from `now` on.
    pub(crate) fn impose_on(&self, api: &mut Api, now: Time) {
        api.set_quota(now, self.quota);
        api.set_down_until(self.down_until.map_or(Time::ZERO, Time::from_secs));
    }

    /// The rivals and the instances. Clients are numbered in that order.
    pub(crate) fn clients(&self) -> u32 {
        self.rivals + self.instances
    }

    /// The demand of all instances and rivals together.
    pub(crate) fn total_demand(&self) -> f64 {
        self.demand * f64::from(self.clients())
    }
}

/// A scenario's events in order, and the conditions that they make.
#[derive(Clone, Debug)]
pub struct Timeline {
    start: Conditions,
    events: Vec<Event>,
    pub(super) is_backlog: bool,
    pub(super) is_trace: bool,
}

impl Timeline {
    /// The story's events and the user's.
    pub fn of(scenario: &Scenario) -> Self {
        let start = Conditions {
            quota: scenario.quota,
            demand: scenario.trace.as_ref().map_or(scenario.demand, |trace| {
                trace.units_per_minute() / f64::from(scenario.instances)
            }),
            cost_factor: 1.0,
            instances: scenario.instances,
            rivals: scenario.rivals,
            down_until: None,
        };
        let (is_backlog, is_trace) = (scenario.backlog.is_some(), scenario.trace.is_some());
        let mut timeline = Self { start, events: scenario.story.events(), is_backlog, is_trace };
        scenario.events.iter().for_each(|&event| timeline.add(event));
        timeline
    }

    /// Adds an event, after those that begin on the same second.
    pub fn add(&mut self, event: Event) {
        self.events.insert(self.events.partition_point(|other| other.at <= event.at), event);
    }

    /// The events, earliest first.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The conditions during `second`.
    pub fn at(&self, second: u32) -> Conditions {
        self.under(second, |event| event.end().is_none_or(|end| second < end))
    }

    /// The same without what passes and what multiplies, which is what sliders stand at.
    pub fn lasting(&self, second: u32) -> Conditions {
        self.under(second, Event::sets_for_good)
    }

    /// The first second at which an event sets for good what `change` changes.
    pub fn sets_for_good(&self, change: Change) -> Option<u32> {
        let sets = |event: &&Event| event.sets_for_good() && event.change.is_like(&change);
        self.events.iter().find(sets).map(|event| event.at)
    }

    fn under(&self, second: u32, counts: impl Fn(&Event) -> bool) -> Conditions {
        let mut conditions = self.start;
        let (mut quota_factor, mut demand_factor) = (1.0, 1.0);
        let begun = self.events.iter().take_while(|event| event.at <= second);
        for event in begun.filter(|event| counts(event)) {
            match event.change {
                Change::Quota(Amount::To(rate)) => conditions.quota = rate,
                Change::Quota(Amount::Times(factor)) => quota_factor *= factor,
                Change::Demand(Amount::To(rate)) => conditions.demand = rate,
                Change::Demand(Amount::Times(factor)) => demand_factor *= factor,
                Change::Costs(_) if self.is_trace => {}
                Change::Costs(factor) => conditions.cost_factor *= f64::from(factor),
                Change::Instances(count) => conditions.instances = count,
                Change::Deploy => {}
                Change::Outage => {
                    conditions.down_until = conditions.down_until.max(event.end());
                }
            }
        }
        conditions.quota *= quota_factor;
        conditions.demand *= demand_factor;
        conditions
    }

    /// Which of `instances` the deploys restart as `second` begins.
    pub(crate) fn restarts(&self, second: u32, instances: u32) -> impl Iterator<Item = usize> {
        let deploys = self.events.iter().filter(|event| event.change == Change::Deploy);
        deploys.flat_map(move |deploy| {
            let lasts = deploy.lasts.unwrap_or(1);
            let done_before = |second: u32| {
                (second.saturating_sub(deploy.at).min(lasts) * instances).div_ceil(lasts) as usize
            };
            done_before(second)..done_before(second + 1)
        })
    }

    /// The first second after `second` at which an event begins or ends.
    pub fn next_change(&self, second: u32) -> Option<u32> {
        self.changes().filter(|&change| change > second).min()
    }

    /// The last second up to `second` at which an event begins or ends.
    pub fn last_change(&self, second: u32) -> Option<u32> {
        self.changes().filter(|&change| change <= second).max()
    }

    /// From the start of the first passing event to the end of the last, of those that begin
    /// within `length` seconds.
    pub fn disturbance(&self, length: u32) -> Option<Range<u32>> {
        let passing = self.events.iter().filter(|event| event.at < length && event.lasts.is_some());
        Some(passing.clone().next()?.at..passing.filter_map(Event::end).max()?)
    }

    /// The highest total demand at any time.
    pub fn peak_demand(&self) -> f64 {
        self.changes().chain([0]).map(|second| self.at(second).total_demand()).fold(0.0, f64::max)
    }

    pub(super) fn peak_clients(&self) -> f64 {
        let clients = self.changes().chain([0]).map(|second| self.at(second).clients());
        clients.max().unwrap_or(0).into()
    }

    pub(super) fn peak_quota(&self) -> f64 {
        self.changes().chain([0]).map(|second| self.at(second).quota).fold(0.0, f64::max)
    }

    /// Each instance's demand under `conditions`, as a multiple of what it is without events.
    pub(crate) fn demand_factor(&self, conditions: &Conditions) -> f64 {
        conditions.demand / self.start.demand
    }

    pub(super) fn peak_demand_factor(&self) -> f64 {
        let factors = self.changes().chain([0]).map(|second| self.demand_factor(&self.at(second)));
        factors.fold(0.0, f64::max)
    }

    fn changes(&self) -> impl Iterator<Item = u32> {
        self.events.iter().flat_map(|event| [Some(event.at), event.end()]).flatten()
    }
}
