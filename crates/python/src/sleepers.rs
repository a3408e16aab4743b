//! The threads and tasks that wait, and which of them watch the clock.
//!
//! There is no thread of our own to serve the queue. So in each home, which is one event loop or
//! all blocked threads together, one sleeper wakes at each deadline and serves everyone. A loop
//! that is stopped or blocked then stalls no other home.

use std::collections::BTreeMap;
use std::sync::Arc;

use pyo3::prelude::*;
use quotapace_binding::CallId;
use quotapace_core::Time;

/// A Python function that wakes a sleeper, from any thread.
pub(crate) type Bell = Arc<Py<PyAny>>;

#[derive(Default)]
pub(crate) struct Sleepers {
    homes: BTreeMap<usize, Home>,
}

#[derive(Default)]
struct Home {
    bells: BTreeMap<CallId, Bell>,
    /// Who watches the clock, and when it will wake.
    watcher: Option<(CallId, Time)>,
}

impl Sleepers {
    /// When the sleeper `id` is to wake by itself.
    pub fn lie_down(&mut self, home: usize, id: CallId, bell: &Bell, deadline: Time) -> Time {
        let home = self.homes.entry(home).or_default();
        home.bells.entry(id).or_insert_with(|| Arc::clone(bell));
        if home.watcher.is_some_and(|(watcher, _)| watcher != id) {
            return Time::NEVER;
        }
        home.watcher = Some((id, deadline));
        deadline
    }

    /// Takes `id` out, and gives its bell.
    pub fn remove(&mut self, id: CallId) -> Option<Bell> {
        let (&key, home) = self.homes.iter_mut().find(|(_, home)| home.bells.contains_key(&id))?;
        let bell = home.bells.remove(&id);
        home.watcher.take_if(|(watcher, _)| *watcher == id);
        if home.bells.is_empty() {
            self.homes.remove(&key);
        }
        bell
    }

    /// Who must be woken now, so that each home has a sleeper that wakes by `deadline`.
    pub fn watchers_to_wake(&mut self, deadline: Time) -> impl Iterator<Item = (CallId, Bell)> {
        self.homes.values_mut().filter_map(move |home| {
            let id = match home.watcher {
                Some((_, wakes_at)) if wakes_at <= deadline => return None,
                Some((watcher, _)) => watcher,
                // The newest stays longest.
                None => *home.bells.last_key_value()?.0,
            };
            home.watcher = Some((id, Time::ZERO));
            Some((id, Arc::clone(&home.bells[&id])))
        })
    }
}
