//! What the reqwest middleware and the tower layer add to a request over loopback.
//!
//! Each is timed against a stand-in that answers at once, since its share of a real request is
//! smaller than that request's noise. The whole request, with and without it, is shown as well.

use std::convert::Infallible;
use std::hint::black_box;

use axum::body::Bytes;
use http::{Extensions, HeaderMap, HeaderName, Method};
use http_body_util::{BodyExt, Full};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use quotapace::{LimiterLayer, LimiterMiddleware};
use quotapace_bench::{nanos_per_call, repeat_async, warmed_up};
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware, Middleware, Next};
use serde_json::json;
use tokio::runtime::Runtime;
use tower::{Layer, Service, ServiceExt, service_fn};

const ROUNDS: usize = 101;
const USUAL: [(&str, &str); 3] =
    [("content-type", "application/json"), ("server", "bench"), ("cache-control", "no-store")];
const QUOTAS: [(&str, &[(&str, &str)]); 4] = [
    ("none", &[]),
    (
        "GitHub",
        &[
            ("x-ratelimit-limit", "5000000000000"),
            ("x-ratelimit-remaining", "4100000000000"),
            ("x-ratelimit-reset", "1800000917"),
            ("date", "Fri, 15 Jan 2027 08:00:00 GMT"),
        ],
    ),
    (
        "OpenAI",
        &[
            ("x-ratelimit-limit-requests", "5000000000000"),
            ("x-ratelimit-remaining-requests", "4999000000000"),
            ("x-ratelimit-reset-requests", "12ms"),
            ("x-ratelimit-limit-tokens", "2000000000000"),
            ("x-ratelimit-remaining-tokens", "1900000000000"),
            ("x-ratelimit-reset-tokens", "2.4s"),
        ],
    ),
    (
        "IETF",
        &[
            ("ratelimit", "\"min\";r=4100000000000;t=17"),
            ("ratelimit-policy", "\"min\";q=5000000000000;w=60"),
        ],
    ),
];

fn main() {
    let server = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_io().build();
    let client = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let (server, client) = (server.unwrap(), client.unwrap());
    let gets = QUOTAS.map(|quota| (quota, 0));
    let chats = [1000, 1_000_000].map(|prompt_bytes| (QUOTAS[2], prompt_bytes));
    println!("Client   Quota headers  Prompt, bytes  Request, µs  Paced, µs  Added, ns  Added");
    for ((dialect, quota), prompt_bytes) in gets.into_iter().chain(chats) {
        let headers: HeaderMap = (USUAL.iter().chain(quota))
            .map(|&(name, value)| (HeaderName::from_static(name), value.parse().unwrap()))
            .collect();
        let job = Job::new(&server.block_on(serve(headers.clone())), prompt_bytes);
        let label = format!("{dialect:13} {prompt_bytes:14}");
        row("reqwest", &label, through_reqwest(&client, &job, &headers));
        row("tower", &label, through_tower(&client, &job, &headers));
    }
}

/// What each contender sends in a round: GETs, or chat calls if there is a prompt.
struct Job {
    method: Method,
    url: String,
    body: Bytes,
    calls: u64,
}

impl Job {
    fn new(base: &str, prompt_bytes: usize) -> Self {
        if prompt_bytes == 0 {
            return Self { method: Method::GET, url: base.into(), body: Bytes::new(), calls: 200 };
        }
        let message = json!({ "role": "user", "content": "Why not?\n ".repeat(prompt_bytes / 10) });
        let body = json!({ "model": "small", "messages": [message] }).to_string().into();
        let calls = (2_000_000 / prompt_bytes as u64).min(200);
        Self { method: Method::POST, url: format!("{base}/v1/chat/completions"), body, calls }
    }
}

fn row(client: &str, label: &str, [bare, paced, stand_in, paced_stand_in]: [f64; 4]) {
    let added = paced_stand_in - stand_in;
    let (share, bare, paced) = (added / bare * 100.0, bare / 1e3, paced / 1e3);
    println!("{client:8} {label} {bare:12.1} {paced:10.1} {added:10.0} {share:5.1}%");
}

async fn serve(headers: HeaderMap) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let app = axum::Router::new().fallback(async move |_: Bytes| (headers, "{}"));
    tokio::spawn(axum::serve(listener, app).into_future());
    url
}

fn response(headers: &HeaderMap) -> http::Response<String> {
    let mut response = http::Response::new(String::new());
    response.headers_mut().clone_from(headers);
    // A real response has an extension too: its connection's addresses.
    response.extensions_mut().insert(0_u8);
    response
}

struct StandIn(HeaderMap);

#[async_trait::async_trait]
impl Middleware for StandIn {
    async fn handle(
        &self,
        _: reqwest::Request,
        _: &mut Extensions,
        _: Next<'_>,
    ) -> reqwest_middleware::Result<reqwest::Response> {
        Ok(response(&self.0).into())
    }
}

fn through_reqwest(runtime: &Runtime, job: &Job, headers: &HeaderMap) -> [f64; 4] {
    let reqwest = reqwest::Client::builder().no_proxy().build().unwrap();
    let bare = || ClientBuilder::new(reqwest.clone());
    let paced = || bare().with(LimiterMiddleware::new(warmed_up(runtime)));
    let stand_in = |client: ClientBuilder| client.with(StandIn(headers.clone()));
    let get = |client: ClientWithMiddleware| {
        repeat_async(runtime, async move || {
            let request = client.request(job.method.clone(), &job.url).body(job.body.clone());
            black_box(request.send().await.unwrap().bytes().await.unwrap());
        })
    };
    let [a, b, c, d] = &mut [bare(), paced(), stand_in(bare()), stand_in(paced())]
        .map(|client| get(client.build()));
    nanos_per_call(ROUNDS, job.calls, [a, b, c, d])
}

fn through_tower(runtime: &Runtime, job: &Job, headers: &HeaderMap) -> [f64; 4] {
    let hyper = Client::builder(TokioExecutor::new()).build_http();
    let headers: &'static _ = Box::leak(Box::new(headers.clone()));
    let stand_in = service_fn(|_| std::future::ready(Ok::<_, Infallible>(response(headers))));
    let layer = LimiterLayer::new(warmed_up(runtime));
    nanos_per_call(
        ROUNDS,
        job.calls,
        [
            &mut call(runtime, job, hyper.clone()),
            &mut call(runtime, job, layer.layer(hyper)),
            &mut call(runtime, job, stand_in),
            &mut call(runtime, job, layer.layer(stand_in)),
        ],
    )
}

fn call<S, B: BodyExt>(runtime: &Runtime, job: &Job, mut service: S) -> impl FnMut(u64)
where
    S: Service<http::Request<Full<Bytes>>, Response = http::Response<B>, Error: std::fmt::Debug>,
{
    repeat_async(runtime, async move || {
        let request = http::Request::builder().method(&job.method).uri(&job.url);
        let request = request.body(Full::new(job.body.clone())).unwrap();
        let response = service.ready().await.unwrap().call(request).await.unwrap();
        assert!(black_box(response.into_body().collect().await).is_ok());
    })
}
