//! One attempt at the API: the service below the limiter.

use std::error::Error;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use http::header::HOST;
use http::{HeaderValue, Request, Response, StatusCode};
use http_body_util::Either;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use tokio::time::{Instant, timeout};
use tower::Service;

use super::api_url::ApiUrl;
use super::failure::Failure;
use super::pool::{Lease, Place, Pool};
use super::tally::{Flight, Progress};
use super::upload::{IntoUpload, Upload};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How many connections may hand one attempt back unsent.
const MOST_RETURNS: usize = 5;
const WARNING_INTERVAL: Duration = Duration::from_secs(60);

pub struct Upstream {
    pool: &'static Pool,
    host: HeaderValue,
    timeout: Duration,
    last_warning: Mutex<Option<Instant>>,
}

/// Sends the attempts of one call.
#[derive(Clone)]
pub struct Sender {
    pub upstream: &'static Upstream,
    pub progress: Arc<Progress>,
}

/// An answer's body, which keeps its connection until it ends.
pub struct Download {
    body: Incoming,
    held: Option<(Lease, Flight)>,
}

/// A request that got no answer.
struct Unanswered {
    error: hyper::Error,
    /// The request, if the API has surely not seen it.
    unsent: Option<Box<Request<Upload>>>,
}

impl Upstream {
    pub fn new(pool: &'static Pool, api: &ApiUrl, timeout: Duration) -> Self {
        let host = api.authority().parse().expect("an authority is a valid header");
        Self { pool, host, timeout, last_warning: Mutex::default() }
    }

    async fn attempt(
        &self,
        mut request: Request<Upload>,
        progress: Arc<Progress>,
    ) -> Result<Response<Download>, Failure> {
        let mut flight = None;
        let mut returns = 0;
        loop {
            let mut lease = match self.pool.lease().await {
                Ok(lease) => lease,
                // Boxed, since TLS would make every call's future large.
                Err(place) => Box::pin(self.connect(place)).await?,
            };
            let this_flight = flight.take().unwrap_or_else(|| Arc::clone(&progress).take_off());
            let answer = self.in_time(pin!(self.send(&mut lease, request)), &progress).await?;
            match answer {
                Ok(response) => {
                    return Ok(response.map(|body| {
                        let held = (!body.is_end_stream()).then_some((lease, this_flight));
                        Download { body, held }
                    }));
                }
                Err(Unanswered { unsent: Some(unsent), .. }) if returns < MOST_RETURNS => {
                    self.pool.retire(&lease);
                    (request, flight, returns) = (*unsent, Some(this_flight), returns + 1);
                }
                Err(_) if progress.has_broken_off() => {
                    return Err(Failure::half_a_body());
                }
                Err(Unanswered { error, .. }) => {
                    let what = format!("gave no answer: {}", causes(&error));
                    return Err(self.failure(StatusCode::BAD_GATEWAY, "broken", &what));
                }
            }
        }
    }

    async fn connect(&self, place: Place) -> Result<Lease, Failure> {
        let limit = CONNECT_TIMEOUT.min(self.timeout);
        let (status, what) = match timeout(limit, self.pool.connect(place)).await {
            Ok(Ok(lease)) => return Ok(lease),
            Ok(Err(error)) => (StatusCode::BAD_GATEWAY, format!(": {}", causes(&*error))),
            Err(_) => (StatusCode::GATEWAY_TIMEOUT, format!(" within {limit:?}")),
        };
        Err(self.failure(status, "unreachable", &format!("cannot be reached{what}")))
    }

    async fn send(
        &self,
        lease: &mut Lease,
        mut request: Request<Upload>,
    ) -> Result<Response<Incoming>, Unanswered> {
        let sender = match lease {
            Lease::Http1(connection) => connection.sender(),
            Lease::Http2 { sender, .. } => return Box::pin(send_http2(sender, request)).await,
        };
        request.headers_mut().insert(HOST, self.host.clone());
        let target = request.uri().path_and_query().cloned().expect("the API's URLs have a path");
        let url = std::mem::replace(request.uri_mut(), target.into());
        sender.try_send_request(request).await.map_err(|mut error| {
            let mut unsent = error.take_message().map(Box::new);
            unsent.iter_mut().for_each(|request| *request.uri_mut() = url.clone());
            Unanswered { unsent, error: error.into_error() }
        })
    }

    /// An upload that goes on earns more time.
    async fn in_time<T>(
        &self,
        mut answer: Pin<&mut impl Future<Output = T>>,
        progress: &Progress,
    ) -> Result<T, Failure> {
        loop {
            match timeout(self.timeout, &mut answer).await {
                Ok(answer) => return Ok(answer),
                Err(_) if progress.take_upload() => {}
                Err(_) => {
                    // As under reqwest, where a timeout is the caller's own bound on the call.
                    progress.note_last_attempt();
                    let what = format!("did not answer within the --timeout of {:?}", self.timeout);
                    return Err(self.failure(StatusCode::GATEWAY_TIMEOUT, "timeout", &what));
                }
            }
        }
    }

    fn failure(&self, status: StatusCode, kind: &'static str, what: &str) -> Failure {
        let host = self.host.to_str().unwrap_or_default();
        let failure = Failure::new(status, kind, format!("the API at {host} {what}"));
        let mut last = self.last_warning.lock().expect("nothing panics under it");
        if last.is_none_or(|last| last.elapsed() >= WARNING_INTERVAL) {
            *last = Some(Instant::now());
            tracing::warn!("{failure}");
        }
        failure
    }
}

/// Servers retire a connection after so many requests, and say which ones they will not serve.
async fn send_http2(
    sender: &mut hyper::client::conn::http2::SendRequest<Upload>,
    mut request: Request<Upload>,
) -> Result<Response<Incoming>, Unanswered> {
    request.headers_mut().remove(HOST);
    let (head, body) = request.into_parts();
    let spare = match &body {
        Either::Left(whole) => Some(Request::from_parts(head.clone(), Either::Left(whole.clone()))),
        Either::Right(_) => None,
    };
    sender.try_send_request(Request::from_parts(head, body)).await.map_err(|mut error| {
        let cause = error.error().source().and_then(|cause| cause.downcast_ref::<h2::Error>());
        let is_unserved = cause.is_some_and(|cause| {
            let reason =
                if cause.is_go_away() { h2::Reason::NO_ERROR } else { h2::Reason::REFUSED_STREAM };
            cause.is_remote() && cause.reason() == Some(reason)
        });
        let unsent = error.take_message().or(spare.filter(|_| is_unserved));
        Unanswered { unsent: unsent.map(Box::new), error: error.into_error() }
    })
}

fn causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

impl<B: IntoUpload> Service<Request<B>> for Sender {
    type Response = Response<Download>;
    type Error = Failure;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, Failure>> + Send>>;

    /// The client gets the last attempt's answer or failure, and never this one.
    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Failure>> {
        let spent = || Failure::new(StatusCode::BAD_GATEWAY, "broken", "it cannot be sent again");
        Poll::Ready(if self.progress.has_had_last_attempt() { Err(spent()) } else { Ok(()) })
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        Box::pin(self.upstream.attempt(request.map(B::into_upload), Arc::clone(&self.progress)))
    }
}

impl Body for Download {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        if !matches!(&frame, Some(Ok(frame)) if frame.is_data()) || self.body.is_end_stream() {
            self.held = None;
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
