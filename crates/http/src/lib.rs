//! The rules of a paced HTTP call: what a request costs, what its answer says about the quota, and
//! whether it is sent again. A driver starts at [`Plan`].
//!
//! It has no runtime and no clock, so the async limiter, the simulator and wasm all read alike.
//!
//! ```
//! use std::time::Duration;
//!
//! let headers = [("retry-after", "17"), ("ratelimit", "\"minute\";r=0;t=17")];
//! let feedback = quotapace_http::read_head(429, headers, None);
//! assert_eq!(feedback.retry_after, Some(Duration::from_secs(17)));
//! assert_eq!(feedback.tightest().unwrap().name.as_str(), "minute");
//! ```

mod answer;
mod batch;
mod body;
mod classifier;
mod cost;
mod gauge;
mod graph;
mod gzip;
mod head;
mod hosts;
mod ietf;
mod models;
mod outgoing;
mod plan;
mod prompt;
mod provider;
mod quota;
mod quota_line;
mod redirect;
mod refusal;
mod retry;
mod rules;
mod sdk;
mod shopify;
mod standard;
mod structured;
mod tokens;
mod usage;
mod values;
mod wishes;

pub use answer::Answer;
pub use classifier::{Classifier, Reading};
pub use cost::Cost;
pub use models::Models;
pub use outgoing::Outgoing;
pub use plan::Plan;
pub use provider::Provider;
pub use redirect::may_lead_to_result;
pub use retry::{Attempts, Ending, Next, Patience};
pub use sdk::Sdk;
pub use standard::read_head;
pub use usage::Usage;
pub use wishes::Wishes;
