//! One mode, watched as it happens and open to interference. It runs on after its story ends.

mod beliefs;
mod explain;
mod finding;
mod marks;

use std::collections::VecDeque;

use quotapace_core::{ControllerKind, Time};

pub use beliefs::Belief;
pub use finding::Finding;
pub use marks::{Mark, MarkKind, MarkShape};

use crate::api::Fill;
use crate::lane::Lane;
use crate::scenario::{Change, Conditions, Event};
use crate::world::World;
use crate::{Entrant, Mode, Scenario};
use marks::Marks;

/// How many seconds of history and marks are kept.
pub const HISTORY_SECS: u32 = 300;
/// A run stands still after a simulated year.
const LAST_SECOND: u32 = 365 * 86_400;
const MINUTE: usize = 60;

/// The live run.
pub struct Live {
    entrant: Entrant,
    mean_cost: f64,
    units: &'static str,
    world: World,
    lane: Lane,
    marks: Marks,
    now: Time,
    history: VecDeque<Moment>,
    interventions: Vec<Event>,
}

/// The run at the end of one second. Rates are units per minute.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Moment {
    /// Seconds since the start.
    pub second: u32,
    /// Each instance's rate and then each rival's; empty where nothing limits.
    pub rates: Vec<f64>,
    /// The quota as the Learner sees it, summed over the instances; `None` in other modes, and
    /// until it has something to go by.
    pub estimate: Option<f64>,
    /// The API's quota, which is zero during an outage.
    pub quota: f64,
    /// The units accepted in the last 60 s.
    pub used: f64,
    /// The throttles during this second.
    pub throttles: u64,
    /// Each of the API's limits, at its fullest during this second.
    pub peaks: Vec<Fill>,
    /// What the Learners believe; empty in other modes.
    pub beliefs: Vec<Belief>,
    accepted_total: u64,
    throttled_total: u64,
}

impl Moment {
    /// What the Learners take the true limit with this index for.
    pub fn belief_about(&self, limit: usize) -> Option<&Belief> {
        self.beliefs.iter().find(|belief| belief.about.is_some_and(|(index, _)| index == limit))
    }
}

/// The run's headline figures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figures {
    /// The units accepted in the last 60 whole seconds.
    pub used: f64,
    /// The sum of the instances' and the rivals' rates; `None` where nothing limits.
    pub rate: Option<f64>,
    /// Answers 429 and 503 so far.
    pub throttled: u64,
    /// Requests waiting now.
    pub queued: u64,
    /// The 95th percentile of the waits so far, in seconds.
    pub p95_wait_s: f64,
    /// Requests so far that will never be accepted.
    pub lost: u64,
}

/// One instance's limiter now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InstanceState {
    /// Requests in its queue.
    pub queued: u32,
    /// Its calls that have been sent and not answered.
    pub in_flight: u32,
    /// How full its bucket is, from 0 to 1.
    pub bucket_level: f64,
    /// Its rate, in units per minute; `None` where nothing limits.
    pub rate: Option<f64>,
    /// The seconds left of its pause.
    pub pause_left: Option<f64>,
}

impl Live {
    /// A run at time zero, with nothing done yet.
    pub fn new(scenario: &Scenario, entrant: Entrant) -> Self {
        let mut live = Self {
            entrant,
            mean_cost: scenario.mean_cost(),
            units: scenario.units(),
            world: World::new(scenario),
            lane: Lane::new(scenario, &entrant),
            marks: Marks::default(),
            now: Time::ZERO,
            history: VecDeque::new(),
            interventions: Vec::new(),
        };
        live.lane.reactions = Some(Vec::new());
        live.begin_second();
        live.record_moment(0);
        live
    }

    /// Runs up to `end`, or to the end of the current second if that is sooner, so that one call is
    /// a bounded piece of work. Says whether there is more to do.
    pub fn step_toward(&mut self, end: Time) -> bool {
        let end = end.min(Time::from_secs(LAST_SECOND));
        let second_end = self.world.second_end();
        self.now = self.now.max(end.min(second_end));
        self.lane.run_until(self.now);
        for (now, client, reaction) in self.lane.reactions.iter_mut().flat_map(|all| all.drain(..))
        {
            let Some(instance) = client.checked_sub(self.lane.rivals) else { continue };
            let lowest = *self.lane.limiters[client].rate_bounds().start();
            self.marks.mark_reaction(now, instance, &reaction, lowest);
        }
        if self.now == second_end {
            self.record_moment(self.world.seconds);
            self.begin_second();
        }
        self.now < end
    }

    /// Changes the world from the next whole second on, which is where a link can repeat it.
    pub fn intervene(&mut self, change: Change, lasts: Option<u32>) {
        let event = Event { at: self.world.seconds, change, lasts };
        // A slider reports many values within one second, and only the last takes effect.
        let is_outdone = |other: &Event| {
            other.at == event.at && other.sets_for_good() && other.change.is_like(&change)
        };
        self.interventions.retain(|other| !(event.sets_for_good() && is_outdone(other)));
        let place = self.interventions.partition_point(|other| other.at <= event.at);
        self.interventions.insert(place, event);
    }

