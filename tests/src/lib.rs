//! Real servers and processes, for the tests and the benchmarks.

pub mod hot_fleet;
mod process;
mod redis_server;
pub mod worker;

pub use process::Process;
pub use redis_server::RedisServer;
