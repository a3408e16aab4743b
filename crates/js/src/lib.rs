//! What `lib/desk.js` calls. Times are milliseconds since the limiter was made, a call is a number,
//! and headers are lines of `name:value`.

mod text;

use std::borrow::Cow;
use std::fmt::Display;
use std::time::{Duration, SystemTime};

use http::HeaderMap;
use js_sys::{TypeError, Uint8Array};
use quotapace_binding::{Desk, Level, Request, SHORT_BODY, Step, Turn, input};
use quotapace_core::{Loaded, Time};
use quotapace_http::{Answer, Attempts, Ending, Next, Provider, Sdk, Wishes, may_lead_to_result};
use serde_json::json;
use wasm_bindgen::prelude::*;

type Result<T> = std::result::Result<T, TypeError>;

/// The constants that the JavaScript needs, as JSON.
#[wasm_bindgen]
pub fn constants() -> String {
    json!({
        "bodyLimit": Answer::BODY_LIMIT,
        "bodyPatienceMs": Answer::BODY_PATIENCE.as_millis() as u64,
        "comeBack": Sdk::COME_BACK,
        "lastWord": Next::LAST_WORD,
        "outOfTime": format!("quotapace: {}", Sdk::OUT_OF_TIME),
        "shortBody": SHORT_BODY,
        "uploadMemory": Attempts::UPLOAD_MEMORY,
        "wishHeaders": Wishes::HEADERS,
    })
    .to_string()
}

/// As [`may_lead_to_result`].
#[wasm_bindgen(js_name = mayLeadToResult)]
pub fn redirect_may_lead_to_result(from: &str, to: &str) -> bool {
    may_lead_to_result(from, to)
}

/// What a `Limiter` holds. Its methods are those of a [`Desk`].
#[wasm_bindgen]
pub struct Core {
    desk: Desk,
    provider: Option<&'static Provider>,
    most_attempts: u32,
    /// A test's fake clock may go back.
    latest: Time,
}

#[wasm_bindgen]
#[expect(missing_docs)]
impl Core {
    #[wasm_bindgen(js_name = withOptions)]
    pub fn with_options(name: &str, json: &str, seed: u32) -> Result<Core> {
        Self::new(name, input::options(json).map_err(invalid)?, seed)
    }

    /// `variables` has each name and then its value.
    #[wasm_bindgen(js_name = withSettings)]
    pub fn with_settings(
        name: Option<String>,
        file: &[u8],
        variables: Vec<String>,
        seed: u32,
    ) -> Result<Core> {
        let variables = variables.as_chunks().0.iter().map(|[name, text]| (&**name, &**text));
        let (name, loaded) = input::settings(file, name, variables).map_err(invalid)?;
        Self::new(&name, loaded, seed)
    }

    pub fn choose(&mut self, provider: Option<String>, max_attempts: Option<f64>) -> Result<()> {
        self.provider = provider.as_deref().map(Provider::named).transpose().map_err(invalid)?;
        self.most_attempts =
            max_attempts.map_or(Ok(Attempts::USUAL), input::attempts).map_err(invalid)?;
        Ok(())
    }

    pub fn name(&self) -> String {
        self.desk.name().into()
    }

    pub fn status(&mut self, now: f64) -> String {
        let now = self.time(now);
        self.desk.status(now)
    }

    pub fn resume(&mut self, now: f64) {
        let now = self.time(now);
        self.desk.resume(now);
    }

    pub fn acquire(
        &mut self,
        now: f64,
        cost: f64,
        priority: &str,
        max_wait: Option<f64>,
    ) -> Result<f64> {
        let (now, ask) = (self.time(now), input::ask(cost, priority).map_err(invalid)?);
        let max_wait = input::seconds("maxWait", max_wait).map_err(invalid)?;
        Ok(self.desk.acquire(now, ask, max_wait) as f64)
    }

    /// Only a `body` that is a text or a `Uint8Array` is read, and only if need be.
    #[expect(clippy::too_many_arguments, reason = "an object would be slower to pass")]
    pub fn request(
        &mut self,
        now: f64,
        method: &str,
        host: &str,
        target: &str,
        headers: &str,
        body: &JsValue,
        cost: Option<f64>,
        is_timed: bool,
    ) -> Result<f64> {
        let request = Request {
            method,
            host,
            target,
            headers: header_map(headers),
            cost: cost.map(input::cost).transpose().map_err(invalid)?,
            provider: self.provider,
            most_attempts: self.most_attempts,
            is_timed,
        };
        let bytes = || {
            let bytes = body.dyn_ref().map(text::utf8_of);
            bytes
                .or_else(|| body.dyn_ref().map(Uint8Array::to_vec))
                .map_or(Cow::default(), Cow::Owned)
        };
        let now = self.time(now);
        Ok(self.desk.request(now, request, bytes).map_err(invalid)? as f64)
    }

