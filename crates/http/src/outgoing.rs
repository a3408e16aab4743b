use std::time::Duration;

use http::{HeaderMap, HeaderName, Method, Uri};

/// In seconds.
static TIMEOUTS: [HeaderName; 2] = [
    HeaderName::from_static("x-stainless-timeout"),
    HeaderName::from_static("x-stainless-read-timeout"),
];
/// The part of a caller's own timeout that is kept for the call itself.
const KEPT_FOR_THE_CALL: f64 = 0.1;

/// A request, as far as a [`Plan`](crate::Plan) sees it.
#[derive(Clone, Copy, Debug)]
pub struct Outgoing<'a> {
    /// Its method.
    pub method: &'a Method,
    /// Its host, with no port.
    pub host: &'a str,
    /// Its path, as it is sent.
    pub path: &'a str,
    /// Its query as it is sent, with no `?`.
    pub query: &'a str,
    /// Its headers.
    pub headers: &'a HeaderMap,
    /// Its body; empty if that is a stream.
    pub body: &'a [u8],
}

impl<'a> Outgoing<'a> {
    /// From the parts of an [`http::Request`].
    pub fn new(method: &'a Method, uri: &'a Uri, headers: &'a HeaderMap, body: &'a [u8]) -> Self {
        let (host, query) = (uri.host().unwrap_or_default(), uri.query().unwrap_or_default());
        Self { method, host, path: uri.path(), query, headers, body }
    }

    /// How long it may wait, if it states a timeout that runs meanwhile, as the SDKs of Anthropic and
    /// OpenAI can. A call sent any later could be cut off in flight, and sent twice.
    pub fn longest_wait(&self) -> Option<Duration> {
        let stated = TIMEOUTS.iter().find_map(|name| self.headers.get(name))?;
        let secs: f64 = stated.to_str().ok()?.parse().ok()?;
        let wait = Duration::try_from_secs_f64(secs * (1.0 - KEPT_FOR_THE_CALL)).ok();
        wait.filter(|_| secs > 0.0 && secs <= u32::MAX.into())
    }

    /// Whether it has one effect, however often it arrives.
    pub(crate) fn is_idempotent(&self) -> bool {
        let has_key = |name: &&str| self.headers.contains_key(*name);
        self.method.is_idempotent() || ["idempotency-key", "x-idempotency-key"].iter().any(has_key)
    }
}
