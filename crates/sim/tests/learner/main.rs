//! The Learner against the model API.

mod cases;
mod client;
mod hardships;
mod headers;
mod inference;
mod short_runs;
mod tampering;
mod windows;
