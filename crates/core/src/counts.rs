//! What a limit counts, and how.

use std::fmt;

/// What a limit counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Counts {
    /// Calls, whatever they cost.
    Requests,
    /// What calls cost, such as tokens or points.
    Units,
    /// The calls that have been sent and have not ended.
    InFlight,
}

impl Counts {
    /// What a call of `cost` units counts for.
    #[inline]
    pub fn price(self, cost: u32) -> u64 {
        if self == Self::Units { cost.into() } else { 1 }
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Requests => "requests",
            Self::Units => "units",
            Self::InFlight => "in flight",
        })
    }
}

/// A way in which an API counts a quota.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counting {
    /// The units of the last window.
    Sliding,
    /// The units since the window began.
    Fixed,
    /// A token bucket.
    Bucket,
}
