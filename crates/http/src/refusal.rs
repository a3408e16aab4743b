//! The codes and phrases with which servers of any kind explain a refusal.

use std::time::Duration;

use crate::body::Body;
use crate::values;

/// Why a call was refused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// It can never pass, or not until someone pays.
    Hopeless,
    /// The service or one object is busy, and the quota is not at fault.
    Busy,
    OverQuota,
}

/// Where bodies keep a code. A `*` stands for every element of an array.
const CODE_PLACES: [&str; 16] = [
    "/error",
    "/error/code",
    "/error/type",
    "/error/status",
    "/error/details/error_code",
    "/error/details/*/reason",
    "/error/errors/*/reason",
    "/errors/*/code",
    "/errors/*/type",
    "/errors/*/extensions/code",
    "/code",
    "/Code",
    "/errcode",
    "/errorCode",
    "/error_code",
    "/__type",
];
const MESSAGE_PLACES: [&str; 7] = [
    "/error/message",
    "/message",
    "/Message",
    "/error",
    "/errors/*",
    "/errors/*/message",
    "/detail",
];

/// Codes are compared by their letters alone, in lower case. The first cause that shows counts.
const SIGNS: [(Cause, &[&str], &[&str]); 3] = [
    (
        Cause::Hopeless,
        &["insufficientquota", "enforcedspendlimitreached", "billinghardlimitreached"],
        // The last two are Gemini's, for a model that the account has no quota for.
        &["request too large for", "credit balance is too low", "limit: 0,", "limit: 0\n"],
    ),
    (
        Cause::Busy,
        &["overloadederror", "serverisoverloaded", "locktimeout"],
        &["model is overloaded"],
    ),
    (Cause::OverQuota, &THROTTLE_CODES, &[]),
];

const THROTTLE_CODES: [&str; 24] = [
    "ratelimited",
    "ratelimiterror",
    "ratelimitexceeded",
    "throttled",
    "toomanyrequests",
    // Google's.
    "dailylimitexceeded",
    "resourceexhausted",
    "sharingratelimitexceeded",
    "userratelimitexceeded",
    // Matrix's and Microsoft Graph's.
    "mlimitexceeded",
    "activitylimitreached",
    // Those that AWS's own SDKs take for a throttle.
    "bandwidthlimitexceeded",
    "ecthrottledexception",
    "priorrequestnotcomplete",
    "provisionedthroughputexceededexception",
    "requestlimitexceeded",
    "requestthrottled",
    "requestthrottledexception",
    "slowdown",
    "throttledexception",
    "throttling",
    "throttlingexception",
    "toomanyrequestsexception",
    "transactioninprogressexception",
];

/// What GitHub, and others that throttle with a 403, write.
const THROTTLE_PHRASES: [&str; 3] =
    ["rate limit exceeded", "secondary rate limit", "abuse detection"];
/// What a wait follows in a message.
const WAIT_PHRASES: [&str; 4] = ["try again in ", "try again after ", "retry in ", "retry after "];

/// What a refusal's body says.
pub(crate) struct Refusal<'a> {
    body: &'a Body<'a>,
    codes: Vec<String>,
    /// In lower case.
    messages: Vec<String>,
}

impl<'a> Refusal<'a> {
    pub fn in_body(body: &'a Body<'a>) -> Self {
        let codes = CODE_PLACES.iter().flat_map(|place| body.texts(place));
        let messages = MESSAGE_PLACES.iter().flat_map(|place| body.texts(place));
        let messages = messages.chain(body.plain_text());
        Self {
            body,
            codes: codes.chain(body.aws_code()).map(letters_of_code).collect(),
            messages: messages.map(|text| text.to_lowercase().replace('\u{a0}', " ")).collect(),
        }
    }

    pub fn cause(&self, status: u16) -> Option<Cause> {
        let shown = SIGNS.iter().find(|(_, codes, phrases)| self.has(codes) || self.says(phrases));
        // AWS has that code for a full table or account too, which no wait will mend.
        let is_in_words = (status == 403 && self.says(&THROTTLE_PHRASES))
            || (self.has(&["limitexceededexception"]) && self.says(&["rate exceeded"]));
        shown.map(|sign| sign.0).or(is_in_words.then_some(Cause::OverQuota))
    }

    pub fn has(&self, codes: &[&str]) -> bool {
        self.codes.iter().any(|code| codes.contains(&code.as_str()))
    }

    pub fn says(&self, phrases: &[&str]) -> bool {
        self.messages.iter().any(|message| phrases.iter().any(|phrase| message.contains(phrase)))
    }

    /// The wait in a field of its own.
    pub fn stated_wait(&self) -> Option<Duration> {
        let amount = |places: &[&str]| places.iter().find_map(|place| self.body.amount(place));
        let in_secs =
            ["/retry_after", "/retryAfter", "/error/retry_after", "/parameters/retry_after"];
        let secs = amount(&["/retry_after_ms"]).map(|millis| millis / 1e3).or(amount(&in_secs));
        let googles =
            || self.body.texts("/error/details/*/retryDelay").into_iter().find_map(values::span);
        secs.and_then(values::from_secs).or_else(googles)
    }

    /// The wait in a sentence, such as "Please try again in 1m2.5s." or "Retry after 6 seconds."
    pub fn worded_wait(&self) -> Option<Duration> {
        let after_phrases = self.messages.iter().flat_map(|message| {
            WAIT_PHRASES.iter().filter_map(|phrase| Some(message.split_once(phrase)?.1))
        });
        after_phrases.into_iter().find_map(|rest| {
            let words = rest.split_whitespace().map(|word| word.trim_end_matches(['.', ',', ')']));
            let words: Vec<_> = words.take(2).collect();
            values::span(words.first()?).or_else(|| values::span(&words.join(" ")))
        })
    }
}

/// AWS wraps a code as `namespace#Code:detail`.
fn letters_of_code(code: &str) -> String {
    let code = code.split(':').next().and_then(|code| code.rsplit('#').next()).unwrap_or_default();
    code.chars()
        .filter(char::is_ascii_alphabetic)
        .map(|letter| letter.to_ascii_lowercase())
        .collect()
}
