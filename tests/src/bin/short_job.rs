//! A process that joins a fleet, makes a few calls and returns from `main`, as a cron job does.
//!
//! Its arguments are the URL of Redis, the number of calls, and perhaps the seconds of a
//! `Retry-After` with which the last is throttled. It prints the rate and the pause that it began with,
//! and fails if it has warned of Redis.

use std::time::Duration;

use quotapace::{Feedback, Limiter, Options};
use quotapace_redis::Fleet;
use quotapace_tests::warnings;

fn main() {
    warnings::start_counting();
    job().unwrap();
    assert_eq!(warnings::count(), 0, "it warned of Redis");
}

#[tokio::main]
async fn job() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let options = Options { initial_units_per_minute: 1200.0, ..Options::aimd() };
    let limiter = Limiter::new("api", options)?;
    Fleet::named("api").join(&limiter, &arguments[0]).await?;
    println!("{:.0} {}", limiter.rate(), limiter.paused_for().unwrap_or_default().as_secs());
    for _ in 0..arguments[1].parse()? {
        limiter.acquire(1).await?.report(Feedback::accepted());
    }
    if let Some(secs) = arguments.get(2) {
        let wait = Duration::from_secs(secs.parse()?);
        limiter.acquire(1).await?.report(Feedback::throttled(Some(wait)));
    }
    Ok(())
}
