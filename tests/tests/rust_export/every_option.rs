// In a project beside a checkout of Quotapace:
//   cargo add quotapace --path ../quotapace/crates/limiter --features reqwest
//   cargo add reqwest@0.13 reqwest-middleware@0.5 tokio --features tokio/full
// Run it with API_URL set to the address of your API.
use std::time::Duration;

use quotapace::{Cost, Limiter, LimiterMiddleware, OptionError, Options, Priority};

/// Make it once. Its clones share the quota.
pub fn limiter() -> Result<Limiter, OptionError> {
    let options = Options {
        instance_count: 3,
        limits: "90 requests/s".parse()?,
        reserve: 0.1,
        initial_units_per_minute: 900.5,
        min_units_per_minute: 300.0,
        max_units_per_minute: f64::INFINITY,
        decrease_cooldown: Duration::from_millis(250),
        burst: Duration::new(2, 100),
        queue_limit: 7,
        max_wait: Duration::from_secs(86400),
        max_pause: Duration::from_secs(0),
        max_request_units: 9,
        aimd: quotapace::Aimd {
            increase_step: 1e21,
            ..Default::default()
        },
        cubic: quotapace::Cubic {
            beta: 0.5,
            scale_constant: 2.0,
        },
        ..Options::default()
    };
    Limiter::new("a \"quoted\" {name} \\ é", options)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let limiter = limiter()?;
    let client = reqwest_middleware::ClientBuilder::new(reqwest::Client::new())
        .with(LimiterMiddleware::new(limiter))
        .build();

    // A call waits its turn, and is sent again if it is throttled.
    // The quota counts units, so give each call its cost.
    // An interactive call goes first. Leave that out for the batch.
    let response = client
        .get(std::env::var("API_URL")?)
        .with_extension(Cost::from(2))
        .with_extension(Priority::Interactive)
        .send()
        .await?;
    println!("{} {}", response.status(), response.text().await?);
    Ok(())
}
