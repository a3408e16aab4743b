use std::borrow::Cow;
use std::mem::take;
use std::time::SystemTime;

use http::{HeaderMap, StatusCode};
use quotapace_core::Call;

use crate::{Answer, Classifier, Feedback, Limiter, Provider, Reaction};

/// The right to send one call now. Every limit is paid, and the call is in flight until the permit
/// is reported or dropped.
///
/// Report how the call fared, so that the limiter can learn. A permit that is dropped, as after a
/// transport error, gives its place in flight back, but teaches nothing and refunds nothing.
#[derive(Debug)]
#[must_use = "the limiter adapts only when the outcome is reported on the permit"]
pub struct Permit<'a> {
    limiter: Cow<'a, Limiter>,
    call: Call,
    category: Option<&'static str>,
    holds_place: bool,
}

impl<'a> Permit<'a> {
    #[inline]
    pub(crate) fn new(limiter: &'a Limiter, call: Call, category: Option<&'static str>) -> Self {
        Self { limiter: Cow::Borrowed(limiter), call, category, holds_place: true }
    }

    /// Tells the limiter what the answer said, ends the call, and returns what the limiter did.
    #[inline]
    pub fn report(mut self, feedback: Feedback) -> Reaction {
        self.tell(&feedback, None, Stage::End)
    }

    /// Reports an HTTP response from any client, read as [`Provider::Standard`] reads it.
    pub fn report_response(mut self, status: StatusCode, headers: &HeaderMap) -> Reaction {
        let answer = Answer::new(status, headers).received_at(SystemTime::now());
        let reading = Provider::Standard.classify(&answer);
        self.tell(&reading.feedback, Some(status.as_u16()), Stage::End)
    }

    /// As [`report`](Self::report), for an answer that has only begun, such as a stream. The call
    /// stays in flight, and can still be settled, until the permit is dropped.
    pub fn report_start(&mut self, feedback: Feedback) -> Reaction {
        self.tell(&feedback, None, Stage::Start)
    }

    /// Corrects the cost to what the call really took: every limit on units gets the difference
    /// back, or pays it.
    pub fn settle(&mut self, actual: u32) {
        self.limiter.shared.update(|state, now| state.core.settle(now, &mut self.call, actual));
    }

    /// A permit that can outlive the borrow, to move into another task.
    pub fn into_owned(mut self) -> Permit<'static> {
        let (limiter, holds_place) = (Limiter::clone(&self.limiter), take(&mut self.holds_place));
        Permit {
            limiter: Cow::Owned(limiter),
            call: self.call,
            category: self.category,
            holds_place,
        }
    }

    #[inline]
    pub(crate) fn tell(
        &mut self,
        feedback: &Feedback,
        status: Option<u16>,
        stage: Stage,
    ) -> Reaction {
        let shared = &self.limiter.shared;
        let reaction = shared.update(|state, now| {
            let reaction = state.core.report(now, &self.call, feedback);
            if reaction.pause.is_some() {
                state.tell_hooks(now);
            }
            if stage == Stage::End && take(&mut self.holds_place) {
                state.core.end(now, &self.call);
            }
            reaction
        });
        shared.telemetry.reported(self.category, feedback, status, &reaction);
        if feedback.outcome.is_throttle() || reaction.pause.is_some() {
            shared.announce();
        }
        reaction
    }

    #[inline(never)]
    fn end(&self) {
        self.limiter.shared.update(|state, now| state.core.end(now, &self.call));
    }
}

/// How far an answer has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Start,
    End,
}

impl Drop for Permit<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.holds_place {
            self.end();
        }
    }
}
