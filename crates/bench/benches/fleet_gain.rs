//! What shares by demand gain over static ones, with real processes, Redis and HTTP.
//!
//! Both fleets run side by side in real time: for a minute, or for `FLEET_GAIN_SECS`. This program
//! starts copies of itself as the workers and as the CLI.

use std::process::{Command, ExitCode};
use std::time::Duration;

use quotapace::Options;
use quotapace_tests::hot_fleet::{HotFleet, QUOTA};
use quotapace_tests::{RedisServer, worker};

fn main() -> ExitCode {
    match &std::env::args().collect::<Vec<_>>()[1..] {
        [role, job] if role == "worker" => worker::run(job),
        [role, ..] if role == "api" => return quotapace_cli::main(),
        _ => measure(),
    }
    ExitCode::SUCCESS
}

fn measure() {
    let secs = std::env::var("FLEET_GAIN_SECS").map_or(60, |secs| secs.parse().unwrap());
    let this = || Command::new(std::env::current_exe().unwrap());
    let worker = || {
        let mut program = this();
        program.arg("worker");
        program
    };
    let redis = RedisServer::start();
    let initial_rate = Options::sharepoint().initial_units_per_minute;
    let mut fleets =
        [None, Some(&redis)].map(|redis| HotFleet::start(this(), worker, redis, initial_rate));
    let accepted = HotFleet::accepted_during(&mut fleets, Duration::from_secs(secs));

    println!("8 processes with the Learner, the first with 80% of the demand, for {secs} s");
    println!("shares     units/min  unused");
    for (shares, units) in ["static", "by demand"].into_iter().zip(accepted) {
        let rate = units / secs as f64 * 60.0;
        println!("{shares:9}  {rate:9.0}  {:5.1}%", (1.0 - rate / QUOTA).max(0.0) * 100.0);
    }
}
