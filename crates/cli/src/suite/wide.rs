use quotapace_core::Options;
use quotapace_planner::{Setup, link};
use quotapace_sim::Mode;
use quotapace_sim::figures::{percent, seconds};
use quotapace_sim::suite::{FAMILIES, Family, Kind, POOR_USE, Score, Summary, Trial};
use rayon::prelude::*;
use serde_json::json;

use super::columns;
use crate::output;

/// One world, with a score for each mode.
struct Run {
    family: &'static Family,
    trial: Trial,
    scores: Vec<Score>,
}

/// A family or the total, with a summary for each mode.
struct Row {
    key: &'static str,
    title: &'static str,
    summaries: Vec<Summary>,
}

pub fn run(
    chosen: &[&Family],
    modes: &[Mode],
    seeds: &[u64],
    list: bool,
    as_json: bool,
) -> anyhow::Result<()> {
    let families = FAMILIES.iter().filter(|family| match chosen {
        [] => family.kind != Kind::Long,
        _ => chosen.iter().any(|other| other.key == family.key),
    });
    let worlds: Vec<_> =
        families.flat_map(|family| seeds.iter().map(move |&seed| (family, seed))).collect();
    let run = |(family, seed): (&'static Family, u64)| {
        let trial = Trial::new(family.world(seed));
        let scores = modes.par_iter().map(|&mode| trial.score(&Trial::entrant(mode))).collect();
        Run { family, trial, scores }
    };
    // Worlds differ a thousandfold in their work, so no thread is handed a long row of them.
    let runs: Vec<Run> = worlds.into_par_iter().with_max_len(1).map(run).collect();
    let rows = rows(&runs);
    if as_json {
        return output::print_json(&as_value(&runs, &rows, modes));
    }
    if list {
        runs.iter().try_for_each(|run| output::print(listed(run, modes)))?;
    }
    output::print(as_table(&rows, modes))
}

fn rows(runs: &[Run]) -> Vec<Row> {
    let row = |key, title, runs: &[Run]| {
        let summary =
            |mode| Summary::of(&runs.iter().map(|run| run.scores[mode]).collect::<Vec<_>>());
        Row { key, title, summaries: (0..runs[0].scores.len()).map(summary).collect() }
    };
    let by_family = |runs: &[Run]| -> Vec<Row> {
        let families = runs.chunk_by(|a, b| a.family.key == b.family.key);
        families.map(|runs| row(runs[0].family.key, runs[0].family.title, runs)).collect()
    };
    let (counted, apart) =
        runs.split_at(runs.partition_point(|run| run.family.kind == Kind::Single));
    let all = (!counted.is_empty()).then(|| row("all", "All", counted));
    by_family(counted).into_iter().chain(all).chain(by_family(apart)).collect()
}

fn as_table(rows: &[Row], modes: &[Mode]) -> String {
    let mut lines = Vec::new();
    for row in rows {
        let mut line = |name: &str, cell: fn(&Summary) -> String| {
            lines.push((name.to_owned(), row.summaries.iter().map(cell).collect()));
        };
        line(row.title, |it| {
            let worst =
                format!("({:.0} / {:.1})", it.worst_use * 100.0, it.worst_throttled * 100.0);
            format!("{} {worst:>12}", pair(it.mean_use, it.mean_throttled))
        });
        match row.key {
            "light" => line("  p95 wait, median (worst)", |it| {
                format!("{} ({})", seconds(it.median_p95_wait_s), seconds(it.worst_p95_wait_s))
            }),
            "rivals" | "rivals-headers" => line("  Fairness", |it| {
                format!("{:.2} ({:.2})", it.mean_fairness, it.worst_fairness)
            }),
            "all" | "mixed" => {
                line(&format!("  Worlds under {} use", percent(POOR_USE, 0)), |it| {
                    let part = percent(it.poor_worlds as f64 / it.worlds as f64, 1);
                    format!("{} of {}, {part}", it.poor_worlds, it.worlds)
                })
            }
            _ => {}
        }
    }
    let table = columns::table("Family", modes, lines);
    format!("Use / throttled in percent: the mean, and the worst in brackets\n{table}")
}

fn pair(used: f64, throttled: f64) -> String {
    format!("{:.1} / {:.2}", used * 100.0, throttled * 100.0)
}

fn listed(run: &Run, modes: &[Mode]) -> String {
    let line = |(&mode, score): (&Mode, &Score)| {
        let (family, seed) = (run.family.key, run.trial.scenario().seed);
        let figures = pair(score.used, score.throttled);
        format!("{family} {seed} {} {figures} {}", mode.key(), link_to(run, mode))
    };
    modes.iter().zip(&run.scores).map(line).collect::<Vec<_>>().join("\n")
}

/// The page gives its lanes SharePoint's rates, so the link sets each option that differs.
fn link_to(run: &Run, mode: Mode) -> String {
    let mut setup = Setup::default();
    setup.scenario = run.trial.scenario().clone();
    if mode.has_limiter() {
        setup.adopt(Options { controller: mode.controller(), ..Trial::entrant(mode).options });
    }
    setup.mode = mode;
    link::write(&setup)
}

fn as_value(runs: &[Run], rows: &[Row], modes: &[Mode]) -> serde_json::Value {
    let family =
        |row: &Row| json!({ "family": row.key, "modes": columns::by_key(modes, &row.summaries) });
    let world = |run: &Run| {
        let mut scores = columns::by_key(modes, &run.scores);
        modes.iter().for_each(|&mode| scores[mode.key()]["link"] = link_to(run, mode).into());
        json!({ "family": run.family.key, "seed": run.trial.scenario().seed, "modes": scores })
    };
    json!({
        "families": rows.iter().map(family).collect::<Vec<_>>(),
        "worlds": runs.iter().map(world).collect::<Vec<_>>(),
    })
}
