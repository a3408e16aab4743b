//! How a member passes on pauses and their ends.

use std::time::Duration;

use super::{HEARTBEAT, PauseNews, Reply, Stage};
use crate::{LimiterCore, PauseCause, Time};

/// One junk `Retry-After` must not stop a fleet for ever, restarts included.
const LONGEST_SHARED_PAUSE: Duration = Duration::from_secs(24 * 3600);

/// A store may round a pause up by this much.
const STORE_TICK: Duration = Duration::from_millis(1);

/// Each pause is told once and followed once. Told again, it would outlive a resume or an emptied
/// store, and followed again, it would outlast `MaxPause`.
#[derive(Debug)]
pub(super) struct Pauses {
    /// The end of the latest pause that the fleet knows of, on the limiter's clock.
    known_until: Time,
    /// What the store last said, on its own clock.
    paused_until: Time,
    resumed_at: Time,
    /// How many of the limiter's resumes the store knows of.
    resumes: u32,
    told: Told,
}

/// What the last heartbeat said.
#[derive(Clone, Copy, Debug, Default)]
struct Told {
    news: PauseNews,
    until: Time,
    resumes: u32,
}

impl Pauses {
    pub fn new<W>(limiter: &LimiterCore<W>) -> Self {
        Self {
            known_until: Time::ZERO,
            paused_until: Time::ZERO,
            resumed_at: Time::ZERO,
            resumes: limiter.resumes(),
            told: Told::default(),
        }
    }

    /// A controller's own backoff suits only its share, and a brief wait is over before the others
    /// hear of it. Only a member that leaves passes those on, to whoever takes its place.
    pub fn news<W>(
        &mut self,
        limiter: &LimiterCore<W>,
        now: Time,
        stage: Stage,
        period: Duration,
    ) -> PauseNews {
        let resumes = limiter.resumes() != self.resumes;
        if resumes {
            self.known_until = Time::ZERO;
        }
        let until = match stage {
            Stage::Leaving => limiter.paused_until(now),
            _ => limiter.asked_until(now).filter(|end| *end > now + period.min(HEARTBEAT)),
        };
        let until = until.filter(|end| *end > self.known_until).unwrap_or(now);
        let left = (until - now).min(LONGEST_SHARED_PAUSE);
        let news = PauseNews { resumes, left, resumed_at: self.resumed_at };
        self.told = Told { news, until, resumes: limiter.resumes() };
        news
    }

    /// A resume from before a member joined says nothing of the pause that it brings.
    pub fn follow<W>(
        &mut self,
        limiter: &mut LimiterCore<W>,
        now: Time,
        reply: &Reply,
        is_new: bool,
    ) {
        let Told { news, until, resumes } = self.told;
        let was_heard = news.resumes || reply.resumed_at <= self.resumed_at;
        if was_heard {
            self.known_until = self.known_until.max(until);
        } else if !is_new {
            self.known_until = Time::ZERO;
            limiter.lift_holds(now);
        }
        (self.resumes, self.resumed_at) = (resumes, reply.resumed_at);

        // A store whose clock was set back would otherwise prolong the pause by as much.
        let left = (reply.paused_until - reply.now).min(LONGEST_SHARED_PAUSE);
        let is_news =
            std::mem::replace(&mut self.paused_until, reply.paused_until) != reply.paused_until;
        let is_own = was_heard && left <= news.left + STORE_TICK;
        if is_news && !is_own && !left.is_zero() && limiter.resumes() == resumes {
            self.known_until = self.known_until.max(now + left);
            limiter.pause_until(now, now + left, PauseCause::Fleet);
        }
    }
}
