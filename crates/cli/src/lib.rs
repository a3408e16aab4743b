//! The commands of the `quotapace` program.

#![deny(clippy::print_stdout, clippy::print_stderr, reason = "they panic on a closed pipe")]

mod api;
mod chart_file;
mod check;
mod explain;
mod out_file;
mod output;
mod proxy;
mod race;
mod settings_file;
mod setup_args;
mod suite;
mod trace_file;
mod tune;
mod tune_file;

use std::process::ExitCode;

use clap::Parser;

/// hyper makes and frees a buffer for each message, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// An adaptive rate limiter that finds an API's hidden quota.
#[derive(Parser)]
#[command(name = "quotapace", version)]
enum Command {
    /// Pace the calls of any client to an API, from 127.0.0.1
    Proxy(proxy::Args),
    /// Run every lane through a story, and compare them
    Race(race::Args),
    /// Compare the controllers on random APIs that they are told nothing of
    Suite(suite::Args),
    /// Search for the settings that best meet a goal, and write them to appsettings.json
    Tune(tune::Args),
    /// Validate an appsettings.json, and show the options that it gives
    Check(check::Args),
    /// Serve the model API on 127.0.0.1, to try any client against
    Api(api::Args),
    /// Say how the limiter reads a response that `curl -i` printed
    Explain(explain::Args),
}

/// Runs the command on the process's command line.
pub fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Proxy(args) => proxy::run(&args),
        Command::Race(args) => race::run(&args),
        Command::Suite(args) => suite::run(&args),
        Command::Tune(args) => tune::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Api(args) => api::run(&args),
        Command::Explain(args) => explain::run(&args),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::remark(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
