//! One entrant's run: its clients, its own copy of the API, and the network between them.

mod backlog;
mod calls;
mod fleet;
mod holdups;
mod instances;
mod network;
mod resend;
mod retries;
mod sdk;
mod tally;
mod timers;
mod waits;

use quotapace_core::{Counts, LimiterCore, Options, Reaction, Time};

pub(crate) use tally::Tally;

use crate::api::Api;
use crate::request::{Due, Request};
use crate::scenario::Preset;
use crate::world::World;
use crate::{Entrant, Mode, Scenario};
use backlog::Backlog;
use fleet::Fleet;
use network::Network;
use retries::Retries;
use timers::Timers;

pub(crate) struct Lane {
    mode: Mode,
    options: Options,
    pub api: Api,
    /// Whether a success is read, or frees a place in flight. Otherwise its call ends at the API.
    awaits_successes: bool,
    /// One for each client, the rivals first. They stand idle in the mode without a limiter.
    pub limiters: Vec<LimiterCore<Request>>,
    pub rivals: usize,
    /// The count that the limiters are given, where it is not the true one.
    configured: Option<u32>,
    fleet: Option<Fleet>,
    timers: Timers,
    network: Network,
    retries: Retries,
    /// Whether refused calls follow the HTTP clients' rule.
    resends: bool,
    calls_openai: bool,
    backlog: Option<Backlog>,
    second_start: Time,
    /// This second's arrivals and retries in order, and how many of them have been handled.
    due: Vec<Due>,
    handled: usize,
    pub tally: Tally,
    /// What the limiters have decided, and when, if somebody collects it.
    pub reactions: Option<Vec<(Time, usize, Reaction)>>,
}

impl Lane {
    pub fn new(scenario: &Scenario, entrant: &Entrant) -> Self {
        // The fixed lane's keeps its initial rate, since it is told of no answer.
        let controller = entrant.mode.controller();
        let api = scenario.start_api();
        let has_cap = entrant.options.limits.iter().any(|limit| limit.counts() == Counts::InFlight);
        Self {
            awaits_successes: matches!(entrant.mode, Mode::Adaptive(_)) || has_cap || api.has_cap(),
            mode: entrant.mode,
            options: Options { instance_count: 1, controller, ..entrant.options },
            api,
            limiters: Vec::new(),
            rivals: scenario.rivals as usize,
            configured: scenario.configured_count(),
            fleet: scenario.fleet.map(Fleet::new),
            timers: Timers::new(0),
            network: Network::new(scenario),
            retries: Retries::new(scenario.seed),
            resends: matches!(entrant.mode, Mode::Adaptive(_))
                && (scenario.resends || scenario.backlog.is_some()),
            calls_openai: scenario.preset == Preset::OpenAi,
            backlog: Backlog::new(scenario, entrant),
            second_start: Time::ZERO,
            due: Vec::new(),
            handled: 0,
            tally: Tally::new(scenario),
            reactions: None,
        }
    }

    /// The sum of the clients' rates, where a limiter sets them.
    pub fn rate(&self) -> Option<f64> {
        let limited = self.mode.has_limiter() && self.options.enabled;
        limited.then(|| self.limiters.iter().map(LimiterCore::rate).sum())
    }

    /// The sum of the Learners' estimates, once one of them has one. The others count with their
    /// rates, which are all that they know.
    pub fn estimate(&self) -> Option<f64> {
        self.limiters.iter().find_map(LimiterCore::estimate)?;
        Some(self.limiters.iter().map(|limiter| limiter.estimate().unwrap_or(limiter.rate())).sum())
    }

    /// The requests in the limiters' queues.
    pub fn queued(&self) -> u64 {
        self.limiters.iter().map(|limiter| u64::from(limiter.queue_len())).sum()
    }

    /// Those, and the ones that are about to retry.
    pub fn waiting(&self) -> u64 {
        self.queued() + self.retries.count()
    }

    pub fn has_backlog(&self) -> bool {
        self.backlog.is_some()
    }

    /// When the API had accepted the whole backlog.
    pub fn done_at(&self) -> Option<Time> {
        self.backlog.as_ref()?.done_at
    }

    /// The backlog, if `request` is a part of it.
    #[inline(always)]
    fn backlog_of(&mut self, request: Request) -> Option<&mut Backlog> {
        self.backlog.as_mut().filter(|_| !request.is_interactive)
    }

    /// Enters the second that the world has just begun. The one before must have run to its end.
    pub fn begin_second(&mut self, world: &World) {
        self.second_start = Time::from_secs(world.seconds - 1);
        if world.conditions_changed {
            world.conditions.impose_on(&mut self.api, self.second_start);
            if let Some(backlog) = &mut self.backlog {
                backlog.set_cost_factor(world.conditions.cost_factor);
            }
        }
        self.update_instances(world);
        let starts = self.backlog.as_mut().map(|backlog| backlog.begin_second(self.limiters.len()));
        let with_starts = starts.map(|starts| [&starts[..], &world.arrivals].concat());
        let arrivals = with_starts.as_ref().unwrap_or(&world.arrivals);
        self.retries.merge_next_second(arrivals, &mut self.due);
        self.handled = 0;
    }

    /// Handles everything before `end`, which lies in the current second or at its end.
    #[inline(never)]
    pub fn run_until(&mut self, end: Time) {
        let unlimited = self.mode == Mode::NoLimiter && self.backlog.is_none();
        let flood_latency = self.network.constant_latency_nanos().filter(|_| unlimited);
        let mut due = if flood_latency.is_some() { Time::NEVER } else { self.next_due() };
        loop {
            let (answer, timer) = (self.network.next_arrival(), self.timers.next());
            let now = answer.min(timer).min(due);
            let request = if now >= end {
                break;
            } else if now == answer {
                let next = self.receive();
                if self.resends || self.mode == Mode::SdkRetries {
                    due = self.next_due();
                }
                let Some(request) = next else { continue };
                request
            } else if now == timer {
                self.fire_timer(now);
                continue;
            } else {
                let request = self.take_due();
                due = self.next_due();
                request
            };
            self.submit(now, request);
        }
        if let Some(latency_nanos) = flood_latency {
            self.flood_until(end, latency_nanos);
        }
    }

    #[inline(always)]
    fn next_due(&self) -> Time {
        let start = self.second_start.as_nanos();
        let time = |due: &Due| Time::from_nanos(start + u64::from(due.offset_nanos));
        self.due.get(self.handled).map_or(Time::NEVER, time)
    }

    #[inline(always)]
    fn take_due(&mut self) -> Request {
        self.handled += 1;
        self.due[self.handled - 1].request
    }
}
