//! The clients in `tests/sdk`, which use the official SDKs and the installed packages.

use std::io::{Write, read_to_string};
use std::process::{Command, Stdio};
use std::time::Duration;

use quotapace_tests::llm_job::Report;
use serde_json::Value;

pub const PYTHON: &str = "llm_job.py";
pub const JAVASCRIPT: &str = "llm_job.js";

/// How the job went, and how long the client was ready to run but had no core.
pub fn run(mut command: Command, order: &Value) -> (Report, Duration) {
    let mut client = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    client.stdin.take().unwrap().write_all(order.to_string().as_bytes()).unwrap();
    let printed = read_to_string(client.stdout.take().unwrap()).unwrap();
    // Linux keeps this until the process has been waited for.
    let schedule = std::fs::read_to_string(format!("/proc/{}/schedstat", client.id())).unwrap();
    let starved = Duration::from_nanos(schedule.split(' ').nth(1).unwrap().parse().unwrap());
    assert!(client.wait().unwrap().success(), "{command:?} failed");
    let (secs, lost) = serde_json::from_str(&printed).unwrap();
    (Report { time: Duration::from_secs_f64(secs), lost }, starved)
}
