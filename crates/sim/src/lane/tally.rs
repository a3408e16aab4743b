use quotapace_core::Time;

use super::waits::Waits;
use crate::api::Status;
use crate::request::{MAX_INSTANCES, MAX_RIVALS, Request};
use crate::scenario::Scenario;

/// A lane's running totals.
pub(crate) struct Tally {
    pub sent_units: u64,
    pub accepted_units: u64,
    /// The accepted calls of each client, with each weighted by its tightest limit.
    pub work: Vec<u64>,
    least_work: u64,
    pub throttled: u64,
    /// Those of the throttles that no limit caused.
    pub strays: u64,
    pub rejected: u64,
    pub gave_up: u64,
    /// Lost with an instance that stopped.
    pub dropped: u64,
    /// One for each attempt that was sent.
    pub waits: Waits,
    /// The part of all this that is interactive calls', where there are any.
    pub interactive: Option<Interactive>,
}

#[derive(Default)]
pub(crate) struct Interactive {
    pub accepted_units: u64,
    /// Rejected, or given up.
    pub lost: u64,
    /// For each call, from when it arose until the API accepted it. A lost one's has no end.
    waits: Waits,
}

impl Interactive {
    /// `None` if more than one in twenty were lost.
    pub fn p95_secs(&self) -> Option<f64> {
        (self.lost * 20 <= self.waits.count()).then(|| self.waits.p95_secs())
    }
}

impl Tally {
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            sent_units: 0,
            accepted_units: 0,
            work: vec![0; (MAX_RIVALS + MAX_INSTANCES) as usize],
            least_work: scenario.break_even_cost() as u64,
            throttled: 0,
            strays: 0,
            rejected: 0,
            gave_up: 0,
            dropped: 0,
            waits: Waits::default(),
            interactive: scenario.interactive_demand().map(|_| Interactive::default()),
        }
    }

    #[inline(always)]
    pub fn count_sent(&mut self, request: Request, waited_nanos: u64) {
        self.waits.record(waited_nanos);
        self.sent_units += u64::from(request.cost);
    }

    #[inline(always)]
    pub fn count_accepted(&mut self, request: Request) {
        self.accepted_units += u64::from(request.cost);
        self.work[request.client()] += self.least_work.max(request.cost.into());
    }

    /// Follows that count, in a lane.
    #[inline(always)]
    pub fn note_acceptance(&mut self, now: Time, request: Request) {
        if let Some(interactive) = self.interactive.as_mut().filter(|_| request.is_interactive) {
            interactive.accepted_units += u64::from(request.cost);
            interactive.waits.record(request.waited_nanos(now));
        }
    }

    #[inline(always)]
    pub fn count_throttle(&mut self, status: Status) {
        self.throttled += 1;
        self.strays += u64::from(status == Status::Stray);
    }

    /// Follows a count of `request` as rejected or given up.
    #[inline(always)]
    pub fn note_loss(&mut self, request: Request) {
        if let Some(interactive) = self.interactive.as_mut().filter(|_| request.is_interactive) {
            interactive.lost += 1;
            interactive.waits.record(u64::MAX);
        }
    }

    /// Requests that will never be accepted.
    pub fn lost(&self) -> u64 {
        self.rejected + self.gave_up + self.dropped
    }
}
