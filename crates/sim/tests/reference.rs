//! Agreement with the JavaScript simulator of `Nall.RateLimiting.Adaptive`.
//!
//! `dotnet-medians.csv` has its medians of 11 seeds on the default world, at a time step of 0.01 s.

use quotapace_sim::scenario::Param;
use quotapace_sim::{Entrant, Race, Results, Scenario};

#[test]
fn medians_agree_with_the_dotnet_simulator() {
    let rows: Vec<Vec<_>> =
        include_str!("dotnet-medians.csv").lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(rows.len(), 1 + 24);
    for row in &rows[1..] {
        let mut scenario = Scenario::default();
        for (name, text) in rows[0].iter().zip(row).take(4) {
            Param::named(name).unwrap().set(&mut scenario, text).unwrap();
        }
        let entrant = Entrant::new(row[4].parse().unwrap(), scenario.base_options());
        let runs: Vec<_> =
            (0..21).map(|step| Race::run(&scenario.reseeded(step), &[entrant])[0]).collect();
        let ours = Results::median(&runs);
        let agrees = |column: usize, ours: f64, relative: f64, absolute: f64| {
            let theirs: f64 = row[column].parse().unwrap();
            let close = (ours - theirs).abs() <= (theirs * relative).max(absolute);
            assert!(close, "{row:?}: our {} is {ours}", rows[0][column]);
        };
        agrees(5, ours.throughput, 0.04, 0.0);
        if row[4] == "none" {
            agrees(6, ours.throttled, 0.10, 0.0);
        } else {
            agrees(6, ours.throttled, 0.35, 12.0);
        }
        agrees(7, ours.rejected, 0.08, 300.0);
        agrees(8, ours.gave_up, 0.08, 300.0);
    }
}
