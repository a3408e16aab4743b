#![doc = include_str!("guide.md")]

mod acquire;
pub mod hook;
mod instances;
mod keyed;
mod limiter;
mod models;
#[cfg(any(feature = "reqwest", feature = "tower"))]
mod pacer;
mod permit;
mod place;
#[cfg(feature = "settings")]
mod registry;
mod shared;
mod telemetry;
mod timer;

pub use acquire::Caller;
pub use keyed::Keyed;
pub use limiter::Limiter;
#[cfg(feature = "reqwest")]
pub use pacer::reqwest::LimiterMiddleware;
#[cfg(feature = "tower")]
pub use pacer::{
    Replay,
    tower::{LimiterLayer, LimiterService},
};
pub use permit::Permit;
pub use quotapace_core::{
    Aimd, Bound, Call, Candidate, Context, Controller, ControllerKind, Counts, Cubic, Decision,
    Feedback, Limit, LimitStatus, Limits, OptionError, Options, Outcome, Pace, Pause, PauseCause,
    PauseStatus, Policy, Priority, QuotaHint, QuotaName, Rate, Reaction, Reason, Rejected, Reset,
    Rule, Situation, Source, Status, Time,
};
pub use quotapace_http::{Answer, Classifier, Cost, Provider, Reading};
#[cfg(feature = "settings")]
pub use {
    quotapace_core::SettingsError,
    registry::{LoadError, Registry},
};
