//! The results that a table shows, and who wins by them.

use quotapace_sim::{Entrant, Mode, Race, Results, Scenario, Spread};

/// A lane with more of its calls throttled than this wins only if every lane has.
pub(crate) const POLITE: f64 = 0.01;
/// A lane this close to the leader wins if it has under half of the leader's throttles.
pub(crate) const NEAR: f64 = 0.005;

/// How each lane of a race did. Every claim about the race is worked out from this.
#[derive(Clone, Debug, PartialEq)]
pub struct Standings {
    /// The world.
    pub scenario: Scenario,
    /// Each lane, with its results over the seeds. Claims go by the medians.
    pub lanes: Vec<(Entrant, Spread)>,
    /// How many seeds were raced.
    pub seeds: usize,
}

/// A lane that won, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Win {
    /// Its place in [`Standings::lanes`].
    pub lane: usize,
    /// What decided.
    pub ground: Ground,
}

/// What decided a race.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ground {
    /// Sending at once drew no throttle.
    NothingThrottled,
    /// It was the fastest of the polite lanes.
    Fastest,
    /// It was nearly as fast as that lane, with far fewer throttles.
    GentlerThan(usize),
    /// No lane was polite, and it came nearest.
    LeastThrottled,
}

impl Standings {
    /// The standings after one race per seed.
    pub fn new(scenario: &Scenario, entrants: &[Entrant], races: &[Vec<Results>]) -> Self {
        let lanes = entrants.iter().copied().zip(Spread::per_lane(races)).collect();
        Self { scenario: scenario.clone(), lanes, seeds: races.len() }
    }

    /// Runs the race on the scenario's seed.
    pub fn run(scenario: &Scenario, entrants: &[Entrant]) -> Self {
        Self::new(scenario, entrants, &[Race::run(scenario, entrants)])
    }

    /// A lane's entrant.
    pub fn entrant(&self, lane: usize) -> &Entrant {
        &self.lanes[lane].0
    }

    /// A lane's results.
    pub fn results(&self, lane: usize) -> &Results {
        &self.lanes[lane].1.median
    }

    /// The winner, unless no lane got its work through.
    pub fn winner(&self) -> Option<Win> {
        self.best_of(|_| true)
    }

    /// The lane that would win among the `eligible` ones. Of equals, the later one does.
    pub(crate) fn best_of(&self, eligible: impl Fn(&Entrant) -> bool) -> Option<Win> {
        let runs = |&lane: &usize| eligible(self.entrant(lane)) && self.speed(lane) > 0.0;
        let lanes = || (0..self.lanes.len()).filter(runs);
        let throttled = |lane| self.results(lane).throttled;
        let needs_none =
            |&lane: &usize| self.entrant(lane).mode == Mode::NoLimiter && throttled(lane) == 0.0;
        if let Some(lane) = lanes().find(needs_none) {
            return Some(Win { lane, ground: Ground::NothingThrottled });
        }
        let faster = |&a: &usize, &b: &usize| self.speed(a).total_cmp(&self.speed(b));
        let gentler = |&a: &usize, &b: &usize| throttled(b).total_cmp(&throttled(a));
        let polite = || lanes().filter(|&lane| is_polite(self.results(lane)));
        let Some(leader) = polite().max_by(|a, b| faster(a, b).then(gentler(a, b))) else {
            let rate = |&lane: &usize| self.results(lane).throttle_rate;
            let lane = lanes().max_by(|a, b| rate(b).total_cmp(&rate(a)).then(faster(a, b)))?;
            return Some(Win { lane, ground: Ground::LeastThrottled });
        };
        let rivals = polite().filter(|&lane| {
            self.speed(lane) >= self.speed(leader) * (1.0 - NEAR)
                && 2.0 * throttled(lane) < throttled(leader)
        });
        Some(match rivals.max_by(|a, b| gentler(a, b).then(faster(a, b))) {
            Some(lane) => Win { lane, ground: Ground::GentlerThan(leader) },
            None => Win { lane: leader, ground: Ground::Fastest },
        })
    }

    fn speed(&self, lane: usize) -> f64 {
        let results = self.results(lane);
        match self.scenario.backlog {
            Some(_) => results.done_s.map_or(0.0, |secs| 1.0 / libm::ceil(secs).max(1.0)),
            None => results.throughput,
        }
    }
}

/// Judged on the hundredths of a percent that the table shows.
pub(crate) fn is_polite(results: &Results) -> bool {
    libm::round(results.throttle_rate * 1e4) <= POLITE * 1e4
}

#[cfg(test)]
mod tests {
    use quotapace_core::Options;

    use super::*;

    /// Each lane's throughput, and its throttles in 1,000 calls.
    fn winner_of(lanes: &[(f64, f64)]) -> Option<(usize, Ground)> {
        let scenario = Scenario::default();
        let entrants = vec![Entrant::yours(Options::dotnet()); lanes.len()];
        let blank = Race::new(&scenario, &entrants).results()[0];
        let lane = |&(throughput, throttled): &(f64, f64)| Results {
            throughput,
            throttled,
            throttle_rate: throttled / 1000.0,
            ..blank
        };
        let standings = Standings::new(&scenario, &entrants, &[lanes.iter().map(lane).collect()]);
        standings.winner().map(|win| (win.lane, win.ground))
    }

    #[test]
    fn the_fastest_polite_lane_wins_unless_a_near_one_is_far_gentler() {
        use Ground::*;
        assert_eq!(winner_of(&[(3000.0, 11.0), (2000.0, 0.0), (2900.0, 10.0)]), Some((2, Fastest)));
        assert_eq!(winner_of(&[(2900.0, 9.0), (2895.0, 4.0)]), Some((1, GentlerThan(0))));
        assert_eq!(winner_of(&[(2900.0, 9.0), (2895.0, 5.0)]), Some((0, Fastest)));
        assert_eq!(winner_of(&[(2900.0, 0.0), (2895.0, 0.0)]), Some((0, Fastest)));
        assert_eq!(winner_of(&[(3000.0, 500.0), (1000.0, 20.0)]), Some((1, LeastThrottled)));
        assert_eq!(winner_of(&[(0.0, 0.0), (0.0, 20.0)]), None);
    }
}
