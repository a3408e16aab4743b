//! The model API: limits that clients learn of only through its answers.

mod answer;
mod bucket;
mod cap;
mod counter;
mod dialect;
mod fill;
mod fixed;
mod head;
mod latency;
mod meter;
mod model;
mod sliding;

use std::iter::once;
use std::time::Duration;

use quotapace_core::{Counts, Time};
use rand::Rng;
use rand_chacha::ChaCha8Rng;

pub use answer::{Answer, Status};
pub use dialect::Dialect;
pub use fill::Fill;
pub use head::{Head, WallClock};
pub(crate) use latency::Latencies;
pub use model::{ApiLimit, ApiModel, COUNTINGS, FixedKind, MAX_WINDOW, WINDOWS};

use crate::random::{DRAWS, Stream};
use crate::request::NANOS_PER_SEC;
use cap::Cap;
use dialect::{Facts, whole_secs};
use meter::Meter;

/// What is asked of a call that a server cannot promise a time: a stray, or one past the cap.
const STOCK_WAIT_NANOS: u64 = NANOS_PER_SEC;

/// A running model API. The times given to it must never go back.
pub struct Api {
    model: ApiModel,
    quota: Meter,
    further: Vec<Meter>,
    cap: Option<Cap>,
    strays: Option<ChaCha8Rng>,
    down_until: Time,
    penalty_until: Time,
    penalties: u32,
    /// What the last refusal asked for, before rounding.
    wait_nanos: u64,
}

impl Api {
    /// An API at time zero, with a `quota` in units per minute and some further `limits`.
    pub fn new(model: ApiModel, quota: f64, limits: &[ApiLimit], seed: u64) -> Self {
        let phases = &mut Stream::WindowPhase.open(seed);
        let (fixed, capacity) = (model.fixed_kind, quota * model.window / 60.0);
        let quota =
            Meter::new(model.counting, fixed, Counts::Units, capacity, model.window, phases);
        let meter = |&ApiLimit { limit, counting }| {
            let window = limit.window()?.as_secs_f64();
            Some(Meter::new(counting, fixed, limit.counts(), limit.amount() as f64, window, phases))
        };
        let caps = limits.iter().filter(|further| further.limit.counts() == Counts::InFlight);
        Self {
            model,
            quota,
            further: limits.iter().filter_map(meter).collect(),
            cap: caps.map(|cap| cap.limit.amount()).min().map(Cap::new),
            strays: (model.strays > 0.0).then(|| Stream::Strays.open(seed)),
            down_until: Time::ZERO,
            penalty_until: Time::ZERO,
            penalties: 0,
            wait_nanos: 0,
        }
    }

    /// Changes the quota, in units per minute, from `now` on. The further limits stay.
    pub fn set_quota(&mut self, now: Time, quota: f64) {
        self.quota.resize(now, quota * self.model.window / 60.0);
    }

    /// Refuses every call before `end` as in an outage.
    pub fn set_down_until(&mut self, end: Time) {
        self.down_until = end;
    }

    /// Decides one call. It must fit every limit, and pays them all. One that is accepted is in
    /// flight until the time given to [`end_call_at`](Self::end_call_at).
    #[inline(always)]
    pub fn call(&mut self, now: Time, cost: u32) -> Answer {
        if now < self.down_until {
            return self.refuse(Status::Down, self.down_until.nanos_since(now));
        }
        let mut fits = self.quota.has_room(now, cost) && now >= self.penalty_until;
        if !self.further.is_empty() || self.cap.is_some() || self.strays.is_some() {
            fits &= self.others_have_room(now, cost);
            if fits && self.draw_stray() {
                return self.refuse_stray(cost);
            }
            if let Some(cap) = self.cap.as_mut().filter(|_| fits) {
                cap.take_place();
            }
        }
        if fits || self.model.counts_refused {
            self.pay(cost);
        }
        if fits {
            return Answer { status: Status::Accepted, retry_after: None };
        }
        if self.model.penalty > 0 && now >= self.penalty_until {
            self.penalty_until = now + Duration::from_secs(self.model.penalty.into());
            self.penalties += 1;
        }
        let mut room_at = self.quota.stated_room_at(now, cost).max(self.penalty_until);
        if !self.further.is_empty() || self.cap.is_some() {
            room_at = room_at.max(self.others_stated_room_at(now, cost));
        }
        self.refuse(Status::OverQuota, room_at.nanos_since(now))
    }

    /// Says when an accepted call ends, as soon as that is known. Only a cap takes notice.
    #[inline]
    pub fn end_call_at(&mut self, end: Time) {
        if let Some(cap) = &mut self.cap {
            cap.free_place_at(end);
        }
    }

    /// Whether it limits the calls in flight.
    #[inline]
    pub(crate) fn has_cap(&self) -> bool {
        self.cap.is_some()
    }

