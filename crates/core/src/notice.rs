//! What a limiter's user should hear of once.

use std::fmt;
use std::time::Duration;

use crate::status::AT_RESERVE;
use crate::{Bound, LimitStatus, PauseCause};

/// Something for the log. It displays as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Notice {
    /// Calls have been waiting for long.
    LongWait {
        /// How many wait.
        queued: u32,
        /// What holds the next one, if that is known.
        cause: Option<WaitCause>,
        /// When the last of them should go, if the limits stay as they are. `None` if that is up
        /// to calls in flight or to the fleet.
        expected: Option<Duration>,
    },
    /// An option keeps the limiter from doing what the API allows or asks.
    Bound(Bound),
}

/// What holds a call back.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum WaitCause {
    /// A pause.
    Pause(PauseCause),
    /// A limit.
    Limit(LimitStatus),
    /// What is left of a quota is kept for interactive calls.
    Reserve,
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (queued, cause, expected) = match self {
            Self::Bound(bound) => return bound.fmt(f),
            Self::LongWait { queued, cause, expected } => (queued, cause, expected),
        };
        write!(f, "a long wait, with {queued} in the queue")?;
        if let Some(cause) = cause {
            write!(f, ": {cause}")?;
        }
        match expected {
            Some(wait) => write!(f, "; the last should go in about {:.0} s", wait.as_secs_f64()),
            None => f.write_str("; its end is up to the calls in flight, or to the fleet"),
        }
    }
}

impl fmt::Display for WaitCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pause(cause) => cause.fmt(f),
            Self::Limit(limit) => write!(f, "the limit is {limit}"),
            Self::Reserve => f.write_str(AT_RESERVE),
        }
    }
}
