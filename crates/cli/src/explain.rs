//! Says how the limiter reads one response.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Context;
use quotapace::{Answer, Provider, QuotaHint, Reset};
use quotapace_planner::response::{self, Explanation, secs};
use serde_json::json;

use crate::output;

/// Room for the headers and all of the body that a limiter reads, even as UTF-16.
const READ_LIMIT: u64 = 4 * Answer::BODY_LIMIT as u64;

#[derive(clap::Args)]
pub struct Args {
    /// The output of `curl -i`; standard input if left out
    file: Option<PathBuf>,
    /// Adds the rules that a provider's host would: anthropic, aws, azure, discord, gemini, github,
    /// google, graph, openai, sharepoint, shopify, slack or stripe
    #[arg(long, value_name = "NAME", default_value_t)]
    provider: Provider,
    /// Print JSON instead of sentences
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let file = args.file.as_deref().filter(|&path| path != "-");
    let source = || file.map_or("standard input".into(), |path| path.display().to_string());
    let explanation = read(file, args.provider).with_context(source)?;
    let feedback = explanation.reading.feedback;
    if args.json {
        return output::print_json(&json!({
            "verdict": explanation.verdict(),
            "wait_s": explanation.wait().map(|wait| number(secs(wait))),
            "remaining": feedback.tightest().map(|quota| number(quota.remaining)),
            "quotas": feedback.quotas().map(to_json).collect::<Vec<_>>(),
        }));
    }
    let line = |(label, text)| format!("{:9}{text}", format!("{label}:"));
    output::print(explanation.facts().into_iter().map(line).collect::<Vec<_>>().join("\n"))
}

fn read(file: Option<&Path>, provider: Provider) -> anyhow::Result<Explanation> {
    let input: Box<dyn Read> = match file {
        Some(path) => Box::new(File::open(path)?),
        None => Box::new(io::stdin()),
    };
    let mut bytes = Vec::new();
    input.take(READ_LIMIT).read_to_end(&mut bytes)?;
    // On a terminal, curl prints the headers' names in bold.
    let text = anstream::adapter::strip_str(&encoding_rs::UTF_8.decode(&bytes).0).to_string();
    response::explain(&text, provider, SystemTime::now()).map_err(anyhow::Error::msg)
}

fn to_json(quota: &QuotaHint) -> serde_json::Value {
    let in_secs = |span: Option<Duration>| span.map(|span| number(secs(span)));
    let (more_in, full_in) = match quota.reset {
        Some(Reset::MoreRoomIn(wait)) => (Some(wait), None),
        Some(Reset::FullIn(wait)) => (None, Some(wait)),
        None => (None, None),
    };
    json!({
        "name": quota.name.as_str(),
        "counts": quota.counts.map(|counts| counts.to_string()),
        "remaining": number(quota.remaining),
        "limit": quota.limit.map(number),
        "window_s": in_secs(quota.window),
        "more_in_s": in_secs(more_in),
        "full_in_s": in_secs(full_in),
    })
}

/// Whole where it can be.
fn number(value: f64) -> serde_json::Value {
    value.to_string().parse().unwrap_or_else(|_| value.into())
}
