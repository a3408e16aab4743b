//! A fleet's store in Redis, as one member sees it.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::time::Duration;

use quotapace_core::Time;
use quotapace_core::fleet::{BEATS_TO_EXPIRE, Heartbeat, MEMORY, Reply, Row};
use redis::{Script, ScriptInvocation};

use crate::Error;
use crate::keys::Keys;
use crate::link::Link;

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("roster.lua")));

/// One member's place on the roster.
pub(crate) struct Seat {
    pub link: Link,
    pub keys: Keys,
    id: String,
    lifetime: Duration,
}

impl Seat {
    pub fn new(link: Link, keys: Keys, heartbeat: Duration) -> Self {
        // Random, since containers share process numbers and one process may hold many members.
        let process = std::process::id();
        let id = format!("{process}-{:016x}", RandomState::new().hash_one(process));
        Self { link, keys, id, lifetime: heartbeat * BEATS_TO_EXPIRE }
    }

    /// As `Roster::exchange` in the core, with Redis's time besides.
    pub async fn exchange(
        &self,
        heartbeat: Option<&Heartbeat>,
        timeout: Duration,
    ) -> Result<(Reply, Time), Error> {
        let (now_us, others, remembered, learned_rate, pause_ms): (u64, _, _, _, _) =
            self.link.run(&self.script(heartbeat), timeout).await?;
        let pause = Duration::from_millis(pause_ms);
        let reply = Reply { others: Row(others), remembered, learned_rate, pause };
        Ok((reply, Time::ZERO + Duration::from_micros(now_us)))
    }

    /// Signs off without a runtime. If that fails, the seat expires.
    pub fn leave_blocking(&self) {
        if self.link.is_up() {
            let _ = self.link.run_last(&self.script(None));
        }
    }

    fn script(&self, heartbeat: Option<&Heartbeat>) -> ScriptInvocation<'static> {
        let mut script = SCRIPT.prepare_invoke();
        script.key(&["rows", "expiries", "news"].map(|part| self.keys.get(part)));
        script.arg(&self.id).arg(millis(self.lifetime)).arg(millis(MEMORY));
        if let Some(heartbeat) = heartbeat {
            script
                .arg(&heartbeat.row.0)
                .arg(heartbeat.wanted)
                .arg(heartbeat.learned_rate.map(|rate| rate.to_string()).unwrap_or_default())
                .arg(millis(heartbeat.pause));
        }
        script
    }
}

/// Rounded up, and capped at a century so that Redis can add it to the time.
pub(crate) fn millis(span: Duration) -> u64 {
    const CENTURY_MS: u128 = 100 * 365 * 86_400_000;
    span.as_nanos().div_ceil(1_000_000).min(CENTURY_MS) as u64
}
