//! The Learner's decisions in plain words.

use quotapace_core::{Reaction, Rule};

use crate::figures::number;

/// Headers move the rate all the time. Only a move by more than this factor is marked.
const SHARP_TURN: f64 = 1.5;

/// A decision of the Learner that deserves a mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finding {
    pub(super) title: &'static str,
    /// The Learner's own reason, as its log and its status give it.
    why: &'static str,
    pub(super) rule: Rule,
}

impl Finding {
    pub(super) fn of(reaction: &Reaction) -> Option<Self> {
        let (before, after) = (reaction.rate_before, reaction.rate_after);
        let title = match reaction.rule {
            Rule::Measured => "Quota measured",
            Rule::Capped => "Cap in flight found",
            // Strays can be many, and change nothing.
            Rule::Excused if reaction.pause.is_some() => "Not taken for a limit",
            Rule::Probed => "Testing the limit",
            Rule::Steered if after.max(before) > SHARP_TURN * after.min(before) => "Steered",
            _ => return None,
        };
        Some(Self { title, why: reaction.why?, rule: reaction.rule })
    }

    pub(super) fn explain(self, before: f64, after: f64) -> String {
        let (first, rest) = self.why.split_at(1);
        let change = match (number(before), number(after)) {
            (before, after) if before == after => format!("The rate is {after}"),
            (before, after) => format!("The rate went from {before} to {after}"),
        };
        format!("{}{rest}. {change} units a minute.", first.to_ascii_uppercase())
    }
}
