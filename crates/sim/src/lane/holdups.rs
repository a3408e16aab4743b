//! The times at which nothing leaves a machine: its cold start, and its stalls.

use std::time::Duration;

use quotapace_core::Time;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::Scenario;
use crate::random::Stream;

/// The seconds that a stall lasts, drawn log-uniformly: from a time slice to a garbage collection.
const STALL_SECS: [f64; 2] = [0.001, 0.1];

pub(super) struct Holdups {
    /// The end of the latest one, and the start of the next.
    until: Time,
    next: Time,
    /// The mean seconds from one stall to the next.
    calm_secs: f64,
    rng: ChaCha8Rng,
}

impl Holdups {
    /// `None` if there are none.
    pub fn of(scenario: &Scenario) -> Option<Box<Self>> {
        let [least, most] = STALL_SECS;
        let mean_secs = (most - least) / libm::log(most / least);
        let until = Time::ZERO + Duration::from_secs_f64(scenario.cold_start);
        let mut holdups = Self {
            until,
            next: Time::NEVER,
            calm_secs: mean_secs * (1.0 / scenario.stalls - 1.0),
            rng: Stream::Stalls.open(scenario.seed),
        };
        holdups.plan_next();
        (until > Time::ZERO || scenario.stalls > 0.0).then(|| Box::new(holdups))
    }

    /// When something that is ready at `now` leaves.
    pub fn release(&mut self, now: Time) -> Time {
        let [least, most] = STALL_SECS;
        while self.next <= now {
            let secs = least * libm::pow(most / least, self.rng.random());
            self.until = self.next + Duration::from_secs_f64(secs);
            self.plan_next();
        }
        now.max(self.until)
    }

    fn plan_next(&mut self) {
        let secs = -self.calm_secs * libm::log(1.0 - self.rng.random::<f64>());
        // The cast saturates, so a calm without end is never over.
        self.next = self.until.plus_nanos((secs * 1e9) as u64);
    }
}
