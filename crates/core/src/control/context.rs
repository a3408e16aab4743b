//! What passes between a limiter and its controller.

use super::steps::Steps;
use crate::reserve::Reserve;
use crate::{Options, Pace, Time};

/// The limiter, as its controller finds it at an event.
#[derive(Debug)]
pub struct Context<'a> {
    /// The time of the event.
    pub now: Time,
    /// The options, as the user gave them.
    pub options: &'a Options,
    /// The pace, to steer or to lift.
    pub pace: &'a mut Pace,
    /// How many instances share the budget, whatever their shares.
    pub instance_count: u32,
    pub(crate) steps: &'a mut Steps,
    pub(crate) untold: &'a mut Option<&'static str>,
    pub(crate) reserve: Option<&'a Reserve>,
}

impl Context<'_> {
    /// Gives the reason for a change, in plain words. The status shows it, and the next
    /// [`Reaction`](crate::Reaction) carries it. Without one, a rule's own words are used.
    pub fn explain(&mut self, why: &'static str) {
        *self.untold = Some(why);
    }

    pub(crate) fn expects_interactive_calls(&self) -> bool {
        self.reserve.is_some_and(|reserve| reserve.spacing.expects_more(self.now))
    }
}

/// How the limiter treats pauses under a controller.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Policy {
    /// Rejects a call at once when a pause outlasts its `MaxWait`, and does not let it time out.
    pub rejects_hopeless_calls: bool,
    /// Instances resume a little apart after a pause, which pays off the bucket's debt.
    pub staggers_resumes: bool,
}
