//! Real servers and processes, for the tests and the benchmarks.

mod redis_server;

pub use redis_server::RedisServer;
