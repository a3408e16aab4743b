//! Whether a call is sent again, and how soon.

use std::time::Duration;

use quotapace_core::{Feedback, LimiterCore, Outcome, Time};

/// A fault is no sign that waiting helps, so it gets few further attempts.
const MOST_FAULTS: u8 = 3;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
/// A longer wait is left to the limiter, which may retest it or have been told not to keep it.
const LONGEST_OWN_WAIT: Duration = Duration::from_secs(900);
/// No quota is longer, so a wait beyond this is junk.
const LONGEST_REAL_WAIT: Duration = Duration::from_secs(86_400);
/// The answer was read a moment before the pause is looked at.
const PAUSE_SLACK: Duration = Duration::from_millis(50);

/// How an attempt ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Ending<'a> {
    /// An answer came with this status, and was read so.
    Answered(u16, &'a Feedback),
    /// The connection broke, and the call may have arrived.
    Broken,
    /// No connection was made, so the call cannot have arrived.
    Unsent,
}

/// What to do after an attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// Give the caller what came.
    Finish,
    /// The same, but it is a failure on which every attempt has been spent.
    GiveUp,
    /// Wait this long, then take a new permit ahead of newer calls, and send the call again.
    Resend(Duration),
}

impl Next {
    /// The header that keeps the SDKs of OpenAI, Anthropic and others from sending a call again.
    pub const LAST_WORD: (&str, &str) = ("x-should-retry", "false");

    /// Whether the caller gets an answer with this outcome with [`LAST_WORD`](Self::LAST_WORD), since
    /// its own retries would start all those attempts over, or could not help.
    pub fn is_last_word(self, outcome: Outcome) -> bool {
        self == Self::GiveUp || outcome == Outcome::Exhausted
    }
}

/// What the limiter is doing when an attempt has been reported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Patience {
    /// What is left of its pause.
    pub paused_for: Option<Duration>,
    /// The longest that it lets a call wait.
    pub max_wait: Option<Duration>,
    /// The longest that it pauses.
    pub max_pause: Option<Duration>,
}

impl Patience {
    /// That of `limiter` at this moment.
    pub fn of<W>(limiter: &LimiterCore<W>, now: Time) -> Self {
        let paused_for = limiter.paused_until(now).map(|end| end - now);
        let options = limiter.applied_options();
        Self { paused_for, max_wait: options.max_wait(), max_pause: options.max_pause() }
    }

    /// How much of `wait` a call spends by itself before it queues. `None` if it is too long.
    fn own_part(self, wait: Duration) -> Option<Duration> {
        let is_unbounded = self.max_wait.or(self.max_pause).is_none();
        match self.paused_for {
            // In the queue, the call is first when the pause ends, also if someone ends it early.
            Some(pause) if wait <= pause.saturating_add(PAUSE_SLACK) => Some(Duration::ZERO),
            _ if wait <= self.max_wait.unwrap_or(Duration::MAX).min(LONGEST_OWN_WAIT) => Some(wait),
            Some(_) if is_unbounded => Some(Duration::ZERO),
            _ => (is_unbounded && wait <= LONGEST_REAL_WAIT).then_some(wait),
        }
    }
}

/// The attempts of one call, and the rule for another.
///
/// ```
/// use std::time::Duration;
///
/// use quotapace_core::Feedback;
/// use quotapace_http::{Attempts, Ending, Next, Patience};
///
/// let mut post = Attempts::new(Attempts::USUAL, false);
/// let throttle = Feedback::throttled(Some(Duration::from_secs(3)));
/// let next = post.next(Ending::Answered(429, &throttle), Patience::default);
/// assert_eq!(next, Next::Resend(Duration::from_secs(3)));
/// assert_eq!(post.next(Ending::Broken, Patience::default), Next::Finish);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attempts {
    most: u32,
    made: u32,
    faults: u8,
    is_idempotent: bool,
}

impl Attempts {
    /// The bound by default. The waits between so many add up to a quarter of an hour or more.
    pub const USUAL: u32 = 24;
    /// The bytes of streamed bodies that a program keeps for further attempts, all together.
    pub const UPLOAD_MEMORY: usize = 128 << 20;

    /// For a call that may be sent `most` times. That is once if its body cannot be replayed.
    pub const fn new(most: u32, is_idempotent: bool) -> Self {
        Self { most, made: 0, faults: 0, is_idempotent }
    }

    /// The same after `made` refusals, for a driver that keeps only that count.
    #[must_use]
    pub const fn after(self, made: u32) -> Self {
        Self { made, ..self }
    }

    /// Whether another attempt could follow the coming one, so that the request must be kept.
    pub fn has_spare(&self) -> bool {
        self.made.saturating_add(1) < self.most
    }

    /// Counts an attempt that has ended, and decides what follows.
    pub fn next(&mut self, ending: Ending, limiter: impl FnOnce() -> Patience) -> Next {
        let had_spare = self.has_spare();
        self.made = self.made.saturating_add(1);
        let Some(setback) = self.setback(ending) else { return Next::Finish };
        self.faults = self.faults.saturating_add((setback == Setback::Fault).into());
        if !had_spare || self.faults >= MOST_FAULTS {
            return if self.most > 1 { Next::GiveUp } else { Next::Finish };
        }
        let asked = match ending {
            Ending::Answered(_, feedback) => feedback.retry_after.unwrap_or_default(),
            _ => Duration::ZERO,
        };
        limiter().own_part(asked.max(self.backoff(setback))).map_or(Next::Finish, Next::Resend)
    }

    /// `None` if the call passed, cannot pass, or must not be repeated.
    fn setback(&self, ending: Ending) -> Option<Setback> {
        let if_idempotent = |setback| self.is_idempotent.then_some(setback);
        let (status, feedback) = match ending {
            Ending::Answered(status, feedback) => (status, feedback),
            Ending::Broken => return if_idempotent(Setback::Fault),
            Ending::Unsent => return Some(Setback::Fault),
        };
        match (feedback.outcome, feedback.took_effect) {
            (Outcome::Accepted | Outcome::Exhausted, _) | (_, Some(true)) => None,
            (Outcome::Throttled | Outcome::Overloaded, _) | (_, Some(false)) => {
                Some(Setback::Refusal)
            }
            (Outcome::Unavailable, None) => if_idempotent(Setback::Refusal),
            _ if matches!(status, 500 | 502 | 504) => if_idempotent(Setback::Fault),
            _ => None,
        }
    }

    /// After a first refusal the limiter's own reaction is enough. The wait then doubles, so that
    /// one call does not spend its attempts as the limiter's probe of a closed window.
    fn backoff(&self, setback: Setback) -> Duration {
        let doublings = match setback {
            Setback::Refusal => self.made.checked_sub(2),
            Setback::Fault => Some(u32::from(self.faults) - 1),
        };
        let doubled = |times| FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(times));
        doublings.map_or(Duration::ZERO, doubled).min(LONGEST_BACKOFF)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Setback {
    /// The server turned the call away for now.
    Refusal,
    /// Something failed.
    Fault,
}
