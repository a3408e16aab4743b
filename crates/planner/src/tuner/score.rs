use serde::{Deserialize, Serialize};

use quotapace_sim::Results;

use crate::table::{Column, LOST, P95_WAIT, QUOTA_USED, THROTTLE_RATE, THROTTLED, THROUGHPUT};

/// How some options did, as means over the races that they ran.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// Accepted units per minute.
    pub throughput: f64,
    /// The part of the quota that there was demand for, and that went unused.
    pub unused: f64,
    /// Accepted units over the quota of the time that the API was up.
    pub quota_used: f64,
    /// Answers 429 and 503 in a race.
    pub throttled: f64,
    /// Those answers as a fraction of the attempts sent.
    pub throttle_rate: f64,
    /// Requests in a race that will never be accepted.
    pub lost: f64,
    /// The 95th percentile of the waits, in seconds.
    pub p95_wait_s: f64,
}

/// One lane of one race. An `f32` survives JSON to the bit, so a report gives the same pick
/// whether or not it has crossed to another thread as text.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Run {
    throughput: f32,
    unused: f32,
    quota_used: f32,
    sent: f32,
    throttled: f32,
    lost: f32,
    p95_wait_s: f32,
}

impl From<Results> for Run {
    fn from(results: Results) -> Self {
        Self {
            throughput: results.throughput as f32,
            unused: results.unused as f32,
            quota_used: results.quota_used as f32,
            sent: results.sent as f32,
            throttled: results.throttled as f32,
            lost: results.lost as f32,
            p95_wait_s: results.p95_wait_s as f32,
        }
    }
}

impl Score {
    /// Its figures as the race's table spells them, each with its column.
    pub fn cells(&self) -> [(&'static Column, String); 6] {
        let figures = [
            (&THROUGHPUT, self.throughput),
            (&THROTTLED, self.throttled),
            (&THROTTLE_RATE, self.throttle_rate),
            (&QUOTA_USED, self.quota_used),
            (&LOST, self.lost),
            (&P95_WAIT, self.p95_wait_s),
        ];
        figures.map(|(column, value)| (column, (column.format)(value)))
    }

    pub(super) fn mean(runs: &[Run]) -> Self {
        let sum = |figure: fn(&Run) -> f32| runs.iter().map(figure).map(f64::from).sum::<f64>();
        let mean = |figure| sum(figure) / runs.len() as f64;
        Self {
            throughput: mean(|run| run.throughput),
            unused: mean(|run| run.unused),
            quota_used: mean(|run| run.quota_used),
            throttled: mean(|run| run.throttled),
            throttle_rate: sum(|run| run.throttled) / sum(|run| run.sent).max(1.0),
            lost: mean(|run| run.lost),
            p95_wait_s: mean(|run| run.p95_wait_s),
        }
    }
}
