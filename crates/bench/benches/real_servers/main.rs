//! Each front end, with no settings, against limiters that nobody here wrote, and beside that what
//! the simulator foretells for a machine that stalls as much as this one did.
//!
//! It needs `./dev package` first, and `nginx` and `haproxy` on PATH. Words after `--`, such as
//! `nginx Python`, keep only the rows that have them all. With `--trace`, each row is followed by
//! its link, and by the calls that were accepted and refused in each second.

mod clients;
mod servers;

use std::process::ExitCode;
use std::thread::sleep;
use std::time::{Duration, Instant};

use quotapace_tests::{Packages, Tap};
use serde_json::Value;
use tokio::runtime::Runtime;

use clients::{CLIENTS, Client, program};
use servers::{SERVERS, Server};

const SECS: usize = 120;
const ROWS_AT_ONCE: usize = 20;
/// Between two rows' first calls, which open many connections.
const STAGGER: Duration = Duration::from_millis(310);

struct Row<'a> {
    label: String,
    server: &'a Server,
    client: &'a Client,
}

/// The answers of each second, as they were on the wire, and the calls that failed in the end.
struct Run {
    accepted: [u32; SECS],
    refused: [u32; SECS],
    lost: u32,
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.first().map(String::as_str) {
        Some("proxy" | "race") => return quotapace_cli::main(),
        Some("backlog") => clients::backlog(&arguments[1..]),
        _ => measure(&arguments),
    }
    ExitCode::SUCCESS
}

fn measure(arguments: &[String]) {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let (flags, words): (Vec<_>, Vec<_>) = arguments.iter().partition(|it| it.starts_with("--"));
    let rows = CLIENTS.iter().flat_map(|(name, client)| {
        let label = move |server: &Server| format!("{name:22} {:38}", server.name);
        SERVERS.iter().map(move |server| Row { label: label(server), server, client })
    });
    let rows: Vec<_> = rows.filter(|row| words.iter().all(|it| row.label.contains(*it))).collect();
    let (packages, runtime) = (Packages::install(), Runtime::new().unwrap());
    println!("{:22} {:38}   Used Throttled  Lost   Foretold", "Client", "Server");
    for round in rows.chunks(ROWS_AT_ONCE) {
        let (runs, stalls) = run_together(round, &packages, &runtime);
        for (row, run) in round.iter().zip(runs) {
            let real = run.figures(row.server.calls_per_sec);
            println!("{} {real} {:5}   {}", row.label, run.lost, row.foretold(stalls));
            if flags.iter().any(|flag| *flag == "--trace") {
                println!("    {}\n   {}", row.link(stalls), run.trace());
            }
        }
        println!("The machine stalled for {:.1}% of that round.", 100.0 * stalls);
    }
}

/// Nothing starts while a row is measured, since Python and Node take a core while they load.
/// Also gives the share of the time that the machine stalled.
fn run_together(rows: &[Row], packages: &Packages, runtime: &Runtime) -> (Vec<Run>, f64) {
    let start = |row: &Row| {
        let server = runtime.block_on(row.server.start());
        let tap = runtime.block_on(Tap::before(&server.url));
        (row.client.start(&tap.url, packages), tap, server)
    };
    let mut ready: Vec<_> = rows.iter().map(start).collect();
    let stalls = std::thread::spawn(share_stalled);
    let mut beginnings = Vec::new();
    for (clients, ..) in &mut ready {
        sleep(STAGGER);
        beginnings.push(Instant::now());
        clients.begin();
    }
    let ends = ready.into_iter().zip(beginnings).map(|((clients, tap, _server), began)| {
        sleep(Duration::from_secs(SECS as u64).saturating_sub(began.elapsed()));
        let mut run = Run { accepted: [0; SECS], refused: [0; SECS], lost: clients.end() };
        for (time, status) in tap.answers() {
            let counts = if status == 200 { &mut run.accepted } else { &mut run.refused };
            if let Some(count) = counts.get_mut((time - began).as_secs() as usize) {
                *count += 1;
            }
        }
        run
    });
    (ends.collect(), stalls.join().unwrap())
}

/// A stall is a sleep that ends over a millisecond late.
fn share_stalled() -> f64 {
    let (began, nap, mut stalled) = (Instant::now(), Duration::from_millis(1), Duration::ZERO);
    while began.elapsed().as_secs() < SECS as u64 {
        let asleep = Instant::now();
        sleep(nap);
        let late = asleep.elapsed() - nap;
        stalled += if late > nap { late } else { Duration::ZERO };
    }
    stalled.div_duration_f64(began.elapsed()).min(0.5)
}

impl Row<'_> {
    fn link(&self, stalls: f64) -> String {
        let (client, server) = (self.client.link(), self.server.link());
        format!("#sim?story=free&length={SECS}&stalls={stalls:.4}&{client}&{server}")
    }

    fn foretold(&self, stalls: f64) -> String {
        let race =
            program().args(["race", "--json", "--seeds=11", "--link", &self.link(stalls)]).output();
        let race = race.unwrap();
        assert!(race.status.success(), "{}", race.stderr.escape_ascii());
        let race: Value = serde_json::from_slice(&race.stdout).unwrap();
        let lane = race["modes"].as_array().unwrap().iter().find(|it| it["mode"] == "learner");
        let figure = |key: &str| lane.unwrap()[key].as_f64().unwrap();
        shares(figure("throughput") / 60.0 / self.server.calls_per_sec, figure("throttle_rate"))
    }
}

impl Run {
    fn figures(&self, calls_per_sec: f64) -> String {
        let [accepted, refused] =
            [self.accepted, self.refused].map(|counts| f64::from(counts.iter().sum::<u32>()));
        shares(accepted / (calls_per_sec * SECS as f64), refused / (accepted + refused))
    }

    fn trace(&self) -> String {
        let seconds = self.accepted.iter().zip(self.refused).map(|counts| match counts {
            (accepted, 0) => format!(" {accepted}"),
            (accepted, refused) => format!(" {accepted}/{refused}"),
        });
        seconds.collect()
    }
}

fn shares(used: f64, throttled: f64) -> String {
    format!("{:5.1}% {:8.2}%", 100.0 * used, 100.0 * throttled)
}
