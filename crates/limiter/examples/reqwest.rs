//! Finds the quota of `quotapace api` through reqwest.
//!
//!     cargo run -p quotapace-cli -- api --quota 900 --window 5 --latency 0.01
//!     cargo run -p quotapace --example reqwest -- http://127.0.0.1:8080

use quotapace::{ControllerKind, Limiter, LimiterMiddleware, Options};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let url = std::env::args().nth(1).ok_or("give the URL to call")?;

    let options = Options { controller: ControllerKind::Learner, ..Options::default() };
    let limiter = Limiter::new("api", options)?;
    let client = reqwest_middleware::ClientBuilder::new(reqwest::Client::new())
        .with(LimiterMiddleware::new(limiter.clone()))
        .build();

    for _ in 0..600 {
        let response = client.get(&url).send().await?;
        println!("{} at {:.0} units a minute", response.status(), limiter.rate());
    }
    Ok(())
}
