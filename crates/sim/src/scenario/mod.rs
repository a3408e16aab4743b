//! The world that limiters are tried in: an API, its traffic, and what happens to them.

mod base_options;
mod capacity;
mod costs;
mod event;
mod news;
mod params;
mod preset;
mod size;
mod story;
mod timeline;

use quotapace_core::fleet::Sharing;

pub(crate) use capacity::Ceiling;
pub(crate) use costs::CostPicker;
pub use costs::Costs;
pub use event::{Amount, Change, Event};
pub use params::{Input, PARAMS, Param};
pub use preset::Preset;
pub use size::{MAX_REQUESTS, MAX_REQUESTS_PER_SEC};
pub use story::Story;
pub use timeline::{Conditions, Timeline};

use crate::Mode;
use crate::api::{Api, ApiLimit, ApiModel, Latencies};
pub use crate::request::MAX_INSTANCES;
use crate::trace::Trace;

/// The most workers that one client has for a backlog.
pub const MAX_WORKERS: u32 = 10_000;
/// The longest race, in seconds: two weeks.
pub(crate) const MAX_LENGTH: u32 = 14 * 86_400;
/// The most events in a story of one's own.
pub(crate) const MAX_EVENTS: usize = 500;
/// The highest quota or demand, in units per minute.
pub(crate) const MAX_RATE: f64 = 1e9;
/// A lane that takes this many times longer than a slow, steady sender gets a forecast.
const BACKLOG_PATIENCE: f64 = 10.0;
const MOST_PATIENCE_SECS: u32 = 7 * 86_400;

/// Everything about a run but the limiter. Rates are units per minute.
#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    /// The provider that the API, the costs and the base options started from.
    pub preset: Preset,
    /// The built-in story.
    pub story: Story,
    /// The user's own events, on top of the story's.
    pub events: Vec<Event>,
    /// The race's length in seconds, where it is not the story's.
    pub length: Option<u32>,
    /// The number of processes that call the API.
    pub instances: u32,
    /// How they share, if they are a fleet. Otherwise each takes an equal share by their count.
    pub fleet: Option<Sharing>,
    /// The instance count in their settings, where it is not the true one. A fleet ignores it.
    pub configured: Option<u32>,
    /// Further clients of the API, each of which takes itself for the only one. A rival has an
    /// instance's limiter and demand, and counts in every result.
    pub rivals: u32,
    /// The API's hidden quota.
    pub quota: f64,
    /// What each instance wants to send.
    pub demand: f64,
    /// What each instance sends besides, for people who wait. A limiter lets it go first.
    pub interactive: Option<f64>,
    /// The first instance's fraction of the total demand, where demand is uneven.
    pub hot: Option<f64>,
    /// Recorded requests, replayed in place of the random demand. A link does not carry them.
    pub trace: Option<Trace>,
    /// Units to send as fast as each mode allows, in place of the random demand.
    pub backlog: Option<u64>,
    /// Each client's workers for that backlog, where they are not simply enough.
    pub workers: Option<u32>,
    /// Whether adaptive lanes send a throttled call again as the HTTP clients do, in place of a
    /// retry handler outside the limiter. With a backlog they always do.
    pub resends: bool,
    /// What requests cost.
    pub costs: Costs,
    /// How the API counts and answers.
    pub api: ApiModel,
    /// The limits that it has besides its quota. No event changes them.
    pub api_limits: Vec<ApiLimit>,
    /// For so many seconds the first calls are held up in their clients, and then leave together.
    pub cold_start: f64,
    /// The share of the time in which the machines stall, and so hold calls and answers up.
    pub stalls: f64,
    /// The mean seconds from sending a call until it reaches the API.
    pub delay: f64,
    /// The mean seconds from then until the answer is back.
    pub latency: f64,
    /// The same for a refusal, where it differs.
    pub refusal_latency: Option<f64>,
    /// How far each of those three strays from its mean either way, as a fraction of it.
    pub latency_spread: f64,
    /// Fixes every random draw.
    pub seed: u64,
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            preset: Preset::Generic,
            story: Story::Neighbor,
            events: Vec::new(),
            length: None,
            instances: 2,
            fleet: None,
            configured: None,
            rivals: 0,
            quota: 3000.0,
            demand: 2000.0,
            interactive: None,
            hot: None,
            trace: None,
            backlog: None,
            workers: None,
            resends: false,
            costs: Costs::default(),
            api: ApiModel::default(),
            api_limits: Vec::new(),
            cold_start: 0.0,
            stalls: 0.0,
            delay: 0.0,
            latency: 0.2,
            refusal_latency: None,
            latency_spread: 0.0,
            seed: 42,
        }
    }
}

