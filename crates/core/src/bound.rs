use std::fmt;
use std::time::Duration;

use crate::options::Value;

/// An option that binds, with its value for all instances together.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Bound {
    /// Calls wait at `MaxUnitsPerMinute`.
    MaxRate(f64),
    /// The API turns calls away at `MinUnitsPerMinute`.
    MinRate(f64),
    /// `MaxPause` has cut a pause short.
    MaxPause(Duration),
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::MaxRate(rate) => {
                write!(f, "calls wait for MaxUnitsPerMinute ({rate}), and the API may allow more")
            }
            Self::MinRate(rate) => {
                write!(
                    f,
                    "the API turns calls away, but MinUnitsPerMinute ({rate}) keeps the pace up"
                )
            }
            Self::MaxPause(most) => {
                write!(
                    f,
                    "the API asked for a longer wait than MaxPause ({} s)",
                    Value::Duration(most)
                )
            }
        }
    }
}
