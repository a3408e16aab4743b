//! What an HTTP response teaches the limiter.

mod body;
mod ietf;
mod provider;
mod quota;
mod standard;
mod structured;
mod values;

use http::header::AsHeaderName;
use http::{HeaderMap, StatusCode};

pub use provider::Provider;

use crate::{Feedback, Permit, Reaction};

/// A response, as far as a [`Classifier`] sees it.
#[derive(Clone, Copy, Debug)]
pub struct Answer<'a> {
    /// Its status.
    pub status: StatusCode,
    /// Its headers.
    pub headers: &'a HeaderMap,
    /// The start of its body; empty unless [`Classifier::needs_body`] asked for it.
    pub body: &'a [u8],
}

impl<'a> Answer<'a> {
    /// How much of a body is read for a classifier, in bytes.
    pub const BODY_LIMIT: usize = 1 << 20;

    /// An answer without its body.
    pub fn new(status: StatusCode, headers: &'a HeaderMap) -> Self {
        Self { status, headers, body: &[] }
    }

    /// The first line of a header, if it is text.
    fn header(&self, name: impl AsHeaderName) -> Option<&'a str> {
        values::text(self.headers.get(name)?)
    }
}

/// All that a [`Classifier`] makes of an answer. A bare [`Feedback`] converts into it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// What the limiter learns from.
    pub feedback: Feedback,
    /// What the request really cost, if the server says so.
    pub actual_cost: Option<u32>,
}

impl From<Feedback> for Reading {
    fn from(feedback: Feedback) -> Self {
        Self { feedback, actual_cost: None }
    }
}

/// Reads responses. A [`Provider`] is one, and so is a function from [`Answer`] to [`Feedback`].
///
/// ```
/// use quotapace::{Answer, Classifier, Feedback, Outcome, Provider};
///
/// fn with_legacy_status(answer: &Answer) -> Feedback {
///     match answer.status.as_u16() {
///         420 => Feedback::throttled(None),
///         _ => Provider::Standard.classify(answer).feedback,
///     }
/// }
///
/// let headers = http::HeaderMap::new();
/// let reading = with_legacy_status.classify(&Answer::new(420.try_into()?, &headers));
/// assert_eq!(reading.feedback.outcome, Outcome::Throttled);
/// # Ok::<(), http::Error>(())
/// ```
pub trait Classifier: Send + Sync {
    /// What the answer teaches.
    fn classify(&self, answer: &Answer) -> Reading;

    /// Whether an answer with this head cannot be judged without its body. The caller still gets
    /// the whole body.
    fn needs_body(&self, head: &Answer) -> bool {
        let _ = head;
        false
    }
}

impl<F: Fn(&Answer) -> Feedback + Send + Sync> Classifier for F {
    fn classify(&self, answer: &Answer) -> Reading {
        self(answer).into()
    }
}

impl Permit<'_> {
    /// Reports an HTTP response from any client, read as [`Provider::Standard`] reads it.
    pub fn report_response(self, status: StatusCode, headers: &HeaderMap) -> Reaction {
        let feedback = standard::read(&Answer::new(status, headers));
        self.report_with_status(&feedback, Some(status.as_u16()))
    }
}
