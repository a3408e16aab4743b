mod table;

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use quotapace_core::Time;
use tokio::time::Instant;

use self::table::Table;
use crate::shared::Core;
use crate::telemetry::Telemetry;
use crate::{Limiter, OptionError, Options, Reason};

const DEFAULT_IDLE_TIME: Duration = Duration::from_secs(600);
const DEFAULT_MAX_KEYS: usize = 100_000;

/// A limiter for each key, such as a host or a tenant, all with the same options. Clones share them.
///
/// It holds 100,000 keys at most. A key is forgotten once it has been idle for ten minutes, or
/// sooner to make room, but never while its limiter is held, paused, in debt, or has calls in the
/// window of a set limit.
///
/// ```
/// use quotapace::{Feedback, Keyed, Options};
///
/// let tenants = Keyed::new("api", Options::default())?;
/// let wait = std::time::Duration::from_secs(30);
/// tenants.get("north").try_acquire(1)?.report(Feedback::throttled(Some(wait)));
/// assert!(tenants.get("north").try_acquire(1).is_err());
/// assert!(tenants.get("south").try_acquire(1).is_ok());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Keyed {
    name: Arc<str>,
    family: Arc<Mutex<Family>>,
}

struct Family {
    /// It grants nothing. Each key begins as its sibling.
    template: Core,
    traces_keys: bool,
    telemetry: Telemetry,
    keys: Table,
}

impl Keyed {
    /// A family with no key yet. Each key gets the whole budget of `options`.
    ///
    /// # Errors
    ///
    /// When the name is blank or an option is not allowed.
    pub fn new(name: &str, options: Options) -> Result<Self, OptionError> {
        let template = Core::new(options, Time::ZERO)?;
        let name = quotapace_core::checked_name(name)?;
        let family = Family {
            template,
            traces_keys: false,
            telemetry: Telemetry::of_key(&name, None),
            keys: Table::new(DEFAULT_IDLE_TIME, DEFAULT_MAX_KEYS),
        };
        Ok(Self { name, family: Arc::new(Mutex::new(family)) })
    }

    /// Holds this many keys at most, in place of 100,000. Call it before the first
    /// [`get`](Self::get).
    #[must_use]
    pub fn max_keys(self, max_keys: usize) -> Self {
        self.lock().keys.max_keys = max_keys;
        self
    }

    /// Forgets keys after this much idle time, and with them the rates that they learned.
    #[must_use]
    pub fn evict_after(self, idle_time: Duration) -> Self {
        self.lock().keys.idle_time = idle_time;
        self
    }

    /// Names the key in events. Call it before the first [`get`](Self::get). Keys are otherwise kept
    /// out of logs, since a quota often belongs to a secret token.
    #[must_use]
    pub fn trace_keys(self) -> Self {
        self.lock().traces_keys = true;
        self
    }

    /// The limiter of `key`, which is made on first use. If the family is full and finds no key
    /// to forget, this one rejects its calls with [`Reason::TooManyKeys`]; ask again later.
    pub fn get(&self, key: &str) -> Limiter {
        let now = Instant::now();
        let mut family = self.lock();
        family.keys.forget_idle(now);
        if let Some(limiter) = family.keys.get(key, now) {
            return limiter;
        }
        let core = family.template.sibling(Time::ZERO);
        let key = Arc::<str>::from(key);
        let telemetry = family.telemetry.with_key(family.traces_keys.then(|| Arc::clone(&key)));
        let limiter = Limiter::around(core, telemetry, Arc::clone(&self.name));
        if family.keys.make_room() {
            family.keys.insert(key, limiter.clone(), now);
        } else {
            let reason = Reason::TooManyKeys { max_keys: family.keys.max_keys };
            limiter.shared.update(|state, _| state.closed_for = reason);
            limiter.close();
        }
        limiter
    }

    /// The number of keys that it holds.
    pub fn key_count(&self) -> usize {
        self.lock().keys.len()
    }

    /// The limiter of each key, and of its [models](Limiter::model), as for a look at their
    /// [status](Limiter::status). No key is forgotten while they are held.
    pub fn limiters(&self) -> Vec<Limiter> {
        let with_models = |key: &Limiter| std::iter::once(key.clone()).chain(key.other_models());
        self.lock().keys.limiters().flat_map(with_models).collect()
    }

    /// As [`Limiter::reload`], for the present keys and those to come.
    pub fn reload(&self, options: Options) -> Result<(), OptionError> {
        let mut family = self.lock();
        family.template.reload(Time::ZERO, options)?;
        family.for_each(|limiter| limiter.reload(options))
    }

    /// As [`Limiter::set_instance_count`], for the present keys and those to come.
    pub fn set_instance_count(&self, count: u32) -> Result<(), OptionError> {
        let mut family = self.lock();
        family.template.set_instance_count(Time::ZERO, count)?;
        family.for_each(|limiter| limiter.set_instance_count(count))
    }

    /// As [`Limiter::resume`], for every key.
    pub fn resume(&self) {
        self.lock().keys.limiters().for_each(Limiter::resume);
    }

    fn lock(&self) -> MutexGuard<'_, Family> {
        self.family.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Family {
    /// Reaches every entry, even if one refuses.
    fn for_each(
        &self,
        change: impl Fn(&Limiter) -> Result<(), OptionError>,
    ) -> Result<(), OptionError> {
        self.keys.limiters().map(change).fold(Ok(()), Result::and)
    }
}

impl fmt::Debug for Keyed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keyed").field("name", &self.name).finish_non_exhaustive()
    }
}
