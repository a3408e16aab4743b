//! How a call waits, and how its host hears that the wait is over.

use std::collections::BTreeSet;
use std::time::Duration;

use quotapace_core::{Admission, Ask, Reason, Rejected, Release, Time};

use super::{CallId, Desk, Entry, Exchange, Stage};
use crate::Level;

/// Whether a call may be sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "js", wasm_bindgen::prelude::wasm_bindgen)]
pub enum Turn {
    /// Yes, and it counts as sent.
    Now,
    /// Not before [`Desk::serve`] names it.
    NotYet,
    /// Not by this request, whose SDK must [come back](quotapace_http::Sdk::COME_BACK). The call
    /// waits on, and the next claim that says this again is the time for that.
    Deferred,
}

impl Desk {
    /// Asks for a call. With a `max_wait` it is rejected after that time, or at once if the wait
    /// under the current limits is longer.
    pub fn acquire(&mut self, now: Time, ask: Ask, max_wait: Option<Duration>) -> CallId {
        let id = self.open(now, 0, ask, max_wait, None);
        let admission = self.limiters[0].acquire_within(now, ask, max_wait, || id);
        self.admit(now, id, admission);
        id
    }

    /// Takes the call's turn, if that has come.
    pub fn claim(&mut self, now: Time, id: CallId) -> Result<Turn, Rejected> {
        let Some(entry) = self.calls.get_mut(&id) else {
            return Err(self.limiters[0].rejection(now, &self.name, 0.into(), Reason::Closed));
        };
        match &entry.stage {
            Stage::Granted(_) | Stage::Rejected(_) if entry.is_deferred => Ok(Turn::Deferred),
            Stage::Rejected(rejected) => Err(rejected.clone()),
            Stage::Sent(_) => Ok(Turn::Now),
            _ if now >= entry.deadline && entry.exchange.is_some() => {
                self.defer(now, id);
                Ok(Turn::Deferred)
            }
            Stage::Resting(_) | Stage::Queued(_) => Ok(Turn::NotYet),
            &Stage::Granted(call) => {
                entry.stage = Stage::Sent(call);
                Ok(Turn::Now)
            }
        }
    }

    /// When [`serve`](Self::serve) is next due; [`Time::NEVER`] while nobody waits.
    pub fn next_deadline(&self) -> Time {
        let alarms = [&self.rests, &self.deadlines, &self.kept_turns];
        let own = alarms.into_iter().filter_map(|set| Some(set.first()?.0));
        let queues = self.limiters.iter().map(|it| it.next_deadline().min(it.next_notice()));
        own.chain(queues).fold(Time::NEVER, Time::min)
    }

    /// Does all that is due, and names the calls whose wait is over, in their order.
    pub fn serve(&mut self, now: Time) -> Vec<CallId> {
        let mut woken = Vec::new();
        while let Some(id) = pop_due(&mut self.kept_turns, now) {
            self.end(now, id);
        }
        while let Some(id) = pop_due(&mut self.rests, now) {
            self.queue_again(now, id);
            woken.extend((!matches!(self.calls[&id].stage, Stage::Queued(_))).then_some(id));
        }
        for limiter in 0..self.limiters.len() {
            while let Some(Release { waiter, result, .. }) = self.limiters[limiter].poll(now) {
                let admission = result.map_or_else(Admission::Rejected, Admission::Granted);
                self.admit(now, waiter, admission);
                woken.push(waiter);
            }
            while let Some(notice) = self.limiters[limiter].notice(now) {
                self.note(Level::Warning, limiter, notice);
            }
        }
        // After the grants, so that one which is due at this very moment beats the deadline.
        while let Some(id) = pop_due(&mut self.deadlines, now) {
            if let Entry {
                limiter,
                asked_at,
                deadline,
                stage: Stage::Queued(ticket),
                exchange: None,
                ..
            } = self.calls[&id]
            {
                let max_wait = deadline - asked_at;
                self.limiters[limiter].cancel(now, ticket);
                self.admit(now, id, Admission::Rejected(Reason::Timeout { max_wait }));
            }
            woken.push(id);
        }
        woken
    }

    /// A call that has yet to be [admitted](Self::admit).
    pub(super) fn open(
        &mut self,
        now: Time,
        limiter: usize,
        ask: Ask,
        max_wait: Option<Duration>,
        exchange: Option<Box<Exchange>>,
    ) -> CallId {
        let entry = Entry {
            limiter,
            ask,
            asked_at: now,
            deadline: now + max_wait.unwrap_or(Duration::MAX),
            stage: Stage::Resting(now),
            exchange,
            was_refused: false,
            is_deferred: false,
        };
        self.last_id += 1;
        self.calls.insert(self.last_id, entry);
        self.last_id
    }

    pub(super) fn queue_again(&mut self, now: Time, id: CallId) {
        let Entry { limiter, ask, is_deferred, .. } = self.calls[&id];
        let ask = Ask { is_retry: !is_deferred, ..ask };
        let admission = self.limiters[limiter].acquire(now, ask, || id);
        self.admit(now, id, admission);
    }

    pub(super) fn admit(&mut self, now: Time, id: CallId, admission: Admission) {
        let Entry { limiter, ask, .. } = self.calls[&id];
        let stage = match admission {
            Admission::Granted(call) => Stage::Granted(call),
            Admission::Queued(ticket) => Stage::Queued(ticket),
            Admission::Rejected(reason) => {
                Stage::Rejected(self.limiters[limiter].rejection(now, &self.name, ask, reason))
            }
        };
        self.move_to(now, id, stage);
    }

    /// Changes a call's stage, and sets the alarms that go with the new one.
    pub(super) fn move_to(&mut self, now: Time, id: CallId, stage: Stage) {
        let Some(entry) = self.calls.get_mut(&id) else { return };
        entry.stage = stage;
        if let Stage::Resting(until) = entry.stage {
            self.rests.insert((until, id));
        }
        let alarm = (entry.deadline, id);
        match entry.stage {
            Stage::Resting(_) | Stage::Queued(_) => {
                self.deadlines.extend((entry.deadline < Time::NEVER).then_some(alarm));
            }
            _ if entry.is_deferred => self.keep_turn(now, id),
            _ => _ = self.deadlines.remove(&alarm),
        }
    }
}

fn pop_due(alarms: &mut BTreeSet<(Time, CallId)>, now: Time) -> Option<CallId> {
    alarms.first().filter(|(time, _)| *time <= now)?;
    alarms.pop_first().map(|(_, id)| id)
}
