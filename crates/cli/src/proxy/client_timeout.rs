//! A client's timeout runs while its call waits. Some can be started over, and some foreseen.

use std::pin::Pin;
use std::task::Context;
use std::time::Duration;

use http::HeaderMap;
use http::header::USER_AGENT;
use quotapace_http::Sdk;
use tokio::time::Sleep;

/// Boxed, since most calls have none.
type Timer = Pin<Box<Sleep>>;

pub struct ClientTimeout {
    last_start: Option<Timer>,
    /// The gap between two, and the next.
    beats: Option<(Duration, Timer)>,
}

impl ClientTimeout {
    pub fn of(headers: &HeaderMap) -> Self {
        let sdk = Sdk::of(headers, Sdk::USUAL_TIMEOUT);
        let gap = sdk.map_or_else(|| gap_for_library(headers), Sdk::heartbeat);
        let last_start = sdk.and_then(Sdk::longest_wait).map(timer);
        Self { last_start, beats: gap.map(|gap| (gap, timer(gap))) }
    }

    /// Whether it is too late to begin an attempt. The task is woken when it becomes so.
    pub fn is_near(&mut self, context: &mut Context<'_>) -> bool {
        self.last_start.as_mut().is_some_and(|it| it.as_mut().poll(context).is_ready())
    }

    /// The task is woken when the next is due.
    pub fn take_due_beat(&mut self, context: &mut Context<'_>) -> bool {
        let mut is_due = false;
        while let Some((gap, next)) = &mut self.beats
            && next.as_mut().poll(context).is_ready()
        {
            (*next, is_due) = (timer(*gap), true);
        }
        is_due
    }
}

/// For those that take an interim response and have a read timeout by default: httpx's is 5 s, and
/// that of Node's `fetch` 5 minutes.
fn gap_for_library(headers: &HeaderMap) -> Option<Duration> {
    match headers.get(USER_AGENT)?.as_bytes() {
        b"node" | b"undici" => Some(Duration::from_secs(30)),
        other => other.starts_with(b"python-httpx").then_some(Duration::from_secs(1)),
    }
}

fn timer(wait: Duration) -> Timer {
    Box::pin(tokio::time::sleep(wait))
}
