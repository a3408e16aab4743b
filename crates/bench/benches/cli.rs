//! The `quotapace` program from start to exit: races, traces and the tuner.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, ExitCode};

use quotapace_bench::{median, time};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// With this set, the benchmark is the program that it times.
const AS_PROGRAM: &str = "QUOTAPACE_BENCH_AS_PROGRAM";
const TRACE_ROWS_PER_SEC: u64 = 200;

fn main() -> ExitCode {
    if std::env::var_os(AS_PROGRAM).is_some() {
        let status = quotapace_cli::main();
        println!("{}", peak_memory().unwrap_or_default());
        return status;
    }
    let folder = tempfile::tempdir().unwrap();
    let measure = |label: &str, rounds, line: &str| measure(folder.path(), label, rounds, line);

    measure("race, the default world", 9, "race");
    measure("race, 100 seeds", 3, "race --seeds 100");
    measure(
        "race, 200 instances for an hour",
        3,
        "race --instances 200 --quota 300000 --length 3600",
    );
    measure("race, a backlog of a million units", 3, "race --backlog 1000000");
    let [small, large] = [1, 10].map(|millions| {
        write_trace(&folder.path().join("trace.csv"), millions * 1_000_000);
        let label = format!("race, a trace of {millions} million rows");
        measure(&label, if millions == 1 { 3 } else { 1 }, "race --trace trace.csv --quota 15000")
    });
    println!("{:<38}{:>8.1} times as long", "  ten times the rows", large / small);
    measure("tune, the default world", 3, "tune");
    measure("tune, for .NET", 3, "tune --dotnet");
    ExitCode::SUCCESS
}

/// Prints and gives the median seconds that a command takes.
fn measure(folder: &Path, label: &str, rounds: usize, line: &str) -> f64 {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(line.split(' ')).env(AS_PROGRAM, "1").current_dir(folder);
    let mut printed = Vec::new();
    let mut run = || {
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        printed = output.stdout;
    };
    let secs = median((0..rounds).map(|_| time(&mut run).as_secs_f64()).collect());
    let printed = String::from_utf8_lossy(&printed);
    println!("{label:<38}{secs:>8.3} s {}", printed.lines().last().unwrap_or_default());
    secs
}

/// Only Linux tells.
fn peak_memory() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    let kilobytes: f64 = line.trim_end_matches("kB").trim().parse().ok()?;
    Some(format!("{:>6.0} MB", kilobytes / 1024.0))
}

/// A log as a gateway writes it: ISO times a little out of order, and columns of no use.
fn write_trace(path: &Path, rows: u64) {
    let mut file = BufWriter::new(File::create(path).unwrap());
    let mut rng = ChaCha8Rng::seed_from_u64(rows);
    writeln!(file, "timestamp,method,path,status,cost,instance").unwrap();
    for row in 0..rows {
        let millis = row * 1000 / TRACE_ROWS_PER_SEC + rng.random_range(0..500);
        let (hour, minute, second) = (millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60);
        let (cost, pod) = (rng.random_range(1..=3), rng.random_range(0..4));
        write!(file, "2027-01-15T{hour:02}:{minute:02}:{second:02}.{:03}Z", millis % 1000).unwrap();
        writeln!(file, ",GET,/items/{row},200,{cost},web-{pod}").unwrap();
    }
    file.flush().unwrap();
}
