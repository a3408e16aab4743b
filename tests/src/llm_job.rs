//! A batch of chat calls against `quotapace api`: its prompts, its ideal time and its Rust client.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use quotapace::{Limiter, LimiterMiddleware, Options, Time};
use quotapace_sim::api::WallClock;
use quotapace_sim::scenario::Param;
use quotapace_sim::script::ScriptedApi;
use quotapace_sim::{Entrant, Scenario};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use reqwest_middleware::ClientBuilder;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use crate::ModelApi;

const TINY_PROMPT_TOKENS: std::ops::Range<u32> = 5..25;
const LARGE_PROMPT_TOKENS: std::ops::Range<u32> = 500..1300;
const ANSWER_TOKENS: u32 = 50;

/// The first half of its calls have tiny prompts, and the rest have large ones.
#[derive(Debug)]
pub struct LlmJob {
    /// How many calls it makes.
    pub calls: usize,
    /// How many of them may be open at once.
    pub workers: usize,
    /// The API's flags, each with its value.
    pub api: Vec<(&'static str, String)>,
}

/// How a job went for its client.
#[derive(Clone, Copy, Debug)]
pub struct Report {
    /// From the first call until the last answer.
    pub time: Duration,
    /// The calls that ended in anything but a success.
    pub lost: usize,
}

impl LlmJob {
    /// Starts its API. `program` is the CLI.
    pub fn start_api(&self, program: Command) -> ModelApi {
        let flags: String =
            self.api.iter().map(|(flag, value)| format!("--{flag}={value} ")).collect();
        ModelApi::start(program, &flags)
    }

    /// Each call's body, with the tokens that the API counts for it.
    pub fn chats(&self) -> impl Iterator<Item = (Value, u32)> {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        (0..self.calls).map(move |call| {
            let is_tiny = call < self.calls / 2;
            let tokens =
                random.random_range(if is_tiny { TINY_PROMPT_TOKENS } else { LARGE_PROMPT_TOKENS });
            let message = json!({ "role": "user", "content": "word".repeat(tokens as usize) });
            let chat = json!({ "model": "m", "messages": [message], "max_tokens": ANSWER_TOKENS });
            (chat, tokens + ANSWER_TOKENS)
        })
    }

    /// Makes the calls through a reqwest client that is told nothing.
    pub async fn run(&self, url: &str) -> Report {
        let client = ClientBuilder::new(reqwest::Client::builder().no_proxy().build().unwrap())
            .with(LimiterMiddleware::new(Limiter::new("llm", Options::default()).unwrap()))
            .build();
        let bodies: Vec<_> = self.chats().map(|(chat, _)| chat.to_string()).collect();
        let workers = Arc::new(Semaphore::new(self.workers));
        let (start, mut calls) = (Instant::now(), JoinSet::new());
        for body in bodies {
            let worker = workers.clone().acquire_owned().await;
            let sent = client.post(format!("{url}/v1/chat/completions")).body(body).send();
            calls.spawn(async {
                let _busy = worker;
                sent.await.ok()?.error_for_status().ok()?.bytes().await.ok()
            });
        }
        let lost = calls.join_all().await.iter().filter(|answer| answer.is_none()).count();
        Report { time: start.elapsed(), lost }
    }

    /// The time of a sender that sees inside the API, and sends each call in turn at the first
    /// instant at which there is room for it and a worker is free.
    pub fn ideal_time(&self) -> Duration {
        let mut scenario = Scenario::default();
        for (flag, value) in &self.api {
            Param::named(flag).unwrap().set(&mut scenario, value).unwrap();
        }
        let mut seen_inside = scenario.start_api();
        let mut served = ScriptedApi::new(&scenario, &Entrant::yours(Options::default()));
        let mut free_at = BinaryHeap::from(vec![Reverse(Time::ZERO); self.workers]);
        let (mut now, mut end) = (Time::ZERO, Time::ZERO);
        for (_, cost) in self.chats() {
            now = seen_inside.accepts_at(now.max(free_at.pop().unwrap().0), cost);
            seen_inside.call(now, cost);
            let reply = served.call(now, cost, &WallClock::SIMULATED);
            assert_eq!(reply.head.status, 200);
            free_at.push(Reverse(now + reply.latency));
            end = end.max(now + reply.latency);
        }
        end - Time::ZERO
    }
}
