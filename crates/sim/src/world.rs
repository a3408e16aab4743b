//! What all lanes have in common: the story and the requests, a second at a time.

use quotapace_core::Time;

use crate::demand::Demand;
use crate::request::Due;
use crate::scenario::{Ceiling, Conditions, Event, Scenario, Timeline};
use crate::trace::Replay;

/// Where requests come from.
enum Source {
    Random(Demand),
    Trace(Replay),
    /// Each lane makes its own.
    Backlog,
}

pub(crate) struct World {
    timeline: Timeline,
    source: Source,
    interactive: Option<Demand>,
    next_change: Option<u32>,
    /// For a sender with endless work, and for one with the demand.
    room_ceiling: Ceiling,
    demand_ceiling: Ceiling,
    /// How many seconds have begun.
    pub seconds: u32,
    /// These four describe the second that began last.
    pub conditions: Conditions,
    pub conditions_changed: bool,
    pub arrivals: Vec<Due>,
    pub restarts: Vec<usize>,
    /// The units that the API's quota has allowed so far.
    pub quota_units: f64,
    /// The same under all its limits, outages left out.
    pub room_units: f64,
    /// The part of those that there was demand for.
    pub available_units: f64,
    /// The units of all requests so far, or of the whole backlog.
    pub asked_units: u64,
}

impl World {
    pub fn new(scenario: &Scenario) -> Self {
        let timeline = Timeline::of(scenario);
        Self {
            conditions: timeline.at(0),
            timeline,
            source: match (&scenario.trace, scenario.backlog) {
                (Some(trace), _) => Source::Trace(Replay::new(trace)),
                (None, Some(_)) => Source::Backlog,
                (None, None) => Source::Random(Demand::new(scenario)),
            },
            interactive: Demand::interactive(scenario),
            next_change: Some(0),
            room_ceiling: Ceiling::of(scenario),
            demand_ceiling: Ceiling::of(scenario),
            seconds: 0,
            conditions_changed: false,
            arrivals: Vec::new(),
            restarts: Vec::new(),
            quota_units: 0.0,
            room_units: 0.0,
            available_units: 0.0,
            asked_units: scenario.backlog.unwrap_or(0),
        }
    }

    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    /// The end of the second that began last.
    pub fn second_end(&self) -> Time {
        Time::from_secs(self.seconds)
    }

    /// Adds an event for a second that has not begun.
    pub fn add_event(&mut self, event: Event) {
        self.timeline.add(event);
        self.next_change = Some(self.next_change.map_or(event.at, |next| next.min(event.at)));
    }

    pub fn begin_second(&mut self) {
        self.conditions_changed = self.next_change == Some(self.seconds);
        if self.conditions_changed {
            self.conditions = self.timeline.at(self.seconds);
            self.next_change = self.timeline.next_change(self.seconds);
        }
        self.restarts.clear();
        self.restarts.extend(self.timeline.restarts(self.seconds, self.conditions.instances));
        let conditions = &self.conditions;
        self.quota_units += conditions.quota / 60.0;
        let whole_room = self.room_ceiling.room(self.seconds, conditions);
        self.room_ceiling.spend(whole_room);
        self.room_units += whole_room;
        let room = self.demand_ceiling.room(self.seconds, conditions);
        self.arrivals.clear();
        let start = Time::from_secs(self.seconds);
        let mut available = match &mut self.source {
            Source::Random(demand) => {
                if self.conditions_changed {
                    demand.set_conditions(conditions);
                }
                demand.draw_second(start, &mut self.arrivals);
                room.min(demand.total(conditions) / 60.0)
            }
            Source::Trace(replay) => {
                let factor = self.timeline.demand_factor(conditions);
                replay.play_second(self.seconds, conditions.instances, factor, &mut self.arrivals);
                replay.usable_part(room, conditions.quota)
            }
            Source::Backlog => room,
        };
        if let Some(demand) = &mut self.interactive {
            if self.conditions_changed {
                demand.set_conditions(conditions);
            }
            demand.draw_second(start, &mut self.arrivals);
            available = room.min(available + demand.total(conditions) / 60.0);
        }
        self.demand_ceiling.spend(available);
        self.available_units += available;
        if !matches!(self.source, Source::Backlog) {
            self.asked_units +=
                self.arrivals.iter().map(|due| u64::from(due.request.cost)).sum::<u64>();
        }
        Due::sort(&mut self.arrivals);
        self.seconds += 1;
    }
}
