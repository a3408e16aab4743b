use quotapace_sim::figures::{grouped, percent, seconds};
use quotapace_sim::{Entrant, Race, Results};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

use crate::output;
use crate::setup_args::SetupArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    setup: SetupArgs,
    /// Give medians over this many seeds, from --seed on
    #[arg(long, value_name = "K", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    seeds: u32,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row {
    mode: &'static str,
    #[serde(flatten)]
    results: Results,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let setup = args.setup.setup()?;
    let mut entrants = setup.entrants();
    if args.setup.settings.is_some() && !entrants.iter().any(|entrant| entrant.yours) {
        entrants.push(Entrant::yours(setup.limiter_options()));
    }
    let runs: Vec<_> = (0..args.seeds)
        .into_par_iter()
        .map(|step| Race::run(&setup.scenario.reseeded(step.into()), &entrants))
        .collect();
    let median =
        |lane: usize| Results::median(&runs.iter().map(|run| run[lane]).collect::<Vec<_>>());
    let lanes = entrants.iter().enumerate().map(|(lane, entrant)| (entrant, median(lane)));
    if args.json {
        let rows = lanes.map(|(entrant, results)| Row { mode: entrant.key(), results });
        return output::print_json(&json!({ "modes": rows.collect::<Vec<_>>() }));
    }
    let header = vec![
        "Mode",
        "Units/min",
        "Share",
        "Unused",
        "Throttled",
        "Rejected",
        "Gave up",
        "p95 wait",
        "Recovery",
    ];
    let rows = lanes.map(|(entrant, results)| {
        vec![
            entrant.title().into(),
            grouped(results.throughput),
            percent(results.share, 1),
            percent(results.unused, 1),
            grouped(results.throttled),
            grouped(results.rejected),
            grouped(results.gave_up),
            seconds(results.p95_wait_s),
            results.recovery_s.map_or("–".into(), seconds),
        ]
    });
    output::print(output::table(header, rows))
}
