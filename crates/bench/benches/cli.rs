//! The `quotapace` program from start to exit: each command but the proxy, which has its own.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use quotapace_bench::{median, time};
use quotapace_tests::ModelApi;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// With this set, the benchmark is the program that it times.
const AS_PROGRAM: &str = "QUOTAPACE_BENCH_AS_PROGRAM";
const TRACE_ROWS_PER_SEC: u64 = 200;

/// A log's first line, and how it writes a row from its time of day, number, cost and instance.
type Format = (&'static str, fn(&str, u64, u8, u8) -> String);

const CSV: Format = ("timestamp,method,path,status,cost,instance\n", |time, row, cost, pod| {
    format!("2027-01-15T{time}Z,GET,/items/{row},200,{cost},web-{pod}")
});
const JSON_LINES: Format = ("", |time, row, cost, pod| {
    format!(
        r#"{{"timestamp":"2027-01-15T{time}Z","path":"/items/{row}","cost":{cost},"instance":"web-{pod}"}}"#
    )
});
const ACCESS_LOG: Format = ("", |time, row, _, _| {
    format!(r#"127.0.0.1 - - [15/Jan/2027:{time:.8} +0000] "GET /items/{row} HTTP/1.1" 200 512"#)
});

fn main() -> ExitCode {
    if std::env::var_os(AS_PROGRAM).is_some() {
        let status = quotapace_cli::main();
        println!("{}", peak_memory().unwrap_or_default());
        return status;
    }
    let folder = tempfile::tempdir().unwrap();
    let measure = |label: &str, rounds, line: &str| measure(folder.path(), label, rounds, line);

    measure("race, the default world", 9, "race");
    measure("race, with Anthropic's headers", 9, "race --preset anthropic");
    measure("race, 100 seeds", 3, "race --seeds 100");
    measure(
        "race, 200 instances for an hour",
        3,
        "race --instances 200 --quota 300000 --length 3600",
    );
    measure("race, a backlog of a million units", 3, "race --backlog 1000000");
    for (name, format, rows) in [
        ("1,000 rows of CSV", CSV, 1000),
        ("a million rows of CSV", CSV, 1_000_000),
        ("ten million rows of CSV", CSV, 10_000_000),
        ("a million JSON lines", JSON_LINES, 1_000_000),
        ("a million lines of nginx", ACCESS_LOG, 1_000_000),
    ] {
        write_trace(&folder.path().join("trace"), format, rows);
        let rounds = if rows > 1_000_000 { 1 } else { 3 };
        measure(&format!("race, {name}"), rounds, "race --trace trace --quota 15000");
    }
    measure("tune, the default world", 3, "tune");
    measure("tune, for .NET", 3, "tune --dotnet");
    measure("tune, with Anthropic's headers", 1, "tune --preset anthropic --out anthropic.json");
    measure("suite, one world", 3, "suite --families hidden --seeds 1");
    measure("suite", 1, "suite");
    measure("check", 9, "check appsettings.json");
    let refusal = "HTTP/1.1 429\nretry-after: 7\nratelimit: \"min\";r=0;t=7\n\n{}";
    std::fs::write(folder.path().join("response"), refusal).unwrap();
    measure("explain", 9, "explain response");
    println!("{:<38}{:>8.3} s", "api, 10,000 calls in a row", call_the_api(10_000).as_secs_f64());
    ExitCode::SUCCESS
}

fn program() -> Command {
    let mut program = Command::new(std::env::current_exe().unwrap());
    program.env(AS_PROGRAM, "1");
    program
}

#[tokio::main(flavor = "current_thread")]
async fn call_the_api(calls: u32) -> Duration {
    let api = ModelApi::start(program(), "--quota 1000000 --latency 0 --headers");
    let (client, start) = (reqwest::Client::builder().no_proxy().build().unwrap(), Instant::now());
    for _ in 0..calls {
        client.get(&api.url).send().await.unwrap().bytes().await.unwrap();
    }
    start.elapsed()
}

/// Prints the median seconds that a command takes.
fn measure(folder: &Path, label: &str, rounds: usize, line: &str) {
    let mut command = program();
    command.args(line.split(' ')).current_dir(folder);
    let mut printed = Vec::new();
    let mut run = || {
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        printed = output.stdout;
    };
    let secs = median((0..rounds).map(|_| time(&mut run).as_secs_f64()).collect());
    let printed = String::from_utf8_lossy(&printed);
    println!("{label:<38}{secs:>8.3} s {}", printed.lines().last().unwrap_or_default());
}

/// Only Linux tells.
fn peak_memory() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    let kilobytes: f64 = line.trim_end_matches("kB").trim().parse().ok()?;
    Some(format!("{:>6.0} MB", kilobytes / 1024.0))
}

/// A log as a gateway writes it: times a little out of order, and columns of no use.
fn write_trace(path: &Path, (heading, line): Format, rows: u64) {
    let mut file = BufWriter::new(File::create(path).unwrap());
    let mut rng = ChaCha8Rng::seed_from_u64(rows);
    write!(file, "{heading}").unwrap();
    for row in 0..rows {
        let millis = row * 1000 / TRACE_ROWS_PER_SEC + rng.random_range(0..500);
        let (hour, minute, second) = (millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60);
        let (cost, pod) = (rng.random_range(1..=3), rng.random_range(0..4));
        let time = format!("{hour:02}:{minute:02}:{second:02}.{:03}", millis % 1000);
        writeln!(file, "{}", line(&time, row, cost, pod)).unwrap();
    }
    file.flush().unwrap();
}
