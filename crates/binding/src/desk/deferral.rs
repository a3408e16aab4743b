//! A call whose [`Sdk`] would time out while it waits.
//!
//! The host answers it with a 429 in good time, which stops the SDK's timer, and keeps the SDK from
//! its retry for as long as the call is in the queue. That retry then takes over the call's turn.

use std::collections::BTreeSet;
use std::time::Duration;

use quotapace_core::{Ask, Time};
use quotapace_http::Sdk;

use super::{CallId, Desk, Entry, Stage};

/// How long a turn is kept for a retry, which may have to fetch a token first.
const TURN_IS_KEPT: Duration = Duration::from_secs(5);
/// After its timeout, an SDK makes its first or second retry within this time.
const BACKOFF: Duration = Duration::from_secs(2);
/// An earlier abort is taken for a change of mind.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(1);

/// The timeout of an SDK that states none. It shows when a waiting call is aborted and comes back.
pub(super) struct UnstatedTimeout {
    pub believed: Duration,
    /// The costs of the calls that were aborted lately.
    aborted: BTreeSet<u32>,
    last_abort: Time,
    last_wait: Duration,
}

impl UnstatedTimeout {
    pub fn new() -> Self {
        Self {
            believed: Sdk::USUAL_TIMEOUT,
            aborted: BTreeSet::new(),
            last_abort: Time::ZERO,
            last_wait: Duration::ZERO,
        }
    }

    pub fn note_abort(&mut self, now: Time, entry: &Entry) {
        let waited = now - entry.asked_at;
        if entry.deadline < Time::NEVER && entry.exchange.is_some() && waited >= SHORTEST_TIMEOUT {
            if now > self.last_abort + BACKOFF {
                self.aborted.clear();
            }
            self.aborted.insert(entry.ask.cost);
            (self.last_abort, self.last_wait) = (now, waited);
        }
    }

    pub fn note_retry(&mut self, now: Time, ask: Ask) {
        if now <= self.last_abort + BACKOFF && self.aborted.contains(&ask.cost) {
            self.believed = self.last_wait;
        }
    }
}

impl Desk {
    /// From now on the call waits with no deadline, for the sake of its retry.
    pub(super) fn defer(&mut self, now: Time, id: CallId) {
        let Some(entry) = self.calls.get_mut(&id) else { return };
        self.deadlines.remove(&(entry.deadline, id));
        (entry.deadline, entry.is_deferred) = (Time::NEVER, true);
        match entry.stage {
            // First in the queue, it would be the limiter's probe until its SDK had no retry left.
            Stage::Queued(ticket) if entry.was_refused => {
                self.limiters[entry.limiter].cancel(now, ticket);
                self.queue_again(now, id);
            }
            Stage::Granted(_) => self.keep_turn(now, id),
            _ => {}
        }
    }

    pub(super) fn keep_turn(&mut self, now: Time, id: CallId) {
        self.kept_turns.insert((now + TURN_IS_KEPT, id));
    }

    /// The grant or the rejection of a deferred call that asked for the same. Any such will do.
    pub(super) fn take_turn(&mut self, limiter: usize, ask: Ask) -> Option<Stage> {
        let wants = |limiter, ask: Ask| (limiter, ask.cost, ask.priority);
        let fits = |entry: &Entry| wants(entry.limiter, entry.ask) == wants(limiter, ask);
        let kept = *self.kept_turns.iter().find(|(_, id)| self.calls.get(id).is_some_and(fits))?;
        self.kept_turns.remove(&kept);
        self.calls.remove(&kept.1).map(|entry| entry.stage)
    }
}
