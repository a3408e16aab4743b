//! Real servers and processes, for the tests and the benchmarks.

mod certificate;
pub mod hot_fleet;
pub mod llm_job;
mod model_api;
mod nginx;
mod packages;
mod patience;
mod process;
mod proxy;
mod redis_server;
mod tap;
pub mod truth;
pub mod warnings;
pub mod worker;

pub use certificate::Certificate;
pub use model_api::ModelApi;
pub use nginx::start_nginx;
pub use packages::Packages;
pub use patience::{at_last, eventually};
pub use process::Process;
pub use proxy::Proxy;
pub use redis_server::RedisServer;
pub use tap::Tap;
