//! The allowances that all servers share, in Redis.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Weak};
use std::time::Duration;

use quotapace_core::Time;
use quotapace_core::allowance::{Allowance, AllowanceOptions};
use quotapace_core::fleet::{HEARTBEAT, Heartbeat, Row};
use redis::Script;
use tokio::time::Instant;

use super::caller::Caller;
use crate::Error;
use crate::keys::Keys;
use crate::link::{CONNECT_TIMEOUT, Link};
use crate::roster::{Seat, millis};

static SWAP: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("swap.lua")));

/// The longest that a request waits for an answer from Redis.
const TIMEOUT: Duration = Duration::from_millis(500);

pub(super) struct Store {
    seat: Seat,
    started: Instant,
    /// Redis's time at `started`, in nanoseconds. It errs low, which never grants a unit early.
    origin: AtomicU64,
    servers: AtomicU32,
}

/// What became of a compare-and-swap. A record is an allowance as text, and empty for none.
pub(super) enum Swap {
    Stored(String),
    /// Redis holds this record, not the expected one.
    Changed(String),
    /// Redis holds `max_keys` other keys.
    Full,
    Away,
}

impl Store {
    pub async fn open(url: &str, name: &str) -> Result<Arc<Self>, Error> {
        let store = Arc::new(Self {
            seat: Seat::new(Link::new(url)?, Keys::new("allowance", name)?, HEARTBEAT),
            started: Instant::now(),
            origin: AtomicU64::new(0),
            servers: AtomicU32::new(1),
        });
        store.beat(CONNECT_TIMEOUT).await?;
        tokio::spawn(keep_beating(Arc::downgrade(&store)));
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

    pub async fn swap(
        &self,
        caller: Caller,
        expected: &str,
        new: &Allowance,
        options: &AllowanceOptions,
    ) -> Swap {
        let (id, record) = (caller.to_string(), write_record(new));
        let max_keys = (caller != Caller::Overflow).then(|| options.max_keys.to_string());
        let mut script = SWAP.prepare_invoke();
        script.key(self.seat.keys.get(&format!("key:{id}"))).key(self.seat.keys.get("index"));
        script.arg(&id).arg(expected).arg(&record).arg(millis(options.idle_expiry));
        script.arg(max_keys.unwrap_or_default());
        match self.seat.link.run_if_up::<(String, String)>(&script, TIMEOUT).await {
            Some(Ok((outcome, _))) if outcome == "stored" => Swap::Stored(record),
            Some(Ok((outcome, found))) if outcome == "changed" => Swap::Changed(found),
            Some(Ok(_)) => Swap::Full,
            Some(Err(_)) | None => Swap::Away,
        }
    }

    /// Reads the clock and counts the servers. Only this reconnects, so no request waits for that.
    async fn beat(&self, timeout: Duration) -> Result<(), Error> {
        let heartbeat = Heartbeat { row: Row::PRESENT, ..Heartbeat::default() };
        let (reply, now) = self.seat.exchange(Some(&heartbeat), timeout).await?;
        let elapsed = Time::ZERO + self.started.elapsed();
        self.origin.store(now.nanos_since(elapsed), Ordering::Relaxed);
        // A Redis that forgot this server has forgotten others too.
        let known = if reply.remembered { 0 } else { self.servers() };
        self.servers.store(known.max(reply.others.members() + 1), Ordering::Relaxed);
        Ok(())
    }
}

async fn keep_beating(store: Weak<Store>) {
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        let Some(store) = store.upgrade() else { return };
        // The link has logged a failure, and the next heartbeat tries again.
        let _ = store.beat(TIMEOUT).await;
    }
}

fn write_record(allowance: &Allowance) -> String {
    let Allowance { rate, tokens, used_at, changed_at, cut_at } = *allowance;
    let [used_at, changed_at, cut_at] =
        [used_at, changed_at, cut_at.unwrap_or(Time::ZERO)].map(Time::as_nanos);
    format!("{rate} {tokens} {used_at} {changed_at} {cut_at}")
}

pub(super) fn read_record(record: &str) -> Option<Allowance> {
    let mut fields = record.split(' ');
    let (rate, tokens) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
    let mut time = || fields.next()?.parse().ok().map(Time::from_nanos);
    let (used_at, changed_at, cut_at) = (time()?, time()?, time()?);
    let cut_at = (cut_at != Time::ZERO).then_some(cut_at);
    Some(Allowance { rate, tokens, used_at, changed_at, cut_at })
}
