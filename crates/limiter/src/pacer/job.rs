//! One request's way: its turn, its answer, and further attempts.

use std::borrow::Cow;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use http::{HeaderValue, Response};
use http_body::Body;
use quotapace_http::{Attempts, Ending, Next, Patience, Plan};

use super::Replay;
use crate::permit::Stage;
use crate::{Answer, Caller, Feedback, Limiter, Outcome, Permit, Priority, Rejected};

/// What is below the limiter.
pub(super) trait Client: Send {
    type Request: Send;
    type Body: Body<Data = Bytes, Error: Send> + Send + Unpin;
    type Error: Send;

    /// `None` if its body cannot be replayed.
    fn copy(&self, request: &Self::Request) -> Option<Self::Request>;

    fn send(
        &mut self,
        request: Self::Request,
    ) -> impl Future<Output = Result<Response<Self::Body>, Self::Error>> + Send;

    /// Whether the last attempt has lost any of the body, so that there can be no other.
    fn has_lost_body(&self) -> bool {
        false
    }

    /// Whether it can take another attempt.
    fn get_ready(&mut self) -> impl Future<Output = bool> + Send;

    /// Every attempt has been spent.
    fn note_giving_up(&mut self) {}

    fn is_broken_connection(error: &Self::Error) -> bool;

    /// Whether the server has surely seen nothing of the attempt.
    fn is_unsent(&self, _: &Self::Error) -> bool {
        false
    }

    fn rejection(rejected: Rejected) -> Self::Error;
}

/// Among a response's extensions: it [ends a redirect](Answer::is_redirected).
#[derive(Clone, Copy)]
pub(super) struct Redirected;

pub(super) struct Job<'a> {
    pub limiter: Cow<'a, Limiter>,
    pub plan: Plan<'a>,
    pub priority: Priority,
    pub most_attempts: u32,
}

/// What an attempt brought.
type Sent<C> = Result<Response<Replay<<C as Client>::Body>>, <C as Client>::Error>;

impl Job<'_> {
    pub async fn run<C: Client>(&self, client: &mut C, mut request: C::Request) -> Sent<C> {
        let caller = if self.plan.is_retry() { self.caller().again() } else { self.caller() };
        let mut permit = caller.acquire(self.plan.cost()).await.map_err(C::rejection)?;
        let mut attempts = self.plan.attempts(self.most_attempts);
        loop {
            let spare = attempts.has_spare().then(|| client.copy(&request)).flatten();
            let mut result = match client.send(request).await {
                Ok(response) => Ok(self.report(&mut permit, response).await),
                Err(error) => Err(error),
            };
            let next = self.decide(client, &mut attempts, &result);
            let spare = spare.filter(|_| !client.has_lost_body());
            let (Next::Resend(wait), Some(spare)) = (next, spare) else {
                if let Ok(response) = &mut result {
                    self.hand_over(response, permit, next);
                }
                if next == Next::GiveUp {
                    client.note_giving_up();
                }
                return result;
            };
            // Boxed, so that the future of a call that passes at once stays small.
            let body = result.as_mut().ok().map(Response::body_mut);
            match Box::pin(self.wait_to_resend(client, permit, body, wait)).await {
                Some(next_permit) => (permit, request) = (next_permit, spare),
                None => return result,
            }
        }
    }

    fn caller(&self) -> Caller<'_> {
        self.limiter.with_priority(self.priority)
    }

    async fn report<B>(&self, permit: &mut Permit<'_>, response: Response<B>) -> Response<Replay<B>>
    where
        B: Body<Data = Bytes> + Unpin,
    {
        let (mut head, body) = response.into_parts();
        let mut body = Replay::new(body);
        let mut answer = Answer::new(head.status, &head.headers);
        if self.plan.needs_body(&answer) {
            answer.body = body.read_start().await;
        }
        answer.is_redirected = head.extensions.get::<Redirected>().is_some();
        let reading = self.plan.read(&answer.received_at(SystemTime::now()));
        if let Some(actual) = reading.actual_cost {
            permit.settle(actual);
        }
        permit.tell(&reading.feedback, Some(head.status.as_u16()), Stage::Start);
        head.extensions.insert(reading.feedback);
        Response::from_parts(head, body)
    }

    fn decide<C: Client>(&self, client: &C, attempts: &mut Attempts, result: &Sent<C>) -> Next {
        let ending = match result {
            Ok(response) => {
                let feedback = response.extensions().get().expect("it has been reported");
                Ending::Answered(response.status().as_u16(), feedback)
            }
            Err(error) if client.is_unsent(error) => Ending::Unsent,
            Err(error) if C::is_broken_connection(error) => Ending::Broken,
            Err(_) => return Next::Finish,
        };
        let patience = || self.limiter.shared.update(|state, now| Patience::of(&state.core, now));
        attempts.next(ending, patience)
    }

    /// `None` if the limiter or the client will not take the call again.
    async fn wait_to_resend<'a, C: Client>(
        &'a self,
        client: &mut C,
        last_permit: Permit<'a>,
        last_body: Option<&mut Replay<C::Body>>,
        wait: Duration,
    ) -> Option<Permit<'a>> {
        // The answer is kept in case it is the last, but its connection is free once it is read.
        if let Some(body) = last_body {
            body.read_start().await;
        }
        let kept_permit = wait.is_zero().then_some(last_permit);
        let turn = async {
            if !wait.is_zero() {
                tokio::time::sleep(wait).await;
            }
            client.get_ready().await.then_some(())?;
            self.caller().again().acquire(self.plan.cost()).await.ok()
        };
        // Its place in flight is given back once it is in the queue, or a newer call would take it.
        tokio::join!(biased; turn, async { drop(kept_permit) }).0
    }

    /// Has the body hold the call's place in flight.
    fn hand_over<B>(&self, response: &mut Response<Replay<B>>, permit: Permit, next: Next)
    where
        B: Body<Data = Bytes> + Unpin,
    {
        let feedback: &mut Feedback =
            response.extensions_mut().get_mut().expect("it has been reported");
        // A retry layer outside goes by this, and must not start all those attempts over.
        if next == Next::GiveUp && feedback.outcome.is_throttle() {
            feedback.outcome = Outcome::Exhausted;
        }
        let outcome = feedback.outcome;
        if next.is_last_word(outcome) {
            let (name, value) = Next::LAST_WORD;
            response.headers_mut().insert(name, HeaderValue::from_static(value));
        }
        response.body_mut().hold(permit, self.plan.usage(outcome));
    }
}
