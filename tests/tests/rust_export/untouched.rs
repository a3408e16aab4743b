// In a project beside a checkout of Quotapace:
//   cargo add quotapace --path ../quotapace/crates/limiter --features reqwest
//   cargo add reqwest@0.13 reqwest-middleware@0.5 tokio --features tokio/full
// Run it with API_URL set to the address of your API.
use std::time::Duration;

use quotapace::{Limiter, LimiterMiddleware, OptionError, Options};

/// Make it once. Its clones share the quota.
pub fn limiter() -> Result<Limiter, OptionError> {
    let options = Options {
        instance_count: 2,
        queue_limit: 500,
        max_wait: Duration::from_secs(100),
        ..Options::default()
    };
    Limiter::new("api", options)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let limiter = limiter()?;
    let client = reqwest_middleware::ClientBuilder::new(reqwest::Client::new())
        .with(LimiterMiddleware::new(limiter))
        .build();

    // A call waits its turn, and is sent again if it is throttled.
    let response = client
        .get(std::env::var("API_URL")?)
        .send()
        .await?;
    println!("{} {}", response.status(), response.text().await?);
    Ok(())
}
