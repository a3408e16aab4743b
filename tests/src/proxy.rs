use std::process::Command;

use crate::Process;

/// A running `quotapace proxy`. It is killed on drop.
#[derive(Debug)]
pub struct Proxy {
    /// Where it listens.
    pub url: String,
    /// Where its metrics are, if `--metrics-port` was given.
    pub metrics_url: Option<String>,
    /// The process.
    pub process: Process,
}

impl Proxy {
    /// Starts `program`, which is the CLI, on a free port and in front of `api`.
    pub fn start(mut program: Command, api: &str, flags: &[&str]) -> Self {
        program.env_remove("QUOTAPACE_REDIS").args(["proxy", api, "--port", "0"]).args(flags);
        let process = Process::spawn(&mut program);
        let printed = || process.receive().rsplit(' ').next().unwrap().to_owned();
        let url = printed();
        Self { url, metrics_url: flags.contains(&"--metrics-port").then(printed), process }
    }

    /// Its host and port.
    pub fn address(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    /// Its metrics, as text.
    pub async fn metrics(&self) -> String {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let response = client.get(self.metrics_url.as_ref().unwrap()).send().await.unwrap();
        response.text().await.unwrap()
    }

    /// The sum of the series whose lines begin with `name`.
    pub async fn metric(&self, name: &str) -> f64 {
        let metrics = self.metrics().await;
        let series = metrics.lines().filter(|line| line.starts_with(name));
        series.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }

    /// Waits until `quotapace_proxy_{name}` is `value`.
    pub async fn reaches(&self, name: &str, value: u32) {
        let name = format!("quotapace_proxy_{name}");
        let what = format!("{name} was {value}");
        crate::patience::at_last(&what, async || self.metric(&name).await == f64::from(value))
            .await;
    }
}
