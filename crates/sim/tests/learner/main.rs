//! The Learner against the model API.

mod cases;
mod client;
mod headers;
mod inference;
mod tampering;
mod windows;
