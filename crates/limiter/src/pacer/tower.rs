use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use http::{Request, Response};
use http_body::Body;
use quotapace_http::Outgoing;
use tower_layer::Layer;
use tower_service::Service;

use super::job::Client;
use super::{BoxError, Pacer, Replay, whole_body};
use crate::{Classifier, Cost, Keyed, Limiter, Rejected};

/// Paces a tower HTTP client whose requests have bodies of type `B`. A
/// [`Rejected`](crate::Rejected) request comes back as a boxed error, which can be downcast to it.
///
/// A throttled request is sent again. Its host chooses its [`Provider`](crate::Provider). It costs
/// the [`Cost`] among its extensions, what the [estimator](Self::cost) says, what its provider
/// charges, or one unit. A [`Priority`](crate::Priority) may be among its extensions too. It is in
/// flight until its response's body ends or is dropped. Every response gets the
/// [`Feedback`](crate::Feedback) that was read from it as an extension.
///
/// ```
/// use quotapace::{Limiter, LimiterLayer, Options};
/// use tower::{BoxError, ServiceBuilder, ServiceExt};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), BoxError> {
/// # let http_client = tower::service_fn(async |_| Ok::<_, BoxError>(http::Response::new(String::new())));
/// let limiter = Limiter::new("api", Options::default())?;
/// let client = ServiceBuilder::new().layer(LimiterLayer::new(limiter)).service(http_client);
/// let response = client.oneshot(http::Request::new(String::new())).await?;
/// # assert_eq!(response.status(), 200);
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct LimiterLayer<B> {
    pacer: Pacer<Request<B>>,
    copy_body: Option<fn(&B) -> Option<B>>,
    is_unsent: fn(&BoxError) -> bool,
}

impl<B> Clone for LimiterLayer<B> {
    fn clone(&self) -> Self {
        Self { pacer: self.pacer.clone(), ..*self }
    }
}

impl<B> LimiterLayer<B> {
    /// Paces every request with `limiter`.
    pub fn new(limiter: Limiter) -> Self {
        Self { pacer: Pacer::new(limiter), copy_body: None, is_unsent: |_| false }
    }

    /// Paces each request with the limiter of its `key`, such as its tenant.
    pub fn keyed(
        limiters: Keyed,
        key: impl Fn(&Request<B>) -> String + Send + Sync + 'static,
    ) -> Self {
        Self { pacer: Pacer::keyed(limiters, key), copy_body: None, is_unsent: |_| false }
    }

    /// Reads responses as a [`Provider`](crate::Provider) sends them whatever the host, or with
    /// your own classifier.
    #[must_use]
    pub fn classifier(self, classifier: impl Classifier + 'static) -> Self {
        Self { pacer: self.pacer.classifier(classifier), ..self }
    }

    /// Estimates each request's cost, in the provider's own units. Where the classifier finds the
    /// real cost in the response, the difference is settled.
    #[must_use]
    pub fn cost<C: Into<Cost>>(
        self,
        estimate: impl Fn(&Request<B>) -> C + Send + Sync + 'static,
    ) -> Self {
        Self { pacer: self.pacer.cost(estimate), ..self }
    }

    /// Says how to copy a request's body, so that it can be sent again; `None` is for one that
    /// cannot be. That is known already for `String`, `Vec<u8>`, `Bytes`, `Full<Bytes>`,
    /// `Empty<Bytes>` and `()`.
    #[must_use]
    pub fn copy_body(self, copy: fn(&B) -> Option<B>) -> Self {
        Self { copy_body: Some(copy), ..self }
    }

    /// Says which errors mean that the server has seen nothing of a call, as when no connection
    /// was made. After those, a call that is not idempotent is tried again too.
    #[must_use]
    pub fn unsent_if(self, is_unsent: fn(&BoxError) -> bool) -> Self {
        Self { is_unsent, ..self }
    }

    /// Sends one call at most this many times; 24 by default. With 1 it never sends a call again.
    #[must_use]
    pub fn max_attempts(self, most: u32) -> Self {
        Self { pacer: self.pacer.max_attempts(most), ..self }
    }

