//! One call's way through the proxy.

use std::fmt::Display;
use std::future::poll_fn;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::header::HOST;
use http::request::Parts;
use http::{Request, Response, Version};
use http_body_util::{Either, Full};
use hyper::body::{Body, Incoming};
use quotapace::{Limiter, LimiterLayer, Rejected, Replay};
use quotapace_http::{Outgoing, Wishes};
use tower::{BoxError, Layer, Service};

use super::api_url::ApiUrl;
use super::client_timeout::ClientTimeout;
use super::failure::Failure;
use super::heartbeat::Heartbeat;
use super::limiters::Limiters;
use super::record::{Record, Row};
use super::stop::Stop;
use super::tally::{Progress, Tally};
use super::upload::{BodyMemory, IntoUpload};
use super::upstream::{Download, Sender, Upstream};
use super::{guard, headers};

type Answer = Response<Replay<Download>>;

pub struct Proxy {
    pub api: ApiUrl,
    pub address: SocketAddr,
    pub upstream: Upstream,
    pub limiters: Limiters,
    pub memory: BodyMemory,
    pub record: Option<Record>,
    pub tally: &'static Tally,
    pub stop: &'static Stop,
}

impl Proxy {
    /// hyper drops this future when the client hangs up, and so the call leaves the queue.
    pub async fn answer(
        &'static self,
        request: Request<Incoming>,
        heartbeat: Heartbeat,
    ) -> Response<Either<Replay<Download>, Full<Bytes>>> {
        let progress = self.tally.begin_call();
        let (mut head, body) = request.into_parts();
        let host = head.headers.get(HOST).cloned();
        let mut row = None;
        let result = match self.admit(&mut head) {
            Ok(()) => {
                row = self.record.as_ref().map(|record| record.begin(&head, &progress));
                let timeout = ClientTimeout::of(&head.headers);
                let call = pin!(self.forward(head, body, &progress, row.as_mut()));
                self.watch_waits(call, &progress, timeout, &heartbeat).await
            }
            Err(failure) => Err(failure),
        };
        if let Some(row) = &mut row {
            row.end(result.as_ref().map(Response::status));
        }
        match result {
            Ok(mut answer) => {
                self.tally.count_done();
                *answer.version_mut() = Version::HTTP_11;
                headers::take_from_answer(answer.headers_mut());
                // A client drops its credential on the way from `localhost` to `127.0.0.1`.
                let host = host.as_ref().and_then(|host| host.to_str().ok());
                let own: &dyn Display = host.as_ref().map_or(&self.address, |host| host);
                self.api.lead_back(answer.headers_mut(), own);
                answer.map(Either::Left)
            }
            Err(failure) => {
                self.tally.count_failed();
                ::metrics::counter!("quotapace.proxy.failed", "kind" => failure.kind).increment(1);
                failure.to_response().map(Either::Right)
            }
        }
    }

    /// Makes the client's request the API's.
    fn admit(&self, head: &mut Parts) -> Result<(), Failure> {
        guard::check(head, self.address)?;
        let wishes = headers::take_from_request(&mut head.headers)?;
        (head.uri, head.version) = (self.api.of(&head.uri)?, Version::HTTP_11);
        if wishes != Wishes::default() {
            head.extensions.insert(wishes.priority);
            wishes.cost.map(|cost| head.extensions.insert(cost));
        }
        Ok(())
    }

    /// Once the stop has begun or its SDK's time is up, `call` goes on only while in flight.
    fn watch_waits(
        &self,
        mut call: Pin<&mut impl Future<Output = Result<Answer, Failure>>>,
        progress: &Progress,
        mut timeout: ClientTimeout,
        heartbeat: &Heartbeat,
    ) -> impl Future<Output = Result<Answer, Failure>> {
        poll_fn(move |context| {
            let is_late = timeout.is_near(context);
            if timeout.take_due_beat(context) && !progress.is_in_flight() {
                heartbeat.beat();
            }
            // The stop wakes each connection, and so this.
            let check = || match (self.stop.has_begun(), is_late) {
                _ if progress.is_in_flight() => Ok(()),
                (true, _) => Err(Failure::stopping()),
                (_, true) => Err(Failure::out_of_time()),
                _ => Ok(()),
            };
            check()?;
            let answer = call.as_mut().poll(context);
            if answer.is_pending() {
                check()?;
            }
            answer
        })
    }

    async fn forward(
        &'static self,
        head: Parts,
        body: Incoming,
        progress: &Arc<Progress>,
        row: Option<&mut Row>,
    ) -> Result<Answer, Failure> {
        let upload = if body.is_end_stream() {
            Either::Left(Full::default())
        } else {
            // Boxed, so that the future of a call with no body stays small.
            Box::pin(self.memory.read(&head, body, progress)).await?
        };
        if let Some(row) = row {
            let whole = match &upload {
                Either::Left(whole) => whole.clone().into_inner(),
                Either::Right(_) => None,
            };
            row.price(&outgoing(&head, &whole.unwrap_or_default()), head.extensions.get().copied());
        }
        let limiter = self.limiters.of(&head).await;
        let sender = Sender { upstream: &self.upstream, progress: Arc::clone(progress) };
        let answer = match upload {
            Either::Left(whole) => pace(limiter, sender, head, whole),
            Either::Right(stream) => Box::pin(async {
                let breaking_off = stream.read_ahead();
                tokio::select! {
                    biased;
                    answer = pace(limiter, sender, head, stream) => answer,
                    () = breaking_off => Err(Failure::half_a_body().into()),
                }
            }),
        };
        answer.await.map_err(|error| match error.downcast::<Rejected>() {
            Ok(rejected) => Failure::from(&*rejected),
            Err(other) => *other.downcast().expect("the sender has no other errors"),
        })
    }
}

fn outgoing<'a>(head: &'a Parts, body: &'a [u8]) -> Outgoing<'a> {
    Outgoing::new(&head.method, &head.uri, &head.headers, body)
}

fn pace<B: IntoUpload + Send + 'static>(
    limiter: Limiter,
    sender: Sender,
    head: Parts,
    body: B,
) -> BoxFuture<'static, Result<Answer, BoxError>> {
    let is_unsent = |error: &BoxError| error.downcast_ref().is_some_and(Failure::is_unsent);
    let layer = LimiterLayer::new(limiter).copy_body(B::copy).unsent_if(is_unsent);
    // A new sender is ready.
    layer.layer(sender).call(Request::from_parts(head, body))
}
