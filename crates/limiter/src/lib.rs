//! An adaptive rate limiter for calling APIs whose quota belongs to someone else.

mod acquire;
mod cost;
pub mod hook;
mod instances;
mod lease;
mod limiter;
mod permit;
mod rejected;
mod shared;
mod telemetry;
mod timer;

pub use cost::Cost;
pub use limiter::Limiter;
pub use permit::Permit;
pub use quotapace_core::{
    Aimd, Controller, ControllerKind, Cubic, Feedback, OptionError, Options, Outcome, Pause,
    QuotaHint, Reaction, Reset, Rule, Situation,
};
pub use rejected::{Reason, Rejected};
