//! Retries with `backon`, outside the limiter, so that each attempt pays and is learned from.
//!
//!     cargo run -p quotapace-cli -- api --quota 60 --window 5
//!     cargo run -p quotapace --example retry -- http://127.0.0.1:8080

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use quotapace::{Feedback, Limiter, LimiterMiddleware, Options};
use reqwest::Response;
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware, Result};

const LONGEST_WAIT: Duration = Duration::from_secs(300);

/// Up to four attempts. It gives the last response, which may still be a throttle.
pub async fn get_with_retries(client: &ClientWithMiddleware, url: &str) -> Result<Response> {
    let throttle = |response: &Response| {
        response.extensions().get::<Feedback>().copied().filter(|read| read.outcome.is_throttle())
    };
    let attempt = || async {
        match client.get(url).send().await {
            Ok(response) if throttle(&response).is_some() => Err(response),
            finished => Ok(finished),
        }
    };
    let wait = |response: &Response, backoff: Option<Duration>| {
        let asked = throttle(response)?.retry_after;
        backoff.map(|backoff| asked.unwrap_or(backoff)).filter(|wait| *wait <= LONGEST_WAIT)
    };
    attempt.retry(ExponentialBuilder::new().with_jitter()).adjust(wait).await.unwrap_or_else(Ok)
}

#[tokio::main]
async fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let url = std::env::args().nth(1).ok_or("give the URL to call")?;
    let middleware = LimiterMiddleware::new(Limiter::new("api", Options::default())?);
    let client = ClientBuilder::new(reqwest::Client::new()).with(middleware).build();
    for _ in 0..8 {
        println!("{}", get_with_retries(&client, &url).await?.status());
    }
    Ok(())
}
