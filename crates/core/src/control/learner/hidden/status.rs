//! The hidden limits, as a status shows them.

use std::time::Duration;

use super::super::traffic::{Traffic, amounts};
use super::super::{MINUTE, REQUESTS, TICK, UNITS, counts, time};
use super::Hidden;
use crate::{Candidate, Counting, Counts, LimitStatus, Source, Time};

impl Hidden {
    /// The rate that was last measured, in what the user's rates count.
    pub fn estimate(&self, traffic: &Traffic) -> Option<f64> {
        let guess = Some(self.belief.guess()).filter(|guess| guess.stands())?;
        // One long wait is not believed until it comes again, but while it lasts it is what there is.
        let (block, unit, window) = (&self.block, self.belief.blamed, self.belief.model?.window);
        let left = traffic.history.since(block.told_until - TICK / 2.0 - window, unit);
        let is_told = block.awaits_probe() && !block.is_vague() && block.told < window;
        let level =
            if is_told && left > 0.0 { guess.level.min(left / window) } else { guess.level };
        Some(traffic.in_user_units(level, unit))
    }

    pub fn limits(&self, call: &Candidate, traffic: &Traffic) -> impl Iterator<Item = LimitStatus> {
        let paces = [REQUESTS, UNITS].map(|unit| self.pace_status(unit, call, traffic));
        let is_full = self.cap.is_full(call.in_flight);
        let cap = (is_full || self.cap.is_confirmed).then(|| {
            let places = libm::ceil(self.cap.guess.allowed);
            let mut cap = LimitStatus::new(Source::Learned, places, Counts::InFlight, None);
            cap.name = Some("cap".into());
            cap.used = Some(call.in_flight.into());
            cap.room_at = if is_full { Time::NEVER } else { Time::ZERO };
            cap.is_on_test = self.cap.guess.is_on_test();
            cap
        });
        paces.into_iter().chain([cap]).flatten()
    }

    /// The pace of `unit`, if it is the one that was measured or it can hold the next call back.
    fn pace_status(&self, unit: usize, call: &Candidate, traffic: &Traffic) -> Option<LimitStatus> {
        let (pacer, pace) = (&self.belief.pacers[unit], self.pace(unit, traffic));
        let is_blamed = unit == self.belief.blamed;
        let opens = self.window_ready_at(amounts(call.cost), traffic).max(self.shut_until);
        let room_at = time(pacer.due.max(if is_blamed { opens } else { 0.0 }));
        if pace.is_infinite() || self.belief.model.is_some() && !is_blamed && room_at <= call.now {
            return None;
        }
        let is_set = pace != pacer.guess.allowed;
        let model = self.belief.model.filter(|_| is_blamed && !is_set && pacer.guess.stands());
        let name = model.map_or("pace", |model| match model.counting {
            Counting::Sliding => "sliding window",
            Counting::Fixed => "fixed window",
            Counting::Bucket => "bucket",
        });
        let secs = model.map_or(MINUTE, |model| model.window);
        let source = if is_set { Source::Set } else { Source::Learned };
        let mut status = LimitStatus::new(
            source,
            pace * secs,
            counts(unit),
            Some(Duration::from_secs_f64(secs)),
        );
        (status.name, status.room_at) = (Some(name.into()), room_at);
        status.is_on_test = !is_set && pacer.guess.is_on_test();
        Some(status)
    }
}
