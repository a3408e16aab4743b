//! The one list of result columns behind the page's table, the CLI's and the CSV.

use quotapace_sim::figures::{grouped, number, percent, seconds, span};
use quotapace_sim::scenario::{Change, Timeline};
use quotapace_sim::{Results, Scenario, Spread};

use crate::Standings;

/// One figure of the [`Results`].
pub struct Column {
    /// Its key in JSON and its heading in a CSV.
    pub key: &'static str,
    /// Its heading for people.
    pub title: &'static str,
    /// What it means, in a sentence.
    pub help: &'static str,
    /// A value for people.
    pub format: fn(f64) -> String,
    /// `None` for a moment that never came.
    value: fn(&Results) -> Option<f64>,
    applies: fn(&Scenario) -> bool,
}

/// When a backlog was done.
pub(crate) static DONE: Column = Column {
    key: "done_s",
    title: "Done in",
    help: "Until the API has accepted the whole backlog. “About” marks a forecast, and “never” a lane that is stuck or has lost some of it.",
    value: |r| r.done_s,
    format: span,
    applies: |s| s.backlog.is_some(),
};
/// Accepted units a minute.
pub(crate) static THROUGHPUT: Column = Column {
    key: "throughput",
    title: "Units/min",
    help: "The units that the API accepted, per minute.",
    value: |r| Some(r.throughput),
    format: number,
    applies: |_| true,
};
/// How many calls were throttled.
pub(crate) static THROTTLED: Column = Column {
    key: "throttled",
    title: "Throttled",
    help: "Calls that the API answered with 429 or 503.",
    value: |r| Some(r.throttled),
    format: grouped,
    applies: |_| true,
};
/// Which part of the calls that is.
pub(crate) static THROTTLE_RATE: Column = Column {
    key: "throttle_rate",
    title: "Of calls",
    help: "The throttled calls as a part of all that were sent, retries included.",
    value: |r| Some(r.throttle_rate),
    format: |rate| percent(rate, 2),
    applies: |_| true,
};
/// The part of the quota that was used.
pub(crate) static QUOTA_USED: Column = Column {
    key: "quota_used",
    title: "Quota used",
    help: "What was accepted, as a part of what the API allowed while it was up.",
    value: |r| Some(r.quota_used),
    format: |used| percent(used, 1),
    applies: |_| true,
};
/// The part of the demand that was served.
pub(crate) static DEMAND_SERVED: Column = Column {
    key: "demand_served",
    title: "Demand served",
    help: "What was accepted, as a part of all that the instances wanted to send.",
    value: |r| Some(r.demand_served),
    format: |served| percent(served, 1),
    applies: |s| s.backlog.is_none(),
};
/// The requests that will never be accepted.
pub(crate) static LOST: Column = Column {
    key: "lost",
    title: "Lost",
    help: "Requests that will never be accepted.",
    value: |r| Some(r.lost),
    format: grouped,
    applies: |_| true,
};
/// What was left of a log.
pub(crate) static WAITING: Column = Column {
    key: "waiting",
    title: "Still waiting",
    help: "Requests that were queued or about to retry when the log ended.",
    value: |r| Some(r.waiting),
    format: grouped,
    applies: |s| s.trace.is_some(),
};
/// How long the slowest attempts waited.
pub(crate) static P95_WAIT: Column = Column {
    key: "p95_wait_s",
    title: "p95 wait",
    help: "One call in twenty waited longer than this in the limiter.",
    value: |r| Some(r.p95_wait_s),
    format: seconds,
    applies: |_| true,
};
/// How long the slowest interactive calls took.
pub static INTERACTIVE_WAIT: Column = Column {
    key: "interactive_wait_s",
    title: "Interactive wait",
    help: "One interactive call in twenty took longer than this to be accepted, retries included. “Never” means that more than that were lost.",
    value: |r| r.interactive_wait_s,
    format: |secs| if secs > 0.0 && secs < 0.05 { "<0.1 s".into() } else { seconds(secs) },
    applies: |s| s.interactive_demand().is_some(),
};
static REJECTED: Column = Column {
    key: "rejected",
    title: "Rejected",
    help: "Lost in the limiter: its queue was full, or the wait too long.",
    value: |r| Some(r.rejected),
    format: grouped,
    applies: |s| s.backlog.is_none(),
};
static GAVE_UP: Column = Column {
    key: "gave_up",
    title: "Gave up",
    help: "Lost after being throttled on every attempt: four, three with SDK retries, or 24 with built-in retries.",
    value: |r| Some(r.gave_up),
    format: grouped,
    applies: |s| s.backlog.is_none(),
};
static DROPPED: Column = Column {
    key: "dropped",
    title: "Dropped",
    help: "Lost with an instance that was restarted or removed.",
    value: |r| Some(r.dropped),
    format: grouped,
    applies: |s| {
        let timeline = Timeline::of(s);
        let mut changes = timeline.events().iter().map(|event| event.change);
        s.backlog.is_none() && changes.any(|it| matches!(it, Change::Deploy | Change::Instances(_)))
    },
};
static PENALTIES: Column = Column {
    key: "penalties",
    title: "Penalties",
    help: "How often the API shut everyone out.",
    value: |r| Some(r.penalties),
    format: grouped,
    applies: |s| s.api.penalty > 0,
};
static RECOVERY: Column = Column {
    key: "recovery_s",
    title: "Recovery",
    help: "From the end of the story’s disturbance until 90% of the earlier pace was back.",
    value: |r| r.recovery_s,
    format: seconds,
    applies: |s| {
        let within = |span: std::ops::Range<u32>| span.start > 0 && span.end <= s.length();
        s.backlog.is_none() && Timeline::of(s).disturbance(s.length()).is_some_and(within)
    },
};
static SHARE: Column = Column { key: "share", value: |r| Some(r.share), ..QUOTA_USED };
static UNUSED: Column = Column { key: "unused", value: |r| Some(r.unused), ..QUOTA_USED };

