//! The limit on calls in flight.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use quotapace_core::{Counts, Time};

use super::dialect::Gauge;
use super::fill::Fill;

/// All but [`has_room`](Self::has_room) speak of the time at which that was last asked.
pub(super) struct Cap {
    places: u64,
    taken: u64,
    /// The ends that are known and have not come.
    ends: BinaryHeap<Reverse<Time>>,
    had_room: bool,
    /// The most that have been taken since that was last asked.
    peak: f64,
}

impl Cap {
    pub fn new(places: u64) -> Self {
        Self { places, taken: 0, ends: BinaryHeap::new(), had_room: true, peak: 0.0 }
    }

    pub fn has_room(&mut self, now: Time) -> bool {
        while self.next_end() <= now {
            self.ends.pop();
            self.taken -= 1;
        }
        self.had_room = self.taken < self.places;
        self.had_room
    }

    pub fn take_place(&mut self) {
        self.taken += 1;
        self.peak = self.peak.max(self.taken as f64);
    }

    pub fn free_place_at(&mut self, end: Time) {
        self.ends.push(Reverse(end));
    }

    pub fn next_end(&self) -> Time {
        self.ends.peek().map_or(Time::NEVER, |end| end.0)
    }

    pub fn fill(&self, now: Time) -> Fill {
        let ended = self.ends.iter().filter(|end| end.0 <= now).count() as u64;
        let (capacity, used) = (self.places as f64, (self.taken - ended) as f64);
        Fill { counts: Counts::InFlight, window: None, capacity, used }
    }

    pub fn take_peak(&mut self, now: Time) -> Fill {
        let fill = self.fill(now);
        Fill { used: std::mem::replace(&mut self.peak, fill.used), ..fill }
    }

    pub fn gauge(&self) -> Gauge {
        Gauge {
            counts: Counts::InFlight,
            limit: self.places,
            window_nanos: 0,
            remaining: self.places - self.taken,
            more_in_nanos: 0,
            full_in_nanos: 0,
            had_room: self.had_room,
        }
    }
}
