//! Each front end, with no settings, against limiters that nobody here wrote.
//!
//! It needs `./dev package` first, and `nginx` and `haproxy` on PATH. Words after `--`, such as
//! `nginx Python`, keep only the rows that have them all. With `--trace`, each row is followed by
//! the calls that were accepted and refused in each second.

mod clients;
mod servers;

use std::process::ExitCode;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use quotapace_tests::{Packages, Tap};

use clients::{CLIENTS, Client};
use servers::{SERVERS, Server};

const SECS: usize = 120;
/// So many rows need about one core, and make four rounds.
const ROWS_AT_ONCE: u32 = 17;
/// Between two rows' starts, since Python and Node take a core while they load.
const STAGGER: Duration = Duration::from_secs(2);

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    // This program is also the proxy and the Rust clients that it starts.
    match arguments.first().map(String::as_str) {
        Some("proxy") => return quotapace_cli::main(),
        Some("backlog") => clients::backlog(&arguments[1..]),
        _ => measure(&arguments),
    }
    ExitCode::SUCCESS
}

fn measure(arguments: &[String]) {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let (flags, words): (Vec<_>, Vec<_>) = arguments.iter().partition(|it| it.starts_with("--"));
    let is_traced = flags.iter().any(|flag| *flag == "--trace");
    let rows = CLIENTS.iter().flat_map(|(name, client)| {
        SERVERS.iter().map(move |server| (format!("{name:22} {:38}", server.name), server, client))
    });
    let rows = Mutex::new(rows.filter(|(label, ..)| words.iter().all(|it| label.contains(*it))));
    let next_row = || rows.lock().unwrap().next();
    let (packages, runtime) = (Packages::install(), tokio::runtime::Runtime::new().unwrap());
    println!("{:22} {:38}   Used  Throttled  Lost", "Client", "Server");
    thread::scope(|scope| {
        for _ in 0..ROWS_AT_ONCE {
            scope.spawn(|| {
                while let Some((label, server, client)) = next_row() {
                    let run = runtime.block_on(run(server, client, &packages));
                    let trace = if is_traced { run.trace() } else { String::new() };
                    println!("{label} {}{trace}", run.figures(server.calls_per_sec));
                }
            });
            thread::sleep(STAGGER);
        }
    });
}

/// The answers of each second, as they were on the wire, and the calls that failed in the end.
struct Run {
    accepted: [u32; SECS],
    refused: [u32; SECS],
    lost: u32,
}

async fn run(server: &Server, client: &Client, packages: &Packages) -> Run {
    let server = server.start().await;
    let tap = Tap::before(&server.url).await;
    let mut clients = client.start(&tap.url, packages);
    let start = Instant::now();
    let lost = clients.call_for(Duration::from_secs(SECS as u64));
    let mut run = Run { accepted: [0; SECS], refused: [0; SECS], lost };
    for (time, status) in tap.answers() {
        let counts = if status == 200 { &mut run.accepted } else { &mut run.refused };
        if let Some(count) = counts.get_mut((time - start).as_secs() as usize) {
            *count += 1;
        }
    }
    run
}

impl Run {
    fn figures(&self, calls_per_sec: f64) -> String {
        let [accepted, refused] =
            [self.accepted, self.refused].map(|counts| f64::from(counts.iter().sum::<u32>()));
        let used = 100.0 * accepted / (calls_per_sec * SECS as f64);
        let throttled = 100.0 * refused / (accepted + refused);
        format!("{used:5.1}% {throttled:9.2}% {:5}", self.lost)
    }

    fn trace(&self) -> String {
        let seconds = self.accepted.iter().zip(self.refused).map(|counts| match counts {
            (accepted, 0) => format!(" {accepted}"),
            (accepted, refused) => format!(" {accepted}/{refused}"),
        });
        format!("\n   {}", seconds.collect::<String>())
    }
}
