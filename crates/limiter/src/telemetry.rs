//! Metrics and events.
//!
//! Each figure goes to the recorder of the moment, so one that is installed after a limiter was
//! made still gets them.

use std::sync::Arc;
use std::time::Duration;

use metrics::{Key, Label, Level, Metadata, with_recorder};
use quotapace_core::{
    Change, Feedback, LimiterCore, Notice, Outcome, Reaction, Reason, Rejected, Rule, Time,
};

use crate::Cost;

static METADATA: Metadata = Metadata::new("quotapace", Level::INFO, None);
const UNITS: &str = "ratelimit.adaptive.units";
const GAUGES: [&str; 3] =
    ["ratelimit.adaptive.rate", "ratelimit.adaptive.queue", "ratelimit.adaptive.instances"];
const GAUGE_REFRESH: Duration = Duration::from_secs(1);

/// The values of [`GAUGES`].
type Levels = [f64; 3];

pub(crate) struct Telemetry {
    names: Arc<Names>,
    /// For events only: as a tag, it would make a series for every key ever seen.
    key: Option<Arc<str>>,
}

/// What the limiters of one family share.
struct Names {
    limiter: Label,
    units: Key,
    wait: Key,
    gauges: Vec<Key>,
}

impl Telemetry {
    pub fn new(name: &Arc<str>) -> Self {
        Self::with_gauges(name, &GAUGES)
    }

    /// The limiters of one family would overwrite each other's gauges, so they have none.
    pub fn of_key(family: &Arc<str>, key: Option<Arc<str>>) -> Self {
        Self { key, ..Self::with_gauges(family, &[]) }
    }

    /// The same, for another key of its family.
    pub fn with_key(&self, key: Option<Arc<str>>) -> Self {
        Self { names: Arc::clone(&self.names), key }
    }

    fn with_gauges(name: &Arc<str>, gauges: &[&'static str]) -> Self {
        let limiter = Label::new("ratelimit.limiter", Arc::clone(name));
        let tagged = |metric| Key::from_parts(metric, vec![limiter.clone()]);
        let names = Names {
            units: Key::from_parts(UNITS, vec![limiter.clone(), category(None)]),
            wait: tagged("ratelimit.adaptive.wait"),
            gauges: gauges.iter().copied().map(tagged).collect(),
            limiter,
        };
        Self { names: Arc::new(names), key: None }
    }

    #[inline(always)]
    pub fn granted(&self, cost: Cost, waited: Option<Duration>) {
        match cost.category {
            _ if cost.units == 0 => {}
            None => count(&self.names.units, cost.units),
            named => count(&self.tagged(UNITS, [category(named)]), cost.units),
        }
        if let Some(waited) = waited {
            with_recorder(|to| to.register_histogram(&self.names.wait, &METADATA)).record(waited);
        }
    }

    pub fn rejected(&self, rejected: &Rejected) {
        if rejected.reason() != Reason::Closed {
            let tags = [Label::new("ratelimit.reason", rejected.reason().code())];
            count(&self.tagged("ratelimit.adaptive.rejected", tags), 1);
        }
    }

    #[inline]
    pub fn reported(
        &self,
        kind: Option<&'static str>,
        feedback: &Feedback,
        status: Option<u16>,
        done: &Reaction,
    ) {
        if feedback.outcome.is_throttle() {
            self.throttled(kind, feedback, status);
        }
        if done.rule != Rule::Hold || done.pause.is_some() {
            self.reacted(done);
        }
    }

    pub fn notice(&self, notice: &Notice) {
        tracing::warn!(limiter = self.names.limiter.value(), key = self.key.as_deref(), "{notice}");
    }

    pub fn set_gauges(&self, levels: Levels) {
        for (gauge, level) in self.names.gauges.iter().zip(levels) {
            with_recorder(|to| to.register_gauge(gauge, &METADATA)).set(level);
        }
    }

    fn throttled(&self, kind: Option<&'static str>, feedback: &Feedback, status: Option<u16>) {
        let usual_status = if feedback.outcome == Outcome::Overloaded { 503 } else { 429 };
        let retry_after = match feedback.retry_after {
            None => "none",
            Some(wait) if wait <= Duration::from_secs(5) => "le_5s",
            Some(wait) if wait <= Duration::from_secs(30) => "le_30s",
            Some(_) => "gt_30s",
        };
        let tags = [
            Label::new("http.response.status_code", status.unwrap_or(usual_status).to_string()),
            Label::new("ratelimit.retry_after", retry_after),
            category(kind),
        ];
        count(&self.tagged("ratelimit.adaptive.throttled", tags), 1);
    }

    fn reacted(&self, reaction: &Reaction) {
        let (limiter, key) = (self.names.limiter.value(), self.key.as_deref());
        let Reaction { rule, rate_before, rate_after, pause, why, .. } = *reaction;
        match reaction.change() {
            Some(Change::Steered) => {
                tracing::trace!(limiter, key, rate_before, rate_after, "rate steered");
            }
            Some(Change::Cut) => {
                count(&self.tagged("ratelimit.adaptive.cuts", []), 1);
                tracing::info!(limiter, key, ?rule, rate_before, rate_after, why, "rate cut");
            }
            Some(Change::Raised) => {
                tracing::debug!(limiter, key, ?rule, rate_before, rate_after, why, "rate raised");
            }
            None => {}
        }
        if let Some(pause) = pause {
            count(&self.tagged("ratelimit.adaptive.pauses", []), 1);
            tracing::info!(limiter, key, asked = ?pause.asked, applied = ?pause.applied, "paused");
        }
    }

    fn tagged<const N: usize>(&self, metric: &'static str, tags: [Label; N]) -> Key {
        let tags: Vec<_> = [self.names.limiter.clone()].into_iter().chain(tags).collect();
        Key::from_parts(metric, tags)
    }
}

#[inline]
fn count(key: &Key, amount: u32) {
    with_recorder(|to| to.register_counter(key, &METADATA)).increment(amount.into());
}

fn category(name: Option<&'static str>) -> Label {
    Label::new("ratelimit.category", name.unwrap_or("default"))
}

/// What the gauges last showed.
#[derive(Default)]
pub(crate) struct Gauges {
    shown: (f64, u32, u32),
    refresh_at: Time,
}

impl Gauges {
    /// The levels, if they have changed or are due to be repeated. A gauge cannot be taken away,
    /// so those of a disabled or closed limiter show zero.
    #[inline(always)]
    pub fn news<W>(&mut self, core: &LimiterCore<W>, now: Time) -> Option<Levels> {
        let levels @ (rate, queue, instances) = if core.options().enabled && !core.is_closed() {
            (core.rate(), core.queue_len(), core.instance_count())
        } else {
            Default::default()
        };
        (levels != self.shown || now >= self.refresh_at).then(|| {
            *self = Self { shown: levels, refresh_at: now + GAUGE_REFRESH };
            [rate, queue.into(), instances.into()]
        })
    }
}
