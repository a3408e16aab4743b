//! A limiter for each credential, with the options that the user gave.

use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::{Context, ensure};
use http::request::Parts;
use quotapace::{Keyed, Limiter, Limits, Options, Registry, Status};

use super::credential;
use super::fleets::Fleets;
use crate::settings_file;

const MOST_CREDENTIALS: usize = 10_000;
/// So many are more likely one client's changing tokens than as many quotas.
const SUSPICIOUSLY_MANY: usize = 200;

#[derive(clap::Args)]
pub struct LimiterArgs {
    /// A limit that you know, such as "500 requests/min", "200000 tokens/min" or "20 in flight"
    #[arg(long, alias = "limits", value_name = "LIMIT")]
    limit: Vec<String>,
    /// An appsettings.json with the limiter's options. It is read again when it changes
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// The limiter's name in that file, in metrics and in the fleet [default: the file's only one, or the API's host]
    #[arg(long)]
    name: Option<String>,
    /// Share the quota with the other proxies of this name, through Redis
    #[arg(long, value_name = "URL", env = "QUOTAPACE_REDIS", hide_env_values = true)]
    redis: Option<String>,
    /// Give all credentials one limiter, where they draw on one quota or keep changing
    #[arg(long)]
    one_limiter: bool,
}

pub struct Limiters {
    keyed: Keyed,
    /// With `--one-limiter`. Held, so that it is never forgotten.
    only: Option<Limiter>,
    fleets: Option<Fleets>,
    warning: Once,
}

impl Limiters {
    pub async fn start(args: &LimiterArgs, api_host: &str) -> anyhow::Result<Self> {
        let limits: Limits = args.limit.join(";").parse().context("--limit")?;
        let (name, keyed) = match &args.settings {
            Some(path) => from_file(path, args.name.as_deref(), limits)?,
            None => {
                let name = args.name.as_deref().unwrap_or(api_host);
                (name.into(), Keyed::new(name, Options { limits, ..Options::default() })?)
            }
        };
        let (fleets, most) = match &args.redis {
            Some(url) => (Some(Fleets::connect(name, url).await?), Fleets::MOST),
            None => (None, MOST_CREDENTIALS),
        };
        let keyed = keyed.max_keys(most);
        let only = args.one_limiter.then(|| keyed.get(""));
        Ok(Self { keyed, only, fleets, warning: Once::new() })
    }

    pub async fn of(&self, request: &Parts) -> Limiter {
        let key = if self.only.is_some() { String::new() } else { credential::key(request) };
        let limiter = self.keyed.get(&key);
        if self.keyed.key_count() >= SUSPICIOUSLY_MANY {
            self.warning.call_once(|| {
                tracing::warn!(
                    "{SUSPICIOUSLY_MANY} credentials each have a limiter; if they share a quota, use --one-limiter"
                );
            });
        }
        if let Some(fleets) = &self.fleets {
            fleets.join(key, &limiter).await;
        }
        limiter
    }

    /// Of each credential's limiter, and of those of its language models.
    pub fn statuses(&self) -> Vec<Status> {
        self.keyed.limiters().iter().map(Limiter::status).collect()
    }
}

/// The limiter's name and family, which follows the file from now on.
fn from_file(path: &Path, name: Option<&str>, limits: Limits) -> anyhow::Result<(String, Keyed)> {
    let preset = Options { limits, ..Options::aimd() };
    let (name, options) = settings_file::find(path, name, preset)?;
    ensure!(
        limits.is_empty() || options.limits == limits,
        "{} sets Limits, which would replace --limit; keep one of the two",
        path.display()
    );
    let registry = Registry::from_file(path)?.preset(&name, preset);
    let keyed = registry.keyed(&name)?;
    registry.watch();
    Ok((name, keyed))
}
