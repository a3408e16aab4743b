use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use quotapace_core::{Refusal, Time};

use crate::hook::Core;

/// A request that got no permit. It has paid nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Rejected(Box<Details>);

/// Boxed, so that the result of a granted request fits in registers.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    limiter: Arc<str>,
    reason: Reason,
    units: u32,
    retry_after: Option<Duration>,
}

/// Why a request got no permit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The queue was full.
    QueueFull {
        /// The `QueueLimit` in force.
        queue_limit: u32,
    },
    /// It waited for as long as it was allowed to.
    Timeout {
        /// The `MaxWait` in force, or the caller's own limit.
        max_wait: Duration,
    },
    /// The server asked for a pause that outlasts the time the request may wait.
    Paused,
    /// The units would come later than the caller will wait.
    NotInTime,
    /// The limiter was closed.
    Closed,
}

impl Reason {
    pub(crate) fn of(refusal: Refusal, core: &Core) -> Self {
        match refusal {
            Refusal::QueueFull => Self::QueueFull { queue_limit: core.options().queue_limit },
            Refusal::Timeout => Self::Timeout { max_wait: core.options().max_wait },
            Refusal::Paused => Self::Paused,
            Refusal::Closed => Self::Closed,
        }
    }

    /// Why a request cannot pass by `deadline`.
    pub(crate) fn for_missing(deadline: Time, core: &Core) -> Self {
        match core.paused_until(deadline) {
            _ if core.is_closed() => Self::Closed,
            Some(_) => Self::Paused,
            None => Self::NotInTime,
        }
    }
}

impl Rejected {
    pub(crate) fn new(name: &Arc<str>, reason: Reason, units: u32, core: &Core, now: Time) -> Self {
        let retry_after = match (reason, core.paused_until(now)) {
            (Reason::Closed, _) => None,
            (Reason::Paused, Some(end)) => Some(end - now),
            _ => Some(core.expected_wait(now, units)),
        };
        Self(Box::new(Details { limiter: Arc::clone(name), reason, units, retry_after }))
    }

    /// The limiter's name.
    pub fn limiter(&self) -> &str {
        &self.0.limiter
    }

    /// Why there is no permit.
    pub fn reason(&self) -> Reason {
        self.0.reason
    }

    /// When to try again, counted from the rejection: the end of the pause for
    /// [`Reason::Paused`], and otherwise the wait at the current rate. `None` once closed.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }
}

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the limiter {:?} rejected a request of cost {}: ",
            self.0.limiter, self.0.units
        )?;
        match self.0.reason {
            Reason::QueueFull { queue_limit } => write!(f, "its queue of {queue_limit} is full"),
            Reason::Timeout { max_wait } => write!(f, "it waited for {max_wait:?}"),
            Reason::Paused => f.write_str("the server asked for a pause"),
            Reason::NotInTime => f.write_str("the units would not come in time"),
            Reason::Closed => f.write_str("it is closed"),
        }?;
        self.0.retry_after.map_or(Ok(()), |wait| write!(f, "; try again in {wait:.1?}"))
    }
}
