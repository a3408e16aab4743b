//! Holds calls by the limits that no header states.
//!
//! Calls keep to a [`belief`] about a rate, and to a [`cap`] in flight. Refusals that are no
//! [`strays`] form a [`block`], and a [`panel`] of models measures the rate from it. Where that is
//! a [`window`], calls keep to its room as well, which allows [`filling`] it at once.

mod belief;
mod block;
mod cap;
mod evidence;
mod filling;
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
mod window;

use super::bounds::Bounds;
use super::history::GRAIN;
use super::lesson::taught;
use super::traffic::{Answered, Traffic, amounts};
use super::{Amounts, DEAR_WAIT, HANDFUL, MINUTE, REQUESTS, SAME, TICK, UNITS};
use crate::{Call, Candidate};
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
    /// The most calls that have passed in the tick before a block.
    fastest: f64,
    /// When the latest call that passed was sent, and whether two that went together ever have.
    passed_at: f64,
    has_passed_burst: bool,
    /// What the latest block found, unless the cap explains that block.
    revision: Option<Box<Revision>>,
    /// No call goes before this: a probe is out, or a sliding window is still full.
    shut_until: f64,
    /// For how long the start has held calls back, and when any guess last did.
    climb: f64,
    held_at: f64,
    has_begun_test: bool,
    /// Whether something other than a measured pace has held the next call back.
    was_held: bool,
}

taught!(Hidden {
    belief, panel, cap, strays, spacing, block, fastest, has_passed_burst, revision, climb;
    times: passed_at, shut_until, held_at;
    fresh: has_begun_test, was_held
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
            fastest: 0.0,
            passed_at: f64::NEG_INFINITY,
            has_passed_burst: false,
            revision: None,
            shut_until: 0.0,
            climb: 0.0,
            held_at: f64::NEG_INFINITY,
            has_begun_test: false,
            was_held: false,
        }
    }

    #[inline]
    pub fn ready_at(&self, call: &Candidate, traffic: &Traffic) -> f64 {
        let [requests, units] = &self.belief.pacers;
        if self.cap.is_full(call.in_flight) {
            f64::INFINITY
        } else {
            let by_window = self.window_ready_at(amounts(call.cost), traffic);
            requests.due.max(units.due).max(self.shut_until).max(by_window)
        }
    }

    /// Only a guess that is in the way grows, so light traffic earns nothing that it has not tried.
    pub fn hold(&mut self, call: &Candidate, traffic: &Traffic) {
        if !self.block.awaits_probe() {
            let (now, [requests, units]) = (call.now.as_secs_f64(), &mut self.belief.pacers);
            let is_paced = requests.due.max(units.due) > now;
            if requests.due > units.due { requests } else { units }.hold(now);
            self.cap.hold(now, call.in_flight);
            self.was_held |= self.belief.model.is_some() && !is_paced
                || self.window_ready_at(amounts(call.cost), traffic) > now;
            self.held_at = now;
        }
    }

    #[inline]
    pub fn grant(&mut self, now: f64, call: &Call, traffic: &Traffic) {
        // What anything but the pace has held back must not go in a burst.
        let was_held = self.cap.release(now, call.in_flight) | std::mem::take(&mut self.was_held);
        let mut most_saved = if was_held { GRAIN } else { traffic.bounds.burst_secs.max(GRAIN) };
        if self.block.awaits_probe() {
            self.shut_until = self.block.probe(now, call, traffic.latency);
            most_saved = 0.0;
        } else if self.spacing.is_some() {
            most_saved = 0.0;
        } else if self.is_window_overrun(now, traffic) {
            self.belief.pacers[self.belief.blamed].guess.test_at = now;
            self.grow(now, self.belief.blamed, 0.0, traffic);
            most_saved = 0.0;
        }
        self.belief.hope(traffic.usual);
        for unit in [REQUESTS, UNITS] {
            if let Some(held) = self.belief.pacers[unit].release(now) {
                self.grow(now, unit, held, traffic);
            }
            let pace = self.sending_pace(unit, traffic);
            self.belief.pacers[unit].pay(now, amounts(call.cost)[unit], pace, most_saved);
        }
        self.count_room(now, traffic);
    }

    /// Corrects what a call has paid.
    pub fn amend(&mut self, change: Amounts, traffic: &Traffic) {
        for unit in [REQUESTS, UNITS] {
            let secs = change[unit] / self.sending_pace(unit, traffic);
            self.belief.pacers[unit].amend(secs);
        }
    }

    #[inline]
    pub fn accept(&mut self, answer: &Answered, traffic: &Traffic) {
        self.has_passed_burst |= (answer.sent - self.passed_at).abs() < GRAIN;
        self.passed_at = answer.sent;
        if self.block.is_probe(answer.call) && traffic.last_sent == answer.sent {
            self.shut_until = 0.0;
        }
        if self.strays.is_witness(answer, self.block.told) {
            // What it has learned may rest on nothing but strays.
            if self.block.told > DEAR_WAIT {
                self.forget_rate(traffic);
                self.cap = Cap::OPEN;
            } else {
                self.belief.test_now();
            }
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
            belief.fits_up_to = 0.0;
            panel.rescale(factor);
        }
        for unit in [REQUESTS, UNITS] {
            let pace = self.sending_pace(unit, traffic);
            self.belief.pacers[unit].reprice(now, pace);
        }
    }

    fn forget_rate(&mut self, traffic: &Traffic) {
        (self.belief, self.panel, self.climb) = (start(&traffic.bounds), Panel::default(), 0.0);
    }

    /// The pace of `unit` over a whole window.
    #[inline]
    fn pace(&self, unit: usize, traffic: &Traffic) -> f64 {
        traffic.within_bounds(self.belief.pacers[unit].guess.allowed, unit)
    }

    /// The pace of `unit` from one call to the next.
    #[inline]
    fn sending_pace(&self, unit: usize, traffic: &Traffic) -> f64 {
        let is_even = self.belief.guess().is_on_test() || !self.belief.filling.is_on(traffic);
        let haste = if is_even { 1.0 } else { self.belief.filling.haste };
        traffic.within_bounds(haste * self.belief.pacers[unit].guess.allowed, unit)
    }

    /// Follows a call that the pace of `unit` held back for `held` seconds.
    fn grow(&mut self, now: f64, unit: usize, held: f64, traffic: &Traffic) {
        if self.belief.pacers[unit].guess.allowed > self.pace(unit, traffic) {
            return;
        }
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
            pacer.guess.grow(now, held);
            self.has_begun_test |= !was_on_test && pacer.guess.is_on_test();
        }
    }
}

fn start(bounds: &Bounds) -> Belief {
    match bounds.initial {
        Some(pace) => Belief::start(bounds.unit, pace),
        None => Belief::start(REQUESTS, HANDFUL / TICK / bounds.instances),
    }
}
