//! For crates that steer a limiter from a background task, as `quotapace-redis` does.
//!
//! ```
//! use quotapace::{Limiter, Options};
//!
//! let limiter = Limiter::new("api", Options::default())?;
//! let hook = limiter.hook();
//! hook.with_core(|core, now| core.set_instance_count(now, 4));
//! assert_eq!(limiter.rate(), 150.0);
//!
//! drop(limiter);
//! assert_eq!(hook.with_core(|core, _| core.rate()), None);
//! # Ok::<(), quotapace::OptionError>(())
//! ```

use std::sync::{Arc, Weak};

use quotapace_core::{LimiterCore, Time};
use tokio::sync::watch;

use crate::Limiter;
use crate::shared::Shared;
pub use crate::shared::Waiter;

/// The state machine inside a [`Limiter`].
pub type Core = LimiterCore<Waiter>;

/// A handle on a limiter that does not keep it alive.
#[derive(Clone, Debug)]
pub struct Hook {
    shared: Weak<Shared>,
    pauses: watch::Receiver<Option<Time>>,
}

impl Limiter {
    /// A handle for a background task.
    pub fn hook(&self) -> Hook {
        Hook { shared: Arc::downgrade(&self.shared), pauses: self.shared.pauses.subscribe() }
    }
}

impl Hook {
    /// Runs `change` on the core under the limiter's lock, with the core's current time. Waiting
    /// requests then follow the new state. `None` once the limiter is closed or dropped.
    ///
    /// `change` must be quick, and must not call the limiter or take requests out of the queue.
    pub fn with_core<R>(&self, change: impl FnOnce(&mut Core, Time) -> R) -> Option<R> {
        let if_open = |core: &mut Core, now| (!core.is_closed()).then(|| change(core, now));
        self.shared.upgrade()?.update(|state, now| if_open(&mut state.core, now))
    }

    /// Waits until a reported answer pauses the limiter, and gives the pause's end in the core's
    /// time. Pauses made through [`with_core`](Self::with_core) do not count, and several since the
    /// last call count as one. `None` as soon as the limiter is closed or dropped. Safe to cancel.
    pub async fn next_pause(&mut self) -> Option<Time> {
        (*self.pauses.borrow())?;
        self.pauses.changed().await.ok()?;
        *self.pauses.borrow_and_update()
    }
}
