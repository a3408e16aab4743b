//! Telling a new spell of refusals from the tail of the last, and how long to wait it out.

use std::time::Duration;

/// Without a `Retry-After`, the wait is this part of the spell so far, within these seconds.
const BACKOFF: f64 = 0.5;
const SHORTEST_BACKOFF: f64 = 1.0;
const LONGEST_BACKOFF: f64 = 60.0;

/// How a refusal relates to those before it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum News {
    /// Its request was sent before the last refusal was heard of.
    Stale,
    /// The pause is over, and the API still refuses.
    Continues,
    Begins,
}

/// The latest spell in which the API turned requests away.
#[derive(Default)]
pub(super) struct Spell {
    heard_at: Option<f64>,
    /// When it began, unless a success has ended it.
    since: Option<f64>,
}

impl Spell {
    #[inline]
    pub fn on_success(&mut self, sent_at: f64) {
        if !self.is_stale(sent_at) {
            self.since = None;
        }
    }

    /// Notes a refusal. A spell that nothing was sent to by `lapses_at` is taken to have ended.
    pub fn on_refusal(&mut self, now: f64, sent_at: f64, lapses_at: f64) -> News {
        if self.is_stale(sent_at) {
            return News::Stale;
        }
        self.heard_at = Some(now);
        if self.since.is_some() && sent_at < lapses_at {
            return News::Continues;
        }
        self.since = Some(sent_at);
        News::Begins
    }

    /// How long to wait when the server does not say.
    pub fn backoff(&self, sent_at: f64) -> Duration {
        let lasted = self.since.map_or(0.0, |since| sent_at - since);
        Duration::from_secs_f64((BACKOFF * lasted).clamp(SHORTEST_BACKOFF, LONGEST_BACKOFF))
    }

    #[inline]
    fn is_stale(&self, sent_at: f64) -> bool {
        self.heard_at.is_some_and(|heard_at| sent_at <= heard_at)
    }
}