    /// Throws the JSON of a rejection.
    pub fn claim(&mut self, now: f64, call: f64) -> std::result::Result<Turn, String> {
        let now = self.time(now);
        self.desk.claim(now, call as u64).map_err(|rejected| {
            let retry_after = rejected.retry_after().map(|wait| wait.as_secs_f64());
            json!([rejected.to_string(), rejected.reason().code(), retry_after]).to_string()
        })
    }

    /// The JSON of the calls to wake and of the lines to log, if there are any.
    pub fn serve(&mut self, now: f64) -> Option<String> {
        let now = self.time(now);
        let (woken, log) = (self.desk.serve(now), self.desk.take_log());
        (!woken.is_empty() || !log.is_empty()).then(|| {
            let method = |level| match level {
                Level::Debug => "debug",
                Level::Info => "info",
                Level::Warning => "warn",
            };
            let log: Vec<_> = log.iter().map(|line| (method(line.level), &line.text)).collect();
            json!({ "woken": woken, "log": log }).to_string()
        })
    }

    #[wasm_bindgen(js_name = nextDeadline)]
    pub fn next_deadline(&self) -> f64 {
        match self.desk.next_deadline() {
            Time::NEVER => f64::INFINITY,
            deadline => deadline.as_secs_f64() * 1e3,
        }
    }

    /// `date` is `Date.now()`.
    #[expect(clippy::too_many_arguments, reason = "an object would be slower to pass")]
    pub fn answer(
        &mut self,
        now: f64,
        call: f64,
        date: f64,
        status: u16,
        headers: &str,
        is_redirected: bool,
        body: Option<Vec<u8>>,
    ) -> Step {
        let (now, headers) = (self.time(now), header_map(headers));
        let mut head = input::head(status, &headers, instant(date));
        head.is_redirected = is_redirected;
        self.desk.answer(now, call as u64, head, body.as_deref())
    }

    /// `fetch` hides its redirects, so no error shows that the call has not arrived.
    #[wasm_bindgen(js_name = resendsBroken)]
    pub fn resends_broken(&mut self, now: f64, call: f64) -> bool {
        let now = self.time(now);
        self.desk.resends(now, call as u64, Ending::Broken)
    }

    pub fn watch(&mut self, now: f64, call: f64, piece: &[u8]) {
        let now = self.time(now);
        self.desk.watch(now, call as u64, piece);
    }

    pub fn report(&mut self, now: f64, call: f64, outcome: &str, wait: Option<f64>) -> Result<()> {
        let (now, feedback) = (self.time(now), input::feedback(outcome, wait).map_err(invalid)?);
        self.desk.report(now, call as u64, &feedback);
        Ok(())
    }

    #[wasm_bindgen(js_name = reportResponse)]
    pub fn report_response(&mut self, now: f64, call: f64, date: f64, status: u16, headers: &str) {
        let (now, headers) = (self.time(now), header_map(headers));
        self.desk.report_response(now, call as u64, &input::head(status, &headers, instant(date)));
    }

    pub fn settle(&mut self, now: f64, call: f64, cost: f64) -> Result<()> {
        let now = self.time(now);
        self.desk.settle(now, call as u64, input::cost(cost).map_err(invalid)?);
        Ok(())
    }

    pub fn end(&mut self, now: f64, call: f64) {
        let now = self.time(now);
        self.desk.end(now, call as u64);
    }
}

impl Core {
    fn new(name: &str, loaded: Loaded, seed: u32) -> Result<Self> {
        let desk = Desk::new(name, loaded, seed).map_err(invalid)?;
        Ok(Self { desk, provider: None, most_attempts: Attempts::USUAL, latest: Time::ZERO })
    }

    fn time(&mut self, millis: f64) -> Time {
        self.latest = self.latest.max(Time::from_nanos((millis * 1e6) as u64));
        self.latest
    }
}

fn header_map(lines: &str) -> HeaderMap {
    let mut headers = input::no_headers();
    for (name, value) in lines.split('\n').filter_map(|line| line.split_once(':')) {
        input::add_header(&mut headers, name.as_bytes(), value.as_bytes());
    }
    headers
}

fn instant(date: f64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(date as u64)
}

fn invalid(error: impl Display) -> TypeError {
    TypeError::new(&error.to_string())
}
