use std::process::Command;

use crate::Process;

/// A running `quotapace api`. It is killed on drop.
#[derive(Debug)]
pub struct ModelApi {
    /// Where it listens.
    pub url: String,
    _process: Process,
}

impl ModelApi {
    /// Starts `program`, which is the CLI, on a free port. `flags` are split at white space.
    pub fn start(mut program: Command, flags: &str) -> Self {
        let process =
            Process::spawn(program.args(["api", "--port", "0"]).args(flags.split_whitespace()));
        let url = process.receive().rsplit(' ').next().unwrap().trim().into();
        Self { url, _process: process }
    }
}
