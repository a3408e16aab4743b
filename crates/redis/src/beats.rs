//! The task that carries heartbeats between one limiter and its seat.

use std::time::Duration;

use quotapace::hook::Enrolment;
use quotapace_core::fleet::Heartbeat;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use crate::Error;
use crate::link::CONNECT_TIMEOUT;
use crate::roster::Seat;

pub(crate) struct Beats {
    seat: Seat,
    member: Enrolment,
    next: Instant,
    /// News goes at once, but not before this, so that a storm of throttles does not become one of
    /// heartbeats.
    next_hurried: Instant,
    is_seated: bool,
    /// The member gives it only once, and it may have to be sent twice.
    farewell: Option<Heartbeat>,
}

impl Beats {
    /// Sends the first heartbeat. If that fails, the limiter is as it was.
    pub async fn join(seat: Seat, member: Enrolment) -> Result<Self, Error> {
        let now = Instant::now();
        let mut beats =
            Self { seat, member, next: now, next_hurried: now, is_seated: true, farewell: None };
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
            let _ = self.beat(self.seat.period).await;
        }
        self.seat.sign_off(self.farewell.insert(self.member.farewell())).await;
        self.is_seated = false;
    }

    async fn beat(&mut self, timeout: Duration) -> Result<(), Error> {
        self.next = Instant::now() + self.seat.period;
        let heartbeat = self.member.heartbeat().ok_or(Error::Closed)?;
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
                self.next_hurried = Instant::now() + self.seat.period / 2;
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
            let farewell = self.farewell.get_or_insert_with(|| self.member.farewell());
            self.seat.sign_off_blocking(farewell);
        }
    }
}
