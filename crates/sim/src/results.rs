use serde::{Deserialize, Serialize, Serializer};

/// How one lane did. Counts are `f64` because a median may fall between two.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Results {
    /// Accepted units per minute.
    pub throughput: f64,
    /// Throughput over the mean quota.
    pub share: f64,
    /// The part of the quota that there was demand for, and that went unused.
    pub unused: f64,
    /// Accepted units over the quota of the time that the API was up. A full window or bucket at
    /// the start can let more through, so it stops at 1.
    pub quota_used: f64,
    /// Accepted units over all that were asked for.
    pub demand_served: f64,
    /// Attempts that reached the API.
    #[serde(serialize_with = "count")]
    pub sent: f64,
    /// Answers 429 and 503.
    #[serde(serialize_with = "count")]
    pub throttled: f64,
    /// Those as a part of the attempts.
    pub throttle_rate: f64,
    /// Requests that will never be accepted: the next three together.
    #[serde(serialize_with = "count")]
    pub lost: f64,
    /// Requests that the limiter refused.
    #[serde(serialize_with = "count")]
    pub rejected: f64,
    /// Requests that were throttled on every attempt.
    #[serde(serialize_with = "count")]
    pub gave_up: f64,
    /// Requests that were waiting in an instance when it was restarted or removed.
    #[serde(serialize_with = "count")]
    pub dropped: f64,
    /// Requests that were still queued or about to retry at the end.
    #[serde(serialize_with = "count")]
    pub waiting: f64,
    /// Breaches that brought a penalty.
    #[serde(serialize_with = "count")]
    pub penalties: f64,
    /// The 95th percentile of the waits of granted attempts.
    pub p95_wait_s: f64,
    /// From the end of the disturbance until throughput was back; `None` if it never was, or
    /// nothing disturbed it.
    pub recovery_s: Option<f64>,
    /// When the API had accepted the whole backlog, and then the other figures cover the time until
    /// that moment. While `demand_served` is under 1 it is a forecast from the pace so far. `None`
    /// for a lane that is stuck or has lost some of it, or without a backlog.
    pub done_s: Option<f64>,
    /// The 95th percentile of the interactive calls' times until they were accepted, retries
    /// included. `None` if more than one in twenty were lost, or there are no such calls.
    pub interactive_wait_s: Option<f64>,
}

impl Results {
    /// Each figure's median over `runs`, of which there must be at least one.
    pub fn median(runs: &[Self]) -> Self {
        Self::quantile(runs, 0.5)
    }

    /// Each figure's quantile over `runs`. A moment that never came counts as endless.
    pub(crate) fn quantile(runs: &[Self], fraction: f64) -> Self {
        let of = |figure: fn(&Self) -> f64| quantile(runs.iter().map(figure), fraction);
        let moment = |figure| Some(of(figure)).filter(|secs: &f64| secs.is_finite());
        Self {
            throughput: of(|run| run.throughput),
            share: of(|run| run.share),
            unused: of(|run| run.unused),
            quota_used: of(|run| run.quota_used),
            demand_served: of(|run| run.demand_served),
            sent: of(|run| run.sent),
            throttled: of(|run| run.throttled),
            throttle_rate: of(|run| run.throttle_rate),
            lost: of(|run| run.lost),
            rejected: of(|run| run.rejected),
            gave_up: of(|run| run.gave_up),
            dropped: of(|run| run.dropped),
            waiting: of(|run| run.waiting),
            penalties: of(|run| run.penalties),
            p95_wait_s: of(|run| run.p95_wait_s),
            recovery_s: moment(|run| run.recovery_s.unwrap_or(f64::INFINITY)),
            done_s: moment(|run| run.done_s.unwrap_or(f64::INFINITY)),
            interactive_wait_s: moment(|run| run.interactive_wait_s.unwrap_or(f64::INFINITY)),
        }
    }
}

/// No figure is negative, and such numbers sort as their bits do.
pub(crate) fn quantile(values: impl Iterator<Item = f64>, fraction: f64) -> f64 {
    let mut bits: Vec<u64> = values.map(|value| value.abs().to_bits()).collect();
    bits.sort_unstable();
    let rank = fraction * (bits.len() - 1) as f64;
    let [below, above] = [rank, libm::ceil(rank)].map(|rank| f64::from_bits(bits[rank as usize]));
    if below == above { below } else { below + (above - below) * (rank - libm::floor(rank)) }
}

fn count<S: Serializer>(count: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if *count == f64::from(*count as u32) {
        serializer.serialize_u32(*count as u32)
    } else {
        serializer.serialize_f64(*count)
    }
}
