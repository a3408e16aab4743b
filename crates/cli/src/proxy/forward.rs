//! One call's way through the proxy.

use std::future::poll_fn;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;

use bytes::Bytes;
use http::header::TRAILER;
use http::request::Parts;
use http::{Request, Response, Version};
use http_body_util::{Either, Full};
use hyper::body::{Body, Incoming};
use quotapace::{Limiter, LimiterLayer, Rejected, Replay};
use tower::{Layer, Service};

use super::api_url::ApiUrl;
use super::failure::Failure;
use super::limiters::Limiters;
use super::record::{Record, Row};
use super::stop::Stop;
use super::tally::{Progress, Tally};
use super::upload::{BodyMemory, Stream};
use super::upstream::{Download, IntoUpload, Sender, Upstream};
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
    ) -> Response<Either<Replay<Download>, Full<Bytes>>> {
        let progress = self.tally.begin_call();
        let mut row = None;
        let result = {
            let mut call = pin!(self.forward(request, &progress, &mut row));
            // The stop wakes each connection, and so this.
            let is_cut_off = || self.stop.has_begun() && !progress.is_in_flight();
            poll_fn(|context| match (!is_cut_off()).then(|| call.as_mut().poll(context)) {
                Some(Poll::Ready(result)) => Poll::Ready(result),
                _ if is_cut_off() => Poll::Ready(Err(Failure::stopping())),
                _ => Poll::Pending,
            })
            .await
        };
        if let Some(row) = &mut row {
            row.end(result.as_ref().map(Response::status));
        }
        match result {
            Ok(mut answer) => {
                self.tally.count_done();
                *answer.version_mut() = Version::HTTP_11;
                headers::take_from_answer(answer.headers_mut());
                self.api.lead_back(answer.headers_mut(), self.address);
                answer.map(Either::Left)
            }
            Err(failure) => {
                self.tally.count_failed();
                ::metrics::counter!("quotapace.proxy.failed", "kind" => failure.kind).increment(1);
                failure.to_response().map(Either::Right)
            }
        }
    }

    async fn forward(
        &'static self,
        request: Request<Incoming>,
        progress: &Arc<Progress>,
        row: &mut Option<Row>,
    ) -> Result<Answer, Failure> {
        let (mut head, body) = request.into_parts();
        guard::check(&head)?;
        let wishes = headers::take_from_request(&mut head.headers)?;
        (head.uri, head.version) = (self.api.of(&head.uri)?, Version::HTTP_11);
        // It holds hyper's handle for an upgrade, at most.
        head.extensions.clear();
        wishes.priority.map(|priority| head.extensions.insert(priority));
        wishes.cost.map(|cost| head.extensions.insert(cost));
        *row = self.record.as_ref().map(|record| record.begin(&head, progress));

        let upload = if body.is_end_stream() {
            Either::Left(Full::default())
        } else if head.headers.contains_key(TRAILER) {
            Stream::after(Bytes::new(), body, progress)
        } else {
            let priority = wishes.priority.unwrap_or_default();
            Box::pin(self.memory.read(body, priority, progress)).await?
        };
        if let Some(row) = row {
            row.price(&head, &upload);
        }
        let limiter = self.limiters.of(&head).await;
        let sender = Sender { upstream: &self.upstream, progress: Arc::clone(progress) };
        let answer = match upload {
            Either::Left(whole) => pace(limiter, sender, head, whole),
            Either::Right(stream) => pace(limiter, sender, head, stream),
        };
        answer.await.map_err(|error| match error.downcast::<Rejected>() {
            Ok(rejected) => Failure::from(&*rejected),
            Err(other) => *other.downcast().expect("the sender has no other errors"),
        })
    }
}

fn pace<B: IntoUpload + Send + 'static>(
    limiter: Limiter,
    sender: Sender,
    head: Parts,
    body: B,
) -> futures_util::future::BoxFuture<'static, Result<Answer, tower::BoxError>> {
    // A new sender is ready.
    LimiterLayer::new(limiter).layer(sender).call(Request::from_parts(head, body))
}
