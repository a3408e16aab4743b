//! 3,000 chat calls under 1,000 requests and 500,000 tokens a minute, on real sockets and in real
//! time, by each front end and each peer. It needs `./dev package` first.
//!
//! Each run has an API of its own. Words after `--`, such as `sliding none Rust`, keep only the
//! rows that have them all.

mod sdks;

use std::process::{Command, ExitCode};
use std::time::Duration;

use futures_util::future::join_all;
use quotapace_tests::llm_job::LlmJob;
use quotapace_tests::{Packages, Proxy, Tap};
use serde_json::json;

use sdks::{JAVASCRIPT, PYTHON};

const CALLS: usize = 3000;
const WORKERS: usize = 128;
const REQUESTS_PER_MINUTE: u32 = 1000;
const TOKENS_PER_MINUTE: u32 = 500_000;
/// Between two runs' starts, so that all together need less than one core.
const STAGGER: Duration = Duration::from_secs(20);

#[derive(Clone, Copy)]
enum Client {
    Rust {
        workers: usize,
    },
    /// Python's SDK, through the proxy.
    Proxied,
    /// A script of `tests/sdk`, and a set-up in it.
    Sdk(&'static str, &'static str),
}

const CLIENTS: [(&str, Client); 12] = [
    ("Rust", Client::Rust { workers: WORKERS }),
    ("Rust, all at once", Client::Rust { workers: CALLS }),
    ("The proxy", Client::Proxied),
    ("Python", Client::Sdk(PYTHON, "paced")),
    ("JavaScript", Client::Sdk(JAVASCRIPT, "paced")),
    ("aiolimiter, even", Client::Sdk(PYTHON, "aiolimiter_even")),
    ("aiolimiter, bucket", Client::Sdk(PYTHON, "aiolimiter_bucket")),
    ("bottleneck, window", Client::Sdk(JAVASCRIPT, "bottleneckWindow")),
    ("bottleneck, bucket", Client::Sdk(JAVASCRIPT, "bottleneckBucket")),
    ("tenacity", Client::Sdk(PYTHON, "backing_off")),
    ("Python's SDK alone", Client::Sdk(PYTHON, "alone")),
    ("JavaScript's SDK alone", Client::Sdk(JAVASCRIPT, "alone")),
];

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    // This program is also the servers that it starts.
    if matches!(words.first().map(String::as_str), Some("api" | "proxy")) {
        return quotapace_cli::main();
    }
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let packages = Packages::install();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let worlds = ["bucket", "sliding"].map(|api| [[api, "openai"], [api, "none"]]).concat();
    let runs = CLIENTS.iter().flat_map(|&(name, client)| {
        let label =
            move |[counting, headers]: [&str; 2]| format!("{name:23} {counting:9} {headers:7}");
        worlds.iter().map(move |&world| (label(world), world, client))
    });
    let chosen = runs.filter(|(label, ..)| words.iter().all(|word| label.contains(word)));
    let rows = (0..).zip(chosen).map(async |(place, (label, world, client))| {
        tokio::time::sleep(STAGGER * place).await;
        println!("{label} {}", row(world, client, &packages).await);
    });
    let heads = "Ideal, s  Time, s    Over  Throttled  Lost  Kept from a core, s";
    println!("{:23} Counting  Headers {heads}", "Client");
    runtime.block_on(join_all(rows));
    ExitCode::SUCCESS
}

fn job([counting, headers]: [&str; 2], workers: usize) -> LlmJob {
    let api = [
        ("api", counting),
        ("quota", &TOKENS_PER_MINUTE.to_string()),
        ("window", "60"),
        ("api-limits", &format!("{REQUESTS_PER_MINUTE} requests/min {counting}")),
        ("headers", headers),
        ("latency", "5"),
        ("latency-spread", "0.6"),
        ("refusal-latency", "0.05"),
    ];
    LlmJob { calls: CALLS, workers, api: api.map(|(flag, value)| (flag, value.into())).into() }
}

async fn row(world: [&str; 2], client: Client, packages: &Packages) -> String {
    let program = || Command::new(std::env::current_exe().unwrap());
    let job = job(world, if let Client::Rust { workers } = client { workers } else { WORKERS });
    let api = job.start_api(program());
    let tap = Tap::before(&api.url).await;
    let by_sdk = async |script, set_up, url: &str| {
        let order = json!({
            "url": format!("{url}/v1"),
            "workers": job.workers,
            "requests": REQUESTS_PER_MINUTE,
            "tokens": TOKENS_PER_MINUTE,
            "chats": job.chats().collect::<Vec<_>>(),
        });
        let mut client = packages.script(script);
        client.arg(set_up);
        let run = tokio::task::spawn_blocking(move || sdks::run(client, &order));
        let (report, starved) = run.await.unwrap();
        (report, format!("{:20.1}", starved.as_secs_f64()))
    };
    let (report, starved) = match client {
        Client::Rust { .. } => (job.run(&tap.url).await, String::new()),
        Client::Proxied => {
            let proxy = Proxy::start(program(), &tap.url, &[]);
            by_sdk(PYTHON, "proxied", &proxy.url).await
        }
        Client::Sdk(script, set_up) => by_sdk(script, set_up, &tap.url).await,
    };
    let (ideal, time) = (job.ideal_time().as_secs_f64(), report.time.as_secs_f64());
    let (over, throttled, lost) = ((time / ideal - 1.0) * 100.0, tap.throttles(), report.lost);
    format!("{ideal:8.1} {time:8.1} {over:6.1}% {throttled:10} {lost:5} {starved}")
}
