use std::time::Duration;

/// What the limiter did about one answer. Chart marks, logs and metrics all come from it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reaction {
    /// The rule that fired.
    pub rule: Rule,
    /// This instance's rate before the answer.
    pub rate_before: f64,
    /// Its rate after the answer.
    pub rate_after: f64,
    /// The pause that the answer began.
    pub pause: Option<Pause>,
    /// The reason for a change in plain words, if there was one since the last answer.
    pub why: Option<&'static str>,
}

impl Reaction {
    /// How the rate moved, as a log tells it.
    pub fn change(&self) -> Option<Change> {
        if self.rule == Rule::Steered {
            Some(Change::Steered)
        } else if self.rule == Rule::Cut || self.rate_after < self.rate_before {
            Some(Change::Cut)
        } else {
            (self.rate_after > self.rate_before).then_some(Change::Raised)
        }
    }
}

/// A move of the rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Down, or against its floor.
    Cut,
    /// Up.
    Raised,
    /// A little either way, as quota headers move it every second.
    Steered,
}

/// What a controller made of one answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decision {
    /// The rule that fired.
    pub rule: Rule,
    /// A pause for the limiter to begin, and to share with its fleet.
    pub pause: Option<Pause>,
}

impl Decision {
    /// `rule` fired, and there is no pause.
    #[inline]
    pub const fn new(rule: Rule) -> Self {
        Self { rule, pause: None }
    }

    /// The same, with a pause.
    #[must_use]
    pub const fn with_pause(self, pause: Pause) -> Self {
        Self { pause: Some(pause), ..self }
    }
}

/// A rule of the controller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
    /// The Learner took a refusal as a measure of a rate, and moved just under it.
    Measured,
    /// The Learner took a refusal as a measure of a cap on the calls in flight.
    Capped,
    /// The Learner put a refusal down to something else than a limit, and kept its pace.
    Excused,
    /// The Learner began to test a limit by going past it.
    Probed,
    /// The Learner moved the rate as the quota headers called for.
    Steered,
    /// The quota headers showed no room, so the Learner pauses until the reset.
    Spent,
}

impl Rule {
    /// Its own words for the change that it made, if it made one.
    #[inline]
    pub(crate) fn why(self) -> Option<&'static str> {
        Some(match self {
            Self::Hold | Self::InCooldown | Self::SentBeforeCut => return None,
            Self::Increase => "calls had to wait and were accepted, so the pace rose",
            Self::ReachedMax => "the pace rose to its maximum",
            Self::Cut => "the API turned a call away, so the pace was cut",
            Self::Measured => "a throttle measured the quota, so the pace is just under it",
            Self::Capped => "calls are refused only when many are in flight, so fewer go at once",
            Self::Excused => "a refusal came alone, as a stray does, so the pace stays",
            Self::Probed => {
                "the limit may have grown since it was measured, so the pace looks for more"
            }
            Self::Steered => "the pace followed the quota headers",
            Self::Spent => "the quota headers showed no room until their reset",
        })
    }
}

/// A pause that an answer called for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pause {
    /// The server's `Retry-After` or reset. Zero where it named no wait and the Learner backs off.
    pub asked: Duration,
    /// How long the limiter pauses.
    pub applied: Duration,
}
