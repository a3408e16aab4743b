//! The world that limiters are tried in: an API, its traffic, and what happens to them.

mod base_options;
mod capacity;
mod coordination;
mod costs;
mod event;
mod news;
mod params;
mod preset;
mod story;
mod timeline;

use quotapace_core::OptionError;

pub(crate) use capacity::Ceiling;
pub use coordination::Coordination;
pub(crate) use costs::CostPicker;
pub use costs::Costs;
pub use event::{Amount, Change, Event};
pub use params::{Input, PARAMS, Param};
pub use preset::Preset;
pub use story::Story;
pub use timeline::{Conditions, Timeline};

use crate::Mode;
use crate::api::{Api, ApiLimit, ApiModel, Latencies};
use crate::figures::grouped;
use crate::trace::Trace;

/// The most instances in a run.
pub const MAX_INSTANCES: u32 = 200;
/// The most rivals.
pub const MAX_RIVALS: u32 = 7;
/// The most workers that one client has for a backlog.
pub const MAX_WORKERS: u32 = 10_000;
/// The longest race, in seconds: two weeks.
pub const MAX_LENGTH: u32 = 14 * 86_400;
/// The most events in a story of one's own.
pub const MAX_EVENTS: usize = 500;
/// The highest quota or demand, in units per minute.
pub const MAX_RATE: f64 = 1e9;
/// The most new requests in a simulated second, which has to fit in one frame of the page.
pub const MAX_REQUESTS_PER_SEC: f64 = 50_000.0;
/// The most new requests in a race.
pub const MAX_REQUESTS: f64 = 5e8;
/// The most requests of one lane that may wait to be sent again, which bounds its memory.
const MAX_RETRYING: f64 = 2e7;
const RETRIES: f64 = 3.0;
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
    /// How they agree on their shares.
    pub fleet: Coordination,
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
            fleet: Coordination::Static,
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
        self.configured.filter(|_| self.fleet == Coordination::Static)
    }

    /// The `InstanceCount` of their settings: the configured one, or the count that the story leaves.
    pub fn stated_count(&self) -> u32 {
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

    /// The most new requests a second that the scenario asks for.
    pub fn peak_requests_per_sec(&self) -> f64 {
        let timeline = Timeline::of(self);
        let usual = match (&self.trace, self.backlog) {
            (Some(trace), _) => trace.peak_requests_per_sec() * timeline.peak_demand_factor(),
            (None, Some(_)) => self.peak_rate() / 60.0 / self.costs.mean(),
            (None, None) => timeline.peak_demand() / 60.0 / self.costs.mean(),
        };
        usual + self.peak_interactive_per_sec()
    }

    fn peak_interactive_per_sec(&self) -> f64 {
        let of_all = |rate| rate * Timeline::of(self).peak_clients() / 60.0 / self.costs.mean();
        self.interactive_demand().map_or(0.0, of_all)
    }

    /// The mean cost of a request.
    pub fn mean_cost(&self) -> f64 {
        let recorded = |trace: &Trace| trace.units() as f64 / trace.requests() as f64;
        self.trace.as_ref().map_or(self.costs.mean(), recorded)
    }

    /// At most about this many new requests in a race.
    fn requests(&self) -> f64 {
        let at_peak = self.peak_requests_per_sec() * f64::from(self.length());
        at_peak.min(match (&self.trace, self.backlog) {
            (Some(trace), _) => trace.requests() as f64 * Timeline::of(self).peak_demand_factor(),
            (None, Some(units)) => {
                let interactive = self.peak_interactive_per_sec() * f64::from(self.length());
                units as f64 / self.costs.mean() + interactive
            }
            (None, None) => at_peak,
        })
    }

    /// What a race takes, counted in requests. An idle second takes about as long as one, and a
    /// fleet's heartbeats a few each. A worker that is turned away comes back every second.
    pub fn work(&self) -> f64 {
        let heartbeats = self.fleet.sharing().map_or(0, |_| 4 * self.instances);
        let workers = self.backlog.and(self.workers).unwrap_or(0) * (self.instances + self.rivals);
        self.requests() + f64::from(self.length()) * f64::from(1 + heartbeats + workers)
    }

    /// Refuses more work than the simulator takes on. [`Param::set`] checks single values.
    pub fn check_size(&self) -> Result<(), OptionError> {
        let source = match (&self.trace, self.backlog) {
            (Some(_), Some(units)) => {
                return Err(OptionError {
                    key: "backlog".into(),
                    value: units.to_string(),
                    allowed: "left empty while a trace is replayed".into(),
                });
            }
            (Some(_), None) if self.rivals > 0 => {
                return Err(OptionError {
                    key: "rivals".into(),
                    value: self.rivals.to_string(),
                    allowed: "0 while a trace is replayed".into(),
                });
            }
            (Some(_), None) => "the trace's peak",
            _ if 2.0 * self.peak_interactive_per_sec() > self.peak_requests_per_sec() => {
                "interactive"
            }
            (None, Some(_)) => "the quota for a backlog",
            (None, None) => "demand",
        };
        let per_sec = self.peak_requests_per_sec();
        if per_sec > MAX_REQUESTS_PER_SEC {
            return Err(OptionError {
                key: source.into(),
                value: format!(
                    "{} requests a second over all instances",
                    grouped(libm::ceil(per_sec))
                ),
                allowed: format!("at most {}", grouped(MAX_REQUESTS_PER_SEC)),
            });
        }
        let requests = self.work();
        if requests > MAX_REQUESTS {
            return Err(OptionError {
                key: "length".into(),
                value: format!(
                    "{} s, or the work of {} requests",
                    self.length(),
                    grouped(libm::ceil(requests))
                ),
                allowed: format!("short enough for {} requests", grouped(MAX_REQUESTS)),
            });
        }
        let retrying = self.most_retrying();
        if retrying > MAX_RETRYING {
            return Err(OptionError {
                key: source.into(),
                value: format!(
                    "so far above the quota that {} calls would wait to retry",
                    grouped(libm::ceil(retrying))
                ),
                allowed: format!("low enough for {}", grouped(MAX_RETRYING)),
            });
        }
        Ok(())
    }

    /// About the most requests that wait to be sent again with no limiter: those that the API has
    /// no room for, each for as long as it tells them to.
    fn most_retrying(&self) -> f64 {
        let timeline = Timeline::of(self);
        let outages = timeline.events().iter().filter(|event| event.change == Change::Outage);
        let outage_secs: f64 = outages.filter_map(|event| event.lasts).map(f64::from).sum();
        let told = self.api.penalty.max(self.api.constant_wait.unwrap_or(0));
        let windows = self.api_limits.iter().filter_map(|further| further.limit.window());
        let longest = windows.map(|window| window.as_secs_f64()).fold(self.api.window, f64::max);
        // A backlog has no more calls waiting than workers, but leaves the others no room.
        let (per_sec, excess) = match self.backlog {
            Some(_) => (self.peak_interactive_per_sec(), 1.0),
            None => {
                let interactive = self.peak_interactive_per_sec() * 60.0 * self.costs.mean();
                let served = self.sustainable_rate() / (timeline.peak_demand() + interactive);
                (self.peak_requests_per_sec(), (1.0 - served).max(0.0))
            }
        };
        let secs = excess * RETRIES * longest.max(told.into()) + outage_secs;
        (per_sec * secs.min(self.length().into())).min(self.requests())
    }
}
