use std::time::{Duration, SystemTime};

use http::{HeaderMap, StatusCode};

/// A response, as far as a [`Classifier`](crate::Classifier) sees it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Answer<'a> {
    /// Its status.
    pub status: StatusCode,
    /// Its headers.
    pub headers: &'a HeaderMap,
    /// The start of its body; empty unless [`needs_body`](crate::Classifier::needs_body) asked.
    pub body: &'a [u8],
    /// When it came. Instants in its headers are measured from its own `Date`, or else from this.
    /// With neither, they count as absent.
    pub received: Option<SystemTime>,
    /// Whether it ends a redirect that [may lead to the result](crate::may_lead_to_result) of a
    /// request that has taken effect.
    pub is_redirected: bool,
}

impl<'a> Answer<'a> {
    /// How much of a body is read for a classifier, in bytes.
    pub const BODY_LIMIT: usize = 1 << 20;
    /// How long that may take. A body that stalls must not hold back what the headers said.
    pub const BODY_PATIENCE: Duration = Duration::from_secs(2);

    /// An answer without its body.
    pub fn new(status: StatusCode, headers: &'a HeaderMap) -> Self {
        Self { status, headers, body: &[], received: None, is_redirected: false }
    }

    /// The same, with the time at which it came.
    #[must_use]
    pub fn received_at(self, now: SystemTime) -> Self {
        Self { received: Some(now), ..self }
    }

    /// The same, with the start of its body.
    #[must_use]
    pub fn with_body(self, body: &'a [u8]) -> Self {
        Self { body, ..self }
    }

    pub(crate) fn is_refusal(&self) -> bool {
        is_refusal(self.status.as_u16())
    }

    /// The first line of a header, if it is text.
    pub(crate) fn header(&self, name: &str) -> Option<&'a str> {
        str::from_utf8(self.headers.get(name)?.as_bytes().trim_ascii()).ok()
    }
}

/// Any error but "not found" and "gone", which are answers about the resource.
pub(crate) fn is_refusal(status: u16) -> bool {
    status >= 400 && !matches!(status, 404 | 410)
}
