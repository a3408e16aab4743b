//! A Web Worker's side of its messages. The library would bring the whole page with it.

#[path = "../../workers/wire.rs"]
pub mod wire;

use js_sys::Function;
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

/// Has `hear` take each message, and says `null` to show that the worker runs.
pub fn serve(hear: impl Fn(JsValue) + 'static) {
    scope().set_onmessage(Some(&listener(hear)));
    send(&JsValue::NULL);
}

pub fn send(message: &JsValue) {
    scope().post_message(message).unwrap_throw();
}

pub fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

pub fn listener(hear: impl Fn(JsValue) + 'static) -> Function {
    let closure =
        Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| hear(event.data()));
    closure.into_js_value().unchecked_into()
}
