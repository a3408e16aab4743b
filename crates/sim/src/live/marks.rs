//! The moments on the live chart that deserve an explanation.

use std::collections::VecDeque;

use quotapace_core::{Pause, Reaction, Rule, Time};

use super::Finding;
use crate::scenario::Timeline;

/// More than a chart can show apart; the oldest go first.
const MAX_MARKS: usize = 2000;

/// One explained moment.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    /// Counts up through the run, so that a selection survives scrolling.
    pub id: u64,
    /// When it happened.
    pub time: Time,
    /// Which instance it happened to, from 0; `None` for the story.
    pub instance: Option<usize>,
    /// What happened.
    pub kind: MarkKind,
}

/// What a [`Mark`] stands for. Rates are one instance's.
#[derive(Clone, Debug, PartialEq)]
pub enum MarkKind {
    /// A throttle cut the rate.
    Cut {
        /// The rate before.
        before: f64,
        /// The rate after.
        after: f64,
        /// Whether that is the instance's share of `MinUnitsPerMinute`.
        at_minimum: bool,
        /// Later throttles that fell in the cooldown.
        in_cooldown: u32,
        /// Later throttles for requests sent before this cut.
        sent_before: u32,
    },
    /// The Learner decided something.
    Learned {
        /// What it decided.
        finding: Finding,
        /// The rate before.
        before: f64,
        /// The rate after.
        after: f64,
        /// Whether that is the instance's share of `MinUnitsPerMinute`.
        at_minimum: bool,
    },
    /// A `Retry-After` paused the instance.
    Pause {
        /// The one that began the pause.
        pause: Pause,
        /// Its end, with what later answers added.
        until: Time,
    },
    /// The rate reached its share of `MaxUnitsPerMinute`.
    ReachedMax {
        /// That share.
        rate: f64,
    },
    /// A story event began or ended.
    Story(String),
}

/// How to draw a [`Mark`]. Rates are one instance's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MarkShape {
    /// The rate moved down from this one.
    Down(f64),
    /// The rate moved up to this one.
    Up(f64),
    /// A pause that lasts until then.
    Pause(Time),
    /// A story event.
    Story,
}

impl MarkKind {
    /// All that a chart needs to know to draw it.
    pub fn shape(&self) -> MarkShape {
        match *self {
            Self::Cut { before, .. } => MarkShape::Down(before),
            // A test goes up, even while a tighter limit keeps the rate where it is.
            Self::Learned { finding, before, after, .. }
                if after <= before && finding.rule != Rule::Probed =>
            {
                MarkShape::Down(before)
            }
            Self::ReachedMax { rate } | Self::Learned { after: rate, .. } => MarkShape::Up(rate),
            Self::Pause { until, .. } => MarkShape::Pause(until),
            Self::Story(_) => MarkShape::Story,
        }
    }
}

/// Turns the limiters' reactions into marks.
#[derive(Default)]
pub(super) struct Marks {
    list: VecDeque<Mark>,
    next_id: u64,
}

impl Marks {
    pub fn list(&self) -> &VecDeque<Mark> {
        &self.list
    }

    pub fn mark_story(&mut self, second: u32, timeline: &Timeline) {
        for sentence in timeline.news(second) {
            self.push(Time::from_secs(second), None, MarkKind::Story(sentence));
        }
    }

    pub fn forget_before(&mut self, time: Time) {
        while self.list.pop_front_if(|mark| mark.time < time).is_some() {}
    }

    fn push(&mut self, time: Time, instance: Option<usize>, kind: MarkKind) {
        if self.list.len() == MAX_MARKS {
            self.list.pop_front();
        }
        self.list.push_back(Mark { id: self.next_id, time, instance, kind });
        self.next_id += 1;
    }

    /// An instance's marks, newest first.
    fn of(&mut self, instance: usize) -> impl Iterator<Item = &mut MarkKind> {
        let marks = self.list.iter_mut().rev();
        marks.filter(move |mark| mark.instance == Some(instance)).map(|mark| &mut mark.kind)
    }

    fn count_skipped_cut(&mut self, instance: usize, rule: Rule) {
        let counter = self.of(instance).find_map(|kind| match kind {
            MarkKind::Cut { in_cooldown, .. } if rule == Rule::InCooldown => Some(in_cooldown),
            MarkKind::Cut { sent_before, .. } => Some(sent_before),
            _ => None,
        });
        if let Some(counter) = counter {
            *counter += 1;
        }
    }

    fn mark_pause(&mut self, now: Time, instance: usize, pause: Pause) {
        let end = now + pause.applied;
        let last_end = self.of(instance).find_map(|kind| match kind {
            MarkKind::Pause { until, .. } => Some(until),
            _ => None,
        });
        match last_end {
            Some(until) if *until > now => *until = end.max(*until),
            _ => self.push(now, Some(instance), MarkKind::Pause { pause, until: end }),
        }
    }

    pub fn mark_reaction(
        &mut self,
        now: Time,
        instance: usize,
        reaction: &Reaction,
        lowest_rate: f64,
    ) {
        let (before, after) = (reaction.rate_before, reaction.rate_after);
        let at_minimum = after <= lowest_rate;
        if let Some(finding) = Finding::of(reaction) {
            self.push(
                now,
                Some(instance),
                MarkKind::Learned { finding, before, after, at_minimum },
            );
        }
        match reaction.rule {
            Rule::Cut => {
                let cut =
                    MarkKind::Cut { before, after, at_minimum, in_cooldown: 0, sent_before: 0 };
                self.push(now, Some(instance), cut);
            }
            Rule::InCooldown | Rule::SentBeforeCut => {
                self.count_skipped_cut(instance, reaction.rule)
            }
            Rule::ReachedMax => {
                self.push(now, Some(instance), MarkKind::ReachedMax { rate: after })
            }
            _ => {}
        }
        if let Some(pause) = reaction.pause {
            self.mark_pause(now, instance, pause);
        }
    }
}
