//! The simulator's model API as an HTTP server.

use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Context;
use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{AppendHeaders, IntoResponse, Response};
use http_body_util::BodyExt;
use quotapace_core::Time;
use quotapace_core::options::text::quoted;
use quotapace_sim::api::{Answer, Status};
use quotapace_sim::script::ScriptedApi;
use serde_json::json;
use tokio::net::TcpListener;

use crate::output;
use crate::setup_args::SetupArgs;

const MAX_COST: u32 = 1_000_000;
const MAX_SPEED: f64 = 100.0;
/// These describe the clients. They are still accepted, so that a race's flags serve as they are.
const CLIENT_FLAGS: [&str; 11] = [
    "settings",
    "name",
    "instances",
    "demand",
    "costs",
    "fleet",
    "configured",
    "hot",
    "length",
    "trace",
    "backlog",
];

#[derive(clap::Args)]
#[command(
    after_help = "Any method and path is a call. It costs 1 unit, or what ?cost=N or the header \
                  X-Cost says. The story starts with the first call.",
    mut_args = |flag: clap::Arg| {
        let of_clients = CLIENT_FLAGS.contains(&flag.get_id().as_str());
        flag.hide(of_clients)
    }
)]
pub struct Args {
    /// The port on 127.0.0.1; 0 takes a free one
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// Model seconds per real second. Windows, latency and the waits in headers all shrink by it
    #[arg(long, value_name = "TIMES", default_value_t = 1.0, value_parser = speed)]
    speed: f64,
    #[command(flatten)]
    setup: SetupArgs,
}

fn speed(text: &str) -> Result<f64, String> {
    let speed = text.parse().ok().filter(|speed| (1.0..=MAX_SPEED).contains(speed));
    speed.ok_or_else(|| format!("it must be a number from 1 to {MAX_SPEED}"))
}

struct Server {
    speed: f64,
    /// `RateLimit-Policy`.
    policy: String,
    /// The API, and the time of its first call.
    api: Mutex<(ScriptedApi, Option<Instant>)>,
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(args: &Args) -> anyhow::Result<()> {
    let scenario = args.setup.setup()?.scenario;
    let api = ScriptedApi::new(&scenario);
    let window = field_secs(scenario.api.window / args.speed);
    let policy = format!("\"quota\";q={};w={window}", api.nominal_capacity().floor());
    let server = Server { speed: args.speed, policy, api: Mutex::new((api, None)) };

    let listener =
        TcpListener::bind((Ipv4Addr::LOCALHOST, args.port)).await.with_context(|| {
            format!("cannot listen on port {}; choose another with --port", args.port)
        })?;
    output::print(format_args!("Listening on http://{}", listener.local_addr()?))?;
    Ok(axum::serve(listener, Router::new().fallback(call).with_state(Arc::new(server))).await?)
}

async fn call(State(server): State<Arc<Server>>, request: Request) -> Response {
    let cost = cost_of(&request);
    // A body left unread would cost the client its connection.
    let mut body = request.into_body();
    while let Some(Ok(_)) = body.frame().await {}
    let cost = match cost {
        Ok(cost) => cost,
        Err(error) => {
            return reply(StatusCode::BAD_REQUEST, Vec::new(), &json!({ "error": error }));
        }
    };
    let (answer, latency) = server.decide(cost);
    if !latency.is_zero() {
        tokio::time::sleep(latency.div_f64(server.speed)).await;
    }
    let (status, body) = match answer.status {
        Status::Accepted => (StatusCode::OK, json!({ "cost": cost })),
        Status::OverQuota => (StatusCode::TOO_MANY_REQUESTS, json!({ "error": "over the quota" })),
        Status::Down => (StatusCode::SERVICE_UNAVAILABLE, json!({ "error": "the API is down" })),
    };
    reply(status, server.headers(answer), &body)
}

fn cost_of(request: &Request) -> Result<u32, String> {
    let in_query = request.uri().query().into_iter().flat_map(|query| query.split('&'));
    let in_query = in_query.filter_map(|pair| pair.strip_prefix("cost=")).map(Into::into);
    let in_header =
        request.headers().get("x-cost").map(|cost| String::from_utf8_lossy(cost.as_bytes()));
    let Some(text) = in_query.chain(in_header).next() else { return Ok(1) };
    text.parse().ok().filter(|cost| *cost <= MAX_COST).ok_or_else(|| {
        format!("the cost is {}, but must be a whole number from 0 to {MAX_COST}", quoted(&text))
    })
}

type Headers = Vec<(&'static str, String)>;

fn reply(status: StatusCode, headers: Headers, body: &serde_json::Value) -> Response {
    let json = [(header::CONTENT_TYPE, "application/json")];
    (status, json, AppendHeaders(headers), format!("{body}\n")).into_response()
}

impl Server {
    fn decide(&self, cost: u32) -> (Answer, Duration) {
        let (api, started) = &mut *self.api.lock().expect("the model API does not panic");
        let elapsed = started.get_or_insert_with(Instant::now).elapsed();
        api.call(Time::ZERO + elapsed.mul_f64(self.speed), cost)
    }

    fn headers(&self, answer: Answer) -> Headers {
        let real_secs = |secs: u32| f64::from(secs) / self.speed;
        let mut headers = Vec::new();
        if let Some(wait) = answer.retry_after.map(real_secs) {
            headers.push(("retry-after", wait.ceil().to_string()));
            // `Retry-After` cannot hold a fraction.
            if wait.fract() != 0.0 {
                headers.push(("retry-after-ms", (wait * 1e3).ceil().to_string()));
            }
        }
        if let Some(room) = answer.room {
            let grows_in = field_secs(real_secs(room.grows_in));
            headers.push(("ratelimit-policy", self.policy.clone()));
            headers.push(("ratelimit", format!("\"quota\";r={};t={grows_in}", room.remaining)));
        }
        headers
    }
}

/// A structured field holds three decimals at most.
fn field_secs(secs: f64) -> f64 {
    (secs * 1e3).round() / 1e3
}
