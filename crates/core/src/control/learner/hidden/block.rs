//! A block: the refusals of one limit, up to the first call that passes again.

use super::super::history::History;
use super::super::lesson::taught;
use super::super::traffic::Answered;
use super::super::{MINUTE, REQUESTS, TICK};
use crate::{Call, Outcome};

/// After a refused probe, the next waits for this part of the time that the block has lasted.
const BACKOFF: f64 = 0.7;
/// A service that is down is probed this often at least, so that it is in use again within seconds.
/// Trouble that passes sooner than that is no outage.
const OUTAGE_SECS: f64 = 5.0;
/// A probe has passed once it outlives the block's slowest refusal by this factor.
const PROBE_HOLD: f64 = 1.2;

#[derive(Clone, Copy)]
pub(super) struct Block {
    /// When its first and its last refused call were sent.
    pub began: f64,
    pub refused: f64,
    /// When its latest probe went. Infinite while the next call is to be one.
    pub opened: f64,
    probe_id: Option<u64>,
    pub refusals: f64,
    /// The latest wait that it named, and the time up to which its waits say that there is no room.
    pub told: f64,
    pub told_until: f64,
    /// The end of its first wait that said something. Probes back off from there.
    vague_from: f64,
    /// Whether waits have mostly been the same (1) or not (-1).
    pub sameness: i8,
    /// Whether this one is the same again: a penalty or a stock answer, which hides the reopening.
    pub is_stock: bool,
    /// Whether the API spoke of trouble, and not of a quota.
    pub is_trouble: bool,
    slowest_refusal: f64,
}

taught!(Block {
    refusals, told, sameness, is_stock, is_trouble, slowest_refusal;
    times: began, refused, opened, told_until, vague_from;
    fresh: probe_id
});

impl Block {
    pub const NONE: Self = Self {
        began: f64::NEG_INFINITY,
        refused: f64::NEG_INFINITY,
        opened: f64::NEG_INFINITY,
        probe_id: None,
        refusals: 0.0,
        told: 0.0,
        told_until: f64::NEG_INFINITY,
        vague_from: f64::NEG_INFINITY,
        sameness: 0,
        is_stock: false,
        is_trouble: false,
        slowest_refusal: 0.0,
    };

    /// The block after this one. `earlier` refusals led up to its `first`.
    pub fn next(&self, first: &Answered, earlier: f64) -> Self {
        let mut block = Self {
            began: first.sent,
            opened: f64::INFINITY,
            refusals: earlier,
            told: self.told,
            sameness: self.sameness,
            is_trouble: first.feedback.outcome != Outcome::Throttled,
            ..Self::NONE
        };
        block.compare(first.told());
        block.add(first);
        block
    }

    pub fn owns(&self, refusal: &Answered) -> bool {
        refusal.sent < self.opened || self.is_probe(refusal.call)
    }

    #[inline]
    pub fn is_probe(&self, call: &Call) -> bool {
        self.probe_id == Some(call.id)
    }

    #[inline]
    pub fn awaits_probe(&self) -> bool {
        self.opened == f64::INFINITY
    }

    pub fn add(&mut self, refusal: &Answered) {
        let told = refusal.told();
        if self.is_probe(refusal.call) {
            (self.opened, self.probe_id) = (f64::INFINITY, None);
            self.is_trouble = refusal.feedback.outcome != Outcome::Throttled;
            self.compare(told);
        }
        self.refusals += 1.0;
        self.slowest_refusal = self.slowest_refusal.max(refusal.now - refusal.sent);
        self.refused = self.refused.max(refusal.sent);
        self.began = self.began.min(refusal.sent);
        self.told_until = self.told_until.max(refusal.sent + told);
        if told > TICK && !self.is_stock && self.vague_from < self.began {
            self.vague_from = self.told_until;
        }
    }

    /// For how long the API has refused calls, or says that it will.
    pub fn lasted(&self) -> f64 {
        self.told.max(self.refused - self.began)
    }

    pub fn is_outage(&self) -> bool {
        self.is_trouble && self.lasted() > OUTAGE_SECS
    }

    /// Whether its waits say nothing of when there is room again.
    pub fn is_vague(&self) -> bool {
        self.told <= TICK || self.is_stock
    }

    /// A refusal is quick, so a slow one among the first calls shows that they were held up, as by a
    /// new connection. They may have arrived together, which only a short limit would mind.
    pub fn may_be_of_a_bunch(&self, history: &History) -> bool {
        let span = TICK + self.slowest_refusal;
        let since = |secs| history.since(self.began - secs, REQUESTS);
        self.slowest_refusal > TICK / 2.0 && self.lasted() <= span && since(span) == since(MINUTE)
    }

    /// How long to wait before the next probe, where the wait is vague or has proved wrong.
    pub fn backoff(&self, now: f64, least: f64, history: &History) -> f64 {
        let longest = if self.is_trouble { OUTAGE_SECS } else { MINUTE };
        // A window of a minute has room again once its oldest call has left it.
        let oldest = history.reach(history.since(self.began - MINUTE, REQUESTS) - 0.5, REQUESTS);
        let left = oldest + MINUTE - now;
        let longest = if left > 0.0 { longest.min(left + TICK / 2.0) } else { longest };
        (BACKOFF * (now - self.began.max(self.vague_from))).clamp(least.min(TICK / 2.0), longest)
    }

    /// Takes `call` for the probe, and gives the time at which it has passed unless it is refused.
    /// A success takes `latency`.
    pub fn probe(&mut self, now: f64, call: &Call, latency: Option<f64>) -> f64 {
        (self.opened, self.probe_id) = (now, Some(call.id));
        // A quick answer is waited for, or one slow refusal would split the block in two.
        let is_quick = latency.is_some_and(|latency| latency < TICK / 2.0);
        now + (PROBE_HOLD * self.slowest_refusal).max(if is_quick { TICK / 2.0 } else { 0.0 })
    }

    fn compare(&mut self, told: f64) {
        // A penalty that another client brought on has run for a moment already.
        let is_same = (told - self.told).abs() <= libm::floor(told / MINUTE) * 2.0 * TICK;
        if told.min(self.told) > 0.0 && told.max(self.told) > TICK {
            self.sameness = (self.sameness + if is_same { 1 } else { -1 }).clamp(-1, 1);
        }
        self.is_stock = told > TICK && is_same && self.sameness > 0;
        self.told = told;
    }
}
