//! With no options, no call of a batch is lost.

#[allow(dead_code, reason = "its main is not called")]
#[path = "../../../crates/limiter/examples/reqwest.rs"]
mod readme_example;

use std::process::Command;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use quotapace::{Cost, LimiterMiddleware, Time};
use quotapace_sim::api::WallClock;
use quotapace_sim::scenario::Param;
use quotapace_sim::script::{Reply, ScriptedApi};
use quotapace_sim::{Entrant, Scenario};
use quotapace_tests::llm_job::LlmJob;
use reqwest_middleware::ClientWithMiddleware;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::Instant;

use crate::stand_in::{self, answer};
use crate::support::told_nothing;

/// Half of the 1,024 descriptors that a process usually has.
const MOST_CONNECTIONS: u32 = 512;

type Params = &'static [(&'static str, &'static str)];

/// The simulator's API on tokio's clock, as a function from a cost to a reply.
fn model_api(params: Params) -> impl FnMut(u32) -> Reply {
    let mut scenario = Scenario::default();
    for (name, value) in params {
        Param::named(name).unwrap().set(&mut scenario, value).unwrap();
    }
    let mut api = ScriptedApi::new(&scenario, &Entrant::yours(scenario.base_options()));
    let start = Instant::now();
    move |cost| {
        let now = Time::ZERO + start.elapsed();
        let reply = api.call(now, cost, &WallClock::SIMULATED);
        if reply.head.status == 200 {
            api.end_call(now);
        }
        reply
    }
}

fn client(params: Params, cost: u32) -> ClientWithMiddleware {
    let mut api = model_api(params);
    let serve = move |_: &_| {
        let reply = api(cost);
        (reply.latency, answer(reply.head.status, &reply.head.lines().collect::<Vec<_>>(), "").1)
    };
    stand_in::client(LimiterMiddleware::new(told_nothing()), serve).0
}

/// How many of `calls` succeed, with `workers` at a time.
async fn done(params: Params, calls: usize, workers: usize, cost: u32) -> usize {
    let client = client(params, cost);
    let call = |_| client.get("http://api.test").with_extension(Cost::from(cost)).send();
    let answers = stream::iter(0..calls).map(call).buffer_unordered(workers);
    answers.filter_map(async |answer| answer.ok()?.error_for_status().ok()).count().await
}

#[tokio::test(start_paused = true)]
async fn calls_that_are_spawned_at_once_are_all_done() {
    let client = client(&[("quota", "900"), ("window", "5")], 1);
    let calls: JoinSet<_> = (0..3000).map(|_| client.get("http://api.test").send()).collect();
    assert!(calls.join_all().await.into_iter().all(|answer| answer.unwrap().status() == 200));
}

#[tokio::test(start_paused = true)]
async fn a_wide_stream_of_calls_is_all_done() {
    assert_eq!(done(&[("quota", "3000")], 10_000, 2500, 1).await, 10_000);
}

#[tokio::test(start_paused = true)]
async fn a_tiny_quota_loses_no_call_however_it_refuses() {
    for params in [
        &[("quota", "15")][..],
        &[("quota", "15"), ("retry-after", "1")],
        &[("quota", "15"), ("bare-503", "true")],
    ] {
        assert_eq!(done(params, 300, 32, 1).await, 300, "{params:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn costs_in_the_thousands_are_all_done() {
    assert_eq!(done(&[("quota", "200000")], 200, 200, 1000).await, 200);
}

#[tokio::test(start_paused = true)]
async fn an_api_that_slows_down_and_never_refuses_is_not_crowded() {
    const EACH: Duration = Duration::from_millis(2);
    let (crowd, mut free_at) = (Arc::new(AtomicU32::new(0)), Instant::now());
    let largest = Arc::clone(&crowd);
    let (client, _) = stand_in::client(LimiterMiddleware::new(told_nothing()), move |_| {
        free_at = free_at.max(Instant::now()) + EACH;
        let latency = free_at - Instant::now();
        crowd.fetch_max(latency.div_duration_f64(EACH) as u32, Relaxed);
        (latency, answer(200, &[], "").1)
    });
    let calls: JoinSet<_> = (0..10_000).map(|_| client.get("http://api.test").send()).collect();
    assert!(calls.join_all().await.iter().all(Result::is_ok));
    assert!(largest.load(Relaxed) <= MOST_CONNECTIONS, "{largest:?}");
}

struct Server {
    api: Box<dyn FnMut(u32) -> Reply + Send>,
    served: Vec<u32>,
    connections: u32,
}

async fn serve_items(socket: TcpStream, server: Arc<Mutex<Server>>) -> Option<()> {
    let mut lines = BufReader::new(socket).lines();
    loop {
        let item: usize = lines.next_line().await.ok()??.split(['/', ' ']).nth(3)?.parse().ok()?;
        while !lines.next_line().await.ok()??.is_empty() {}
        let status = {
            let mut server = server.lock().unwrap();
            let status = (server.api)(1).head.status;
            server.served[item] += u32::from(status == 200);
            status
        };
        tokio::time::sleep(Duration::from_millis(5)).await;
        let reply = format!("HTTP/1.1 {status} -\r\nContent-Length: 0\r\n\r\n");
        lines.get_mut().write_all(reply.as_bytes()).await.ok()?;
    }
}

#[tokio::test]
async fn the_readme_example_has_each_of_its_calls_served_once_over_few_connections() {
    let api = Box::new(model_api(&[("api", "bucket"), ("quota", "90000"), ("window", "0.2")]));
    let server = Arc::new(Mutex::new(Server { api, served: vec![0; 10_000], connections: 0 }));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, shared) = (format!("http://{}", listener.local_addr().unwrap()), server.clone());
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            shared.lock().unwrap().connections += 1;
            tokio::spawn(serve_items(socket, shared.clone()));
        }
    });
    readme_example::fetch_all(&url).await.unwrap();
    let server = server.lock().unwrap();
    assert!(server.served.iter().all(|&times| times == 1));
    assert!(server.connections <= MOST_CONNECTIONS, "{}", server.connections);
}

#[tokio::test]
async fn a_short_llm_job_loses_nothing_with_headers_or_without() {
    let run = async |headers: &str| {
        let api = [
            ("api", "bucket"),
            ("quota", "1500000"),
            ("window", "1"),
            ("api-limits", "50 requests/s bucket"),
            ("latency", "0.05"),
            ("headers", headers),
        ];
        let job = LlmJob {
            calls: 200,
            workers: 200,
            api: api.map(|(flag, value)| (flag, value.into())).into(),
        };
        let api = job.start_api(Command::new(env!("CARGO_BIN_EXE_quotapace-under-test")));
        job.run(&api.url).await.lost
    };
    assert_eq!(tokio::join!(run("openai"), run("none")), (0, 0));
}
