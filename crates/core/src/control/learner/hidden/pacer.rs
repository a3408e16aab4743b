//! Spaces calls evenly by a guess at a rate, of requests or of units.

use super::super::history::GRAIN;
use super::super::lesson::taught;
use super::guess::Guess;

#[derive(Clone, Copy)]
pub(super) struct Pacer {
    pub guess: Guess,
    /// When the calls so far are paid for. A call pays after it goes, so none is too large.
    pub due: f64,
    /// The pace at which they are paid for.
    pace: f64,
    /// The most unused time that it saves up.
    pub saves: f64,
    /// The time that refunds gave back lately, which it may save up as well.
    refunded: f64,
    /// Since when the next call has waited for it.
    held_from: Option<f64>,
}

taught!(Pacer { guess, pace, saves, refunded; times: due; fresh: held_from });

impl Pacer {
    pub const fn new(guess: Guess, saves: f64) -> Self {
        Self {
            guess,
            due: f64::NEG_INFINITY,
            pace: guess.allowed,
            saves,
            refunded: 0.0,
            held_from: None,
        }
    }

    #[inline]
    pub fn hold(&mut self, now: f64) {
        if self.due > now {
            self.held_from.get_or_insert(now);
        }
    }

    /// For how long it held the call that goes now, if it did.
    #[inline]
    pub fn release(&mut self, now: f64) -> Option<f64> {
        let from = self.held_from.take()?;
        self.refunded /= 2.0;
        Some((now.min(self.due + GRAIN) - from).max(0.0))
    }

    /// Pays for `amount` at `pace`, having saved up no more than `most_saved`.
    #[inline]
    pub fn pay(&mut self, now: f64, amount: f64, pace: f64, most_saved: f64) {
        // A timer that fires a little late must cost nothing.
        let saves = self.saves.max(GRAIN).min(most_saved);
        let saves = if most_saved > 0.0 { saves.max(self.refunded) } else { 0.0 };
        (self.due, self.pace) = (self.due.max(now - saves) + amount / pace, pace);
    }

    /// Pays off what it still owes at a new `pace`.
    pub fn reprice(&mut self, now: f64, pace: f64) {
        if self.due > now && self.pace.is_finite() {
            (self.due, self.pace) = (now + (self.due - now) * self.pace / pace, pace);
        }
    }

    /// Corrects a payment by `secs`.
    pub fn amend(&mut self, secs: f64) {
        self.due += secs;
        self.refunded -= secs.min(0.0);
    }
}
