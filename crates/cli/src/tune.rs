use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::bail;
use indicatif::{ProgressBar, ProgressStyle};
use quotapace_core::Options;
use quotapace_core::options::Field;
use quotapace_core::options::text::quoted;
use quotapace_planner::export::Format;
use quotapace_planner::link;
use quotapace_planner::tuner::{Goal, Outcome, Tuner, UNTUNED, Verdict};
use quotapace_sim::Scenario;
use rayon::prelude::*;
use serde_json::json;

use crate::setup_args::SetupArgs;
use crate::tune_file::Target;
use crate::{chart_file, out_file, output};

const BAR_STEPS: u64 = 1000;

#[derive(clap::Args)]
pub struct Args {
    /// The most throttles, as a percentage of the attempts [default: as many as the defaults get, or
    /// 0.1 if that is more]
    #[arg(long, value_name = "PERCENT")]
    max_throttled: Option<String>,
    /// The longest p95 wait in the limiter [default: any]
    #[arg(long, value_name = "SECONDS")]
    max_wait: Option<String>,
    /// How far the true quota may be from --quota either way [default: 10]
    #[arg(long, value_name = "PERCENT")]
    quota_range: Option<String>,
    /// Keep to what the .NET library accepts
    #[arg(long)]
    dotnet: bool,
    /// The settings file to write. If it exists, only this limiter's section is replaced
    #[arg(long, short, value_name = "FILE", default_value = "appsettings.json")]
    out: PathBuf,
    /// Also replace that section's options which are not tuned, such as MaxWait
    #[arg(long)]
    force: bool,
    /// Print JSON, with every candidate, instead of tables
    #[arg(long)]
    json: bool,
    /// Also write the page's plot of throughput against throttles as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    #[command(flatten)]
    setup: SetupArgs,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let goal = args.goal()?;
    let [trace, settings] = args.setup.inputs();
    out_file::check(&args.out, &[trace])?;
    let others = [trace, settings, ("--out", Some(&args.out))];
    args.chart.iter().try_for_each(|chart| out_file::check(chart, &others))?;
    let mut setup = args.setup.setup_to_race()?;
    let target = Target::open(&args.out)?;
    target.check(&setup)?;
    if !args.force {
        let count = (!args.setup.sets_instances()).then_some("InstanceCount");
        let untuned = ["Enabled"].into_iter().chain(UNTUNED).chain(count);
        target.check_keeps(&setup, untuned)?;
    }
    let outcome = search(Tuner::new(&setup, goal)?, &setup.scenario);
    // Whether the limiter is switched on is not the tuner's to decide.
    setup.adopt(Options { enabled: setup.options().enabled, ..outcome.pick.options });
    let is_met = outcome.verdict != Verdict::NotMet;
    if is_met {
        // Opened anew, since the file may have been edited during the search.
        Target::open(&args.out)?.write(&setup)?;
    }
    if args.json {
        output::print_json(&as_json(&outcome, &link::write(&setup)))?;
    } else {
        output::print(as_tables(&outcome))?;
    }
    if let Some(path) = &args.chart {
        chart_file::write_trade_offs(path, &outcome)?;
    }
    if !is_met {
        bail!("the goal was not met, so {} was not written", args.out.display());
    }
    output::remark(format_args!(
        "\nWrote the limiter {} to {}.",
        quoted(&setup.name),
        args.out.display()
    ));
    setup.export(Format::Json, None).notes().iter().for_each(output::remark);
    Ok(())
}

impl Args {
    fn goal(&self) -> anyhow::Result<Goal> {
        let mut goal = Goal { dotnet_only: self.dotnet, ..Goal::default() };
        goal.set_max_throttled(self.max_throttled.as_deref().unwrap_or_default())?;
        goal.set_max_wait(self.max_wait.as_deref().unwrap_or_default())?;
        goal.set_quota_range(self.quota_range.as_deref().unwrap_or_default())?;
        Ok(goal)
    }
}

fn search(tuner: Tuner, scenario: &Scenario) -> Outcome {
    let style = ProgressStyle::with_template("Tuning {wide_bar} {percent}%, {eta} left");
    let bar = ProgressBar::new(BAR_STEPS).with_style(style.expect("the template is well formed"));
    let shared = Mutex::new(tuner);
    let tuner = || shared.lock().expect("a panic ends the search");
    loop {
        let jobs: Vec<_> = std::iter::from_fn(|| tuner().next_job()).collect();
        jobs.par_iter().with_max_len(1).for_each(|job| {
            let report = job.run(scenario);
            let mut tuner = tuner();
            tuner.accept(report);
            bar.set_position((tuner.progress() * BAR_STEPS as f64) as u64);
        });
        if let Some(outcome) = tuner().outcome() {
            bar.finish_and_clear();
            return outcome.clone();
        }
    }
}

fn as_json(outcome: &Outcome, link: &str) -> serde_json::Value {
    let candidates = outcome.candidates.iter().map(|candidate| {
        json!({
            "controller": candidate.options.controller.name(),
            "score": candidate.score,
            "meets_goal": candidate.meets_goal,
            "best_trade_off": candidate.best_trade_off,
        })
    });
    json!({
        "verdict": outcome.verdict,
        "message": outcome.sentence,
        "options": outcome.pick.options,
        "link": link,
        "pick": outcome.pick.score,
        "defaults": outcome.defaults.score,
        "candidates": candidates.collect::<Vec<_>>(),
    })
}

fn as_tables(Outcome { sentence, pick, defaults, .. }: &Outcome) -> String {
    let header =
        ["On fresh seeds"].into_iter().chain(pick.score.cells().map(|(column, _)| column.title));
    let rows = [("The pick", pick), ("The defaults", defaults)].map(|(name, lane)| {
        [name.to_owned()].into_iter().chain(lane.score.cells().map(|(_, text)| text)).collect()
    });
    let mut text = format!("{sentence}\n\n{}", output::table(header.collect(), rows));
    if pick.options != defaults.options {
        let changes = Field::differing(pick.options, defaults.options).map(|field| {
            let (value, default) = (field.get(&pick.options), field.get(&defaults.options));
            vec![field.key.into(), value.with_unit(), default.with_unit()]
        });
        text += &format!("\n\n{}", output::table(vec!["Option", "Value", "Instead of"], changes));
    }
    text
}
