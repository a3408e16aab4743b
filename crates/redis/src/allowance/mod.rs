//! A server's side: an adaptive allowance for each caller.

mod account;
mod caller;
mod headers;
mod layer;
mod record;
mod slots;
mod store;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use quotapace_core::allowance::AllowanceOptions;
use quotapace_core::{OptionError, Time};
use tokio::time::Instant;

pub use account::Verdict;
pub use layer::{AllowanceLayer, AllowanceService};

use crate::Error;
use account::{Account, Supply};
use caller::Caller;
use record::{Change, expiry_grain};
use slots::Slots;
use store::{Start, Store, Swap};

/// A swap is lost only to another server's success, so this many in a row means a crowd on one key.
/// The request then takes its server's part, as if Redis were away.
const MOST_SWAPS: u32 = 64;
/// So does a request that has waited this long. A caller's round trips take turns, so a Redis that
/// answers each just in time could hold the last request for as long as all of them take.
const PATIENCE: Duration = Duration::from_millis(1500);

/// The allowed rates of a service's callers. Clones share them.
///
/// ```
/// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
/// let allowances = quotapace_redis::Allowances::default();
/// assert_eq!(allowances.update("alice", false).await, 60.0);
/// assert_eq!(allowances.admit("alice", 10).await.retry_after, None);
/// assert!(allowances.admit("alice", 10).await.retry_after.is_some());
/// # });
/// ```
#[derive(Clone)]
pub struct Allowances(Arc<Shared>);

struct Shared {
    options: AllowanceOptions,
    slots: Slots,
    /// Without one, the slots are the only copy.
    store: Option<Arc<Store>>,
    started: Instant,
}

/// How old a server's copy of an allowance may be.
#[derive(Clone, Copy, PartialEq)]
enum Freshness {
    /// Redis is asked only when there is something to write.
    Cached,
    Current,
}

impl Allowances {
    /// Allowances for one process.
    pub fn in_memory(options: AllowanceOptions) -> Result<Self, OptionError> {
        options.validate()?;
        Ok(Self::new(options, None))
    }

    /// Allowances shared by all servers that open the same `name` on the Redis at `url`.
    ///
    /// Redis must answer now. If it fails later, each server enforces an equal part of every
    /// allowance until it is back.
    pub async fn in_redis(url: &str, name: &str, options: AllowanceOptions) -> Result<Self, Error> {
        options.validate()?;
        Ok(Self::new(options, Some(Store::open(url, name, Start::OnlyWithRedis).await?)))
    }

    /// As [`in_redis`](Self::in_redis), for a server that must start even if Redis cannot be used.
    ///
    /// It then logs a warning, and grants whole allowances by itself until Redis answers. So a wrong
    /// host or port is only logged, while a malformed URL or a refused login is still an error.
    pub async fn in_redis_or_alone(
        url: &str,
        name: &str,
        options: AllowanceOptions,
    ) -> Result<Self, Error> {
        options.validate()?;
        Ok(Self::new(options, Some(Store::open(url, name, Start::EvenAlone).await?)))
    }

    fn new(options: AllowanceOptions, store: Option<Arc<Store>>) -> Self {
        Self(Arc::new(Shared { options, slots: Slots::new(), store, started: Instant::now() }))
    }

    /// Says whether the service is overloaded, and gives the units per minute that `key` is allowed.
    ///
    /// The answer includes what any other server has signalled, so each call asks Redis.
    pub async fn update(&self, key: impl AsRef<[u8]>, overloaded: bool) -> f64 {
        self.signal(Caller::of(key.as_ref()), self.now(), overloaded, Freshness::Current).await
    }

    /// Charges `cost` units to `key` if its allowance has them. Most calls do not ask Redis.
    ///
    /// A call that is cancelled during a round trip may lose one batch of the caller's units.
    pub async fn admit(&self, key: impl AsRef<[u8]>, cost: u32) -> Verdict {
        self.charge(Caller::of(key.as_ref()), cost).await
    }

    async fn charge(&self, caller: Caller, cost: u32) -> Verdict {
        let admit = |account: &mut Account, supply| account.admit(&self.0.options, supply, cost);
        self.apply(caller, Freshness::Cached, admit).await
    }

    async fn signal(
        &self,
        caller: Caller,
        began: Time,
        overloaded: bool,
        freshness: Freshness,
    ) -> f64 {
        let adapt = |Account { allowance, .. }: &mut Account, _| {
            if overloaded {
                allowance.on_overload(&self.0.options, began);
            } else {
                allowance.on_healthy(&self.0.options);
            }
            allowance.rate
        };
        self.apply(caller, freshness, adapt).await
    }

    /// Applies `rule` to this server's copy of an account, and makes the change in Redis too. If
    /// another server was first, the rule is applied again to what that one wrote.
    async fn apply<R>(
        &self,
        caller: Caller,
        mut freshness: Freshness,
        rule: impl Fn(&mut Account, Supply) -> R,
    ) -> R {
        let Shared { options, slots, store, .. } = &*self.0;
        let asked_at = Instant::now();
        let mut slot = slots.get(caller, options, self.now()).lock_owned().await;
        let mut swaps_left = MOST_SWAPS;
        loop {
            if slot.crowded_until.is_some_and(|end| Instant::now() < end) {
                drop(slot);
                slot = slots.overflow.clone().lock_owned().await;
            }
            let now = self.now();
            let before = slot.account.unwrap_or_else(|| Account::new(options, now));
            let before = before.at(options, now, store.as_deref().map_or(1, Store::servers));
            let mut after = before;
            let Some(store) = store.as_ref().filter(|store| swaps_left > 0 && store.is_up()) else {
                return rule(slot.account.insert(before), Supply::Local);
            };
            let result = rule(&mut after, Supply::Batches);
            // A record in use is rewritten now and then, to keep it from expiring.
            let is_settled = freshness == Freshness::Cached
                && after.allowance == before.allowance
                && now - slot.recorded_at < expiry_grain(options);
            if is_settled {
                slot.account = Some(after);
                return result;
            }
            if asked_at.elapsed() >= PATIENCE {
                swaps_left = 0;
                continue;
            }
            swaps_left -= 1;
            let change = Change::between(&before.allowance, &after.allowance, options);
            match store.swap(slot.caller, &slot.rate_text, &change, options).await {
                Swap::Stored(record) => {
                    slot.adopt(after, record);
                    return result;
                }
                Swap::Changed(record) => {
                    slot.adopt(before, record);
                    freshness = Freshness::Cached;
                }
                Swap::Full => slot.crowded_until = Some(Instant::now() + expiry_grain(options)),
                Swap::Away => swaps_left = 0,
            }
        }
    }

    fn now(&self) -> Time {
        match &self.0.store {
            Some(store) => store.now(),
            None => Time::ZERO + self.0.started.elapsed(),
        }
    }
}

/// In memory, with the default options.
impl Default for Allowances {
    fn default() -> Self {
        Self::new(AllowanceOptions::default(), None)
    }
}

impl fmt::Debug for Allowances {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Allowances");
        fields.field("options", &self.0.options).finish_non_exhaustive()
    }
}
