//! Learns a cap on the calls in flight. A call's crowd is the calls in flight, itself included.
//!
//! A refusal in a record crowd makes a cap a suspect. Half a handful of calls may then go over it:
//! it is confirmed if one is refused just there, and dropped if they pass.

use super::super::lesson::taught;
use super::super::traffic::Answered;
use super::super::{HANDFUL, REORDER, SAME, TICK};
use super::guess::Guess;
use super::schedule::patience_with_cap;

pub(super) struct Cap {
    pub guess: Guess,
    pub is_confirmed: bool,
    /// Since the last block: the largest crowd that has passed, and the calls that passed over it.
    passed: f64,
    passed_over: u8,
    /// What passed before that, for a block that follows before any call has.
    earlier: f64,
    /// The largest crowd among the refusals of the last block, and their number while it may
    /// still explain them.
    refused: f64,
    refusals: Option<u8>,
    /// When a call last went over it.
    over_at: f64,
    held_from: Option<f64>,
}

taught!(Cap {
    guess, is_confirmed, passed, passed_over, earlier, refused, refusals;
    times: over_at;
    fresh: held_from
});

impl Cap {
    pub const OPEN: Self = Self {
        guess: Guess::OPEN,
        is_confirmed: false,
        passed: 0.0,
        passed_over: 0,
        earlier: 0.0,
        refused: 0.0,
        refusals: None,
        over_at: f64::NEG_INFINITY,
        held_from: None,
    };

    #[inline]
    pub fn is_full(&self, in_flight: u32) -> bool {
        f64::from(in_flight) >= self.guess.allowed
    }

    #[inline]
    pub fn hold(&mut self, now: f64, in_flight: u32) {
        if self.is_full(in_flight) {
            self.held_from.get_or_insert(now);
        }
    }

    /// Says whether it held the call that goes now, in `crowd`.
    #[inline]
    pub fn release(&mut self, now: f64, crowd: u32) -> bool {
        if f64::from(crowd) > self.guess.level {
            self.over_at = now;
        }
        let Some(from) = self.held_from.take() else { return false };
        self.guess.grow(now, now - from);
        true
    }

    #[inline]
    pub fn pass(&mut self, crowd: u32) {
        let crowd = f64::from(crowd);
        self.passed = self.passed.max(crowd);
        let is_over = crowd > self.guess.level * (1.0 + SAME);
        self.passed_over = self.passed_over.saturating_add(is_over.into());
        if f64::from(self.passed_over) >= HANDFUL / 2.0 {
            self.clear();
        }
    }

    /// Whether it explains `refusal` better than a short gap does: like the last one, that came in
    /// a crowd in which no call has passed between them.
    pub fn explains_gaps(&mut self, refusal: &Answered, latency: f64) -> bool {
        let (crowd, passed) = (crowd(refusal), std::mem::take(&mut self.passed));
        let is_repeat = (1.0..crowd).contains(&passed) && self.refused == crowd;
        if is_repeat {
            self.confirm(crowd - 1.0, refusal, latency);
        }
        self.refused = if passed < crowd { crowd } else { 0.0 };
        is_repeat
    }

    /// Whether `refusal` went over it, or may have been overtaken by a call that did.
    pub fn is_tested_by(&self, refusal: &Answered) -> bool {
        self.guess.level > 0.0
            && self.over_at > refusal.sent - REORDER
            && crowd(refusal) >= self.guess.level
    }

    /// Whether it is yet to be confirmed or refuted.
    pub fn is_suspect(&self) -> bool {
        self.guess.level > 0.0 && !self.is_confirmed
    }

    /// Drops a suspicion, since something else explains the refusals.
    pub fn clear(&mut self) {
        if !self.is_confirmed {
            self.guess = Guess::OPEN;
        }
    }

    /// The same, for the whole of the block that has begun.
    pub fn rule_out(&mut self) {
        self.clear();
        self.refusals = None;
    }

    /// Whether it explains the block that begins with `refusal`. A success takes `latency`, and
    /// the rate that the last block seemed to show may have proved far too low.
    pub fn explains(&mut self, refusal: &Answered, latency: f64, is_rate_refuted: bool) -> bool {
        let (crowd, level, blur) = (crowd(refusal), self.guess.level, blur(refusal, latency));
        let passed = std::mem::take(&mut self.passed);
        let earlier = if passed > 0.0 { passed } else { self.earlier };
        let is_record = crowd > 1.0 && passed.max(earlier / 2.0) <= crowd + blur;
        let is_foreseen = is_record
            && self.is_tested_by(refusal)
            && f64::from(self.passed_over) < HANDFUL / 2.0
            && crowd <= level + 1.0 + blur;
        // Quick calls often pass one over a cap, so its test may show nothing. A small crowd recurs
        // under a rate too, and a cap of that size would cost much.
        let is_repeat = is_record
            && is_rate_refuted
            && !self.is_confirmed
            && crowd > HANDFUL / 2.0
            && (self.refused - crowd).abs() < blur;
        if is_foreseen || is_repeat {
            // The suspect may come of calls that overtook each other, which a quick refusal rules out.
            let is_sharp = crowd * (refusal.now - refusal.sent) < SAME * latency;
            let is_kept = is_foreseen && !(is_sharp && crowd > level);
            self.confirm(if is_kept { level } else { crowd - 1.0 }, refusal, latency);
        } else if is_record {
            let guess = Guess::new(crowd - 1.0, crowd - 1.0 + HANDFUL / 2.0, 0.0);
            *self = Self { guess, ..Self::OPEN };
        } else {
            self.clear();
        }
        (self.earlier, self.refused, self.refusals) = (earlier, crowd, Some(1));
        is_foreseen || is_repeat
    }

    /// Hears of another call that was out when the block began. A refused call takes no place, so
    /// a cap cannot refuse many in one crowd, unless it then shuts every call out.
    pub fn refuse_too(&mut self, refusal: &Answered, latency: f64) {
        let Some(refusals) = self.refusals.map(|count| count.saturating_add(1)) else { return };
        (self.refused, self.refusals) = (self.refused.max(crowd(refusal)), Some(refusals));
        let most = self.refused - f64::from(refusals) + blur(refusal, latency);
        if refusal.told() <= TICK && most < self.guess.level.min(self.earlier) {
            *self = Self { earlier: self.earlier, ..Self::OPEN };
        }
    }

    fn confirm(&mut self, level: f64, refusal: &Answered, latency: f64) {
        let test_at = refusal.now + patience_with_cap(latency / level, refusal.told());
        let guess = Guess::new(level, level, test_at);
        *self = Self { guess, is_confirmed: true, ..Self::OPEN };
    }
}

fn crowd(answer: &Answered) -> f64 {
    answer.call.in_flight.into()
}

/// How far off the crowd may be. Calls end, and overtake each other, while one is on its way.
fn blur(refusal: &Answered, latency: f64) -> f64 {
    1.0 + libm::floor(crowd(refusal) * SAME.min((refusal.now - refusal.sent) / latency))
}