    /// A new run that will meet the `interventions` of an earlier one again.
    #[must_use]
    pub fn repeating(self, interventions: Vec<Event>) -> Self {
        Self { interventions, ..self }
    }

    /// The quota, the demand and the instance count as the sliders stand, from the next second on.
    pub fn levels(&self) -> Conditions {
        let mut timeline = self.world.timeline().clone();
        self.next_interventions().iter().for_each(|&event| timeline.add(event));
        timeline.lasting(self.world.seconds)
    }

    fn next_interventions(&self) -> &[Event] {
        let before = |second| self.interventions.partition_point(|event| event.at < second);
        &self.interventions[before(self.world.seconds)..before(self.world.seconds + 1)]
    }

    /// What [`intervene`](Self::intervene) has done. As a scenario's events, they repeat this run.
    pub fn interventions(&self) -> &[Event] {
        &self.interventions
    }

    /// Who is running.
    pub fn entrant(&self) -> &Entrant {
        &self.entrant
    }

    /// The simulated time.
    pub fn now(&self) -> Time {
        self.now
    }

    /// The state of the world now.
    pub fn conditions(&self) -> &Conditions {
        &self.world.conditions
    }

    /// The last [`HISTORY_SECS`] seconds, oldest first.
    pub fn history(&self) -> &VecDeque<Moment> {
        &self.history
    }

    /// The marks of those seconds, oldest first.
    pub fn marks(&self) -> &VecDeque<Mark> {
        self.marks.list()
    }

    /// The headline figures.
    pub fn figures(&self) -> Figures {
        let tally = &self.lane.tally;
        Figures {
            used: self.history.back().map_or(0.0, |moment| moment.used),
            rate: self.lane.rate(),
            throttled: tally.throttled,
            queued: self.lane.queued(),
            p95_wait_s: tally.waits.p95_secs(),
            lost: tally.lost(),
        }
    }

    /// Each instance's limiter. Like the marks, this leaves the rivals out.
    pub fn instances(&self) -> impl ExactSizeIterator<Item = InstanceState> {
        let limits = self.lane.rate().is_some();
        self.lane.limiters[self.lane.rivals..].iter().map(move |limiter| InstanceState {
            queued: limiter.queue_len(),
            in_flight: limiter.in_flight(),
            bucket_level: (limiter.tokens(self.now) / limiter.capacity()).max(0.0),
            rate: limits.then(|| limiter.rate()),
            pause_left: limiter.paused_until(self.now).map(|end| end.secs_since(self.now)),
        })
    }

    /// Each of the API's limits now, the quota first.
    pub fn fills(&self) -> Vec<Fill> {
        self.lane.api.fills(self.now)
    }

    /// What the quota counts, for people.
    pub fn units(&self) -> &'static str {
        self.units
    }

    /// Whether its limiters are Learners that are switched on, and so have beliefs.
    pub fn learns(&self) -> bool {
        self.entrant.mode == Mode::Adaptive(ControllerKind::Learner) && self.entrant.options.enabled
    }

    /// Whether it had a backlog, and none of that is left.
    pub fn is_done(&self) -> bool {
        self.lane.done_at().is_some()
    }

    fn begin_second(&mut self) {
        let second = self.world.seconds;
        for event in self.next_interventions().to_vec() {
            self.world.add_event(event);
        }
        self.world.begin_second();
        self.lane.begin_second(&self.world);
        if self.world.conditions_changed {
            self.marks.mark_story(second, self.world.timeline());
        }
    }

    fn record_moment(&mut self, second: u32) {
        let peaks = self.lane.api.take_peaks(self.now);
        let (tally, conditions) = (&self.lane.tally, &self.world.conditions);
        let learners = if self.learns() { &self.lane.limiters[..] } else { &[] };
        let mean_cost = self.mean_cost * conditions.cost_factor;
        let minute_ago = self.history.len().checked_sub(MINUTE).map(|index| &self.history[index]);
        let (rivals, instances) = self.lane.limiters.split_at(self.lane.rivals);
        let rates = instances.iter().chain(rivals).map(|limiter| limiter.rate());
        let moment = Moment {
            second,
            rates: self.lane.rate().map(|_| rates.collect()).unwrap_or_default(),
            estimate: self.lane.estimate(),
            quota: conditions.accepting(),
            used: (tally.accepted_units - minute_ago.map_or(0, |then| then.accepted_total)) as f64,
            throttles: tally.throttled - self.history.back().map_or(0, |last| last.throttled_total),
            beliefs: beliefs::gather(learners, self.now, &peaks, mean_cost),
            peaks,
            accepted_total: tally.accepted_units,
            throttled_total: tally.throttled,
        };
        self.history.push_back(moment);
        if self.history.len() > HISTORY_SECS as usize + 1 {
            self.history.pop_front();
        }
        self.marks.forget_before(Time::from_secs(second.saturating_sub(HISTORY_SECS)));
    }
}
