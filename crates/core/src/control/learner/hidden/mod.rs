//! Holds calls by the limits that no header states.
//!
//! Calls keep to a [`belief`] about a rate, and to a [`cap`] in flight. Refusals that are no
//! [`strays`] form a [`block`], and a [`panel`] of models measures the rate from it.

mod belief;
mod block;
mod cap;
mod evidence;
mod guess;
mod model;
mod pacer;
mod panel;
mod refusals;
mod revision;
mod schedule;
mod spacing;
mod status;
mod strays;

use super::bounds::Bounds;
use super::history::GRAIN;
use super::lesson::taught;
use super::traffic::{Answered, Traffic, amounts};
use super::{Amounts, HANDFUL, MINUTE, REQUESTS, SAME, TICK, UNITS};
use crate::{Call, Candidate, Counting};
use belief::Belief;
use block::Block;
use cap::Cap;
use panel::Panel;
use revision::Revision;
use spacing::Spacing;
use strays::Strays;

/// The start may grow e-fold in this many round trips: its first block then refuses few calls.
const START_TRIPS: f64 = 20.0;

pub(super) struct Hidden {
    belief: Belief,
    panel: Panel,
    cap: Cap,
    strays: Strays,
    /// Where the API has shown that it allows no burst.
    spacing: Option<Box<Spacing>>,
    block: Block,
    /// What the latest block found, unless the cap explains that block.
    revision: Option<Box<Revision>>,
    /// No call goes before this: a probe is out, or a sliding window is still full.
    shut_until: f64,
    /// For how long the start has held calls back, and when any guess last did.
    climb: f64,
    held_at: f64,
    has_begun_test: bool,
}

taught!(Hidden {
    belief, panel, cap, strays, spacing, block, revision, climb;
    times: shut_until, held_at;
    fresh: has_begun_test
});

impl Default for Hidden {
    fn default() -> Self {
        Self::new(&Bounds::default())
    }
}

impl Hidden {
    pub fn new(bounds: &Bounds) -> Self {
        Self {
            belief: start(bounds),
            panel: Panel::default(),
            cap: Cap::OPEN,
            strays: Strays::default(),
            spacing: None,
            block: Block::NONE,
            revision: None,
            shut_until: 0.0,
            climb: 0.0,
            held_at: f64::NEG_INFINITY,
            has_begun_test: false,
        }
    }

    #[inline]
    pub fn ready_at(&self, call: &Candidate) -> f64 {
        let [requests, units] = &self.belief.pacers;
        if self.cap.is_full(call.in_flight) {
            f64::INFINITY
        } else {
            requests.due.max(units.due).max(self.shut_until)
        }
    }

    /// Only a guess that is in the way grows, so light traffic earns nothing that it has not tried.
    pub fn hold(&mut self, call: &Candidate) {
        if !self.block.awaits_probe() {
            let (now, [requests, units]) = (call.now.as_secs_f64(), &mut self.belief.pacers);
            if requests.due > units.due { requests } else { units }.hold(now);
            self.cap.hold(now, call.in_flight);
        }
    }

    #[inline]
    pub fn grant(&mut self, now: f64, call: &Call, traffic: &Traffic) {
        // What the cap or a block has held back must not go in a burst.
        let mut most_saved =
            if self.cap.release(now) { GRAIN } else { traffic.bounds.burst_secs.max(GRAIN) };
        if self.block.awaits_probe() {
            self.shut_until = self.block.probe(now, call);
            most_saved = 0.0;
        } else if self.spacing.is_some() {
            most_saved = 0.0;
        }
        for unit in [REQUESTS, UNITS] {
            if let Some(held) = self.belief.pacers[unit].release(now) {
                self.grow(now, unit, held, traffic);
            }
            let pace = self.pace(unit, traffic);
            self.belief.pacers[unit].pay(now, amounts(call.cost)[unit], pace, most_saved);
        }
        if let Some(opens) = self.window_opens(traffic).filter(|opens| *opens > now) {
            let pacer = &mut self.belief.pacers[self.belief.blamed];
            pacer.due = pacer.due.max(opens);
        }
    }

    /// Corrects what a call has paid.
    pub fn amend(&mut self, change: Amounts, traffic: &Traffic) {
        for unit in [REQUESTS, UNITS] {
            let secs = change[unit] / self.pace(unit, traffic);
            self.belief.pacers[unit].amend(secs);
        }
    }

    #[inline]
    pub fn accept(&mut self, answer: &Answered, traffic: &Traffic) {
        if self.block.is_probe(answer.call) && traffic.last_sent == answer.sent {
            self.shut_until = 0.0;
        }
        // The crowds of earlier calls may have held calls that were then refused.
        if answer.sent >= self.block.opened {
            self.cap.pass(answer.call.in_flight);
        }
    }

    /// Lets a probe go at once.
    pub fn resume(&mut self) {
        self.shut_until = 0.0;
        self.belief.pacers.iter_mut().for_each(|pacer| pacer.due = f64::NEG_INFINITY);
    }

