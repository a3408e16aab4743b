//! `manual PAGE` runs the first block of Rust in that page against the address in `API_URL`.
//! `cargo test` builds this, and so compiles every block. `tests/browser/examples.spec.js` runs it.

#![allow(dead_code, unused_variables, reason = "a fragment shows how to make a thing, and stops")]

use std::convert::Infallible;
use std::time::Duration;

use quotapace::*;
use quotapace_redis::Fleet;
use tower::{BoxError, ServiceBuilder, ServiceExt};

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let page = std::env::args().nth(1).ok_or("name a page")?;
    let block = (page.as_str(), 0);

    // What the fragments take for granted.
    let limiter = Limiter::new("api", Options::default())?;
    let (client, url, redis_url) = (reqwest::Client::new(), "", String::new());
    let request = http::Request::new(String::new());
    let handler = axum::routing::get(async || ());
    let hyper_client = tower::service_fn(async |_: http::Request<String>| {
        Ok::<_, Infallible>(http::Response::new(String::new()))
    });

    include!(concat!(env!("OUT_DIR"), "/blocks.rs"));
    Ok(())
}
