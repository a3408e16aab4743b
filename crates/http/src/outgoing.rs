use std::time::Duration;

use http::{HeaderMap, Method};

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

impl Outgoing<'_> {
    /// How long it may wait, if it states a timeout that runs meanwhile, as Anthropic's JavaScript SDK
    /// does, and OpenAI's for a call's own. A call sent any later could be cut off in flight, and sent twice.
    pub fn longest_wait(&self) -> Option<Duration> {
        let secs: u32 = self.headers.get("x-stainless-timeout")?.to_str().ok()?.parse().ok()?;
        (secs > 0).then(|| Duration::from_secs(secs.into()).mul_f64(1.0 - KEPT_FOR_THE_CALL))
    }

    /// Whether it has one effect, however often it arrives.
    pub(crate) fn is_idempotent(&self) -> bool {
        let has_key = |name: &&str| self.headers.contains_key(*name);
        self.method.is_idempotent() || ["idempotency-key", "x-idempotency-key"].iter().any(has_key)
    }
}