/// What a phone shows without scrolling comes first.
#[rustfmt::skip]
static FOR_PEOPLE: [&Column; 15] = [
    &DONE, &INTERACTIVE_WAIT, &THROUGHPUT, &THROTTLED, &THROTTLE_RATE, &PENALTIES, &QUOTA_USED,
    &DEMAND_SERVED, &LOST, &REJECTED, &GAVE_UP, &DROPPED, &WAITING, &P95_WAIT, &RECOVERY,
];
/// Scripts count on this order, so a new column goes last.
#[rustfmt::skip]
static FOR_SCRIPTS: [&Column; 17] = [
    &DONE, &THROUGHPUT, &SHARE, &UNUSED, &THROTTLED, &PENALTIES, &REJECTED, &GAVE_UP, &WAITING,
    &P95_WAIT, &RECOVERY, &THROTTLE_RATE, &QUOTA_USED, &DEMAND_SERVED, &LOST, &DROPPED,
    &INTERACTIVE_WAIT,
];

/// The table's columns that mean something in `scenario`.
pub fn columns(scenario: &Scenario) -> Vec<&'static Column> {
    FOR_PEOPLE.into_iter().filter(|column| column.applies(scenario)).collect()
}

impl Column {
    /// Whether it means something in `scenario`.
    pub(crate) fn applies(&self, scenario: &Scenario) -> bool {
        (self.applies)(scenario)
    }

    /// The figure, unless it is a moment that never came.
    pub fn value(&self, results: &Results) -> Option<f64> {
        (self.value)(results)
    }

    /// The figure for people.
    pub fn text(&self, results: &Results) -> String {
        match self.value(results).map(self.format) {
            Some(text) if self.key == DONE.key && results.demand_served < 1.0 => {
                format!("about {text}")
            }
            None if self.key == DONE.key && results.lost > 0.0 => "never: work lost".into(),
            text => text.unwrap_or_else(|| "never".into()),
        }
    }

    /// From the 5th to the 95th percentile, for people.
    pub fn range_text(&self, spread: &Spread) -> String {
        format!("{} – {}", self.text(&spread.p5), self.text(&spread.p95))
    }
}

/// A row for each lane. Several seeds give medians, each followed by its
/// 5th and 95th percentile. Every cell is a key of ours or a number, so none needs quoting.
pub fn csv(standings: &Standings) -> String {
    let parts = if standings.seeds > 1 { 3 } else { 1 };
    let applies = |column: &&Column| column.applies(&standings.scenario);
    let columns: Vec<_> = FOR_SCRIPTS.into_iter().filter(applies).collect();
    let mut text = String::from("mode");
    for column in &columns {
        for suffix in &["", "_p5", "_p95"][..parts] {
            text += &format!(",{}{suffix}", column.key);
        }
    }
    for (entrant, spread) in &standings.lanes {
        text += &format!("\n{}", entrant.key());
        for column in &columns {
            for results in &[spread.median, spread.p5, spread.p95][..parts] {
                let value = (column.value)(results).map(|value| libm::round(value * 1e6) / 1e6);
                text += &value.map_or(",".into(), |value| format!(",{value}"));
            }
        }
    }
    text + "\n"
}
