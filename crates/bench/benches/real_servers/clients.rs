//! Processes with an endless backlog. `tests/sdk/backlog.py` says how one is run.

use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use quotapace::{Limiter, LimiterMiddleware, Options};
use quotapace_tests::{Packages, Process, Proxy};
use reqwest_middleware::ClientBuilder;

use FrontEnd::{Proxied, Rust, Script};

/// In each process.
const WORKERS: usize = 64;

enum FrontEnd {
    Rust,
    /// A client with no limiter, through the row's one proxy.
    Proxied,
    Script(&'static str),
}

/// The processes that draw on one quota.
pub struct Client(&'static [FrontEnd]);

pub const CLIENTS: [(&str, Client); 6] = [
    ("Rust", Client(&[Rust])),
    ("The proxy", Client(&[Proxied])),
    ("Python", Client(&[Script("backlog.py")])),
    ("JavaScript", Client(&[Script("backlog.js")])),
    ("Four through one proxy", Client(&[Proxied, Proxied, Proxied, Proxied])),
    ("Four apart", Client(&[Rust, Proxied, Script("backlog.py"), Script("backlog.js")])),
];

/// They are killed on drop.
pub struct Ready {
    processes: Vec<Process>,
    _proxy: Option<Proxy>,
}

impl Client {
    /// The parts of a link that describe it to the simulator.
    pub fn link(&self) -> String {
        let limiters = if self.0.iter().all(|it| matches!(it, Proxied)) { 1 } else { self.0.len() };
        let (workers, rivals) = (WORKERS * self.0.len() / limiters, limiters - 1);
        format!(
            "n=1&costs=1&backlog=100000&resend=1&coldStart=0.1&workers={workers}&rivals={rivals}"
        )
    }

    pub fn start(&self, url: &str, packages: &Packages) -> Ready {
        let (mut proxy, workers) = (None, &WORKERS.to_string());
        let start = |front_end: &FrontEnd| {
            let process = match front_end {
                Rust => Process::spawn(program().args(["backlog", url, workers, "paced"])),
                Proxied => {
                    let proxy = proxy.get_or_insert_with(|| Proxy::start(program(), url, &[]));
                    Process::spawn(program().args(["backlog", &proxy.url, workers, "plain"]))
                }
                Script(name) => Process::spawn(packages.script(name).args([url, workers])),
            };
            assert_eq!(process.receive(), "ready");
            process
        };
        Ready { processes: self.0.iter().map(start).collect(), _proxy: proxy }
    }
}

impl Ready {
    pub fn begin(&mut self) {
        self.processes.iter_mut().for_each(|process| process.send("begin"));
    }

    /// Gives the calls that were lost.
    pub fn end(mut self) -> u32 {
        self.processes.iter_mut().for_each(|process| process.send("end"));
        self.processes.iter().map(|process| process.receive().parse::<u32>().unwrap()).sum()
    }
}

/// This one, which is also the CLI and the Rust client.
pub fn program() -> Command {
    Command::new(std::env::current_exe().unwrap())
}

#[tokio::main(worker_threads = 1)]
pub async fn backlog(arguments: &[String]) {
    static LOST: AtomicU32 = AtomicU32::new(0);
    let [url, workers, pacing] = arguments else { panic!("{arguments:?}") };
    let mut client = ClientBuilder::new(reqwest::Client::builder().no_proxy().build().unwrap());
    if pacing == "paced" {
        let limiter = Limiter::new("api", Options::default()).unwrap();
        client = client.with(LimiterMiddleware::new(limiter));
    }
    let (client, mut input) = (client.build(), std::io::stdin().lines());
    println!("ready");
    input.next();
    for _ in 0..workers.parse().unwrap() {
        let (client, url) = (client.clone(), url.clone());
        tokio::spawn(async move {
            loop {
                let is_done = match client.get(&url).send().await {
                    Ok(answer) => answer.status().is_success() && answer.bytes().await.is_ok(),
                    Err(_) => false,
                };
                LOST.fetch_add((!is_done).into(), Relaxed);
            }
        });
    }
    input.next();
    println!("{}", LOST.load(Relaxed));
}
