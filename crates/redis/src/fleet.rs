//! A client's side: one budget across many processes.

use std::time::Duration;

use quotapace::hook::Hook;
use quotapace::{Limiter, OptionError};
use quotapace_core::fleet::{BEATS_TO_EXPIRE, HEARTBEAT, Member, Sharing};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};
use tracing::Instrument;

use crate::Error;
use crate::keys::Keys;
use crate::link::{CONNECT_TIMEOUT, Link};
use crate::roster::Seat;

const SHORTEST_HEARTBEAT: Duration = Duration::from_millis(10);
const LONGEST_HEARTBEAT: Duration = Duration::from_secs(60);

/// The limiters, in any number of processes, that share one quota.
///
/// ```
/// # use quotapace::{Limiter, Options};
/// # use quotapace_redis::Fleet;
/// # async fn start(redis_url: &str) -> Result<(), Box<dyn std::error::Error>> {
/// let limiter = Limiter::new("api", Options::default())?;
/// Fleet::named("api").join(&limiter, redis_url).await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Fleet {
    name: String,
    sharing: Sharing,
    heartbeat: Duration,
}

/// A limiter's place in a fleet.
///
/// Dropping this changes nothing. The member signs off when its limiter is closed or dropped, or
/// its runtime shuts down.
#[derive(Debug)]
pub struct Membership {
    leave: mpsc::Sender<()>,
    task: JoinHandle<()>,
}

impl Fleet {
    /// The fleet of all limiters that join under this name on one Redis.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), sharing: Sharing::default(), heartbeat: HEARTBEAT }
    }

    /// How this member sizes its share. The default is [`Sharing::Demand`].
    pub fn sharing(self, sharing: Sharing) -> Self {
        Self { sharing, ..self }
    }

    /// The time between heartbeats, from 10 ms to a minute and the same for all members. The default
    /// is a second. A member that is silent for five is taken for dead.
    pub fn heartbeat(self, heartbeat: Duration) -> Self {
        Self { heartbeat, ..self }
    }

    /// Gives `limiter` a share of the fleet's learned rate, and keeps it right from a background
    /// task. `InstanceCount` is ignored from now on. Join each limiter once.
    ///
    /// The limiter has its share after two round trips. This returns once the others have made room
    /// for it, usually within two heartbeats, so that the share outlasts a failure of Redis.
    ///
    /// # Errors
    ///
    /// When a setting, the URL or the password is wrong, or Redis does not answer. The limiter is
    /// then as it was. Later failures of Redis are only logged.
    pub async fn join(&self, limiter: &Limiter, url: &str) -> Result<Membership, Error> {
        self.check_heartbeat()?;
        let seat = Seat::new(Link::new(url)?, Keys::new("fleet", &self.name)?, self.heartbeat);
        let (look, _) = seat.exchange(None, CONNECT_TIMEOUT).await?;
        let hook = limiter.hook();
        let member = hook.with_core(|core, now| Member::join(core, now, self.sharing, &look));
        let member = member.ok_or(Error::Closed)?;

        let (leave, leaving) = mpsc::channel(1);
        let (settle, settled) = oneshot::channel();
        let beats = Beats { seat, hook, member, period: self.heartbeat, is_seated: true };
        let span = tracing::warn_span!(parent: None, "fleet", name = self.name);
        let task = tokio::spawn(beats.run(settle, leaving).instrument(span));
        // An error only means that the limiter was closed meanwhile.
        let _ = settled.await;
        Ok(Membership { leave, task })
    }

    fn check_heartbeat(&self) -> Result<(), OptionError> {
        if (SHORTEST_HEARTBEAT..=LONGEST_HEARTBEAT).contains(&self.heartbeat) {
            return Ok(());
        }
        Err(OptionError {
            key: "Heartbeat".into(),
            value: format!("{:?}", self.heartbeat),
            allowed: format!("from {SHORTEST_HEARTBEAT:?} to {LONGEST_HEARTBEAT:?}"),
        })
    }
}

impl Membership {
    /// Signs off, and waits for Redis to know. The others then take the share, so the limiter,
    /// which keeps its last rate, should have no more work.
    pub async fn leave(self) {
        // Either fails only if the member has gone already.
        let _ = self.leave.send(()).await;
        let _ = self.task.await;
    }
}

/// The task that joins one limiter to its seat.
struct Beats {
    seat: Seat,
    hook: Hook,
    member: Member,
    period: Duration,
    is_seated: bool,
}

impl Beats {
    async fn run(mut self, settle: oneshot::Sender<()>, mut leaving: mpsc::Receiver<()>) {
        tokio::select! {
            _ = self.keep_beating(settle) => {}
            Some(()) = leaving.recv() => {}
        }
        // If this fails, the seat expires.
        let _ = self.seat.exchange(None, self.period).await;
        self.is_seated = false;
    }

    /// Ends, with `None`, when the limiter does.
    async fn keep_beating(&mut self, settle: oneshot::Sender<()>) -> Option<()> {
        let mut began = self.beat().await?;
        for _ in 0..BEATS_TO_EXPIRE {
            if self.member.holds_its_share() {
                break;
            }
            self.rest(began).await?;
            began = self.beat().await?;
        }
        let _ = settle.send(());
        loop {
            self.rest(began).await?;
            began = self.beat().await?;
        }
    }

    /// Gives the time at which the heartbeat began.
    async fn beat(&mut self) -> Option<Instant> {
        let Self { seat, hook, member, period, .. } = self;
        let began = Instant::now();
        let heartbeat = hook.with_core(|core, now| member.heartbeat(core, now))?;
        let answer = seat.exchange(Some(&heartbeat), *period).await;
        hook.with_core(|core, now| match answer {
            Ok((reply, _)) => member.on_reply(core, now, &reply),
            Err(_) => member.on_silence(core, now),
        })?;
        Some(began)
    }

    /// Waits for the next heartbeat. News of a pause halves the wait, and no more, so that a storm
    /// of throttles does not become one of heartbeats.
    async fn rest(&mut self, began: Instant) -> Option<()> {
        tokio::select! {
            () = sleep_until(began + self.period) => {}
            pause = self.hook.next_pause() => {
                pause?;
                sleep_until(began + self.period / 2).await;
            }
        }
        Some(())
    }
}

/// A runtime that shuts down, as at the end of `main`, drops its tasks unfinished.
impl Drop for Beats {
    fn drop(&mut self) {
        if self.is_seated {
            self.seat.leave_blocking();
        }
    }
}
