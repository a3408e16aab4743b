//! The page's charts, drawn on any plotters backend so that the CLI writes the same ones as SVG.

pub mod limit;
pub mod live;
mod palette;
mod plot;
pub mod race;
mod sheet;
pub mod trade_off;

pub use palette::Palette;
pub use sheet::{Drawn, Point, Sheet, caption_height};
