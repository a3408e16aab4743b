//! Allowances in front of an HTTP service.

use std::fmt;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use http::{Request, Response, StatusCode, request, response};
use tower_layer::Layer;
use tower_service::Service;

use super::caller::Caller;
use super::{Allowances, Freshness, headers};

type OfRequest<T> = Arc<dyn Fn(&request::Parts) -> T + Send + Sync>;
type OfResponse<T> = Arc<dyn Fn(&response::Parts) -> T + Send + Sync>;

/// Answers 429 to a caller beyond its allowance, and adapts the allowance to the service's health.
///
/// An error from the service is overload, and so by default are the statuses 500, 502, 503 and 504.
/// Every response carries `RateLimit` and `RateLimit-Policy`, and a 429 `Retry-After` too.
///
/// ```
/// use quotapace_redis::{AllowanceLayer, Allowances};
///
/// let layer = AllowanceLayer::new(Allowances::default(), |request| {
///     request.headers.get("x-api-key").cloned()
/// })
/// .slower_than(std::time::Duration::from_secs(2));
/// ```
#[derive(Clone)]
pub struct AllowanceLayer {
    allowances: Allowances,
    caller: OfRequest<Caller>,
    cost: OfRequest<u32>,
    is_overload: OfResponse<bool>,
    slow: Duration,
}

impl AllowanceLayer {
    /// `key` names the caller. All requests without a key share one allowance.
    ///
    /// Put the layer inside authentication: whoever can make keys up gets an allowance for each.
    pub fn new<K: AsRef<[u8]>>(
        allowances: Allowances,
        key: impl Fn(&request::Parts) -> Option<K> + Send + Sync + 'static,
    ) -> Self {
        Self {
            allowances,
            caller: Arc::new(move |request| {
                Caller::of(key(request).as_ref().map_or(&[], AsRef::as_ref))
            }),
            cost: Arc::new(|_| 1),
            is_overload: Arc::new(|response| matches!(response.status.as_u16(), 500 | 502..=504)),
            slow: Duration::MAX,
        }
    }

    /// The units that a request costs. The default is 1.
    #[must_use]
    pub fn cost(self, cost: impl Fn(&request::Parts) -> u32 + Send + Sync + 'static) -> Self {
        Self { cost: Arc::new(cost), ..self }
    }

    /// Takes a request for overload as soon as it has run this long. It is not cancelled.
    #[must_use]
    pub fn slower_than(self, latency: Duration) -> Self {
        Self { slow: latency, ..self }
    }

    /// Decides which responses mean overload, in place of the default statuses. It may look at
    /// anything, such as the length of a work queue.
    #[must_use]
    pub fn overload_when(
        self,
        signal: impl Fn(&response::Parts) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self { is_overload: Arc::new(signal), ..self }
    }

    async fn serve<S, B, R>(
        &self,
        mut inner: S,
        request: Request<B>,
    ) -> Result<S::Response, S::Error>
    where
        S: Service<Request<B>, Response = Response<R>>,
        R: Default,
    {
        let (head, body) = request.into_parts();
        let (caller, cost) = ((self.caller)(&head), (self.cost)(&head));
        let verdict = self.allowances.charge(caller, cost).await;
        let mut response = if verdict.retry_after.is_some() {
            let mut refusal = Response::new(R::default());
            *refusal.status_mut() = StatusCode::TOO_MANY_REQUESTS;
            refusal
        } else {
            self.watch(caller, inner.call(Request::from_parts(head, body))).await?
        };
        headers::write(response.headers_mut(), &verdict, &self.allowances.0.options);
        Ok(response)
    }

    /// Waits for the service's answer, and signals what it shows of the service's health.
    async fn watch<R, E>(
        &self,
        caller: Caller,
        answer: impl Future<Output = Result<Response<R>, E>>,
    ) -> Result<Response<R>, E> {
        let began = self.allowances.now();
        let signal =
            |overloaded| self.allowances.signal(caller, began, overloaded, Freshness::Cached);
        let mut answer = pin!(answer);
        // A slow request is signalled while it runs: its caller may hang up before it ends.
        let Ok(result) = tokio::time::timeout(self.slow, &mut answer).await else {
            return tokio::join!(answer, signal(true)).0;
        };
        let result = result.map(Response::into_parts);
        let overloaded = result.as_ref().map_or(true, |(head, _)| (self.is_overload)(head));
        signal(overloaded).await;
        result.map(|(head, body)| Response::from_parts(head, body))
    }
}

impl fmt::Debug for AllowanceLayer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("AllowanceLayer");
        fields.field("allowances", &self.allowances).finish_non_exhaustive()
    }
}

impl<S> Layer<S> for AllowanceLayer {
    type Service = AllowanceService<S>;

    fn layer(&self, inner: S) -> Self::Service {
        AllowanceService { layer: Arc::new(self.clone()), inner }
    }
}

/// A service behind an [`AllowanceLayer`].
#[derive(Clone, Debug)]
pub struct AllowanceService<S> {
    layer: Arc<AllowanceLayer>,
    inner: S,
}

impl<S, B, R> Service<Request<B>> for AllowanceService<S>
where
    S: Service<Request<B>, Response = Response<R>> + Clone + Send + 'static,
    S::Future: Send,
    S::Error: Send,
    B: Send + 'static,
    R: Default + Send + 'static,
{
    type Response = Response<R>;
    type Error = S::Error;
    type Future = Pin<Box<dyn Future<Output = Result<Response<R>, S::Error>> + Send>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        // The one that was polled ready serves the request.
        let clone = self.inner.clone();
        let inner = std::mem::replace(&mut self.inner, clone);
        let layer = self.layer.clone();
        Box::pin(async move { layer.serve(inner, request).await })
    }
}
