//! How full a limit is, for those who may look inside the API.

use std::time::Duration;

use quotapace_core::{Counting, Counts};

/// One of the API's limits, and what counts against it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fill {
    /// What it counts.
    pub counts: Counts,
    /// How it counts, and over what span. A cap in flight has neither.
    pub window: Option<(Counting, Duration)>,
    /// What it holds.
    pub capacity: f64,
    /// What is in it. Refused calls that count can take that past the capacity.
    pub used: f64,
}

impl Fill {
    /// From 0 to 1.
    pub fn fraction(&self) -> f64 {
        (self.used / self.capacity.max(1.0)).min(1.0)
    }

    /// The span that it counts over.
    pub fn span(&self) -> Option<Duration> {
        self.window.map(|(_, span)| span)
    }
}
