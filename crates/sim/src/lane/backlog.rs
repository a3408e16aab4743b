//! A fixed amount of work, sent by workers that each take the next request when the last one is
//! accepted. The lane's own pace decides when requests arise, so each lane has its own backlog.

use quotapace_core::Time;
use rand::Rng;
use rand_chacha::ChaCha8Rng;

use crate::random::Stream;
use crate::request::{Due, Request};
use crate::scenario::{CostPicker, MAX_REQUESTS_PER_SEC};
use crate::{Entrant, Scenario};

const MIN_WORKERS: f64 = 8.0;
/// The workers could send this many times the quota, so they are never what holds a lane back.
const HEADROOM: f64 = 4.0;

pub(crate) struct Backlog {
    /// The units that no worker has taken.
    untaken: u64,
    costs: CostPicker,
    rng: ChaCha8Rng,
    /// Each client's, if the scenario says.
    workers: Option<u32>,
    workers_wanted: f64,
    most_per_client: u32,
    crews: Vec<Crew>,
    /// Bounds the work of a simulated second, also without latency.
    starts_left: u32,
    /// When the last unit was accepted or rejected.
    pub done_at: Option<Time>,
}

/// One client's workers.
#[derive(Clone, Default)]
struct Crew {
    busy: u32,
    /// Taken, and not yet accepted.
    units: u64,
}

impl Backlog {
    pub fn new(scenario: &Scenario, entrant: &Entrant) -> Option<Self> {
        let quota_per_sec = scenario.peak_rate() / 60.0 / scenario.costs.mean();
        Some(Self {
            untaken: scenario.backlog?,
            costs: scenario.costs.picker(),
            rng: Stream::Demand { instance: 0 }.open(scenario.seed),
            workers: scenario.workers,
            workers_wanted: (HEADROOM * quota_per_sec * (scenario.delay + scenario.latency))
                .min(MAX_REQUESTS_PER_SEC),
            most_per_client: match entrant.mode.has_limiter() {
                false => u32::MAX,
                true => entrant.options.applied().queue_limit.max(MIN_WORKERS as u32),
            },
            crews: Vec::new(),
            starts_left: 0,
            done_at: None,
        })
    }

    pub fn set_cost_factor(&mut self, factor: f64) {
        self.costs.scale(factor);
    }

    /// Hands the work of clients that are going away to the others.
    pub fn take_back_from(&mut self, leaving: impl Fn(usize) -> bool) {
        for (_, crew) in self.crews.iter_mut().enumerate().filter(|&(index, _)| leaving(index)) {
            self.untaken += std::mem::take(crew).units;
        }
    }

    /// Gives work to every idle worker.
    pub fn begin_second(&mut self, clients: usize) -> Vec<Due> {
        self.crews.resize(clients, Crew::default());
        self.starts_left = MAX_REQUESTS_PER_SEC as u32;
        let enough = libm::ceil(self.workers_wanted / clients as f64).max(MIN_WORKERS) as u32;
        let workers = self.workers.unwrap_or(enough.min(self.most_per_client));
        let fewest_busy = self.crews.iter().map(|crew| crew.busy).min().unwrap_or(workers);
        let mut starts = Vec::new();
        // In turns, so that the last of the work is shared too.
        for turn in (fewest_busy..workers).take(self.untaken.try_into().unwrap_or(usize::MAX)) {
            for client in 0..clients {
                if self.crews[client].busy <= turn {
                    starts
                        .extend(self.take(client).map(|request| Due { offset_nanos: 0, request }));
                }
            }
        }
        starts
    }

    /// `request` needs no more sending. If it was accepted, its worker learns that from the answer.
    pub fn settle(&mut self, now: Time, request: Request) {
        self.crews[request.client()].units -= u64::from(request.cost);
        if self.untaken == 0 && self.crews.iter().all(|crew| crew.units == 0) {
            self.done_at = Some(now);
        }
    }

    /// The next request of a worker whose last one was accepted.
    pub fn next_after(&mut self, request: Request) -> Option<Request> {
        self.crews[request.client()].busy -= 1;
        self.take(request.client())
    }

    /// `request` was rejected or given up. Its worker rests until the next second.
    pub fn lose(&mut self, now: Time, request: Request) {
        self.crews[request.client()].busy -= 1;
        self.settle(now, request);
    }

    fn take(&mut self, client: usize) -> Option<Request> {
        if self.untaken == 0 || self.starts_left == 0 {
            return None;
        }
        let cost = self.untaken.min(self.costs.pick(self.rng.next_u32()).into());
        self.starts_left -= 1;
        self.untaken -= cost;
        self.crews[client].busy += 1;
        self.crews[client].units += cost;
        Some(Request::new(client, cost as u32))
    }
}
