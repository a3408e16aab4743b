//! What one server remembers of each caller.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use quotapace_core::Time;
use quotapace_core::allowance::AllowanceOptions;
use tokio::time::Instant;

use super::account::Account;
use super::caller::Caller;
use super::record::Record;

/// Held across a round trip, so that a caller's concurrent requests make only one.
type SharedSlot = Arc<tokio::sync::Mutex<Slot>>;

pub(super) struct Slot {
    pub caller: Caller,
    pub account: Option<Account>,
    /// The rate last seen in Redis, which is empty for none.
    pub rate_text: String,
    /// When Redis last stored the record.
    pub recorded_at: Time,
    /// Until then the caller is one of the overflow, since Redis had no room for it.
    pub crowded_until: Option<Instant>,
}

impl Slot {
    fn shared(caller: Caller) -> SharedSlot {
        let (rate_text, recorded_at) = (String::new(), Time::ZERO);
        Arc::new(Self { caller, account: None, rate_text, recorded_at, crowded_until: None }.into())
    }

    /// Puts the record that Redis holds in the place of `account`'s allowance. If Redis has lost
    /// the record, the server's copy stands: no caller gains a burst or loses its rate by that.
    pub fn adopt(&mut self, mut account: Account, record: Option<Record>) {
        (self.rate_text, self.recorded_at) = match record {
            Some(Record { allowance, rate_text }) => {
                account.allowance = allowance;
                (rate_text, allowance.used_at)
            }
            None => (String::new(), Time::ZERO),
        };
        self.account = Some(account);
    }
}

/// At most `max_keys` slots. None is evicted while in use, or made-up keys could reset real ones.
pub(super) struct Slots {
    table: Mutex<Table>,
    pub overflow: SharedSlot,
}

struct Table {
    /// With the time of each one's last use.
    slots: HashMap<Caller, (SharedSlot, Instant)>,
    swept_at: Instant,
}

/// How closely idleness is tracked: ten seconds of the default five minutes.
pub(super) fn expiry_grain(options: &AllowanceOptions) -> Duration {
    options.idle_expiry.min(AllowanceOptions::default().idle_expiry) / 30
}

impl Slots {
    pub fn new() -> Self {
        let table = Table { slots: HashMap::new(), swept_at: Instant::now() };
        Self { table: Mutex::new(table), overflow: Slot::shared(Caller::Overflow) }
    }

    pub fn get(&self, caller: Caller, options: &AllowanceOptions, now: Instant) -> SharedSlot {
        let mut table = self.table.lock().unwrap_or_else(PoisonError::into_inner);
        if now - table.swept_at >= expiry_grain(options) {
            table.slots.retain(|_, (_, used_at)| now - *used_at < options.idle_expiry);
            table.swept_at = now;
        }
        if table.slots.len() >= options.max_keys as usize && !table.slots.contains_key(&caller) {
            return self.overflow.clone();
        }
        let entry = table.slots.entry(caller).or_insert_with(|| (Slot::shared(caller), now));
        entry.1 = now;
        entry.0.clone()
    }
}
