//! A call that is an HTTP request: its plan, its answers and its further attempts.

use std::borrow::Cow;
use std::time::Duration;

use http::{HeaderMap, Method};
use quotapace_core::{Ask, OptionError, Time};
use quotapace_http::{
    Answer, Attempts, Classifier, Ending, Next, Outgoing, Patience, Plan, Provider, Usage, Wishes,
};

use super::{CallId, Desk, Entry, Stage};
use crate::Level;

/// An abort after so long in the queue is more likely a timeout than a change of mind.
const LATE_ABORT: Duration = Duration::from_secs(30);

/// A request as its host describes it.
#[derive(Debug)]
pub struct Request<'a> {
    /// Its method, in any letter case.
    pub method: &'a str,
    /// Its host, with no port.
    pub host: &'a str,
    /// Its path and query, as they are sent.
    pub target: &'a str,
    /// Its headers, with its [`Wishes`].
    pub headers: HeaderMap,
    /// The user's own estimate.
    pub cost: Option<u32>,
    /// The provider that the user named.
    pub provider: Option<&'static Provider>,
    /// How often it may be sent. That is once if its body is a stream.
    pub most_attempts: u32,
    /// Whether its caller may have a timeout that runs while it waits here.
    pub is_timed: bool,
}

/// What the host does after an attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Read the start of the body, and give the answer again with that.
    ReadBody,
    /// Wait for another turn, and send the call again. If it is rejected, give the caller what came.
    Resend,
    /// Give the caller what came, and end the call when its body ends.
    Deliver,
    /// The same, and show the body to [`Desk::watch`] as it passes.
    Watch,
    /// The same as `Deliver`, with the header [`Next::LAST_WORD`].
    LastWord,
}

pub(super) struct Exchange {
    plan: Plan<'static>,
    attempts: Attempts,
    usage: Option<Usage>,
    is_timed: bool,
}

impl Desk {
    /// Asks for the first attempt of a request. `body` is called only if its cost depends on that.
    pub fn request<'a>(
        &mut self,
        now: Time,
        mut request: Request,
        body: impl FnOnce() -> Cow<'a, [u8]>,
    ) -> Result<CallId, OptionError> {
        let wishes = Wishes::take(&mut request.headers)?;
        let method = Method::from_bytes(request.method.to_ascii_uppercase().as_bytes())
            .map_err(|_| OptionError::unreadable("the method", request.method, "one word"))?;
        let (path, query) = request.target.split_once('?').unwrap_or((request.target, ""));
        let (host, headers) = (request.host, &request.headers);
        let head = Outgoing { method: &method, host, path, query, headers, body: &[] };
        let body = Plan::reads_body_of(&head).then(body).unwrap_or_default();
        let plan = Plan::new(
            &Outgoing { body: &body, ..head },
            request.provider.map(|provider| provider as &dyn Classifier),
            wishes.cost.or(request.cost.map(Into::into)),
            || self.limiters[0].applied_options(),
        );
        let limiter = plan.model().map_or(0, |model| self.limiter_of(now, model));
        let ask = Ask { priority: wishes.priority, ..plan.cost().units.into() };
        let max_wait = request.is_timed.then(|| head.longest_wait()).flatten();
        let exchange = Exchange {
            attempts: plan.attempts(request.most_attempts),
            plan,
            usage: None,
            is_timed: request.is_timed,
        };
        Ok(self.open(now, limiter, ask, max_wait, Some(Box::new(exchange))))
    }

    /// Learns from an attempt's answer. `body` is the start of it, decoded, once that was asked for.
    pub fn answer(&mut self, now: Time, id: CallId, head: Answer, body: Option<&[u8]>) -> Step {
        let Some(Exchange { plan, usage, .. }) = self.exchange(id) else { return Step::Deliver };
        if body.is_none() && plan.needs_body(&head) {
            return Step::ReadBody;
        }
        let start = body.unwrap_or_default();
        let reading = plan.read(&head.with_body(&start[..start.len().min(Answer::BODY_LIMIT)]));
        let outcome = reading.feedback.outcome;
        *usage = plan.usage(outcome);
        let delivery = if usage.is_some() { Step::Watch } else { Step::Deliver };
        if let Some(actual) = reading.actual_cost {
            self.settle(now, id, actual);
        }
        self.report(now, id, &reading.feedback);
        match self.follow(now, id, Ending::Answered(head.status.as_u16(), &reading.feedback)) {
            Next::Resend(_) => Step::Resend,
            next if next.is_last_word(outcome) => Step::LastWord,
            _ => delivery,
        }
    }

    /// Whether a call whose connection broke is to wait for another turn.
    pub fn resends_broken(&mut self, now: Time, id: CallId) -> bool {
        matches!(self.follow(now, id, Ending::Broken), Next::Resend(_))
    }

    /// Takes the next piece of the body, decoded, and settles the call by the usage in it.
    pub fn watch(&mut self, now: Time, id: CallId, piece: &[u8]) {
        if let Some(actual) = self.exchange(id).and_then(|it| it.usage.as_mut()?.watch(piece)) {
            self.settle(now, id, actual);
        }
    }

    /// An SDK hides its timeouts behind retries, until the last of them loses the call.
    pub(super) fn tell_of_abort(&mut self, now: Time, entry: &Entry) {
        let waited = now - entry.asked_at;
        let is_timed = entry.exchange.as_ref().is_some_and(|exchange| exchange.is_timed);
        if is_timed && waited >= LATE_ABORT && !std::mem::replace(&mut self.has_told_of_abort, true)
        {
            let advice = "a client's timeout counts that wait, so give it a longer one";
            let text =
                format_args!("a request was aborted after {waited:.0?} in the queue; {advice}");
            self.note(Level::Warning, entry.limiter, text);
        }
    }

    fn exchange(&mut self, id: CallId) -> Option<&mut Exchange> {
        self.calls.get_mut(&id)?.exchange.as_deref_mut()
    }

    /// Decides what follows an attempt, and begins the wait for another.
    fn follow(&mut self, now: Time, id: CallId, ending: Ending) -> Next {
        let Some(entry) = self.calls.get_mut(&id) else { return Next::Finish };
        let (&Stage::Sent(call), Some(exchange)) = (&entry.stage, &mut entry.exchange) else {
            return Next::Finish;
        };
        let limiter = entry.limiter;
        let next = exchange.attempts.next(ending, || Patience::of(&self.limiters[limiter], now));
        let Next::Resend(wait) = next else { return next };
        if now + wait > entry.deadline {
            return Next::Finish;
        }
        if wait.is_zero() {
            self.queue_again(now, id);
        } else {
            entry.stage = Stage::Resting(now + wait);
            self.rests.insert((now + wait, id));
        }
        // Its place in flight is given back once it is in the queue, or a newer call would take it.
        self.limiters[limiter].end(now, &call);
        next
    }
}
