//! The page's side of its Web Workers. Each runs a module of `bin`, which is fetched only then.

mod log;
mod running;
mod search;
mod start;
mod text;
mod wire;

pub use log::LogJob;
pub use search::Search;
pub use text::TextReader;
