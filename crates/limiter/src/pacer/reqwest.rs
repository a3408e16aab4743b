use http::Extensions;
use quotapace_http::{Outgoing, may_lead_to_result};
use reqwest::{Body, Request, Response, ResponseBuilderExt};
use reqwest_middleware::{Error, Middleware, Next, Result};

use super::Pacer;
use super::job::{Client, Redirected};
use super::upload::Upload;
use crate::{Classifier, Cost, Keyed, Limiter, Rejected};

/// Paces a `reqwest-middleware` client. A [`Rejected`](crate::Rejected) request comes back as
/// [`Error::Middleware`], which can be downcast to it.
///
/// A throttled request is sent again. Its host chooses its [`Provider`](crate::Provider). It costs
/// the [`Cost`] among its extensions, what the [estimator](Self::cost) says, what its provider
/// charges, or one unit. A [`Priority`](crate::Priority) may be among its extensions too. It is in
/// flight until its response's body ends or is dropped. Every response gets the
/// [`Feedback`](crate::Feedback) that was read from it as an extension.
///
/// ```
/// use quotapace::{Limiter, LimiterMiddleware, Options};
///
/// let limiter = Limiter::new("api", Options::default())?;
/// let client = reqwest_middleware::ClientBuilder::new(reqwest::Client::new())
///     .with(LimiterMiddleware::new(limiter))
///     .build();
/// # Ok::<(), quotapace::OptionError>(())
/// ```
#[derive(Clone, Debug)]
pub struct LimiterMiddleware(Pacer<Request>);

impl LimiterMiddleware {
    /// Paces every request with `limiter`.
    pub fn new(limiter: Limiter) -> Self {
        Self(Pacer::new(limiter))
    }

    /// Paces each request with the limiter of its `key`, such as its tenant.
    pub fn keyed(
        limiters: Keyed,
        key: impl Fn(&Request) -> String + Send + Sync + 'static,
    ) -> Self {
        Self(Pacer::keyed(limiters, key))
    }

    /// Reads responses as a [`Provider`](crate::Provider) sends them whatever the host, or with
    /// your own classifier.
    #[must_use]
    pub fn classifier(self, classifier: impl Classifier + 'static) -> Self {
        Self(self.0.classifier(classifier))
    }

    /// Estimates each request's cost, in the provider's own units. Where the classifier finds the
    /// real cost in the response, the difference is settled.
    #[must_use]
    pub fn cost<C: Into<Cost>>(
        self,
        estimate: impl Fn(&Request) -> C + Send + Sync + 'static,
    ) -> Self {
        Self(self.0.cost(estimate))
    }

    /// Sends one call at most this many times; 24 by default. With 1 it never sends a call again.
    #[must_use]
    pub fn max_attempts(self, most: u32) -> Self {
        Self(self.0.max_attempts(most))
    }

    /// Gives each host and port a limiter of its own.
    pub fn per_host(limiters: Keyed) -> Self {
        Self::keyed(limiters, |request| {
            super::host_key(request.url().host_str(), request.url().port())
        })
    }
}

#[async_trait::async_trait]
impl Middleware for LimiterMiddleware {
    async fn handle(
        &self,
        mut request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> Result<Response> {
        let mut job = self.0.job(&request, &outgoing(&request), extensions);
        if extensions.get::<GaveUp>().is_some() {
            job.most_attempts = 1;
        }
        let is_stream_to_keep =
            |body: &mut Body| body.as_bytes().is_none() && job.most_attempts > 1;
        let upload = request.body_mut().take_if(is_stream_to_keep).map(Upload::new);
        let response = job.run(&mut Below { next, extensions, upload }, request).await?;
        Ok(response.map(Body::wrap).into())
    }
}

/// Among a call's extensions, which a retry middleware outside keeps for its own further attempts.
#[derive(Clone)]
struct GaveUp;

fn outgoing(request: &Request) -> Outgoing<'_> {
    let url = request.url();
    Outgoing {
        method: request.method(),
        host: url.host_str().unwrap_or_default(),
        path: url.path(),
        query: url.query().unwrap_or_default(),
        headers: request.headers(),
        body: request.body().and_then(Body::as_bytes).unwrap_or_default(),
    }
}

struct Below<'a, 'b> {
    next: Next<'a>,
    extensions: &'b mut Extensions,
    /// The request's body, if that is a stream.
    upload: Option<Upload>,
}

impl Client for Below<'_, '_> {
    type Request = Request;
    type Body = Body;
    type Error = Error;

    fn copy(&self, request: &Request) -> Option<Request> {
        request.try_clone()
    }

    async fn send(&mut self, mut request: Request) -> Result<http::Response<Body>> {
        if let Some(upload) = &self.upload {
            *request.body_mut() = Some(upload.body());
        }
        let url = (!request.method().is_idempotent()).then(|| request.url().clone());
        let mut response = self.next.clone().run(request, self.extensions).await?;
        // reqwest shows a redirect only by the URL that it led to. A fragment is never sent.
        let to = response.url().as_str();
        let is_other = |from: &str| from.split('#').next() != to.split('#').next();
        if url.is_some_and(|url| is_other(url.as_str()) && may_lead_to_result(url.as_str(), to)) {
            response.extensions_mut().insert(Redirected);
        }
        Ok(with_url_kept(response))
    }

    fn has_lost_body(&self) -> bool {
        self.upload.as_ref().is_some_and(|upload| !upload.is_whole())
    }

    async fn get_ready(&mut self) -> bool {
        self.upload.as_ref().is_none_or(Upload::rewind)
    }

    fn note_giving_up(&mut self) {
        self.extensions.insert(GaveUp);
    }

    /// A timeout is the caller's own bound on the call.
    fn is_broken_connection(error: &Error) -> bool {
        error.is_request() && !error.is_timeout()
    }

    fn rejection(rejected: Rejected) -> Error {
        Error::middleware(rejected)
    }
}

/// reqwest loses the URL in the conversion, and takes one back only in this extension.
fn with_url_kept(response: Response) -> http::Response<Body> {
    let mut with_url = http::Response::builder().url(response.url().clone());
    let mut response = http::Response::from(response);
    response
        .extensions_mut()
        .extend(with_url.extensions_mut().map(std::mem::take).unwrap_or_default());
    response
}
