//! What a limiter is doing, and why.

use std::fmt;
use std::time::Duration;

use crate::limit::write_limit;
use crate::{Bound, Counts, Time};

pub(crate) const AT_RESERVE: &str = "what is left is the reserve for interactive calls";

/// A limiter at one moment. It displays as a few lines for a person.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Status {
    /// The moment, on the limiter's clock.
    pub now: Time,
    /// The set limits, and then the controller's. A limiter that is turned off has none.
    pub limits: Vec<LimitStatus>,
    /// The calls that wait.
    pub queued: u32,
    /// The calls that have been granted and have not ended.
    pub in_flight: u32,
    /// The pause, while there is one.
    pub pause: Option<PauseStatus>,
    /// Whether the next call waits because what is left is the reserve.
    pub is_at_reserve: bool,
    /// The option that keeps it from doing what the API allows or asks, if one does.
    pub bound: Option<Bound>,
    /// The reason for the controller's last change.
    pub last_change: Option<&'static str>,
    /// Whether it rejects every call.
    pub is_closed: bool,
}

/// One limit at one moment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LimitStatus {
    /// What the API or the controller calls it, where its figures alone would not tell it apart.
    pub name: Option<String>,
    /// Where it comes from.
    pub source: Source,
    /// The most that it allows.
    pub amount: f64,
    /// What it counts.
    pub counts: Counts,
    /// The span that it counts over, if it has one and that is known.
    pub window: Option<Duration>,
    /// This instance's part of `amount`, if others share it.
    pub part: Option<f64>,
    /// What this instance has in the window or in flight, if that is counted.
    pub used: Option<f64>,
    /// When it has room for the next call, pauses aside. [`Time::NEVER`] if that is up to a call's
    /// end, an answer or the fleet.
    pub room_at: Time,
    /// Whether the controller is going past what it measured, to see if the limit has grown.
    pub is_on_test: bool,
}

/// Where a limit comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The options.
    Set,
    /// The API's headers.
    Stated,
    /// The controller, from how calls have fared.
    Learned,
}

/// A pause that is under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PauseStatus {
    /// How long it has yet to run.
    pub left: Duration,
    /// What began it, or last made it longer.
    pub cause: PauseCause,
}

/// Why a limiter pauses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PauseCause {
    /// The API named a wait, as in `Retry-After`.
    Asked,
    /// The API stated a quota with no room until its reset.
    Spent,
    /// The API turned a call away and named no wait, so the controller backs off.
    Backoff,
    /// Another member of the fleet was paused.
    Fleet,
}

impl Status {
    /// The limit that holds the next call back for longest, if any holds it.
    pub fn binding(&self) -> Option<&LimitStatus> {
        let holding = self.limits.iter().filter(|limit| limit.room_at > self.now);
        holding.rev().max_by_key(|limit| limit.room_at)
    }
}

impl LimitStatus {
    /// A limit that has room. Set the other fields afterwards.
    pub fn new(source: Source, amount: f64, counts: Counts, window: Option<Duration>) -> Self {
        let (part, used, room_at, is_on_test) = (None, None, Time::ZERO, false);
        Self { name: None, source, amount, counts, window, part, used, room_at, is_on_test }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} waiting, {} in flight", self.queued, self.in_flight)?;
        if self.is_closed {
            f.write_str(", closed")?;
        }
        if let Some(PauseStatus { left, cause }) = self.pause {
            write!(f, "\npaused for {left:.1?}: {cause}")?;
        }
        for limit in &self.limits {
            write!(f, "\n{limit}")?;
            match self.binding().filter(|binding| std::ptr::eq(*binding, limit)) {
                Some(_) if limit.room_at == Time::NEVER => f.write_str("; binds")?,
                Some(_) => write!(f, "; binds for {:.1?}", limit.room_at - self.now)?,
                None => {}
            }
        }
        if self.is_at_reserve {
            write!(f, "\n{AT_RESERVE}")?;
        }
        if let Some(bound) = self.bound {
            write!(f, "\n{bound}")?;
        }
        self.last_change.map_or(Ok(()), |why| write!(f, "\nlast change: {why}"))
    }
}

impl fmt::Display for LimitStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = &self.name {
            write!(f, "{name}: ")?;
        }
        write_limit(f, rounded(self.amount), self.counts, self.window)?;
        write!(f, " ({})", self.source)?;
        if let Some(part) = self.part {
            write!(f, ", {} for this instance", rounded(part))?;
        }
        self.used.map_or(Ok(()), |used| write!(f, ", {} used", rounded(used)))
    }
}

fn rounded(amount: f64) -> f64 {
    if amount < 10.0 { libm::round(amount * 100.0) / 100.0 } else { libm::round(amount) }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Set => "set",
            Self::Stated => "stated",
            Self::Learned => "learned",
        })
    }
}

impl fmt::Display for PauseCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Asked => "the API asked for a wait",
            Self::Spent => "a quota that the API states is spent",
            Self::Backoff => "the API turned a call away and named no wait",
            Self::Fleet => "another member of the fleet was paused",
        })
    }
}
