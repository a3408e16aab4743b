//! When a long wait, or an option that binds, is reported.

use std::time::Duration;

use super::LimiterCore;
use crate::{Bound, Feedback, Notice, Pause, Time, WaitCause};

const LONG_WAIT: Duration = Duration::from_secs(30);
/// Long waits that are closer together than this count as one.
const SAME_WAIT: Duration = Duration::from_secs(600);
/// How long a refusal at the lowest rate shows in the status.
const FLOOR_MEMORY: Duration = Duration::from_secs(60);
/// A rate this near to a bound is at it.
const NEAR: f64 = 1.001;

#[derive(Debug, Default)]
pub(super) struct Notices {
    next_look: Time,
    /// Until when a long wait belongs to the one that was reported.
    same_wait_until: Time,
    /// The latest time at which a reported wait's first call was to go.
    told_hold: Time,
    floor_binds_until: Time,
    /// The end of the wait that `MaxPause` cut short.
    cut_pause_ends: Time,
    told: Told,
}

/// Which kinds of [`Bound`] have been reported.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Told {
    max_pause: bool,
    min_rate: bool,
    max_rate: bool,
}

impl Notices {
    /// New options may bind in new ways.
    pub fn forget_bounds(&mut self) {
        (self.told, self.floor_binds_until, self.cut_pause_ends) = Default::default();
    }
}

impl<W> LimiterCore<W> {
    /// The next thing to log. Ask after a refusal or a pause, after each event while calls wait,
    /// and at [`next_notice`](Self::next_notice). A driver with no log need never ask.
    pub fn notice(&mut self, now: Time) -> Option<Notice> {
        let mut told = self.notices.told;
        if let Some(bound) = self.next_bound(now, &mut told) {
            self.notices.told = told;
            return Some(Notice::Bound(bound));
        }
        if now < self.next_notice() {
            return None;
        }
        let (head, status) = (self.queue.head()?, self.status(now));
        let hold = self.paced_at(head.cost).max(self.gated_until(now, head));
        let notices = &mut self.notices;
        // A stop in the midst of a slow batch is news of its own.
        let is_stop = hold < Time::NEVER && hold > notices.told_hold.max(now) + SAME_WAIT;
        let is_new = now >= notices.same_wait_until;
        (notices.next_look, notices.same_wait_until) = (now + LONG_WAIT, now + SAME_WAIT);
        if !is_new && !is_stop {
            return None;
        }
        notices.told_hold = if hold < Time::NEVER { hold } else { now };
        let reserve = status.is_at_reserve.then_some(WaitCause::Reserve);
        let limit = reserve.or(status.binding().cloned().map(WaitCause::Limit));
        Some(Notice::LongWait {
            queued: status.queued,
            cause: status.pause.map(|pause| WaitCause::Pause(pause.cause)).or(limit),
            expected: (hold < Time::NEVER).then(|| self.expected_wait(now, 1)),
        })
    }

    /// When a wait will have become long; [`Time::NEVER`] while nobody waits.
    pub fn next_notice(&self) -> Time {
        let first = self.queue.first_arrival();
        first.map_or(Time::NEVER, |first| (first + LONG_WAIT).max(self.notices.next_look))
    }

    /// The first option that binds and is not among those `told`, which it joins.
    pub(super) fn next_bound(&self, now: Time, told: &mut Told) -> Option<Bound> {
        let applied = || self.applied_options();
        if !told.max_pause && now < self.notices.cut_pause_ends {
            applied().max_pause().map(Bound::MaxPause).inspect(|_| told.max_pause = true)
        } else if !told.min_rate && now < self.notices.floor_binds_until {
            applied().min_units_per_minute().map(Bound::MinRate).inspect(|_| told.min_rate = true)
        } else if !told.max_rate && self.waits_at_max(now) {
            applied().max_units_per_minute().map(Bound::MaxRate).inspect(|_| told.max_rate = true)
        } else {
            None
        }
    }

    /// Follows an answer that was no plain success.
    pub(super) fn note_bounds(
        &mut self,
        now: Time,
        rate_before: f64,
        answer: &Feedback,
        pause: Option<Pause>,
    ) {
        if answer.outcome.is_throttle() && rate_before <= self.pace.min().as_per_minute() * NEAR {
            self.notices.floor_binds_until = now + FLOOR_MEMORY;
        }
        let asked = pause.map(|pause| pause.asked).or(answer.retry_after);
        if let Some(asked) = asked.filter(|asked| *asked > self.patience.max_pause) {
            self.notices.cut_pause_ends = now + asked;
        }
    }

    /// A maximum that only repeats a set limit is no news.
    fn waits_at_max(&self, now: Time) -> bool {
        self.pace.rate() * NEAR >= self.pace.max()
            && self.paused_until(now).is_none()
            && (self.options.limits.is_empty() || self.options.max_units_per_minute().is_some())
            && self.queue.head().is_some_and(|head| self.set_until(now, head) <= now)
    }
}
