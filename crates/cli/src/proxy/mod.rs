//! A limiter in front of one API, for clients in any language.
//!
//! The rules are the tower layer's. This only carries requests to it, and answers back.

mod api_url;
mod client_timeout;
mod connector;
mod credential;
mod failure;
mod fleets;
mod forward;
mod guard;
mod headers;
mod heartbeat;
mod limiters;
mod metrics;
mod pool;
mod record;
mod server;
mod stop;
mod stream;
mod tally;
mod terminal;
mod upload;
mod upstream;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::ensure;
use quotapace_planner::typing;
use quotapace_sim::typed;

use self::metrics::Metrics;
use crate::{out_file, output};
use api_url::ApiUrl;
use connector::Connector;
use forward::Proxy;
use limiters::{LimiterArgs, Limiters};
use pool::Pool;
use record::Record;
use server::{OpenFiles, Server};
use stop::{Signals, Stop};
use tally::Tally;
use terminal::Terminal;
use upload::BodyMemory;
use upstream::Upstream;

const LONGEST_TIMEOUT_SECS: f64 = 86_400.0;

#[derive(clap::Args)]
#[command(
    after_help = "Give your client the printed address as its base URL, in place of URL. Each \
                  credential has a limiter of its own. A request may have the headers \
                  `Quotapace-Priority: interactive` and `Quotapace-Cost: N`."
)]
pub struct Args {
    /// The API's base URL, such as https://api.openai.com/v1
    url: String,
    /// The port on 127.0.0.1; 0 takes a free one
    #[arg(long, default_value_t = 8787)]
    port: u16,
    #[command(flatten)]
    limiters: LimiterArgs,
    /// Serve Prometheus metrics on this port of 127.0.0.1; 0 takes a free one
    #[arg(long, value_name = "PORT")]
    metrics_port: Option<u16>,
    /// Write a request log that the page and --trace can replay, or add to an earlier one
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// How long the API may take to begin an answer. Waiting for a turn does not count
    #[arg(long, value_name = "TIME", default_value = "10 min", value_parser = timeout)]
    timeout: Duration,
    /// The memory for the bodies of requests. One above an eighth of it is streamed, and kept on disk
    #[arg(long, value_name = "MIB", default_value_t = 256, value_parser = mebibytes)]
    body_memory: u32,
}

fn timeout(text: &str) -> Result<Duration, String> {
    let secs = typed::number_in(&typing::plain(text, "s")?, 0.001..=LONGEST_TIMEOUT_SECS);
    secs.map(Duration::from_secs_f64).map_err(|allowed| format!("in seconds, it must be {allowed}"))
}

fn mebibytes(text: &str) -> Result<u32, String> {
    typed::whole_in(&typing::plain(text, "MiB")?, 1..=BodyMemory::MOST_MIB)
        .map_err(|allowed| format!("it must be {allowed}"))
}

/// One thread, since it serves more calls than any quota allows, and at the least cost for each.
#[tokio::main(flavor = "current_thread")]
pub async fn run(args: &Args) -> anyhow::Result<()> {
    let api = ApiUrl::parse(&args.url)?;
    if let Some(path) = &args.record {
        out_file::check(path, &[("--settings", args.limiters.settings.as_deref())])?;
    }
    let terminal = Terminal::take_logs();
    let tally = forever(Tally::default());
    let metrics = Metrics::install(tally, args.metrics_port.is_some())?;
    let limiters = Limiters::start(&args.limiters, api.authority()).await?;

    let files = OpenFiles::raise()?;
    let (stop, signals) = (forever(Stop::default()), Signals::catch()?);
    let server = Server::bind(args.port, "--port", files.for_clients)?;
    let bind_metrics = |port| Server::bind(port, "--metrics-port", OpenFiles::FOR_METRICS);
    let metrics_server = args.metrics_port.map(bind_metrics).transpose()?;
    ensure!(!api.is_at(server.address()), "the URL is the proxy's own; choose another --port");
    let pool = forever(Pool::new(Connector::new(&api)?, files.for_api));
    tokio::spawn(pool.close_idle());
    let proxy = forever(Proxy {
        upstream: Upstream::new(pool, &api, args.timeout),
        api,
        address: server.address(),
        limiters,
        memory: BodyMemory::new(args.body_memory),
        record: args.record.as_deref().map(Record::open).transpose()?,
        tally,
        stop,
    });

    output::print(format_args!("Listening on http://{}", server.address()))?;
    if let Some((server, metrics)) = metrics_server.zip(metrics) {
        output::print(format_args!("Metrics on http://{}/metrics", server.address()))?;
        let (metrics, address) = (forever(metrics), server.address());
        tokio::spawn(server.run(stop, move |request, _| async move {
            metrics.answer(request, address, &proxy.limiters)
        }));
    }
    let result = tokio::select! {
        () = server.run(stop, move |request, heartbeat| proxy.answer(request, heartbeat)) => Ok(()),
        error = stop.follow(signals, tally) => Err(error),
        never = terminal.show(tally, &proxy.limiters) => match never {},
    };
    terminal.finish(tally, &proxy.limiters);
    proxy.record.iter().for_each(Record::finish);
    result
}

/// For what every call borrows until the process ends.
fn forever<T>(part: T) -> &'static T {
    Box::leak(Box::new(part))
}
