//! The answers that the proxy gives itself.

use std::error::Error;
use std::fmt;
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderValue, Response, StatusCode};
use http_body_util::Full;
use quotapace::{Reason, Rejected};
use quotapace_http::Sdk;
use serde_json::json;

const OUT_OF_TIME: &str = "out_of_time";

/// Why a client does not get the API's answer. It holds no path, credential or body.
#[derive(Debug)]
pub struct Failure {
    pub status: StatusCode,
    /// For programs, metrics and the record.
    pub kind: &'static str,
    message: String,
    retry_after: Option<Duration>,
}

impl Failure {
    pub fn new(status: StatusCode, kind: &'static str, message: impl Into<String>) -> Self {
        Self { status, kind, message: message.into(), retry_after: None }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "bad_request", message)
    }

    pub fn half_a_body() -> Self {
        Self::bad_request("the body broke off")
    }

    /// The API has seen nothing of the attempt.
    pub fn is_unsent(&self) -> bool {
        self.kind == "unreachable"
    }

    pub fn stopping() -> Self {
        let message = "it is stopping, and the API has not served this call";
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "stopping", message)
    }

    pub fn out_of_time() -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, OUT_OF_TIME, Sdk::OUT_OF_TIME)
    }

    /// In the form in which most SDKs look for a message.
    pub fn to_response(&self) -> Response<Full<Bytes>> {
        let message = format!("quotapace proxy: {self}");
        let body = json!({ "error": { "type": self.kind, "message": message } });
        let mut response = Response::new(format!("{body}\n").into());
        *response.status_mut() = self.status;
        let headers = response.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert("quotapace-error", HeaderValue::from_static(self.kind));
        if self.kind == OUT_OF_TIME {
            headers.insert(Sdk::COME_BACK.0, HeaderValue::from_static(Sdk::COME_BACK.1));
        }
        if let Some(wait) = self.retry_after {
            headers.insert(RETRY_AFTER, (wait.as_secs_f64().ceil() as u64).into());
        }
        response
    }
}

impl From<&Rejected> for Failure {
    fn from(rejected: &Rejected) -> Self {
        let status = match rejected.reason() {
            Reason::TooLarge { .. } => StatusCode::PAYLOAD_TOO_LARGE,
            _ if rejected.retry_after().is_some() => StatusCode::TOO_MANY_REQUESTS,
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        let failure = Self::new(status, "rejected", rejected.to_string());
        Self { retry_after: rejected.retry_after(), ..failure }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Error for Failure {}
