//! Reads responses and settings files in a Web Worker. It is a module of its own, so that a visitor
//! who pastes neither never fetches it.
//!
//! It says `null` when it runs. It is sent `["response", text, provider]` or
//! `["settings", text, name]`, and answers each in turn with a `Result` in postcard's bytes.

use std::time::{Duration, UNIX_EPOCH};

use js_sys::{Array, Date, Uint8Array};
use quotapace_core::{OptionError, SettingsError};
use quotapace_planner::{import, response};
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

fn main() {
    let scope: DedicatedWorkerGlobalScope = js_sys::global().unchecked_into();
    let page = scope.clone();
    let serve = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
        let request: Array = event.data().unchecked_into();
        let [kind, text, about] = [0, 1, 2].map(|at| request.get(at).as_string().unwrap_throw());
        let answer = match kind.as_str() {
            "response" => postcard::to_allocvec(&explain(&text, &about)),
            _ => postcard::to_allocvec(&import::read(&text, &about).map_err(cause_of)),
        };
        let bytes = answer.expect("an answer is plain data");
        page.post_message(&Uint8Array::from(&bytes[..])).unwrap_throw();
    });
    scope.set_onmessage(Some(serve.into_js_value().unchecked_ref()));
    scope.post_message(&JsValue::NULL).unwrap_throw();
}

fn explain(text: &str, provider: &str) -> Result<Vec<(&'static str, String)>, String> {
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let provider = provider.parse().map_err(|error: OptionError| error.to_string())?;
    let now = UNIX_EPOCH + Duration::from_millis(Date::now() as u64);
    Ok(response::explain(text, provider, now)?.facts())
}

fn cause_of(error: SettingsError) -> String {
    match error {
        SettingsError::SeveralLimiters(_) => format!("{error} under “Limiter name” above"),
        _ => error.to_string(),
    }
}
