use std::fmt;
use std::time::Duration;

use crate::Limit;

/// For how long the API may accept nothing and name no time.
pub(crate) const LONGEST_OUTAGE: Duration = Duration::from_secs(15 * 60);

/// Why a call is rejected.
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
    /// The server asked for a pause that outlasts the time the call may wait.
    Paused,
    /// There would be room only later than the caller will wait.
    NotInTime,
    /// It costs more than a set limit holds, or than this instance's fixed part of one.
    TooLarge {
        /// That limit, whole.
        limit: Limit,
    },
    /// The API has accepted nothing for 15 minutes, and has named no time. Later calls are still
    /// sent, to find out whether it is back.
    Outage,
    /// It is for a new key, and every key that its family may hold is still needed.
    TooManyKeys {
        /// The cap in force.
        max_keys: usize,
    },
    /// The limiter was closed.
    Closed,
}

impl Reason {
    /// Its name for a program to go by, such as `queue_full`.
    pub fn code(self) -> &'static str {
        match self {
            Self::QueueFull { .. } => "queue_full",
            Self::Timeout { .. } => "timeout",
            Self::Paused => "paused",
            Self::NotInTime => "not_in_time",
            Self::TooLarge { .. } => "too_large",
            Self::Outage => "outage",
            Self::TooManyKeys { .. } => "too_many_keys",
            Self::Closed => "closed",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::QueueFull { queue_limit } => write!(f, "its queue of {queue_limit} is full"),
            Self::Timeout { max_wait } => write!(f, "it waited for {max_wait:?}"),
            Self::Paused => f.write_str("the server asked for a pause"),
            Self::NotInTime => f.write_str("there would be no room in time"),
            Self::TooLarge { limit } => {
                write!(f, "that is more than this instance may ever send under the limit {limit}")
            }
            Self::Outage => write!(
                f,
                "the API has accepted nothing for {} minutes, and has not said when it will",
                LONGEST_OUTAGE.as_secs() / 60
            ),
            Self::TooManyKeys { max_keys } => {
                write!(f, "its key is new, and all of its {max_keys} keys are still needed")
            }
            Self::Closed => f.write_str("it is closed"),
        }
    }
}
