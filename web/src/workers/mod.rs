//! The tuner on Web Workers. Each runs the page's own wasm module, which is compiled already.
//!
//! The page sends the module, the worker answers `null` when it runs, the page sends the world as
//! `[link, trace bytes]`, and from then on each job is answered with its report.

mod search;
mod worker;

pub use search::Search;
pub use worker::serve;
