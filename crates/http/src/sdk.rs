//! The SDKs of OpenAI, Anthropic and others that Stainless generates. Their timers run while a call
//! waits for its turn, and they would lose it, or cut it off in flight and send it again.

use std::time::Duration;

use http::{HeaderMap, HeaderName};

static RETRIES: HeaderName = HeaderName::from_static("x-stainless-retry-count");
static LANGUAGE: HeaderName = HeaderName::from_static("x-stainless-lang");
/// In seconds.
static TIMEOUTS: [HeaderName; 2] = [
    HeaderName::from_static("x-stainless-timeout"),
    HeaderName::from_static("x-stainless-read-timeout"),
];

/// The SDK that made a request.
///
/// ```
/// use std::time::Duration;
///
/// use quotapace_http::Sdk;
///
/// let mut headers = http::HeaderMap::new();
/// headers.insert("x-stainless-retry-count", "0".parse()?);
/// headers.insert("x-stainless-lang", "js".parse()?);
/// let sdk = Sdk::of(&headers, Sdk::USUAL_TIMEOUT).unwrap();
/// assert_eq!(sdk.longest_wait(), Some(Duration::from_secs(300)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sdk {
    language: Language,
    timeout: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Language {
    /// Its timeout is for each read, and not for the whole call.
    Python,
    /// It always has a timeout, but OpenAI's states only one that was given to a single call.
    JavaScript,
    Other,
}

impl Sdk {
    /// That of OpenAI's and Anthropic's.
    pub const USUAL_TIMEOUT: Duration = Duration::from_secs(600);
    /// With a 429, this header has the SDK make the call again at once, on a new timer.
    pub const COME_BACK: (&str, &str) = ("retry-after-ms", "1");
    /// The message in that 429, which its user sees only if it has no retry left.
    pub const OUT_OF_TIME: &str = "the call's turn did not come within half of the SDK's timeout, \
        and the API has not served it; give the call more retries, or a longer timeout of its own";

    /// `unstated` is the timeout of an SDK for JavaScript that states none.
    pub fn of(headers: &HeaderMap, unstated: Duration) -> Option<Self> {
        headers.get(&RETRIES)?;
        let language = match headers.get(&LANGUAGE).map(|name| name.as_bytes()) {
            Some(b"python") => Language::Python,
            Some(b"js") => Language::JavaScript,
            _ => Language::Other,
        };
        let timeout = match TIMEOUTS.iter().find_map(|name| headers.get(name)) {
            Some(stated) => stated.to_str().ok().and_then(seconds),
            None => (language == Language::JavaScript).then_some(unstated),
        };
        Some(Self { language, timeout })
    }

    /// After this time no attempt may begin, and the SDK is told to [come back](Self::COME_BACK).
    /// The other half of its timeout is kept for the attempt. Of the usual one, that is as long as
    /// Node's `fetch` waits for an answer.
    pub fn longest_wait(self) -> Option<Duration> {
        self.timeout.filter(|_| self.language != Language::Python).map(|timeout| timeout / 2)
    }

    /// How often a server that makes the call wait sends an interim response, which starts a read
    /// timeout over: the SDK's in Python, and that of Node's `fetch`. Other clients may fail on one.
    pub fn heartbeat(self) -> Option<Duration> {
        let timeout = self.timeout.filter(|_| self.language != Language::Other)?;
        Some(timeout.min(Self::USUAL_TIMEOUT) / 10)
    }
}

/// Whether an SDK makes this call again.
pub(crate) fn is_retry(headers: &HeaderMap) -> bool {
    headers.get(&RETRIES).is_some_and(|count| count != "0")
}

/// `None` for what is no timeout, or less than an SDK can state.
fn seconds(text: &str) -> Option<Duration> {
    let secs = text.parse().ok().filter(|secs| (0.01..=u32::MAX.into()).contains(secs));
    secs.map(Duration::from_secs_f64)
}
