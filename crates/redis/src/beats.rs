//! The task that carries heartbeats between one limiter and its seat.

use std::time::Duration;

use quotapace::hook::Enrolment;
use quotapace_core::fleet::Heartbeat;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until};

use crate::Error;
use crate::link::CONNECT_TIMEOUT;
use crate::roster::Seat;
use crate::route::Connection;

/// A runtime that ends may drop the connection's task this long before another.
const SHUTDOWN_LAG: Duration = Duration::from_millis(250);

pub(crate) struct Beats {
    seat: Seat,
    member: Enrolment,
    period: Duration,
    next: Instant,
    /// News goes at once, but not before this, so that a storm of throttles does not become one of
    /// heartbeats.
    next_hurried: Instant,
    is_seated: bool,
    /// The link as the latest exchange found it. A runtime that ends breaks it, though Redis is there.
    connection: Option<Connection>,
    farewell: Option<Heartbeat>,
}

impl Beats {
    /// Sends the first heartbeat. If that fails, the limiter is as it was.
    pub async fn join(seat: Seat, member: Enrolment, period: Duration) -> Result<Self, Error> {
        let now = Instant::now();
        let mut beats = Self {
            seat,
            member,
            period,
            next: now,
            next_hurried: now,
            is_seated: true,
            connection: None,
            farewell: None,
        };
        beats.beat(CONNECT_TIMEOUT).await?;
        Ok(beats)
    }

    /// Beats until the limiter ends or `leaving` says so, and signs off.
    pub async fn run(mut self, mut leaving: mpsc::Receiver<()>) {
        loop {
            tokio::select! {
                biased;
                Some(()) = leaving.recv() => break,
                rested = self.rest() => if rested.is_none() { break },
            }
            // The link has logged a failure, and the member has kept its share.
            let _ = self.beat(self.period).await;
        }
        self.connection = self.seat.connection().or(self.connection.take());
        let farewell = self.farewell.insert(self.member.farewell());
        if self.seat.exchange(farewell, self.period).await.is_err() {
            // Unless the runtime is ending and drops this task, the seat is left to expire.
            sleep(SHUTDOWN_LAG).await;
        }
        self.is_seated = false;
    }

    async fn beat(&mut self, timeout: Duration) -> Result<(), Error> {
        self.next = Instant::now() + self.period;
        let heartbeat = self.member.heartbeat().ok_or(Error::Closed)?;
        self.connection = self.seat.connection();
        let answer = self.seat.exchange(&heartbeat, timeout).await;
        self.member.follow(answer.as_ref().ok());
        answer.map(drop)
    }

    /// Waits for the next heartbeat. `None` once the limiter has ended.
    async fn rest(&mut self) -> Option<()> {
        tokio::select! {
            biased;
            news = self.member.news() => {
                news?;
                if Instant::now() < self.next_hurried {
                    sleep_until(self.next_hurried.min(self.next)).await;
                }
                self.next_hurried = Instant::now() + self.period / 2;
            }
            () = sleep_until(self.next) => {}
        }
        Some(())
    }
}

/// A runtime that shuts down, as at the end of `main`, drops its tasks unfinished.
impl Drop for Beats {
    fn drop(&mut self) {
        if self.is_seated {
            // One that was sent may have arrived, and what it gave back must not count twice.
            let news = |sent| Heartbeat { draw: None, claims: Vec::new(), ..sent };
            let farewell = self.farewell.take().map_or_else(|| self.member.farewell(), news);
            self.seat.exchange_last(&farewell, self.connection.take());
        }
    }
}
