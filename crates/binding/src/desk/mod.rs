//! The calls of one limiter and of its models, from asking to ending.

mod deferral;
mod exchange;
mod turns;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use quotapace_core::{
    Ask, Call, Feedback, LimiterCore, Loaded, OptionError, Rejected, Ticket, Time, checked_name,
};
use quotapace_http::{Answer, Classifier, Models, Provider};

use self::deferral::UnstatedTimeout;
use self::exchange::Exchange;
pub use self::exchange::{Request, SHORT_BODY, Step};
pub use self::turns::Turn;
use crate::{Level, Line, log, status};

/// A call's number. It is never used again, and is harmless once the call has ended.
pub type CallId = u64;

/// A limiter for a host in another language.
///
/// The host asks for a call, waits until it can [`claim`](Self::claim) it, and always
/// [`end`](Self::end)s it. After any of that, and at the [`next_deadline`](Self::next_deadline), it
/// calls [`serve`](Self::serve), wakes the calls that this names, and [logs](Self::take_log).
pub struct Desk {
    name: Arc<str>,
    seed: u32,
    /// Its own, and then those of the models after the first.
    limiters: Vec<LimiterCore<CallId>>,
    models: Models<usize>,
    calls: BTreeMap<CallId, Entry>,
    last_id: CallId,
    /// When each resting call queues again.
    rests: BTreeSet<(Time, CallId)>,
    /// When each waiting call that has a deadline gives up, or is deferred.
    deadlines: BTreeSet<(Time, CallId)>,
    /// When each deferred call whose wait is over ends, unless a retry takes its turn.
    kept_turns: BTreeSet<(Time, CallId)>,
    unstated_timeout: UnstatedTimeout,
    log: Vec<Line>,
}

struct Entry {
    limiter: usize,
    ask: Ask,
    asked_at: Time,
    /// When it stops waiting.
    deadline: Time,
    stage: Stage,
    exchange: Option<Box<Exchange>>,
    was_refused: bool,
    is_deferred: bool,
}

enum Stage {
    /// It waits by itself until this time, before it is sent again.
    Resting(Time),
    Queued(Ticket),
    /// Its host has yet to hear of the grant.
    Granted(Call),
    Sent(Call),
    Rejected(Rejected),
}

impl Desk {
    /// A limiter that has sent nothing, at [`Time::ZERO`]. `seed` is any random number.
    pub fn new(name: &str, loaded: Loaded, seed: u32) -> Result<Self, OptionError> {
        let name = checked_name(name)?;
        let mut limiter = LimiterCore::new(loaded.options, Time::ZERO)?;
        limiter.seed_stagger(seed);
        let warn = |text| Line::new(Level::Warning, &name, None, text);
        Ok(Self {
            log: loaded.warnings.iter().map(warn).collect(),
            name,
            seed,
            limiters: vec![limiter],
            models: Models::default(),
            calls: BTreeMap::new(),
            last_id: 0,
            rests: BTreeSet::new(),
            deadlines: BTreeSet::new(),
            kept_turns: BTreeSet::new(),
            unstated_timeout: UnstatedTimeout::new(),
        })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it is doing, as JSON.
    pub fn status(&self, now: Time) -> String {
        let of = |limiter: usize| self.limiters[limiter].status(now);
        let models = self.models.others().map(|(model, &limiter)| (model, of(limiter)));
        status::json(&of(0), models).to_string()
    }

    /// Ends the pause, for every model.
    pub fn resume(&mut self, now: Time) {
        self.limiters.iter_mut().for_each(|limiter| limiter.resume(now));
    }

    /// Learns from the answer to a call, which stays in flight.
    pub fn report(&mut self, now: Time, id: CallId, feedback: &Feedback) {
        if let Some(&Entry { limiter, stage: Stage::Sent(call), .. }) = self.calls.get(&id) {
            let reaction = self.limiters[limiter].report(now, &call, feedback);
            log::tell_of(&reaction, |level, text| self.note(level, limiter, text));
        }
    }

    /// The same for the head of an HTTP response, read as any server's.
    pub fn report_response(&mut self, now: Time, id: CallId, head: &Answer) {
        self.report(now, id, &Provider::Standard.classify(head).feedback);
    }

    /// Corrects a call's cost to what it really took.
    pub fn settle(&mut self, now: Time, id: CallId, actual: u32) {
        if let Some(Entry { limiter, stage: Stage::Sent(call), .. }) = self.calls.get_mut(&id) {
            self.limiters[*limiter].settle(now, call, actual);
        }
    }

    /// Ends a call at any stage. One that was never claimed has cost nothing.
    pub fn end(&mut self, now: Time, id: CallId) {
        let Some(entry) = self.calls.remove(&id) else { return };
        let limiter = &mut self.limiters[entry.limiter];
        self.deadlines.remove(&(entry.deadline, id));
        match entry.stage {
            Stage::Resting(until) => _ = self.rests.remove(&(until, id)),
            Stage::Queued(ticket) => {
                limiter.cancel(now, ticket);
                self.unstated_timeout.note_abort(now, &entry);
            }
            Stage::Granted(call) => limiter.withdraw(now, &call),
            Stage::Sent(call) => limiter.end(now, &call),
            Stage::Rejected(_) => {}
        }
    }

    /// In a forked process: ends every call, since those are the parent's. What was learned stays.
    pub fn start_child(&mut self, now: Time, seed: u32) {
        while let Some((&id, _)) = self.calls.last_key_value() {
            self.end(now, id);
        }
        self.seed = seed;
        self.limiters.iter_mut().for_each(|limiter| limiter.seed_stagger(seed));
    }

    /// What there is to log.
    pub fn take_log(&mut self) -> Vec<Line> {
        std::mem::take(&mut self.log)
    }

    fn note(&mut self, level: Level, limiter: usize, text: impl std::fmt::Display) {
        let model = self.models.others().find(|(_, other)| **other == limiter);
        self.log.push(Line::new(level, &self.name, model.map(|(model, _)| model), text));
    }

    fn limiter_of(&mut self, now: Time, model: &str) -> usize {
        let make = || {
            let mut sibling = self.limiters[0].sibling(now);
            sibling.seed_stagger(self.seed);
            self.limiters.push(sibling);
            self.limiters.len() - 1
        };
        self.models.get(model, make).copied().unwrap_or(0)
    }
}
