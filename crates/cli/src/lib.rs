//! The commands of the `quotapace` program.

mod check;
mod output;
mod race;
mod settings_file;
mod setup_args;

use std::process::ExitCode;

use clap::Parser;

/// An adaptive rate limiter that finds an API's hidden quota.
#[derive(Parser)]
#[command(name = "quotapace", version)]
enum Command {
    /// Run every mode through a story, and compare them
    Race(race::Args),
    /// Validate an appsettings.json, and show the options that it gives
    Check(check::Args),
}

/// Runs the command on the process's command line.
pub fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Race(args) => race::run(&args),
        Command::Check(args) => check::run(&args),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if output::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
