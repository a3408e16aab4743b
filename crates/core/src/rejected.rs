use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::Reason;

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

impl Rejected {
    pub(crate) fn new(
        limiter: Arc<str>,
        reason: Reason,
        units: u32,
        retry_after: Option<Duration>,
    ) -> Self {
        Self(Box::new(Details { limiter, reason, units, retry_after }))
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
    /// [`Reason::Paused`], and otherwise the wait under the current limits. `None` where no wait
    /// would help, or nobody knows which.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }
}

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { limiter, reason, units, .. } = &*self.0;
        write!(f, "the limiter {limiter:?} rejected a request of cost {units}: {reason}")?;
        let wait = self.0.retry_after.filter(|wait| !wait.is_zero());
        wait.map_or(Ok(()), |wait| write!(f, "; try again in {wait:.1?}"))
    }
}
