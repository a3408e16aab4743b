//! What the Learners believe, as their statuses give it, set beside the API's true limits.

use std::time::Duration;

use quotapace_core::{Counts, LimitStatus, LimiterCore, Source, Time};

use crate::api::Fill;
use crate::figures::{self, number};

/// What the Learner calls a rate of its own that no throttle has measured.
const UNMEASURED: &str = "pace";
/// A belief goes with a limit that counts something else only if that is this much nearer to it.
const OTHER_COUNT: f64 = 2.0;
const MINUTE: Duration = Duration::from_secs(60);

/// One limit that the Learners keep to, all of them together.
#[derive(Clone, Debug, PartialEq)]
pub struct Belief {
    /// Where it comes from.
    pub source: Source,
    /// The most that it allows. What each has found for itself is added up.
    pub amount: f64,
    /// What it counts.
    pub counts: Counts,
    /// The span of that amount, if it has one and they know it.
    pub window: Option<Duration>,
    /// What they call it, unless they differ.
    name: Option<String>,
    /// How many of them hold it.
    pub holders: usize,
    /// Whether a call is waiting for it.
    pub binds: bool,
    /// Whether one of them is going past its measure, to see if the limit has grown.
    pub is_on_test: bool,
    /// The true limit that it is nearest to, and its size as a multiple of that one's. `None` for
    /// a pace that nothing has measured, and where a tighter belief has that place.
    pub about: Option<(usize, f64)>,
}

/// The beliefs of `limiters`, where a call costs `mean_cost` and the API has the limits `truth`.
pub(super) fn gather<W>(
    limiters: &[LimiterCore<W>],
    now: Time,
    truth: &[Fill],
    mean_cost: f64,
) -> Vec<Belief> {
    let mut beliefs: Vec<Belief> = Vec::new();
    for status in limiters.iter().map(|limiter| limiter.status(now)) {
        let binding = status.binding().filter(|_| status.queued > 0);
        for limit in &status.limits {
            let own = Belief::of(limit, binding.is_some_and(|it| std::ptr::eq(it, limit)));
            match beliefs.iter_mut().find(|other| other.is_like(&own)) {
                Some(shared) => shared.add(own),
                None => beliefs.push(own),
            }
        }
    }
    let nearest: Vec<_> = beliefs.iter().map(|it| it.nearest(truth, mean_cost)).collect();
    for limit in 0..truth.len() {
        let size = |index: &usize| nearest[*index].map_or(0.0, |(_, size)| size);
        let about = (0..beliefs.len()).filter(|&it| nearest[it].is_some_and(|it| it.0 == limit));
        if let Some(tightest) = about.min_by(|a, b| size(a).total_cmp(&size(b))) {
            beliefs[tightest].about = nearest[tightest];
        }
    }
    beliefs
}

impl Belief {
    /// Its amount for people, over `window` if it is a rate that was learned.
    pub fn amount_text(&self, window: Option<Duration>, units: &str) -> String {
        let window = window.filter(|_| self.source == Source::Learned).or(self.window);
        figures::limit(self.amount_over(window), self.counts, window, units)
    }

    /// Where it comes from, for people.
    pub fn origin(&self) -> String {
        match (self.source, self.name.as_deref(), self.window) {
            (Source::Set, ..) => "Set in the options".into(),
            (Source::Stated, ..) => "Stated in the headers".into(),
            _ if self.is_unmeasured() => "Its own pace, which no throttle has measured".into(),
            (_, Some(name), Some(window)) => {
                format!("Learned from throttles: a {name} of {} s", number(window.as_secs_f64()))
            }
            (_, _, Some(_)) => "Learned from throttles".into(),
            (_, _, None) => "Learned from how calls fared".into(),
        }
    }

    fn of(limit: &LimitStatus, binds: bool) -> Self {
        let LimitStatus { source, amount, counts, window, .. } = *limit;
        // A test goes on only while calls press on that limit.
        let (name, is_on_test) = (limit.name.clone(), limit.is_on_test && binds);
        Self { source, amount, counts, window, name, holders: 1, binds, is_on_test, about: None }
    }

    fn is_unmeasured(&self) -> bool {
        self.name.as_deref() == Some(UNMEASURED)
    }

    /// Whether each Learner has the whole of it, and not its own part.
    fn is_common(&self) -> bool {
        match self.source {
            Source::Set => self.name.is_none(),
            Source::Stated => self.counts != Counts::InFlight,
            Source::Learned => false,
        }
    }

    /// Two may measure one rate, and yet differ on how it is counted.
    fn is_like(&self, other: &Self) -> bool {
        let is_measured_rate =
            |it: &Self| it.source == Source::Learned && it.window.is_some() && !it.is_unmeasured();
        (self.source, self.counts) == (other.source, other.counts)
            && ((&self.name, self.window) == (&other.name, other.window)
                || is_measured_rate(self) && is_measured_rate(other))
    }

    fn add(&mut self, other: Self) {
        if (&self.name, self.window) != (&other.name, other.window) {
            self.amount = self.amount_over(Some(MINUTE));
            (self.name, self.window) = (None, Some(MINUTE));
        }
        if !self.is_common() {
            self.amount += other.amount_over(self.window);
        }
        self.holders += 1;
        self.binds |= other.binds;
        self.is_on_test |= other.is_on_test;
    }

    fn amount_over(&self, window: Option<Duration>) -> f64 {
        let spans = window.zip(self.window);
        self.amount * spans.map_or(1.0, |(wanted, own)| wanted.div_duration_f64(own))
    }

    fn nearest(&self, truth: &[Fill], mean_cost: f64) -> Option<(usize, f64)> {
        let in_units = |counts| if counts == Counts::Requests { mean_cost } else { 1.0 };
        let size = |limit: &Fill| {
            self.amount_over(limit.span()) * in_units(self.counts)
                / (limit.capacity.max(1.0) * in_units(limit.counts))
        };
        let distance = |limit: &Fill| {
            let factor = if limit.counts == self.counts { 1.0 } else { OTHER_COUNT };
            size(limit).max(1.0 / size(limit)) * factor
        };
        let is_cap = self.counts == Counts::InFlight;
        let alike = truth.iter().enumerate().filter(|(_, it)| it.window.is_none() == is_cap);
        let (index, limit) = alike.min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)))?;
        (!self.is_unmeasured()).then(|| (index, size(limit)))
    }
}
