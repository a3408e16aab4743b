use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use quotapace_core::{Time, checked_name};

use crate::shared::{Core, Shared};
use crate::telemetry::Telemetry;
use crate::{Controller, OptionError, Options, Status};

/// An adaptive limit on the requests to one quota. Clones are cheap, and share everything.
///
/// It reads tokio's clock, so it follows paused time in tests.
///
/// ```
/// use quotapace::{Feedback, Limiter, Options};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let limiter = Limiter::new("api", Options::default())?;
///
/// let permit = limiter.acquire(1).await?;
/// // The request is sent here, and turned away.
/// permit.report(Feedback::throttled(Some(std::time::Duration::from_secs(30))));
/// assert!(limiter.paused_for().is_some());
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Limiter {
    pub(crate) shared: Arc<Shared>,
}

impl Limiter {
    /// A limiter that has sent nothing. Its name appears in errors, metrics and events.
    ///
    /// # Errors
    ///
    /// When the name is blank or an option is not allowed.
    pub fn new(name: &str, options: Options) -> Result<Self, OptionError> {
        let name = checked_name(name)?;
        let core = Core::new(options, Time::ZERO)?;
        Ok(Self::around(core, Telemetry::new(&name), name))
    }

    pub(crate) fn around(mut core: Core, telemetry: Telemetry, name: Arc<str>) -> Self {
        core.seed_stagger(RandomState::new().hash_one(&name) as u32);
        let shared = Arc::new(Shared::new(name, core, telemetry));
        // Publishes the gauges.
        shared.update(|_, _| ());
        Self { shared }
    }

    /// Lets `controller` move the rate, whatever these or later options name. It runs under the
    /// limiter's lock, so it must be quick and must not call the limiter. The limiters of further
    /// [models](Self::model) keep the controller that the options name.
    #[must_use]
    pub fn with_controller(self, controller: impl Controller + 'static) -> Self {
        self.shared.update(|state, now| state.core.set_controller(now, Box::new(controller)));
        self
    }

    /// The name that it was given.
    pub fn name(&self) -> &str {
        &self.shared.name
    }

    /// The options in force.
    pub fn options(&self) -> Options {
        self.shared.update(|state, _| *state.core.options())
    }

    /// Each limit with its source, which of them binds, the queue, and any pause with its cause.
    ///
    /// ```
    /// use quotapace::{Limiter, Options};
    ///
    /// let limiter = Limiter::new("api", Options { limits: "1 in flight".parse()?, ..Options::default() })?;
    /// let _permit = limiter.try_acquire(1)?;
    /// assert_eq!(limiter.status().binding().unwrap().to_string(), "1 in flight (set), 1 used");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn status(&self) -> Status {
        self.shared.update(|state, now| state.core.status(now))
    }

    /// This instance's current pace per minute, in units, or in requests if a set limit on those
    /// gives the rates.
    pub fn rate(&self) -> f64 {
        self.shared.update(|state, _| state.core.rate())
    }

    /// The number of waiting requests.
    pub fn queue_len(&self) -> u32 {
        self.shared.update(|state, _| state.core.queue_len())
    }

    /// What is left of the current pause.
    pub fn paused_for(&self) -> Option<Duration> {
        self.shared.update(|state, now| state.core.paused_until(now).map(|end| end - now))
    }

    /// Ends the pause, as after paying for a larger quota, and in a fleet for all its members. If the
    /// API still wants one, its next answer begins another. The set limits and the learned rate stay.
    pub fn resume(&self) {
        self.shared.update(|state, now| {
            state.core.resume(now);
            state.tell_hooks(now);
        });
        self.other_models().iter().for_each(Self::resume);
    }

    /// Corrects a request that was granted `reserved` units and really cost `actual`: the pace
    /// gets the difference back, or pays it. A set limit only pays, since the call may have left its
    /// window; [`Permit::settle`](crate::Permit::settle) has no such doubt.
    pub fn settle(&self, reserved: u32, actual: u32) {
        self.shared.update(|state, now| state.core.settle_unnamed(now, reserved, actual));
    }

    /// Applies new options, keeping the queue, the pause, the learned rate and what the set limits
    /// have counted. A shorter `MaxPause` shortens the pause, and turning `Enabled` off ends it.
    ///
    /// # Errors
    ///
    /// Invalid options are refused whole, and the old ones stay.
    pub fn reload(&self, options: Options) -> Result<(), OptionError> {
        self.shared.update(|state, now| state.core.reload(now, options))?;
        self.other_models().iter().try_for_each(|model| model.reload(options))
    }

    /// Rejects the waiting requests and all later ones, for every clone.
    pub fn close(&self) {
        self.shared.update(|state, now| {
            state.close(now);
            state.tell_hooks(now);
        });
        self.other_models().iter().for_each(Self::close);
    }
}

impl fmt::Debug for Limiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Limiter").field("name", &self.name()).finish_non_exhaustive()
    }
}