    /// Keeps no more saved up than a new Learner has, since any number may inherit the same savings.
    pub fn forget_savings(&mut self, now: f64) {
        self.belief.pacers.iter_mut().for_each(|pacer| pacer.due = pacer.due.max(now - TICK));
    }

    /// Whether a test has begun since this was last asked.
    pub fn take_news_of_test(&mut self) -> bool {
        std::mem::take(&mut self.has_begun_test)
    }

    /// Its pace, in what the user's rates count.
    pub fn rate(&self, traffic: &Traffic) -> f64 {
        let [requests, units] =
            [REQUESTS, UNITS].map(|unit| traffic.in_user_units(self.pace(unit, traffic), unit));
        requests.min(units)
    }

    /// Starts from a higher `rate` that others have found, unless it has measured its own.
    pub fn adopt(&mut self, rate: f64, traffic: &Traffic) {
        if self.belief.model.is_none() && rate > self.rate(traffic) * (1.0 + SAME) {
            let fresh = Belief::start(traffic.bounds.unit, rate).pacers;
            self.belief
                .pacers
                .iter_mut()
                .zip(fresh)
                .for_each(|(pacer, fresh)| pacer.guess = fresh.guess);
            self.climb = MINUTE / 4.0;
        }
    }

    /// The others now want less than when it measured, so there may be more for this one. Says
    /// whether a test begins, which it cannot while a block is still being measured.
    pub fn test_now(&mut self) -> bool {
        self.belief.test_now();
        !self.block.awaits_probe()
    }

    pub fn rescale(&mut self, now: f64, factor: f64, traffic: &Traffic) {
        let before = self.revision.as_mut().map(|it| (&mut it.belief, &mut it.panel));
        for (belief, panel) in before.into_iter().chain([(&mut self.belief, &mut self.panel)]) {
            belief.pacers.iter_mut().for_each(|pacer| pacer.guess.rescale(factor));
            panel.rescale(factor);
        }
        for unit in [REQUESTS, UNITS] {
            let pace = self.pace(unit, traffic);
            self.belief.pacers[unit].reprice(now, pace);
        }
    }

    /// The pace of `unit`, within the user's bounds.
    #[inline]
    fn pace(&self, unit: usize, traffic: &Traffic) -> f64 {
        let (allowed, bounds) = (self.belief.pacers[unit].guess.allowed, &traffic.bounds);
        if unit == bounds.unit {
            allowed.max(bounds.min).min(bounds.max)
        } else if bounds.min > 0.0 {
            allowed.max(bounds.min / traffic.in_user_units(1.0, unit))
        } else {
            allowed
        }
    }

    /// Follows a call that the pace of `unit` held back for `held` seconds.
    fn grow(&mut self, now: f64, unit: usize, held: f64, traffic: &Traffic) {
        self.held_at = now;
        if self.belief.pacers[unit].guess.allowed > self.pace(unit, traffic) {
            return;
        }
        self.belief.hope(traffic.usual);
        let pacer = &mut self.belief.pacers[unit];
        if let Some(factor) = self.spacing.as_deref_mut().and_then(Spacing::grow) {
            return pacer.guess.rescale(factor);
        }
        if !pacer.guess.stands() {
            // A burst that the API took need not wait the next time.
            pacer.saves += held;
        }
        if pacer.guess.level == 0.0 {
            // Growth slows as it goes on, or a long window would end it in a flood of refusals.
            let trips =
                traffic.latency.map_or(f64::INFINITY, |latency| START_TRIPS * latency.max(held));
            pacer.guess.allowed *= 1.0 + (held / trips.min(TICK + self.climb / 2.0)).min(1.0);
            self.climb = (self.climb + held).min(MINUTE);
        } else {
            let was_on_test = pacer.guess.is_on_test();
            pacer.guess.grow(now, held, traffic.usual[unit] / MINUTE);
            self.has_begun_test |= !was_on_test && pacer.guess.is_on_test();
        }
    }

    /// When the window has room for another call. It reopens only as it was filled, so an even pace
    /// is not enough after a burst.
    #[inline]
    fn window_opens(&self, traffic: &Traffic) -> Option<f64> {
        let model = self.belief.model.filter(|model| model.counting != Counting::Bucket)?;
        let (unit, guess) = (self.belief.blamed, self.belief.guess());
        let (call, holds) =
            (traffic.usual[unit], self.pace(unit, traffic).max(guess.level) * model.window);
        if guess.is_on_test() || holds < HANDFUL * call {
            return None;
        }
        let oldest = traffic.history.reach(holds - call / 2.0, unit);
        // A fixed window began afresh as the block ended.
        let counts = model.counting == Counting::Sliding || oldest >= self.block.opened;
        counts.then_some(oldest + model.window - traffic.history.error(model.window))
    }
}

fn start(bounds: &Bounds) -> Belief {
    match bounds.initial {
        Some(pace) => Belief::start(bounds.unit, pace),
        None => Belief::start(REQUESTS, HANDFUL / TICK / bounds.instances),
    }
}
