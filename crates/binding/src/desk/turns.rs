//! How a call waits, and how its host hears that the wait is over.

use std::collections::BTreeSet;
use std::time::Duration;

use quotapace_core::{Admission, Ask, Reason, Rejected, Release, Time};

use super::{CallId, Desk, Entry, Exchange, Stage};
use crate::Level;

impl Desk {
    /// Asks for a call. With a `max_wait` it is rejected after that time, or at once if the wait
    /// under the current limits is longer.
    pub fn acquire(&mut self, now: Time, ask: Ask, max_wait: Option<Duration>) -> CallId {
        self.open(now, 0, ask, max_wait, None)
    }

    /// Whether the call may be sent now. If so, it counts as sent.
    pub fn claim(&mut self, now: Time, id: CallId) -> Result<bool, Rejected> {
        let Some(entry) = self.calls.get_mut(&id) else {
            return Err(self.limiters[0].rejection(now, &self.name, 0.into(), Reason::Closed));
        };
        match &entry.stage {
            Stage::Resting(_) | Stage::Queued(_) => Ok(false),
            &(Stage::Granted(call) | Stage::Sent(call)) => {
                entry.stage = Stage::Sent(call);
                Ok(true)
            }
            Stage::Rejected(rejected) => Err(rejected.clone()),
        }
    }

    /// When [`serve`](Self::serve) is next due; [`Time::NEVER`] while nobody waits.
    pub fn next_deadline(&self) -> Time {
        let own = [&self.rests, &self.deadlines].into_iter().filter_map(|set| Some(set.first()?.0));
        let queues = self.limiters.iter().map(|it| it.next_deadline().min(it.next_notice()));
        own.chain(queues).fold(Time::NEVER, Time::min)
    }

    /// Does all that is due, and names the calls whose wait is over, in their order.
    pub fn serve(&mut self, now: Time) -> Vec<CallId> {
        let mut woken = Vec::new();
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
            if let Entry { limiter, asked_at, deadline, stage: Stage::Queued(ticket), .. } =
                self.calls[&id]
            {
                let max_wait = deadline - asked_at;
                self.limiters[limiter].cancel(now, ticket);
                self.admit(now, id, Admission::Rejected(Reason::Timeout { max_wait }));
                woken.push(id);
            }
        }
        woken
    }

    pub(super) fn open(
        &mut self,
        now: Time,
        limiter: usize,
        ask: Ask,
        max_wait: Option<Duration>,
        exchange: Option<Box<Exchange>>,
    ) -> CallId {
        self.last_id += 1;
        let id = self.last_id;
        // An SDK would spend its few retries at once on a request that failed early.
        let foreseen = max_wait.filter(|_| exchange.is_none());
        let admission = self.limiters[limiter].acquire_within(now, ask, foreseen, || id);
        let (deadline, stage) = (now + max_wait.unwrap_or(Duration::MAX), Stage::Resting(now));
        self.calls.insert(id, Entry { limiter, ask, asked_at: now, deadline, stage, exchange });
        self.admit(now, id, admission);
        id
    }

    pub(super) fn queue_again(&mut self, now: Time, id: CallId) {
        let Entry { limiter, ask, .. } = self.calls[&id];
        let admission = self.limiters[limiter].acquire(now, Ask { is_retry: true, ..ask }, || id);
        self.admit(now, id, admission);
    }

    fn admit(&mut self, now: Time, id: CallId, admission: Admission) {
        let Some(entry) = self.calls.get_mut(&id) else { return };
        self.deadlines.remove(&(entry.deadline, id));
        entry.stage = match admission {
            Admission::Granted(call) => Stage::Granted(call),
            Admission::Queued(ticket) => {
                self.deadlines
                    .extend((entry.deadline < Time::NEVER).then_some((entry.deadline, id)));
                Stage::Queued(ticket)
            }
            Admission::Rejected(reason) => {
                let limiter = &self.limiters[entry.limiter];
                Stage::Rejected(limiter.rejection(now, &self.name, entry.ask, reason))
            }
        };
    }
}

fn pop_due(alarms: &mut BTreeSet<(Time, CallId)>, now: Time) -> Option<CallId> {
    alarms.first().filter(|(time, _)| *time <= now)?;
    alarms.pop_first().map(|(_, id)| id)
}
