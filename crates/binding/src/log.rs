//! The limiter's events as sentences, for a host whose log has no fields.

use std::fmt::{self, Display};

use quotapace_core::options::text::quoted;
use quotapace_core::{Change, Reaction};

/// How much a line matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// The rate rose.
    Debug,
    /// The rate was cut, or a pause began.
    Info,
    /// A long wait, an option that binds, or a doubtful setting.
    Warning,
}

/// Something to log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// How much it matters.
    pub level: Level,
    /// What happened, after the limiter's name.
    pub text: String,
}

impl Line {
    pub(crate) fn new(level: Level, name: &str, model: Option<&str>, text: impl Display) -> Self {
        let model = model.map(|model| format!(", model {}", quoted(model))).unwrap_or_default();
        Self { level, text: format!("limiter {}{model}: {text}", quoted(name)) }
    }
}

pub(crate) fn tell_of(reaction: &Reaction, mut log: impl FnMut(Level, fmt::Arguments)) {
    let Reaction { rate_before, rate_after, pause, why, .. } = *reaction;
    let moved = match reaction.change() {
        Some(Change::Cut) => Some((Level::Info, "cut")),
        Some(Change::Raised) => Some((Level::Debug, "raised")),
        Some(Change::Steered) | None => None,
    };
    if let Some((level, verb)) = moved {
        let why = why.map(|why| format!(": {why}")).unwrap_or_default();
        log(
            level,
            format_args!("rate {verb} from {rate_before:.0} to {rate_after:.0} a minute{why}"),
        );
    }
    if let Some(pause) = pause {
        log(Level::Info, format_args!("paused for {:.1?}", pause.applied));
    }
}