impl Scenario {
    /// The race's length in seconds. With a backlog it ends sooner, once every lane is done.
    pub fn length(&self) -> u32 {
        let story = self.story.length().max(self.preset.shortest_race());
        self.length.unwrap_or_else(|| match (&self.trace, self.backlog) {
            (Some(trace), _) => trace.length(),
            (None, Some(units)) => {
                let slow_rate =
                    self.sustainable_rate().min(self.base_options().initial_units_per_minute);
                let secs = BACKLOG_PATIENCE * (units as f64 / slow_rate * 60.0 + self.api.window);
                let events = Timeline::of(self).disturbance(MAX_LENGTH).map_or(0, |span| span.end);
                (secs as u32).saturating_add(story.max(events)).min(MOST_PATIENCE_SECS)
            }
            (None, None) => story,
        })
    }

    /// What the quota counts, for people.
    pub fn units(&self) -> &'static str {
        let costs_change = self.events.iter().any(|event| matches!(event.change, Change::Costs(_)));
        match self.preset.counts_tokens() {
            true => "tokens",
            false if self.mean_cost() == 1.0 && !costs_change => "requests",
            false => "units",
        }
    }

    /// The interactive demand, which a trace leaves no room for.
    pub fn interactive_demand(&self) -> Option<f64> {
        self.interactive.filter(|_| self.trace.is_none())
    }

    /// The modes that race in it. An SDK's retries are worth a lane where they are the provider's
    /// own, and for a backlog, whose workers never give up in the lane with no limiter.
    pub fn modes(&self) -> impl Iterator<Item = Mode> {
        let has_sdk_lane = self.preset.counts_tokens() || self.backlog.is_some();
        Mode::all().filter(move |&mode| mode != Mode::SdkRetries || has_sdk_lane)
    }

    /// The count that the instances go by, where it is fixed in their settings.
    pub fn configured_count(&self) -> Option<u32> {
        self.configured.filter(|_| self.fleet.is_none())
    }

    /// The `InstanceCount` of their settings: the configured one, or the count that the story leaves.
    pub fn count_in_settings(&self) -> u32 {
        self.configured_count().unwrap_or_else(|| Timeline::of(self).lasting(u32::MAX).instances)
    }

    /// The default scenario, on this one's preset.
    pub fn unedited(&self) -> Self {
        let mut scenario = Self::default();
        scenario.set_preset(self.preset);
        scenario
    }

    /// Takes a provider's API, costs, demand and latency.
    fn set_preset(&mut self, preset: Preset) {
        let model = preset.model();
        let well_formed = "a preset's text is well formed";
        self.preset = preset;
        self.quota = model.quota;
        self.demand = model.demand;
        self.api = model.api;
        self.api_limits = model.limits.iter().map(|it| it.parse().expect(well_formed)).collect();
        self.costs = model.costs.parse().expect(well_formed);
        self.latency = model.latency;
        self.refusal_latency = model.refusal_latency;
    }

    /// Its API at time zero, before any event.
    pub fn start_api(&self) -> Api {
        Api::new(self.api, self.quota, &self.api_limits, self.seed)
    }

    pub(crate) fn latencies(&self) -> Latencies {
        let refusal = self.refusal_latency.unwrap_or(self.latency);
        Latencies::new(self.delay, self.latency, refusal, self.latency_spread, self.seed)
    }

    /// The same scenario on the seed `steps` further on.
    pub fn reseeded(&self, steps: u64) -> Self {
        Self { seed: self.seed.wrapping_add(steps), ..self.clone() }
    }

    /// The mean cost of a request.
    pub fn mean_cost(&self) -> f64 {
        let recorded = |trace: &Trace| trace.units() as f64 / trace.requests() as f64;
        self.trace.as_ref().map_or(self.costs.mean(), recorded)
    }
}
