//! The allowances that all servers share, in Redis.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, UNIX_EPOCH};

use quotapace_core::Time;
use quotapace_core::allowance::AllowanceOptions;
use quotapace_core::fleet::{HEARTBEAT, Heartbeat, Row};
use tokio::time::Instant;

use super::caller::Caller;
use super::record::{Change, Record};
use crate::Error;
use crate::link::CONNECT_TIMEOUT;
use crate::roster::Seat;
use crate::script::{Script, millis};

static SWAP: LazyLock<Script> = LazyLock::new(|| Script::new(&[include_str!("swap.lua")]));

/// The longest that a request waits for an answer from Redis.
const TIMEOUT: Duration = Duration::from_millis(500);

pub(super) struct Store {
    seat: Seat,
    started: Instant,
    /// Redis's time at `started`, in nanoseconds. It errs low, which never grants a unit early.
    origin: AtomicU64,
    servers: AtomicU32,
}

/// Whether a server may start while Redis cannot be used.
pub(super) enum Start {
    OnlyWithRedis,
    EvenAlone,
}

/// What became of a swap, with the record that Redis now holds.
pub(super) enum Swap {
    Stored(Option<Record>),
    /// Another server was first.
    Changed(Option<Record>),
    /// Redis holds `max_keys` other keys.
    Full,
    Away,
}

impl Store {
    /// Connects, and sends heartbeats until the result is dropped.
    pub async fn open(url: &str, name: &str, start: Start) -> Result<Arc<Self>, Error> {
        // Until Redis has told the time, this machine's is the best guess.
        let guess = Time::ZERO + UNIX_EPOCH.elapsed().unwrap_or_default();
        let store = Arc::new(Self {
            seat: Seat::new(url, "allowance", name, HEARTBEAT)?,
            started: Instant::now(),
            origin: AtomicU64::new(guess.as_nanos()),
            servers: AtomicU32::new(1),
        });
        match store.beat(CONNECT_TIMEOUT).await {
            Err(error @ Error::Unavailable { .. }) if matches!(start, Start::EvenAlone) => {
                store.seat.link.go_down(&error);
            }
            connected => connected?,
        }
        let weak = Arc::downgrade(&store);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(HEARTBEAT).await;
                let Some(store) = weak.upgrade() else { return };
                // The link has logged a failure, and the next heartbeat tries again.
                let _ = store.beat(TIMEOUT).await;
            }
        });
        Ok(store)
    }

    /// The time on Redis's clock.
    pub fn now(&self) -> Time {
        Time::from_nanos(self.origin.load(Ordering::Relaxed)) + self.started.elapsed()
    }

    /// How many servers were live when Redis last answered.
    pub fn servers(&self) -> u32 {
        self.servers.load(Ordering::Relaxed)
    }

    pub fn is_up(&self) -> bool {
        self.seat.link.is_up()
    }

    /// Makes `change` if Redis still holds the `expected` rate, and the bucket has the units.
    pub async fn swap(
        &self,
        caller: Caller,
        expected: &str,
        change: &Change,
        options: &AllowanceOptions,
    ) -> Swap {
        let id = caller.to_string();
        let max_keys = (caller != Caller::Overflow).then(|| options.max_keys.to_string());
        let keys = [&format!("key:{id}"), "index"].map(|part| self.seat.keys.get(part));
        let mut script = SWAP.on(&keys);
        script.arg(&id).arg(expected).arg(&change.rate_text).arg(max_keys.unwrap_or_default());
        script.arg(change.known_full_at).arg(change.price).arg(change.depth);
        script.arg(millis(change.lifetime));
        let answer = self.seat.link.run_if_up::<(String, String)>(&script, TIMEOUT).await;
        let Some(Ok((outcome, held))) = answer else { return Swap::Away };
        match outcome.as_str() {
            "stored" => Swap::Stored(Record::read(&held, options)),
            "changed" => Swap::Changed(Record::read(&held, options)),
            _ => Swap::Full,
        }
    }

    /// Reads the clock and counts the servers. Only this reconnects, so no request waits for that.
    async fn beat(&self, timeout: Duration) -> Result<(), Error> {
        let heartbeat = Heartbeat { row: Row::PRESENT, ..Heartbeat::default() };
        let reply = self.seat.exchange(&heartbeat, timeout).await?;
        let elapsed = Time::ZERO + self.started.elapsed();
        self.origin.store(reply.now.nanos_since(elapsed), Ordering::Relaxed);
        // A Redis that forgot this server has forgotten others too.
        let known = if reply.remembered { 0 } else { self.servers() };
        self.servers.store(known.max(reply.others.members() + 1), Ordering::Relaxed);
        Ok(())
    }
}
