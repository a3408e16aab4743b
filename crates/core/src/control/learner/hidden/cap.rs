//! Learns a cap on the calls in flight. A call's crowd is the calls in flight, itself included.
//!
//! A refusal in a record crowd makes a cap a suspect. It is confirmed if calls then pass for a
//! while just under it, and are refused as soon as they go over.

use super::super::lesson::taught;
use super::super::traffic::Answered;
use super::super::{HANDFUL, SAME};
use super::guess::Guess;
use super::schedule::patience;
use crate::Call;

pub(super) struct Cap {
    pub guess: Guess,
    pub is_confirmed: bool,
    /// The calls that it has yet to hold back before its test.
    trial: f64,
    /// Since the last block: the largest crowd that has passed, and the calls that passed over it.
    passed: f64,
    passed_over: f64,
    /// What surely passed before that, for a block that follows before any call has.
    earlier: f64,
    /// The crowd of the last refusal that it was asked to explain.
    refused: f64,
    held_from: Option<f64>,
}

taught!(Cap { guess, is_confirmed, trial, passed, passed_over, earlier, refused; fresh: held_from });

impl Cap {
    pub const OPEN: Self = Self::new(Guess::OPEN, false);

    /// A suspect is tested once it has held two crowds back.
    const fn new(guess: Guess, is_confirmed: bool) -> Self {
        let trial = if is_confirmed { 0.0 } else { 2.0 * guess.level };
        Self {
            guess,
            is_confirmed,
            trial,
            passed: 0.0,
            passed_over: 0.0,
            earlier: 0.0,
            refused: 0.0,
            held_from: None,
        }
    }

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

    /// Says whether it held the call that goes now.
    #[inline]
    pub fn release(&mut self, now: f64) -> bool {
        let Some(from) = self.held_from.take() else { return false };
        self.trial -= 1.0;
        if self.trial < 0.0 {
            self.guess.grow(now, now - from, 0.0);
        }
        true
    }

    #[inline]
    pub fn pass(&mut self, crowd: u32) {
        let crowd = f64::from(crowd);
        self.passed = self.passed.max(crowd);
        self.passed_over += f64::from(crowd > self.guess.level * (1.0 + SAME));
        if self.passed_over >= HANDFUL / 2.0 {
            self.clear();
        }
    }

    /// Whether it explains `refusal` better than a short gap does: like the last one, that came in
    /// a crowd in which no call has passed between them.
    pub fn explains_gaps(&mut self, refusal: &Answered, latency: f64) -> bool {
        let (crowd, passed) = (f64::from(refusal.call.in_flight), std::mem::take(&mut self.passed));
        let is_repeat = (1.0..crowd).contains(&passed) && self.refused == crowd;
        if is_repeat {
            self.confirm(crowd - 1.0, refusal.now, latency);
        }
        self.refused = if passed < crowd { crowd } else { 0.0 };
        is_repeat
    }

    /// Whether `call` went over it, as a test.
    pub fn is_passed_by(&self, call: &Call) -> bool {
        self.guess.is_on_test() && f64::from(call.in_flight) > self.guess.level
    }

    /// Whether it is kept to until it is confirmed or refuted.
    pub fn is_suspect(&self) -> bool {
        self.guess.level > 0.0 && !self.is_confirmed
    }

    /// Drops a suspicion, since something else explains the refusals.
    pub fn clear(&mut self) {
        if !self.is_confirmed {
            self.guess = Guess::OPEN;
        }
    }

    /// Whether it explains the block that begins with `refusal`. A success takes `latency`, and
    /// the rate that the last block seemed to show may have proved far too low.
    pub fn explains(&mut self, refusal: &Answered, latency: f64, is_rate_refuted: bool) -> bool {
        let (crowd, level) = (f64::from(refusal.call.in_flight), self.guess.level);
        // Calls end, and overtake each other, while one is on its way.
        let blur = 1.0 + libm::floor(crowd * SAME.min((refusal.now - refusal.sent) / latency));
        let passed = std::mem::take(&mut self.passed);
        let earlier = if passed > 0.0 { passed / 2.0 } else { self.earlier };
        let is_record = crowd > 1.0 && passed.max(earlier) <= crowd + blur;
        let is_foreseen = is_record
            && self.guess.is_on_test()
            && self.passed_over < HANDFUL / 2.0
            && (level + 1.0 - crowd).abs() <= blur;
        // Quick calls often pass one over a cap, so its test may show nothing. A small crowd recurs
        // under a rate too, and a cap of that size would cost much.
        let is_repeat = is_record
            && is_rate_refuted
            && crowd > HANDFUL / 2.0
            && (self.refused - crowd).abs() < blur;
        if is_foreseen || is_repeat {
            self.confirm(if is_foreseen { level } else { crowd - 1.0 }, refusal.now, latency);
        } else if is_record {
            *self = Self::new(Guess::new(crowd - 1.0, crowd - 1.0, 0.0), false);
        } else if !self.is_confirmed {
            *self = Self::OPEN;
        }
        (self.earlier, self.refused) = (earlier, crowd);
        is_foreseen || is_repeat
    }

    fn confirm(&mut self, level: f64, now: f64, latency: f64) {
        *self = Self::new(Guess::new(level, level, now + patience(latency / level)), true);
    }
}
