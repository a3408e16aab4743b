//! wasm-bindgen copies a text one character at a time, which is too slow for a long prompt.

use js_sys::JsString;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    type TextEncoder;
    type Encoded;

    #[wasm_bindgen(constructor)]
    fn new() -> TextEncoder;

    #[wasm_bindgen(method, js_name = encodeInto)]
    fn encode_into(this: &TextEncoder, text: &JsString, bytes: &mut [u8]) -> Encoded;

    #[wasm_bindgen(method, getter)]
    fn written(this: &Encoded) -> usize;
}

thread_local! {
    static ENCODER: TextEncoder = TextEncoder::new();
}

pub(crate) fn utf8_of(text: &JsString) -> Vec<u8> {
    // A unit of UTF-16 takes three bytes at most.
    let mut bytes = vec![0; 3 * text.length() as usize];
    let length = ENCODER.with(|encoder| encoder.encode_into(text, &mut bytes).written());
    bytes.truncate(length);
    bytes
}
