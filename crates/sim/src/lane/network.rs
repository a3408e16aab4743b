use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use quotapace_core::{Call, Feedback, Time};

use super::holdups::Holdups;
use crate::Scenario;
use crate::api::{Answer, Latencies};
use crate::request::Request;

/// A call on its way to the API, or its answer on the way back.
pub(super) struct InFlight {
    pub call: Call,
    pub request: Request,
    /// `None` until the API has decided.
    pub answer: Option<Answer>,
    /// The answer's head as a limiter reads it. `None` for a bare 200, or if no limiter will look.
    pub feedback: Option<Box<Feedback>>,
    /// Its client has gone since.
    pub orphaned: bool,
}

impl InFlight {
    #[inline]
    pub fn new(call: Call, request: Request, answer: Option<Answer>) -> Self {
        Self { call, request, answer, feedback: None, orphaned: false }
    }
}

/// Delays calls and answers by the scenario's latencies.
pub(super) struct Network {
    latencies: Latencies,
    constant_nanos: Option<u64>,
    holdups: Option<Box<Holdups>>,
    next_arrival: Time,
    /// With a constant latency answers keep their order, and a plain queue is enough.
    in_order: VecDeque<InFlight>,
    /// Otherwise, each arrival and its place in `scattered`.
    arrivals: BinaryHeap<Reverse<(Time, usize)>>,
    scattered: Vec<Option<InFlight>>,
    free_places: Vec<usize>,
}

impl Network {
    pub fn new(scenario: &Scenario) -> Self {
        let latencies = scenario.latencies();
        let holdups = Holdups::of(scenario);
        Self {
            constant_nanos: latencies.constant_nanos().filter(|_| holdups.is_none()),
            holdups,
            latencies,
            next_arrival: Time::NEVER,
            in_order: VecDeque::new(),
            arrivals: BinaryHeap::new(),
            scattered: Vec::new(),
            free_places: Vec::new(),
        }
    }

    pub fn constant_latency_nanos(&self) -> Option<u64> {
        self.constant_nanos
    }

    /// Whether a call has to be sent before the API can decide it.
    #[inline]
    pub fn delays_calls(&self) -> bool {
        self.latencies.has_delay() || self.holdups.is_some()
    }

    #[inline]
    pub fn next_arrival(&self) -> Time {
        self.next_arrival
    }

    /// Gives the time at which `flight` arrives.
    #[inline]
    pub fn send(&mut self, now: Time, flight: InFlight) -> Time {
        let arrival = match self.constant_nanos {
            Some(nanos) => {
                self.in_order.push_back(flight);
                now.plus_nanos(nanos)
            }
            None => self.scatter(now, flight),
        };
        self.next_arrival = self.next_arrival.min(arrival);
        arrival
    }

    #[inline(always)]
    pub fn receive(&mut self) -> Option<(Time, InFlight)> {
        let (flight, next) = match self.constant_nanos {
            Some(nanos) => {
                let flight = self.in_order.pop_front()?;
                (flight, self.in_order.front().map(|next| next.call.sent_at.plus_nanos(nanos)))
            }
            None => self.gather()?,
        };
        Some((std::mem::replace(&mut self.next_arrival, next.unwrap_or(Time::NEVER)), flight))
    }

    pub fn orphan(&mut self, lost: impl Fn(Request) -> bool) {
        for flight in self.in_order.iter_mut().chain(self.scattered.iter_mut().flatten()) {
            flight.orphaned |= lost(flight.request);
        }
    }

    #[inline(never)]
    fn scatter(&mut self, now: Time, flight: InFlight) -> Time {
        let leaves = self.holdups.as_mut().map_or(now, |holdups| holdups.release(now));
        let arrival = leaves.plus_nanos(match flight.answer {
            Some(answer) => self.latencies.answer_nanos(answer.status),
            None => self.latencies.delay_nanos(),
        });
        let place = self.free_places.pop().unwrap_or_else(|| {
            self.scattered.push(None);
            self.scattered.len() - 1
        });
        self.scattered[place] = Some(flight);
        self.arrivals.push(Reverse((arrival, place)));
        arrival
    }

    #[inline(never)]
    fn gather(&mut self) -> Option<(InFlight, Option<Time>)> {
        let Reverse((_, place)) = self.arrivals.pop()?;
        self.free_places.push(place);
        let next = self.arrivals.peek().map(|Reverse((arrival, _))| *arrival);
        Some((self.scattered[place].take()?, next))
    }
}
