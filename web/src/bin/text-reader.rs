//! Reads responses and settings files in a Web Worker. It is a module of its own, so that a visitor
//! who pastes neither never fetches it.
//!
//! It says `null` when it runs. It is sent `["response", text, provider]` or
//! `["settings", text, name]`, and answers each in turn with a `Result`, all in postcard's bytes.

mod worker;

use std::time::{Duration, UNIX_EPOCH};

use js_sys::Date;
use quotapace_core::{OptionError, SettingsError};
use quotapace_planner::{import, response};
use worker::wire::{decoded, encoded};
use worker::{send, serve};

fn main() {
    serve(|request| {
        let [kind, text, about]: [String; 3] = decoded(request).expect("the page sends texts");
        send(&match kind.as_str() {
            "response" => encoded(&explain(&text, &about)),
            _ => encoded(&import::read(&text, &about).map_err(cause_of)),
        });
    });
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
