//! A call that is an HTTP request: its plan, its answers and its further attempts.

use std::borrow::Cow;

use http::header::CONTENT_LENGTH;
use http::{HeaderMap, Method};
use quotapace_core::{Ask, OptionError, Time};
use quotapace_http::{
    Answer, Attempts, Classifier, Ending, Next, Outgoing, Patience, Plan, Provider, Sdk, Usage,
    Wishes,
};

use super::{CallId, Desk, Stage};

/// A server that states no greater length, in bytes, has the body ready and has done its work.
pub const SHORT_BODY: usize = 64 << 10;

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
    /// How often it may be sent.
    pub most_attempts: u32,
    /// Whether an SDK's timer may run while it waits here, so that it may be deferred.
    pub is_timed: bool,
}

/// What the host does after an attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "js", wasm_bindgen::prelude::wasm_bindgen)]
pub enum Step {
    /// Read the start of the body, and give the answer again with that.
    ReadBody,
    /// Wait for another turn, and send the call again. If it is rejected, give the caller what came.
    Resend,
    /// Give the caller what came. The call has ended.
    Done,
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
        let (priority, is_retry) = (wishes.priority, plan.is_retry());
        let ask = Ask { priority, is_retry, cost: plan.cost().units };
        let kept_turn = is_retry.then(|| self.take_turn(limiter, ask));
        if let Some(None) = kept_turn {
            self.unstated_timeout.note_retry(now, ask);
        }
        let sdk = request.is_timed.then(|| Sdk::of(headers, self.unstated_timeout.believed));
        let max_wait = sdk.flatten().and_then(Sdk::longest_wait);
        let exchange =
            Exchange { attempts: plan.attempts(request.most_attempts), plan, usage: None };
        let id = self.open(now, limiter, ask, max_wait, Some(Box::new(exchange)));
        if let Some(stage) = kept_turn.flatten() {
            self.move_to(now, id, stage);
        } else {
            let admission = self.limiters[limiter].acquire(now, ask, || id);
            self.admit(now, id, admission);
        }
        Ok(id)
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
        let is_watched = usage.is_some();
        if let Some(actual) = reading.actual_cost {
            self.settle(now, id, actual);
        }
        self.report(now, id, &reading.feedback);
        match self.follow(now, id, Ending::Answered(head.status.as_u16(), &reading.feedback)) {
            Next::Resend(_) => Step::Resend,
            next if next.is_last_word(outcome) => Step::LastWord,
            _ if is_watched => Step::Watch,
            _ if body.is_none() && is_short(head.headers) => {
                self.end(now, id);
                Step::Done
            }
            _ => Step::Deliver,
        }
    }

    /// Whether a call whose attempt had no answer is to wait for another turn.
    pub fn resends(&mut self, now: Time, id: CallId, ending: Ending) -> bool {
        matches!(self.follow(now, id, ending), Next::Resend(_))
    }

    /// Takes the next piece of the body, decoded, and settles the call by the usage in it.
    pub fn watch(&mut self, now: Time, id: CallId, piece: &[u8]) {
        if let Some(actual) = self.exchange(id).and_then(|it| it.usage.as_mut()?.watch(piece)) {
            self.settle(now, id, actual);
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
        entry.was_refused = true;
        if wait.is_zero() {
            self.queue_again(now, id);
        } else {
            self.move_to(now, id, Stage::Resting(now + wait));
        }
        // Its place in flight is given back once it is in the queue, or a newer call would take it.
        self.limiters[limiter].end(now, &call);
        next
    }
}

fn is_short(headers: &HeaderMap) -> bool {
    let length = headers.get(CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse().ok());
    length.is_some_and(|length: usize| length <= SHORT_BODY)
}
