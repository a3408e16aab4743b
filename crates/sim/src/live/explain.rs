//! A mark in plain words.

use quotapace_core::{ControllerKind, Options, Pause, Rule};

use super::{Finding, Mark, MarkKind};
use crate::figures::{clock, number, seconds};

impl Mark {
    /// A heading: what, who and when.
    pub fn title(&self) -> String {
        let what = match self.kind {
            MarkKind::Cut { before, after, .. } if after >= before => "Held at the minimum",
            MarkKind::Cut { .. } => "Cut",
            MarkKind::Learned { finding, .. } => finding.title,
            MarkKind::Pause { .. } => "Pause",
            MarkKind::ReachedMax { .. } => "Maximum reached",
            MarkKind::Story(_) => "Story",
        };
        let who = self.instance.map(|index| format!(" · instance {}", index + 1));
        format!("{what}{} · {}", who.unwrap_or_default(), clock(self.time.as_secs_f64()))
    }

    /// Why it happened, for a run with these options.
    pub fn explain(&self, options: &Options) -> String {
        match &self.kind {
            MarkKind::Cut { before, after, at_minimum: true, .. }
            | MarkKind::Learned {
                finding: Finding { rule: Rule::Measured, .. },
                before,
                after,
                at_minimum: true,
            } => explain_minimum(*before, *after),
            MarkKind::Cut { before, after, in_cooldown, sent_before, .. } => format!(
                "{} The rate went from {} to {} units a minute. {}",
                cut_rule(options),
                number(*before),
                number(*after),
                skipped_cuts(*in_cooldown, *sent_before)
            ),
            MarkKind::Learned { finding, before, after, .. } => finding.explain(*before, *after),
            MarkKind::Pause { pause, .. } if options.controller == ControllerKind::Learner => {
                explain_learners_pause(*pause)
            }
            MarkKind::Pause { pause, until } => explain_pause(*pause, until.secs_since(self.time)),
            MarkKind::ReachedMax { rate } => format!(
                "The rate reached {} units a minute, this instance's share of MaxUnitsPerMinute, \
                 and grows no further.",
                number(*rate)
            ),
            MarkKind::Story(text) => text.clone(),
        }
    }
}

fn explain_minimum(before: f64, after: f64) -> String {
    let held = match (number(before), number(after)) {
        (before, after) if before == after => format!("held the rate at {after}"),
        (before, after) => format!("let the rate fall only from {before} to {after}"),
    };
    format!(
        "A throttle came back, but this instance's share of MinUnitsPerMinute {held} units a minute."
    )
}

fn cut_rule(options: &Options) -> String {
    match options.controller {
        ControllerKind::Cubic => format!(
            "A throttle came back, so CUBIC fell to Beta ({}) times the rate it was really sending.",
            options.cubic.beta
        ),
        _ => format!(
            "A throttle came back, so AIMD multiplied the rate by DecreaseFactor ({}).",
            options.aimd.decrease_factor
        ),
    }
}

fn skipped_cuts(in_cooldown: u32, sent_before: u32) -> String {
    let count = match in_cooldown + sent_before {
        0 => return "No later throttle was held back from cutting again.".into(),
        1 => "1 later throttle".into(),
        count => format!("{count} later throttles"),
    };
    format!(
        "{count} did not cut again: {in_cooldown} in the cooldown, {sent_before} sent before the cut."
    )
}

fn explain_pause(pause: Pause, lasted_secs: f64) -> String {
    let (asked, applied) = (pause.asked.as_secs_f64(), pause.applied.as_secs_f64());
    let honoured = if applied < asked {
        format!("MaxPause shortened the pause to {}.", seconds(applied))
    } else {
        "The instance paused for all of it; MaxPause did not shorten it.".into()
    };
    let extended = (lasted_secs > applied + 0.5)
        .then(|| format!(" Later answers extended it to {}.", seconds(lasted_secs)));
    format!(
        "The API sent Retry-After: {}. {honoured}{}",
        seconds(asked),
        extended.unwrap_or_default()
    )
}

fn explain_learners_pause(pause: Pause) -> String {
    let [asked, applied] = [pause.asked, pause.applied].map(|wait| seconds(wait.as_secs_f64()));
    if pause.asked.is_zero() {
        format!(
            "The API refused without saying for how long. The Learner waits {applied}, and then \
             tries one call."
        )
    } else if pause.applied < pause.asked {
        format!(
            "The API said that it has no room for {asked}. The Learner tries one call after {applied}."
        )
    } else {
        format!("The API said that it has no room for {asked}. The Learner waits that out in full.")
    }
}
