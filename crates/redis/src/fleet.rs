//! A client's side: one budget across many processes.

use std::time::Duration;

use quotapace::{Limiter, OptionError};
use quotapace_core::fleet::{HEARTBEAT, Sharing};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tracing::Instrument;

use crate::Error;
use crate::beats::Beats;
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

    /// Gives `limiter` what the fleet has learned and a share of its budget, and keeps them right
    /// from a background task. `InstanceCount` is ignored from now on. Join each limiter once.
    ///
    /// Once connected, this takes one round trip.
    ///
    /// # Errors
    ///
    /// When a setting, the URL or the password is wrong, or Redis cannot be used. After an error or
    /// a cancelled call the limiter is as it was, and may try again. Later failures of Redis are
    /// only logged.
    pub async fn join(&self, limiter: &Limiter, url: &str) -> Result<Membership, Error> {
        self.check_heartbeat()?;
        let seat = Seat::new(url, "fleet", &self.name, self.heartbeat)?;
        let member = limiter.hook().enrol(self.sharing, self.heartbeat).ok_or(Error::Closed)?;
        let beats = Beats::join(seat, member).await?;
        let (leave, leaving) = mpsc::channel(1);
        let span = tracing::warn_span!(parent: None, "fleet", name = self.name);
        let task = tokio::spawn(beats.run(leaving).instrument(span));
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
    /// Passes on what it has learned, signs off, and waits for Redis to know. The others then take
    /// the share, so the limiter, which keeps its last rate, should have no more work.
    pub async fn leave(self) {
        // Either fails only if the member has gone already.
        let _ = self.leave.send(()).await;
        let _ = self.task.await;
    }
}
