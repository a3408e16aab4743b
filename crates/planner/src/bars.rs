//! Each lane as bars, in the table's figures.

use quotapace_sim::figures::{compact, grouped};
use quotapace_sim::{Race, Results, Sample};

use crate::Standings;
use crate::table::{DONE, INTERACTIVE_WAIT, LOST, THROTTLE_RATE, THROTTLED, THROUGHPUT, WAITING};

/// One lane's row.
#[derive(Clone, Debug, PartialEq)]
pub struct Bars {
    /// The [measure](Standings::measure), from 0 to 1.
    pub fill: f64,
    /// The same in figures.
    pub achieved: String,
    /// How much work that is.
    pub work: String,
    /// The throttles against the worst lane's, on a logarithmic scale from 0 to 1.
    pub throttled_fill: f64,
    /// Their number.
    pub throttled: String,
    /// Their part of the calls.
    pub throttle_rate: String,
    /// The requests lost.
    pub lost: String,
    /// What is left of a log. Random demand never ends, so its queue is no work undone.
    pub waiting: Option<String>,
    /// How long interactive calls waited, where there are any. It is known only at the end.
    pub interactive_wait: Option<String>,
}

impl Standings {
    /// The bars at the end.
    pub fn bars(&self) -> Vec<Bars> {
        self.lanes.iter().map(|(_, lane)| self.bars_of(&lane.median)).collect()
    }

    /// The bars at the second `secs` of the race that these are the standings of, growing toward
    /// those at its end.
    pub fn bars_during(&self, race: &Race, secs: f64) -> Vec<Bars> {
        let of_lane = |(lane, (_, samples)): (usize, (_, &[Sample]))| {
            let at = |secs| Sample::until(samples, secs).last().copied().unwrap_or_default();
            let (now, end, results) = (at(secs), at(f64::INFINITY), self.results(lane));
            let progress = now.accepted_units as f64 / end.accepted_units.max(1) as f64;
            let bars = self.bars_of(&Results {
                quota_used: results.quota_used * progress,
                demand_served: results.demand_served * progress,
                throttled: now.throttled as f64,
                throttle_rate: now.throttled as f64 / now.sent.max(1) as f64,
                lost: now.lost as f64,
                waiting: 0.0,
                ..*results
            });
            let bars =
                Bars { interactive_wait: bars.interactive_wait.map(|_| "…".into()), ..bars };
            let is_done = results.done_s.is_some_and(|done| done <= secs);
            if is_done { bars } else { Bars { work: so_far(now.accepted_units as f64), ..bars } }
        };
        race.lanes().enumerate().map(of_lane).collect()
    }

    fn bars_of(&self, results: &Results) -> Bars {
        let worst = self.lanes.iter().map(|(_, lane)| lane.median.throttled).fold(1.0, f64::max);
        let measure = self.measure();
        Bars {
            fill: measure.value(results).unwrap_or(0.0),
            achieved: measure.text(results),
            work: match (self.scenario.backlog, results.done_s) {
                (Some(_), Some(_)) => format!("done in {}", DONE.text(results)),
                (Some(_), None) if results.lost > 0.0 => "never done: work lost".into(),
                (Some(_), None) => "never done".into(),
                (None, _) => format!("{} units/min", THROUGHPUT.text(results)),
            },
            throttled_fill: libm::log1p(results.throttled) / libm::log1p(worst),
            throttled: THROTTLED.text(results),
            throttle_rate: format!("{} of calls", THROTTLE_RATE.text(results)),
            lost: LOST.text(results),
            waiting: (self.scenario.trace.is_some() && results.waiting > 0.0)
                .then(|| format!("+ {} waiting", WAITING.text(results))),
            interactive_wait: (INTERACTIVE_WAIT.applies(&self.scenario))
                .then(|| INTERACTIVE_WAIT.text(results)),
        }
    }
}

/// Every digit, for as long as they fit beside a bar.
fn so_far(units: f64) -> String {
    format!("{} units so far", if units < 1e6 { grouped(units) } else { compact(units) })
}
