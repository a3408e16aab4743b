//! Paces hyper's client, with a limiter for each host and a higher cost for writes.
//!
//!     cargo run -p quotapace-cli -- api
//!     cargo run -p quotapace --example tower -- http://127.0.0.1:8080

use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use quotapace::{Keyed, LimiterLayer, Options};
use tower::{BoxError, ServiceBuilder, ServiceExt};

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let url = std::env::args().nth(1).ok_or("give the URL to call")?;

    let layer = LimiterLayer::per_host(Keyed::new("api", Options::default())?)
        .cost(|request| if request.method().is_safe() { 1 } else { 5 });
    let hyper = Client::builder(TokioExecutor::new()).build_http();
    let client = ServiceBuilder::new().layer(layer).service(hyper);

    for _ in 0..20 {
        let request = http::Request::get(&url).body(String::new())?;
        println!("{}", client.clone().oneshot(request).await?.status());
    }
    Ok(())
}
