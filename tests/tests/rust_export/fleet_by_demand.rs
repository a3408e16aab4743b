// In a project beside a checkout of Quotapace:
//   cargo add quotapace --path ../quotapace/crates/limiter --features reqwest
//   cargo add quotapace-redis --path ../quotapace/crates/redis
//   cargo add reqwest@0.13 reqwest-middleware@0.5 tokio --features tokio/full
// Run it with API_URL set to the address of your API, and REDIS_URL to your Redis.
use quotapace::{ControllerKind, Cost, Limiter, LimiterMiddleware, OptionError, Options};
use quotapace_redis::Fleet;

/// Make it once. Its clones share the quota.
pub fn limiter() -> Result<Limiter, OptionError> {
    let options = Options {
        instance_count: 2,
        initial_units_per_minute: 1500.0,
        min_units_per_minute: 200.0,
        max_units_per_minute: 5625.0,
        controller: ControllerKind::Aimd,
        ..Options::default()
    };
    Limiter::new("api", options)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let limiter = limiter()?;
    let redis_url = std::env::var("REDIS_URL")?;
    Fleet::named("api").join(&limiter, &redis_url).await?;
    let client = reqwest_middleware::ClientBuilder::new(reqwest::Client::new())
        .with(LimiterMiddleware::new(limiter))
        .build();

    // A call waits its turn, and is sent again if it is throttled.
    // The quota counts units, so give each call its cost.
    let response = client
        .get(std::env::var("API_URL")?)
        .with_extension(Cost::from(2))
        .send()
        .await?;
    println!("{} {}", response.status(), response.text().await?);
    Ok(())
}
