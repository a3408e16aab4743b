//! What people bring to the simulator and take away from it: a [`Setup`] and its link, the
//! [`Standings`] of a race with their verdict and table, the tuner, and exports.
//!
//! ```
//! use quotapace_planner::{Standings, link};
//!
//! let setup = link::read("#sim?story=neighbor")?.setup;
//! let standings = Standings::run(&setup.scenario, &setup.entrants());
//! assert!(standings.verdict().headline.starts_with("Learner wins"));
//! # Ok::<(), quotapace_core::OptionError>(())
//! ```

mod bars;
mod cases;
mod cautions;
mod edits;
pub mod export;
pub mod import;
mod key;
pub mod link;
pub mod log;
mod option_texts;
pub mod response;
mod setup;
mod standings;
pub mod table;
pub mod tuner;
pub mod typing;
mod verdict;

pub use bars::Bars;
pub use cases::{CASES, Case};
pub use edits::{Edit, Source};
pub use key::Key;
pub use setup::Setup;
pub use standings::{Ground, Standings, Win};
pub use verdict::Verdict;
