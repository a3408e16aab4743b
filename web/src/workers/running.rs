use js_sys::Array;
use wasm_bindgen::prelude::*;
use web_sys::{Event, MessageEvent, Worker};

use super::start::start;
use crate::browser::listen;

/// A worker with one request to serve. Dropping it ends the worker, and any of the worker's own.
pub struct Running(Worker);

impl Running {
    /// Sends `request` once the module `name` runs. `hear` gets each message, or `None` for a failure.
    pub fn start(
        name: &str,
        request: Array,
        hear: impl Fn(Option<JsValue>) + Clone + 'static,
    ) -> Option<Self> {
        let Some(worker) = start(name) else {
            hear(None);
            return None;
        };
        let (asked, failed) = (worker.clone(), hear.clone());
        listen(&worker, "message", move |event: MessageEvent| match event.data() {
            ready if ready.is_null() => asked.post_message(&request).unwrap_throw(),
            news => hear(Some(news)),
        });
        listen(&worker, "error", move |_: Event| failed(None));
        Some(Self(worker))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.terminate();
    }
}
