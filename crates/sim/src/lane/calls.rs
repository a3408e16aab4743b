//! A call's way: through the limiter, to the API, and back with its answer.

use quotapace_core::{Admission, Call, Feedback, Time};

use super::Lane;
use super::network::InFlight;
use crate::Mode;
use crate::api::{Answer, Status, WallClock};
use crate::request::Request;

static BARE_SUCCESS: Feedback = Feedback::accepted();

impl Lane {
    /// A short cut for the lane that has most of a race's events, which saves a tenth to a quarter
    /// of the race. With no limiter, an answer leads to nothing before the next second, so one
    /// that comes before `end` can be handled right away.
    #[inline(never)]
    pub(super) fn flood_until(&mut self, end: Time, latency_nanos: u64) {
        while let Some(now) = Some(self.next_due()).filter(|&now| now < end) {
            let request = self.take_due();
            self.tally.count_sent(request, 0);
            let answer = self.call(now, request);
            let answered = now.plus_nanos(latency_nanos);
            match answer.status {
                Status::Accepted => self.api.end_call_at(answered),
                _ if answered < end => self.retry(answered, request, answer, false),
                _ => {
                    let flight = InFlight::new(unpaced(now, request), request, Some(answer));
                    self.network.send(now, flight);
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn submit(&mut self, now: Time, request: Request) {
        if !self.mode.has_limiter() {
            return self.send(unpaced(now, request), now, request);
        }
        let limiter = &mut self.limiters[request.client()];
        let ask = request.ask(self.resends && request.retries_made > 0);
        match limiter.acquire(now, ask, || request) {
            Admission::Granted(call) => self.send(call, now, request),
            Admission::Rejected(_) => self.reject(now, request),
            Admission::Queued(_) => self.timers.set(request.client(), limiter.next_deadline()),
        }
    }

    #[inline(always)]
    fn reject(&mut self, now: Time, request: Request) {
        self.tally.rejected += 1;
        self.lose(now, request);
    }

    #[inline(always)]
    pub(super) fn give_up(&mut self, now: Time, request: Request) {
        self.tally.gave_up += 1;
        self.lose(now, request);
    }

    #[inline(always)]
    fn lose(&mut self, now: Time, request: Request) {
        self.tally.note_loss(request);
        if let Some(backlog) = self.backlog_of(request) {
            backlog.lose(now, request);
        }
    }

    #[inline(always)]
    pub(super) fn fire_timer(&mut self, now: Time) {
        let client = self.timers.next_client();
        while let Some(release) = self.limiters[client].poll(now) {
            match release.result {
                Ok(call) => self.send(call, release.arrived, release.waiter),
                Err(_) => self.reject(now, release.waiter),
            }
        }
        self.timers.set(client, self.limiters[client].next_deadline());
    }

    fn send(&mut self, call: Call, arrived: Time, request: Request) {
        let now = call.sent_at;
        self.tally.count_sent(request, now.nanos_since(arrived));
        if self.network.delays_calls() {
            self.network.send(now, InFlight::new(call, request, None));
        } else {
            self.reach_api(now, call, request);
        }
    }

    #[inline(always)]
    fn reach_api(&mut self, now: Time, call: Call, request: Request) {
        let answer = self.call(now, request);
        let is_accepted = answer.status == Status::Accepted;
        let is_read = matches!(self.mode, Mode::Adaptive(_));
        if is_accepted {
            if let Some(backlog) = self.backlog_of(request) {
                backlog.settle(now, request);
            } else if !self.awaits_successes {
                if self.mode == Mode::Fixed {
                    self.limiters[request.client()].end(now, &call);
                }
                return;
            }
        }
        let mut flight = InFlight::new(call, request, Some(answer));
        if is_read && !self.is_plain_success(request, answer) {
            flight.feedback = Some(self.read(now, answer));
        } else if self.mode == Mode::SdkRetries && !is_accepted {
            flight.feedback = Some(self.read_as_sdk(now, answer));
        }
        let answered = self.network.send(now, flight);
        if is_accepted {
            self.api.end_call_at(answered);
        }
    }

    /// Whether `answer` says no more to its limiter than a bare 200. To write and read headers that
    /// change nothing would take most of the lane's time.
    #[inline(always)]
    fn is_plain_success(&self, request: Request, answer: Answer) -> bool {
        self.api.is_bare_success(answer)
            || answer.status == Status::Accepted
                && self.tally.interactive.is_none()
                && !self.limiters[request.client()].heeds_quotas()
    }

    #[inline(never)]
    fn read(&self, now: Time, answer: Answer) -> Box<Feedback> {
        Box::new(self.api.head(now, answer, &WallClock::SIMULATED).read())
    }

    #[inline(always)]
    fn call(&mut self, now: Time, request: Request) -> Answer {
        let answer = self.api.call(now, request.cost);
        if answer.status == Status::Accepted {
            self.tally.count_accepted(request);
            self.tally.note_acceptance(now, request);
        }
        answer
    }

    /// Takes what the network brings next. Gives the request that follows it at once, if any.
    #[inline(always)]
    pub(super) fn receive(&mut self) -> Option<Request> {
        let (now, flight) = self.network.receive()?;
        let InFlight { call, request, answer, feedback, orphaned } = flight;
        let Some(answer) = answer else {
            self.deliver(now, call, request, orphaned);
            return None;
        };
        if self.mode.has_limiter() && !orphaned {
            let client = request.client();
            let limiter = &mut self.limiters[client];
            if self.mode != Mode::Fixed {
                let reaction =
                    limiter.report(now, &call, feedback.as_deref().unwrap_or(&BARE_SUCCESS));
                if let Some(reactions) = &mut self.reactions {
                    reactions.push((now, client, reaction));
                }
            }
            limiter.end(now, &call);
            self.timers.set(client, limiter.next_deadline());
        }
        if answer.status != Status::Accepted {
            match feedback.filter(|_| !orphaned) {
                Some(read) if self.resends => return self.resend(now, request, answer, &read),
                Some(read) if self.mode == Mode::SdkRetries => {
                    self.retry_as_sdk(now, request, answer, read.retry_after)
                }
                _ => self.retry(now, request, answer, orphaned),
            }
            return None;
        }
        self.backlog_of(request).filter(|_| !orphaned)?.next_after(request)
    }

    /// A delayed call is at the API, unless it went down with its client.
    #[inline(never)]
    fn deliver(&mut self, now: Time, call: Call, request: Request, orphaned: bool) {
        if orphaned {
            self.tally.dropped += u64::from(self.backlog.is_none());
        } else {
            self.reach_api(now, call, request);
        }
    }

    #[inline(always)]
    fn retry(&mut self, now: Time, request: Request, answer: Answer, orphaned: bool) {
        self.tally.count_throttle(answer.status);
        // A backlog's workers never give up.
        match request.retry().or(self.backlog_of(request).map(|_| request)) {
            None => self.give_up(now, request),
            Some(_) if orphaned => self.tally.dropped += u64::from(self.backlog.is_none()),
            Some(retry) => {
                self.retries.add(now.nanos_since(self.second_start), answer.retry_after, retry)
            }
        }
    }
}

#[inline(always)]
fn unpaced(now: Time, request: Request) -> Call {
    Call::unpaced(now, request.cost)
}
