use std::collections::{BTreeMap, VecDeque};

use quotapace_core::Time;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::Scenario;
use crate::api::Answer;
use crate::random::Stream;
use crate::request::{NANOS_PER_SEC, Request};

/// An answer on its way back.
#[derive(Clone, Copy)]
pub(super) struct InFlight {
    pub sent_at: Time,
    pub request: Request,
    pub answer: Answer,
    /// Its instance has gone since.
    pub orphaned: bool,
}

/// Delays answers by the scenario's latency.
pub(super) struct Network {
    latency_nanos: u64,
    next_arrival: Time,
    /// With a constant latency answers keep their order, and a plain queue is enough.
    in_order: VecDeque<InFlight>,
    spread: Option<Spread>,
}

struct Spread {
    nanos: u64,
    rng: ChaCha8Rng,
    sent: u64,
    /// By arrival, then by the order of sending.
    in_flight: BTreeMap<(Time, u64), InFlight>,
}

impl Network {
    pub fn new(scenario: &Scenario) -> Self {
        let latency_nanos = libm::round(scenario.latency * NANOS_PER_SEC as f64);
        let spread = (scenario.latency_spread > 0.0).then(|| Spread {
            nanos: (latency_nanos * scenario.latency_spread) as u64,
            rng: Stream::Latency.open(scenario.seed),
            sent: 0,
            in_flight: BTreeMap::new(),
        });
        Self {
            latency_nanos: latency_nanos as u64,
            next_arrival: Time::NEVER,
            in_order: VecDeque::new(),
            spread,
        }
    }

    #[inline]
    pub fn next_arrival(&self) -> Time {
        self.next_arrival
    }

    #[inline]
    pub fn send(&mut self, flight: InFlight) {
        let arrival = match &mut self.spread {
            Some(spread) => spread.send(self.latency_nanos, flight),
            None => {
                self.in_order.push_back(flight);
                flight.sent_at.plus_nanos(self.latency_nanos)
            }
        };
        self.next_arrival = self.next_arrival.min(arrival);
    }

    #[inline]
    pub fn receive(&mut self) -> Option<(Time, InFlight)> {
        let (flight, next) = match &mut self.spread {
            Some(spread) => spread.receive()?,
            None => {
                let flight = self.in_order.pop_front()?;
                (flight, self.in_order.front().map(|f| f.sent_at.plus_nanos(self.latency_nanos)))
            }
        };
        Some((std::mem::replace(&mut self.next_arrival, next.unwrap_or(Time::NEVER)), flight))
    }

    pub fn orphan(&mut self, lost: impl Fn(Request) -> bool) {
        let spread = self.spread.iter_mut().flat_map(|spread| spread.in_flight.values_mut());
        for flight in self.in_order.iter_mut().chain(spread) {
            flight.orphaned |= lost(flight.request);
        }
    }
}

impl Spread {
    #[inline(never)]
    fn send(&mut self, mean_nanos: u64, flight: InFlight) -> Time {
        let latency = self.rng.random_range(mean_nanos - self.nanos..=mean_nanos + self.nanos);
        let arrival = flight.sent_at.plus_nanos(latency);
        self.sent += 1;
        self.in_flight.insert((arrival, self.sent), flight);
        arrival
    }

    #[inline(never)]
    fn receive(&mut self) -> Option<(InFlight, Option<Time>)> {
        let (_, flight) = self.in_flight.pop_first()?;
        Some((flight, self.in_flight.first_key_value().map(|(key, _)| key.0)))
    }
}
