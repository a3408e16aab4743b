//! `quotapace proxy`, as a process between real sockets.

mod api;
mod bodies;
mod connections;
mod fleets;
mod forwarding;
mod pacing;
mod record;
mod safety;
#[cfg(unix)]
mod signals;
mod starting;
#[path = "../support/mod.rs"]
mod support;
mod user;
