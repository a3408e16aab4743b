//! Makes calls through a limiter that was given what a parser read.

use std::time::Duration;

use quotapace_core::{Admission, Call, Feedback, LimiterCore, Options, Time};

/// More timers than this for one call are a busy loop.
const MOST_TIMERS: u32 = 10_000;
const LATENCY: Duration = Duration::from_millis(200);

pub struct Caller {
    pub limiter: LimiterCore<()>,
    pub now: Time,
}

impl Caller {
    pub fn new(options: Options) -> Self {
        let limiter = LimiterCore::new(options, Time::ZERO).expect("what was read is valid");
        Self { limiter, now: Time::ZERO }
    }

    /// Makes one call for each answer, and gives the longest wait.
    pub fn call(&mut self, answers: impl IntoIterator<Item = Feedback>) -> Duration {
        let costs = [1, 1, 7].into_iter().cycle();
        let waits = answers.into_iter().zip(costs).map(|(answer, cost)| {
            let asked = self.now;
            let call = self.acquire(cost);
            let wait = self.now - asked;
            if let Some(call) = call {
                self.now = self.now + LATENCY;
                self.limiter.report(self.now, &call, &answer);
                self.limiter.end(self.now, &call);
            }
            let status = self.limiter.status(self.now).to_string();
            assert!(self.limiter.rate() >= 0.0, "the rate is {}", self.limiter.rate());
            assert!(!status.contains("NaN") || status.contains('"'), "{status}");
            wait
        });
        waits.max().unwrap_or_default()
    }

    fn acquire(&mut self, cost: u32) -> Option<Call> {
        match self.limiter.acquire(self.now, cost, || ()) {
            Admission::Granted(call) => Some(call),
            Admission::Rejected(_) => None,
            Admission::Queued(ticket) => {
                for _ in 0..MOST_TIMERS {
                    self.now = self.now.max(self.limiter.next_deadline());
                    if self.now == Time::NEVER {
                        self.limiter.cancel(self.now, ticket);
                        return None;
                    } else if let Some(release) = self.limiter.poll(self.now) {
                        return release.result.ok();
                    }
                }
                panic!("the timer spins: {}", self.limiter.status(self.now));
            }
        }
    }
}

/// Successes, with a throttle of each kind among them.
pub fn usual_answers() -> impl Iterator<Item = Feedback> {
    (0..24).map(|index| match index {
        8 | 9 => Feedback::throttled(None),
        16 => Feedback::throttled(Some(Duration::from_secs(3))),
        _ => Feedback::accepted(),
    })
}
