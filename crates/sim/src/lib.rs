//! Limiters against a model API with a hidden quota, in virtual time.
//!
//! The limiters are [`quotapace_core`]'s own. A run depends only on its [`Scenario`], seed
//! included, and gives the same bits natively and in wasm.
//!
//! ```
//! use quotapace_sim::{Race, Setup};
//!
//! let setup = Setup::default();
//! let results = Race::run(&setup.scenario, &setup.entrants());
//! assert!(results[0].throttled > 100.0 * results[2].throttled);
//! ```

pub mod api;
mod demand;
mod due;
mod edits;
mod entrant;
pub mod export;
pub mod figures;
mod lane;
pub mod link;
pub mod live;
mod race;
mod random;
mod request;
mod results;
pub mod scenario;
pub mod script;
mod setup;
mod spread;
pub mod suite;
pub mod table;
pub mod trace;
pub mod tuner;
mod verdict;
mod words;
mod world;

pub use edits::Edit;
pub use entrant::{Entrant, Mode};
pub use race::{Race, Sample};
pub use results::Results;
pub use scenario::Scenario;
pub use setup::Setup;
pub use spread::Spread;
pub use verdict::Verdict;
