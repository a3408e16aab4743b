//! The clients in `tests/sdk`, which use the official SDKs and the installed packages.

use std::io::{Write, read_to_string};
use std::process::{Command, Stdio};
use std::time::Duration;

use quotapace_tests::llm_job::Report;
use serde_json::Value;
use tempfile::TempDir;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

#[derive(Clone, Copy)]
pub enum Language {
    Python,
    JavaScript,
}

pub struct Sdks(TempDir);

impl Sdks {
    pub fn install() -> Self {
        let folder = TempDir::new().unwrap();
        let mut install = Command::new(format!("{ROOT}/tests/sdk/run"));
        install.args(["install", &format!("{ROOT}/target/packages")]).arg(folder.path());
        assert!(install.status().unwrap().success(), "run ./dev package first");
        Self(folder)
    }

    /// How the job went, and how long the client was ready to run but had no core.
    pub async fn run(&self, language: Language, set_up: &str, order: Value) -> (Report, Duration) {
        let (program, script) = match language {
            Language::Python => (format!("{ROOT}/tests/sdk/.venv/bin/python"), "llm_job.py"),
            Language::JavaScript => ("node".into(), "llm_job.js"),
        };
        let mut command = Command::new(program);
        command.args([script, set_up]).current_dir(self.0.path().join("project"));
        command.env("PYTHONPATH", self.0.path().join("site")).env("no_proxy", "127.0.0.1");
        tokio::task::spawn_blocking(move || run(command, &order)).await.unwrap()
    }
}

fn run(mut command: Command, order: &Value) -> (Report, Duration) {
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
