//! The library through its public interface, without sockets.

mod control;
mod crowd;
mod fast_path;
mod headers;
mod junk;
mod keyed;
mod metrics;
mod providers;
mod queue;
mod registry;
mod serde;
mod support;
