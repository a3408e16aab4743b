use http::{HeaderMap, Method, Uri};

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

    /// Whether it has one effect, however often it arrives.
    pub(crate) fn is_idempotent(&self) -> bool {
        let has_key = |name: &&str| self.headers.contains_key(*name);
        self.method.is_idempotent() || ["idempotency-key", "x-idempotency-key"].iter().any(has_key)
    }
}
