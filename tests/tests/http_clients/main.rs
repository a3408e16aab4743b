//! The reqwest middleware and the tower layer.

mod attempt;
mod batches;
mod costs;
mod outer_retries;
mod places;
mod retries;
mod stand_in;
mod support;
mod uploads;
