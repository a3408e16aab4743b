//! A limiter for each language model that is called through one.

use std::sync::{Arc, MutexGuard, PoisonError};

use quotapace_core::Time;
use quotapace_http::Models;

use crate::Limiter;
use crate::shared::Shared;
use crate::telemetry::Telemetry;

impl Limiter {
    /// The limiter of a language model, as the HTTP clients choose it. The first model has this
    /// very limiter. Each of the next 63 gets one with the same options, which is reloaded, resumed
    /// and closed with this one. Any more share this one. In a fleet all do, so that no call escapes it.
    pub fn model(&self, name: &str) -> Self {
        if self.shared.update(|state, _| state.core.is_in_fleet()) {
            return self.clone();
        }
        let make = || {
            let (core, is_closed) = self
                .shared
                .update(|state, _| (state.core.sibling(Time::ZERO), state.core.is_closed()));
            let telemetry = Telemetry::of_key(&self.shared.name, Some(name.into()));
            let limiter = Self::around(core, telemetry, Arc::clone(&self.shared.name));
            if is_closed {
                limiter.close();
            }
            limiter.shared
        };
        Self { shared: Arc::clone(self.models().get(name, make).unwrap_or(&self.shared)) }
    }

    /// The limiters of the models after the first.
    pub(crate) fn other_models(&self) -> Vec<Self> {
        self.models().others().map(|(_, shared)| Self { shared: Arc::clone(shared) }).collect()
    }

    fn models(&self) -> MutexGuard<'_, Models<Arc<Shared>>> {
        self.shared.models.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
