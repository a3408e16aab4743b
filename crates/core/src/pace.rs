//! The one rate that a controller may steer, and the bucket that keeps to it.

use std::time::Duration;

use crate::bucket::Bucket;
use crate::{Candidate, ControllerKind, Counts, LimitStatus, Options, Rate, Source, Time};

/// Far above any real rate, yet low enough that an infinite maximum never makes a NaN.
const CEILING: Rate = Rate::per_minute(1e18);

/// Far below any real rate, yet above zero.
const FLOOR: Rate = Rate::per_minute(1e-6);

/// A token bucket that spaces calls evenly. Its rates are this instance's.
///
/// It begins at `InitialUnitsPerMinute` and stays between the options' minimum and maximum. A
/// controller that wants none of these [lifts](Self::lift) it, and holds calls by its own limits.
#[derive(Clone, Debug)]
pub struct Pace {
    pub(crate) bucket: Bucket,
    rate: Rate,
    initial: Rate,
    min: Rate,
    max: Rate,
    instances: f64,
    counts: Counts,
    burst_secs: f64,
    is_lifted: bool,
    pub(crate) waited: bool,
    /// Whether the bucket has changed since the limiter last looked at its queue.
    pub(crate) is_changed: bool,
}

impl Pace {
    /// A full bucket at one `instances`th of the initial rate.
    pub(crate) fn new(
        options: &Options,
        controller: ControllerKind,
        instances: f64,
        now: Time,
    ) -> Self {
        // A disabled limiter's rates are unchecked, and must not poison the bucket.
        let initial = Some(options.starting_rate())
            .filter(|rate| rate.is_finite() && *rate > 0.0)
            .unwrap_or(Options::default().starting_rate());
        let (rate, burst_secs) =
            (Rate::per_minute(initial) / instances, options.burst.as_secs_f64());
        let mut pace = Self {
            bucket: Bucket::full(now, rate.as_per_minute(), burst_secs),
            rate,
            initial: rate,
            min: rate,
            max: rate,
            instances,
            counts: Counts::Units,
            burst_secs,
            is_lifted: false,
            waited: false,
            is_changed: false,
        };
        pace.configure(options, controller, instances);
        pace
    }

    /// The current rate.
    #[inline]
    pub fn rate(&self) -> Rate {
        self.rate
    }

    /// This instance's share of the options' initial rate.
    pub(crate) fn initial(&self) -> Rate {
        self.initial
    }

    /// This instance's share of the options' minimum.
    #[inline]
    pub fn min(&self) -> Rate {
        self.min
    }

    /// This instance's share of the options' maximum.
    #[inline]
    pub fn max(&self) -> Rate {
        self.max
    }

    /// The whole budget over this instance's share: the instance count, where shares are equal.
    #[inline]
    pub fn instances(&self) -> f64 {
        self.instances
    }

    /// What a call of `cost` takes from the bucket: its cost, or 1 where the pace counts requests.
    #[inline]
    pub(crate) fn price(&self, cost: u32) -> u32 {
        if self.counts == Counts::Units { cost } else { cost.min(1) }
    }

    /// Whether it has held a call back since [`forget_wait`](Self::forget_wait).
    #[inline]
    pub fn waited(&self) -> bool {
        self.waited
    }

    /// Starts afresh to watch for a call that is held back.
    #[inline]
    pub fn forget_wait(&mut self) {
        self.waited = false;
    }

    /// The rate nearest to `rate` between the minimum and the maximum.
    #[inline]
    pub(crate) fn clamp(&self, rate: Rate) -> Rate {
        let floored = if rate > self.min { rate } else { self.min };
        if floored < self.max { floored } else { self.max }
    }

    /// Moves to `rate`, within the minimum and the maximum. That never adds to the bucket.
    #[inline]
    pub fn set_rate(&mut self, now: Time, rate: Rate) {
        self.lower();
        self.apply(now, self.clamp(rate));
    }

    /// Holds no call back until the next [`set_rate`](Self::set_rate), pauses aside. `shown` is
    /// what gauges, charts and a fleet take for the rate, and may be any above zero.
    pub fn lift(&mut self, now: Time, shown: Rate) {
        if shown > Rate::default() && shown < CEILING {
            self.rate = shown;
        }
        if !std::mem::replace(&mut self.is_lifted, true) {
            self.apply(now, self.rate);
            self.bucket.take(now, -CEILING.as_per_minute());
        }
    }

    /// It as a limit for a [`Status`](crate::Status), unless it is lifted.
    pub(crate) fn status(&self, source: Source, call: &Candidate) -> Option<LimitStatus> {
        let source = if self.min == self.max { Source::Set } else { source };
        let minute = Some(Duration::from_secs(60));
        let is_paused = self.bucket.paused_until(call.now).is_some();
        (!self.is_lifted).then(|| LimitStatus {
            name: Some("pace".into()),
            room_at: if is_paused { Time::ZERO } else { self.ready_at(call.cost) },
            ..LimitStatus::new(source, self.rate.as_per_minute(), self.counts, minute)
        })
    }

    #[inline(always)]
    pub(crate) fn ready_at(&self, cost: u32) -> Time {
        self.bucket.ready_at(self.price(cost))
    }

    /// This instance's share of a rate in the options.
    pub(crate) fn share_of(&self, per_minute: f64) -> Rate {
        Rate::per_minute(per_minute) / self.instances
    }

    /// Its share of `MaxUnitsPerMinute`, unless that is unset or infinite.
    pub(crate) fn share_of_max(&self, options: &Options) -> Option<Rate> {
        options.max_units_per_minute().map(|max| self.share_of(max)).filter(|max| *max < CEILING)
    }

    pub(crate) fn counts(&self) -> Counts {
        self.counts
    }

    pub(crate) fn is_lifted(&self) -> bool {
        self.is_lifted
    }

    /// Takes the bounds of one `instances`th of the budget. Follow it with [`keep`](Self::keep).
    pub(crate) fn configure(
        &mut self,
        options: &Options,
        controller: ControllerKind,
        instances: f64,
    ) {
        self.instances = instances;
        let applied = options.applied_by(controller);
        self.initial = self.share_of(options.starting_rate());
        self.min = applied.min_units_per_minute().map_or(FLOOR, |min| self.share_of(min));
        self.max = self.share_of_max(&applied).unwrap_or(CEILING);
        self.counts = options.pace_counts();
        self.burst_secs = options.burst.as_secs_f64();
    }

    /// Goes on at `rate`, lifted or not. A disabled limiter's bounds are unchecked.
    pub(crate) fn keep(&mut self, now: Time, rate: Rate, is_enabled: bool) {
        self.apply(now, if is_enabled && !self.is_lifted { self.clamp(rate) } else { rate });
    }

    /// Undoes a lift. A moment's debt of a lifted pace would take ages to pay at a real rate.
    #[inline]
    pub(crate) fn lower(&mut self) {
        if std::mem::take(&mut self.is_lifted) {
            self.bucket.forgive_debt();
        }
    }

    #[inline]
    fn apply(&mut self, now: Time, rate: Rate) {
        self.rate = rate;
        let filling = if self.is_lifted { CEILING } else { rate };
        self.bucket.set_rate(now, filling.as_per_minute(), self.burst_secs);
        self.is_changed = true;
    }
}
