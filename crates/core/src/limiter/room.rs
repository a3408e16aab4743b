//! Whether every limit has room for a call, and how the call pays them.

use super::LimiterCore;
use crate::{Ask, Call, Time};

impl<W> LimiterCore<W> {
    /// Whether any limit counts a call of this cost, so that it waits its turn.
    #[inline]
    pub fn holds(&self, cost: u32) -> bool {
        self.options.enabled && (cost > 0 || self.set_limits.count_calls())
    }

    #[inline(always)]
    pub(super) fn has_room(&self, now: Time, ask: Ask) -> bool {
        self.paced_at(ask.cost) <= now && (self.is_pace_alone || self.gated_until(now, ask) <= now)
    }

    #[inline(always)]
    pub(super) fn paced_at(&self, cost: u32) -> Time {
        if cost == 0 { Time::ZERO } else { self.pace.ready_at(cost) }
    }

    /// When the set limits, the reserve and the controller's own limits all have room.
    #[inline]
    pub(super) fn gated_until(&self, now: Time, ask: Ask) -> Time {
        let call = self.candidate(now, ask.cost);
        let own = if ask.cost == 0 { Time::ZERO } else { self.controller.ready_at(&call) };
        if self.set_limits.parts.is_empty() && self.reserve.is_none() {
            own
        } else {
            own.max(self.set_until(now, ask)).max(self.spaced_until(ask))
        }
    }

    /// A wait for a set limit or the reserve is no reason for the pace to grow.
    #[inline(always)]
    pub(super) fn note_wait(&mut self, now: Time, cost: u32) {
        if !self.pace.waited {
            let is_only_limit = self.set_limits.parts.is_empty() && self.reserve.is_none();
            self.pace.waited = is_only_limit || self.paced_at(cost) > now;
        }
    }

    pub(super) fn tell_of_hold(&mut self, now: Time, cost: u32) {
        if cost > 0 {
            let call = self.candidate(now, cost);
            self.controller.on_hold(&call);
        }
    }

    #[inline(always)]
    pub(super) fn grant(&mut self, now: Time, cost: u32) -> Call {
        self.granted += 1;
        self.in_flight = self.in_flight.saturating_add(1);
        let call = Call { id: self.granted, sent_at: now, cost, in_flight: self.in_flight };
        if self.options.enabled {
            self.pace.bucket.take(now, self.pace.price(cost).into());
            self.paid += i64::from(self.pace.price(cost));
        }
        if !self.is_pace_alone {
            self.record_grant(&call);
        }
        call
    }

    #[inline]
    fn record_grant(&mut self, call: &Call) {
        self.set_limits.pay(call.sent_at, call.cost);
        if let Some(reserve) = &mut self.reserve {
            reserve.on_grant(call);
            reserve.spacing.pay(call.sent_at, &self.set_limits.parts, 0, call.cost);
        }
        if call.cost > 0 {
            self.tell(call.sent_at, |controller, limiter| controller.on_grant(limiter, call));
        }
    }
}
