use serde::Serialize;

use crate::Results;

/// How one lane's results vary from seed to seed, figure by figure.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    /// The median.
    #[serde(flatten)]
    pub median: Results,
    /// The 5th percentile.
    pub p5: Results,
    /// The 95th percentile.
    pub p95: Results,
}

impl Spread {
    /// Each lane's spread, from the results of one race per seed, in any order.
    pub fn per_lane(races: &[Vec<Results>]) -> Vec<Self> {
        let of_lane = |lane: usize| {
            let runs: Vec<_> = races.iter().map(|race| race[lane]).collect();
            let [p5, median, p95] = [0.05, 0.5, 0.95].map(|part| Results::quantile(&runs, part));
            Self { median, p5, p95 }
        };
        (0..races.first().map_or(0, Vec::len)).map(of_lane).collect()
    }
}
