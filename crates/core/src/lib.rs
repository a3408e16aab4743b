//! Every rule of the Quotapace limiter, with no clock, lock, waker or log.
//!
//! A driver tells a [`LimiterCore`] the time, and gets decisions and the next deadline back. The
//! simulator and the async limiter are both such drivers. A call is granted when
//! the set [`Limits`] and its [`Controller`] all have room, and then pays them all.
//!
//! ```
//! use quotapace_core::{Feedback, LimiterCore, Options, Time};
//!
//! let mut limiter = LimiterCore::<()>::new(Options::aimd(), Time::ZERO)?;
//! let call = limiter.try_acquire(Time::ZERO, 1).unwrap();
//!
//! let answered = Time::from_secs(1);
//! limiter.report(answered, &call, &Feedback::throttled(None));
//! limiter.end(answered, &call);
//! assert_eq!(limiter.rate(), 420.0);
//! # Ok::<(), quotapace_core::OptionError>(())
//! ```

pub mod allowance;
mod ask;
mod bound;
mod bucket;
mod call;
mod control;
mod counts;
mod digits;
mod error;
mod feedback;
pub mod fleet;
mod ledger;
mod limit;
mod limiter;
mod notice;
pub mod options;
mod pace;
mod queue;
mod quota;
mod rate;
mod reaction;
mod reason;
mod rejected;
mod reserve;
mod set_limits;
#[cfg(feature = "settings")]
mod settings;
mod status;
mod time;

pub use ask::{Ask, Priority};
pub use bound::Bound;
pub use call::{Call, Candidate};
pub use control::{Context, Controller, Policy, Situation};
pub use counts::{Counting, Counts};
pub use error::{OptionError, checked_name};
pub use feedback::{Feedback, Outcome};
pub use limit::{Limit, Limits};
pub use limiter::{Admission, LimiterCore, Release};
pub use notice::{Notice, WaitCause};
pub use options::{Aimd, ControllerKind, Cubic, Options};
pub use pace::Pace;
pub use queue::Ticket;
pub use quota::{QuotaHint, QuotaName, Reset};
pub use rate::Rate;
pub use reaction::{Change, Decision, Pause, Reaction, Rule};
pub use reason::Reason;
pub use rejected::Rejected;
#[cfg(feature = "settings")]
pub use settings::{Loaded, Settings, SettingsError};
pub use status::{LimitStatus, PauseCause, PauseStatus, Source, Status};
pub use time::Time;