    /// Whether `answer` is a 200 and nothing more, so that its [`head`](Self::head) reads as
    /// [`Feedback::accepted`](quotapace_core::Feedback::accepted).
    #[inline]
    pub fn is_bare_success(&self, answer: Answer) -> bool {
        answer.status == Status::Accepted && self.model.headers.is_none()
    }

    /// The status and headers of the last answer, which was given at `now`.
    pub fn head(&self, now: Time, answer: Answer, clock: &WallClock) -> Head {
        let wait_nanos = answer.retry_after.map(|_| self.wait_nanos);
        let facts = Facts { now, clock, status: answer.status, wait_nanos };
        match (answer.status, self.model.headers) {
            (Status::OverQuota, _) if self.model.bare_503 => Head::new(503),
            (Status::Down, _) | (_, None) => facts.plain(),
            (_, Some(dialect)) => {
                let meters = once(&self.quota).chain(&self.further);
                let gauges = meters.map(|meter| meter.gauge(now, self.penalty_until));
                let gauges: Vec<_> = gauges.chain(self.cap.as_ref().map(Cap::gauge)).collect();
                facts.in_dialect(dialect, &gauges)
            }
        }
    }

    /// Whether a limit on units had no room for the last call that it was asked about.
    pub(crate) fn lacked_units(&self) -> bool {
        once(&self.quota).chain(&self.further).any(Meter::lacked_units)
    }

    /// For a sender who sees inside: the first time from `now` on at which a call of `cost` fits,
    /// if no other is accepted before it and the quota stays as it is. [`Time::NEVER`] if none.
    pub fn accepts_at(&mut self, now: Time, cost: u32) -> Time {
        let mut at = now.max(self.down_until).max(self.penalty_until);
        for meter in once(&mut self.quota).chain(&mut self.further) {
            if !meter.has_room(now, cost) {
                // A nanosecond more outweighs any rounding of a bucket's level.
                at = at.max(meter.room_at(now, cost).unwrap_or(Time::NEVER).plus_nanos(1));
            }
        }
        if let Some(cap) = &mut self.cap
            && !cap.has_room(now)
        {
            at = at.max(cap.next_end());
        }
        at
    }

    /// The units that count against the quota. Looking changes no later answer, not by a rounding.
    pub fn peek_used(&self, now: Time) -> f64 {
        self.quota.peek_used(now)
    }

    /// Each limit as it stands: the quota, the further rates, and the cap.
    pub(crate) fn fills(&self, now: Time) -> Vec<Fill> {
        let meters = once(&self.quota).chain(&self.further).map(|meter| meter.fill(now));
        meters.chain(self.cap.as_ref().map(|cap| cap.fill(now))).collect()
    }

    /// The same, each at its fullest since this was last asked. A look at one instant could always
    /// find a short window half empty.
    pub(crate) fn take_peaks(&mut self, now: Time) -> Vec<Fill> {
        let meters = once(&mut self.quota).chain(&mut self.further);
        let peaks = meters.map(|meter| meter.take_peak(now));
        peaks.chain(self.cap.as_mut().map(|cap| cap.take_peak(now))).collect()
    }

    /// How many breaches have brought a penalty.
    pub fn penalties(&self) -> u32 {
        self.penalties
    }

    /// Asks every one, so that each is up to date for the headers.
    #[inline(never)]
    fn others_have_room(&mut self, now: Time, cost: u32) -> bool {
        let mut fits = self.cap.as_mut().is_none_or(|cap| cap.has_room(now));
        for meter in &mut self.further {
            fits &= meter.has_room(now, cost);
        }
        fits
    }

    #[inline(never)]
    fn others_stated_room_at(&mut self, now: Time, cost: u32) -> Time {
        let is_crowded = self.cap.as_mut().is_some_and(|cap| !cap.has_room(now));
        let by_cap = now.plus_nanos(if is_crowded { STOCK_WAIT_NANOS } else { 0 });
        self.further.iter().map(|meter| meter.stated_room_at(now, cost)).fold(by_cap, Time::max)
    }

    fn draw_stray(&mut self) -> bool {
        let draw = self.strays.as_mut().map(Rng::next_u32);
        draw.is_some_and(|draw| f64::from(draw) < self.model.strays * DRAWS)
    }

    #[inline(always)]
    fn pay(&mut self, cost: u32) {
        self.quota.pay(cost);
        self.further.iter_mut().for_each(|meter| meter.pay(cost));
    }

    #[cold]
    fn refuse_stray(&mut self, cost: u32) -> Answer {
        if self.model.counts_refused {
            self.pay(cost);
        }
        self.refuse(Status::Stray, STOCK_WAIT_NANOS)
    }

    #[inline(always)]
    fn refuse(&mut self, status: Status, wait_nanos: u64) -> Answer {
        let ApiModel { retry_after, bare_503, constant_wait, .. } = self.model;
        self.wait_nanos = constant_wait.map_or(wait_nanos, |secs| u64::from(secs) * NANOS_PER_SEC);
        let retry_after = (retry_after && !bare_503).then(|| whole_secs(self.wait_nanos));
        Answer { status, retry_after }
    }
}
