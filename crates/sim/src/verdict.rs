//! Who won a race, by one stated rule.

use crate::figures::{grouped, percent};
use crate::{Entrant, Mode, Results};

/// A lane with more of its calls refused than this wins only if all lanes have.
const POLITE: f64 = 0.01;
/// Throughputs this close count as equal.
const TIE: f64 = 0.005;

/// The rule, for people.
pub const RULE: &str = "The winner gets the most work accepted with under 1% of its calls refused.";

/// The lane with the most throughput among those with few throttles; of near equals, the one with
/// the fewest.
pub fn winner(results: &[Results]) -> Option<usize> {
    let refused = |lane: &Results| lane.throttled / lane.sent.max(1.0);
    let allowed = results.iter().map(refused).fold(f64::INFINITY, f64::min).max(POLITE);
    let polite = results.iter().enumerate().filter(|(_, lane)| refused(lane) <= allowed);
    let most = polite.clone().map(|(_, lane)| lane.throughput).fold(0.0, f64::max);
    let leaders = polite.filter(|(_, lane)| lane.throughput >= most * (1.0 - TIE));
    leaders.min_by(|a, b| a.1.throttled.total_cmp(&b.1.throttled)).map(|(index, _)| index)
}

/// The outcome as a headline and a sentence that sets it against the baselines.
pub fn summary(entrants: &[Entrant], results: &[Results]) -> Option<(String, String)> {
    let index = winner(results)?;
    let (entrant, won) = (&entrants[index], &results[index]);
    let baseline = |mode| entrants.iter().position(|e| e.mode == mode).map(|index| &results[index]);
    let (none, fixed) = (baseline(Mode::NoLimiter)?, baseline(Mode::Fixed)?);
    if none.throttled == 0.0 {
        let headline = "No limiter is needed here.";
        return Some((
            headline.into(),
            "Demand stays under the quota, so the API refuses nothing.".into(),
        ));
    }
    let headline = format!(
        "{} {}: {} of the quota used, {} {} refused.",
        entrant.title(),
        if entrant.yours { "win" } else { "wins" },
        percent(1.0 - won.unused, 0),
        grouped(won.throttled),
        if won.throttled == 1.0 { "call" } else { "calls" },
    );
    let baselines = format!(
        "With no limiter the API refuses {} calls. A fixed rate leaves {} of the quota unused.",
        grouped(none.throttled),
        percent(fixed.unused, 0)
    );
    Some((headline, baselines))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Race, Setup};

    fn winner_of(lanes: &[(f64, f64)]) -> Option<usize> {
        let setup = Setup::default();
        let blank = Race::new(&setup.scenario, &setup.entrants()).results()[0];
        let lane =
            |&(throughput, throttled)| Results { throughput, throttled, sent: 1000.0, ..blank };
        winner(&lanes.iter().map(lane).collect::<Vec<_>>())
    }

    #[test]
    fn the_fastest_polite_lane_wins_and_throttles_break_a_tie() {
        assert_eq!(winner_of(&[(3000.0, 11.0), (2000.0, 0.0), (2900.0, 9.0)]), Some(2));
        assert_eq!(winner_of(&[(2900.0, 9.0), (2895.0, 2.0)]), Some(1));
        assert_eq!(winner_of(&[(3000.0, 500.0), (1000.0, 20.0)]), Some(1));
    }
}
