use std::time::Duration;

/// What the limiter did about one answer. Chart marks, logs and metrics all come from it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reaction {
    /// The rule that fired.
    pub rule: Rule,
    /// This instance's rate before the answer.
    pub rate_before: f64,
    /// Its rate after the answer.
    pub rate_after: f64,
    /// The pause that the answer began.
    pub pause: Option<Pause>,
}

/// A rule of the controller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// The rate stays.
    Hold,
    /// A success raised the rate.
    Increase,
    /// A success raised the rate to this instance's share of `MaxUnitsPerMinute`.
    ReachedMax,
    /// A throttle cut the rate.
    Cut,
    /// A throttle came within `DecreaseCooldown` of the last cut, and did not cut again.
    InCooldown,
    /// A throttle answered a request sent before the last cut, and did not cut again.
    SentBeforeCut,
    /// The Learner took a throttle as a measurement of the quota, and moved just under it.
    Measured,
    /// The Learner went back to the rate that worked before a sharp drop.
    Restored,
}

/// A pause that a server asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pause {
    /// The server's `Retry-After`.
    pub asked: Duration,
    /// How long the limiter pauses.
    pub applied: Duration,
}
