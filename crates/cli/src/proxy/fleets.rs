//! A fleet for each credential, since each has a quota of its own.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::Context;
use aws_lc_rs::pbkdf2;
use quotapace::hook::Hook;
use quotapace::{Limiter, Options};
use quotapace_redis::Fleet;
use tokio::sync::watch;

/// A credential may be a password, which whoever reads Redis could guess from a quick digest.
const DIGEST_ROUNDS: NonZeroU32 = NonZeroU32::new(100_000).unwrap();
const REJOIN_AFTER: Duration = Duration::from_secs(5);

pub struct Fleets {
    name: String,
    url: String,
    /// By the key of the credential.
    members: Mutex<HashMap<String, Member>>,
}

struct Member {
    hook: Hook,
    has_tried: watch::Receiver<bool>,
}

impl Fleets {
    /// Each has a connection to Redis, and a heartbeat.
    pub const MOST: usize = 256;

    /// Tries Redis with a fleet that nobody else is in, since no credential is known yet.
    pub async fn connect(name: String, url: &str) -> anyhow::Result<Self> {
        let trial = Limiter::new(&name, Options::default())?;
        let fleet = Fleet::named(fleet_name(&name, 0));
        fleet.join(&trial, url).await.context("--redis")?.leave().await;
        Ok(Self { name, url: url.into(), members: Mutex::default() })
    }

    /// Returns once `limiter` is in the fleet of `key`, or has failed to join it for now.
    pub async fn join(&self, key: String, limiter: &Limiter) {
        let mut has_tried = {
            let mut members = self.members.lock().expect("nothing panics under it");
            let is_alive = |member: &Member| member.hook.limiter().is_some();
            if !members.get(&key).is_some_and(is_alive) {
                members.retain(|_, member| is_alive(member));
                members.insert(key.clone(), self.enrol(key.clone(), limiter.hook()));
            }
            members[&key].has_tried.clone()
        };
        // It fails for a limiter that is closed, which then rejects the call.
        _ = has_tried.wait_for(|has_tried| *has_tried).await;
    }

    /// In a task of its own, since the client that came first may hang up.
    fn enrol(&self, key: String, hook: Hook) -> Member {
        let (tried, has_tried) = watch::channel(false);
        let member = Member { hook: hook.clone(), has_tried };
        let (name, url) = (self.name.clone(), self.url.clone());
        tokio::spawn(async move {
            hook.limiter()?;
            let fleet = tokio::task::spawn_blocking(move || fleet_of(name, &key)).await.ok()?;
            loop {
                let joined = fleet.join(&hook.limiter()?, &url).await;
                match (joined, tried.send_replace(true)) {
                    (Ok(_), _) => return Some(()),
                    (Err(error), false) => {
                        tracing::warn!(%error, "going on alone until Redis is back")
                    }
                    (Err(_), true) => {}
                }
                tokio::time::sleep(REJOIN_AFTER).await;
            }
        });
        member
    }
}

/// With no credential it has the plain name, as the fleet of a Rust service does.
fn fleet_of(name: String, key: &str) -> Fleet {
    if key.is_empty() {
        return Fleet::named(name);
    }
    let mut digest = [0; size_of::<u64>()];
    let (salt, secret) = (name.as_bytes(), key.as_bytes());
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, DIGEST_ROUNDS, salt, secret, &mut digest);
    Fleet::named(fleet_name(&name, u64::from_be_bytes(digest)))
}

fn fleet_name(name: &str, digest: u64) -> String {
    format!("{name}.{digest:016x}")
}
