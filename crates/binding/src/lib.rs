//! What the Python and JavaScript packages share.
//!
//! Their hosts cannot hold a Rust future or a borrow, so a [`Desk`] keeps each call's state and
//! gives the host a number for it. Like the core, it has no clock, lock or log.

mod desk;
pub mod input;
mod log;
mod status;

pub use desk::{CallId, Desk, Request, SHORT_BODY, Step, Turn};
pub use log::{Level, Line};
