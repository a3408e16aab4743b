//! Default options against limiters that nobody here wrote: nginx and express-rate-limit.
//!
//! It needs `nginx` on PATH, and the packages of tests/sdk. `REAL_SERVERS_SECS` sets the length.

use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use futures_util::future::join_all;
use quotapace::{Limiter, LimiterMiddleware, Options};
use quotapace_tests::Process;
use reqwest::{Request, Response};
use reqwest_middleware::{ClientBuilder, Middleware, Next};

const WORKERS: usize = 64;
const EXPRESS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/sdk/limited-server.js");

enum Server {
    /// The directives of its zone, and of its location.
    Nginx(&'static str, &'static str),
    /// A route of limited-server.js.
    Express(&'static str),
}

/// A name, the server, the milliseconds that a success takes, and the calls a second that it allows.
const CASES: [(&str, Server, u32, f64); 8] = [
    ("nginx, 70 a second, 503", Server::Nginx("rate=70r/s", "limit_req zone=ZONE"), 50, 70.0),
    ("nginx, 5 a second, 503", Server::Nginx("rate=5r/s", "limit_req zone=ZONE"), 50, 5.0),
    (
        "nginx, 20 a second and a burst, 429",
        Server::Nginx("rate=20r/s", "limit_req zone=ZONE burst=20 nodelay; limit_req_status 429"),
        200,
        20.0,
    ),
    ("nginx, 6 at once, 503", Server::Nginx("", "limit_conn ZONE 6"), 500, 12.0),
    ("express, 10 a second, IETF headers", Server::Express("ietf"), 50, 10.0),
    ("express, 200 in 10 s, X- headers", Server::Express("legacy"), 50, 20.0),
    ("express, 10 a second, no headers", Server::Express("silent"), 50, 10.0),
    ("express, 300 in 15 s, no headers", Server::Express("silent-long"), 50, 20.0),
];

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let secs = std::env::var("REAL_SERVERS_SECS").map_or(120, |secs| secs.parse().unwrap());
    let express = Process::spawn(Command::new("node").arg(EXPRESS));
    let express_port: u16 = express.receive().parse().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let (_nginx, nginx_port) = start_nginx(folder.path(), express_port).await;

    let runs = CASES.iter().enumerate().map(|(index, (_, server, millis, _))| {
        let url = match server {
            Server::Nginx(..) => format!("http://127.0.0.1:{nginx_port}/{index}/?ms={millis}"),
            Server::Express(route) => {
                format!("http://127.0.0.1:{express_port}/{route}?ms={millis}")
            }
        };
        work(url, Duration::from_secs(secs))
    });
    println!("{:38} {:>6} {:>10} {:>5}", "", "Used", "Throttled", "Lost");
    for ((name, _, _, allowed), counts) in CASES.iter().zip(join_all(runs).await) {
        let [accepted, refused, lost] = [&counts.accepted, &counts.refused, &counts.lost]
            .map(|count| f64::from(count.load(Relaxed)));
        let used = 100.0 * accepted / (allowed * secs as f64);
        let throttled = 100.0 * refused / (accepted + refused);
        println!("{name:38} {used:5.1}% {throttled:9.2}% {lost:5}");
    }
}

async fn start_nginx(folder: &Path, upstream: u16) -> (Process, u16) {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let (mut zones, mut locations) = (String::new(), String::new());
    for (index, (_, server, ..)) in CASES.iter().enumerate() {
        let Server::Nginx(rate, limit) = server else { continue };
        let kind = if rate.is_empty() { "conn" } else { "req" };
        zones += &format!("limit_{kind}_zone $server_port zone=z{index}:1m {rate};");
        let limit = limit.replace("ZONE", &format!("z{index}"));
        locations +=
            &format!("location /{index}/ {{ {limit}; proxy_pass http://127.0.0.1:{upstream}/; }}");
    }
    let http = format!("access_log off; {zones} server {{ listen 127.0.0.1:{port}; {locations} }}");
    (quotapace_tests::start_nginx(folder, port, &http).await, port)
}

/// Inside the limiter, so that it sees every attempt.
#[derive(Default)]
struct Counts {
    accepted: AtomicU32,
    refused: AtomicU32,
    lost: AtomicU32,
}

#[async_trait::async_trait]
impl Middleware for Counts {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut http::Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        let response = next.run(request, extensions).await?;
        if response.status().is_success() { &self.accepted } else { &self.refused }
            .fetch_add(1, Relaxed);
        Ok(response)
    }
}

/// An endless backlog through the README's client, for `length`.
async fn work(url: String, length: Duration) -> Arc<Counts> {
    let counts = Arc::new(Counts::default());
    let client = ClientBuilder::new(reqwest::Client::new())
        .with(LimiterMiddleware::new(Limiter::new("api", Options::default()).unwrap()))
        .with_arc(counts.clone())
        .build();
    let worker = async || {
        loop {
            let done = match client.get(&url).send().await {
                Ok(response) => response.status().is_success() && response.bytes().await.is_ok(),
                Err(_) => false,
            };
            counts.lost.fetch_add(u32::from(!done), Relaxed);
        }
    };
    _ = tokio::time::timeout(length, join_all((0..WORKERS).map(|_| worker()))).await;
    counts
}
