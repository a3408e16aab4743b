//! Plain data between the page and its workers, as postcard's bytes.

use js_sys::Uint8Array;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

pub fn encoded(value: &impl Serialize) -> JsValue {
    Uint8Array::from(&postcard::to_allocvec(value).expect("it is plain data")[..]).into()
}

pub fn decoded<T: DeserializeOwned>(message: JsValue) -> Option<T> {
    postcard::from_bytes(&message.dyn_into::<Uint8Array>().ok()?.to_vec()).ok()
}
