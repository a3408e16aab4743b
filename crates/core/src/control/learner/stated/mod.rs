//! The limits that headers state, each followed by itself.

mod quota;
mod room;
mod share;

use super::lesson::taught;
use std::time::Duration;

use super::traffic::{Answered, Traffic, amounts};
use super::{Amounts, HANDFUL, MINUTE, REQUESTS, UNITS, counts, time};
use crate::{
    Candidate, Counts, Feedback, LimitStatus, Outcome, QuotaHint, QuotaName, Source, Time,
};
use quota::Quota;

/// What lacked room for a call.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Blame {
    /// No limit that was being followed.
    Hidden,
    /// A quota that counts only a few calls, while another counts the rest.
    OtherCalls,
    Stated,
}

/// A stated cap on the calls in flight.
struct Places {
    name: QuotaName,
    /// Those that this limiter has, and its part of the free ones.
    own: f64,
}

taught!(Places { name, own });

#[derive(Default)]
pub(super) struct Stated {
    quotas: Vec<Quota>,
    places: Option<Places>,
    silent_at: Option<f64>,
}

taught!(Stated { quotas, places; fresh: silent_at });

impl Stated {
    #[inline]
    pub fn ready_at(&self, call: &Candidate, traffic: &Traffic) -> f64 {
        let times = self.binding().map(|quota| quota.ready_at(amounts(call.cost), traffic));
        times.fold(if self.is_full(call) { f64::INFINITY } else { 0.0 }, f64::max)
    }

    #[inline]
    pub fn grant(&mut self, amounts: Amounts) {
        for quota in &mut self.quotas {
            quota.sent_since = [REQUESTS, UNITS].map(|unit| quota.sent_since[unit] + amounts[unit]);
        }
    }

    #[inline]
    pub fn read(&mut self, answer: &Answered, traffic: &Traffic) -> Blame {
        if answer.feedback.quotas().next().is_some() {
            return self.read_hints(answer, traffic);
        }
        if answer.feedback.outcome == Outcome::Accepted {
            self.silent_at = Some(answer.now);
            self.quotas.iter_mut().for_each(|quota| quota.silent_at = answer.now);
        }
        Blame::Hidden
    }

    /// The wait that a success shows, if it is long enough for callers to want to hear of it.
    #[inline]
    pub fn long_wait(&self, answer: &Answered) -> Option<Duration> {
        let hint = answer.feedback.tightest()?;
        let wait = hint.wait().filter(|wait| wait.as_secs_f64() > 2.0 * MINUTE)?;
        let is_believed =
            |quota: &Quota| quota.repeats.is_none() && quota.newest.heard == answer.now;
        self.binding().any(|quota| quota.name == hint.name && is_believed(quota)).then_some(wait)
    }

    /// The rate of the tightest quota, in what the user's rates count.
    pub fn rate(&self, traffic: &Traffic) -> Option<f64> {
        let known = self.binding().filter(|quota| quota.is_timed());
        let rate =
            |quota: &Quota| traffic.in_user_units(quota.part(traffic) / quota.window, quota.unit);
        known.map(rate).reduce(f64::min)
    }

    /// Whether a success has stated no quota.
    pub fn has_been_silent(&self) -> bool {
        self.silent_at.is_some()
    }

    pub fn counts_of(&self, name: QuotaName) -> Option<Counts> {
        self.quotas.iter().find(|quota| quota.name == name).map(|quota| counts(quota.unit))
    }

    pub fn limits(&self, call: &Candidate, traffic: &Traffic) -> impl Iterator<Item = LimitStatus> {
        let named = |name: QuotaName, amount, counts, window| {
            let mut status = LimitStatus::new(Source::Stated, amount, counts, window);
            status.name = Some(name.to_string());
            status
        };
        let quotas = self.binding().map(move |quota| {
            let window =
                Duration::try_from_secs_f64(quota.window).ok().filter(|_| quota.is_window_stated);
            let mut status = named(quota.name, quota.size, counts(quota.unit), window);
            status.part = Some(quota.part(traffic)).filter(|part| *part < quota.size);
            status.room_at = time(quota.ready_at(amounts(call.cost), traffic));
            status
        });
        let places = self.places.as_ref().map(|places| {
            let mut status = named(places.name, places.own, Counts::InFlight, None);
            status.used = Some(call.in_flight.into());
            status.room_at = if self.is_full(call) { Time::NEVER } else { Time::ZERO };
            status
        });
        quotas.chain(places)
    }

    #[inline]
    fn binding(&self) -> impl Iterator<Item = &Quota> {
        self.quotas.iter().filter(|quota| quota.binds())
    }

    #[inline]
    fn is_full(&self, call: &Candidate) -> bool {
        self.places.as_ref().is_some_and(|places| f64::from(call.in_flight) + 1.0 > places.own)
    }

    #[inline(never)]
    fn read_hints(&mut self, answer: &Answered, traffic: &Traffic) -> Blame {
        let is_sane = |hint: &&QuotaHint| {
            let size = hint.limit.filter(|size| *size >= 1.0).unwrap_or(hint.remaining);
            (0.0..=size).contains(&hint.remaining) && size < f32::MAX.into()
        };
        let hints = || answer.feedback.quotas().filter(is_sane);
        let is_stated = |quota: &Quota| hints().any(|hint| hint.name == quota.name);
        let is_elsewhere = self.binding().any(|quota| !is_stated(quota));
        let is_accepted = answer.feedback.outcome == Outcome::Accepted;
        for quota in self.quotas.iter_mut().filter(|_| is_accepted) {
            quota.presence += (f64::from(is_stated(quota)) - quota.presence) / HANDFUL;
        }
        let is_refused = answer.feedback.outcome == Outcome::Throttled;
        let mut blame = Blame::Hidden;
        for hint in hints() {
            if hint.counts == Some(Counts::InFlight) {
                let had = f64::from(answer.call.in_flight) - f64::from(is_refused);
                let own = (had + hint.remaining / traffic.bounds.instances)
                    .min(hint.limit.unwrap_or(f64::MAX));
                self.places = Some(Places { name: hint.name, own: own.max(1.0) });
                continue;
            }
            // A refusal can overtake all the first successes.
            let is_usual = !is_elsewhere && (is_accepted || traffic.latency.is_none());
            let quota = self.entry(hint, f64::from(is_usual));
            quota.read(answer, hint, traffic);
            let was_enough = quota.is_enough();
            if is_refused && quota.explains(answer, hint, traffic) {
                if was_enough {
                    blame = Blame::Stated;
                } else if is_elsewhere && blame == Blame::Hidden {
                    blame = Blame::OtherCalls;
                }
            }
        }
        blame
    }

    /// The quota that `hint` names. A new one may displace the one that is stated least.
    fn entry(&mut self, hint: &QuotaHint, presence: f64) -> &mut Quota {
        if let Some(index) = self.quotas.iter().position(|quota| quota.name == hint.name) {
            return &mut self.quotas[index];
        }
        if self.quotas.len() == 2 * Feedback::MAX_QUOTAS {
            self.quotas.sort_unstable_by(|a, b| b.presence.total_cmp(&a.presence));
            self.quotas.pop();
        }
        self.quotas.reserve_exact(1);
        self.quotas.push_mut(Quota::new(
            hint,
            presence,
            self.silent_at.unwrap_or(f64::NEG_INFINITY),
        ))
    }
}