    /// Gives each host and port in the requests' URIs a limiter of its own.
    pub fn per_host(limiters: Keyed) -> Self {
        Self::keyed(limiters, |request| {
            let uri = request.uri();
            let usual_port = if uri.scheme_str() == Some("https") { 443 } else { 80 };
            super::host_key(uri.host(), uri.port_u16().filter(|&port| port != usual_port))
        })
    }
}

impl<S, B> Layer<S> for LimiterLayer<B> {
    type Service = LimiterService<S, B>;

    fn layer(&self, inner: S) -> Self::Service {
        LimiterService { inner, layer: Arc::new(self.clone()) }
    }
}

/// The service that a [`LimiterLayer`] makes. Its clones share the limiter.
///
/// It is ready when the inner service is. The wait for units happens in the response future, since
/// only the request tells the cost.
#[derive(Debug)]
pub struct LimiterService<S, B> {
    inner: S,
    layer: Arc<LimiterLayer<B>>,
}

impl<S: Clone, B> Clone for LimiterService<S, B> {
    fn clone(&self) -> Self {
        Self { inner: self.inner.clone(), layer: Arc::clone(&self.layer) }
    }
}

impl<S, B, ResponseBody> Service<Request<B>> for LimiterService<S, B>
where
    S: Service<Request<B>, Response = Response<ResponseBody>> + Clone + Send + 'static,
    S::Error: Into<BoxError>,
    S::Future: Send,
    B: Send + 'static,
    ResponseBody: Body<Data = Bytes, Error: Send> + Send + Unpin,
{
    type Response = Response<Replay<ResponseBody>>;
    type Error = BoxError;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, BoxError>> + Send>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.inner.poll_ready(context).map_err(Into::into)
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        // Only the service that was polled is ready, so the clone is the one that stays behind.
        let not_ready = self.clone();
        let Self { inner, layer } = std::mem::replace(self, not_ready);
        Box::pin(async move {
            let job = whole_body::with_bytes(request.body(), |body| {
                let outgoing =
                    Outgoing::new(request.method(), request.uri(), request.headers(), body);
                layer.pacer.job(&request, &outgoing, request.extensions())
            });
            let copy_body = layer.copy_body.unwrap_or(whole_body::copy);
            job.run(&mut Below { inner, copy_body, is_unsent: layer.is_unsent }, request).await
        })
    }
}

struct Below<S, B> {
    /// Ready for the first attempt.
    inner: S,
    copy_body: fn(&B) -> Option<B>,
    is_unsent: fn(&BoxError) -> bool,
}

impl<S, B, ResponseBody> Client for Below<S, B>
where
    S: Service<Request<B>, Response = Response<ResponseBody>> + Send,
    S::Error: Into<BoxError>,
    S::Future: Send,
    B: Send,
    ResponseBody: Body<Data = Bytes, Error: Send> + Send + Unpin,
{
    type Request = Request<B>;
    type Body = ResponseBody;
    type Error = BoxError;

    fn copy(&self, request: &Request<B>) -> Option<Request<B>> {
        let mut copy = Request::new((self.copy_body)(request.body())?);
        *copy.method_mut() = request.method().clone();
        *copy.uri_mut() = request.uri().clone();
        *copy.version_mut() = request.version();
        *copy.headers_mut() = request.headers().clone();
        *copy.extensions_mut() = request.extensions().clone();
        Some(copy)
    }

    async fn send(&mut self, request: Request<B>) -> Result<Response<ResponseBody>, BoxError> {
        self.inner.call(request).await.map_err(Into::into)
    }

    async fn get_ready(&mut self) -> bool {
        poll_fn(|context| self.inner.poll_ready(context).map(|ready| ready.is_ok())).await
    }

    /// A service's errors are of any type, so only a limiter's below can be told apart.
    fn is_broken_connection(error: &BoxError) -> bool {
        !error.is::<Rejected>()
    }

    fn is_unsent(&self, error: &BoxError) -> bool {
        (self.is_unsent)(error)
    }

    fn rejection(rejected: Rejected) -> BoxError {
        rejected.into()
    }
}
